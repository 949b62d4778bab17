//! What is amiss with one Gateway as a whole.

use super::classes::has_cilium_controller;
use crate::decide::{Context, Design, Labels, Listener, SHIPPED_SERVICES};
use crate::findings::{Code, Draft};
use crate::fleet::{AttachBy, Kind, Object, ParentRef};
use crate::text::{join, join_some, quote, shell_word};
use crate::values::Key;
use crate::{marks, names};

pub fn check(cx: Context, design: &Design, labels: &Labels) -> Vec<Draft> {
    let request = design.request;
    let mut drafts = Vec::new();
    if cx.values.is_publisher(&request.namespace) && request.name == names::TENANT_GATEWAY {
        drafts.extend(unpublished_endpoints(cx, design));
        drafts.extend(solver_pins(cx, design));
    }
    drafts.extend(overridden_mode(design));
    drafts.extend(overlap(cx, design));
    drafts.extend(children_outside(cx, design));
    drafts.extend(unlabelled_namespaces(cx, design, labels));
    drafts.extend(dropped_listeners(cx, design));
    if design.mode.is_http01() && design.certificates.is_empty() {
        let message = format!(
            "the Gateway {} has no HTTPS listener: under http01 it needs a route or a declared hostname",
            request.id()
        );
        drafts.push(Draft::new(Code::NoHostnames, request.lead.at, message));
    }
    drafts
}

fn unpublished_endpoints(cx: Context, design: &Design) -> Option<Draft> {
    let lost = SHIPPED_SERVICES.iter().filter(|service| cx.values.lists(Key::Exposed, service));
    let lost = join(lost.map(|service| format!("{service}.{}", design.apex)));
    (design.mode.is_edge() && cx.values.flag(Key::Enabled) && !lost.is_empty()).then(|| {
        let message = format!(
            "the publishing tenant {} is on the edge class {}, which has no passthrough, so these are not served: {lost}",
            design.request.namespace,
            quote(&design.class.name)
        );
        Draft::new(Code::EndpointUnpublished, design.class.at, message).subject(lost)
    })
}

fn solver_pins(cx: Context, design: &Design) -> Vec<Draft> {
    let request = design.request;
    let mut drafts = Vec::new();
    for issuer in cx.fleet.inventory.of_kind(Kind::ClusterIssuer).iter().filter(|issuer| !issuer.is_ours()) {
        let solvers = issuer.spec("acme").get("solvers").items().iter();
        let parents = solvers
            .flat_map(|solver| solver.path("http01.gatewayHTTPRoute.parentRefs").items())
            .filter_map(ParentRef::read);
        for parent in parents
            .filter(|parent| parent.gateway(issuer) == (request.namespace.as_str(), request.name.as_str()))
        {
            if let Some(section) = parent
                .section
                .filter(|section| design.listeners.iter().all(|listener| listener.name != section.value))
            {
                let message = format!(
                    "{issuer} pins its HTTP-01 solver to the listener {}, which {} lacks",
                    quote(&section.value),
                    request.id()
                );
                drafts.push(issuer.filter(Draft::new(Code::SolverPinMismatch, section.at, message)));
            }
        }
    }
    drafts
}

fn overridden_mode(design: &Design) -> Option<Draft> {
    let written = design.request.written_mode().filter(|written| written.value != design.mode.name())?;
    let message = format!(
        "{} states certMode {}, and its class and the values give {}",
        design.request.id(),
        quote(&written.value),
        design.mode.name()
    );
    Some(Draft::new(Code::CertModeOverridden, written.at, message))
}

fn overlap(cx: Context, design: &Design) -> Option<Draft> {
    let is_cilium = design.class.is_named_cilium() || has_cilium_controller(cx, &design.class.name);
    (is_cilium && design.mode.uses_wildcard() && !design.passthrough.is_empty()).then(|| {
        let message = format!(
            "on the class {}, {} terminates {} and passes {} through on the same port, which Cilium rejects from 1.19.6",
            quote(&design.class.name),
            design.request.id(),
            design.apex.wildcard(),
            join_some(design.passthrough.iter().map(|(_, hostname)| hostname))
        );
        Draft::new(Code::PassthroughOverlapsWildcard, design.request.lead.at, message).subject(design.request.id())
    })
}

