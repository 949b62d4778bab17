//! Following one hostname to its listener, its certificate, its issuer, its routes and their backends.

use super::ingresses;
use super::parts::{backend, issuance, status};
use crate::decide::mode_for;
use crate::platform::IngressMode;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;

use super::model::{self, Host, Path};
use super::rows;
use crate::decide::Decision;
use crate::decide::serving::{Address, HeldListener, Order, Parent, SecretRef, Serving, Site};
use crate::findings::Finding;
use crate::kubernetes::{Hostname, Protocol};

pub fn trace(decision: &Decision, findings: &[Finding], host: &Hostname) -> Host {
    let (address, mut by_gateway, mut is_listed) =
        (Address::Name(Some(Cow::Borrowed(host))), Vec::new(), false);
    for routing in decision.after.routings() {
        let mut sites = routing.sites(&address);
        sites.retain(|&site| !only_redirects(site));
        sites.sort_by_key(|site| !site.is_secure());
        is_listed |= sites.iter().flat_map(|site| site.routes().next()).any(|one| one.name() == Some(host));
        let closeness = sites
            .iter()
            .map(|site| (site.routes().next().is_some(), site.is_secure(), site.on.listener.specificity()))
            .max();
        by_gateway
            .push((closeness, Vec::from_iter(sites.into_iter().map(|site| path(decision, site, host)))));
    }
    by_gateway.sort_by_key(|(closeness, _)| Reverse(*closeness));
    let mut paths = Vec::from_iter(by_gateway.into_iter().flat_map(|(_, paths)| paths));
    // Until it is switched, DNS leads to the Ingress.
    let is_switched = |ingress| mode_for(decision.after.cx(), ingress) == IngressMode::Switch;
    let place = if decision.after.world.ingresses_for(host).any(is_switched) { paths.len() } else { 0 };
    paths.splice(place..place, ingresses::paths(&decision.after, host));

    // A finding about a wildcard is about this name too, unless a route lists the name itself.
    let stands_for_it = |name: &String| {
        name == host.as_str()
            || !is_listed && Hostname::parse(name).is_none_or(|wildcard| wildcard.matches(host))
    };
    let mut problems = Vec::new();
    for finding in findings.iter().filter(|finding| finding.hostnames.iter().any(stands_for_it)) {
        if !problems.contains(&finding.code) {
            problems.push(finding.code);
        }
    }
    let tenant = decision.after.cx().cluster.tree.closest_to(host).map(|tenant| tenant.namespace.to_string());
    Host { name: host.to_string(), tenant, paths, problems }
}

/// Whether this is the plain listener that we derive for the redirect, with no route for the name.
fn only_redirects(site: Site) -> bool {
    let is_for_redirect = site.on.is_derived() || site.on.has_our_redirect(site.routing.serving.cx());
    is_for_redirect && !site.is_secure() && site.routes().next().is_none()
}

fn path(decision: &Decision, site: Site, host: &Hostname) -> Path {
    let (serving, entry, held) = (site.routing.serving, site.routing.entry, site.on);
    let HeldListener { parent, listener, .. } = held;
    let mut seen = HashSet::new();
    let routes = Vec::from_iter(site.routes().filter(|one| seen.insert(std::ptr::from_ref(one.route()))));
    let backends = routes
        .iter()
        .map(|one| one.route())
        .flat_map(|route| route.route.backends().map(|one| backend(serving, route, one)));
    let is_live = |live: &Parent| {
        live.listeners().iter().any(|one| one.has_place_of(listener) && one.protocol == listener.protocol)
    };
    let is_ordered_by_us = match parent.design() {
        Some(_) => listener.certificate.as_ref().is_some_and(|source| source.ordered().is_some()),
        None => held.is_derived(),
    };
    let (secret, order) = presented(serving, held, host).unzip();
    let (order, row) = (order.flatten(), rows::listener(listener));
    let (status, cause) = status(site.health());
    Path {
        gateway: entry.id.to_string(),
        listener_set: (parent.id != entry.id).then(|| parent.id.to_string()),
        gateway_class_name: entry.class().unwrap_or_default().into(),
        listener: model::Listener { secret: secret.map(str::to_owned).or(row.secret), ..row },
        listener_is_live: decision.live(parent.id).map(is_live),
        tls_ends: match listener.protocol {
            Protocol::Http if entry.is_edge => "edge",
            Protocol::Http => "nowhere",
            Protocol::Tls if listener.certificate.is_none() => "backend",
            _ => "gateway",
        },
        certificate: listener.secret().filter(|_| is_ordered_by_us).map(str::to_owned),
        covered: serving.coverage(entry, held).covers(host),
        issuance: order.map(|order| issuance(serving, &order, host)),
        backends: backends.collect(),
        routes: routes.iter().map(|one| rows::route(decision, parent, one.of_route())).collect(),
        policies: site.policies().into_iter().map(ToString::to_string).collect(),
        status,
        cause,
    }
}

/// The Secret that the listener presents for `host`, with what writes it. Of several, that is the one which is
/// known to cover the name, or else one whose names are not known, or else the first.
fn presented<'a>(
    serving: &'a Serving<'a>,
    held: HeldListener<'a>,
    host: &Hostname,
) -> Option<(&'a str, Option<Order<'a>>)> {
    let ranked = |secret: SecretRef<'a>| {
        let order = serving.writers_of(held, secret).into_iter().min_by_key(|order| !order.covers(host));
        let by_content = || serving.certificate_in(secret).map(|(_, leaf)| leaf.covers(host));
        let rank = match order.as_ref().map(|order| order.covers(host)).or_else(by_content) {
            Some(true) => 0,
            None => 1,
            Some(false) => 2,
        };
        (rank, (secret.name, order))
    };
    held.secrets().into_iter().map(ranked).min_by_key(|(rank, _)| *rank).map(|(_, presented)| presented)
}
