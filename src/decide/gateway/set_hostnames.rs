//! The hostnames that ListenerSets serve. They need no listener on the Gateway itself.
//!
//! The Gateway's own listener outranks a set's, so only one of the two can serve a name. Any member can
//! make a set, so a set gets the name only if no route is left without it.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use crate::cluster::Object;
use crate::decide::Context;
use crate::decide::design::{Design, Wish};
use crate::decide::ownership::outlasts_render;
use crate::decide::protected::LiveSites;
use crate::decide::serving::{Changes, Parent, Serving, World};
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
    let sets = if design.settings.has_listener_sets { sets_of_members(cx, design) } else { Vec::new() };
    if sets.is_empty() {
        return BTreeSet::new();
    }
    let gateway = design.request.id();
    let ids: Vec<ParentId> = sets.iter().map(|set| set.id).collect();
    let by_sets = served_by_sets_alone(cx, design, sets);
    let is_served_by_set = |route: &'a Object, name: &Hostname| {
        by_sets.where_served(route, Some(name)).iter().any(|site| {
            site.is_secure && site.is_surely_covered && site.listener.port == design.settings.ports.https
        })
    };

    // The names that the Gateway must serve for a route that no set would serve: now, or from this render on.
    let (mut needed_now, mut wished_for) = (HashSet::new(), HashSet::new());
    let mut taken = BTreeSet::new();
    for site in live.on(gateway).iter().filter(|site| site.is_secure) {
        let (Some(name), Some(route)) = (&site.name, site.route_after_render(cx)) else { continue };
        let (is_on_gateway, is_on_set) = (site.is_on_our_listener(), is_served_by_set(route, name));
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
        let listeners = by_sets.parent(set).into_iter().flat_map(Parent::usable_listeners);
        for name in listeners.filter_map(|listener| https_hostname(design, listener)) {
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
    let sets = sets_in(cx, design, namespace);
    sets.iter()
        .flat_map(Parent::listeners)
        .filter_map(|listener| https_hostname(design, listener).cloned())
        .collect()
}

fn https_hostname<'l>(design: &Design, listener: &'l Listener) -> Option<&'l Hostname> {
    let ends_tls = listener.protocol == Protocol::Https && listener.certificate.is_some();
    listener.hostname.as_ref().filter(|_| ends_tls && listener.port == design.settings.ports.https)
}

fn sets_of_members<'a>(cx: Context<'a>, design: &Design) -> Vec<Parent<'a>> {
    design.members.iter().flat_map(|(namespace, _)| sets_in(cx, design, namespace)).collect()
}

/// The sets that name this Gateway after the render.
fn sets_in<'a>(cx: Context<'a>, design: &Design, namespace: &str) -> Vec<Parent<'a>> {
    let gateway = design.request.id();
    let lasting = cx
        .cluster
        .sets_of(gateway, namespace)
        .iter()
        .filter(|set| outlasts_render(cx, set) && !set.is_tenant_set());
    let position = cx.cluster.requests.position(gateway);
    let brought = position.into_iter().flat_map(|position| cx.fits.sets_of(position, namespace));
    let existing = lasting.filter_map(|set| Parent::written(set));
    existing.chain(brought.filter_map(|set| Parent::brought(cx, set))).collect()
}

/// What would be served if the Gateway had no listeners of its own. Its design has none yet.
fn served_by_sets_alone<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    mut parents: Vec<Parent<'a>>,
) -> Serving<'a> {
    // The labels are not decided yet. Each member's Namespace in the input will get this Gateway's.
    let is_in_input =
        |namespace: &&str| cx.cluster.inventory.namespace(namespace).is_some_and(Object::is_input);
    let relabelled = parents.iter().map(|set| set.id.namespace).filter(is_in_input);
    let gateway_labels =
        relabelled.map(|namespace| (namespace, Some(design.request.id().namespace))).collect();
    parents.push(Parent::designed(Arc::new(design.clone())));
    Serving::new(World::after_render(cx, Changes { gateway_labels, ..Changes::default() }), parents)
}
