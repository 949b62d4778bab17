//! References to another namespace, and the ReferenceGrants that allow them.

use super::presence::Referrer;
use super::world::World;
use crate::cluster::references::Id;
use crate::cluster::specs::WrittenReference;
use crate::cluster::{Cluster, Object};
use crate::kubernetes::{Kind, ParentId, Type};

/// Whether the cluster, as it runs now, is seen to let `parent` use this Secret.
pub fn is_granted_now(cluster: &Cluster, parent: ParentId, namespace: &str, name: &str) -> bool {
    namespace == parent.namespace
        || is_granted(cluster, parent.into(), Id::new(Kind::Secret, namespace, name), Object::is_live)
}

impl World<'_> {
    /// Whether the reference needs a grant, and is known to have none.
    pub fn lacks_grant(&self, from: Referrer, target: Id) -> bool {
        let (cx, kind) = (self.cx, Kind::ReferenceGrant);
        let needs_grant = target.namespace != from.id.namespace && !from.id.namespace.is_empty();
        if !needs_grant
            || cx.left_out.contains(&kind)
            || is_granted(cx.cluster, from.id, target, |grant| self.has(grant))
        {
            return false;
        }
        let loses_grant =
            cx.earlier.is_some_and(|earlier| is_granted(earlier, from.id, target, Object::is_input));
        loses_grant || self.is_listed(kind, from.is_input) || from.is_input && self.has_read_all(kind)
    }
}

/// Only the grants that `counts` picks are looked at.
fn is_granted(cluster: &Cluster, from: Id, target: Id, counts: impl Fn(&Object) -> bool) -> bool {
    let is_of = |entry: &WrittenReference, of_type: Type| {
        entry.group.text().unwrap_or_default() == of_type.group && entry.kind.text() == Some(of_type.kind)
    };
    let is_from = |entry: &WrittenReference| {
        entry.namespace.text() == Some(from.namespace) && is_of(entry, from.of_type)
    };
    let is_to = |entry: &WrittenReference| {
        is_of(entry, target.of_type) && entry.name.text().is_none_or(|name| name == target.name)
    };
    let grants =
        cluster.grants_for(from.namespace, target.namespace, target.name).filter(|grant| counts(grant));
    grants
        .filter_map(|grant| grant.body.grant())
        .any(|spec| spec.from.iter().any(is_from) && spec.to.iter().any(is_to))
}
