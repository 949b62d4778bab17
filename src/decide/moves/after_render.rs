//! The Gateways and ListenerSets that the cluster has once the output is applied.

use crate::cluster::Object;
use crate::decide::context::{Context, Purpose};
use crate::decide::decision::Decision;
use crate::decide::design::Design;
use crate::decide::ownership::outlasts_render;
use crate::decide::sites::{Moment, Served, ServingGateway, ServingSet};
use crate::kubernetes::{Kind, ParentId};

pub fn served_after_render<'a>(cx: Context<'a>, decision: &Decision<'a>) -> Served<'a> {
    let inventory = &cx.cluster.inventory;
    let mut gateways = Vec::new();
    for gateway in &decision.gateways {
        let id = gateway.request.id();
        let live = inventory.live(Kind::Gateway, id.namespace, id.name).filter(|live| live.is_live());
        match (&gateway.design, live) {
            (Some(design), None) => gateways.push(designed(cx, design)),
            (Some(design), _) if cx.rewrites(design.request) => gateways.push(designed(cx, design)),
            // It is refused, or is another release's.
            (_, Some(live)) => gateways.push(ServingGateway::of(cx, live)),
            (None, None) => {}
        }
    }
    let others =
        inventory.of_kind(Kind::Gateway).iter().filter(|gateway| stays_unrequested(cx, decision, gateway));
    gateways.extend(others.map(|gateway| ServingGateway::of(cx, gateway)));

    let existing = inventory.of_kind(Kind::ListenerSet).iter().filter(|set| outlasts_render(cx, set));
    let brought = cx.fits.sets.iter().filter_map(|set| ServingSet::brought(cx, set));
    let sets = existing.filter_map(|set| ServingSet::of(set)).chain(brought).collect();
    let relabelled = decision.relabelled.iter().map(|(&namespace, relabel)| (namespace, relabel.gateway));
    Served::new(cx, Moment::AfterRender(relabelled.collect()), gateways, sets)
}

fn designed<'a>(cx: Context<'a>, design: &Design<'a>) -> ServingGateway<'a> {
    ServingGateway {
        id: design.request.id(),
        listeners: design.listeners.clone(),
        set_namespaces: design.set_namespaces(cx),
        is_edge: design.class.is_edge,
    }
}

/// Whether a Gateway that no request stands for is still there after the render.
fn stays_unrequested(cx: Context, decision: &Decision, gateway: &Object) -> bool {
    let (requests, id) = (&cx.cluster.requests, ParentId::gateway(&gateway.namespace, &gateway.name));
    if requests.get(id).is_some() || cx.cluster.inventory.is_of_this_release(gateway) {
        return false;
    }
    let is_overruled =
        cx.purpose == Purpose::Report && requests.tenant_without_gateway(id.namespace).is_some();
    let is_withdrawn = gateway.is_request_form() && (is_overruled || requests.drops(id));
    !is_withdrawn || decision.refusals.of(id.namespace).is_some()
}
