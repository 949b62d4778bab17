//! Which hostnames a namespace may publish.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::owners::{OwnedDomain, Owners};
use crate::kubernetes::Hostname;
use crate::text::{Str, join_some, shown_as};

/// Some domains, each standing for itself and every name below it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Domains {
    listed: Arc<[Hostname]>,
    /// The same domains, if there are too many to search one by one. A Gateway's owner has one for each inheriting tenant.
    index: Option<Arc<HashSet<Str>>>,
}

const MOST_WITHOUT_INDEX: usize = 16;

impl Domains {
    pub fn contains(&self, name: &Hostname) -> bool {
        name.and_above().any(|domain| self.lists(domain))
    }

    /// Whether this very domain is among them.
    pub fn lists(&self, domain: &str) -> bool {
        match &self.index {
            Some(index) => index.contains(domain),
            None => self.iter().any(|listed| listed.as_str() == domain),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.listed.is_empty()
    }

    /// Those that lie within no other.
    pub fn outermost(&self) -> impl Iterator<Item = &Hostname> {
        self.iter().filter(|domain| !domain.and_above().skip(1).any(|above| self.lists(above)))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Hostname> + Clone {
        self.listed.iter()
    }
}

impl<'a> FromIterator<&'a Hostname> for Domains {
    fn from_iter<I: IntoIterator<Item = &'a Hostname>>(domains: I) -> Self {
        let distinct: indexmap::IndexSet<&Hostname> = domains.into_iter().collect();
        let index = (distinct.len() > MOST_WITHOUT_INDEX)
            .then(|| Arc::new(distinct.iter().map(|domain| domain.as_str().into()).collect()));
        Self { listed: distinct.into_iter().cloned().collect(), index }
    }
}

shown_as!(Domains, |domains| "{}", join_some(domains.iter()));

/// The domains of each namespace, sorted by namespace. One that is not listed may publish nothing.
#[derive(Clone, Debug, Default)]
pub struct HostnameRule {
    domains: Vec<(Str, Domains)>,
    /// A longer domain of another tenant takes its names out of these.
    owners: Arc<Owners>,
    /// For each domain, the indexes of the namespaces that have it. Only a Gateway with many members needs that.
    holders: OnceLock<Arc<HashMap<Str, Vec<usize>>>>,
}

impl HostnameRule {
    /// A namespace that comes several times gets all of its domains.
    pub fn new<'a>(rights: impl IntoIterator<Item = (&'a str, &'a Domains)>, owners: &Arc<Owners>) -> Self {
        let mut rights = Vec::from_iter(rights);
        rights.sort_by_key(|(namespace, _)| *namespace);
        let joined = |of_namespace: &[(&str, &Domains)]| {
            let mut stated = of_namespace.iter().map(|(_, domains)| *domains).filter(|one| !one.is_empty());
            let first = stated.next().cloned().unwrap_or_default();
            // Each Gateway of a tenant brings the very same list again.
            let others = stated.filter(|one| !Arc::ptr_eq(&one.listed, &first.listed));
            let further: Vec<_> =
                others.flat_map(Domains::iter).filter(|domain| !first.contains(domain)).collect();
            let domains = if further.is_empty() { first } else { first.iter().chain(further).collect() };
            (of_namespace[0].0.into(), domains)
        };
        let mut domains: Vec<_> = rights.chunk_by(|a, b| a.0 == b.0).map(joined).collect();
        // Each Gateway has a rule of its own, and most have one entry.
        domains.shrink_to_fit();
        Self { domains, owners: owners.clone(), holders: OnceLock::new() }
    }

    /// Whether the namespace may answer for every name that `name` matches.
    pub fn may_publish(&self, namespace: &str, name: &Hostname) -> bool {
        self.domains(namespace).is_some_and(|domains| domains.contains(name))
            && self.taken_by(namespace, name).is_none()
            && self.owners.under_wildcard(namespace, name).is_none()
    }

    /// The domain of another tenant that owns `name`, although the name lies within the namespace's domains.
    pub fn taken_by(&self, namespace: &str, name: &Hostname) -> Option<&OwnedDomain> {
        let domains = self.domains(namespace).filter(|_| self.owners.has_enclosed())?;
        self.owners.that_takes(namespace, name.and_above().find(|domain| domains.lists(domain))?, name)
    }

    pub fn domains(&self, namespace: &str) -> Option<&Domains> {
        let index = self.domains.binary_search_by(|(listed, _)| listed.as_str().cmp(namespace)).ok()?;
        Some(&self.domains[index].1)
    }

    /// The namespaces within whose domains `name` lies, sorted.
    pub fn around(&self, name: &Hostname) -> Vec<&str> {
        if self.domains.len() <= MOST_WITHOUT_INDEX {
            return self
                .iter()
                .filter(|(_, domains)| domains.contains(name))
                .map(|(namespace, _)| namespace)
                .collect();
        }
        let holders = self.holders.get_or_init(|| {
            let mut holders: HashMap<Str, Vec<usize>> = HashMap::new();
            for (index, (_, domains)) in self.domains.iter().enumerate() {
                domains
                    .iter()
                    .for_each(|domain| holders.entry(domain.as_str().into()).or_default().push(index));
            }
            holders.into()
        });
        let indexes =
            BTreeSet::from_iter(name.and_above().filter_map(|domain| holders.get(domain)).flatten());
        indexes.into_iter().map(|&index| self.domains[index].0.as_str()).collect()
    }

    /// Sorted by namespace.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Domains)> {
        self.domains.iter().map(|(namespace, domains)| (namespace.as_str(), domains))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_contains_the_same_names_as_a_short_one() {
        let name = |text: &str| Hostname::parse(text).unwrap();
        for count in [2, MOST_WITHOUT_INDEX + 1] {
            let listed = Vec::from_iter((0..count).map(|n| name(&format!("t{n}.example.org"))));
            let domains = Domains::from_iter(&listed);
            for within in ["t1.example.org", "*.t1.example.org", "a.b.t0.example.org"] {
                assert!(domains.contains(&name(within)), "{within}");
            }
            for outside in ["example.org", "*.example.org", "at1.example.org"] {
                assert!(!domains.contains(&name(outside)), "{outside}");
            }
        }
    }
}
