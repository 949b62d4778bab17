//! The listeners that the values state for a Gateway, with their defaults filled in.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::route_kinds::route_kinds;
use super::values::listeners_in_values;
use crate::cluster::specs::WrittenListener;
use crate::decide::design::{CertMode, Design, Stated, issuer_in_values};
use crate::decide::{Context, names};
use crate::fields::{Reader, SAME_MAP};
use crate::findings::Draft;
use crate::kubernetes::{Certificate, CertificateSource, Hostname, Listener, Protocol, Selector, syntax};
use crate::platform::{Entry, StatedListener};

/// A Gateway at an edge gets no such listener, since TLS ends in front of it.
pub fn carries_tls(listener: &StatedListener) -> bool {
    matches!(listener.protocol, Protocol::Https | Protocol::Tls)
}

pub fn complete<'a>(cx: Context<'a>, design: &Design<'a>, errors: &mut Vec<Draft>) -> Box<[Stated<'a>]> {
    let mut stated = listeners_in_values(cx, design);
    stated.retain(|(_, listener)| !(listener.has_error || design.class.is_edge && carries_tls(listener)));
    stated
        .into_iter()
        .filter_map(|(entry, values)| with_defaults(cx, design, entry, values, errors))
        .collect()
}

/// Each of a tenant's `extraHosts` in which it states an HTTPS listener for this Gateway.
///
/// A listener of the entry itself also keeps the domain out of the wildcard Certificate of the tenant's
/// further Gateways. That order would fail just as the main Gateway's would.
pub fn domains_without_wildcards<'a>(cx: Context<'a>, design: &Design<'a>) -> BTreeSet<Hostname> {
    let mut stated = Vec::from_iter(design.stated.iter().map(|one| (one.entry, one.values)));
    if design.request.is_further && matches!(design.mode, CertMode::Dns01(_)) {
        for entry in design.members.iter().filter_map(|(namespace, _)| cx.platform.registry.get(namespace)) {
            stated.extend(entry.listeners.iter().map(|listener| (entry, listener)));
        }
    }
    let mut domains = BTreeSet::new();
    for (entry, listener) in stated.into_iter().filter(|(_, listener)| listener.protocol == Protocol::Https) {
        let (Some(hostname), Some(tenant)) = (&listener.hostname, cx.cluster.tree.get(&entry.namespace))
        else {
            continue;
        };
        let around = hostname.value.and_above().filter(|domain| tenant.own_domains.lists(domain));
        domains.extend(around.filter_map(Hostname::parse).filter(|domain| tenant.hostname() != Some(domain)));
    }
    domains
}

/// None if the listener has an error, which was reported when the values were read.
fn with_defaults<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    entry: &'a Entry,
    values: &'a StatedListener,
    errors: &mut Vec<Draft>,
) -> Option<Stated<'a>> {
    let written: WrittenListener = Reader::default().field(&values.written, SAME_MAP);
    let port = values.port_on(design.settings.ports);
    let mut listener = written.completed(&values.name, port, values.protocol, &design.request.namespace)?;
    let mut other_fields = listener.copy_of_other_fields();
    if !values.states("allowedRoutes.namespaces")
        && let Some(namespaces) = default_namespaces(design, entry, &listener)
    {
        listener.namespaces = namespaces.into();
        other_fields.of_allowed_routes.shift_remove("namespaces");
    }
    if let Some(hostname) = listener.hostname.as_ref().filter(|_| values.orders_certificate) {
        match own_certificate(cx, design, values, hostname) {
            Ok(certificate) => listener.certificate = Some(CertificateSource::Ordered(certificate.into())),
            Err(error) => errors.push(*error),
        }
        other_fields.of_tls.shift_remove("mode");
    }
    listener.other_fields = other_fields.if_any();
    // Among derived listeners it lists the kinds that they do.
    let is_like_derived = port == design.settings.ports.https
        && listener.hostname.is_some()
        && (listener.protocol == Protocol::Https
            || listener.protocol == Protocol::Tls && listener.certificate.is_none());
    if is_like_derived && !values.states("allowedRoutes") {
        listener.kinds = route_kinds(cx, design, listener.protocol);
    }
    Some(Stated { values, entry, written, listener })
}

/// None for the Gateway's own namespace, which is Gateway API's default too.
fn default_namespaces(design: &Design, entry: &Entry, listener: &Listener) -> Option<Selector> {
    match &listener.hostname {
        Some(hostname) => Some(design.owners_of(hostname, &entry.namespace)),
        None if entry.namespace == design.request.namespace => None,
        None => Some(Selector::names([entry.namespace.as_str()])),
    }
}

fn own_certificate(
    cx: Context,
    design: &Design,
    values: &StatedListener,
    hostname: &Hostname,
) -> Result<Certificate, Box<Draft>> {
    let gateway = &design.request.name;
    let named =
        values.issuer.as_ref().or_else(|| issuer_in_values(cx.platform, &design.class, design.request));
    let issuer = match named {
        Some(named) => Arc::new(named.clone()),
        None if design.own_issuer().is_some() => design.issuer_ref(),
        None => {
            let problem =
                format!("needs a certificate, and the Gateway {} has no issuer", design.request.id());
            let help = "give the listener an issuerRef, or name a Secret in tls.certificateRefs";
            return Err(values.error(values.at, problem).help(help).into());
        }
    };
    let name = names::stated_certificate(gateway, &values.name);
    if !syntax::is_name(&name) || names::is_certificate_of(gateway, &name) {
        let problem =
            format!("would get the Certificate {name}, a name that is invalid or that a mode needs");
        return Err(values.error(values.at, problem).help("give the listener another name").into());
    }
    // Our own Issuer names its Gateway itself, and cert-manager 1.20.0 fails if both do.
    let directs_challenges = !hostname.is_wildcard() && !design.is_own_issuer(&issuer);
    Ok(Certificate { name, dns_names: vec![hostname.clone()], issuer, directs_challenges })
}
