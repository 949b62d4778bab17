//! Which routes attach to which listeners.

mod contested_names;
mod live;
mod other_parents;
mod requested_gateways;

use super::context::Context;
use super::decision::Decision;

/// Gives each route its verdict on each parent that it names.
pub fn attach_routes<'a>(cx: Context<'a>, decision: &mut Decision<'a>) {
    let verdicts = cx
        .threads
        .map(&decision.gateways, |gateway| requested_gateways::route_verdicts(cx, decision, gateway));
    for (gateway, verdicts) in decision.gateways.iter_mut().zip(verdicts) {
        gateway.verdicts = verdicts;
    }
    decision.without_parent = other_parents::verdicts_without_parent(cx);
    decision.others = other_parents::with_route_verdicts(cx, decision);

    let live: Vec<_> =
        decision.gateways.iter().map(|gateway| live::live_gateway(cx, decision, gateway)).collect();
    for (gateway, live) in decision.gateways.iter_mut().zip(live) {
        gateway.live = live;
    }
    contested_names::resolve_conflicts(cx, decision);
}
