//! The hostname rule: in which domains each namespace may publish names.
//!
//! 1. A tenant may publish in its own domains.
//! 2. The namespace that owns a Gateway may publish in that Gateway's domains, and in those of
//!    the tenants that inherit the Gateway.
//! 3. A namespace that is attached to a Gateway may publish wherever the Gateway's owner may.
//! 4. A registered tenant may publish in the domains of its registered descendants.
//! 5. None of this reaches into a longer domain of a registered tenant, unless that tenant is a descendant.
//!
//! The rule is built here once, as a list of rights. The checks, each Gateway's listeners and the
//! admission policy then each take the rights that count for them.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::domain_owners::owners;
use super::inventory::equal_range;
use super::request::Request;
use super::requests::Requests;
use super::tree::{FURTHEST, Tenant, Tree};
use crate::kubernetes::syntax;
use crate::platform::Platform;
use crate::policy::{Domains, HostnameRule, Owners};
use crate::text::Str;

/// One namespace's right to publish in some domains.
#[derive(Clone)]
struct Right {
    namespace: Str,
    domains: Domains,
    /// The Gateway on which these names can get listeners, by its position among the requests.
    gateway: Option<usize>,
    /// False if a check cannot rely on it, as when a request states an apex that its tenant has no right to.
    is_confirmed: bool,
    /// Whether the registry alone gives it. The admission policy knows no other source but the host label.
    is_registered: bool,
}

pub struct DomainRights {
    rights: Vec<Right>,
    /// The indexes of the rights, sorted by their Gateway.
    by_gateway: Vec<usize>,
    confirmed: HostnameRule,
    /// Part 5 of the rule.
    pub owners: Arc<Owners>,
    /// For each namespace with several Gateways, how many namespaces use any of them.
    users: HashMap<Str, usize>,
}

impl DomainRights {
    pub(super) fn new(platform: &Platform, tree: &Tree, requests: &Requests) -> Self {
        let mut builder = Builder { platform, tree, requests, rights: Vec::new() };
        // In this order, so that a namespace's own domains come first wherever they are listed.
        tree.tenants().for_each(|tenant| builder.add_own_domains(tenant));
        let gateways = requests.all.iter().enumerate();
        gateways.for_each(|(position, request)| builder.add_gateway_domains(position, request));
        tree.tenants().for_each(|tenant| builder.add_inherited_domains(tenant));
        let further = requests.all.iter().enumerate().filter(|(_, request)| request.is_further);
        further.for_each(|(position, request)| builder.add_inheritors_of_further(position, request));
        tree.tenants().for_each(|tenant| builder.add_for_ancestors(tenant));
        let (rights, owners) = (builder.rights, Arc::new(owners(platform, tree, requests)));
        let mut by_gateway = Vec::from_iter(0..rights.len());
        by_gateway.sort_by_key(|&index| rights[index].gateway);
        let confirmed = rule_of(rights.iter().filter(|right| right.is_confirmed), &owners);
        Self { users: count_users(&rights, requests), confirmed, owners, rights, by_gateway }
    }

    /// Whether another Gateway of this namespace has a member besides these.
    pub fn has_other_members(&self, namespace: &str, members: &HostnameRule) -> bool {
        self.users.get(namespace).is_some_and(|&users| users > members.iter().count())
    }

    /// What each namespace may publish, on whatever Gateway.
    pub fn anywhere(&self) -> &HostnameRule {
        &self.confirmed
    }

    /// The namespaces that use one Gateway, each with the domains in which it can get listeners there.
    pub fn on_gateway(&self, position: usize) -> HostnameRule {
        let indexes = equal_range(&self.by_gateway, |&index| self.rights[index].gateway.cmp(&Some(position)));
        rule_of(indexes.iter().map(|&index| &self.rights[index]), &self.owners)
    }

    /// What each of the namespaces that `is_wanted` picks may publish according to the registry alone.
    pub fn by_registry(&self, is_wanted: impl Fn(&str) -> bool) -> HostnameRule {
        rule_of(
            self.rights.iter().filter(|right| right.is_registered && is_wanted(&right.namespace)),
            &self.owners,
        )
    }
}

