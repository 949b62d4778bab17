//! Mistakes in an object itself: a wrong type, a repeated key, a duplicate or a missing namespace.
//!
//! Such a mistake stops the tenants whose result depends on the object. In an object that decides
//! nothing, it is left for the API server to find.

use super::unmanaged_classes::{class_error, is_tenants_own_gateway};
use crate::cluster::metadata::Labels;
use crate::cluster::{Object, Request};
use crate::decide::admission;
use crate::decide::applications::is_to_be_fitted;
use crate::decide::conversion::mode_for;
use crate::decide::gateway::admits;
use crate::decide::ownership::has_derived_name;
use crate::decide::serving::Parent;
use crate::decide::{Context, Decision, Purpose};
use crate::fields::Field;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, Protocol, RouteKind};
use crate::platform::CARRIER_SECRET;
use crate::platform::IngressMode;
use crate::policy::cel;
use crate::text::quote;
use crate::yaml::{Entry, Node};

/// For a stream, a repeated key that matters is returned instead, since it makes the whole input unreadable.
pub fn raise_object_errors(
    cx: Context,
    decision: &Decision,
    drafts: &mut Vec<Draft>,
) -> Result<(), Box<Entry>> {
    let inventory = &cx.cluster.inventory;
    let dependents = Dependents { cx, decision, renders_anything: cx.cluster.requests.renders_anything() };
    let duplicates = inventory.duplicates.iter().map(|&(duplicate, first)| (duplicate, Some(first)));
    // A hook decides nothing, but isolation must be able to judge it.
    let hooks = inventory.hooks.iter().filter(|hook| is_judged_by_isolation(cx, hook));
    let objects = inventory.all().iter().chain(hooks).map(|&object| (object, None));
    for (object, first) in objects.chain(duplicates) {
        let mut mistakes = mistakes_in(cx, object);
        if let Some(first) = first.filter(|first| !is_harmless_duplicate(object, first)) {
            let message = format!("{object} is in the input twice");
            mistakes.push(Draft::new(Code::DuplicateObject, object.at, message));
            mistakes.extend(mistakes_in(cx, first));
        }
        if mistakes.is_empty() {
            continue;
        }
        for scope in std::iter::once(object).chain(first).flat_map(|object| dependents.of(object)) {
            if cx.purpose == Purpose::Stream
                && scope.stops_render()
                && let Some(entry) = object.repeated_key()
            {
                return Err(entry.clone().into());
            }
            drafts.extend(
                mistakes.iter().map(|mistake| object.apply_allow(mistake.clone()).stops(scope.clone())),
            );
        }
    }
    Ok(())
}

fn mistakes_in(cx: Context, object: &Object) -> Vec<Draft> {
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
        if Kind::named(&kind.value).and_then(Kind::as_route).is_some_and(|route| must_be_seen(cx, route)) {
            let message = format!(
                "the snapshot could not list {}s, so a render from it could cut them off",
                kind.value
            );
            let help = "take it again, as a user who may list them";
            drafts.push(Draft::new(Code::InvalidValue, kind.at, message).help(help));
        }
    }
    if admission::action_of(cx, object).is_some() {
        drafts.extend(cel::too_large(cx.platform));
    }
    drafts
}

/// Whether routes of this kind can earn a listener on one of our Gateways, or use a port that it has now.
fn must_be_seen(cx: Context, route: &RouteKind) -> bool {
    let mut requests = cx.cluster.requests.all.iter();
    if route.has_hostnames() {
        let is_admitted = route.is_in_cozystack || requests.any(|request| admits(cx, request, route));
        return is_admitted && Protocol::Https.carries(route.kind);
    }
    let mut earlier =
        requests.flat_map(|request| cx.cluster.earlier_gateways(request)).filter_map(Parent::written);
    earlier.any(|gateway| gateway.listeners().iter().any(|listener| listener.takes(route.kind)))
}

/// Whether isolation holds this object to the hostname rule as it is written.
fn is_judged_by_isolation(cx: Context, object: &Object) -> bool {
    let platform = cx.platform;
    let claims_names = object.kind.has_hostnames() && !object.route.parents.is_empty()
        || object.kind == Kind::Ingress
        || !object.body.listeners().is_empty()
        || object.body.certificate().is_some_and(|spec| spec.names_an_issuer_of(platform));
    let may_be_isolated = match object.namespace.as_str() {
        "" => platform.may_isolate(),
        namespace => {
            platform.conventions.is_tenant_namespace(namespace)
                && cx.cluster.tree.is_isolated(platform, namespace)
        }
    };
    let is_written_afresh = object.is_request(platform) && !object.is_hook;
    may_be_isolated && claims_names && !is_written_afresh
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

/// Finds the tenants whose result depends on an object, as the scopes that a mistake in it gets.
struct Dependents<'a> {
    cx: Context<'a>,
    decision: &'a Decision<'a>,
    renders_anything: bool,
}

