//! Whether a route attaches, by Gateway API's rules: section and port, then
//! kinds and namespaces, then hostnames.

use super::context::{Context, Purpose};
use super::desired::{Desired, Gateway};
use super::namespace_labels;
use super::verdict::{Reason, Verdict};
use crate::cluster::{Cluster, Object, ParentRef};
use crate::kubernetes::{Kind, Listener, ParentId, ParentKind};
use crate::platform::ROOT_NAMESPACE;

/// A Gateway or a ListenerSet, with what decides whether a route attaches to it.
pub struct Parent<'a, Admits> {
    pub id: ParentId<'a>,
    pub listeners: &'a [Listener],
    /// Whether a listener admits routes from a namespace.
    pub admits: Admits,
}

impl<Admits: Fn(&Listener, &str) -> bool> Parent<'_, Admits> {
    /// None if the route does not name this parent.
    pub fn verdict<'r>(&self, route: &'r Object) -> Option<Verdict<'r>> {
        let mut listeners = Vec::new();
        let outcomes = route
            .references_to(self.id)
            .map(|reference| (self.attach(route, reference, &mut listeners), reference));
        let (reason, reference) = outcomes.max_by_key(|(reason, _)| *reason)?;
        listeners.sort_unstable();
        listeners.dedup();
        Some(Verdict { route, reference, reason, listeners })
    }

    fn attach(&self, route: &Object, reference: &ParentRef, attached: &mut Vec<usize>) -> Reason {
        let mut furthest = Reason::NoMatchingParent;
        for (index, listener) in self.listeners.iter().enumerate() {
            let is_addressed = reference.section_name().is_none_or(|section| section == listener.name)
                && reference.port.is_none_or(|port| port == listener.port);
            let reason = if !is_addressed {
                Reason::NoMatchingParent
            } else if !listener.takes(route.kind) || !(self.admits)(listener, &route.namespace) {
                Reason::NotAllowedByListeners
            } else if !shares_a_hostname(listener, route) {
                Reason::NoMatchingListenerHostname
            } else {
                attached.push(index);
                Reason::Accepted
            };
            furthest = furthest.max(reason);
        }
        furthest
    }
}

fn shares_a_hostname(listener: &Listener, route: &Object) -> bool {
    let mut hostnames = route.route.hostnames.iter();
    route.route.takes_any_hostname()
        || hostnames.any(|name| listener.hostname.as_ref().is_none_or(|own| own.intersects(&name.value)))
}

/// Gives each route its verdict on each Gateway that it names.
pub fn judge_routes<'a>(cx: Context<'a>, desired: &mut Desired<'a>) {
    let verdicts = cx.threads.map(&desired.gateways, |gateway| on_gateway(cx, desired, gateway));
    for (gateway, verdicts) in desired.gateways.iter_mut().zip(verdicts) {
        gateway.verdicts = verdicts;
    }
    let mut missing: Vec<ParentId> =
        cx.cluster.named_parents().filter(|&id| is_known_to_be_missing(cx, id)).collect();
    missing.sort_unstable();
    for id in missing {
        let parent = Parent { id, listeners: &[], admits: |_: &Listener, _: &str| false };
        // Our own redirects go with the Gateway.
        let routes = cx.cluster.routes_of(id).iter().filter(|route| !route.is_managed());
        desired.without_parent.extend(routes.filter_map(|route| parent.verdict(route)));
    }
}

/// The routes that name a Gateway, less those that it owns itself.
fn routes<'a>(cx: Context<'a>, id: ParentId<'a>, owned: &[&Object]) -> impl Iterator<Item = &'a Object> {
    let is_owned =
        |route: &Object| route.is_managed() && owned.iter().any(|object| std::ptr::eq(*object, route));
    cx.cluster.routes_of(id).iter().copied().filter(move |route| !is_owned(route))
}

fn on_gateway<'a>(cx: Context<'a>, desired: &Desired, gateway: &Gateway<'a>) -> Vec<Verdict<'a>> {
    let Some(design) = &gateway.design else { return Vec::new() };
    let admits = |listener: &Listener, namespace: &str| {
        listener.namespaces.selects(|key| namespace_labels::after_render(cx, desired, design, namespace, key))
    };
    let parent = Parent { id: gateway.request.id(), listeners: &design.listeners, admits };
    let mut verdicts = Vec::with_capacity(cx.cluster.routes_of(parent.id).len());
    verdicts
        .extend(routes(cx, gateway.request.id(), &gateway.owned).filter_map(|route| parent.verdict(route)));
    verdicts
}

/// Whether a parent does not exist once the output is applied, as far as that can be known.
pub fn is_known_to_be_missing(cx: Context, id: ParentId) -> bool {
    let Cluster { inventory, requests, tree, .. } = cx.cluster;
    if id.kind == ParentKind::ListenerSet {
        let is_there =
            cx.fits.set(id).is_some() || inventory.get(Kind::ListenerSet, id.namespace, id.name).is_some();
        return !is_there && inventory.is_complete(Kind::ListenerSet);
    }
    if id.namespace.is_empty() || requests.position(id).is_some() {
        return false;
    }
    if let Some(gateway) = inventory.get(Kind::Gateway, id.namespace, id.name) {
        // One of ours that nothing asks for is dropped.
        return gateway.is_request_form();
    }
    let is_described = match tree.get(id.namespace) {
        Some(tenant) => tenant.is_described() || requests.main(id.namespace).is_some(),
        // A report on Tenants is taken to be about all of them. The root needs no object.
        None => {
            cx.purpose == Purpose::Report
                && !(inventory.of_kind(Kind::Tenant).is_empty() && cx.platform.registry.is_empty())
                && cx.platform.conventions.is_tenant_namespace(id.namespace)
                && id.namespace != ROOT_NAMESPACE
        }
    };
    is_described || inventory.is_complete(Kind::Gateway)
}
