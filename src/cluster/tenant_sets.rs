//! The ListenerSets that hold the listeners of inheriting tenants, for which their Gateway has no room.
//!
//! Each is in the Gateway's namespace, and is named `<gateway>.<tenant>`. A namespace has no dot in its name.

use std::collections::HashMap;

use compact_str::format_compact;

use super::{Cluster, Object, Request};
use crate::kubernetes::{Kind, ParentId, ParentKind};
use crate::text::Str;

/// The Gateway and the tenant that a set with this name would be for.
pub fn gateway_and_tenant(set: ParentId<'_>) -> Option<(ParentId<'_>, &str)> {
    let (gateway, tenant) = set.name.rsplit_once('.').filter(|_| set.kind == ParentKind::ListenerSet)?;
    Some((ParentId::gateway(set.namespace, gateway), tenant))
}

impl Object {
    /// Whether it is such a set, which we wrote.
    pub fn is_tenant_set(&self) -> bool {
        let named_for = self.parent_id().and_then(gateway_and_tenant);
        named_for.is_some_and(|(gateway, _)| self.stated_owner() == Some(gateway.name))
    }
}

impl<'o> Cluster<'o> {
    /// The set that this tenant would get on the Gateway. None unless it inherits that.
    pub fn tenant_set(&self, gateway: &Request, tenant: &str) -> Option<ParentId<'_>> {
        let position = self.requests.position(gateway.id())?;
        let names = self
            .tenant_sets
            .get_or_init(|| Vec::from_iter(self.requests.all.iter().map(|one| self.set_names(one))));
        Some(ParentId::set(&self.requests.all.get(position)?.namespace, names.get(position)?.get(tenant)?))
    }

    fn set_names(&self, gateway: &Request) -> HashMap<Str, Str> {
        let tenants = self.inheritors_of(gateway).map(|tenant| &tenant.namespace);
        tenants.map(|tenant| (tenant.clone(), format_compact!("{}.{tenant}", gateway.name))).collect()
    }

    /// The Gateway's sets from before this render: those of the input, of the state, and of the earlier output.
    pub fn earlier_tenant_sets<'a>(&'a self, gateway: &'a Request) -> impl Iterator<Item = &'o Object> {
        let written = self.sets_of(gateway.id(), &gateway.namespace).iter().copied();
        let of_output = self.inventory.earlier_output_in(Kind::ListenerSet, &gateway.namespace);
        written
            .chain(of_output)
            .filter(|set| set.is_tenant_set() && set.stated_owner() == Some(&gateway.name))
    }
}
