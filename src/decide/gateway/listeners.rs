//! The listeners that each mode derives, with their certificates.

use crate::decide::design::TenantSets;
use crate::kubernetes::ParentId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use compact_str::format_compact;

use super::route_kinds::route_kinds;
use super::slugs::{self, Unnamed};
use crate::decide::{CertMode, Context, Design, names};
use crate::kubernetes::{Certificate, CertificateSource, Hostname, Kind, Listener, Protocol, Selector};
use crate::text::Str;

/// The derived listeners that no stated one replaces, and then the stated ones. `granted` are the hostnames
/// that get a listener under `http01`, and in the other modes the inheriting tenants' domains that get some.
pub fn derive<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    granted: &BTreeSet<Hostname>,
) -> (Vec<Listener>, TenantSets<'a>) {
    let mut builder = Builder::new(cx, design);
    if design.request.derives() {
        builder.add_derived(granted);
    }
    let Builder { mut listeners, mut sets, .. } = builder;
    for derived in sets.values_mut().chain([&mut listeners]) {
        derived.retain(|derived| !design.stated.iter().any(|stated| stated.replaces(derived)));
    }
    sets.retain(|_, listeners| !listeners.is_empty());
    listeners.extend(design.stated.iter().map(|stated| stated.listener.clone()));
    listeners.shrink_to_fit();
    (listeners, sets)
}

/// The names of a wildcard Certificate: each domain and its wildcard.
pub fn wildcard_names<'a>(domains: impl Iterator<Item = &'a Hostname>) -> Vec<Hostname> {
    without_covered(domains.flat_map(|domain| [domain.clone(), domain.wildcard()]).collect())
}

/// `names`, less those that one of its wildcards covers. Let's Encrypt refuses an order that lists both.
pub fn without_covered(names: Vec<Hostname>) -> Vec<Hostname> {
    let wildcards = names.iter().filter(|name| name.is_wildcard());
    let covered: BTreeSet<Option<&str>> = wildcards.map(Hostname::parent).collect();
    names.iter().filter(|name| name.is_wildcard() || !covered.contains(&name.parent())).cloned().collect()
}

/// The namespaces that a derived listener for `hostname` admits. Under isolation, only those that may publish it.
pub fn admitted(cx: Context, design: &Design, members: &Arc<Selector>, hostname: &Hostname) -> Arc<Selector> {
    let owner = &design.request.namespace;
    if cx.platform.isolates(owner) || design.shared.contains_key(hostname) {
        design.owners_of(hostname, owner).into()
    } else {
        members.clone()
    }
}

/// Whether an inheriting tenant's domain gets a listener for its bare name, besides the one for its wildcard.
///
/// Usually the owner's wildcard listener serves that name. Under isolation it does not admit the inheriting
/// tenant, and neither need a stated one in its place. Nor can it serve a domain that lies outside the owner's.
/// Cozystack's controller leaves such a name unserved, and so do we for its tenants, unless it is served already.
pub fn has_apex_listener(cx: Context, design: &Design, domain: &Hostname) -> bool {
    if design.is_passed_through(domain) {
        return false;
    }
    let mut stated = design.stated.iter().flat_map(|one| &one.listener.hostname);
    let is_below_stated = stated.any(|own| own.is_wildcard() && own.matches(domain));
    let is_on_a_set = design.placement.on_sets.contains_key(domain);
    if cx.platform.isolates(&design.request.namespace)
        || is_on_a_set
        || is_below_stated && !design.is_left_to_stated(domain)
    {
        return true;
    }
    if design.own_domains.contains(domain) {
        return false;
    }
    let mut tenants = cx.cluster.tree.closest_to(domain).into_iter().map(|tenant| &tenant.namespace);
    let follows_cozystack = cx.platform.follows_cozystack(&design.request.namespace)
        && tenants.all(|namespace| cx.platform.follows_cozystack(namespace));
    !follows_cozystack || cx.cluster.earlier_listeners(design.request, domain).any(names::is_child_listener)
}

/// Whether the Gateway has a listener for this very name on its HTTPS port, whatever routes there are.
pub fn has_fixed_listener(cx: Context, design: &Design, name: &Hostname) -> bool {
    if design.is_stated_on_https_port(name) || design.passthrough.iter().any(|(_, held)| held == name) {
        return true;
    }
    let bare = name.as_str().trim_start_matches("*.");
    let Some(domain) = Hostname::parse(bare).filter(|domain| design.has_wildcard_listeners(domain)) else {
        return false;
    };
    let is_of_child =
        design.children.contains(&domain) && (name.is_wildcard() || has_apex_listener(cx, design, name));
    design.request.derives()
        && !design.has_listener_per_hostname()
        && (is_of_child || design.own_domains.lists(domain.as_str()))
}

