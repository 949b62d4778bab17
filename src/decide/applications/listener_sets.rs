//! The ListenerSets that a release brings, one for each hostname of its fitted routes.

use super::may_be_fitted::serves_plain_http;
use crate::platform::IngressMode;
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::may_be_fitted::own_secret;
use super::quota::Quotas;
use crate::cluster::{Object, Request, SetUse};
use crate::decide::gateway::{OVER_QUOTA, has_fixed_listener};
use crate::decide::{BroughtSet, Context, Design, Fits, names, ownership};
use crate::findings::{Code, Draft};
use crate::kubernetes::{
    Certificate, CertificateSource, Hostname, Kind, Listener, Protocol, Selector, annotations,
};
use crate::text::Str;
use crate::yaml::Located;

/// Collects the sets while the routes are fitted.
pub struct NewSets<'a> {
    cx: Context<'a>,
    /// By namespace and name.
    sets: BTreeMap<(Str, Str), BroughtSet>,
    quotas: Quotas<'a>,
    /// The name of each set that a route expects another release to bring, with the error for one in another namespace.
    expected: Vec<(Str, Str, Draft)>,
    drafts: Vec<Draft>,
}

impl<'a> NewSets<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        Self { cx, sets: BTreeMap::new(), quotas: Quotas::new(cx), expected: Vec::new(), drafts: Vec::new() }
    }

    /// Adds the set for one hostname of `route`. Returns whether there is a set that the route can name.
    pub fn add_listener_set(
        &mut self,
        design: &Design,
        gateway: usize,
        route: &Object,
        hostname: &Located<Hostname>,
    ) -> bool {
        let (namespace, name) =
            (&route.namespace, names::listener_set(&design.request.name, &hostname.value));
        if route.annotations().route.set_use() == Some(SetUse::Existing) {
            self.expected.push((
                namespace.clone(),
                name,
                route.about(set_is_elsewhere(route, hostname), namespace),
            ));
            return true;
        }
        if let Some(added) = self.sets.get(&(namespace.clone(), name.clone())) {
            let error = cannot_be_shared(added, route, hostname);
            error.into_iter().for_each(|error| self.report(route, error));
            return true;
        }
        if let Some(error) = outranked_by_gateway(self.cx, design, route, hostname) {
            self.report(route, error);
        }
        if !self.quotas.allows(design, namespace, &hostname.value) {
            let message =
                format!("{route} asks for {}, which gets no ListenerSet: {OVER_QUOTA}", hostname.value);
            self.report(route, Draft::new(Code::HostnameUnpublished, hostname.at, message));
            return false;
        }
        if own_secret(route).is_none()
            && !design.named_issuer().is_some_and(|issuer| issuer.is_cluster_wide())
        {
            let message = format!(
                "{route} needs a ListenerSet, and the class {} has no issuerRef of a cluster-wide kind",
                design.class.name
            );
            let help = "set tenantgate.issuerRef to a ClusterIssuer: the Certificate stands in the route's namespace";
            self.report(route, Draft::new(Code::InvalidValue, design.settings.at, message).help(help));
        }
        let own = certificate_source(design, route, &name, &hostname.value);
        let (source, awaited) = while_the_ingress_stays(self.cx, route, own);
        let set = BroughtSet {
            awaited,
            has_redirect: self.cx.platform.redirect.is_some() && !serves_plain_http(route),
            is_hidden_from_dns: route.annotated_ingress_mode() == Some(IngressMode::Beside),
            namespace: namespace.clone(),
            listeners: listeners(design, namespace, &hostname.value, source),
            name,
            gateway,
            hostname: hostname.value.clone(),
            route: route.position(),
            at: hostname.at,
        };
        for error in foreign_objects(self.cx, design.request, &set) {
            self.report(route, error);
        }
        self.sets.insert((set.namespace.clone(), set.name.clone()), set);
        true
    }

    fn report(&mut self, route: &Object, draft: Draft) {
        self.drafts.push(route.about(draft, &route.namespace));
    }

    pub fn finish(self, fits: &mut Fits) {
        let brought = HashSet::<_>::from_iter(self.sets.keys().map(|(_, name)| name));
        for (namespace, name, error) in self.expected {
            let is_seen =
                brought.contains(&name) || self.cx.cluster.named(Kind::ListenerSet, &name).next().is_some();
            let is_written = self.cx.cluster.inventory.get(Kind::ListenerSet, &namespace, &name).is_some();
            if is_seen && !is_written && !self.sets.contains_key(&(namespace, name)) {
                fits.drafts.push(error);
            }
        }
        fits.bring(self.sets.into_values().collect());
        fits.drafts.extend(self.drafts);
    }
}

fn set_is_elsewhere(route: &Object, hostname: &Located<Hostname>) -> Draft {
    let name = &hostname.value;
    let message = format!(
        "{route} expects an existing ListenerSet for {name}, and that set is in another namespace, whose routes alone it admits"
    );
    let help = format!("give {name} to one tenant, and give the others `paths` of it");
    Draft::new(Code::InvalidValue, hostname.at, message).help(help)
}

