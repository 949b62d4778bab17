//! The listeners and Certificates of each mode.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use compact_str::format_compact;

use super::certificate::Certificate;
use super::context::{Context, Emit};
use super::design::Design;
use super::mode::CertMode;
use super::names;

use crate::kubernetes::{Hostname, Kind, Listener, Protocol, ROUTE_KINDS, RouteKind, Selector};
use crate::text::Str;

pub fn lay_out(cx: Context, design: &Design) -> (Vec<Listener>, Vec<Certificate>) {
    let (gateway, mut certificates) = (&design.request.name, Vec::new());
    let mut builder = Builder::new(cx, design);
    if !design.mode.is_edge() {
        builder.add_http();
    }
    match design.mode {
        CertMode::Edge => builder.add_for_each_apex("edge", None),
        CertMode::ExistingSecret { secret, .. } => builder.add_for_each_apex("https", Some(&secret.into())),
        CertMode::Dns01(_) => {
            let name = names::wildcard_certificate(gateway);
            builder.add_for_each_apex("https", Some(&name));
            certificates.push(Certificate { name, dns_names: design.wildcard_names() });
        }
        CertMode::Http01(_) => {
            let hosts: Vec<_> =
                design.claims.published.iter().map(|&name| ("https", name, name.clone())).collect();
            for ((_, hostname, _), slug) in hosts.iter().zip(builder.slugs(&hosts)) {
                let hostname = *hostname;
                let name = names::host_certificate(gateway, &slug);
                builder.add(names::host_listener(&slug), hostname.clone(), Protocol::Https, Some(&name));
                certificates.push(Certificate { name, dns_names: vec![hostname.clone()] });
            }
            certificates.sort_by(|a, b| a.name.cmp(&b.name));
        }
    }
    for (service, hostname) in &design.passthrough {
        builder.add(names::passthrough_listener(service), hostname.clone(), Protocol::Tls, None);
    }
    builder.listeners.shrink_to_fit();
    certificates.shrink_to_fit();
    (builder.listeners, certificates)
}

/// Whether an inheriting tenant's domain gets a listener for its bare name, besides the one for its wildcard.
pub fn has_apex_listener(cx: Context, design: &Design, domain: &Hostname) -> bool {
    // Otherwise the Gateway's own wildcard matches it, which under isolation does not admit that tenant.
    let is_outside = || {
        cx.platform.dialect.serves_outside_domains_in_full()
            && design.own_domains().all(|own| !domain.is_within(own))
    };
    (cx.platform.isolation || is_outside()) && design.passthrough.iter().all(|(_, held)| held != domain)
}

struct Builder<'a> {
    cx: Context<'a>,
    design: &'a Design<'a>,
    /// Selects the own, inheriting and attached namespaces.
    members: Arc<Selector>,
    http_kinds: Arc<[Kind]>,
    tls_kinds: Arc<[Kind]>,
    listeners: Vec<Listener>,
}

impl<'a> Builder<'a> {
    fn new(cx: Context<'a>, design: &'a Design) -> Self {
        let members = design.member_selector();
        // Cilium 1.19 drops routes when the kinds differ on one port (cilium/cilium#45559).
        let lists_all = design.class.is_named_cilium() && !design.mode.is_edge();
        let is_named =
            |kind| cx.cluster.routes_of(design.request.id()).iter().any(|route| route.kind == kind);
        let is_taken = |route: &&RouteKind| {
            route.is_in_cozystack
                || cx.emit != Emit::TenantGateway
                    && (cx.platform.dialect.expects(route) || is_named(route.kind))
        };
        let [http_kinds, tls_kinds] = [true, false].map(|for_http| {
            let listed = ROUTE_KINDS.iter().filter(|route| lists_all || route.is_http == for_http);
            listed.filter(is_taken).map(|route| route.kind).collect()
        });
        Self { cx, design, members: members.into(), http_kinds, tls_kinds, listeners: Vec::new() }
    }

