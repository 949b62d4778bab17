//! When a Gateway or a ListenerSet that routes name counts as missing.

use crate::cluster::{Cluster, Object};
use crate::decide::{Context, Purpose, Reading};
use crate::kubernetes::{Kind, ParentId, ParentKind};
use crate::platform::ROOT_NAMESPACE;

pub fn is_known_to_be_missing(cx: Context, id: ParentId) -> bool {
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
