//! Routes that serve a hostname to which another namespace has the better claim, on one Gateway or on two.

use crate::cluster::Origin;
use std::collections::HashMap;

use crate::cluster::rules::{Match, Rule};
use crate::cluster::{Author, Object, Request};
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;
use crate::yaml::Located;

/// A route that serves one of its hostnames on one of our Gateways.
struct Claim<'a> {
    hostname: &'a Located<Hostname>,
    route: &'a Object,
    gateway: &'a Request<'a>,
}

/// How good a claim is. The least is the best, and the fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Standing {
    may_not_publish: bool,
    is_not_the_platforms: bool,
}

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let mut claims = contested_claims(decision);
    // A chart does not look up the paths by which tenants share a name.
    claims.retain(|claim| {
        claim.route.origin != Origin::Carried || cx.cluster.shared.get(&claim.hostname.value).is_none()
    });
    claims.sort_by_cached_key(|claim| (&claim.hostname.value, claim.standing(cx), &claim.route.namespace));
    for rivals in claims.chunk_by(|a, b| a.hostname.value == b.hostname.value) {
        let (best, mut holders) = (&rivals[0], HashMap::<&Match, &Object>::new());
        for claim @ Claim { hostname, route, gateway } in rivals {
            let matches = route.route.rules().iter().flat_map(Rule::matches);
            let holders = Vec::from_iter(matches.map(|matched| *holders.entry(matched).or_insert(route)));
            let candidates = if claim.may_share_with(cx, best) { holders } else { vec![best.route] };
            if let Some(winner) = candidates.into_iter().find(|other| other.namespace != route.namespace) {
                let message = format!("{route} claims {}, which {winner} holds", hostname.value);
                let draft = Draft::new(Code::HostnameConflict, hostname.at, message);
                drafts.push(gateway.about(cx.blame(Author::Object(route), draft)));
            }
        }
    }
}

/// The claims to each name that more than one namespace claims.
fn contested_claims<'a>(decision: &'a Decision<'a>) -> Vec<Claim<'a>> {
    let mut claims = Vec::new();
    for parent in decision.after.parents() {
        // A Gateway that derives nothing stands for a hand-written one.
        let Some(gateway) = parent.design().map(|design| design.request).filter(|one| one.derives()) else {
            continue;
        };
        for of_route in &parent.routes {
            let route = of_route.route;
            // cert-manager answers a tenant's challenge from the namespace of the Gateway.
            if route.route.rules().iter().all(Rule::answers_challenges) {
                continue;
            }
            // The `http` listener has no hostname. A route on it alone is a redirect, and serves no name.
            let is_served = |name: &&Located<Hostname>| {
                parent.attached(of_route).any(|one| one.hostname.is_some() && one.takes_some_for(&name.value))
            };
            claims.extend(route.route.hostnames.iter().filter(is_served).map(|hostname| Claim {
                hostname,
                route,
                gateway,
            }));
        }
    }
    let mut only_namespace = HashMap::with_capacity(claims.len());
    for Claim { hostname, route, .. } in &claims {
        only_namespace
            .entry(&hostname.value)
            .or_insert(Some(&route.namespace))
            .take_if(|first| **first != route.namespace);
    }
    claims.retain(|claim| only_namespace.get(&claim.hostname.value) == Some(&None));
    claims
}

impl Claim<'_> {
    fn standing(&self, cx: Context) -> Standing {
        let (namespace, name) = (&self.route.namespace, &self.hostname.value);
        Standing {
            may_not_publish: !cx.cluster.rights.anywhere().may_publish(namespace, name)
                && cx.cluster.shared.grant(namespace, name).is_none(),
            is_not_the_platforms: !cx.platform.conventions.is_platform_namespace(namespace),
        }
    }

    /// Two namespaces with the same right to a name may split it by path, on one Gateway.
    fn may_share_with(&self, cx: Context, other: &Self) -> bool {
        let standing = self.standing(cx);
        self.gateway.id() == other.gateway.id() && !standing.may_not_publish && standing == other.standing(cx)
    }
}
