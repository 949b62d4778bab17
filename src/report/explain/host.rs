//! Following one hostname to its listener, its certificate and its routes.

use std::cmp::Reverse;

use super::model::{Host, Live, Path, Route};
use super::rows;
use crate::decide::{DecidedGateway, Design, OtherParent, Verdict};
use crate::kubernetes::{CertificateSource, Hostname, Kind, Listener, Protocol};
use crate::pipeline::Evaluation;

pub fn trace(evaluation: &Evaluation, host: &Hostname) -> Host {
    let mut paths: Vec<_> = evaluation
        .decision
        .accepted()
        .filter_map(|(gateway, design)| through(gateway, design, host))
        .chain(evaluation.decision.others.iter().filter_map(|parent| through_other(evaluation, parent, host)))
        .collect();
    paths.sort_by_key(|(closeness, _)| Reverse(*closeness));
    Host {
        name: host.to_string(),
        tenant: evaluation.cx.cluster.tree.closest_to(host).map(|tenant| tenant.namespace.to_string()),
        paths: paths.into_iter().map(|(_, path)| path).collect(),
    }
}

/// With how specific the listener is.
type Ranked = ((bool, usize), Path);

/// The listener that takes the requests for `host`, and its routes for that name.
fn best<'a>(
    listeners: &'a [Listener],
    verdicts: &[Verdict],
    host: &Hostname,
    counts: impl Fn(&Listener) -> bool,
    live: impl Fn(usize) -> Option<Live>,
) -> Option<(&'a Listener, Vec<Route>)> {
    let matching =
        listeners.iter().enumerate().filter(|(_, listener)| counts(listener) && listener.takes_all_for(host));
    let (index, listener) = matching.max_by_key(|(_, listener)| listener.specificity())?;
    let serving = verdicts
        .iter()
        .enumerate()
        .filter(|(_, verdict)| verdict.listeners.contains(&index) && verdict.route.route.asks_for(host));
    Some((
        listener,
        serving
            .map(|(index, verdict)| Route { live: live(index), ..rows::route(verdict, listeners) })
            .collect(),
    ))
}

fn tls_ends(listener: &Listener) -> &'static str {
    match listener.protocol {
        Protocol::Http => "edge",
        _ if listener.certificate.is_none() => "backend",
        _ => "gateway",
    }
}

fn through_other(evaluation: &Evaluation, parent: &OtherParent, host: &Hostname) -> Option<Ranked> {
    let (listener, routes) = best(&parent.listeners, &parent.verdicts, host, Listener::speaks_tls, |_| None)?;
    let (gateway, inventory) = (parent.gateway(), &evaluation.cx.cluster.inventory);
    let ours = evaluation.decision.gateway(gateway).and_then(|ours| Some(ours.class.as_ref()?.name.as_str()));
    let written = || inventory.get(Kind::Gateway, gateway.namespace, gateway.name)?.body.class()?.1.as_str();
    let is_brought = parent.object.is_none_or(|object| object.is_set_part());
    let path = Path {
        gateway: gateway.to_string(),
        listener_set: (parent.id != gateway).then(|| parent.id.to_string()),
        gateway_class_name: ours.or_else(written).unwrap_or_default().into(),
        listener: rows::listener(listener),
        tls_ends: tls_ends(listener),
        certificate: listener.secret().filter(|_| is_brought).map(str::to_owned),
        listener_is_live: None,
        covered: is_brought.then_some(true),
        routes,
    };
    Some((listener.specificity(), path))
}

fn through(gateway: &DecidedGateway, design: &Design, host: &Hostname) -> Option<Ranked> {
    let (listener, routes) = best(
        &design.listeners,
        &gateway.verdicts,
        host,
        |listener| listener.hostname.is_some(),
        |index| rows::live(gateway, index),
    )?;
    let certificate = listener.certificate.as_ref().and_then(CertificateSource::ordered);
    let path = Path {
        gateway: gateway.request.id().to_string(),
        gateway_class_name: design.class.name.to_string(),
        listener: rows::listener(listener),
        listener_set: None,
        listener_is_live: gateway.live.as_ref().map(|live| {
            live.listeners.iter().any(|own| {
                (&own.hostname, own.port, own.protocol)
                    == (&listener.hostname, listener.port, listener.protocol)
            })
        }),
        tls_ends: tls_ends(listener),
        certificate: certificate.map(|certificate| certificate.name.to_string()),
        covered: listener.certificate.as_ref().map(|source| design.is_covered(source, host)),
        routes,
    };
    Some((listener.specificity(), path))
}
