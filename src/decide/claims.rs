//! Which hostnames earn a listener and a Certificate under `http01`.

use std::collections::{BTreeMap, BTreeSet};

use super::Design;
use super::listeners::host_listener;
use crate::findings::{Code, Draft};
use crate::fleet::{Fleet, Kind, Object};
use crate::names::{self, Hostname};
use crate::stream::Located;
use crate::text::quote;

/// A hostname that lies outside the apex of its claimant: a route, or the object that declares it.
pub struct Stray<'a> {
    pub hostname: &'a Located<Hostname>,
    pub claimant: &'a Object,
    pub apex: Hostname,
}

pub struct Conflict<'a> {
    pub hostname: &'a Located<Hostname>,
    pub loser: &'a Object,
    pub winner: &'a Object,
}

#[derive(Default)]
pub struct Claims<'a> {
    pub published: BTreeSet<&'a Hostname>,
    pub strays: Vec<Stray<'a>>,
    pub conflicts: Vec<Conflict<'a>>,
}

impl<'a> Claims<'a> {
    pub fn collect(fleet: &'a Fleet<'a>, design: &Design<'a>, faults: &mut Vec<Draft>) -> Self {
        let request = design.request;
        let mut claims = Self::default();
        let held: BTreeSet<&Hostname> = design.passthrough.iter().map(|(_, hostname)| hostname).collect();
        let can_be_issued = |name: &Hostname| !name.is_wildcard() && !held.contains(name);
        // The owner may declare names for its heirs, and an heir only its own.
        let mut declare =
            |claimant, hostnames: &'a [Located<Hostname>], apex: &Hostname, others: &BTreeSet<Hostname>| {
                for hostname in hostnames.iter().filter(|hostname| can_be_issued(&hostname.value)) {
                    if std::iter::once(apex).chain(others).any(|apex| hostname.value.is_within(apex)) {
                        claims.published.insert(&hostname.value);
                    } else {
                        claims.strays.push(Stray { hostname, claimant, apex: apex.clone() });
                    }
                }
            };
        declare(request.lead, &request.hostnames, &design.apex, &design.children);
        for (heir, apex) in
            design.members.iter().filter_map(|(name, apex)| Some((fleet.withdrawal(name)?, apex)))
        {
            declare(heir.tenant, &heir.hostnames, apex, &BTreeSet::new());
        }
        let mut claimants: BTreeMap<&Hostname, Vec<(&Object, &Located<Hostname>)>> = BTreeMap::new();
        for &route in fleet
            .routes_of(&request.namespace, &request.name)
            .iter()
            .filter(|route| route.kind == Kind::HttpRoute)
        {
            let Some(apex) = design.members.get(&route.namespace) else { continue };
            // One in the state is some other release's fault, and must not block this one.
            for invalid in route.route.invalid_hostnames.iter().filter(|_| route.is_input()) {
                let message =
                    format!("{route} lists {}, which is not a valid hostname", quote(&invalid.value));
                faults.push(Draft::new(Code::InvalidName, invalid.at, message).help(names::HOSTNAME_RULE));
            }
            for hostname in route.route.hostnames.iter().filter(|hostname| can_be_issued(&hostname.value)) {
                let asks_for_https = route.route.parents.iter().any(|parent| {
                    parent.gateway(route) == (request.namespace.as_str(), request.name.as_str())
                        && parent.port.is_none_or(|port| port == 443)
                        && parent
                            .section_name()
                            .is_none_or(|section| section == host_listener(&hostname.value.slug()))
                });
                if asks_for_https && hostname.value.is_within(apex) {
                    claimants.entry(&hostname.value).or_default().push((route, hostname));
                } else if asks_for_https {
                    claims.strays.push(Stray { hostname, claimant: route, apex: apex.clone() });
                }
            }
        }
        for (name, claimants) in claimants {
            claims.published.insert(name);
            let rank = |route: &&'a Object| (!route.namespace.starts_with("cozy-"), &route.namespace);
            let Some(winner) = claimants.iter().map(|(route, _)| *route).min_by_key(rank) else { continue };
            let losers = claimants.into_iter().filter(|(route, _)| route.namespace != winner.namespace);
            claims.conflicts.extend(losers.map(|(loser, hostname)| Conflict { hostname, loser, winner }));
        }
        claims
    }
}
