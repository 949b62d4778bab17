//! What a change does to the wildcard replicas.

use super::model::{Action, ObjectChange};
use crate::decide::Need;
use crate::kubernetes::Kind;
use crate::pipeline::{Evaluation, Sides};

/// They are listed by need, since their source is rarely in the input.
pub fn list(Sides { before, after }: Sides, namespace: &str, changes: &mut Vec<ObjectChange>) {
    let [(old_name, old_need, was_withdrawn), (name, need, is_withdrawn)] = [before, after].map(|side| {
        let (certificates, need) = (&side.cx.platform.certificates, side.decision.replicas.need(namespace));
        let is_withdrawn = need == Need::None || certificates.withdraws_replicas;
        (certificates.wildcard_name().unwrap_or_default(), need, is_withdrawn)
    });
    let inventory = &after.cx.cluster.inventory;
    let live = inventory.in_namespace(Kind::Secret, namespace).iter().filter(|secret| secret.is_replica());
    let mut copies = Vec::from_iter(live.map(|secret| secret.name.as_str()));
    let was_needed = !old_name.is_empty() && old_need.gets_copy();
    if was_needed && !copies.contains(&old_name) && !inventory.is_complete(Kind::Secret) {
        copies.push(old_name);
    }
    let mut add = |action, name, why: &str| {
        let why = format!("a copy of the wildcard Secret: {why}");
        changes.push(ObjectChange::new(action, Kind::Secret, namespace, name, why));
    };
    let is_new = !was_needed || name != old_name;
    if is_new && !name.is_empty() && need.gets_copy() && !copies.contains(&name) {
        add(Action::Create, name, need.reason());
    }
    let terminating = |side: &Evaluation| {
        side.decision.gateways_in(namespace).iter().filter(|gateway| gateway.terminates_tls()).count()
    };
    let is_used = |copy: &str| {
        let designs = after.decision.gateways_in(namespace).iter().flat_map(|gateway| &gateway.design);
        let mut sources =
            designs.flat_map(|design| design.all_listeners()).flat_map(|listener| &listener.certificate);
        sources.any(|source| source.secret(namespace) == (namespace, copy))
    };
    for copy in copies.into_iter().filter(|_| !was_withdrawn) {
        if is_used(copy) && copy != name {
            add(Action::Keep, copy, "a listener uses it until the move is finished");
        } else if need == Need::None {
            add(Action::Delete, copy, need.reason());
        } else if is_withdrawn {
            add(Action::Delete, copy, "the values state an empty name");
        } else if copy == old_name && name != old_name {
            add(Action::Keep, copy, "only an empty name withdraws the copies");
        } else if terminating(after) < terminating(before) {
            add(Action::Keep, copy, need.reason());
        }
    }
}
