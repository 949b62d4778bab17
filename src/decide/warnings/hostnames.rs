//! The hostname rule, for every route, listener and Certificate. Under `isolation`,
//! breaking it is an error for an object of the input.

use super::routes::about_route;
use crate::cluster::{Author, Object};
use crate::decide::context::{Context, Purpose};
use crate::decide::design::{Design, OutsideClaim};
use crate::decide::desired::Desired;
use crate::decide::sets;
use crate::decide::verdict::Verdict;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, Protocol};
use crate::policy::Domains;
use crate::text::quote;
use crate::yaml::Loc;

pub fn check(cx: Context, desired: &Desired, drafts: &mut Vec<Draft>) {
    let inventory = &cx.cluster.inventory;
    for object in inventory.all().iter().chain(&inventory.hooks) {
        let Some(domains) = domains_of(cx, &object.namespace).filter(|_| !is_derived(cx, object)) else {
            continue;
        };
        let gateway = || object.parents().find_map(|(parent, _)| desired.gateway(parent)?.design.as_ref());
        drafts.extend(
            offences(cx, object, &domains)
                .into_iter()
                .map(|draft| enforce(cx, gateway(), Author::Object(object), draft)),
        );
    }
    for (gateway, design) in desired.accepted() {
        for verdict in &gateway.verdicts {
            let author = Author::Object(verdict.route);
            drafts.extend(
                hostless(cx, &design.listeners, verdict)
                    .map(|draft| enforce(cx, Some(design), author, draft)),
            );
            drafts.extend(
                shadowed(&design.listeners, verdict)
                    .map(|draft| design.request.about(about_route(cx, author, draft))),
            );
        }
        for OutsideClaim { hostname, claimant, domains } in &design.claims.outside {
            let draft = outside(claimant, hostname.value.as_str(), hostname.at, domains);
            if !claimant.kind().is_some_and(Kind::is_route) {
                drafts.push(enforce(cx, Some(design), *claimant, draft));
            } else if cx.cluster.rights.anywhere().may_publish(claimant.namespace(), &hostname.value) {
                // Its namespace may publish the name, though not on this Gateway.
                drafts.push(design.request.about(about_route(cx, *claimant, draft)));
            }
        }
    }
    // Without isolation, a render has no say about the routes of others' parents.
    for parent in desired.others.iter().filter(|_| cx.platform.isolation || cx.purpose == Purpose::Report) {
        for verdict in &parent.verdicts {
            let author = Author::Object(verdict.route);
            drafts.extend(
                hostless(cx, &parent.listeners, verdict).map(|draft| enforce(cx, None, author, draft)),
            );
        }
    }
    for conflict in &desired.conflicts {
        let message = format!(
            "{} claims {}, which {} holds (HostnameConflict)",
            conflict.loser, conflict.hostname.value, conflict.winner
        );
        let draft = Draft::new(Code::HostnameConflict, conflict.hostname.at, message);
        drafts.push(conflict.gateway.about(about_route(cx, Author::Object(conflict.loser), draft)));
    }
}

/// None for a namespace that the rule says nothing of. Under isolation, an unknown tenant may publish nothing.
fn domains_of(cx: Context, namespace: &str) -> Option<Domains> {
    let is_unknown_tenant =
        || cx.platform.isolation && cx.platform.conventions.is_tenant_namespace(namespace);
    cx.cluster
        .rights
        .anywhere()
        .domains(namespace)
        .cloned()
        .or_else(|| is_unknown_tenant().then(Domains::default))
}

/// Whether a render replaces or drops it, so that what it says now does not matter.
fn is_derived(cx: Context, object: &Object) -> bool {
    let requests = &cx.cluster.requests;
    let is_owned = |owner| {
        requests.position(ParentId::gateway(&object.namespace, owner)).is_some()
            || owner == cx.gateway_name()
                && requests
                    .tenant_without_gateway(&object.namespace)
                    .is_some_and(|without| without.is_rendered)
    };
    let is_ownable = Kind::OWNABLE.contains(&object.kind);
    !object.is_hook
        && (object.is_request_form()
            || sets::is_replaced(cx, object)
            || is_ownable && object.stated_owner().is_some_and(is_owned))
}

