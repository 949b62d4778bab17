//! Where the class names in the values disagree with the GatewayClasses that the cluster has.

use crate::cluster::Object;
use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Feature, Kind, Listener, Support};
use crate::text::{join_some, near_miss, nearest, quote};
use crate::yaml::Located;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    unknown_class_settings(cx, drafts);
    classes_not_installed(cx, decision, drafts);
    cilium_as_edge_class(cx, decision, drafts);
    for entry in &cx.platform.classes.edge {
        drafts.extend(unknown_edge_class(cx, entry));
    }
}

fn installed_names<'a>(cx: Context<'a>) -> impl Iterator<Item = &'a str> {
    cx.cluster.inventory.of_kind(Kind::GatewayClass).iter().map(|class| class.name.as_str())
}

/// Without any GatewayClass in the input or the state, nothing is known about what is installed.
fn knows_classes(cx: Context) -> bool {
    installed_names(cx).next().is_some()
}

fn allowed_names<'a>(cx: Context<'a>) -> Vec<&'a str> {
    cx.class_rule().all().iter().map(|class| class.value.as_str()).collect()
}

fn unknown_class_settings(cx: Context, drafts: &mut Vec<Draft>) {
    let allowed = allowed_names(cx);
    for (name, settings) in &cx.platform.classes.configured {
        if !allowed.contains(&name.as_str())
            && let Some(meant) = near_miss(name, allowed.iter().copied())
        {
            let message =
                format!("tenantgate.classes has settings for {name}, a class that no tenant may name");
            drafts.push(
                Draft::new(Code::UnknownKey, settings.at, message).help(format!("did you mean {meant}?")),
            );
        }
    }
}

fn classes_not_installed(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if !knows_classes(cx) {
        return;
    }
    for class in cx.class_rule().all().into_iter().filter(|class| installed(cx, &class.value).is_none()) {
        let designs = Vec::from_iter(decision.designs().filter(|design| design.class.name == class.value));
        let users = join_some(designs.iter().map(|design| &design.request.namespace));
        let effect = if users.is_empty() {
            String::new()
        } else {
            format!(", so nothing will serve {users} (GatewayNotAccepted)")
        };
        let message = format!(
            "the class {} is not installed{effect}; installed: {}",
            quote(&class.value),
            join_some(installed_names(cx))
        );
        let draft =
            suggest(Draft::new(Code::ClassNotInstalled, class.at, message), class, installed_names(cx));
        // A class that the input lacks may be installed by something else.
        if cx.cluster.inventory.all_live(Kind::GatewayClass).next().is_some() {
            drafts.extend(designs.iter().map(|design| design.request.about(draft.clone().harms_if(true))));
        }
        drafts.push(draft.only_warns_if(true));
    }
}

fn unknown_edge_class(cx: Context, entry: &Located) -> Option<Draft> {
    let (candidates, problem) = if knows_classes(cx) {
        (installed_names(cx).collect(), "not installed")
    } else {
        (allowed_names(cx), "neither the default nor selectable")
    };
    if candidates.contains(&entry.value.as_str()) {
        return None;
    }
    let message =
        format!("the edge class {} is {problem}, so no tenant's TLS ends at its edge", quote(&entry.value));
    Some(suggest(Draft::new(Code::EdgeClassUnknown, entry.at, message), entry, candidates.into_iter()))
}

fn cilium_as_edge_class(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for entry in cx.platform.classes.edge.iter().filter(|entry| cx.controller(&entry.value).is_cilium()) {
        let message = format!(
            "{} is Cilium's and is listed as an edge class, so its Gateways serve plain HTTP on a public address",
            quote(&entry.value)
        );
        let draft = Draft::new(Code::EdgeClassTerminatesLocally, entry.at, message);
        for Design { request, .. } in decision.designs().filter(|design| design.class.name == entry.value) {
            // Cozystack renders such a Gateway, so for its tenants we refuse only to take TLS away.
            let has_tls = cx
                .cluster
                .earlier_gateways(request)
                .any(|earlier| earlier.listener_secrets().next().is_some());
            drafts.push(request.about(
                draft.clone().harms_if(has_tls || cx.platform.registry.get(&request.namespace).is_some()),
            ));
        }
        drafts.push(draft.only_warns_if(true));
    }
}

pub fn check_tls_routes(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let Some(class) = installed(cx, &design.class.name).filter(|_| lacks_tls_routes(cx, design)) else {
        return;
    };
    let message = format!(
        "the class {} does not list TLSRoute in its supported features, so nothing serves passthrough \
         listeners on it (GatewayClassUnsupported)",
        quote(&class.name)
    );
    drafts.push(class.apply_allow(Draft::new(Code::ClassLacksTlsroute, class.at, message).harms_if(true)));
}

/// Adds the candidate that the class's name is probably a slip for.
fn suggest<'a>(draft: Draft, class: &Located, candidates: impl Iterator<Item = &'a str>) -> Draft {
    let draft = draft.subject(class.value.to_string());
    match nearest(&class.value, candidates) {
        Some(meant) => draft.did_you_mean(meant),
        None => draft,
    }
}

fn installed<'a>(cx: Context<'a>, class: &str) -> Option<&'a Object> {
    cx.cluster.inventory.get(Kind::GatewayClass, "", class)
}

fn lacks_tls_routes(cx: Context, design: &Design) -> bool {
    design.listeners.iter().any(Listener::passes_tls_through)
        && cx.support_for(&design.class.name, Feature::Passthrough) == Support::Lacks
}

/// The reason in the status of a Gateway that would not become ready. It assumes that GatewayClasses are known.
pub fn unready_reason(cx: Context, design: &Design) -> Option<&'static str> {
    match installed(cx, &design.class.name) {
        None => Some("GatewayNotAccepted"),
        Some(_) => lacks_tls_routes(cx, design).then_some("GatewayClassUnsupported"),
    }
}