fn children_outside(cx: Context, design: &Design) -> Vec<Draft> {
    let outside = |heir: &crate::fleet::Tenant| {
        let apex = heir.apex.as_ref().filter(|apex| !apex.value.is_within(&design.apex))?;
        // Those below it lie outside for the same reason.
        let parent = heir
            .parent
            .as_ref()
            .and_then(|parent| cx.fleet.tree.get(parent))
            .and_then(|parent| parent.hostname());
        if parent.is_some_and(|parent| apex.value.is_within(parent) && !parent.is_within(&design.apex)) {
            return None;
        }
        let message = format!(
            "{} inherits the Gateway {}, and its apex {} lies outside {}",
            heir.namespace,
            design.request.id(),
            apex.value,
            design.apex
        );
        let mut draft = heir.source?.filter(Draft::new(Code::ChildApexOutside, apex.at, message));
        draft.culprit = Some(heir.namespace.clone());
        Some(draft)
    };
    cx.fleet.tree.heirs_of(&design.request.namespace).filter_map(outside).collect()
}

fn unlabelled_namespaces(cx: Context, design: &Design, labels: &Labels) -> Vec<Draft> {
    let (inventory, request) = (&cx.fleet.inventory, design.request);
    let unlabelled = design
        .members
        .keys()
        .filter(|name| request.attach_by == AttachBy::Label && !labels.admits(inventory, design, name));
    let draft = |namespace: &Object| {
        let label = format!("{}={}", marks::NAMESPACE_GATEWAY, request.namespace);
        let message =
            format!("{namespace} lacks the label {label}, so its routes do not attach to {}", request.id());
        let command = format!(
            "kubectl label --overwrite namespace {} {}",
            shell_word(&namespace.name),
            shell_word(&label)
        );
        namespace.filter(Draft::new(Code::NamespaceNotLabelled, namespace.at, message).command(command))
    };
    unlabelled.filter_map(|name| inventory.namespace(name)).map(draft).collect()
}

fn dropped_listeners(cx: Context, design: &Design) -> Option<Draft> {
    let request = design.request;
    let earlier = request
        .form(Kind::Gateway)
        .into_iter()
        .chain(cx.fleet.inventory.live_gateway(&request.namespace, &request.name));
    let names = earlier
        .filter(|gateway| mode_of(gateway) == Some(design.mode.name()))
        .flat_map(|gateway| gateway.spec("listeners").items());
    let dropped = names
        .filter_map(|listener| Some((listener.get("name").located()?, listener.get("hostname").as_str())));
    let dropped: indexmap::IndexMap<_, _> = dropped
        .filter(|(name, _)| design.listeners.iter().all(|listener| listener.name != name.value))
        .map(|(name, hostname)| (name.value, (name.at, hostname)))
        .collect();
    let (at, _) = *dropped.first()?.1;
    let described = dropped
        .iter()
        .map(|(name, (_, hostname))| format!("{name:.253} ({:.253})", hostname.unwrap_or("any hostname")));
    let message = format!(
        "the Gateway {} stays in {} and loses listeners: {}",
        request.id(),
        design.mode.name(),
        join_some(described)
    );
    Some(Draft::new(Code::ListenerDropped, at, message))
}

/// The mode that an existing Gateway was rendered in. Cozystack's do not record it.
fn mode_of(gateway: &Object) -> Option<&str> {
    gateway.annotation(marks::CERT_MODE).as_str().or_else(|| {
        let listener = |name| {
            gateway
                .spec("listeners")
                .items()
                .iter()
                .find(|listener| listener.get("name").as_str() == Some(name))
        };
        let secret = listener("https")
            .and_then(|listener| listener.path("tls.certificateRefs").items().first()?.get("name").as_str());
        gateway.is_managed().then_some(match secret {
            Some(secret) if secret == names::wildcard_certificate(&gateway.name) => "dns01",
            Some(_) => "existingSecret",
            None if listener("edge").is_some() => "edge",
            None => listener(Listener::HTTP).map(|_| "http01")?,
        })
    })
}
