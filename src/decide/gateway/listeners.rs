//! The listeners that each mode derives, with their certificates.

use std::collections::BTreeSet;
use std::sync::Arc;

use compact_str::format_compact;

use super::design::Design;
use super::mode::CertMode;
use super::slugs::{self, Unnamed};
use crate::cluster::specs::PassthroughListener;
use crate::decide::context::{Context, Emit};
use crate::decide::names;
use crate::fields::{Field, Reader};
use crate::kubernetes::{
    Certificate, CertificateSource, Hostname, Kind, Listener, Protocol, ROUTE_KINDS, RouteKind, Selector,
};
use crate::text::Str;
use crate::yaml::Node;

/// Under `http01`, `published` are the hostnames that get a listener.
pub fn derive(cx: Context, design: &Design, published: &BTreeSet<Hostname>) -> Vec<Listener> {
    let mut builder = Builder::new(cx, design);
    if !design.class.is_edge {
        builder.add_http();
    }
    match design.mode {
        CertMode::Edge => builder.add_for_each_domain(names::EDGE_LISTENER, None),
        CertMode::ExistingSecret { secret, granted_by } => {
            let source = CertificateSource::existing(secret, granted_by);
            builder.add_for_each_domain(names::HTTPS_LISTENER, Some(source));
        }
        CertMode::Dns01(_) => {
            let certificate = Certificate {
                name: names::wildcard_certificate(&design.request.name),
                dns_names: wildcard_names(design.all_domains()),
                issuer: design.issuer_ref(),
                directs_challenges: false,
            };
            builder.add_for_each_domain(
                names::HTTPS_LISTENER,
                Some(CertificateSource::Ordered(certificate.into())),
            );
        }
        CertMode::Http01(_) => builder.add_for_each_hostname(published),
    }
    for (service, hostname) in &design.passthrough {
        builder.add(names::passthrough_listener(service), hostname.clone(), Protocol::Tls, None);
    }
    if cx.emit == Emit::TenantGateway {
        builder.add_for_cozystacks_ports();
    }
    builder.listeners.shrink_to_fit();
    builder.listeners
}

/// A live HTTPS listener that a move keeps. It gets the port, the namespaces and the route kinds that
/// the new values give.
pub fn under_new_values(cx: Context, design: &Design, live: &Listener) -> Listener {
    let builder = Builder::new(cx, design);
    let namespaces = match &live.hostname {
        Some(hostname) => builder.admitted(hostname),
        None if cx.platform.isolation => Selector::names([design.request.namespace.as_str()]).into(),
        None => builder.members.clone(),
    };
    Listener {
        port: design.settings.ports.https,
        namespaces,
        kinds: Some(builder.http_kinds),
        ..live.clone()
    }
}

/// The names of a wildcard Certificate: each domain and its wildcard. A domain is left out if the wildcard
/// of another covers it, since Let's Encrypt refuses an order that lists both.
pub fn wildcard_names<'a>(domains: impl Iterator<Item = &'a Hostname> + Clone) -> Vec<Hostname> {
    let all: BTreeSet<&str> = domains.clone().map(Hostname::as_str).collect();
    let mut names = Vec::new();
    for domain in domains {
        if !domain.parent().is_some_and(|parent| all.contains(parent)) {
            names.push(domain.clone());
        }
        names.push(domain.wildcard());
    }
    names
}

/// Whether an inheriting tenant's domain gets a listener for its bare name, besides the one for its wildcard.
///
/// Usually the owner's wildcard listener serves that name. It cannot if the domain lies outside the
/// owner's, and under isolation it does not admit the inheriting tenant.
pub fn has_apex_listener(cx: Context, design: &Design, domain: &Hostname) -> bool {
    let is_outside = design.own_domains().all(|own| !domain.is_within(own));
    let is_needed =
        cx.platform.isolation || is_outside && cx.platform.dialect.serves_outside_domains_in_full();
    is_needed && !design.is_passed_through(domain)
}

