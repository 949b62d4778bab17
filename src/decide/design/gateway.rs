//! Everything that one accepted Gateway is made from.

use super::placement::{Placement, TenantSets};
use crate::kubernetes::ParentId;
use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::class::ResolvedClass;
use super::mode::{CertMode, Issuer, OwnIssuer};
use super::waiting::Waiting;
use crate::cluster::orders::LetsEncrypt;
use crate::cluster::specs::{ALLOWED_LISTENERS, Allowed, WrittenListener};
use crate::cluster::{Author, Object, Request};
use crate::decide::context::Context;
use crate::decide::names;
use crate::fields::Reader;
use crate::findings::Draft;
use crate::kubernetes::{
    Certificate, CertificateSource, Hostname, IssuerRef, Kind, Listener, Protocol, Selector, Type, labels,
};
use crate::platform::{ClassSettings, Entry, StatedListener};
use crate::policy::{Domains, HostnameRule};
use crate::text::Str;
use crate::yaml::{Loc, Located};

#[derive(Clone)]
pub struct Design<'a> {
    pub request: &'a Request<'a>,
    pub class: ResolvedClass,
    pub settings: &'a ClassSettings,
    /// It decides which listeners are derived. To learn where a certificate comes from, ask the listener.
    pub mode: CertMode<'a>,
    pub apex: Hostname,
    /// The owner's apex, then its further domains.
    pub own_domains: Domains,
    /// Whether the listeners list their namespaces by name, instead of selecting the gateway label.
    pub selects_by_name: bool,
    /// False if the values turn all redirects off.
    pub writes_redirects: bool,
    /// The own, inheriting and attached namespaces, each with the domains that it may publish in here.
    pub members: HostnameRule,
    pub attached: Vec<Str>,
    /// The domains of the inheriting tenants, except those that equal one of the owner's.
    pub children: BTreeSet<Hostname>,
    /// The services that get a passthrough listener, with their hostnames.
    pub passthrough: Vec<(Str, Hostname)>,
    /// The listeners that the values state. They replace derived ones.
    pub stated: Box<[Stated<'a>]>,
    /// The `extraHosts` that are left to stated listeners, so that nobody needs access to their DNS.
    pub without_wildcards: BTreeSet<Hostname>,
    /// Empty unless each hostname has a listener of its own.
    pub claims: Claims<'a>,
    /// The hostnames whose listeners use the Secret of an Ingress or of another Gateway, and order nothing.
    pub borrowed: BTreeMap<Hostname, CertificateSource>,
    /// The names that were asked for, and for which there was no room.
    pub unpublished: Vec<Unpublished<'a>>,
    /// The hostnames of which other tenants serve some paths here.
    pub shared: BTreeMap<&'a Hostname, Vec<&'a Entry>>,
    pub placement: Placement<'a>,
    /// Those of the Gateway itself, as the output has them.
    pub listeners: Vec<Listener>,
    pub sets: TenantSets<'a>,
    /// None unless the Gateway is halfway through a move.
    pub waiting: Option<Box<Waiting<'a>>>,
}

/// A listener that the values state for this Gateway.
#[derive(Clone)]
pub struct Stated<'a> {
    pub values: &'a StatedListener,
    /// The entry that states it: the owner's, or an inheriting tenant's.
    pub entry: &'a Entry,
    /// Its fields, with their places in the values.
    pub written: WrittenListener,
    /// With the defaults filled in.
    pub listener: Listener,
}

impl Stated<'_> {
    pub fn replaces(&self, derived: &Listener) -> bool {
        self.listener.name == derived.name || self.listener.has_place_of(derived)
    }
}

/// The hostnames that routes and requests ask a listener for, and that do not earn one.
#[derive(Clone, Default)]
pub struct Claims<'a> {
    /// Those that need none, because a ListenerSet serves them.
    pub on_sets: BTreeSet<Hostname>,
    pub outside: Vec<OutsideClaim<'a>>,
}

/// A hostname that lies outside the domains of whoever asks for it.
#[derive(Clone)]
pub struct OutsideClaim<'a> {
    pub hostname: Located<Hostname>,
    pub claimant: Author<'a>,
    pub domains: Domains,
}

/// A name that a route or a tenant asks a listener for.
pub struct Wish<'a> {
    pub hostname: Located<Hostname>,
    pub claimant: Author<'a>,
    /// A required name is always granted. If there is no room for it, the Gateway is refused.
    pub is_required: bool,
}

