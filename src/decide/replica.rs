//! Which namespaces need a copy of the operator's wildcard Secret.

use std::collections::BTreeMap;

use super::{Context, Decisions, Gateway};
use crate::findings::{Code, Draft};
use crate::fleet::{Kind, Object, Tenant};
use crate::values::Key;
use crate::{Emit, marks, names};

/// Why a namespace does or does not count as a place where TLS ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Gateway,
    Ingress,
    /// It carries the owner label, and its TenantGateway is yet to come.
    AwaitsGateway,
    /// Its Gateways are unknown, so a copy is kept, though none is written.
    Refused,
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
            Self::None => "the namespace no longer terminates TLS",
        }
    }
}

#[derive(Default)]
pub struct Replicas<'a> {
    /// For every tenant but the publishing one.
    pub needs: BTreeMap<&'a str, Need>,
    /// The Secret to copy, if the input holds it with its data.
    pub source: Option<&'a Object>,
    /// The tenants that get a copy of `source`.
    pub written: Vec<&'a Tenant<'a>>,
    pub dropped: Vec<&'a Object>,
}

impl<'a> Replicas<'a> {
    pub fn decide(cx: Context<'a>, decisions: &Decisions, drafts: &mut Vec<Draft>) -> Self {
        let Context { fleet, values, .. } = cx;
        let mut replicas = Self::default();
        let is_unlisted = fleet.inventory.is_unreadable(Kind::TenantGateway);
        for tenant in fleet.tree.tenants().filter(|tenant| !values.is_publisher(&tenant.namespace)) {
            replicas.needs.insert(&tenant.namespace, need(tenant, decisions, is_unlisted));
        }
        // Beside Cozystack's controller the copies are its business.
        if values.origin.is_none() || !fleet.has_tenant_in_input() || cx.emit == Emit::TenantGateway {
            return replicas;
        }
        let name = values.get(Key::WildcardSecret);
        let is_switched_off = values.withdraws_replicas();
        let copies = fleet
            .inventory
            .of_kind(Kind::Secret)
            .iter()
            .filter(|secret| secret.is_input() && secret.is_replica());
        let goes = |copy: &&&Object| match replicas.needs.get(copy.namespace.as_str()) {
            Some(Need::Refused) => false,
            Some(Need::None) => true,
            _ => is_switched_off && !values.is_publisher(&copy.namespace),
        };
        replicas.dropped = copies.filter(goes).copied().collect();
        let has_data = |secret: &&Object| {
            ["data", "stringData"].iter().any(|field| !secret.node.get(field).entries().is_empty())
        };
        let source = fleet.inventory.get(Kind::Secret, values.text(Key::Publisher), &name.text.value);
        replicas.source =
            source.filter(|source| source.is_input() && !source.name.is_empty()).filter(has_data);
        if let Some(source) = replicas.source {
            replicas.write(cx, source, drafts);
        }
        replicas
    }

    fn write(&mut self, cx: Context<'a>, source: &Object, drafts: &mut Vec<Draft>) {
        let needy =
            self.needs.iter().filter(|(namespace, need)| need.gets_copy() && names::is_label(namespace));
        for tenant in needy.filter_map(|(namespace, _)| cx.fleet.tree.get(namespace)) {
            let existing = cx.fleet.inventory.get(Kind::Secret, &tenant.namespace, &source.name);
            let is_in_input = tenant.source.is_some_and(Object::is_input)
                || cx.fleet.requests_in(&tenant.namespace).iter().any(|request| request.is_rendered)
                || existing.is_some_and(|secret| secret.is_input() && secret.is_replica());
            match existing {
                _ if !is_in_input => {}
                Some(secret) if !secret.is_replica() => {
                    let message = format!(
                        "{secret} is no replica, and the copy of the wildcard Secret needs that name"
                    );
                    let help = format!(
                        "rename or remove it, or hand it over with the label {}: \"true\"",
                        marks::REPLICA
                    );
                    drafts.push(
                        Draft::new(Code::ForeignObject, secret.at, message)
                            .help(help)
                            .tenant(&tenant.namespace),
                    );
                }
                _ => self.written.push(tenant),
            }
        }
    }

    pub fn need(&self, namespace: &str) -> Need {
        self.needs.get(namespace).copied().unwrap_or(Need::None)
    }
}

fn need(tenant: &Tenant, decisions: &Decisions, is_unlisted: bool) -> Need {
    let gateways = decisions.gateways_in(&tenant.namespace);
    if decisions.refusals.of(&tenant.namespace).is_some()
        || gateways.iter().any(|gateway| gateway.design.is_none())
    {
        Need::Refused
    } else if gateways.iter().any(Gateway::terminates_tls) {
        Need::Gateway
    } else if tenant.owns_ingress {
        Need::Ingress
    } else if tenant.owns_gateway() && gateways.is_empty() {
        Need::AwaitsGateway
    } else if is_unlisted && (tenant.object.is_some() || tenant.namespace.starts_with(names::TENANT_PREFIX)) {
        Need::Unlisted
    } else {
        Need::None
    }
}
