//! Who owns a name: the registered tenant with the longest domain that matches it. Its ancestors may
//! publish the name too.
//!
//! The listeners, the findings and the admission policy all read this one table.

use std::collections::{BTreeMap, HashMap};

use crate::kubernetes::Hostname;
use crate::text::Str;

/// Whom the owner of a domain shares it with, besides its ancestors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharers {
    /// Also the namespaces of no tenant. Its owner has moved in with a Gateway that admits them.
    Anyone,
    /// The namespaces whose labels place them in the tenant tree. Their own domains limit those.
    Labelled,
    /// Nobody, because it lies within the domain of a tenant that is no ancestor of its owner.
    Nobody,
}

#[derive(Debug)]
pub struct OwnedDomain {
    pub domain: Hostname,
    /// A tenant that states it.
    pub owner: Str,
    /// Every tenant that states it, and their ancestors. Sorted.
    pub publishers: Vec<Str>,
    pub sharers: Sharers,
}

#[derive(Debug, Default)]
pub struct Owners {
    by_domain: BTreeMap<Str, OwnedDomain>,
    /// For each domain, those below it that are shared with nobody.
    enclosed: HashMap<Str, Vec<Str>>,
    /// The publishing tenant, which counts as everyone's ancestor.
    publisher: Str,
    /// For each attached namespace, the owners of the Gateways that attach it.
    attached_to: HashMap<Str, Vec<Str>>,
}

impl Owners {
    pub fn new(domains: Vec<OwnedDomain>, publisher: Str, attached_to: HashMap<Str, Vec<Str>>) -> Self {
        let mut enclosed: HashMap<Str, Vec<Str>> = HashMap::new();
        for owned in domains.iter().filter(|owned| owned.sharers == Sharers::Nobody) {
            for above in owned.domain.and_above().skip(1) {
                enclosed.entry(above.into()).or_default().push(owned.domain.as_str().into());
            }
        }
        let by_domain = domains.into_iter().map(|owned| (owned.domain.as_str().into(), owned)).collect();
        Self { by_domain, enclosed, publisher, attached_to }
    }

    pub fn iter(&self) -> impl Iterator<Item = &OwnedDomain> {
        self.by_domain.values()
    }

    /// Whether some tenant's domains hold names that are another's.
    pub fn has_enclosed(&self) -> bool {
        !self.enclosed.is_empty()
    }

    /// The domains that `name` lies within, the longest first.
    pub fn around<'o>(&'o self, name: &Hostname) -> impl Iterator<Item = &'o OwnedDomain> {
        name.and_above().filter_map(|domain| self.by_domain.get(domain))
    }

    fn may_use(&self, namespace: &str, owned: &OwnedDomain) -> bool {
        let is_publisher = |one: &str| {
            one == self.publisher
                || owned.publishers.binary_search_by(|listed| listed.as_str().cmp(one)).is_ok()
        };
        is_publisher(namespace)
            || self.attached_to.get(namespace).into_iter().flatten().any(|owner| is_publisher(owner))
    }

    /// Another tenant's domain that takes `name` from a namespace, although the name lies within `own`.
    pub fn that_takes(&self, namespace: &str, own: &str, name: &Hostname) -> Option<&OwnedDomain> {
        let closest = self.around(name).next()?;
        let is_longer = closest.domain.as_str().len() > own.len();
        (is_longer && closest.sharers == Sharers::Nobody && !self.may_use(namespace, closest))
            .then_some(closest)
    }

    /// Another tenant's domain whose names the wildcard `name` matches as well.
    pub fn under_wildcard(&self, namespace: &str, name: &Hostname) -> Option<&OwnedDomain> {
        let below = self.enclosed.get(name.parent().filter(|_| name.is_wildcard())?)?;
        below
            .iter()
            .filter_map(|domain| self.by_domain.get(domain))
            .find(|owned| !self.may_use(namespace, owned))
    }

    /// A team's domain with a name that `name` matches, where a namespace of no tenant must not answer.
    pub fn closed_to_outsiders(&self, name: &Hostname) -> Option<&OwnedDomain> {
        let is_closed = |owned: &&OwnedDomain| owned.sharers != Sharers::Anyone;
        let closest = self.around(name).next().filter(is_closed);
        if closest.is_some() || !name.is_wildcard() {
            return closest;
        }
        self.iter().filter(is_closed).find(|owned| name.matches(&owned.domain))
    }
}
