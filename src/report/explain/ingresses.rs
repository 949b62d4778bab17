//! Following one hostname through the Ingresses that have it.

use std::collections::BTreeMap;

use super::model::{self, Path};
use super::parts::{backend, issuance, status};
use crate::cluster::Object;
use crate::decide::serving::{Health, IngressSite, Serving, entry_point_of};
use crate::kubernetes::Hostname;

/// One for each Ingress class. As in a certificate, an Ingress's wildcard stands for one label, and a name beats it.
pub fn paths<'a>(serving: &'a Serving<'a>, host: &Hostname) -> Vec<Path> {
    let mut by_class: BTreeMap<String, (Hostname, Vec<&Object>)> = BTreeMap::new();
    for name in host.and_wildcards_above().take(2) {
        for ingress in serving.world.ingresses_for(&name) {
            let (closest, ingresses) =
                by_class.entry(entry_point_of(ingress)).or_insert((name.clone(), Vec::new()));
            ingresses.extend((*closest == name).then_some(ingress));
        }
    }
    by_class
        .into_iter()
        .filter_map(|(entry_point, (name, ingresses))| path(serving, entry_point, &name, &ingresses))
        .collect()
}

fn path<'a>(
    serving: &'a Serving<'a>,
    entry_point: String,
    name: &Hostname,
    ingresses: &[&'a Object],
) -> Option<Path> {
    let with_name = |ingress: &&'a Object| {
        Some((*ingress, ingress.ingress_hosts().into_iter().find(|host| host.name.value == *name)?))
    };
    let hosts = Vec::from_iter(ingresses.iter().filter_map(with_name));
    let sites = Vec::from_iter(hosts.iter().map(|(ingress, host)| IngressSite { serving, ingress, host }));
    let secure = sites.iter().copied().find(|site| site.secret().is_some());
    let (protocol, port) = if secure.is_some() { ("HTTPS", 443) } else { ("HTTP", 80) };
    let (status, cause) = status(Health::of_all(sites.iter().map(|site| site.health())));
    let mut backends = Vec::new();
    for site in &sites {
        let references = site.host.paths.iter().filter_map(|path| path.backend.as_reference());
        backends.extend(references.map(|reference| backend(serving, site.ingress, &reference)));
    }
    backends.dedup_by(|a, b| (&a.route, &a.name, a.port) == (&b.route, &b.name, b.port));
    Some(Path {
        listener_set: None,
        gateway_class_name: sites.first()?.ingress.ingress_class().unwrap_or_default().into(),
        listener: model::Listener {
            name: protocol.to_ascii_lowercase(),
            port,
            protocol,
            hostname: Some(name.to_string()),
            secret: secure.and_then(IngressSite::secret).map(|secret| secret.name.into()),
        },
        listener_is_live: None,
        tls_ends: if secure.is_some() { "ingress" } else { "nowhere" },
        certificate: None,
        covered: secure.and_then(IngressSite::is_covered),
        issuance: secure.and_then(IngressSite::order).map(|order| issuance(serving, &order, name)),
        routes: sites.iter().map(|site| row(site.ingress, &entry_point)).collect(),
        backends,
        policies: Vec::new(),
        status,
        cause,
        gateway: entry_point,
    })
}

fn row(ingress: &Object, entry_point: &str) -> model::Route {
    model::Route {
        kind: ingress.kind.name(),
        namespace: ingress.namespace.to_string(),
        name: ingress.name.to_string(),
        gateway: entry_point.into(),
        parent_kind: None,
        accepted: true,
        reason: "Accepted",
        parent_refs: Vec::new(),
        listeners: Vec::new(),
        live: None,
    }
}