fn offences(cx: Context, object: &Object, domains: &Domains) -> Vec<Draft> {
    let mut drafts = Vec::new();
    let is_allowed = |name: &str| Hostname::parse(name).is_some_and(|name| domains.contains(&name));
    if !object.route.parents.is_empty() {
        let refused = object.route.hostnames.iter().filter(|name| !domains.contains(&name.value));
        drafts.extend(refused.map(|name| outside(&object, name.value.as_str(), name.at, domains)));
    }
    for listener in object.body.listeners() {
        match (listener.hostname.get(), &listener.name) {
            (Some(name), _) if !is_allowed(&name.value) => {
                drafts.push(outside(&object, &name.value, name.at, domains))
            }
            (None, Some(name))
                if cx.platform.isolation && listener.protocol.text() != Some(Protocol::Http.name()) =>
            {
                let message = format!(
                    "the listener {} of {object} has no hostname, and so takes every name",
                    quote(&name.value)
                );
                drafts
                    .push(Draft::new(Code::HostnameOutsideApex, name.at, message).help("give it a hostname"));
            }
            _ => {}
        }
    }
    if let Some(certificate) = object.body.certificate().filter(|spec| spec.names_an_issuer_of(cx.platform)) {
        let refused = certificate.names().filter(|name| !is_allowed(&name.value));
        drafts.extend(refused.map(|name| outside(&object, &name.value, name.at, domains)));
        if *certificate.is_ca {
            let message = format!("{object} asks the platform's issuer for a CA, which could sign any name");
            drafts.push(Draft::new(Code::HostnameOutsideApex, object.at, message).help("remove isCA"));
        }
    }
    drafts
}

fn outside(claimant: &impl std::fmt::Display, name: &str, at: Loc, domains: &Domains) -> Draft {
    let subject = format!("{claimant} claims {name:.253}");
    let message = match domains.iter().next() {
        Some(_) => format!("{subject}, which lies outside {domains}"),
        None => format!("{subject}, and its namespace has no domain"),
    };
    Draft::new(Code::HostnameOutsideApex, at, message).subject(subject)
}

/// An error refuses the offender's tenant alone. A warning also reaches the Gateway that the offender names.
fn enforce(cx: Context, gateway: Option<&Design>, offender: Author, draft: Draft) -> Draft {
    let is_input = offender.object().is_some_and(Object::is_input);
    let draft = about_route(cx, offender, draft);
    let mut draft = match gateway {
        _ if is_input && cx.platform.isolation => draft.tenant(&offender.tenant_namespace()).enforced(),
        Some(design) => design.request.about(draft),
        None => draft.tenant(&offender.tenant_namespace()),
    };
    draft.is_about_state = !is_input && gateway.is_none_or(|design| !design.request.is_rendered);
    draft
}

fn hostless(cx: Context, listeners: &[Listener], verdict: &Verdict) -> Option<Draft> {
    let route = verdict.route;
    let domains = route.route.takes_any_hostname().then(|| domains_of(cx, &route.namespace))??;
    let mut attached = verdict.listeners.iter().filter_map(|&index| listeners.get(index));
    let listener =
        attached.find(|listener| !listener.hostname.as_ref().is_some_and(|name| domains.contains(name)))?;
    let names = listener.hostname.as_ref().map_or("every name", Hostname::as_str);
    let message = format!(
        "{route} has no hostnames, and so answers for {names} on the listener {} of {}",
        listener.name,
        verdict.parent()
    );
    Some(Draft::new(Code::HostlessRoute, route.at, message).subject(format!("{route} {}", verdict.parent())))
}

/// A request goes to the most specific listener of its port, and then only to that listener's routes.
fn shadowed<'a>(listeners: &'a [Listener], verdict: &'a Verdict) -> impl Iterator<Item = Draft> + 'a {
    verdict.route.route.hostnames.iter().filter_map(move |name| {
        let attached = || verdict.listeners.iter().filter_map(|&index| listeners.get(index));
        let own = attached()
            .filter(|listener| listener.takes_all_for(&name.value))
            .max_by_key(|listener| listener.specificity())?;
        let rivals = listeners
            .iter()
            .filter(|rival| rival.port == own.port && rival.specificity() > own.specificity());
        let winner = rivals
            .filter(|rival| rival.takes_all_for(&name.value))
            .max_by_key(|rival| rival.specificity())?;
        let message = format!(
            "{} attaches to the listener {} of {}, and the more specific {} takes all requests for {}",
            verdict.route,
            own.name,
            verdict.parent(),
            winner.name,
            name.value
        );
        Some(Draft::new(Code::RouteShadowed, name.at, message))
    })
}
