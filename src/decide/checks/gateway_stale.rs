//! A live Gateway that differs from what a render would give now.

use crate::kubernetes::ParentId;
use std::collections::BTreeSet;

use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::cluster::{Object, Role, equal_range};
use crate::decide::serving::{Parent, ServedName};
use crate::decide::{Context, Decision, Design, Purpose};
use crate::findings::{Code, Draft};
use crate::text::{join, join_some, quote};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for design in decision.designs().filter(|_| cx.purpose == Purpose::Report) {
        let found = decision.live(design.request.id()).and_then(|live| stale(cx, decision, design, live));
        drafts.extend(found.map(|draft| design.request.about(draft)));
    }
}

fn stale(cx: Context, decision: &Decision, design: &Design, live: &Parent) -> Option<Draft> {
    let object = live.object().filter(|object| object.is_ours())?;
    let differences = differences(cx, decision, design, live, object)?;
    let unserved = unserved_routes(cx, decision, live);
    let mut message =
        format!("the live Gateway {} differs from a render in {differences}", design.request.id());
    if let Some(listed) = object.annotations().waiting_for.text() {
        let awaited = still_awaited(decision, design);
        let arrived: Vec<_> = listed.split(',').filter(|name| !awaited.contains(*name)).map(quote).collect();
        if !arrived.is_empty() {
            let how_far = if awaited.is_empty() { "finishes the move" } else { "takes the move further" };
            message += &format!(
                "; it need not wait for {} any more, so the next render that succeeds {how_far}",
                join_some(arrived)
            );
        } else if design.waiting.is_none() && unserved.is_empty() {
            // Waiting is off in this run, so the live Gateway differs by the listeners that it rightly keeps.
            return None;
        }
    }
    if !unserved.is_empty() {
        message += &format!("; waiting for it: {}", join_some(&unserved));
    }
    Some(Draft::new(Code::GatewayStale, object.at, message))
}

/// The routes with a name that is served only once the Gateway is rendered again.
fn unserved_routes<'a>(cx: Context<'a>, decision: &'a Decision<'a>, live: &Parent) -> Vec<&'a Object> {
    let is_served_now = |next: &ServedName<'a>| {
        let route = next.route;
        let as_it_runs = cx.cluster.inventory.live(route.kind, &route.namespace, &route.name);
        let mut served = as_it_runs
            .into_iter()
            .chain([route])
            .flat_map(|one| decision.now.where_served(one, next.name.as_ref()));
        served.any(|site| site.gateway == live.id && (site.is_secure || !next.is_secure))
    };
    let after =
        decision.after.entry_point(live.id).into_iter().flat_map(|entry| decision.after.served_names(entry));
    let own = after.filter(|next| {
        next.is_on_our_listener() && next.is_surely_covered && next.route.route.role != Role::Challenge
    });
    let mut routes = Vec::from_iter(own.filter(|next| !is_served_now(next)).map(|next| next.route));
    routes.dedup_by(|a, b| std::ptr::eq(*a, *b));
    routes
}

/// What the Gateway's move would wait for now, whether or not waiting is on.
fn still_awaited(decision: &Decision, design: &Design) -> BTreeSet<String> {
    let gateway = design.request.id();
    let unissued = equal_range(&decision.outages.unissued, |one| one.now.gateway.cmp(&gateway));
    let awaited = design.waiting.iter().flat_map(|waiting| &waiting.awaited);
    awaited.chain(unissued.iter().map(|one| &one.awaited)).map(|one| one.listed(gateway.namespace)).collect()
}

/// None if there are none.
fn differences(
    cx: Context,
    decision: &Decision,
    design: &Design,
    live: &Parent,
    object: &Object,
) -> Option<String> {
    let missing = design.listeners.iter().filter(|listener| !live.listeners().contains(listener));
    let surplus = live.listeners().iter().filter(|listener| !design.listeners.contains(listener));
    let listeners: BTreeSet<_> =
        missing.chain(surplus).map(|listener| format!("{:.253}", listener.name.as_str())).collect();
    let of_gateway = decision.now.entry_point(live.id).into_iter().flat_map(|entry| &entry.parents);
    let live_sets =
        of_gateway.filter(|set| set.object().is_some_and(Object::is_tenant_set)).map(|set| set.id);
    let differs = |&set: &ParentId| {
        decision.now.parent(set).map_or(&[][..], Parent::listeners) != design.listeners_of(set)
    };
    let sets =
        BTreeSet::from_iter(live_sets.chain(design.sets.keys().copied()).filter(differs).map(|set| set.name));
    let admits_other_sets = match design.set_namespaces(cx) {
        None => object.has_field_from_values(ALLOWED_LISTENERS),
        wanted => object.set_namespaces() != wanted,
    };
    let differences = [
        (live.class() != Some(&design.class.name)).then(|| "its class".to_owned()),
        (!listeners.is_empty()).then(|| format!("the listeners {}", join_some(listeners))),
        (!sets.is_empty()).then(|| format!("the ListenerSets {}", join_some(sets))),
        admits_other_sets.then(|| "the ListenerSets that it admits".into()),
    ];
    Some(join(differences.into_iter().flatten())).filter(|text| !text.is_empty())
}
