//! References to another namespace, and the ReferenceGrants that allow them.

use super::parent::{Parent, SecretRef};
use super::world::World;
use crate::cluster::rules::Backend;
use crate::cluster::specs::WrittenReference;
use crate::cluster::{Cluster, Object};
use crate::kubernetes::{Kind, ParentId};
use crate::text::{qualified, shown_as};

/// From a route to a backend, or from a Gateway or a ListenerSet to a Secret.
pub struct Reference<'a> {
    pub from: Referrer<'a>,
    pub group: &'a str,
    pub kind: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
}

#[derive(Clone, Copy)]
pub struct Referrer<'a> {
    pub kind: Kind,
    pub namespace: &'a str,
    pub name: &'a str,
    /// False if only the state has it.
    pub is_input: bool,
}

shown_as!(Referrer<'_>, |one| "{} {}", one.kind, qualified(one.namespace, one.name));

/// Whether the cluster, as it runs now, is seen to let `parent` use this Secret.
pub fn is_granted_now(cluster: &Cluster, parent: ParentId, namespace: &str, name: &str) -> bool {
    let from = Referrer {
        kind: parent.kind.kind(),
        namespace: parent.namespace,
        name: parent.name,
        is_input: false,
    };
    let reference =
        Reference { from, group: Kind::Secret.group(), kind: Kind::Secret.name(), namespace, name };
    let mut grants = cluster.grants_for(parent.namespace, namespace, name);
    namespace == parent.namespace || grants.any(|grant| grant.is_live() && reference.is_allowed_by(grant))
}

impl<'a> Reference<'a> {
    pub fn to_secret(parent: &Parent<'a>, secret: SecretRef<'a>) -> Self {
        let ParentId { namespace, name, kind } = parent.id;
        let from = Referrer { kind: kind.kind(), namespace, name, is_input: parent.is_input() };
        let (group, kind) = (Kind::Secret.group(), Kind::Secret.name());
        Self { from, group, kind, namespace: secret.namespace, name: secret.name }
    }

    pub fn to_backend(route: &'a Object, backend: &'a Backend) -> Self {
        let (group, kind) = backend.group_and_kind();
        let from = Referrer {
            kind: route.kind,
            namespace: &route.namespace,
            name: &route.name,
            is_input: route.is_input(),
        };
        Self { from, group, kind, namespace: backend.namespace(&route.namespace), name: &backend.name }
    }

    /// Whether it needs a grant, and is known to have none.
    pub fn is_refused(&self, world: &World) -> bool {
        let (cx, kind) = (world.cx, Kind::ReferenceGrant);
        let grants_in = |cluster: &Cluster, counts: &dyn Fn(&Object) -> bool| {
            let mut grants = cluster.grants_for(self.from.namespace, self.namespace, self.name);
            grants.any(|grant| counts(grant) && self.is_allowed_by(grant))
        };
        let needs_grant = self.namespace != self.from.namespace && !self.from.namespace.is_empty();
        if !needs_grant || cx.left_out.contains(&kind) || grants_in(cx.cluster, &|grant| world.has(grant)) {
            return false;
        }
        let loses_grant = cx.earlier.is_some_and(|earlier| grants_in(earlier, &Object::is_input));
        loses_grant
            || world.is_listed(kind, self.from.is_input)
            || self.from.is_input && world.has_read_all(kind)
    }

    fn is_allowed_by(&self, grant: &Object) -> bool {
        let is_of = |entry: &WrittenReference, group: &str, kind: &str| {
            entry.group.text().unwrap_or_default() == group && entry.kind.text() == Some(kind)
        };
        let is_from = |entry: &WrittenReference| {
            entry.namespace.text() == Some(self.from.namespace)
                && is_of(entry, self.from.kind.group(), self.from.kind.name())
        };
        let is_to = |entry: &WrittenReference| {
            is_of(entry, self.group, self.kind) && entry.name.text().is_none_or(|name| name == self.name)
        };
        grant.body.grant().is_some_and(|spec| spec.from.iter().any(is_from) && spec.to.iter().any(is_to))
    }
}
