//! How far tenants are kept apart: `isolation` and `shareWildcard`, with their defaults.
//!
//! A value that is stated holds for every tenant. Otherwise a tenant of the registry is isolated and gets a
//! grant, and a tenant that only Cozystack's objects describe keeps Cozystack's listeners and its copy.

use super::Platform;
use super::forms::Sharing;
use crate::findings::Draft;

/// What the values state.
pub(super) struct Separation {
    pub isolation: Option<bool>,
    pub sharing: Option<Sharing>,
}

impl Platform {
    /// Whether the tenant in `namespace` is held to its own names, and its derived listeners admit only the
    /// owners of theirs. By default that leaves out an entry which only describes hand-written Gateways.
    pub fn isolates(&self, namespace: &str) -> bool {
        let by_default = || self.registry.get(namespace).is_some_and(|entry| !entry.derives_nothing);
        self.separation.isolation.unwrap_or_else(by_default)
    }

    /// Whether the values state `isolation: true`. That also covers what the default leaves as it is: the
    /// tenants outside the registry, and what the operator states for a listener.
    pub fn isolates_everything(&self) -> bool {
        self.separation.isolation == Some(true)
    }

    /// Whether isolation is on for this tenant although the values never asked for it.
    pub fn isolates_by_default(&self, namespace: &str) -> bool {
        self.separation.isolation.is_none() && self.isolates(namespace)
    }

    /// Whether any tenant may be isolated.
    pub fn may_isolate(&self) -> bool {
        self.separation.isolation.unwrap_or(!self.registry.is_empty())
    }

    /// How the tenant in `namespace` gets the wildcard Secret.
    pub fn sharing(&self, namespace: &str) -> Sharing {
        let by_default = if self.registry.get(namespace).is_some() { Sharing::Grant } else { Sharing::Copy };
        self.separation.sharing.unwrap_or(by_default)
    }

    /// Where Cozystack's controller makes the objects, its ways are the default for every tenant.
    pub fn leave_objects_to_cozystack(&mut self) {
        self.separation.isolation.get_or_insert(false);
        self.separation.sharing.get_or_insert(Sharing::Copy);
    }

    /// `draft` is a refusal that isolation causes. If only the default turned isolation on, the help says
    /// how to turn it off.
    pub fn because_of_isolation(&self, draft: Draft) -> Draft {
        if self.separation.isolation.is_some() {
            return draft;
        }
        let help = format!(
            "{}. Isolation is on by default for registered tenants, and `tenantgate.isolation: false` turns it off",
            draft.help
        );
        draft.help(help)
    }
}
