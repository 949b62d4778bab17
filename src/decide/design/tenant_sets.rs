//! The listeners that a Gateway has no room for, and which a ListenerSet holds for each tenant.

use super::{Design, TenantSets};
use crate::cluster::Tenant;
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Listener, ParentId};

impl<'a> Design<'a> {
    /// The inheriting tenant in whose domain the name lies, with that domain.
    pub fn inheritor_with(&self, cx: Context<'a>, name: &Hostname) -> Option<(&'a Tenant<'a>, &'a Hostname)> {
        let tenant = cx.cluster.tree.closest_to(name).filter(|tenant| self.is_member(&tenant.namespace))?;
        let domains = tenant.domains().map(|domain| &domain.value).filter(|domain| name.is_within(domain));
        let closest = domains.max_by_key(|domain| domain.as_str().len())?;
        self.children.contains(closest).then_some((tenant, closest))
    }

    /// The sets that the Gateway has once no move waits any more.
    pub fn final_sets(&self) -> &TenantSets<'a> {
        self.waiting.as_ref().map_or(&self.sets, |waiting| &waiting.final_sets)
    }

    /// Those of the Gateway itself, or of one of its sets.
    pub fn listeners_of<'s>(&'s self, parent: ParentId<'s>) -> &'s [Listener] {
        if parent == self.request.id() { &self.listeners } else { of_set(&self.sets, parent) }
    }

    pub fn final_listeners_of<'s>(&'s self, parent: ParentId<'s>) -> &'s [Listener] {
        if parent == self.request.id() { self.final_listeners() } else { of_set(self.final_sets(), parent) }
    }

    /// Those of the Gateway, and then those of its sets.
    pub fn all_listeners(&self) -> impl Iterator<Item = &Listener> {
        self.listeners.iter().chain(self.sets.values().flatten())
    }

    pub fn all_final_listeners(&self) -> impl Iterator<Item = &Listener> {
        self.final_listeners().iter().chain(self.final_sets().values().flatten())
    }
}

fn of_set<'s>(sets: &'s TenantSets<'s>, set: ParentId<'s>) -> &'s [Listener] {
    sets.get(&set).map_or(&[], Vec::as_slice)
}