    /// The slug for each listener, given as the prefix of its name, the name that the slug is made
    /// from, and its own hostname. Where two would share a name, the one that the Gateway has
    /// already keeps it, or else the first; the other gets the long slug, and keeps that too.
    fn slugs(&self, listeners: &[(&str, &Hostname, Hostname)]) -> Vec<Str> {
        let earlier = self
            .cx
            .cluster
            .earlier_gateways(self.design.request)
            .flat_map(|gateway| gateway.body.listeners());
        let earlier: HashMap<&str, &str> = earlier
            .filter_map(|listener| Some((listener.hostname.text()?, listener.name.as_ref()?.value.as_str())))
            .collect();
        let kept = |(prefix, source, hostname): &(&str, &Hostname, Hostname)| {
            let slug = earlier.get(hostname.as_str())?.strip_prefix(prefix)?.strip_prefix('-')?;
            (slug == source.slug() || slug == source.long_slug()).then(|| Str::from(slug))
        };
        let mut taken = HashSet::new();
        let mut is_free = |prefix: &str, slug: &Str| taken.insert(format_compact!("{prefix}-{slug}"));
        let kept: Vec<_> = listeners
            .iter()
            .map(|listener| kept(listener).filter(|slug| is_free(listener.0, slug)))
            .collect();
        let settle = |((prefix, source, _), kept): (&(&str, &Hostname, _), Option<Str>)| {
            kept.or_else(|| Some(source.slug()).filter(|slug| is_free(prefix, slug)))
                .unwrap_or_else(|| source.long_slug())
        };
        listeners.iter().zip(kept).map(settle).collect()
    }

    fn add_http(&mut self) {
        let platform = self.cx.platform;
        let admitted =
            std::iter::once(&self.design.request.namespace).chain(&platform.conventions.challenge_namespaces);
        self.listeners.push(Listener {
            name: names::HTTP_LISTENER.into(),
            port: self.design.settings.ports.http,
            protocol: Protocol::Http,
            hostname: None,
            secret: None,
            secret_namespace: None,
            namespaces: Selector::names(admitted.map(Str::as_str)).into(),
            kinds: None,
        });
    }

    fn add(&mut self, name: Str, hostname: Hostname, protocol: Protocol, secret: Option<&Str>) {
        let ports = self.design.settings.ports;
        let owners = self.design.members.iter().filter(|(_, domains)| domains.contains(&hostname));
        let namespaces = match self.cx.platform.isolation {
            true => Selector::names(owners.map(|(namespace, _)| namespace)).into(),
            false => self.members.clone(),
        };
        self.listeners.push(Listener {
            name,
            port: if protocol == Protocol::Http { ports.http } else { ports.https },
            protocol,
            hostname: Some(hostname),
            secret: secret.cloned(),
            secret_namespace: secret.and(self.design.mode.granting_namespace()).map(Str::from),
            namespaces,
            kinds: Some(if protocol == Protocol::Tls { &self.tls_kinds } else { &self.http_kinds }.clone()),
        });
    }

    /// The wildcard and the bare name of each own domain, then those of the inheriting tenants. Without a
    /// Secret they are plain HTTP.
    fn add_for_each_apex(&mut self, prefix: &str, secret: Option<&Str>) {
        let (design, protocol) =
            (self.design, if secret.is_some() { Protocol::Https } else { Protocol::Http });
        self.add(prefix.into(), design.apex.wildcard(), protocol, secret);
        self.add(format_compact!("{prefix}-apex"), design.apex.clone(), protocol, secret);
        let [extra, extra_apex, child, child_apex] =
            ["extra", "extra-apex", "child", "child-apex"].map(|part| format_compact!("{prefix}-{part}"));
        let mut further = Vec::new();
        for domain in &design.extra_hosts {
            further
                .extend([(extra.as_str(), domain, domain.wildcard()), (&extra_apex, domain, domain.clone())]);
        }
        for domain in &design.children {
            further.push((&child, domain, domain.wildcard()));
            further.extend(
                has_apex_listener(self.cx, design, domain)
                    .then(|| (child_apex.as_str(), domain, domain.clone())),
            );
        }
        for ((prefix, _, hostname), slug) in further.iter().zip(self.slugs(&further)) {
            self.add(format_compact!("{prefix}-{slug}"), hostname.clone(), protocol, secret);
        }
    }
}
