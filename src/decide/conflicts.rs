//! Names that routes of two namespaces serve, on one Gateway or on two.

use std::collections::{HashMap, HashSet};

use super::context::Context;
use super::desired::{Conflict, Desired};
use super::verdict::Reason;
use crate::cluster::Object;
use crate::kubernetes::Hostname;

/// Finds them, and gives each loser's verdict the reason `HostnameConflict`.
pub fn settle<'a>(cx: Context<'a>, desired: &mut Desired<'a>) {
    let mut serving = Vec::new();
    for (gateway, design) in desired.accepted() {
        for verdict in &gateway.verdicts {
            // A route on `http` alone is a redirect or a challenge, and serves no name.
            let attached = || {
                verdict.listeners.iter().filter_map(|&index| design.listeners.get(index)?.hostname.as_ref())
            };
            let served = verdict
                .route
                .route
                .hostnames
                .iter()
                .filter(|name| attached().any(|own| own.intersects(&name.value)));
            serving.extend(served.map(|hostname| (hostname, verdict.route, gateway.request)));
        }
    }
    let rank = |name: &Hostname, route: &'a Object| {
        let is_rightful = cx.cluster.rights.anywhere().may_publish(&route.namespace, name);
        (!is_rightful, !cx.platform.conventions.is_platform_namespace(&route.namespace), &route.namespace)
    };
    let mut winners: HashMap<&Hostname, &Object> = HashMap::with_capacity(serving.len());
    for &(hostname, route, _) in &serving {
        let winner = winners.entry(&hostname.value).or_insert(route);
        if winner.namespace != route.namespace && rank(&hostname.value, route) < rank(&hostname.value, winner)
        {
            *winner = route;
        }
    }
    let lost = serving.into_iter().filter_map(|(hostname, loser, gateway)| {
        let winner = *winners.get(&hostname.value).filter(|winner| winner.namespace != loser.namespace)?;
        Some(Conflict { hostname, loser, winner, gateway })
    });
    desired.conflicts = lost.collect();
    let losers: HashSet<_> = desired
        .conflicts
        .iter()
        .map(|conflict| (std::ptr::from_ref(conflict.loser), conflict.gateway.id()))
        .collect();
    let verdicts =
        desired.gateways.iter_mut().flat_map(|gateway| &mut gateway.verdicts).filter(|_| !losers.is_empty());
    for verdict in
        verdicts.filter(|verdict| losers.contains(&(std::ptr::from_ref(verdict.route), verdict.parent())))
    {
        verdict.reason = Reason::HostnameConflict;
    }
}
