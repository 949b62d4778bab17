//! Listeners of the existing Gateway that the new one lacks.

use crate::cluster::Object;
use crate::cluster::specs::WrittenListener;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::gateway::{Design, names_held_by_sets};
use crate::decide::names;
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        drafts.extend(dropped_listeners(cx, design).map(|draft| design.request.about(draft)));
    }
}

fn dropped_listeners(cx: Context, design: &Design) -> Option<Draft> {
    let in_sets = names_held_by_sets(cx, design);
    let is_kept = |old: &WrittenListener| {
        let hostname = old.hostname.text();
        hostname.and_then(Hostname::parse).is_some_and(|name| in_sets.contains(&name))
            || design
                .listeners
                .iter()
                .any(|new| old.is_named(&new.name) && hostname == new.hostname.as_ref().map(Hostname::as_str))
    };
    let mut dropped = indexmap::IndexMap::new();
    for gateway in cx.cluster.earlier_gateways(design.request) {
        let moves = mode_of(gateway).is_some_and(|mode| mode != design.mode.name());
        for old in gateway.body.listeners().iter().filter(|old| !is_kept(old)) {
            // An edge never has `http`, and a change of mode replaces the listeners that we derived.
            let is_expected = |name: &str| name == names::HTTP_LISTENER || moves && names::is_listener(name);
            if let Some(name) = old.name.as_ref().filter(|name| !is_expected(&name.value)) {
                dropped.insert(name.value.as_str(), (name.at, old.hostname.text().unwrap_or("any hostname")));
            }
        }
    }
    let (at, _) = *dropped.first()?.1;
    let described =
        join_some(dropped.iter().map(|(name, (_, hostname))| format!("{name:.253} ({hostname:.253})")));
    let message = format!(
        "the Gateway {} loses listeners under {}: {described}",
        design.request.id(),
        design.mode.name()
    );
    Some(Draft::new(Code::ListenerDropped, at, message))
}

/// The mode that an existing Gateway was rendered in. Cozystack's do not record it.
pub fn mode_of(gateway: &Object) -> Option<&str> {
    gateway.annotations().request.cert_mode.as_ref().map(|mode| mode.value.as_str()).or_else(|| {
        let listener = |name| gateway.body.listeners().iter().find(|listener| listener.is_named(name));
        let secret = listener("https").and_then(|listener| listener.secrets().next());
        gateway.is_managed().then_some(match secret {
            Some(secret) if secret == names::wildcard_certificate(&gateway.name) => "dns01",
            Some(_) => "existingSecret",
            None if listener("edge").is_some() => "edge",
            None => listener(names::HTTP_LISTENER).map(|_| "http01")?,
        })
    })
}
