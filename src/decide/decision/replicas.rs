//! Which namespaces have a copy, or replica, of the operator's wildcard Secret.

use std::collections::BTreeMap;

use crate::cluster::{Object, Tenant};

/// Why a namespace needs a copy, or does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Gateway,
    Ingress,
    /// Its label says that it owns a Gateway, and its TenantGateway does not exist yet.
    AwaitsGateway,
    /// The tenant is refused, so its Gateways stay as they are. A copy is kept, and no new one is written.
    Refused,
    /// The snapshot could not list TenantGateways. A copy is kept, and no new one is written.
    Unlisted,
    None,
}

impl Need {
    pub fn keeps_copy(self) -> bool {
        self != Self::None
    }

    pub fn gets_copy(self) -> bool {
        matches!(self, Self::Gateway | Self::Ingress | Self::AwaitsGateway)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Gateway => "a Gateway in the namespace terminates TLS",
            Self::Ingress => "the namespace owns an ingress controller, which terminates TLS",
            Self::AwaitsGateway => {
                "the namespace is labelled as a Gateway's owner and has no TenantGateway yet"
            }
            Self::Refused => "the tenant is refused, so its Gateway may still be serving it",
            Self::Unlisted => "TenantGateways could not be listed",
            Self::None => "nothing in the namespace needs a copy any more",
        }
    }
}

#[derive(Default)]
pub struct Replicas<'a> {
    /// For every tenant but the publishing one.
    pub needs: BTreeMap<&'a str, Need>,
    /// The Secret to copy, if the input or its carrier holds it with its data.
    pub source: Option<&'a Object>,
    /// The tenants that get a copy of `source`, sorted by namespace.
    pub written: Vec<&'a Tenant<'a>>,
    /// The copies in the input that leave the stream.
    pub dropped: Vec<&'a Object>,
}

impl Replicas<'_> {
    pub fn is_written_to(&self, namespace: &str) -> bool {
        self.written.binary_search_by(|tenant| tenant.namespace.as_str().cmp(namespace)).is_ok()
    }

    pub fn need(&self, namespace: &str) -> Need {
        self.needs.get(namespace).copied().unwrap_or(Need::None)
    }
}
