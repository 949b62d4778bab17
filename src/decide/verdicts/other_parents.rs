//! The parents that no request stands for: ListenerSets, Gateways written by hand, and parents that do
//! not exist. Their routes are judged by Gateway API's rules alone.

use std::collections::HashMap;

use crate::cluster::{Cluster, Object};
use crate::decide::attachment::{Parent, PortsInUse, precedence};
use crate::decide::context::{Context, Purpose, Reading};
use crate::decide::decision::{Decision, OtherParent, Verdict};
use crate::decide::ownership::{is_owned, outlasts_render};
use crate::decide::tenancy::{label_after_render, member_label_after_render};
use crate::kubernetes::{Kind, Listener, ParentId, ParentKind};
use crate::platform::ROOT_NAMESPACE;
use crate::text::Str;
use crate::yaml::Loc;

/// Each ListenerSet and hand-written Gateway that exists after the render, with the verdicts of its routes.
pub fn with_route_verdicts<'a>(cx: Context<'a>, decision: &Decision<'a>) -> Vec<OtherParent<'a>> {
    let mut parents = existing_after_render(cx);
    // A refused Gateway stays as it is in the cluster, so nothing can be said about its sets.
    parents.retain(|parent| decision.gateway(parent.gateway()).is_none_or(|ours| ours.design.is_some()));
    parents.sort_by_cached_key(|parent| precedence(cx, parent.id));
    let mut ports: HashMap<(Str, Str), PortsInUse> = HashMap::new();
    for other in &mut parents {
        let listeners = std::mem::take(&mut other.listeners);
        other.is_admitted = other.id.kind == ParentKind::Gateway
            || admits_set(cx, decision, other.gateway(), other.id.namespace);
        if other.is_admitted {
            let in_use = ports.entry(other.gateway.clone()).or_insert_with(|| {
                let design = decision.design(other.gateway());
                PortsInUse::by(other.gateway(), design.map_or(&[], |design| &design.listeners))
            });
            (other.listeners, other.conflicts) = in_use.admit(other.id, listeners);
        }
        let admits = |listener: &Listener, namespace: &str| {
            listener.namespaces.selects(|key| label_after_render(cx, decision, namespace, key))
        };
        let parent = Parent { id: other.id, listeners: &other.listeners, admits };
        let is_our_redirect = |route: &Object| route.is_set_part() && !route.route.takes_any_hostname();
        let routes = cx.cluster.routes_of(other.id).iter().filter(|route| !is_our_redirect(route));
        other.verdicts = routes.filter_map(|route| parent.verdict(route)).collect();
    }
    parents
}

fn existing_after_render<'a>(cx: Context<'a>) -> Vec<OtherParent<'a>> {
    let Cluster { inventory, requests, .. } = cx.cluster;
    let mut parents = Vec::new();
    for &gateway in inventory.of_kind(Kind::Gateway) {
        let id = ParentId::gateway(&gateway.namespace, &gateway.name);
        if requests.position(id).is_none()
            && !gateway.is_request_form()
            && !inventory.is_of_this_release(gateway)
        {
            parents.push(unjudged(id, id, Some(gateway), gateway.at, gateway.listeners()));
        }
    }
    for &set in inventory.of_kind(Kind::ListenerSet) {
        let id = ParentId::set(&set.namespace, &set.name);
        if outlasts_render(cx, set)
            && let Some(gateway) = set.set_parent()
        {
            parents.push(unjudged(id, gateway.id(&set.namespace), Some(set), set.at, set.listeners()));
        }
    }
    for set in &cx.fits.sets {
        if let Some(gateway) = requests.all.get(set.gateway) {
            parents.push(unjudged(set.id(), gateway.id(), None, set.at, set.listeners.to_vec()));
        }
    }
    parents
}

fn unjudged<'a>(
    id: ParentId<'a>,
    gateway: ParentId,
    object: Option<&'a Object>,
    at: Loc,
    listeners: Vec<Listener>,
) -> OtherParent<'a> {
    let gateway = (gateway.namespace.into(), gateway.name.into());
    OtherParent {
        id,
        gateway,
        object,
        at,
        listeners,
        is_admitted: true,
        conflicts: Vec::new(),
        verdicts: Vec::new(),
    }
}

