//! The tenant tree: each namespace's apex, and whose Gateway it uses.

use std::collections::{BTreeMap, HashMap};
use std::sync::OnceLock;

use super::author::Author;
use super::object::Object;
use super::request::Request;
use crate::findings::Draft;
use crate::kubernetes::Hostname;
use crate::platform::{Entry, Platform};
use crate::policy::Domains;
use crate::text::Str;
use crate::yaml::Located;

/// No search goes further up the tree, or through more holders of one domain.
pub(super) const FURTHEST: usize = 256;

/// A namespace that the registry, a Tenant, a request or its own labels place in the tree.
#[derive(Clone, Debug, Default)]
pub struct Tenant<'o> {
    pub namespace: Str,
    /// The Tenant that stands for it, if any.
    pub object: Option<&'o Object>,
    pub entry: Option<&'o Entry>,
    /// Whatever gave it its place, for a finding to point at.
    pub source: Option<Author<'o>>,
    pub parent: Option<Str>,
    pub apex: Option<Located<Hostname>>,
    /// Its apex, then its further domains.
    pub own_domains: Domains,
    /// The namespace whose Gateway it uses: its own, or an ancestor's.
    pub owner: Option<Str>,
    /// The namespace whose Gateway it would use if it had none of its own.
    pub ancestor_owner: Option<Str>,
    /// It is no tenant: it only carries the gateway label, as an attached namespace does.
    pub is_only_labelled: bool,
    /// Under isolation, it has no right to its apex and earns nothing.
    pub is_disowned: bool,
    pub owns_ingress: bool,
    /// Why it has no place in the tree. Its descendants share the cause. A Tenant of the
    /// state has an apex all the same, the best one left, so that its sites stay up.
    pub error: Option<Box<Draft>>,
}

pub struct Tree<'o> {
    tenants: BTreeMap<Str, Tenant<'o>>,
    inheritors: HashMap<Str, Vec<Str>>,
    /// For each domain, the namespace of a tenant that has it. Few runs need it.
    by_domain: OnceLock<HashMap<Str, Str>>,
}

impl Tenant<'_> {
    pub fn owns_gateway(&self) -> bool {
        self.owner.as_ref() == Some(&self.namespace)
    }

    /// The namespace whose Gateway it inherits. None if it has its own, or no valid place in the tree.
    pub fn inherits_from(&self) -> Option<&Str> {
        let has_place =
            !self.is_only_labelled && !self.is_disowned && (self.error.is_none() || self.apex.is_some());
        self.owner.as_ref().filter(|_| has_place && !self.owns_gateway())
    }

    /// Whether isolation is on for it, or for the tenant whose Gateway it uses.
    pub fn is_isolated(&self, platform: &Platform) -> bool {
        std::iter::once(&self.namespace).chain(&self.owner).any(|namespace| platform.isolates(namespace))
    }

    /// Whether its entry lists Gateways of its own, while it inherits the main one.
    pub fn has_only_further_gateways(&self) -> bool {
        self.entry.is_some_and(|entry| !entry.gateways.is_empty()) && !self.owns_gateway()
    }

    /// Whether an entry or a Tenant says what it has, and not only labels or a request.
    pub fn is_described(&self) -> bool {
        self.object.is_some() || self.entry.is_some()
    }

    /// Its domains, with where each is written.
    pub fn domains(&self) -> impl Iterator<Item = &Located<Hostname>> {
        self.apex.iter().chain(self.entry.into_iter().flat_map(|entry| &entry.extra_hosts))
    }

    /// The domains of one of its Gateways. Only one that its entry asks for has the further ones.
    pub fn domains_of(&self, gateway: &Request) -> Domains {
        match gateway.asked_by.entry() {
            Some(_) => self.own_domains.clone(),
            None => gateway.apex.iter().collect(),
        }
    }

    pub fn hostname(&self) -> Option<&Hostname> {
        self.apex.as_ref().map(|apex| &apex.value)
    }
}

impl<'o> Tree<'o> {
    pub(super) fn new(tenants: BTreeMap<Str, Tenant<'o>>) -> Self {
        // A map that is built in one go has full nodes, and so needs half the memory.
        let with_domains = |(namespace, tenant): (Str, Tenant<'o>)| {
            let own_domains = tenant.domains().map(|domain| &domain.value).collect();
            (namespace, Tenant { own_domains, ..tenant })
        };
        let tenants = tenants.into_iter().map(with_domains).collect();
        let tree = Self { tenants, inheritors: HashMap::new(), by_domain: OnceLock::new() };
        let mut inheritors: HashMap<Str, Vec<Str>> = HashMap::new();
        for tenant in tree.tenants() {
            let Some(owner) = tenant.inherits_from() else { continue };
            let between = tree.up_to_owner(tenant).skip(1).filter(|above| above.has_only_further_gateways());
            for above in between.map(|above| &above.namespace).chain([owner]) {
                inheritors.entry(above.clone()).or_default().push(tenant.namespace.clone());
            }
        }
        Self { inheritors, ..tree }
    }

    /// The tenant, and then each of its ancestors up to the one whose main Gateway it uses.
    pub fn up_to_owner<'t>(&'t self, tenant: &'t Tenant<'o>) -> impl Iterator<Item = &'t Tenant<'o>> {
        let above =
            |below: &&Tenant| if below.owns_gateway() { None } else { self.get(below.parent.as_ref()?) };
        std::iter::successors(Some(tenant), above).take(FURTHEST)
    }

    /// The tenant's namespace, and then those of its ancestors. A parent counts even if nothing else speaks of it.
    pub fn lineage<'t>(&'t self, tenant: &'t Tenant<'o>) -> impl Iterator<Item = &'t Str> {
        let above = |namespace: &&Str| self.get(namespace)?.parent.as_ref();
        std::iter::once(&tenant.namespace)
            .chain(std::iter::successors(tenant.parent.as_ref(), above).take(FURTHEST))
    }

    /// Whether `namespace` is that of the tenant, or of one of its ancestors.
    pub fn is_at_or_below(&self, tenant: &Tenant<'o>, namespace: &str) -> bool {
        self.lineage(tenant).take(FURTHEST).any(|one| one == namespace)
    }

    pub fn get(&self, namespace: &str) -> Option<&Tenant<'o>> {
        self.tenants.get(namespace)
    }

    /// As [`Tenant::is_isolated`], for a namespace that need not be a known tenant's.
    pub fn is_isolated(&self, platform: &Platform, namespace: &str) -> bool {
        self.get(namespace).map_or(platform.isolates_everything(), |tenant| tenant.is_isolated(platform))
    }

    /// The tenant with the longest domain that `name` lies within. Of several, the first by namespace.
    pub fn closest_to(&self, name: &Hostname) -> Option<&Tenant<'o>> {
        let by_domain = self.by_domain.get_or_init(|| {
            let mut by_domain = HashMap::new();
            for tenant in self.tenants() {
                for domain in tenant.domains() {
                    by_domain.entry(domain.value.as_str().into()).or_insert_with(|| tenant.namespace.clone());
                }
            }
            by_domain
        });
        self.get(name.and_above().find_map(|domain| by_domain.get(domain))?)
    }

    /// Sorted by namespace.
    pub fn tenants(&self) -> impl Iterator<Item = &Tenant<'o>> {
        self.tenants.values()
    }

    /// The tenants, at any depth, that inherit the Gateways of `owner`.
    pub(super) fn inheritors_of(&self, owner: &str) -> impl Iterator<Item = &Tenant<'o>> {
        self.inheritors.get(owner).into_iter().flatten().filter_map(|namespace| self.tenants.get(namespace))
    }
}
