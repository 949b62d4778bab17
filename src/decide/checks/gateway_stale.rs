//! A live Gateway that differs from what a render would give now.

use std::collections::BTreeSet;

use super::route_detached::served;
use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::decide::context::{Context, Purpose};
use crate::decide::decision::{DecidedGateway, Decision, Live, Verdict};
use crate::decide::gateway::Design;
use crate::findings::{Code, Draft};
use crate::text::{join, join_some};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if cx.purpose != Purpose::Report {
        return;
    }
    for (gateway, design) in decision.accepted() {
        if let Some(live) = gateway.live.as_ref().filter(|live| live.object.is_ours()) {
            drafts.extend(stale(gateway, design, live).map(|draft| gateway.request.about(draft)));
        }
    }
}

fn stale(gateway: &DecidedGateway, design: &Design, live: &Live) -> Option<Draft> {
    let class = live.object.body.class().and_then(|(_, class)| class.as_str());
    let missing = design.listeners.iter().filter(|listener| !live.listeners.contains(listener));
    let surplus = live.listeners.iter().filter(|listener| !design.listeners.contains(listener));
    let listeners: BTreeSet<_> =
        missing.chain(surplus).map(|listener| format!("{:.253}", listener.name.as_str())).collect();
    let admits_other_sets = match design.settings.has_listener_sets {
        true => live.object.set_namespaces() != Some(design.member_selector()),
        false => live.object.has_from_class(ALLOWED_LISTENERS),
    };
    let differences = [
        (class != Some(&design.class.name)).then(|| "its class".to_owned()),
        (!listeners.is_empty()).then(|| format!("the listeners {}", join_some(listeners))),
        admits_other_sets.then(|| "the ListenerSets that it admits".into()),
    ];
    let differences = Some(join(differences.into_iter().flatten())).filter(|text| !text.is_empty())?;
    let waits = |(will, now): &(&Verdict, &Verdict)| {
        !served(will, &design.listeners).is_subset(&served(now, &live.listeners))
    };
    let waiting =
        join_some(gateway.verdicts.iter().zip(&live.verdicts).filter(waits).map(|(will, _)| will.route));
    let waiting = if waiting.is_empty() { waiting } else { format!("; waiting for it: {waiting}") };
    let message =
        format!("the live Gateway {} differs from a render in {differences}{waiting}", design.request.id());
    Some(Draft::new(Code::GatewayStale, live.object.at, message))
}
