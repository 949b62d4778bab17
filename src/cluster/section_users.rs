//! Objects that depend on one listener of a Gateway, and whose kinds no rule reads: TCPRoutes, UDPRoutes
//! and policies, such as Envoy Gateway's ClientTrafficPolicy.

use std::fmt;

use super::route::{ParentRef, WrittenParentRef};
use crate::fields::{Reader, SAME_MAP};
use crate::kubernetes::{Kind, ParentId, Protocol};
use crate::text::Str;
use crate::yaml::{Head, Node};

pub struct SectionUser {
    kind: Str,
    namespace: Str,
    name: Str,
    /// For a route, the protocol of the listeners that it can attach to. None for a policy.
    pub protocol: Option<Protocol>,
    pub reference: ParentRef,
}

impl SectionUser {
    pub(super) fn is_one(head: Head) -> bool {
        route_protocol(head).is_some() || head.kind.ends_with("Policy")
    }

    /// One for each reference of the object.
    pub(super) fn all_in(object: &Node, namespace: Str) -> Vec<Self> {
        let (head, spec) = (Head::of(object), object.get("spec"));
        let protocol = route_protocol(head);
        let listed = spec.get(if protocol.is_some() { "parentRefs" } else { "targetRefs" }).items();
        let user = |written| {
            Some(Self {
                reference: ParentRef::new(Reader::default().field::<WrittenParentRef>(written, SAME_MAP))?,
                kind: head.kind.into(),
                namespace: namespace.clone(),
                name: object.path("metadata.name").stated()?.value,
                protocol,
            })
        };
        listed.iter().chain([spec.get("targetRef")]).filter_map(user).collect()
    }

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

fn route_protocol(head: Head) -> Option<Protocol> {
    match head.kind {
        _ if head.group() != Kind::Gateway.group() => None,
        "TCPRoute" => Some(Protocol::Tcp),
        "UDPRoute" => Some(Protocol::Udp),
        _ => None,
    }
}
