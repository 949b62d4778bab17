//! Raises what is wrong with an object itself, for the tenants that depend on it. A wrong type, a
//! repeated key, a duplicate or a missing namespace in any other object is not ours to refuse.

use super::context::{Context, Purpose};
use super::desired::Desired;
use super::fitting::may_be_fitted;
use super::handwritten;
use super::ownership::has_derived_name;
use crate::cluster::metadata::Labels;
use crate::cluster::{Object, Request};
use crate::fields::Field;
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::platform::CARRIER_SECRET;
use crate::text::{Str, quote};
use crate::yaml::{Entry, Node};

/// A tenant whose result depends on an object.
struct Dependent {
    /// None for everyone.
    tenant: Option<Str>,
    is_rendered: bool,
}

impl Dependent {
    fn new(tenant: Option<&str>, is_rendered: bool) -> Self {
        Self { tenant: tenant.map(Str::from), is_rendered }
    }

    fn of_request(request: &Request) -> Self {
        Self::new(Some(&request.namespace), request.is_rendered)
    }
}

pub fn raise(cx: Context, desired: &Desired, drafts: &mut Vec<Draft>) -> Result<(), Box<Entry>> {
    let inventory = &cx.cluster.inventory;
    let search = Search { cx, desired, renders_anything: cx.cluster.requests.renders_anything() };
    let duplicates = inventory.duplicates.iter().map(|&(duplicate, first)| (duplicate, Some(first)));
    for (object, first) in inventory.all().iter().map(|&object| (object, None)).chain(duplicates) {
        let mut found = own_drafts(cx, object);
        if let Some(first) = first.filter(|first| !is_harmless_duplicate(object, first)) {
            found.push(Draft::new(
                Code::DuplicateObject,
                object.at,
                format!("{object} is in the input twice"),
            ));
            found.extend(own_drafts(cx, first));
        }
        if found.is_empty() {
            continue;
        }
        for dependent in std::iter::once(object).chain(first).flat_map(|object| search.dependents(object)) {
            if let Some(entry) =
                object.repeated_key().filter(|_| dependent.is_rendered && cx.purpose == Purpose::Stream)
            {
                return Err(entry.clone().into());
            }
            for draft in &found {
                let mut draft = object.apply_allow(draft.clone());
                (draft.tenant, draft.is_about_state) = (dependent.tenant.clone(), !dependent.is_rendered);
                drafts.push(draft);
            }
        }
    }
    Ok(())
}

fn own_drafts(cx: Context, object: &Object) -> Vec<Draft> {
    let mut drafts = object.drafts().to_vec();
    drafts.iter_mut().for_each(|draft| draft.message = format!("{object}: {}", draft.message));
    if let Some(entry) = object.repeated_key() {
        let message =
            format!("{object} repeats the key {}, and tools disagree on which one counts", quote(&entry.key));
        drafts.push(Draft::new(Code::InvalidValue, entry.key_at, message).help("state it once"));
    }
    if object.kind.is_namespaced() && object.namespace.is_empty() && !object.has_wrong_type() {
        let message = format!("{object} states no namespace, and none was given");
        drafts.push(Draft::new(Code::NamespaceMissing, object.at, message));
    }
    for kind in object.body.snapshot().into_iter().flat_map(|snapshot| &snapshot.unreadable) {
        let route = Kind::named(&kind.value).and_then(Kind::as_route);
        if route.is_some_and(|route| route.is_http && cx.platform.dialect.expects(route)) {
            let message = format!(
                "the snapshot could not list {}s, so a render from it would drop listeners",
                kind.value
            );
            drafts.push(
                Draft::new(Code::InvalidValue, kind.at, message)
                    .help("take it again, as a user who may list them"),
            );
        }
    }
    drafts
}

/// Folders of manifests often repeat a Namespace. That is an error only if the copies disagree.
fn is_harmless_duplicate(duplicate: &Object, first: &Object) -> bool {
    match duplicate.kind {
        Kind::Namespace => Labels::keys().iter().all(|key| {
            let [again, first] = [duplicate, first]
                .map(|copy| copy.body.namespace().and_then(|namespace| namespace.label(key)));
            again.unwrap_or_default() == first.unwrap_or_default()
        }),
        kind if kind.is_route() => {
            !duplicate.is_managed() && !first.is_managed() && duplicate.route.says_the_same_as(&first.route)
        }
        Kind::Secret => duplicate.name == CARRIER_SECRET,
        Kind::GatewayClass => {
            duplicate.content.whole().map(Node::to_json) == first.content.whole().map(Node::to_json)
        }
        kind => matches!(kind, Kind::ClusterValues | Kind::Snapshot | Kind::Package),
    }
}

struct Search<'a> {
    cx: Context<'a>,
    desired: &'a Desired<'a>,
    renders_anything: bool,
}

