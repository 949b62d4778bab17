//! Listeners of the existing Gateway that the new one lacks.

use crate::cluster::specs::WrittenListener;
use crate::cluster::{Object, Origin};
use crate::decide::{Context, Design, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Listener, Protocol};
use crate::text::join_some;

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    drafts.extend(dropped_listeners(cx, design));
}

fn dropped_listeners(cx: Context, design: &Design) -> Option<Draft> {
    let mut dropped = indexmap::IndexMap::new();
    // `unseen_losses` judges the earlier output.
    for gateway in
        cx.cluster.earlier_gateways(design.request).filter(|one| one.origin != Origin::EarlierOutput)
    {
        for old in gateway.body.listeners() {
            if let Some(name) = &old.name
                && !is_kept(design, old)
                && !cx.is_retired(old.hostname.text().and_then(Hostname::parse).as_ref(), None)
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
    Some(
        Draft::new(Code::ListenerDropped, at, message)
            .help(Vec::from_iter(remedies).join("; "))
            .only_warns_if(true),
    )
}

fn is_kept(design: &Design, old: &WrittenListener) -> bool {
    let hostname = old.hostname.text();
    let is_the_same =
        |new: &Listener| old.is_named(&new.name) && hostname == new.hostname.as_ref().map(Hostname::as_str);
    hostname.and_then(Hostname::parse).is_some_and(|name| design.claims.on_sets.contains(&name))
        || design.listeners.iter().chain(design.all_final_listeners()).any(is_the_same)
}

/// Whether we derived this listener, and a change of mode or a stated listener explains why it goes.
fn goes_with_its_mode(design: &Design, gateway: &Object, old: &WrittenListener, name: &str) -> bool {
    let is_edge = design.class.is_edge;
    if gateway.has_stated_listener(name) || !design.request.derives() {
        return false;
    }
    // An edge never has `http`, and every other mode has it.
    if name == names::HTTP_LISTENER || names::is_http_listener(name) && gateway.has_derived_listeners() {
        return true;
    }
    let Some(hostname) = old.hostname.text().and_then(Hostname::parse).filter(|_| gateway.is_managed())
    else {
        return false;
    };
    if design.is_left_to_stated(&hostname) {
        true
    } else if names::is_host_listener(name, &hostname) {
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
        _ if !design.request.derives() => "if it is still needed, state it under that Gateway's `listeners`".into(),
        Some(_) if protocol == Some(Protocol::Tls) && !design.class.is_edge => {
            "if it is still needed, list it as a passthrough service, or state it in the tenant's entry under `listeners`".into()
        }
        Some(name) if is_web && design.listeners.iter().any(|new| new.hostname.is_some() && new.takes_all_for(&name)) => {
            "another listener takes that name now, so make sure that no route names the old one as its sectionName".into()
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
        None if is_web => "every listener that tenantgate derives for HTTPS has a hostname, so check that each route's name is within its tenant's domains".into(),
        _ => "tenantgate derives no such listener, so if it is still needed, state it in the tenant's entry under `listeners`".into(),
    }
}