impl<'a> Wish<'a> {
    pub fn unmet(self, why: &'static str) -> Unpublished<'a> {
        Unpublished { hostname: self.hostname, claimant: self.claimant, why }
    }
}

#[derive(Clone)]
pub struct Unpublished<'a> {
    pub hostname: Located<Hostname>,
    pub claimant: Author<'a>,
    /// The end of the finding's message.
    pub why: &'static str,
}

impl<'a> Design<'a> {
    /// Whether each hostname must earn a listener and a Certificate of its own, as under `http01`.
    /// In the other modes each domain gets a wildcard listener.
    pub fn has_listener_per_hostname(&self) -> bool {
        matches!(self.mode, CertMode::Http01(_)) && self.request.derives()
    }

    /// Whether a name could have a derived listener of its own. HTTP-01 cannot prove a wildcard, and the
    /// backend of a passthrough service has its own certificate.
    pub fn can_earn_listener(&self, name: &Hostname) -> bool {
        !name.is_wildcard() && !self.is_passed_through(name) && !self.is_left_to_stated(name)
    }

    pub fn is_passed_through(&self, name: &Hostname) -> bool {
        self.passthrough.iter().any(|(_, held)| held == name)
            || self.request.own_ports.iter().any(|own| own.hostname == *name)
    }

    /// Whether a stated listener has this very name on the HTTPS port, or is for HTTPS and covers the name.
    pub fn is_left_to_stated(&self, name: &Hostname) -> bool {
        self.is_stated_on_https_port(name) || self.stated.iter().any(|stated| self.covers(stated, name))
    }

    pub fn is_stated_on_https_port(&self, name: &Hostname) -> bool {
        self.is_stated_on(self.settings.ports.https, name)
    }

    pub fn is_stated_on(&self, port: u16, name: &Hostname) -> bool {
        let mut on_port = self.stated.iter().filter(|one| one.listener.port == port);
        on_port.any(|stated| stated.listener.hostname.as_ref() == Some(name))
    }

    /// A wildcard covers one label, as in a certificate. A listener without a hostname is taken to have
    /// a certificate for its tenant's domains and their wildcards.
    fn covers(&self, stated: &Stated, name: &Hostname) -> bool {
        if stated.listener.protocol != Protocol::Https {
            return false;
        }
        // By default a listener admits only the owners of all its names, and so not the tenant with this domain.
        let shuts_out_its_tenant =
            self.children.contains(name) && !stated.values.states("allowedRoutes.namespaces");
        let is_in = |domains: &Domains| name.and_above().take(2).any(|domain| domains.lists(domain));
        match &stated.listener.hostname {
            Some(own) => own == name || own.covers(name) && !shuts_out_its_tenant,
            None if stated.entry.namespace == self.request.namespace => {
                is_in(&self.own_domains) && !shuts_out_its_tenant
            }
            None => self.members.domains(&stated.entry.namespace).is_some_and(is_in),
        }
    }

    /// Whether a wildcard mode gives this domain its listeners.
    pub fn has_wildcard_listeners(&self, domain: &Hostname) -> bool {
        !self.without_wildcards.contains(domain)
    }

