//! Builds the table of who owns each of the registry's domains.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::requests::Requests;
use super::specs::Allowed;
use super::tree::{Tenant, Tree};
use crate::fields::Reader;
use crate::kubernetes::Hostname;
use crate::platform::{Entry, Platform, StatedListener};
use crate::policy::{OwnedDomain, Owners, Sharers};
use crate::text::Str;

pub fn owners(platform: &Platform, tree: &Tree, requests: &Requests) -> Owners {
    let mut holders: BTreeMap<&str, (&Hostname, Vec<&Tenant>)> = BTreeMap::new();
    let mut moved_in: HashSet<&Str> = HashSet::new();
    for (tenant, entry) in tree.tenants().filter_map(|tenant| Some((tenant, tenant.entry?))) {
        moved_in.extend(has_moved_in(platform, entry).then_some(&tenant.namespace));
        for domain in tenant.own_domains.iter() {
            holders.entry(domain.as_str()).or_insert((domain, Vec::new())).1.push(tenant);
        }
    }
    let mut domains =
        Vec::from_iter(holders.values().map(|(domain, tenants)| owned(tree, &moved_in, domain, tenants)));
    // The shortest come first, since whatever lies within an enclosed domain is enclosed too.
    domains.sort_by_key(|owned| owned.domain.as_str().len());
    let mut enclosed: HashSet<Str> = HashSet::new();
    for owned in domains.iter_mut().filter(|owned| owned.sharers != Sharers::Anyone) {
        let is_unrelated = |tenant: &&Tenant| {
            !platform.is_publisher(&tenant.namespace)
                && owned.publishers.binary_search(&tenant.namespace).is_err()
        };
        let encloses_it = |above: &str| {
            enclosed.contains(above)
                || holders.get(above).is_some_and(|(_, all)| all.iter().any(is_unrelated))
        };
        if owned.domain.and_above().skip(1).any(encloses_it) {
            owned.sharers = Sharers::Nobody;
            enclosed.insert(owned.domain.as_str().into());
        }
    }
    let mut attached_to: HashMap<Str, Vec<Str>> = HashMap::new();
    for request in requests.all.iter().filter(|request| !enclosed.is_empty() && requests.is_main(request)) {
        for namespace in request.attached_namespaces(platform) {
            attached_to.entry(namespace).or_default().push(request.namespace.clone());
        }
    }
    Owners::new(domains, platform.publishing.namespace.clone(), attached_to)
}

/// `tenants` are those that state the domain, and there is at least one.
fn owned(tree: &Tree, moved_in: &HashSet<&Str>, domain: &Hostname, tenants: &[&Tenant]) -> OwnedDomain {
    let mut publishers = Vec::from_iter(tenants.iter().flat_map(|tenant| tree.lineage(tenant)).cloned());
    publishers.sort();
    publishers.dedup();
    let is_open = tenants.iter().all(|tenant| moved_in.contains(&tenant.namespace));
    OwnedDomain {
        domain: domain.clone(),
        owner: tenants.first().map(|tenant| tenant.namespace.clone()).unwrap_or_default(),
        publishers,
        sharers: if is_open { Sharers::Anyone } else { Sharers::Labelled },
    }
}

/// Whether the entry only describes hand-written Gateways, or states a listener that admits namespaces of no tenant.
fn has_moved_in(platform: &Platform, entry: &Entry) -> bool {
    let is_open = |listener: &StatedListener| {
        let allowed: Allowed = Reader::default().field(&listener.written, "allowedRoutes");
        let admitted = allowed.namespaces.selector(&entry.namespace, "Same");
        let is_tenants = |namespace: &Str| platform.conventions.is_tenant_namespace(namespace);
        listener.protocol.has_hostnames()
            && admitted.listed_names().is_none_or(|listed| !listed.iter().all(is_tenants))
    };
    entry.derives_nothing || entry.all_listeners().any(is_open)
}
