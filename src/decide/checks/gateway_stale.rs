//! A live Gateway that differs from what a render would give now.

use std::collections::BTreeSet;

use crate::cluster::equal_range;
use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::decide::context::Context;
use crate::decide::decision::{Decision, Live};
use crate::decide::design::Design;
use crate::findings::{Code, Draft};
use crate::text::{join, join_some, quote};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (gateway, design) in decision.accepted() {
        if let Some(live) = gateway.live.as_ref().filter(|live| live.object.is_ours()) {
            drafts.extend(stale(cx, decision, design, live).map(|draft| gateway.request.about(draft)));
        }
    }
}

fn stale(cx: Context, decision: &Decision, design: &Design, live: &Live) -> Option<Draft> {
    let differences = differences(cx, design, live)?;
    let mut message =
        format!("the live Gateway {} differs from a render in {differences}", design.request.id());
    if let Some(listed) = live.object.annotations().waiting_for.text() {
        let awaited = still_awaited(decision, design);
        let arrived: Vec<_> = listed.split(',').filter(|name| !awaited.contains(*name)).map(quote).collect();
        if !arrived.is_empty() {
            let how_far = if awaited.is_empty() { "finishes the move" } else { "takes the move further" };
            message +=
                &format!("; it need not wait for {} any more, so a render now {how_far}", join_some(arrived));
        } else if design.waiting.is_none() && live.unserved.is_empty() {
            // Waiting is off in this run, so the live Gateway differs by the listeners that it rightly keeps.
            return None;
        }
    }
    if !live.unserved.is_empty() {
        message += &format!("; waiting for it: {}", join_some(&live.unserved));
    }
    Some(Draft::new(Code::GatewayStale, live.object.at, message))
}

/// What the Gateway's move would wait for now, whether or not waiting is on.
fn still_awaited(decision: &Decision, design: &Design) -> BTreeSet<String> {
    let gateway = design.request.id();
    let unissued = equal_range(&decision.outages.unissued, |one| one.now.gateway.cmp(&gateway));
    let awaited = design.waiting.iter().flat_map(|waiting| &waiting.awaited);
    awaited.chain(unissued.iter().map(|one| &one.awaited)).map(|one| one.listed(gateway.namespace)).collect()
}

/// None if there are none.
fn differences(cx: Context, design: &Design, live: &Live) -> Option<String> {
    let class = live.object.body.class().and_then(|(_, class)| class.as_str());
    let missing = design.listeners.iter().filter(|listener| !live.listeners.contains(listener));
    let surplus = live.listeners.iter().filter(|listener| !design.listeners.contains(listener));
    let listeners: BTreeSet<_> =
        missing.chain(surplus).map(|listener| format!("{:.253}", listener.name.as_str())).collect();
    let admits_other_sets = match design.set_namespaces(cx) {
        None => live.object.has_field_from_values(ALLOWED_LISTENERS),
        wanted => live.object.set_namespaces() != wanted,
    };
    let differences = [
        (class != Some(&design.class.name)).then(|| "its class".to_owned()),
        (!listeners.is_empty()).then(|| format!("the listeners {}", join_some(listeners))),
        admits_other_sets.then(|| "the ListenerSets that it admits".into()),
    ];
    Some(join(differences.into_iter().flatten())).filter(|text| !text.is_empty())
}
