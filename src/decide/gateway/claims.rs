//! Which hostnames earn a listener and a Certificate under `http01`.
//!
//! A hostname is claimed by a route that names the Gateway, or declared by a tenant without a route.

use super::borrowed;
use crate::kubernetes::ParentId;
use std::collections::BTreeSet;

use super::room;
use super::set_hostnames::names_served_by_sets;
use crate::cluster::{Author, Object, Role};
use crate::decide::design::{Claims, Design, OutsideClaim, Wish};
use crate::decide::protected::LiveSites;
use crate::decide::{Context, Purpose, names};
use crate::kubernetes::{Hostname, Protocol};
use crate::yaml::Located;

/// Returns the hostnames that get a listener, and records in `design` why the others do not.
pub fn publish<'a>(cx: Context<'a>, live: &LiveSites<'a>, design: &mut Design<'a>) -> BTreeSet<Hostname> {
    let mut all = wishes(cx, design);
    all.extend(used_by_catch_all_routes(cx, live, design));
    let mut on_sets = names_served_by_sets(cx, live, design, all.iter().map(|(_, wish)| wish));
    // An application's set admits no other tenant.
    on_sets.retain(|name| !design.shared.contains_key(name));

    let (mut wishes, mut outside) = (Vec::new(), Vec::new());
    for (namespace, wish) in all {
        let (name, Some(domains)) = (&wish.hostname.value, design.members.domains(namespace)) else {
            continue;
        };
        if !design.can_earn_listener(name) || on_sets.contains(name) {
            continue;
        }
        if design.members.may_publish(namespace, name)
            || may_ask_for_an_inheritor(cx, design, namespace, &wish)
        {
            wishes.push(wish);
        } else if !design.may_serve(namespace, name) {
            let Wish { hostname, claimant, .. } = wish;
            outside.push(OutsideClaim { hostname, claimant, domains: domains.clone() });
        }
    }
    design.borrowed = borrowed::secrets(cx, design, &wishes);
    let shares = room::share_among_hostnames(cx, design, wishes);
    (design.claims, design.placement, design.unpublished) =
        (Claims { on_sets, outside }, shares.placement, shares.unpublished);
    shares.granted
}

/// The hostnames that tenants declare and that routes list, each with the namespace that asks for it.
pub fn wishes<'a: 'd, 'd>(cx: Context<'a>, design: &'d Design<'a>) -> Vec<(&'d str, Wish<'a>)> {
    let mut all = declared(cx, design);
    all.extend(claimed_by_routes(cx, design));
    all.extend(shared_wishes(design).map(|wish| (design.request.id().namespace, wish)));
    all
}

/// A name of which other tenants have paths needs a listener of its own, whatever routes there are.
pub fn shared_wishes<'a>(design: &Design<'a>) -> impl Iterator<Item = Wish<'a>> {
    design.shared.iter().filter_map(|(&name, guests)| {
        let guest = *guests.first()?;
        let grant = guest.paths.iter().find(|grant| grant.hostname.value == *name)?;
        Some(Wish { hostname: grant.hostname.clone(), claimant: Author::Entry(guest), is_required: true })
    })
}

/// The owner may declare names for the tenants that inherit its Gateway. A route that may publish such a
/// name keeps the listener that it has.
fn may_ask_for_an_inheritor(cx: Context, design: &Design, namespace: &str, wish: &Wish) -> bool {
    let name = &wish.hostname.value;
    let may_ask = match wish.claimant.route() {
        None => namespace == design.request.namespace,
        Some(_) => {
            cx.cluster.rights.anywhere().may_publish(namespace, name)
                && cx.cluster.earlier_listeners(design.request, name).next().is_some()
        }
    };
    may_ask && design.children.iter().any(|child| name.is_within(child))
}

/// The hostnames that the owner and the inheriting tenants list, each with its tenant's namespace.
fn declared<'a, 'd>(cx: Context<'a>, design: &'d Design<'a>) -> Vec<(&'d str, Wish<'a>)> {
    let (request, mut wishes) = (design.request, Vec::new());
    let is_main_of = |namespace| {
        !request.is_further
            || cx.cluster.main_gateway_of(namespace).is_some_and(|main| main.id() == request.id())
    };
    for (namespace, _) in design.members.iter() {
        let is_owner = namespace == request.namespace;
        let (claimant, hostnames) = match cx.cluster.requests.tenant_without_gateway(namespace) {
            _ if is_owner => (request.asked_by, &request.hostnames),
            Some(inheriting) if is_main_of(namespace) => (inheriting.tenant, &inheriting.hostnames),
            _ => continue,
        };
        // A tenant's only Gateway is its main one, whatever its name.
        let of_entry = cx.cluster.requests.tenant_without_gateway(namespace);
        let of_entry = of_entry.filter(|_| is_owner && is_main_of(namespace));
        let hostnames = hostnames.iter().chain(of_entry.into_iter().flat_map(|tenant| &tenant.hostnames));
        let is_required = is_owner || !claimant.is_state();
        wishes
            .extend(hostnames.cloned().map(|hostname| (namespace, Wish { hostname, claimant, is_required })));
    }
    wishes
}