struct Builder<'d, 'a> {
    cx: Context<'a>,
    design: &'d Design<'a>,
    /// Selects the own, inheriting and attached namespaces.
    members: Arc<Selector>,
    http_kinds: Option<Arc<[Kind]>>,
    tls_kinds: Option<Arc<[Kind]>>,
    listeners: Vec<Listener>,
    sets: TenantSets<'a>,
}

impl<'d, 'a> Builder<'d, 'a> {
    fn new(cx: Context<'a>, design: &'d Design<'a>) -> Self {
        Self {
            cx,
            design,
            members: design.member_selector().into(),
            http_kinds: route_kinds(cx, design, Protocol::Https),
            tls_kinds: route_kinds(cx, design, Protocol::Tls),
            listeners: Vec::new(),
            sets: TenantSets::new(),
        }
    }

    fn add_derived(&mut self, granted: &BTreeSet<Hostname>) {
        let design = self.design;
        if !design.class.is_edge {
            self.add_http();
        }
        match design.mode {
            CertMode::Edge => self.add_for_each_domain(names::EDGE_LISTENER, Protocol::Http, granted),
            CertMode::ExistingSecret { secret, granted_by } => {
                self.add_for_each_domain(names::HTTPS_LISTENER, Protocol::Https, granted);
                let source = CertificateSource::existing(secret, granted_by);
                self.sets
                    .values_mut()
                    .chain([&mut self.listeners])
                    .for_each(|listeners| share(listeners, &source));
            }
            CertMode::Dns01(_) => {
                self.add_for_each_domain(names::HTTPS_LISTENER, Protocol::Https, granted);
                self.order_wildcards();
            }
            CertMode::Http01(_) => self.add_for_each_hostname(granted),
        }
        for (service, hostname) in &design.passthrough {
            self.add(None, names::passthrough_listener(service), hostname.clone(), Protocol::Tls, None);
        }
        self.add_for_own_ports();
    }

    /// One Certificate for the Gateway, and one for each set. So a tenant on a set holds up no other's renewal.
    fn order_wildcards(&mut self) {
        let design = self.design;
        let mut domains: BTreeMap<_, Vec<&Hostname>> = BTreeMap::new();
        for domain in design.all_domains().filter(|domain| design.has_wildcard_listeners(domain)) {
            domains.entry(design.placement.on_sets.get(domain).copied()).or_default().push(domain);
        }
        let of_sets = self.sets.iter_mut().map(|(&set, listeners)| (Some(set), listeners));
        for (set, listeners) in of_sets.chain([(None, &mut self.listeners)]) {
            let of_gateway = || names::wildcard_certificate(&design.request.name);
            let certificate = Certificate {
                name: set.map_or_else(of_gateway, |set| names::set_part(Kind::Certificate, set.name)),
                dns_names: names_to_order(design, listeners, &domains.remove(&set).unwrap_or_default()),
                issuer: design.issuer_ref(),
                directs_challenges: false,
            };
            share(listeners, &CertificateSource::Ordered(certificate.into()));
        }
    }

    /// The listeners for the redirect and for ACME challenges. They admit no inheriting tenant.
    fn add_http(&mut self) {
        let challengers = &self.cx.platform.conventions.challenge_namespaces;
        let admitted = std::iter::once(&self.design.request.namespace).chain(challengers);
        let namespaces = Arc::new(Selector::names(admitted.map(Str::as_str)));
        let places = if self.design.splits_http_by_domain() {
            self.http_for_each_domain()
        } else {
            vec![(names::HTTP_LISTENER.into(), None)]
        };
        self.listeners.extend(places.into_iter().map(|(name, hostname)| Listener {
            name,
            port: self.design.settings.ports.http,
            protocol: Protocol::Http,
            hostname,
            certificate: None,
            namespaces: namespaces.clone(),
            kinds: None,
            other_fields: None,
        }));
    }

    /// A listener's wildcard spans any number of labels, so a domain within another one needs none of its own.
    fn http_for_each_domain(&self) -> Vec<(Str, Option<Hostname>)> {
        let (design, prefix) = (self.design, names::HTTP_LISTENER);
        let all = BTreeSet::from_iter(design.all_domains().map(Hostname::as_str));
        let is_outermost = |domain: &&Hostname| !domain.and_above().skip(1).any(|above| all.contains(above));
        let mut places = vec![
            (prefix.into(), Some(design.apex.wildcard())),
            (format_compact!("{prefix}-apex"), Some(design.apex.clone())),
        ];
        for domain in design.all_domains().filter(|domain| **domain != design.apex).filter(is_outermost) {
            places.push((format_compact!("{prefix}-extra-{}", domain.long_slug()), Some(domain.wildcard())));
            places
                .push((format_compact!("{prefix}-extra-apex-{}", domain.long_slug()), Some(domain.clone())));
        }
        places
    }

