//! Which hostnames earn a listener and a Certificate under `http01`.
//!
//! A hostname is claimed by a route that names the Gateway, or declared by a tenant without a route.

use super::design::{Claims, Design, OutsideClaim, Unpublished};
use super::room::{self, Wish};
use super::set_hostnames::names_held_by_sets;
use crate::cluster::{Author, Object};
use crate::decide::context::Context;
use crate::decide::names;
use crate::kubernetes::{Hostname, Protocol};

pub fn collect<'a>(cx: Context<'a>, design: &Design<'a>) -> (Claims<'a>, Vec<Unpublished<'a>>) {
    let held_by_sets = names_held_by_sets(cx, design);
    let (mut wishes, mut outside) = (Vec::new(), Vec::new());
    for (namespace, wish) in declared(cx, design).into_iter().chain(claimed_by_routes(cx, design)) {
        let (name, Some(domains)) = (&wish.hostname.value, design.members.domains(namespace)) else {
            continue;
        };
        if !design.can_earn_listener(name) || held_by_sets.contains(name) {
            continue;
        }
        // The owner may also declare names for the tenants that inherit its Gateway.
        let is_declared_by_owner = namespace == design.request.namespace && wish.claimant.route().is_none();
        if domains.contains(name)
            || is_declared_by_owner && design.children.iter().any(|child| name.is_within(child))
        {
            wishes.push(wish);
        } else {
            outside.push(OutsideClaim {
                hostname: wish.hostname,
                claimant: wish.claimant,
                domains: domains.clone(),
            });
        }
    }
    let (published, unpublished) = room::share_among_hostnames(cx, design, wishes);
    (Claims { published, outside }, unpublished)
}

/// The hostnames that the owner and the inheriting tenants list, each with its tenant's namespace.
fn declared<'a, 'd>(cx: Context<'a>, design: &'d Design<'a>) -> Vec<(&'d str, Wish<'a>)> {
    let (request, mut wishes) = (design.request, Vec::new());
    for (namespace, _) in design.members.iter() {
        let is_owner = namespace == request.namespace;
        let (claimant, hostnames) = match cx.cluster.requests.tenant_without_gateway(namespace) {
            _ if is_owner => (request.asked_by, &request.hostnames),
            Some(inheriting) => (inheriting.tenant, &inheriting.hostnames),
            None => continue,
        };
        let is_required = is_owner || !claimant.is_state();
        wishes.extend(hostnames.iter().map(|hostname| (namespace, Wish { hostname, claimant, is_required })));
    }
    wishes
}

/// The hostnames of the routes that name the Gateway, each with its route's namespace.
fn claimed_by_routes<'a>(cx: Context<'a>, design: &Design<'a>) -> Vec<(&'a str, Wish<'a>)> {
    let mut wishes = Vec::new();
    let routes = cx.cluster.routes_of(design.request.id()).iter();
    for &route in routes.filter(|route| Protocol::Https.carries(route.kind)) {
        for hostname in route.route.hostnames.iter().filter(|name| asks_for_https(design, route, &name.value))
        {
            let wish = Wish { hostname, claimant: Author::Object(route), is_required: route.is_input() };
            wishes.push((route.namespace.as_str(), wish));
        }
    }
    wishes
}

/// Whether the route would attach to the HTTPS listener of `hostname`. It would not if it is pinned to
/// another port or listener.
fn asks_for_https(design: &Design, route: &Object, hostname: &Hostname) -> bool {
    route.references_to(design.request.id()).any(|reference| {
        reference.port.is_none_or(|port| port == design.settings.ports.https)
            && reference.section_name().is_none_or(|section| names::is_host_listener(section, hostname))
    })
}
