//! The domains that a namespace needs in the registry, so that every name which it uses now is its own.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::{Cluster, Object};
use crate::kubernetes::{Hostname, Kind, ROUTE_KINDS};
use crate::policy::Domains;

/// Names without a leading `*.`.
pub struct Names(BTreeSet<Hostname>);

impl Names {
    /// The names in the namespace's listeners, in the Certificates for those, and in its routes and its Ingresses.
    pub fn used_in(cluster: &Cluster, namespace: &str) -> Self {
        let in_namespace = |kind| cluster.inventory.in_namespace(kind, namespace);
        let mut names = Self(BTreeSet::new());
        for parent in in_namespace(Kind::Gateway).iter().chain(in_namespace(Kind::ListenerSet)) {
            names.add_written_in(parent);
            let own_secrets = parent.listener_secrets().filter(|(holder, _)| *holder == namespace);
            let certificates = own_secrets.flat_map(|(_, secret)| cluster.writers_of(namespace, secret));
            for certificate in certificates.filter_map(|certificate| certificate.body.certificate()) {
                certificate.names().for_each(|name| names.add(&name.value));
            }
        }
        names.add_routes(ROUTE_KINDS.iter().flat_map(|route| in_namespace(route.kind)));
        names.add_ingresses(in_namespace(Kind::Ingress));
        names
    }

    /// The names in all listeners, routes and Ingresses.
    pub fn anywhere(cluster: &Cluster) -> Self {
        let (inventory, mut names) = (&cluster.inventory, Self(BTreeSet::new()));
        inventory.of_kind(Kind::Gateway).iter().for_each(|gateway| names.add_written_in(gateway));
        names.add_routes(ROUTE_KINDS.iter().flat_map(|route| inventory.of_kind(route.kind)));
        names.add_ingresses(inventory.of_kind(Kind::Ingress));
        names
    }

    /// The names in this Gateway's own listeners and annotations.
    pub fn written_in(gateway: &Object) -> Self {
        let mut names = Self(BTreeSet::new());
        names.add_written_in(gateway);
        names
    }

    fn add_ingresses(&mut self, ingresses: &[&Object]) {
        ingresses.iter().flat_map(|ingress| ingress.ingress_names()).for_each(|name| self.add(&name.value));
    }

    fn add_written_in(&mut self, parent: &Object) {
        parent.body.listeners().iter().flat_map(|one| one.hostname.text()).for_each(|name| self.add(name));
        parent.shim_names().iter().for_each(|(_, name)| self.add(&name.value));
    }

    fn add_routes<'a>(&mut self, routes: impl Iterator<Item = &'a &'a Object>) {
        for route in routes.filter(|route| !route.route.parents.is_empty()) {
            route.route.hostnames.iter().for_each(|name| self.add(name.value.as_str()));
        }
    }

    /// A wildcard, and a name that is too long to be a tenant's domain, count as the domain above them.
    fn add(&mut self, name: &str) {
        self.0.extend(Hostname::parse(name).and_then(|name| name.and_above().find_map(Hostname::parse_apex)));
    }

    /// The names that lie within no other. The one that holds most names comes first.
    pub fn outermost(&self) -> Vec<Hostname> {
        self.most_used_first(Domains::from_iter(&self.0).outermost().cloned().collect())
    }

    /// Like [`Self::outermost`], but siblings give way to their parent: `a.example.org` and `b.example.org`
    /// give `example.org`. It never goes above a domain that somebody could register.
    pub fn common_parents(&self) -> Vec<Hostname> {
        let mut parents: BTreeMap<&str, &str> = BTreeMap::new();
        for name in &self.0 {
            let registered = psl::domain_str(name.as_str()).unwrap_or(name.as_str());
            let parent = parents.entry(registered).or_insert(name.as_str());
            let is_above_the_others = |domain: &&str| {
                parent.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            };
            *parent = name.and_above().find(is_above_the_others).unwrap_or(registered);
        }
        let parents = Self(parents.into_values().filter_map(Hostname::parse_apex).collect());
        self.most_used_first(parents.outermost())
    }

    pub fn most_used_first(&self, mut domains: Vec<Hostname>) -> Vec<Hostname> {
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        self.0.iter().flat_map(Hostname::and_above).for_each(|domain| *uses.entry(domain).or_default() += 1);
        domains.sort_by_cached_key(|domain| (Reverse(uses.get(domain.as_str()).copied()), domain.clone()));
        domains
    }
}