/// Whether `gateway` admits the ListenerSets of `namespace`. If nothing is known of the Gateway, it is taken to.
fn admits_set(cx: Context, decision: &Decision, gateway: ParentId, namespace: &str) -> bool {
    let admits_by_its_spec = |written: &Object| {
        let label = |key: &str| label_after_render(cx, decision, namespace, key);
        written.set_namespaces().is_some_and(|selector| selector.selects(label))
    };
    let written = cx.cluster.inventory.get(Kind::Gateway, gateway.namespace, gateway.name);
    match decision.design(gateway) {
        Some(design) => design.set_namespaces(cx).is_some_and(|selector| {
            selector.selects(|key| member_label_after_render(cx, decision, design, namespace, key))
        }),
        None => !is_known_to_be_missing(cx, gateway) && written.is_none_or(admits_by_its_spec),
    }
}

/// The verdicts of the routes whose parent is known not to exist after the render.
pub fn verdicts_without_parent<'a>(cx: Context<'a>) -> Vec<Verdict<'a>> {
    let mut missing: Vec<ParentId> =
        cx.cluster.named_parents().filter(|&id| is_known_to_be_missing(cx, id)).collect();
    missing.sort_unstable();
    let mut verdicts = Vec::new();
    for id in missing {
        let parent = Parent { id, listeners: &[], admits: |_: &Listener, _: &str| false };
        // Our own redirects are removed together with their Gateway.
        let routes = cx.cluster.routes_of(id).iter().filter(|route| !is_owned(cx, route));
        verdicts.extend(routes.filter_map(|route| parent.verdict(route)));
    }
    verdicts
}

fn is_known_to_be_missing(cx: Context, id: ParentId) -> bool {
    let Cluster { inventory, requests, .. } = cx.cluster;
    if id.kind == ParentKind::ListenerSet {
        let is_seen =
            cx.fits.set(id).is_some() || inventory.get(Kind::ListenerSet, id.namespace, id.name).is_some();
        return !is_seen && (inventory.is_complete(Kind::ListenerSet) || is_removed(cx, id));
    }
    if id.namespace.is_empty() || requests.position(id).is_some() {
        return false;
    }
    match inventory.get(Kind::Gateway, id.namespace, id.name) {
        // A Gateway of ours is dropped when nothing asks for it any more.
        Some(gateway) => gateway.is_request_form(),
        None => {
            inventory.is_complete(Kind::Gateway)
                || are_gateways_known_in(cx, id.namespace)
                || is_removed(cx, id)
                || is_a_slip(cx, id)
        }
    }
}

/// Whether the change under `plan` removes this parent from the input.
fn is_removed(cx: Context, id: ParentId) -> bool {
    let earlier = cx.earlier.and_then(|earlier| earlier.inventory.get(id.kind.kind(), id.namespace, id.name));
    earlier.is_some_and(Object::is_input)
}

/// A Gateway that no input holds may be made by another tool. It is taken to be a mistake if the input has one that
/// looks like it, and either all of the input was read, or the change under `plan` is the first to name it.
fn is_a_slip(cx: Context, id: ParentId) -> bool {
    let is_newly_named =
        cx.purpose == Purpose::Report && cx.earlier.is_some_and(|earlier| earlier.routes_of(id).is_empty());
    (cx.reading == Reading::AllInput || is_newly_named) && cx.cluster.gateway_like(id).is_some()
}

/// Whether the tenants and requests that were read tell which Gateways this namespace has.
fn are_gateways_known_in(cx: Context, namespace: &str) -> bool {
    let Cluster { inventory, requests, tree, .. } = cx.cluster;
    if let Some(tenant) = tree.get(namespace) {
        return tenant.is_described() || requests.main(namespace).is_some();
    }
    // A report that is given any tenants is taken to be given all of them, so this tenant does not exist.
    // The root tenant is the exception, since it needs no object.
    let is_given_tenants = !inventory.of_kind(Kind::Tenant).is_empty() || !cx.platform.registry.is_empty();
    cx.purpose == Purpose::Report
        && is_given_tenants
        && cx.platform.conventions.is_tenant_namespace(namespace)
        && namespace != ROOT_NAMESPACE
}
