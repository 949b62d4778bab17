//! Listeners of the existing Gateway that the new one lacks.

use crate::cluster::Object;
use crate::cluster::specs::WrittenListener;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::gateway::Design;
use crate::decide::names;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Listener, Protocol};
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        drafts.extend(dropped_listeners(cx, design).map(|draft| design.request.about(draft)));
    }
}

fn dropped_listeners(cx: Context, design: &Design) -> Option<Draft> {
    let mut dropped = indexmap::IndexMap::new();
    for gateway in cx.cluster.earlier_gateways(design.request) {
        for old in gateway.body.listeners() {
            if let Some(name) = &old.name
                && !is_kept(design, old)
                && !goes_with_its_mode(design, gateway, old, &name.value)
            {
                dropped.insert(name.value.as_str(), (name.at, old));
            }
        }
    }
    let (at, _) = *dropped.first()?.1;
    let described = join_some(dropped.iter().map(|(name, (_, old))| {
        format!("{name:.253} ({:.253})", old.hostname.text().unwrap_or("any hostname"))
    }));
    let message = format!(
        "the Gateway {} loses listeners under {}: {described}",
        design.request.id(),
        design.mode.name()
    );
    let remedies: indexmap::IndexSet<_> = dropped.values().map(|(_, old)| remedy(design, old)).collect();
    Some(Draft::new(Code::ListenerDropped, at, message).help(Vec::from_iter(remedies).join("; ")))
}

fn is_kept(design: &Design, old: &WrittenListener) -> bool {
    let hostname = old.hostname.text();
    let is_the_same =
        |new: &Listener| old.is_named(&new.name) && hostname == new.hostname.as_ref().map(Hostname::as_str);
    hostname.and_then(Hostname::parse).is_some_and(|name| design.claims.on_sets.contains(&name))
        || design.listeners.iter().chain(design.final_listeners()).any(is_the_same)
}

/// Whether another mode derived this listener, so that the change of mode explains why it goes.
fn goes_with_its_mode(design: &Design, gateway: &Object, old: &WrittenListener, name: &str) -> bool {
    let is_edge = design.class.is_edge;
    // An edge never has `http`, and every other mode has it.
    if name == names::HTTP_LISTENER {
        return true;
    }
    let Some(hostname) = old.hostname.text().and_then(Hostname::parse).filter(|_| gateway.is_managed())
    else {
        return false;
    };
    if names::is_host_listener(name, &hostname) {
        !design.has_listener_per_hostname()
    } else if names::is_domain_listener(names::HTTPS_LISTENER, name) {
        is_edge || design.has_listener_per_hostname()
    } else if names::is_domain_listener(names::EDGE_LISTENER, name) {
        !is_edge
    } else {
        names::is_kept_listener(name) || is_edge && names::is_passthrough_listener(name)
    }
}

/// What would give this listener's clients a listener again.
fn remedy(design: &Design, old: &WrittenListener) -> String {
    let protocol = old.protocol.text().map(Protocol::named);
    let hostname = old.hostname.text().and_then(Hostname::parse);
    let is_web = matches!(protocol, Some(Protocol::Http | Protocol::Https));
    match hostname {
        Some(_) if protocol == Some(Protocol::Tls) && !design.class.is_edge => {
            "to pass a name directly below the apex through, list it as a passthrough service".into()
        }
        Some(name) if is_web && design.all_domains().all(|domain| !name.is_within(domain)) => {
            "if a name is still needed, give its domain to a tenant of this Gateway, or pass the tenant that \
             has it with --state"
                .into()
        }
        Some(name) if is_web && design.has_listener_per_hostname() && !name.is_wildcard() => format!(
            "if a name is still needed, pass its route with --state, or list it in {}",
            design.request.where_hostnames_are_listed()
        ),
        Some(name) if is_web && name.is_wildcard() && !design.has_listener_per_hostname() => {
            "if an inheriting tenant is missing from the input, pass it with --state".into()
        }
        _ => "tenantgate derives no such listener, so if it is still needed, move it to a Gateway that you write yourself".into(),
    }
}