/// The route kinds that a listener lists: those that speak HTTP, or else those that pass TLS through.
fn route_kinds(cx: Context, design: &Design, for_http: bool) -> Arc<[Kind]> {
    // Cilium 1.19 drops routes when the listeners of one port list different kinds (cilium/cilium#45559).
    let lists_both_sorts = design.class.is_named_cilium() && !design.class.is_edge;
    let is_admitted = |route: &RouteKind| {
        if cx.emit == Emit::TenantGateway {
            return route.is_in_cozystack;
        }
        cx.platform.dialect.expects(route)
            || cx.cluster.routes_of(design.request.id()).iter().any(|seen| seen.kind == route.kind)
    };
    let of_sort = ROUTE_KINDS.iter().filter(|route| lists_both_sorts || route.is_http == for_http);
    of_sort.filter(|route| is_admitted(route)).map(|route| route.kind).collect()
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
        Self {
            cx,
            design,
            members: design.member_selector().into(),
            http_kinds: route_kinds(cx, design, true),
            tls_kinds: route_kinds(cx, design, false),
            listeners: Vec::new(),
        }
    }

    /// The listener for the redirect and for ACME challenges. It admits no inheriting tenant.
    fn add_http(&mut self) {
        let challengers = &self.cx.platform.conventions.challenge_namespaces;
        let admitted = std::iter::once(&self.design.request.namespace).chain(challengers);
        self.listeners.push(Listener {
            name: names::HTTP_LISTENER.into(),
            port: self.design.settings.ports.http,
            protocol: Protocol::Http,
            hostname: None,
            certificate: None,
            namespaces: Selector::names(admitted.map(Str::as_str)).into(),
            kinds: None,
            other_fields: None,
        });
    }

    /// The namespaces that a listener for `hostname` admits. Under isolation, only those that may publish it.
    fn admitted(&self, hostname: &Hostname) -> Arc<Selector> {
        if !self.cx.platform.isolation {
            return self.members.clone();
        }
        let owners = self.design.members.iter().filter(|(_, domains)| domains.contains(hostname));
        Selector::names(owners.map(|(namespace, _)| namespace)).into()
    }

    fn add(
        &mut self,
        name: Str,
        hostname: Hostname,
        protocol: Protocol,
        certificate: Option<CertificateSource>,
    ) {
        let ports = self.design.settings.ports;
        let kinds = if protocol == Protocol::Tls { &self.tls_kinds } else { &self.http_kinds };
        self.listeners.push(Listener {
            name,
            port: if protocol == Protocol::Http { ports.http } else { ports.https },
            protocol,
            namespaces: self.admitted(&hostname),
            hostname: Some(hostname),
            certificate,
            kinds: Some(kinds.clone()),
            other_fields: None,
        });
    }

    /// The listeners that Cozystack's controller makes for `tlsPassthroughListeners`. We do not write them,
    /// but their routes must not be reported as detached.
    fn add_for_cozystacks_ports(&mut self) {
        let request = self.design.request;
        let written = request.passthrough_listeners().map_or(&[][..], Node::items);
        self.listeners.extend(written.iter().filter_map(|written| {
            let PassthroughListener { name, port, hostname } =
                PassthroughListener::read(written, &mut Reader::default())?;
            Some(Listener {
                name: names::passthrough_listener(name.text()?),
                port: port?.0,
                protocol: Protocol::Tls,
                hostname: Some(Hostname::parse(hostname.text()?)?),
                certificate: None,
                namespaces: Selector::names([request.namespace.as_str()]).into(),
                kinds: None,
                other_fields: None,
            })
        }));
    }

    /// A listener and a Certificate for each published hostname.
    fn add_for_each_hostname(&mut self, published: &BTreeSet<Hostname>) {
        let (design, issuer) = (self.design, self.design.issuer_ref());
        let published = published.iter();
        let unnamed: Vec<_> = published
            .map(|source| Unnamed { prefix: names::HTTPS_LISTENER, source, hostname: source.clone() })
            .collect();
        let slugs = slugs::choose(self.cx, design.request, &unnamed);
        for (Unnamed { hostname, .. }, slug) in unnamed.into_iter().zip(slugs) {
            let certificate = Certificate {
                name: names::host_certificate(&design.request.name, &slug),
                dns_names: vec![hostname.clone()],
                issuer: issuer.clone(),
                directs_challenges: design.named_issuer().is_some(),
            };
            let source = CertificateSource::Ordered(certificate.into());
            self.add(names::host_listener(&slug), hostname, Protocol::Https, Some(source));
        }
    }

    /// Listeners for the wildcard and the bare name of each of the owner's domains, then for the inheriting
    /// tenants' domains. They share one certificate. Without one they speak plain HTTP.
    fn add_for_each_domain(&mut self, prefix: &str, certificate: Option<CertificateSource>) {
        let design = self.design;
        let protocol = if certificate.is_some() { Protocol::Https } else { Protocol::Http };
        self.add(prefix.into(), design.apex.wildcard(), protocol, certificate.clone());
        self.add(format_compact!("{prefix}-apex"), design.apex.clone(), protocol, certificate.clone());

        let [extra, extra_apex, child, child_apex] =
            ["extra", "extra-apex", "child", "child-apex"].map(|part| format_compact!("{prefix}-{part}"));
        let mut further = Vec::new();
        for source in &design.extra_hosts {
            further.push(Unnamed { prefix: &extra, source, hostname: source.wildcard() });
            further.push(Unnamed { prefix: &extra_apex, source, hostname: source.clone() });
        }
        for source in &design.children {
            further.push(Unnamed { prefix: &child, source, hostname: source.wildcard() });
            if has_apex_listener(self.cx, design, source) {
                further.push(Unnamed { prefix: &child_apex, source, hostname: source.clone() });
            }
        }
        let slugs = slugs::choose(self.cx, design.request, &further);
        for (Unnamed { prefix, hostname, .. }, slug) in further.into_iter().zip(slugs) {
            self.add(format_compact!("{prefix}-{slug}"), hostname, protocol, certificate.clone());
        }
    }
}
