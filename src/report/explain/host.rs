//! Following one hostname to its listener, its certificate, its issuer, its routes and their backends.

use std::cmp::Reverse;

use super::model::{self, Backend, Host, Issuance, Path, Route};
use super::rows;
use crate::cluster::{self, Object};
use crate::decide::Context;
use crate::decide::following::{
    BackendState, Coverage, Following, HeldListener, Holder, Order, Reference, RoutedGateway, SecretRef,
    Signer, Solver,
};
use crate::findings::Finding;
use crate::kubernetes::{Hostname, Listener, Protocol};

pub fn trace(following: &Following, findings: &[Finding], host: &Hostname) -> Host {
    let mut paths = Vec::new();
    for gateway in following.gateways.iter() {
        for held in gateway.holders.iter().filter_map(|&holder| closest_listener(holder, host)) {
            let closeness = (held.listener.speaks_tls() || gateway.is_edge, held.listener.specificity());
            paths.push((closeness, path(following, &gateway, held, host)));
        }
    }
    paths.sort_by_key(|(closeness, _)| Reverse(*closeness));
    let paths = Vec::from_iter(paths.into_iter().map(|(_, path)| path));

    // A finding about a wildcard is about this name too, unless a route lists the name itself.
    let is_listed =
        following.gateways.iter().any(|gateway| gateway.reached().any(|one| one.name() == Some(host)));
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
    let tenant = following.cx.cluster.tree.closest_to(host).map(|tenant| tenant.namespace.to_string());
    Host { name: host.to_string(), tenant, paths, problems }
}

/// One that speaks TLS, if there is any. Our own `http` listener only redirects, and so never counts.
fn closest_listener<'a>(holder: Holder<'a>, host: &Hostname) -> Option<HeldListener<'a>> {
    let counts = |listener: &&Listener| {
        listener.protocol.has_hostnames()
            && listener.takes_all_for(host)
            && (holder.design().is_none() || listener.hostname.is_some())
    };
    let closest =
        holder.listeners().iter().filter(counts).max_by_key(|one| (one.speaks_tls(), one.specificity()));
    Some(HeldListener { holder, listener: closest? })
}

fn path<'a>(
    following: &Following<'a>,
    gateway: &RoutedGateway,
    held: HeldListener<'a>,
    host: &Hostname,
) -> Path {
    let HeldListener { holder, listener } = held;
    let ours = following.decision.gateway(holder.id());
    let (mut routes, mut backends) = (Vec::new(), Vec::new());
    for (index, verdict) in holder.verdicts().iter().enumerate() {
        let is_on_it = verdict.attached(holder.listeners()).any(|attached| std::ptr::eq(attached, listener));
        if is_on_it && verdict.route.route.asks_for(host) {
            let live = ours.and_then(|ours| rows::live(ours, index));
            routes.push(Route { live, ..rows::route(verdict, holder.listeners()) });
            backends.extend(
                verdict.route.route.backends().iter().map(|one| backend(following.cx, verdict.route, one)),
            );
        }
    }
    let is_the_same = |live: &Listener| {
        (&live.hostname, live.port, live.protocol) == (&listener.hostname, listener.port, listener.protocol)
    };
    let is_ordered_by_us = match holder {
        Holder::Ours(..) => listener.certificate.as_ref().is_some_and(|source| source.ordered().is_some()),
        Holder::Other(_) => held.is_derived(),
    };
    let (secret, order) = presented(following, held, host).unzip();
    let (order, row) = (order.flatten(), rows::listener(listener));
    let is_covered = is_ordered_by_us || order.as_ref().is_some_and(|order| order.covers(host));
    Path {
        gateway: gateway.id.to_string(),
        listener_set: (holder.id() != gateway.id).then(|| holder.id().to_string()),
        gateway_class_name: gateway.class.unwrap_or_default().into(),
        listener: model::Listener { secret: secret.map(str::to_owned).or(row.secret), ..row },
        listener_is_live: ours.and_then(|ours| Some(ours.live.as_ref()?.listeners.iter().any(is_the_same))),
        tls_ends: match listener.protocol {
            Protocol::Http if gateway.is_edge => "edge",
            Protocol::Http => "nowhere",
            Protocol::Tls if listener.certificate.is_none() => "backend",
            _ => "gateway",
        },
        certificate: listener.secret().filter(|_| is_ordered_by_us).map(str::to_owned),
        covered: Coverage::of(&following.orders, held).covers(host).or(is_covered.then_some(true)),
        issuance: order.map(|order| issuance(following, &order, host)),
        routes,
        backends,
    }
}

/// The Secret that the listener presents for `host`, with what writes it. Of several, that is the one which is
/// known to cover the name, or else one whose names are not known, or else the first.
fn presented<'a>(
    following: &Following<'a>,
    held: HeldListener<'a>,
    host: &Hostname,
) -> Option<(&'a str, Option<Order<'a>>)> {
    let with_writer = |secret: SecretRef<'a>| {
        let writers = following.orders.writers_of(held, secret);
        (secret.name, writers.into_iter().min_by_key(|order| !order.covers(host)))
    };
    held.secrets().into_iter().map(with_writer).min_by_key(|(_, order)| match order {
        Some(order) if order.covers(host) => 0,
        None => 1,
        Some(_) => 2,
    })
}

fn issuance<'a>(following: &Following<'a>, order: &Order<'a>, host: &Hostname) -> Issuance {
    let signer = following.issuers.signer_of(order);
    let name = order.names.iter().find(|listed| listed.covers(host));
    Issuance {
        certificate: format!("{}/{}", order.namespace, order.name()),
        issuer: order.issuer.as_ref().map(|issuer| issuer.shown(order.namespace)),
        issuer_exists: match signer {
            Signer::Own(_) | Signer::Seen(_) => Some(true),
            Signer::Missing { .. } => Some(false),
            Signer::Unknown => None,
        },
        solver: name.and_then(|name| signer.solver_for(following.cx, order, name)).map(
            |solver| match solver {
                Ok(Solver::Dns01) => "dns01",
                Ok(Solver::Route { .. }) => "http01-route",
                Ok(Solver::Ingress { .. }) => "http01-ingress",
                Err(_) => "none",
            },
        ),
    }
}

fn backend(cx: Context, route: &Object, backend: &cluster::rules::Backend) -> Backend {
    let reference = Reference::to_backend(route, backend);
    Backend {
        route: route.to_string(),
        kind: reference.kind.into(),
        namespace: reference.namespace.into(),
        name: reference.name.into(),
        port: backend.port,
        status: match BackendState::of(cx, route, backend) {
            _ if reference.is_refused(cx) => "RefNotPermitted",
            BackendState::Found => "Found",
            BackendState::LacksPort { .. } => "PortMissing",
            BackendState::Missing => "Missing",
            BackendState::Unknown => "Unknown",
        },
    }
}
