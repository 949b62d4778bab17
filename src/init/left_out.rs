//! The Gateways that the registry must not take over, whatever their listeners are.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use crate::cluster::Object;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, variables};
use crate::pipeline::Evaluation;
use crate::text::quote;

pub fn left_out(gateway: &Object, why: impl Display) -> Draft {
    Draft::new(
        Code::GatewayLeftOut,
        gateway.at,
        format!("{gateway} is left out of the values, because {why}"),
    )
}

pub fn why_not_taken_over(evaluation: &Evaluation, gateway: &Object) -> Option<Draft> {
    let error = |why: &str, help: &'static str| Some(left_out(gateway, why).help(help));
    let duplicates = &evaluation.cx.cluster.inventory.duplicates;
    if gateway.is_managed() || gateway.is_request_form() {
        let help = "keep the values that it is derived from, and add the printed entries to those";
        return error("tenantgate or Cozystack derives it already", help);
    }
    if gateway.is_hook {
        return error("it is a Helm hook", "leave it to its chart, or make it an ordinary object first");
    }
    if let Some(kind) = controlling_kind(gateway) {
        let why = format!(
            "it belongs to an object of the kind {}, whose controller would undo any change",
            quote(kind)
        );
        return error(&why, "leave it to that controller");
    }
    if gateway.namespace.is_empty() {
        return error(
            "it has no namespace",
            "pass -n NAMESPACE, or --expand if a kustomization sets the namespace",
        );
    }
    if duplicates.iter().any(|(_, first)| std::ptr::eq(*first, gateway)) {
        let help = "name the folder of one cluster, and pass --expand if one of the two is a patch";
        return error("the input holds it twice", help);
    }
    if gateway.body.class().is_none_or(|(_, class)| class.stated().is_none()) {
        return error("it names no class", "pass --expand if it is a patch");
    }
    unknown_variables(evaluation, gateway).or_else(|| unclear_part(gateway))
}

fn controlling_kind(gateway: &Object) -> Option<&str> {
    gateway.owners().find(|owner| owner.is_controller)?.kind.text()
}

/// In a snapshot, and in what Flux applies without replacing anything, a `${…}` is plain text.
fn unknown_variables(evaluation: &Evaluation, gateway: &Object) -> Option<Draft> {
    let (file, snapshots) = (gateway.place.file, evaluation.cx.cluster.inventory.of_kind(Kind::Snapshot));
    let is_final = evaluation.documents.job.inputs.get(file as usize).is_some_and(|source| source.is_final);
    if is_final || snapshots.iter().any(|snapshot| snapshot.place.file == file) {
        return None;
    }
    let found = variables::anywhere_in(gateway.content.whole()?);
    let names: BTreeSet<&str> = found.iter().map(|name| name.value.as_str()).collect();
    let options = Vec::from_iter(names.iter().map(|name| variables::option_for(name)));
    let error = left_out(gateway, variables::are_unknown(&names)).moved_to(found.first()?.at);
    Some(error.help(format!("pass {}, or read a snapshot of the cluster instead", options.join(" "))))
}

/// What would be lost in silence, since the values key each listener by its name.
fn unclear_part(gateway: &Object) -> Option<Draft> {
    if let Some(entry) = gateway.repeated_key() {
        return Some(
            left_out(gateway, format_args!("it states {} twice", quote(&entry.key))).moved_to(entry.key_at),
        );
    }
    if let Some(error) = gateway.drafts().iter().find(|draft| draft.is_error()) {
        return Some(left_out(gateway, &error.message).moved_to(error.at));
    }
    let mut names = HashSet::new();
    for listener in gateway.body.listeners() {
        let is_whole = listener.port.is_some() && listener.protocol.text().is_some();
        let Some(name) = listener.name.as_ref().filter(|_| is_whole) else {
            let why = "one of its listeners lacks a valid name, port or protocol";
            return Some(left_out(gateway, why).moved_to(listener.written.blame()));
        };
        if !names.insert(&name.value) {
            let why = format!("two of its listeners are named {}", quote(&name.value));
            return Some(left_out(gateway, why).moved_to(name.at));
        }
    }
    None
}
