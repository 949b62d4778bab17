//! Listeners that cannot serve, because another has their port or their hostname.

use super::flaws;
use crate::cluster::Object;
use crate::cluster::references::Need;
use crate::decide::serving::{Attachment, Flaw, HeldListener, Parent, Presence, Routing, Serving};
use crate::decide::{Context, Decision, Design, Purpose};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, Listener, ParentKind, annotations};
use crate::text::quote;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for (held, conflict) in routing.entry.conflicts() {
        let message = format!("{held} conflicts with {} ({})", conflict.rival, conflict.clash.reason());
        // The route may also be on the listener that takes these requests.
        let is_cut_off = |one: &&Attachment| {
            let winner = routing.entry.listener_for(held.listener.socket(), one.name());
            !winner.is_some_and(|on| routing.serving.world.attaches(one.route(), on.parent, on.listener))
        };
        let hostnames = routing.on(held).iter().filter(is_cut_off).filter_map(Attachment::shown_name);
        let draft = Draft::new(Code::ListenerConflict, held.parent.at(), message).breaks(hostnames);
        drafts.push(match held.parent.design() {
            _ if conflict.is_between_gateways => held.parent.about(between_gateways(routing, held, draft)),
            Some(design) => held.parent.about(on_our_gateway(design, held.listener, draft)),
            None if held.parent.id.kind == ParentKind::Gateway => {
                about(held.parent, draft.help("remove one of the two, or give it another port or hostname"))
            }
            None => about(held.parent, draft),
        });
    }
}

fn between_gateways(routing: &Routing, held: HeldListener, mut draft: Draft) -> Draft {
    let class = routing.entry.class().unwrap_or_default();
    draft.message += &format!(", because one proxy serves all Gateways of the class {}", quote(class));
    match held.parent.design() {
        Some(design)
            if held.is_derived() && held.listener.hostname.is_none() && !design.settings.merges_gateways =>
        {
            let help = format!(
                "set `tenantgate.classes.{class}.mergeGateways: true`, so that each Gateway's plain listeners get its own domains"
            );
            draft.help(help).harms_if(true)
        }
        _ => draft.help("give each of the two listeners a hostname or a port of its own"),
    }
}

/// A domain can have the very name of a passthrough service. Both listeners then share one finding.
fn on_our_gateway(design: &Design, listener: &Listener, draft: Draft) -> Draft {
    let Some((service, name)) =
        design.passthrough.iter().find(|(_, name)| listener.hostname.as_ref() == Some(name))
    else {
        return draft;
    };
    let help = format!("take {name} out of the tenant's domains, or drop the passthrough service {service}");
    draft.help(help).subject(format!("{} {name}", design.request.id()))
}

pub fn check_sets(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for set in
        decision.after.parents().filter(|one| one.id.kind == ParentKind::ListenerSet && !one.is_missing())
    {
        let not_admitted = (!set.is_admitted).then(|| not_admitted(&decision.after, set));
        drafts.extend(
            not_admitted
                .or_else(|| Some(against_live_gateway(cx, decision, set)?.only_warns_if(true)))
                .map(|draft| about(set, draft)),
        );
    }
}

fn not_admitted(serving: &Serving, set: &Parent) -> Draft {
    let references = set.object().map(Object::references).unwrap_or_default();
    if let Some(parent) =
        references.iter().find(|one| one.need == Need::Parent).filter(|_| !serving.has(set.gateway))
        && let Presence::Absent(absence) = serving.world.find(set.into(), Need::Parent, set.gateway.into())
    {
        return flaws::finding(set.id.into(), parent, &Flaw::Missing(absence), "its listeners serve nothing");
    }
    let message = format!("the Gateway {} does not admit the ListenerSet {}", set.gateway, set.id);
    let draft = Draft::new(Code::ListenerSetNotAllowed, set.at(), message);
    match serving.parent(set.gateway).and_then(Parent::design) {
        Some(design) if !design.settings.has_listener_sets => draft
            .help(format!("set `tenantgate.classes.{}.listenerSets: true` in the values", design.class.name)),
        Some(_) => draft.help("make the set's namespace a tenant that inherits this Gateway"),
        None => draft,
    }
}

/// A render answers for the sets in its output, and never for a hand-written Gateway.
fn about(parent: &Parent, draft: Draft) -> Draft {
    let is_in_output = parent.is_input() && parent.id.kind == ParentKind::ListenerSet;
    parent.about(draft).stops(Scope::tenant(parent.id.namespace).if_in_output(is_in_output))
}

/// What keeps a set from working until our Gateway is rendered again.
fn against_live_gateway(cx: Context, decision: &Decision, set: &Parent) -> Option<Draft> {
    let (id, gateway) = (set.id, set.gateway);
    let design = decision.design(gateway)?;
    // The Gateway hands its listeners to a set for a tenant in the very render that writes that set.
    if design.request.is_rendered && cx.purpose != Purpose::Report || set.design().is_some() {
        return None;
    }
    let live = cx.cluster.inventory.live(Kind::Gateway, gateway.namespace, gateway.name)?;
    if !decision.after.world.selects(&live.set_namespaces()?, gateway, id.namespace) {
        let message = format!("the live Gateway {gateway} does not admit the ListenerSet {id} yet");
        return Some(
            Draft::new(Code::ListenerSetNotAllowed, set.at(), message).help("render the Gateway again first"),
        );
    }
    let is_on_gateway = |listener: &&Listener| {
        let name = listener.hostname.as_ref().map(|name| name.as_str());
        let mut own = live.body.listeners().iter();
        own.any(|own| own.hostname.text() == name && own.has_port(listener.port))
    };
    let name = set.usable_listeners().find(is_on_gateway)?.hostname.as_ref()?;
    let message = format!(
        "the live Gateway {gateway} has a listener for {name}, which outranks the ListenerSet {id} until \
         the Gateway is rendered again"
    );
    let help =
        format!("to keep the site up, annotate the route {}: moving until then", annotations::LISTENER_SET);
    Some(Draft::new(Code::ListenerConflict, set.at(), message).help(help))
}
