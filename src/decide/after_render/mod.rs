//! What the cluster serves once the output is applied.

mod missing_parents;

use crate::cluster::tenant_sets::gateway_and_tenant;
use std::collections::{HashMap, HashSet};

use self::missing_parents::is_known_to_be_missing;
use super::context::{Context, Purpose};
use super::decision::{DecidedGateway, Decision};
use super::ownership::outlasts_render;
use super::serving::{Changes, Parent, Serving, World};
use crate::cluster::Object;
use crate::kubernetes::{Kind, ParentId};

/// Right after this very render. A Gateway that is refused, or that another release writes, stays as it runs.
pub fn after_this_render<'a>(cx: Context<'a>, decision: &Decision<'a>) -> Serving<'a> {
    let inventory = &cx.cluster.inventory;
    let as_it_will_be = |gateway: &DecidedGateway<'a>| {
        let id = gateway.request.id();
        let live = inventory.live(Kind::Gateway, id.namespace, id.name).filter(|live| live.is_live());
        match &gateway.design {
            Some(design) if live.is_none() || cx.rewrites(design.request) => {
                Parent::with_its_sets(design.clone())
            }
            _ => Vec::from_iter(live.and_then(Parent::written)),
        }
    };
    let mut parents = Vec::from_iter(decision.gateways.iter().flat_map(as_it_will_be));
    parents
        .extend(unrequested(cx).filter(|one| !is_withdrawn(cx, decision, one)).filter_map(Parent::written));
    let gateways: HashSet<_> = parents.iter().map(|gateway| gateway.id).collect();
    parents.extend(listener_sets(cx, &parents).into_iter().filter(|set| gateways.contains(&set.gateway)));
    Serving::new(world(cx, decision), parents)
}

/// Once each Gateway has been rendered by its own release. The findings and the reports speak of this moment.
/// Nothing is said of a refused Gateway, or of its sets.
pub fn after_every_render<'a>(cx: Context<'a>, decision: &Decision<'a>) -> Serving<'a> {
    let designs = decision.gateways.iter().filter_map(|gateway| gateway.design.clone());
    let mut parents = Vec::from_iter(designs.flat_map(Parent::with_its_sets));
    parents.extend(unrequested(cx).filter(|gateway| !gateway.is_request_form()).filter_map(Parent::written));
    let is_refused = |gateway| decision.gateway(gateway).is_some_and(|ours| ours.design.is_none());
    parents.extend(listener_sets(cx, &parents).into_iter().filter(|set| !is_refused(set.gateway)));
    let (world, mut sets) = (world(cx, decision), HashMap::<_, Vec<&Object>>::new());
    for parent in &parents {
        sets.entry(parent.gateway)
            .or_default()
            .extend(parent.object().filter(|object| object.kind == Kind::ListenerSet));
    }
    let named: HashSet<_> = cx.cluster.named_parents().chain(sets.keys().copied()).collect();
    let is_missing = |&id: &ParentId| {
        // A design knows all its sets.
        if let Some(design) = gateway_and_tenant(id).and_then(|(gateway, _)| decision.design(gateway)) {
            let is_anothers = cx
                .cluster
                .inventory
                .get(Kind::ListenerSet, id.namespace, id.name)
                .is_some_and(|set| !set.is_tenant_set());
            return design.listeners_of(id).is_empty() && !is_anothers;
        }
        let referrers = [cx.cluster.routes_of(id), sets.get(&id).map_or(&[], Vec::as_slice)];
        referrers.iter().any(|referrers| is_known_to_be_missing(&world, id, referrers))
    };
    parents.extend(named.into_iter().filter(is_missing).map(Parent::missing));
    Serving::new(world, parents)
}

fn world<'a>(cx: Context<'a>, decision: &Decision<'a>) -> World<'a> {
    let labels = decision.relabelled.iter().map(|(&namespace, relabel)| (namespace, relabel.gateway));
    let mut changes = Changes {
        gateway_labels: labels.collect(),
        copies: decision.replicas.written.iter().map(|&tenant| tenant.namespace.as_str()).collect(),
        ..Changes::default()
    };
    for design in decision.designs() {
        let Some(waiting) = &design.waiting else { continue };
        let ordered = HashSet::<_>::from_iter(design.certificates().into_iter().map(|new| &new.name));
        let kept = waiting
            .kept
            .iter()
            .filter(|kept| kept.kind == Kind::Certificate && !ordered.contains(&kept.name));
        changes.kept_certificates.extend(kept.map(|&kept| (kept.namespace.as_str(), kept.name.as_str())));
    }
    World::after_render(cx, changes)
}

/// The Gateways that no request stands for, and that Helm does not prune.
fn unrequested<'a>(cx: Context<'a>) -> impl Iterator<Item = &'a Object> {
    let (inventory, requests) = (&cx.cluster.inventory, &cx.cluster.requests);
    inventory.of_kind(Kind::Gateway).iter().copied().filter(move |gateway| {
        requests.get(ParentId::gateway(&gateway.namespace, &gateway.name)).is_none()
            && !inventory.is_of_this_release(gateway)
    })
}

/// Whether this is a Gateway of ours that goes, because nothing asks for it any more.
fn is_withdrawn(cx: Context, decision: &Decision, gateway: &Object) -> bool {
    let (requests, id) = (&cx.cluster.requests, ParentId::gateway(&gateway.namespace, &gateway.name));
    let is_overruled =
        cx.purpose == Purpose::Report && requests.tenant_without_gateway(id.namespace).is_some();
    gateway.is_request_form()
        && (is_overruled || requests.drops(id))
        && decision.refusals.of(id.namespace).is_none()
}

/// The sets besides those that are designed among `parents`.
fn listener_sets<'a>(cx: Context<'a>, parents: &[Parent<'a>]) -> Vec<Parent<'a>> {
    let designed =
        HashSet::<_>::from_iter(parents.iter().filter(|one| one.design().is_some()).map(|one| one.id));
    let stays = |set: &Object| match set.is_tenant_set() {
        true => set.gateway_of_set().is_some_and(|gateway| !designed.contains(&gateway)),
        false => outlasts_render(cx, set),
    };
    let existing = cx.cluster.inventory.of_kind(Kind::ListenerSet).iter().filter(|set| stays(set));
    let brought = cx.fits.sets.iter().filter_map(|set| Parent::brought(cx, set));
    existing.filter_map(|set| Parent::written(set)).chain(brought).collect()
}