/// The hostnames of the routes that name the Gateway or a tenant's set on it, each with its route's namespace.
fn claimed_by_routes<'a>(cx: Context<'a>, design: &Design<'a>) -> Vec<(&'a str, Wish<'a>)> {
    let (request, mut wishes) = (design.request, Vec::new());
    let tenants = cx.cluster.inheritors_of(request).filter(|_| design.settings.has_listener_sets);
    let sets = tenants.filter_map(|tenant| cx.cluster.tenant_set(request, &tenant.namespace));
    // If a challenge earned its name, an order that fails would keep itself alive after its application is gone.
    let earns = |route: &Object| Protocol::Https.carries(route.kind) && route.route.role != Role::Challenge;
    for parent in std::iter::once(request.id()).chain(sets) {
        for &route in cx.cluster.routes_of(parent).iter().filter(|route| earns(route)) {
            let (claimant, is_required) = (Author::Object(route), route.is_input());
            let asked = route
                .route
                .hostnames
                .iter()
                .filter(|name| asks_for_https(design, route, parent, &name.value));
            wishes.extend(
                asked.cloned().map(|hostname| (&*route.namespace, Wish { hostname, claimant, is_required })),
            );
        }
    }
    wishes
}

/// A catch-all route has a wildcard, or no hostnames. It earns no listener, but it is served on those that
/// others earn. Such a live listener stays while the route uses it. Otherwise a tenant that deletes the
/// route which earned it would have the next upgrade refused, with `route-detached`.
fn used_by_catch_all_routes<'a>(
    cx: Context<'a>,
    live: &LiveSites<'a>,
    design: &Design<'a>,
) -> Vec<(&'a str, Wish<'a>)> {
    let (gateway, mut wishes) = (design.request.id(), Vec::new());
    for site in live.on(gateway).iter().filter(|site| site.is_on_our_listener()) {
        let (Some(name), Some(route)) = (&site.name, site.route_after_render(cx)) else { continue };
        if names::is_host_listener(&site.listener.name, name)
            && route.route.asks_for(name)
            && !route.route.lists(name)
            && asks_for_https(design, route, site.parent, name)
            && design.members.may_publish(&route.namespace, name)
            && !may_have_been_declared(cx, design, &route.namespace, name)
        {
            let (hostname, claimant) = (Located { value: name.clone(), at: route.at }, Author::Object(route));
            wishes.push((route.namespace.as_str(), Wish { hostname, claimant, is_required: false }));
        }
    }
    wishes
}

/// Whether the listener may be going because the operator took the name off a list of `hostnames`.
fn may_have_been_declared(cx: Context, design: &Design, namespace: &str, name: &Hostname) -> bool {
    let request = design.request;
    // A plan also knows the earlier values, but it must predict a render that does not.
    let Some(earlier) = cx.earlier.filter(|_| cx.purpose != Purpose::Report) else {
        return namespace == request.namespace;
    };
    let of_owner = earlier.requests.get(request.id()).into_iter().flat_map(|owner| &owner.hostnames);
    let of_tenant =
        earlier.requests.tenant_without_gateway(namespace).into_iter().flat_map(|tenant| &tenant.hostnames);
    let recorded = cx.cluster.earlier_gateways(request).flat_map(|one| &one.annotations().request.hostnames);
    of_owner.chain(of_tenant).any(|declared| declared.value == *name)
        || recorded.flat_map(Located::split).any(|declared| declared.value == name.as_str())
}

/// Whether the route would attach to the HTTPS listener of `hostname`. It would not if it is pinned to
/// another port or listener.
fn asks_for_https(design: &Design, route: &Object, parent: ParentId, hostname: &Hostname) -> bool {
    route.references_to(parent).any(|reference| {
        reference.port.is_none_or(|port| port == design.settings.ports.https)
            && reference.section_name().is_none_or(|section| names::is_host_listener(section, hostname))
    })
}
