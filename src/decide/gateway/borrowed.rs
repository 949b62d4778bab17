//! The hostnames that a Gateway serves with the certificate of the proxy which DNS still leads to. That proxy is an
//! Ingress controller, or another Gateway.
//!
//! No HTTP-01 challenge reaches the Gateway yet. One that is pending would also hold up the renewal of the certificate
//! in use, since cert-manager works on one challenge for a name at a time. So nothing is ordered. Once DNS is
//! switched, the name moves to a Certificate of its own, and waits for that like any other.

use std::collections::BTreeMap;

use crate::cluster::{Object, Readiness};
use crate::decide::context::Context;
use crate::decide::design::{Design, Wish};
use crate::decide::names;
use crate::kubernetes::{CertificateSource, Hostname};
use crate::platform::IngressMode;

/// `wishes` are those that may have their names.
pub fn secrets(cx: Context, design: &Design, wishes: &[Wish]) -> BTreeMap<Hostname, CertificateSource> {
    if let Some(other) = design.request.stated.and_then(|stated| stated.beside.as_ref()) {
        let of_other = |name: &Hostname| {
            CertificateSource::existing(&names::host_certificate(&other.value, &name.slug()), None)
        };
        return wishes
            .iter()
            .map(|wish| (wish.hostname.value.clone(), of_other(&wish.hostname.value)))
            .collect();
    }
    let of_routes = || wishes.iter().filter_map(|wish| Some((&wish.hostname.value, wish.claimant.route()?)));
    let is_beside = |route: &Object| route.annotated_ingress_mode() == Some(IngressMode::Beside);
    let mut borrowed = BTreeMap::new();
    for (name, route) in of_routes().filter(|(_, route)| is_beside(route)) {
        let Some(secret) = route.annotations().ingress.secret.as_ref().map(|secret| &secret.0.value) else {
            continue;
        };
        if !has_own_certificate(cx, design, name) || is_issued_for(cx, &route.namespace, secret, name) {
            let namespace = Some(route.namespace.as_str()).filter(|own| *own != design.request.namespace);
            borrowed.entry(name.clone()).or_insert_with(|| CertificateSource::existing(secret, namespace));
        }
    }
    // Any other route for the name shows that DNS leads here.
    if !borrowed.is_empty() {
        of_routes().filter(|(_, route)| !is_beside(route)).for_each(|(name, _)| drop(borrowed.remove(name)));
    }
    borrowed
}

/// A name goes back from its own certificate only to one that is seen to be good. Otherwise a tenant could stop the
/// platform's upgrades by naming a wrong Secret.
fn has_own_certificate(cx: Context, design: &Design, name: &Hostname) -> bool {
    let own = names::host_certificate(&design.request.name, &name.slug());
    cx.cluster.live_writers_of(&design.request.namespace, &own).any(Object::has_been_issued)
}

fn is_issued_for(cx: Context, namespace: &str, secret: &str, name: &Hostname) -> bool {
    let covers = |writer: &Object| writer.dns_names().any(|listed| listed.covers(name));
    let mut writers = cx.cluster.live_writers_of(namespace, secret);
    writers.any(|writer| writer.readiness() == Readiness::Issued && covers(writer))
}
