//! The two steps of a move that waits for its certificates, and the moves that cannot wait.

use std::collections::BTreeSet;

use super::model::{Action, Note, ObjectChange};
use super::objects::listener_changes;
use crate::decide::{Design, Waiting, Wanted, names, wait_command};
use crate::kubernetes::{Certificate, Kind};
use crate::pipeline::{Evaluation, Sides};
use crate::text::join_some;

fn waiting_designs<'a>(
    after: &'a Evaluation,
    is_shown: impl Fn(&str) -> bool,
) -> impl Iterator<Item = (&'a Design<'a>, &'a Waiting<'a>)> {
    let shown = after.decision.accepted().filter(move |(gateway, _)| is_shown(&gateway.request.namespace));
    shown.filter_map(|(_, design)| Some((design, design.waiting.as_deref()?)))
}

/// What the render after the wait changes.
pub fn second_step(after: &Evaluation, is_shown: impl Fn(&str) -> bool) -> Vec<ObjectChange> {
    const KEPT: &str = "only the kept listeners used it";
    let mut changes = Vec::new();
    for (design, waiting) in waiting_designs(after, is_shown) {
        let (id, mode) = (design.request.id(), design.mode.name());
        let why = format!("the names that waited move to the certificates of {mode}");
        let sets = BTreeSet::from_iter(design.sets.keys().chain(waiting.final_sets.keys()).copied());
        for parent in std::iter::once(id).chain(sets) {
            let (first, second) = (design.listeners_of(parent), design.final_listeners_of(parent));
            let action = match (first, second) {
                _ if parent != id && first == second => continue,
                ([], _) => Action::Create,
                (_, []) => Action::Delete,
                _ => Action::Update,
            };
            let change =
                ObjectChange::new(action, parent.kind.kind(), id.namespace, parent.name, why.clone());
            changes.push(ObjectChange { listeners: listener_changes(first, second), ..change });
        }
        for Certificate { name, .. } in &waiting.widened {
            let why = "it drops the names that only the kept listeners needed";
            changes.push(ObjectChange::new(Action::Update, Kind::Certificate, id.namespace, name, why));
        }
        for (name, wanted) in design.wanted() {
            if let Wanted::Kept(live) = wanted {
                changes.push(ObjectChange::new(Action::Delete, live.kind, id.namespace, &name, KEPT));
            }
        }
        for (namespace, _) in &waiting.granted {
            let stays =
                design.certificate_sources().any(|source| source.secret_namespace() == Some(namespace));
            let (action, why) = if stays {
                (Action::Update, "it stops granting the earlier Secret")
            } else {
                (Action::Delete, KEPT)
            };
            changes.push(ObjectChange::new(action, Kind::ReferenceGrant, namespace, &names::grant(id), why));
        }
    }
    changes
}

pub fn notes(sides: Sides, is_shown: impl Fn(&str) -> bool) -> impl Iterator<Item = Note> {
    [waits(sides.after, &is_shown), cannot_wait(sides, &is_shown)].into_iter().flatten()
}

fn waits(after: &Evaluation, is_shown: impl Fn(&str) -> bool) -> Option<Note> {
    let (gateways, commands): (Vec<_>, Vec<_>) = waiting_designs(after, is_shown)
        .map(|(design, waiting)| (design.request.id(), wait_command(&waiting.awaited)))
        .unzip();
    let text = format!(
        "The move of {} takes two steps, so that the sites stay up. The first render keeps the live listeners \
         and orders the new certificates. Wait for those, and then render again with a new state:",
        join_some(&gateways)
    );
    (!gateways.is_empty()).then_some(Note { topic: "move-waits", text, commands })
}

/// For the tenants whose live Gateway is replaced by another, or moves onto or off an edge.
fn cannot_wait(Sides { before, after }: Sides, is_shown: impl Fn(&str) -> bool) -> Option<Note> {
    let way_in = |side: &Evaluation, namespace: &str| {
        let gateway = side.decision.main_gateway(side.cx.cluster.tree.get(namespace)?.owner.as_ref()?)?;
        Some((gateway.request.id().to_string(), gateway.design.as_deref()?.class.is_edge))
    };
    let mut moving = BTreeSet::new();
    for tenant in before.cx.cluster.tree.tenants().filter(|tenant| is_shown(&tenant.namespace)) {
        let gateway = tenant.owner.as_ref().and_then(|owner| before.cx.cluster.requests.main(owner));
        if gateway.is_some_and(|gateway| before.decision.live(gateway.id()).is_some())
            && way_in(after, &tenant.namespace)
                .is_some_and(|is| Some(is) != way_in(before, &tenant.namespace))
        {
            moving.insert(&tenant.namespace);
        }
    }
    let text = format!(
        "The move of {} cannot wait for certificates. It goes to another Gateway, or onto or off an edge, and so \
         changes the address or the way in. Those sites are down until DNS, the routes and the certificates have followed.",
        join_some(&moving)
    );
    (!moving.is_empty()).then(|| Note { topic: "cannot-wait", text, commands: Vec::new() })
}