fn count_users(rights: &[Right], requests: &Requests) -> HashMap<Str, usize> {
    let mut users: HashMap<&Str, HashSet<&Str>> = HashMap::new();
    for right in rights {
        if let Some(request) = right.gateway.and_then(|position| requests.all.get(position))
            && requests.in_namespace(&request.namespace).len() > 1
        {
            users.entry(&request.namespace).or_default().insert(&right.namespace);
        }
    }
    users.into_iter().map(|(namespace, users)| (namespace.clone(), users.len())).collect()
}

fn rule_of<'a>(rights: impl IntoIterator<Item = &'a Right>, owners: &Arc<Owners>) -> HostnameRule {
    HostnameRule::new(rights.into_iter().map(|right| (right.namespace.as_str(), &right.domains)), owners)
}

struct Builder<'a> {
    platform: &'a Platform,
    tree: &'a Tree<'a>,
    requests: &'a Requests<'a>,
    rights: Vec<Right>,
}

impl Builder<'_> {
    /// The position of the Gateway that `tenant` inherits, if it inherits one that is known.
    fn inherited_gateway(&self, tenant: &Tenant) -> Option<usize> {
        self.requests.main_position(tenant.inherits_from()?)
    }

    /// The domains of a tenant that inherits `gateway`, or that inherits none.
    fn domains_on(&self, tenant: &Tenant, gateway: Option<&Request>) -> Domains {
        match gateway {
            _ if tenant.is_disowned => Domains::default(),
            // No label says which domain is this tenant's, so it shares the Gateway's.
            Some(request) if tenant.apex.is_none() && !self.platform.isolates(&request.namespace) => {
                request.apex.iter().collect()
            }
            _ => stated_domains(tenant),
        }
    }

    /// Part 1 of the rule.
    fn add_own_domains(&mut self, tenant: &Tenant) {
        let gateway = self.inherited_gateway(tenant).filter(|_| syntax::is_label(&tenant.namespace));
        let domains = self.domains_on(tenant, gateway.and_then(|position| self.requests.all.get(position)));
        self.rights.push(Right {
            namespace: tenant.namespace.clone(),
            domains,
            gateway,
            is_confirmed: tenant.apex.is_some(),
            is_registered: tenant.entry.is_some(),
        });
    }

    /// Parts 2 and 3, for the Gateway's own domains.
    fn add_gateway_domains(&mut self, position: usize, request: &Request) {
        let Some(owner) = self.tree.get(&request.namespace) else { return };
        let is_asked_by_registry = request.asked_by.entry().is_some();
        // A registered tenant's domains are those of its entry, whatever a further request states.
        let is_confirmed = !owner.is_disowned && (is_asked_by_registry || owner.entry.is_none());
        let domains = owner.domains_of(request);
        let right = Right {
            namespace: request.namespace.clone(),
            is_confirmed: is_confirmed && !domains.is_empty(),
            domains,
            gateway: Some(position),
            is_registered: false,
        };
        for namespace in request.attached_namespaces(self.platform) {
            // An attached namespace is held to the rule even if it gets no domain by it.
            let nothing =
                Right { domains: Domains::default(), is_confirmed: !owner.is_disowned, ..right.clone() };
            self.add_for_attached(&namespace, &nothing);
            self.add_for_attached(&namespace, &right);
        }
        self.rights.push(right);
    }

    /// Parts 2 and 3, for the domains of a tenant that has no Gateway of its own.
    fn add_inherited_domains(&mut self, tenant: &Tenant) {
        // The policy is often made from the values alone. A parent that they do not list is taken to own the Gateway.
        let is_unlisted =
            |parent: &&Str| tenant.entry.is_some() && self.platform.registry.get(parent).is_none();
        let Some(owner) = tenant.owner.as_ref().or(tenant.parent.as_ref().filter(is_unlisted)) else {
            return;
        };
        if tenant.owns_gateway() {
            return;
        }
        let position = self.inherited_gateway(tenant);
        let domains = stated_domains(tenant);
        // Under Cozystack's rules, only the tenant's own routes earn listeners in a domain outside the owner's.
        let follows_cozystack =
            [owner, &tenant.namespace].iter().all(|one| self.platform.follows_cozystack(one));
        let earns_listeners = !follows_cozystack && syntax::is_label(&tenant.namespace);
        let right = Right {
            namespace: owner.clone(),
            is_confirmed: position.is_some()
                && !domains.is_empty()
                && self.tree.get(owner).is_some_and(|owner| !owner.is_disowned),
            domains,
            gateway: position.filter(|_| earns_listeners),
            is_registered: tenant.entry.is_some(),
        };
        if let Some(request) = position.and_then(|position| self.requests.all.get(position)) {
            for namespace in request.attached_namespaces(self.platform) {
                self.add_for_attached(&namespace, &right);
            }
        }
        self.rights.push(right);
    }

    /// All three parts once more, for the tenants that inherit a further Gateway of the registry.
    fn add_inheritors_of_further(&mut self, position: usize, request: &Request) {
        let (tree, attached) = (self.tree, request.attached_namespaces(self.platform));
        for tenant in
            tree.inheritors_of(&request.namespace).filter(|tenant| syntax::is_label(&tenant.namespace))
        {
            let (gateway, domains) = (Some(position), stated_domains(tenant));
            self.rights.push(Right {
                namespace: tenant.namespace.clone(),
                domains: self.domains_on(tenant, Some(request)),
                gateway,
                is_confirmed: false,
                is_registered: false,
            });
            let of_owner = Right {
                namespace: request.namespace.clone(),
                is_confirmed: !domains.is_empty(),
                domains,
                gateway,
                is_registered: tenant.entry.is_some(),
            };
            attached.iter().for_each(|namespace| self.add_for_attached(namespace, &of_owner));
            self.rights.push(of_owner);
        }
    }

    /// Part 4, for the domains that an ancestor's own do not hold already.
    fn add_for_ancestors(&mut self, tenant: &Tenant) {
        let (tree, gateway) = (self.tree, self.inherited_gateway(tenant));
        let parent = |below: &&Tenant| tree.get(&below.entry?.parent.as_ref()?.value);
        let ancestors = std::iter::successors(tree.get(&tenant.namespace), parent).skip(1).take(FURTHEST);
        for ancestor in ancestors.filter(|ancestor| ancestor.entry.is_some()) {
            if tenant.own_domains.iter().all(|domain| ancestor.own_domains.contains(domain)) {
                continue;
            }
            self.rights.push(Right {
                namespace: ancestor.namespace.clone(),
                domains: tenant.own_domains.clone(),
                gateway: gateway.filter(|_| gateway == self.inherited_gateway(ancestor)),
                is_confirmed: true,
                is_registered: true,
            });
        }
    }

    /// Gives an attached namespace the same right that the Gateway's owner has.
    fn add_for_attached(&mut self, namespace: &str, of_owner: &Right) {
        // If it is also a tenant that inherits this Gateway, it gets listeners for its own domains only.
        let inherited = self.tree.get(namespace).and_then(|tenant| self.inherited_gateway(tenant));
        self.rights.push(Right {
            namespace: namespace.into(),
            gateway: of_owner.gateway.filter(|&gateway| Some(gateway) != inherited),
            is_registered: false,
            ..of_owner.clone()
        });
    }
}

/// A tenant's domains. The host of its entry counts even if an error keeps the tenant out of the tree.
fn stated_domains(tenant: &Tenant) -> Domains {
    match tenant.entry.and_then(|entry| entry.host.as_ref()) {
        Some(host) if tenant.apex.is_none() => {
            [&host.value].into_iter().chain(tenant.own_domains.iter()).collect()
        }
        _ => tenant.own_domains.clone(),
    }
}