impl Search<'_> {
    fn dependents(&self, object: &Object) -> Vec<Dependent> {
        let Context { platform, cluster, .. } = self.cx;
        let only = |tenant: Option<&str>| vec![Dependent::new(tenant, object.is_input())];
        let namespace = Some(object.namespace.as_str()).filter(|namespace| !namespace.is_empty());
        let has_values = platform.origin.is_some();
        let is_wildcard_secret = has_values
            && (platform.certificates.wildcard_name() == Some(&object.name) || object.is_replica());
        // Without a namespace it might be a tenant's.
        let might_be_refused = || namespace.is_none() && handwritten::class_error(self.cx, object).is_some();
        let asks_for_gateway = object.body.tenant().is_some_and(|spec| spec.gateway);
        let claims_names = !object.route.parents.is_empty()
            || !object.body.listeners().is_empty()
            || object.body.certificate().is_some_and(|spec| spec.names_an_issuer_of(platform));
        let is_isolated = platform.isolation && object.is_input() && !object.is_request_form();
        match object.kind {
            // Left as it is, it might be served in plain text.
            _ if platform.fits_routes && object.is_input() && may_be_fitted(object) => {
                only(namespace).into_iter().chain(self.of_route_or_ownable(object)).collect()
            }
            // Which names it may claim depends on its namespace, and on reading it as the API server will.
            _ if is_isolated
                && claims_names
                && namespace.is_none_or(|name| platform.conventions.is_tenant_namespace(name)) =>
            {
                only(namespace).into_iter().chain(self.of_route_or_ownable(object)).collect()
            }
            Kind::Tenant if namespace.is_none() && !asks_for_gateway => self.if_any_request(None),
            Kind::Tenant => only(namespace.map(|_| object.tenant_namespace()).as_deref()),
            _ if object.is_request_form() || object.is_gateway_release() => only(namespace),
            Kind::ClusterValues | Kind::Snapshot => {
                vec![Dependent::new(None, object.is_input() || self.renders_anything)]
            }
            Kind::ClusterIssuer if object.is_ours() => only(None),
            Kind::Gateway
                if has_values && (handwritten::is_judged(object, platform) || might_be_refused()) =>
            {
                only(namespace)
            }
            Kind::GatewayClass => self.if_any_request(None),
            Kind::Namespace => self.of_namespace(object),
            Kind::Secret
                if is_wildcard_secret && object.is_input() && cluster.requests.has_tenant_in_input() =>
            {
                only(namespace)
            }
            Kind::Secret if object.name == CARRIER_SECRET && namespace.is_some() => self.if_any_request(None),
            kind if Kind::OWNABLE.contains(&kind) || kind.is_route() => self.of_route_or_ownable(object),
            _ => Vec::new(),
        }
    }

    /// `tenant`, unless nothing asks for a Gateway.
    fn if_any_request(&self, tenant: Option<&str>) -> Vec<Dependent> {
        let has_requests = !self.cx.cluster.requests.all.is_empty();
        Vec::from_iter(has_requests.then(|| Dependent::new(tenant, self.renders_anything)))
    }

    /// The Gateways in `namespace`, or else the one that it inherits.
    fn gateways_of(&self, namespace: &str) -> Vec<Dependent> {
        let requests = &self.cx.cluster.requests;
        let owner = self.cx.cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
        let own = Some(requests.in_namespace(namespace)).filter(|own| !own.is_empty());
        let used = own.or(owner.map(|owner| requests.in_namespace(owner))).unwrap_or_default();
        used.iter().map(Dependent::of_request).collect()
    }

    fn of_namespace(&self, object: &Object) -> Vec<Dependent> {
        let dependents = self.gateways_of(&object.name);
        let is_attached = || {
            !self.cx.platform.conventions.is_tenant_namespace(&object.name)
                && self.desired.accepted().any(|(_, design)| design.attached.contains(&object.name))
        };
        // Labels that cannot be read might have made it anyone's.
        if dependents.is_empty() && (object.has_wrong_type() || is_attached()) {
            self.if_any_request(Some(&object.name))
        } else {
            dependents
        }
    }

    fn of_route_or_ownable(&self, object: &Object) -> Vec<Dependent> {
        let requests = &self.cx.cluster.requests;
        if object.namespace.is_empty() {
            let concerns = |request: &Request| {
                object.is_managed()
                    || has_derived_name(object, &request.name)
                    || object.parents().any(|(parent, _)| parent.name == request.name)
            };
            return if requests.all.iter().any(concerns) { self.if_any_request(None) } else { Vec::new() };
        }
        // A route from a namespace that may not attach cannot refuse the Gateway that it names.
        let named = object.parents().filter_map(|(parent, _)| self.desired.gateway(parent));
        let admitting = named.filter(|gateway| {
            gateway.design.as_ref().is_none_or(|design| design.is_member(&object.namespace))
        });
        let mut dependents: Vec<_> =
            admitting.map(|gateway| Dependent::of_request(gateway.request)).collect();
        if dependents.is_empty() && (object.is_managed() || object.has_wrong_type()) {
            dependents = self.gateways_of(&object.namespace);
        }
        if dependents.is_empty()
            && object.kind.is_route()
            && object.has_wrong_type()
            && object.route.parents.is_empty()
        {
            dependents = self.if_any_request(Some(&object.namespace));
        }
        let dropping = requests.tenant_without_gateway(&object.namespace).filter(|_| object.is_managed());
        dependents
            .extend(dropping.map(|without| Dependent::new(Some(&object.namespace), without.is_rendered)));
        dependents
    }
}
