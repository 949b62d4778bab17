//! Routes that the live Gateway serves, and that would lose a hostname.

use std::collections::{BTreeSet, HashSet};

use super::listener_dropped::mode_of;
use crate::cluster::{Author, Object};
use crate::decide::context::Context;
use crate::decide::decision::{Decision, Verdict};
use crate::decide::refusals::blame_author;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Kind, Listener, Protocol};
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let mut on_sets = HashSet::new();
    for parent in &decision.others {
        for verdict in &parent.verdicts {
            on_sets.extend(
                served(verdict, &parent.listeners)
                    .into_iter()
                    .map(|name| (parent.gateway(), &verdict.route.namespace, name)),
            );
        }
    }
    for (gateway, design) in decision.accepted() {
        let Some(live) = &gateway.live else { continue };
        if mode_of(live.object) != Some(design.mode.name()) {
            continue;
        }
        for (will, now) in gateway.verdicts.iter().zip(&live.verdicts) {
            let (route, kept) = (will.route, served(will, &design.listeners));
            let is_lost = |name: &&Hostname| {
                !kept.contains(name)
                    && is_its_own(cx, route, name)
                    && !on_sets.contains(&(design.request.id(), &route.namespace, *name))
            };
            let lost = join_some(served(now, &live.listeners).into_iter().filter(is_lost));
            // A route that is not live yet has nothing to lose, and one that this release drops is meant to go.
            if !lost.is_empty() && !now.route.is_input() && !cx.cluster.inventory.is_of_this_release(route) {
                let message = format!(
                    "{route} is served by the live Gateway {}, and would lose {lost}",
                    design.request.id()
                );
                let draft = Draft::new(Code::RouteDetached, route.at, message)
                    .subject(format!("{route} {}", design.request.id()));
                drafts.push(gateway.request.about(blame_author(cx, Author::Object(route), draft)));
            }
        }
    }
}

/// The names for which a route gets requests on a listener with a hostname, with a certificate that fits.
pub fn served<'a>(verdict: &Verdict<'a>, listeners: &'a [Listener]) -> BTreeSet<&'a Hostname> {
    let attached = || verdict.attached(listeners);
    if verdict.route.route.takes_any_hostname() {
        return attached().filter_map(|listener| listener.hostname.as_ref()).collect();
    }
    let serves = |listener: &Listener, name| {
        let own = listener.hostname.as_ref();
        own.is_some_and(|own| {
            if listener.protocol == Protocol::Https { own.covers(name) } else { own.intersects(name) }
        })
    };
    let names = verdict.route.route.hostnames.iter().map(|name| &name.value);
    names.filter(|name| attached().any(|listener| serves(listener, name))).collect()
}

/// Whether the route still asks for the name, and the name is not known to be another tenant's.
fn is_its_own(cx: Context, route: &Object, name: &Hostname) -> bool {
    let namespace = cx.cluster.inventory.live(Kind::Namespace, "", &route.namespace);
    let apex = namespace.and_then(|namespace| Hostname::parse(namespace.labels().namespace.host.text()?));
    let is_registered = cx.platform.registry.get(&route.namespace).is_some();
    let owns_gateway = !cx.cluster.requests.in_namespace(&route.namespace).is_empty();
    (route.route.takes_any_hostname() || route.route.hostnames.iter().any(|listed| listed.value == *name))
        && (is_registered || owns_gateway || apex.is_none_or(|apex| name.is_within(&apex)))
}