impl Dependents<'_> {
    fn of(&self, object: &Object) -> Vec<Scope> {
        let Context { platform, cluster, .. } = self.cx;
        let has_namespace = !object.namespace.is_empty();
        // Without a namespace, the object could be any tenant's.
        let its_tenant = || {
            let scope =
                if has_namespace { Scope::tenant(&object.tenant_namespace()) } else { Scope::Everyone };
            vec![scope.if_in_output(object.is_input())]
        };
        if object.is_hook {
            return its_tenant();
        }
        if self.must_be_read_exactly(object) {
            return [its_tenant(), self.of_route_or_owned_object(object)].concat();
        }
        let has_values = platform.origin.is_some();
        let asks_for_gateway = object.body.tenant().is_some_and(|spec| spec.gateway);
        match object.kind {
            Kind::Tenant if !has_namespace && !asks_for_gateway => self.if_any_request(Scope::Everyone),
            _ if object.is_request(platform) || object.is_gateway_release() => its_tenant(),
            Kind::ClusterValues | Kind::Snapshot => {
                vec![Scope::Everyone.if_in_output(object.is_input() || self.renders_anything)]
            }
            Kind::ClusterIssuer if object.is_ours() => its_tenant(),
            Kind::Gateway if has_values && self.is_held_to_allowlist(object) => its_tenant(),
            Kind::GatewayClass => self.if_any_request(Scope::Everyone),
            Kind::Namespace => self.of_namespace(object),
            Kind::Secret => {
                let is_wildcard =
                    platform.certificates.wildcard_name() == Some(&object.name) || object.is_replica();
                if has_values && is_wildcard && object.is_input() && cluster.requests.has_tenant_in_input() {
                    its_tenant()
                } else if object.name == CARRIER_SECRET && has_namespace {
                    self.if_any_request(Scope::Everyone)
                } else {
                    Vec::new()
                }
            }
            kind if Kind::OWNABLE.contains(&kind) || kind.is_route() => self.of_route_or_owned_object(object),
            _ => Vec::new(),
        }
    }

    /// Whether letting a misread object through could serve plain text, or another tenant's name.
    fn must_be_read_exactly(&self, object: &Object) -> bool {
        let is_rewritten =
            is_to_be_fitted(self.cx.platform, object) || mode_for(self.cx, object) != IngressMode::Keep;
        object.is_input() && (is_rewritten || is_judged_by_isolation(self.cx, object))
    }

    /// A Gateway without a namespace matters only if its class would be refused in a tenant's namespace.
    fn is_held_to_allowlist(&self, gateway: &Object) -> bool {
        is_tenants_own_gateway(gateway, self.cx.platform)
            || gateway.namespace.is_empty() && class_error(self.cx, gateway).is_some()
    }

    /// `scope`, unless nothing at all asks for a Gateway.
    fn if_any_request(&self, scope: Scope) -> Vec<Scope> {
        let has_requests = !self.cx.cluster.requests.all.is_empty();
        Vec::from_iter(has_requests.then(|| scope.if_in_output(self.renders_anything)))
    }

    /// The Gateways in `namespace` or, if it has none, those of the namespace that it inherits from.
    fn gateways_of(&self, namespace: &str) -> Vec<Scope> {
        let requests = &self.cx.cluster.requests;
        let owner = self.cx.cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
        let used = match (requests.in_namespace(namespace), owner) {
            ([], Some(owner)) => requests.in_namespace(owner),
            (own, _) => own,
        };
        used.iter().map(Request::scope).collect()
    }

    fn of_namespace(&self, namespace: &Object) -> Vec<Scope> {
        let gateways = self.gateways_of(&namespace.name);
        let is_attached = || {
            !self.cx.platform.conventions.is_tenant_namespace(&namespace.name)
                && self.decision.designs().any(|design| design.attached.contains(&namespace.name))
        };
        // If its labels cannot be read, they might have tied it to any Gateway.
        if gateways.is_empty() && (namespace.has_wrong_type() || is_attached()) {
            return self.if_any_request(Scope::tenant(&namespace.name));
        }
        gateways
    }

    fn of_route_or_owned_object(&self, object: &Object) -> Vec<Scope> {
        let requests = &self.cx.cluster.requests;
        if object.namespace.is_empty() {
            let may_concern = |request: &Request| {
                object.is_managed()
                    || has_derived_name(object, &request.name)
                    || object.parents().any(|(parent, _)| parent.name == request.name)
            };
            let concerns_any = requests.all.iter().any(may_concern);
            return if concerns_any { self.if_any_request(Scope::Everyone) } else { Vec::new() };
        }
        // A route cannot stop a Gateway that does not admit its namespace.
        let named = object.parents().filter_map(|(parent, _)| self.decision.gateway(parent));
        let admitting = named.filter(|gateway| {
            gateway.design.as_deref().is_none_or(|design| design.is_member(&object.namespace))
        });
        let mut scopes: Vec<_> = admitting.map(|gateway| gateway.request.scope()).collect();
        if scopes.is_empty() && (object.is_managed() || object.has_wrong_type()) {
            scopes = self.gateways_of(&object.namespace);
        }
        let has_unreadable_parents =
            object.kind.is_route() && object.has_wrong_type() && object.route.parents.is_empty();
        if scopes.is_empty() && has_unreadable_parents {
            scopes = self.if_any_request(Scope::tenant(&object.namespace));
        }
        // A tenant that gives up its Gateway has its managed objects dropped.
        if object.is_managed()
            && let Some(tenant) = requests.tenant_without_gateway(&object.namespace)
        {
            scopes.push(Scope::tenant(&object.namespace).if_in_output(tenant.is_rendered));
        }
        scopes
    }
}
