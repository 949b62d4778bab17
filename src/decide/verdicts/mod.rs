//! The verdict of each route on each parent that it names.

mod contested_names;
mod live;
mod other_parents;
mod requested_gateways;

use super::context::{Context, Purpose};
use super::decision::Decision;
use super::moves::served_after_render;
use super::sites::Served;
use crate::kubernetes::Kind;

/// Gives each route its verdict on each parent that it names.
pub fn attach_routes<'a>(cx: Context<'a>, now: &Served<'a>, decision: &mut Decision<'a>) {
    let verdicts = cx
        .threads
        .map(&decision.gateways, |gateway| requested_gateways::route_verdicts(cx, decision, gateway));
    for (gateway, verdicts) in decision.gateways.iter_mut().zip(verdicts) {
        gateway.verdicts = verdicts;
    }
    decision.without_parent = other_parents::verdicts_without_parent(cx);
    decision.others = other_parents::with_route_verdicts(cx, decision);

    // Only the reports show the live verdicts.
    if cx.purpose == Purpose::Report && cx.cluster.inventory.all_live(Kind::Gateway).next().is_some() {
        let after = served_after_render(cx, decision);
        let live = cx.threads.map(&decision.gateways, |gateway| live::live_gateway(cx, now, &after, gateway));
        for (gateway, live) in decision.gateways.iter_mut().zip(live) {
            gateway.live = live;
        }
    }
    contested_names::resolve_conflicts(cx, decision);
}
