//! References to another namespace, and the ReferenceGrants that allow them.

use std::fmt;

use super::existence::{has_read_all, is_listed};
use super::holder::{Holder, SecretRef};
use crate::cluster::rules::Backend;
use crate::cluster::specs::WrittenReference;
use crate::cluster::{Cluster, Object};
use crate::decide::context::Context;
use crate::kubernetes::{Kind, ParentId};
use crate::text::qualified;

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

/// `Kind namespace/name`.
impl fmt::Display for Referrer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, qualified(self.namespace, self.name))
    }
}

impl<'a> Reference<'a> {
    pub fn to_secret(holder: Holder<'a>, secret: SecretRef<'a>) -> Self {
        let ParentId { namespace, name, kind } = holder.id();
        let from = Referrer { kind: kind.kind(), namespace, name, is_input: holder.is_input() };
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
    pub fn is_refused(&self, cx: Context) -> bool {
        let needs_grant = self.namespace != self.from.namespace && !self.from.namespace.is_empty();
        if !needs_grant || self.grants_in(cx.cluster).next().is_some() {
            return false;
        }
        let loses_grant = cx.earlier.is_some_and(|earlier| self.grants_in(earlier).any(Object::is_input));
        loses_grant
            || is_listed(cx, Kind::ReferenceGrant, self.from.is_input)
            || self.from.is_input && has_read_all(cx, Kind::ReferenceGrant)
    }

    /// A grant that states no namespace may be applied to any.
    fn grants_in<'c>(&self, cluster: &'c Cluster) -> impl Iterator<Item = &'c Object> {
        let in_namespace = |namespace| cluster.inventory.in_namespace(Kind::ReferenceGrant, namespace);
        let grants = in_namespace(self.namespace).iter().chain(in_namespace("")).copied();
        grants.filter(|grant| self.is_allowed_by(grant))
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
