//! Objects that change how a Gateway, a listener, a route or a Service is served, such as Envoy Gateway's
//! SecurityPolicy. Only what they point at is read.

use super::route::WrittenParentRef;
use crate::fields::{Reader, SAME_MAP};
use crate::kubernetes::Kind;
use crate::text::{Str, shown_as};
use crate::yaml::{Head, Loc, Node};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Policy {
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
}

/// One entry of a policy's `targetRefs`.
pub struct PolicyTarget {
    pub policy: Policy,
    kind: Kind,
    namespace: Str,
    name: Str,
    pub section: Option<Str>,
    pub at: Loc,
}

impl PolicyTarget {
    pub(super) fn may_be_in(head: Head) -> bool {
        head.kind.ends_with("Policy")
    }

    pub(super) fn all_in(object: &Node, namespace: Str) -> Vec<Self> {
        let target = |written| {
            let written: WrittenParentRef = Reader::default().field(written, SAME_MAP);
            let (kind, name) = (Head::of(object).kind.into(), object.path("metadata.name").stated()?.value);
            let target = written.name.as_ref()?;
            Some(Self {
                policy: Policy { kind, namespace: namespace.clone(), name },
                kind: written.known_kind()?,
                namespace: written.namespace.text().unwrap_or(&namespace).into(),
                name: target.value.clone(),
                section: written.section.text().map(Str::from),
                at: target.at,
            })
        };
        let spec = object.get("spec");
        spec.get("targetRefs").items().iter().chain([spec.get("targetRef")]).filter_map(target).collect()
    }

    pub(super) fn id(&self) -> (Kind, &str, &str) {
        (self.kind, &self.namespace, &self.name)
    }
}

shown_as!(Policy, |one| "{:.253} {:.253}/{:.253}", one.kind, one.namespace, one.name);
