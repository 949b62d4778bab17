//! Hostnames that routes of two namespaces serve, on one Gateway or on two.

use std::collections::{HashMap, HashSet};

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::decision::{Conflict, Decision, Reason};
use crate::kubernetes::Hostname;

/// How good a route's claim to a hostname is. The least is the best, and the fields count in this order.
#[derive(PartialEq, PartialOrd)]
struct Rank<'a> {
    may_not_publish: bool,
    is_not_the_platforms: bool,
    namespace: &'a str,
}

impl<'a> Rank<'a> {
    fn of(cx: Context, route: &'a Object, name: &Hostname) -> Self {
        Self {
            may_not_publish: !cx.cluster.rights.anywhere().may_publish(&route.namespace, name),
            is_not_the_platforms: !cx.platform.conventions.is_platform_namespace(&route.namespace),
            namespace: &route.namespace,
        }
    }
}

/// Records each contested hostname, and gives the verdict of each losing route the reason `HostnameConflict`.
pub fn resolve_conflicts<'a>(cx: Context<'a>, decision: &mut Decision<'a>) {
    let mut serving = Vec::new();
    // A Gateway that derives nothing stands for a hand-written one, whose routes keep their verdicts.
    for (gateway, design) in decision.accepted().filter(|(gateway, _)| gateway.request.derives()) {
        for verdict in &gateway.verdicts {
            for hostname in &verdict.route.route.hostnames {
                // The `http` listener has no hostname. A route on it alone is a redirect or a challenge, and serves no name.
                let mut of_listeners =
                    verdict.attached(&design.listeners).filter_map(|listener| listener.hostname.as_ref());
                if of_listeners.any(|own| own.intersects(&hostname.value)) {
                    serving.push((hostname, verdict.route, gateway.request));
                }
            }
        }
    }
    let mut winners: HashMap<&Hostname, &Object> = HashMap::with_capacity(serving.len());
    for &(hostname, route, _) in &serving {
        let (name, winner) = (&hostname.value, winners.entry(&hostname.value).or_insert(route));
        if winner.namespace != route.namespace && Rank::of(cx, route, name) < Rank::of(cx, winner, name) {
            *winner = route;
        }
    }
    let mut losers = HashSet::new();
    for (hostname, loser, gateway) in serving {
        if let Some(&winner) =
            winners.get(&hostname.value).filter(|winner| winner.namespace != loser.namespace)
        {
            decision.conflicts.push(Conflict { hostname, loser, winner, gateway });
            losers.insert((std::ptr::from_ref(loser), gateway.id()));
        }
    }
    for verdict in decision.gateways.iter_mut().flat_map(|gateway| &mut gateway.verdicts) {
        if losers.contains(&(std::ptr::from_ref(verdict.route), verdict.parent())) {
            verdict.reason = Reason::HostnameConflict;
        }
    }
}