    fn add(
        &mut self,
        set: Option<ParentId<'a>>,
        name: Str,
        hostname: Hostname,
        protocol: Protocol,
        certificate: Option<CertificateSource>,
    ) {
        let namespaces = match set {
            Some(_) => self.design.owners_of(&hostname, &self.design.request.namespace).into(),
            None => admitted(self.cx, self.design, &self.members, &hostname),
        };
        let ports = self.design.settings.ports;
        let kinds = if protocol == Protocol::Tls { &self.tls_kinds } else { &self.http_kinds };
        set.map_or(&mut self.listeners, |set| self.sets.entry(set).or_default()).push(Listener {
            name,
            port: if protocol == Protocol::Http { ports.http } else { ports.https },
            protocol,
            namespaces,
            hostname: Some(hostname),
            certificate,
            kinds: kinds.clone(),
            other_fields: None,
        });
    }

    /// The listeners for `tlsPassthroughListeners`. They admit the TLSRoutes of the Gateway's own namespace.
    fn add_for_own_ports(&mut self) {
        let request = self.design.request;
        self.listeners.extend(request.own_ports.iter().map(|own| Listener {
            name: names::passthrough_listener(&own.name),
            port: own.port,
            protocol: Protocol::Tls,
            hostname: Some(own.hostname.clone()),
            certificate: None,
            namespaces: Selector::names([request.namespace.as_str()]).into(),
            kinds: self.tls_kinds.clone(),
            other_fields: None,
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
            let borrowed = design.borrowed.get(&hostname).cloned();
            let source = borrowed.unwrap_or_else(|| CertificateSource::Ordered(certificate.into()));
            self.add(
                design.placement.on_sets.get(&hostname).copied(),
                names::host_listener(&slug),
                hostname,
                Protocol::Https,
                Some(source),
            );
        }
    }

    /// Listeners for the wildcard and the bare name of each of the owner's domains, then for the inheriting
    /// tenants' domains.
    fn add_for_each_domain(&mut self, prefix: &str, protocol: Protocol, children: &BTreeSet<Hostname>) {
        let design = self.design;
        self.add(None, prefix.into(), design.apex.wildcard(), protocol, None);
        self.add(None, format_compact!("{prefix}-apex"), design.apex.clone(), protocol, None);

        let [extra, extra_apex, child, child_apex] =
            ["extra", "extra-apex", "child", "child-apex"].map(|part| format_compact!("{prefix}-{part}"));
        let mut further = Vec::new();
        for source in design.own_domains.iter().skip(1).filter(|domain| design.has_wildcard_listeners(domain))
        {
            further.push(Unnamed { prefix: &extra, source, hostname: source.wildcard() });
            further.push(Unnamed { prefix: &extra_apex, source, hostname: source.clone() });
        }
        for source in children.iter().filter(|domain| design.has_wildcard_listeners(domain)) {
            further.push(Unnamed { prefix: &child, source, hostname: source.wildcard() });
            if has_apex_listener(self.cx, design, source) {
                further.push(Unnamed { prefix: &child_apex, source, hostname: source.clone() });
            }
        }
        let slugs = slugs::choose(self.cx, design.request, &further);
        for (Unnamed { prefix, source, hostname }, slug) in further.into_iter().zip(slugs) {
            self.add(
                design.placement.on_sets.get(source).copied(),
                format_compact!("{prefix}-{slug}"),
                hostname,
                protocol,
                None,
            );
        }
    }
}

/// Gives each HTTPS listener this certificate.
fn share(listeners: &mut [Listener], source: &CertificateSource) {
    for listener in listeners.iter_mut().filter(|listener| listener.protocol == Protocol::Https) {
        listener.certificate = Some(source.clone());
    }
}

/// Each domain and its wildcard, less the names that stated listeners take from the `derived` ones.
fn names_to_order(design: &Design, derived: &[Listener], domains: &[&Hostname]) -> Vec<Hostname> {
    let is_replaced = |name: &Hostname| {
        let mut for_name = derived.iter().filter(|listener| listener.hostname.as_ref() == Some(name));
        for_name.any(|derived| design.stated.iter().any(|stated| stated.replaces(derived)))
    };
    let is_taken = |name: &Hostname| {
        !design.stated.is_empty() && (design.is_stated_on_https_port(name) || is_replaced(name))
    };
    let names = domains.iter().flat_map(|&domain| [domain.clone(), domain.wildcard()]);
    without_covered(names.filter(|name| !is_taken(name)).collect())
}
