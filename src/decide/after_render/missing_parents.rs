//! When a Gateway or a ListenerSet that routes name counts as missing.

use crate::cluster::references::Need;
use crate::cluster::{Cluster, Object};
use crate::decide::serving::{Presence, World};
use crate::decide::{Context, Purpose};
use crate::kubernetes::{Kind, ParentId, ParentKind};
use crate::platform::ROOT_NAMESPACE;

/// `referrers` are the routes and the ListenerSets that name it.
pub fn is_known_to_be_missing(world: &World, id: ParentId, referrers: &[&Object]) -> bool {
    let cx = world.cx;
    let Cluster { inventory, requests, .. } = cx.cluster;
    let is_absent = || {
        let presence = |&referrer: &&Object| world.find(referrer.into(), Need::Parent, id.into());
        referrers
            .iter()
            .map(presence)
            .any(|presence| matches!(presence, Presence::Absent(absence) if !absence.is_a_guess))
    };
    if id.kind == ParentKind::ListenerSet {
        let is_seen =
            cx.fits.set(id).is_some() || inventory.get(Kind::ListenerSet, id.namespace, id.name).is_some();
        return !is_seen && (inventory.is_complete(Kind::ListenerSet) || is_absent());
    }
    if id.namespace.is_empty() || requests.position(id).is_some() {
        return false;
    }
    match inventory.get(Kind::Gateway, id.namespace, id.name) {
        // A Gateway of ours is dropped when nothing asks for it any more.
        Some(gateway) => gateway.is_request_form(),
        None => {
            inventory.is_complete(Kind::Gateway) || are_gateways_known_in(cx, id.namespace) || is_absent()
        }
    }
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