    /// None unless this is a stated listener, exactly as the values give it.
    pub fn as_stated(&self, listener: &Listener) -> Option<&Stated<'a>> {
        self.stated.iter().find(|stated| stated.listener == *listener)
    }

    /// The listeners of the output that the values state, or stated before a move that still waits.
    pub fn stated_listener_names(&self) -> impl Iterator<Item = &str> {
        let is_stated = |listener: &&Listener| {
            self.as_stated(listener).is_some()
                || self.waiting.iter().any(|waiting| waiting.kept_stated.contains(&listener.name))
        };
        self.listeners.iter().filter(is_stated).map(|listener| listener.name.as_str())
    }

    /// The name of the listener for the redirect and for ACME challenges. A stated one can take its place.
    pub fn http_listener(&self) -> &str {
        let is_in_its_place = |listener: &&Listener| {
            (listener.protocol, listener.port, &listener.hostname)
                == (Protocol::Http, self.settings.ports.http, &None)
        };
        let stated = self.stated.iter().map(|stated| &stated.listener).find(is_in_its_place);
        stated.map_or(names::HTTP_LISTENER, |listener| &listener.name)
    }

    /// Where one proxy serves several Gateways, only one of them could have a listener without a hostname. So each
    /// gets plain listeners for its own domains in the place of that one.
    pub fn splits_http_by_domain(&self) -> bool {
        let is_in_its_place = |stated: &Stated| {
            stated.listener.port == self.settings.ports.http && stated.listener.hostname.is_none()
        };
        self.settings.merges_gateways && !self.stated.iter().any(is_in_its_place)
    }

    /// Whether the redirect and the ACME challenges attach to the listener with this name.
    pub fn is_http_listener(&self, name: &str) -> bool {
        name == self.http_listener() || self.splits_http_by_domain() && names::is_http_listener(name)
    }

    /// How the redirect and the ACME challenges name their listeners: by a section, or by a port.
    pub fn http_pin(&self) -> (Option<&str>, Option<u16>) {
        if self.splits_http_by_domain() {
            (None, Some(self.settings.ports.http))
        } else {
            (Some(self.http_listener()), None)
        }
    }

    /// Whether we write a redirect to HTTPS for it. At an edge, the edge redirects.
    pub fn has_redirect(&self) -> bool {
        self.writes_redirects && self.request.derives() && !self.class.is_edge
    }

    /// The Issuer that we write beside this Gateway, if any.
    pub fn own_issuer(&self) -> Option<OwnIssuer<'a>> {
        match self.mode.issuer()? {
            Issuer::Own(own) if self.request.derives() => Some(own),
            _ => None,
        }
    }

    pub fn is_own_issuer(&self, issuer: &IssuerRef) -> bool {
        self.own_issuer().is_some()
            && issuer.kind == Kind::Issuer.name()
            && names::gateway_of_issuer(&issuer.name) == Some(&self.request.name)
    }

    /// The `issuerRef` of the values, if the derived Certificates use it.
    pub fn named_issuer(&self) -> Option<&'a IssuerRef> {
        if let Issuer::Named(named) = self.mode.issuer()? { Some(named) } else { None }
    }

    /// The issuer that a derived Certificate refers to.
    pub fn issuer_ref(&self) -> Arc<IssuerRef> {
        let own = || IssuerRef {
            group: Kind::Issuer.group().into(),
            kind: Kind::Issuer.name().into(),
            name: names::issuer(&self.request.name),
            at: Loc::NOWHERE,
        };
        Arc::new(self.named_issuer().cloned().unwrap_or_else(own))
    }

    /// The listeners that the Gateway has once no move waits any more.
    pub fn final_listeners(&self) -> &[Listener] {
        self.waiting.as_ref().map_or(&self.listeners, |waiting| &waiting.final_listeners)
    }

    /// Those of the final listeners, so that a move orders the certificates that it waits for.
    pub fn certificate_sources(&self) -> impl Iterator<Item = &CertificateSource> {
        self.all_final_listeners().filter_map(|listener| listener.certificate.as_ref())
    }

    /// The Certificates that the listeners order, sorted by name.
    pub fn certificates(&self) -> Vec<&Certificate> {
        ordered_by(self.all_final_listeners())
    }

    /// The same, as this render writes them.
    pub fn certificates_in_output(&self) -> Vec<&Certificate> {
        self.as_in_output(self.certificates())
    }

    /// Those of them that are for the Gateway itself or for one set. The Gateway also has those of the sets that
    /// only the second step of a move brings.
    pub fn certificates_of<'s>(&'s self, parent: ParentId<'s>) -> Vec<&'s Certificate> {
        let is_gateway = parent == self.request.id();
        let later = self
            .final_sets()
            .iter()
            .take_while(|_| is_gateway)
            .filter(|(set, _)| !self.sets.contains_key(set));
        let listeners =
            self.final_listeners_of(parent).iter().chain(later.flat_map(|(_, listeners)| listeners));
        self.as_in_output(ordered_by(listeners))
    }

    /// While a move waits, some have further names.
    fn as_in_output<'s>(&'s self, certificates: Vec<&'s Certificate>) -> Vec<&'s Certificate> {
        let widened = |name| self.waiting.as_ref()?.widened.iter().find(|one| one.name == name);
        certificates.into_iter().map(|one| widened(&one.name).unwrap_or(one)).collect()
    }

    /// None unless this issuer of the Gateway's Certificates is known to be one of Let's Encrypt's.
    pub fn lets_encrypt(&self, cx: Context, issuer: &IssuerRef) -> Option<LetsEncrypt> {
        if self.is_own_issuer(issuer) {
            return Some(LetsEncrypt::new(self.own_issuer()?.acme, None));
        }
        let kind = Type::new(&issuer.group, &issuer.kind).as_kind()?;
        let namespace = if kind.is_namespaced() { &self.request.namespace } else { "" };
        cx.cluster.inventory.get(kind, namespace, &issuer.name)?.body.any_issuer()?.lets_encrypt()
    }

    /// Those of the Certificates that are ordered from Let's Encrypt.
    pub fn certificates_from_lets_encrypt(&self, cx: Context) -> Vec<(&Certificate, LetsEncrypt)> {
        self.certificates()
            .into_iter()
            .filter_map(|one| Some((one, self.lets_encrypt(cx, &one.issuer)?)))
            .collect()
    }

    /// The owner's domains, then those of the inheriting tenants.
    pub fn all_domains(&self) -> impl Iterator<Item = &Hostname> + Clone {
        self.own_domains.iter().chain(&self.children)
    }

    /// Selects the own, inheriting and attached namespaces.
    pub fn member_selector(&self) -> Selector {
        if self.selects_by_name {
            Selector::names(self.members.iter().map(|(namespace, _)| namespace))
        } else {
            Selector::label(labels::NAMESPACE_GATEWAY, &self.request.namespace)
        }
    }

    /// Selects the members that may publish every name that `hostname` matches, and the tenants that have paths of it.
    /// `holder` is the tenant whose listener it is, which is admitted even if its wildcard also matches another's names.
    pub fn owners_of(&self, hostname: &Hostname, holder: &str) -> Selector {
        let mut admitted = self.members.around(hostname);
        admitted.retain(|namespace| *namespace == holder || self.members.may_publish(namespace, hostname));
        admitted
            .extend(self.shared.get(hostname).into_iter().flatten().map(|guest| guest.namespace.as_str()));
        admitted.sort_unstable();
        Selector::names(admitted)
    }

    /// Whether a route of this namespace may have the name here, be it for some paths only.
    pub fn may_serve(&self, namespace: &str, name: &Hostname) -> bool {
        let is_guest = |guests: &Vec<&Entry>| {
            guests.binary_search_by(|guest| guest.namespace.as_str().cmp(namespace)).is_ok()
        };
        self.members.may_publish(namespace, name) || self.shared.get(name).is_some_and(is_guest)
    }

    /// The port of the listeners that serve the sites.
    pub fn port_for_sites(&self) -> u16 {
        if self.class.is_edge { self.settings.ports.http } else { self.settings.ports.https }
    }

    /// The hostname of the first listener that a name is granted: a domain's wildcard, or else the name itself.
    pub fn first_listener_for(&self, name: &Hostname) -> Hostname {
        let is_domain = !self.has_listener_per_hostname() && self.children.contains(name);
        if is_domain { name.wildcard() } else { name.clone() }
    }

    /// The annotation that the values give this Gateway: its own, or else its class's.
    pub fn annotation_in_values(&self, key: &str) -> Option<Located> {
        let of_class = || Some(Located::new(self.settings.annotations.get(key)?, self.settings.at));
        self.request.stated.and_then(|stated| stated.metadata.annotation(key)).cloned().or_else(of_class)
    }

    /// Selects the namespaces whose ListenerSets the Gateway admits. None if it admits none.
    pub fn set_namespaces(&self, cx: Context) -> Option<Selector> {
        if let Some(stated) =
            self.request.stated.filter(|stated| stated.spec.entry(ALLOWED_LISTENERS).is_some())
        {
            let allowed: Allowed = Reader::default().field(&stated.spec, ALLOWED_LISTENERS);
            return Some(allowed.namespaces.selector(&self.request.namespace, "None"));
        }
        if self.settings.has_listener_sets {
            return Some(self.member_selector());
        }
        // The render keeps an `allowedListeners` that someone wrote by hand, and removes one that the values gave.
        let written = cx.cluster.inventory.get(Kind::Gateway, &self.request.namespace, &self.request.name)?;
        written.set_namespaces().filter(|_| !written.has_field_from_values(ALLOWED_LISTENERS))
    }

    /// `draft`, as a finding about one of its routes. A render answers for it if it writes the Gateway, or the
    /// route's parentRefs.
    pub fn about_route(&self, cx: Context, route: &Object, draft: Draft) -> Draft {
        let is_in_output = self.request.is_rendered || cx.fits.of(route).is_some();
        let draft = self.request.about(cx.blame(Author::Object(route), draft));
        draft.stops(self.request.scope().if_in_output(is_in_output))
    }

    pub fn is_member(&self, namespace: &str) -> bool {
        self.members.domains(namespace).is_some()
    }
}

/// Sorted by name. Several listeners can share one.
fn ordered_by<'l>(listeners: impl Iterator<Item = &'l Listener>) -> Vec<&'l Certificate> {
    let mut certificates =
        Vec::from_iter(listeners.filter_map(|listener| listener.certificate.as_ref()?.ordered()));
    certificates.sort_by_key(|certificate| &certificate.name);
    certificates.dedup_by_key(|certificate| &certificate.name);
    certificates
}
