//! The hostnames that ListenerSets serve. They need no listener on the Gateway itself.
//!
//! The Gateway's own listener outranks a set's, so only one of the two can serve a name. Any member can
//! make a set, so a set gets the name only if no route is left without it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::design::{Design, Wish};
use crate::decide::ownership::outlasts_render;
use crate::decide::sites::{LiveSites, Moment, Served, ServingGateway, ServingSet};
use crate::kubernetes::{Hostname, Listener, ParentId, Protocol};

/// `wishes` are those for a listener on the Gateway.
pub fn names_served_by_sets<'a, 'w>(
    cx: Context<'a>,
    live: &LiveSites<'a>,
    design: &Design<'a>,
    wishes: impl Iterator<Item = &'w Wish<'a>>,
) -> BTreeSet<Hostname>
where
    'a: 'w,
{
    if !design.settings.has_listener_sets {
        return BTreeSet::new();
    }
    let gateway = design.request.id();
    let sets = sets_of_members(cx, design);
    let ids: Vec<ParentId> = sets.iter().map(|set| set.id).collect();
    let by_sets = served_by_sets_alone(cx, design, sets);
    let is_served_by_set = |route: &'a Object, name: &Hostname| {
        by_sets.sites_for(route, Some(name)).iter().any(|site| {
            site.is_secure && site.is_surely_covered && site.listener.port == design.settings.ports.https
        })
    };

    // The names that the Gateway must serve for a route that no set would serve: now, or from this render on.
    let (mut needed_now, mut wished_for) = (HashSet::new(), HashSet::new());
    let mut taken = BTreeSet::new();
    for site in live.on(gateway).iter().filter(|site| site.is_secure) {
        let (Some(name), Some(route)) = (&site.name, site.route_after_render(cx)) else { continue };
        let (is_on_gateway, is_on_set) = (site.parent == gateway, is_served_by_set(route, name));
        if is_on_gateway && !is_on_set && route.route.asks_for(name) {
            needed_now.insert(name);
        } else if !is_on_gateway && is_on_set && design.members.may_publish(&route.namespace, name) {
            // A listener on the Gateway would take the name from the set that serves it now.
            taken.insert(name.clone());
        }
    }
    for Wish { hostname, claimant, .. } in wishes {
        if let Some(route) = claimant.route()
            && design.members.may_publish(&route.namespace, &hostname.value)
            && !is_served_by_set(route, &hostname.value)
        {
            wished_for.insert(&hostname.value);
        }
    }

    for set in ids {
        if let Some(brought) = cx.fits.set(set) {
            // This render writes the set, and its routes name nothing else.
            taken.insert(brought.hostname.clone());
            continue;
        }
        for name in by_sets.listeners_of(set).filter_map(|listener| https_hostname(design, listener)) {
            let is_in_use = || cx.cluster.routes_of(set).iter().any(|route| is_served_by_set(route, name));
            if design.members.may_publish(set.namespace, name)
                && !needed_now.contains(name)
                && (!wished_for.contains(name) || is_in_use())
            {
                taken.insert(name.clone());
            }
        }
    }
    taken
}

/// The hostnames of a namespace's ListenerSets, whether or not they serve.
pub fn hostnames_of_sets(cx: Context, design: &Design, namespace: &str) -> HashSet<Hostname> {
    let listeners = sets_in(cx, design, namespace).into_iter().flat_map(|set| set.listeners);
    listeners.filter_map(|listener| https_hostname(design, &listener).cloned()).collect()
}

fn https_hostname<'l>(design: &Design, listener: &'l Listener) -> Option<&'l Hostname> {
    let ends_tls = listener.protocol == Protocol::Https && listener.certificate.is_some();
    listener.hostname.as_ref().filter(|_| ends_tls && listener.port == design.settings.ports.https)
}

fn sets_of_members<'a>(cx: Context<'a>, design: &Design) -> Vec<ServingSet<'a>> {
    design.members.iter().flat_map(|(namespace, _)| sets_in(cx, design, namespace)).collect()
}

/// The sets that name this Gateway after the render.
fn sets_in<'a>(cx: Context<'a>, design: &Design, namespace: &str) -> Vec<ServingSet<'a>> {
    let gateway = design.request.id();
    let lasting = cx.cluster.sets_of(gateway, namespace).iter().filter(|set| outlasts_render(cx, set));
    let position = cx.cluster.requests.position(gateway);
    let brought = position.into_iter().flat_map(|position| cx.fits.sets_of(position, namespace));
    let existing = lasting.filter_map(|set| ServingSet::of(set));
    existing.chain(brought.filter_map(|set| ServingSet::brought(cx, set))).collect()
}

/// What would be served if the Gateway had no listeners of its own.
fn served_by_sets_alone<'a>(cx: Context<'a>, design: &Design<'a>, sets: Vec<ServingSet<'a>>) -> Served<'a> {
    let id = design.request.id();
    // The labels are not decided yet. Each member's Namespace in the input will get this Gateway's.
    let in_input = sets
        .iter()
        .filter(|set| cx.cluster.inventory.namespace(set.id.namespace).is_some_and(Object::is_input));
    let relabelled: HashMap<_, _> = in_input.map(|set| (set.id.namespace, Some(id.namespace))).collect();
    let gateway = ServingGateway {
        id,
        listeners: Vec::new(),
        set_namespaces: design.set_namespaces(cx),
        is_edge: false,
    };
    Served::new(cx, Moment::AfterRender(relabelled), vec![gateway], sets)
}
