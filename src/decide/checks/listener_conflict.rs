//! Listeners that cannot serve, because another has their port or their hostname.

use crate::decide::context::{Context, Purpose};
use crate::decide::decision::{Decision, ListenerConflict, OtherParent};
use crate::decide::design::Design;
use crate::decide::names;
use crate::decide::tenancy::member_label_after_render;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, Listener, ParentKind, annotations};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (_, design) in decision.accepted() {
        drafts.extend(passed_through_and_terminated(design).map(|draft| design.request.about(draft)));
    }
    for parent in &decision.others {
        // A render answers for the sets in its output, and never for a hand-written Gateway.
        let is_in_output =
            parent.object.is_none_or(|object| object.is_input() && object.kind == Kind::ListenerSet);
        let scope = Scope::tenant(parent.id.namespace).if_in_output(is_in_output);
        for draft in after_render(parent).chain(against_live_gateway(cx, decision, parent)) {
            let draft = draft.stops(scope.clone());
            drafts.push(match parent.object {
                Some(object) => object.apply_allow(draft),
                None => draft,
            });
        }
    }
}

/// A domain can have the very name of a passthrough service. No other two of our listeners can conflict.
fn passed_through_and_terminated<'a>(design: &'a Design) -> impl Iterator<Item = Draft> + 'a {
    let ends_tls = design.listeners.iter().filter(|listener| listener.certificate.is_some());
    let derived = ends_tls.filter(|listener| design.as_stated(listener).is_none());
    derived.filter_map(|listener| {
        let (service, name) = design.passthrough.iter().find(|(_, name)| listener.hostname.as_ref() == Some(name))?;
        let message = format!(
            "the listeners {} and {} of the Gateway {} both have {name} on port {}, so neither serves it (HostnameConflict)",
            listener.name,
            names::passthrough_listener(service),
            design.request.id(),
            listener.port
        );
        let help = format!("take {name} out of the tenant's domains, or drop the passthrough service {service}");
        Some(Draft::new(Code::ListenerConflict, design.request.at(), message).help(help))
    })
}

fn after_render<'a>(parent: &'a OtherParent) -> impl Iterator<Item = Draft> + 'a {
    let (id, kind) = (parent.id, parent.id.kind.kind());
    let conflict = move |ListenerConflict { listener, reason, rival }: &ListenerConflict| {
        let message = format!(
            "the listener {:.253} of the {kind} {id} conflicts with {rival} ({reason})",
            listener.as_str()
        );
        Draft::new(Code::ListenerConflict, parent.at, message)
    };
    let not_admitted = (!parent.is_admitted).then(|| {
        let message = format!("the Gateway {} does not admit the ListenerSet {id}", parent.gateway());
        Draft::new(Code::ListenerSetNotAllowed, parent.at, message)
    });
    parent.conflicts.iter().map(conflict).chain(not_admitted)
}

/// What keeps a set from working until our Gateway is rendered again.
fn against_live_gateway(cx: Context, decision: &Decision, set: &OtherParent) -> Option<Draft> {
    let (id, gateway) = (set.id, set.gateway());
    let design = decision.design(gateway)?;
    let is_rendered_now = design.request.is_rendered && cx.purpose != Purpose::Report;
    if id.kind != ParentKind::ListenerSet || !set.is_admitted || is_rendered_now {
        return None;
    }
    let live = cx.cluster.inventory.live(Kind::Gateway, gateway.namespace, gateway.name)?;
    if !live
        .set_namespaces()?
        .selects(|key| member_label_after_render(cx, decision, design, id.namespace, key))
    {
        let message = format!("the live Gateway {gateway} does not admit the ListenerSet {id} yet");
        return Some(
            Draft::new(Code::ListenerSetNotAllowed, set.at, message).help("render the Gateway again first"),
        );
    }
    let is_on_gateway = |listener: &&Listener| {
        let name = listener.hostname.as_ref().map(|name| name.as_str());
        let mut own = live.body.listeners().iter();
        own.any(|own| own.hostname.text() == name && own.has_port(listener.port))
    };
    let name = set.listeners.iter().find(is_on_gateway)?.hostname.as_ref()?;
    let message = format!(
        "the live Gateway {gateway} has a listener for {name}, which outranks the ListenerSet {id} until \
         the Gateway is rendered again"
    );
    let help =
        format!("to keep the site up, annotate the route {}: moving until then", annotations::LISTENER_SET);
    Some(Draft::new(Code::ListenerConflict, set.at, message).help(help))
}