/// The error for a route that needs the name of a set which an earlier route of the input has brought.
fn cannot_be_shared(added: &BroughtSet, route: &Object, hostname: &Located<Hostname>) -> Option<Draft> {
    if added.hostname != hostname.value {
        let message = format!(
            "{} and {} would both have the ListenerSet {}",
            added.hostname,
            hostname.value,
            added.id()
        );
        return Some(Draft::new(Code::DuplicateObject, hostname.at, message).help("choose another hostname"));
    }
    let derived = names::set_part(Kind::Certificate, &added.name);
    let wanted = own_secret(route).map_or(&derived, |secret| &secret.value);
    let is_on_its_way = own_secret(route).is_none() && route.source_ingress().is_some();
    let used =
        added.listeners.iter().find_map(Listener::secret).filter(|used| used != wanted && !is_on_its_way)?;
    let message = format!(
        "{route} needs the Secret {wanted} for {}, and another route of the input needs {used} for that name",
        hostname.value
    );
    let help = format!("give both routes the same annotation {}", annotations::TLS_SECRET);
    Some(Draft::new(Code::InvalidValue, hostname.at, message).help(help))
}

/// The error for a route that brings a Secret for a name which the Gateway's own listener always has.
fn outranked_by_gateway(
    cx: Context,
    design: &Design,
    route: &Object,
    hostname: &Located<Hostname>,
) -> Option<Draft> {
    let (secret, name) = (own_secret(route)?, &hostname.value);
    if !has_fixed_listener(cx, design, name) {
        return None;
    }
    let message = format!(
        "{route} brings the Secret {} for {name}, and the Gateway {} has a listener of its own for that name, which \
         outranks any ListenerSet",
        secret.value,
        design.request.id()
    );
    let help = "ask the operator to state a listener with that certificate, or use another hostname";
    Some(Draft::new(Code::InvalidValue, hostname.at, message).help(help))
}

fn certificate_source(design: &Design, route: &Object, set: &str, hostname: &Hostname) -> CertificateSource {
    if let Some(secret) = own_secret(route) {
        return CertificateSource::existing(&secret.value, None);
    }
    let name = names::set_part(Kind::Certificate, set);
    // In the Gateway's own namespace, the set's Certificate has the same name as the Gateway's for that
    // hostname. While the hostname is moving, that Certificate still belongs to the Gateway's release.
    let is_held_by_gateway = route.annotations().route.set_use() == Some(SetUse::Moving)
        && route.namespace == design.request.namespace
        && !design.request.is_rendered;
    if is_held_by_gateway {
        return CertificateSource::existing(&name, None);
    }
    let (dns_names, issuer) = (vec![hostname.clone()], design.issuer_ref());
    CertificateSource::Ordered(Certificate { name, dns_names, issuer, directs_challenges: true }.into())
}

/// The certificate that the set serves with, and the Certificate that it waits for. `own` is the set's own.
///
/// While DNS leads to the old proxy, no challenge reaches the set, and one that is pending would hold up the renewal of
/// the Ingress's certificate. So the set uses the Ingress's Secret, and orders its own only after the switch.
fn while_the_ingress_stays(
    cx: Context,
    route: &Object,
    own: CertificateSource,
) -> (CertificateSource, Option<Arc<Certificate>>) {
    let (CertificateSource::Ordered(certificate), Some(secret)) = (&own, &route.annotations().ingress.secret)
    else {
        return (own, None);
    };
    let of_ingress = CertificateSource::existing(&secret.0.value, None);
    let is_issued =
        cx.cluster.live_writers_of(&route.namespace, &certificate.name).any(Object::has_been_issued);
    match route.annotated_ingress_mode() {
        Some(IngressMode::Beside) => (of_ingress, None),
        Some(IngressMode::Switch) if !is_issued => (of_ingress, Some(certificate.clone())),
        _ => (own, None),
    }
}

/// A listener for the redirect and the challenge, and one for HTTPS. Both admit `namespace` alone.
fn listeners(
    design: &Design,
    namespace: &str,
    hostname: &Hostname,
    source: CertificateSource,
) -> [Listener; 2] {
    let (ports, namespaces) = (design.settings.ports, Arc::new(Selector::names([namespace])));
    let listener = |name: &str, port, protocol, certificate| Listener {
        name: name.into(),
        port,
        protocol,
        hostname: Some(hostname.clone()),
        certificate,
        namespaces: namespaces.clone(),
        kinds: None,
        other_fields: None,
    };
    [
        listener(names::HTTP_LISTENER, ports.http, Protocol::Http, None),
        listener(names::SET_HTTPS_LISTENER, ports.https, Protocol::Https, Some(source)),
    ]
}

/// An error for each existing object that has the name of the set or of one of its parts, and must stay.
fn foreign_objects(cx: Context, gateway: &Request, set: &BroughtSet) -> Vec<Draft> {
    let makes_way = |object: &Object| {
        if !object.is_managed() {
            return false;
        }
        if !object.is_input() || object.is_set_part() {
            return true;
        }
        // Any other object of the input would be in the output beside ours, unless it is the Gateway's.
        // Then either the Gateway's render drops it, or the set brings no Certificate to take its place.
        let is_not_brought = object.kind == Kind::Certificate && set.certificate().is_none();
        ownership::owner(cx, object) == Some(gateway.id()) && (gateway.is_rendered || is_not_brought)
    };
    let existing = Kind::OF_SET
        .into_iter()
        .filter(|&kind| kind != Kind::REDIRECT || set.has_redirect)
        .filter_map(|kind| cx.cluster.inventory.get(kind, &set.namespace, &names::set_part(kind, &set.name)));
    let error = |object: &Object| {
        let message = format!(
            "{object} is not managed by tenantgate, and the ListenerSet for {} needs that name",
            set.hostname
        );
        Draft::new(Code::ForeignObject, object.at, message).help("rename or remove it")
    };
    existing.filter(|object| !makes_way(object)).map(error).collect()
}
