//! Objects that depend on one listener of a Gateway, and whose kinds no rule reads: TCPRoutes, UDPRoutes
//! and policies, such as Envoy Gateway's ClientTrafficPolicy.
//!
//! They matter only when a listener goes, so they are parsed only then. What cannot be parsed is passed by.

use std::fmt;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;

use super::route::{ParentRef, WrittenParentRef};
use crate::fields::{Reader, SAME_MAP};
use crate::kubernetes::{Kind, ParentId, Protocol};
use crate::text::Str;
use crate::yaml::{self, File, Head, Item};

pub struct SectionUser {
    kind: Str,
    namespace: Str,
    name: Str,
    /// For a route, the protocol of the listeners that it can attach to. None for a policy.
    pub protocol: Option<Protocol>,
    pub reference: ParentRef,
}

impl SectionUser {
    pub fn parent(&self) -> ParentId<'_> {
        self.reference.id(&self.namespace)
    }
}

/// `Kind namespace/name`.
impl fmt::Display for SectionUser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.253} {:.253}/{:.253}", self.kind.as_str(), self.namespace.as_str(), self.name.as_str())
    }
}

#[derive(Default)]
pub struct SectionUsers<'a> {
    /// The input and the state.
    pub files: Vec<File<'a>>,
    /// The namespace of the objects that state none.
    pub namespace: Str,
    parsed: OnceLock<Vec<SectionUser>>,
}

impl SectionUsers<'_> {
    pub fn of(&self, gateway: ParentId) -> &[SectionUser] {
        let all = self.parsed.get_or_init(|| {
            let mut all: Vec<_> = self.files.iter().flat_map(|&file| self.read(file)).collect();
            all.sort_by(|a, b| a.parent().cmp(&b.parent()));
            all
        });
        super::inventory::equal_range(all, |user| user.parent().cmp(&gateway))
    }

    fn read(&self, file: File) -> Vec<SectionUser> {
        let wanted = |head: Head| route_protocol(head).is_some() || head.kind.ends_with("Policy");
        let reader = yaml::Reader { file, wanted, nodes: &AtomicUsize::new(0) };
        let read = reader.read(|item, users| {
            users.extend(self.users_in(&item));
            Ok(())
        });
        read.map(|read| read.items).unwrap_or_default()
    }

    /// One for each reference of the object.
    fn users_in(&self, Item { node, .. }: &Item) -> Vec<SectionUser> {
        let (head, spec) = (Head::of(node), node.get("spec"));
        let protocol = route_protocol(head);
        let listed = spec.get(if protocol.is_some() { "parentRefs" } else { "targetRefs" }).items();
        let text = |path| node.path(path).stated().map(|text| text.value);
        let user = |written| {
            Some(SectionUser {
                reference: ParentRef::new(Reader::default().field::<WrittenParentRef>(written, SAME_MAP))?,
                kind: head.kind.into(),
                namespace: text("metadata.namespace").unwrap_or_else(|| self.namespace.clone()),
                name: text("metadata.name")?,
                protocol,
            })
        };
        listed.iter().chain([spec.get("targetRef")]).filter_map(user).collect()
    }
}

fn route_protocol(head: Head) -> Option<Protocol> {
    match head.kind {
        _ if head.group() != Kind::Gateway.group() => None,
        "TCPRoute" => Some(Protocol::Tcp),
        "UDPRoute" => Some(Protocol::Udp),
        _ => None,
    }
}
