//! The references of routes, Gateways and policies that lead nowhere. Those to a route's Gateways, to a listener's
//! Secrets and to issuers have checks of their own, which say more of the cause.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::flaws::{carries_requests, finding};
use crate::cluster::references::{Need, Reference};
use crate::cluster::{Author, Object, Policy, PolicyId};
use crate::decide::serving::{
    Evidence, Flaw, Resolution, Routing, Serving, has_wrong_type, judged_references,
};
use crate::decide::{Context, Decision, Purpose};
use crate::findings::{Draft, Scope};
use crate::kubernetes::{Kind, Protocol};

pub fn check_routes(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let serving = &decision.after;
    // The backends of a converted route are reported at its Ingress.
    for route in cx.cluster.inventory.routes().filter(|route| !route.comes_from_an_ingress()) {
        for reference in judged_references(route) {
            let Some(flaw) = serving.flaw_of(route.into(), reference) else { continue };
            let still_serves = reference.need == Need::Mirror && !fails_without_mirror(serving, route);
            let effect = match reference.need {
                _ if still_serves => "nothing is mirrored",
                Need::Parent => "it gets no requests there",
                Need::Backend if carries_requests(route.id()) => "the requests for that backend get a 500",
                Need::Backend => "the connections to that backend fail",
                _ => "the requests of that rule get a 500",
            };
            let hostnames = if still_serves { Vec::new() } else { serving.users().of_route(route) };
            let draft = finding(route.id(), reference, &flaw, effect).breaks(hostnames);
            drafts.push(cx.blame(Author::Object(route), draft).stops(reports_only(&route.namespace)));
        }
    }
}

fn reports_only(namespace: &str) -> Scope {
    Scope::tenant(namespace).if_in_output(false)
}

fn fails_without_mirror(serving: &Serving, route: &Object) -> bool {
    let mut classes =
        route.parents().filter_map(|(id, _)| serving.entry_point(serving.parent(id)?.gateway)?.class());
    classes.any(|class| serving.cx().controller(class).fails_without_mirror)
}

/// A ListenerSet whose parent has a wrong type is on no Gateway, so no other check sees it.
pub fn check_sets(cx: Context, _: &Decision, drafts: &mut Vec<Draft>) {
    for set in
        cx.cluster.inventory.of_kind(Kind::ListenerSet).iter().filter(|set| set.gateway_of_set().is_none())
    {
        for parent in set.references().iter().filter(|one| one.need == Need::Parent && has_wrong_type(one)) {
            let draft = finding(set.id(), parent, &Flaw::WrongType, "its listeners serve nothing");
            drafts.push(set.apply_allow(draft).stops(reports_only(&set.namespace)));
        }
    }
}

pub fn check_gateway(routing: &Routing, drafts: &mut Vec<Draft>) {
    let Some(gateway) = routing.entry.gateway() else { return };
    for (reference, flaw) in &routing.unmet_needs {
        let (effect, is_hit): (_, fn(Protocol) -> bool) = match reference.need {
            Need::Class => ("no controller runs it", |_| true),
            Need::ClientCa => ("its HTTPS listeners serve nothing", |protocol| protocol == Protocol::Https),
            _ => ("a backend that asks for a certificate refuses it", |_| false),
        };
        let hit = routing.entry.listeners().filter(|held| is_hit(held.listener.protocol));
        let draft = finding(gateway.id.into(), reference, flaw, effect)
            .breaks(hit.flat_map(|held| routing.names_on(held)));
        // A Gateway that was left in the cluster, and that no route uses, fails no request.
        drafts.push(
            gateway.about(draft.only_warns_if(!gateway.is_input() && routing.attachments().is_empty())),
        );
    }
}

pub fn check_policies(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    // A render reads no Service, and `policy-detached` guards what it changes.
    if cx.purpose != Purpose::Report {
        return;
    }
    let serving = &decision.after;
    let hostnames = LazyCell::new(|| hostnames_of_policies(serving));
    for policy in serving.world.all_policies() {
        let mut found = missing_targets(decision, policy);
        for reference in policy.references.iter().filter(|one| one.need != Need::PolicyTarget) {
            if let Some(flaw) = serving.flaw_of(policy.into(), reference) {
                let draft = finding(policy.as_id(), reference, &flaw, "the requests that it applies to fail");
                found.push(draft.breaks(hostnames.get(&policy.id).into_iter().flatten().copied()));
            }
        }
        for mut draft in found {
            draft.is_allowed_there = policy.allowed.contains(&draft.code);
            drafts.push(draft.stops(reports_only(&policy.id.namespace)));
        }
    }
}

/// A policy may name both the old and the new target while a move or a renaming is under way. So one that applies to
/// something is reported only for a target that looks misspelt.
fn missing_targets(decision: &Decision, policy: &Policy) -> Vec<Draft> {
    let targets = Vec::from_iter(policy.references.iter().filter(|one| one.need == Need::PolicyTarget));
    let flaws = Vec::from_iter(
        targets.iter().filter_map(|&one| Some((one, decision.after.flaw_of(policy.into(), one)?))),
    );
    let applies_to_nothing = flaws.len() == targets.len() && policy.targets.len() <= targets.len();
    let looks_misspelt = |flaw: &Flaw| match flaw {
        Flaw::Missing(absence) => {
            let is_a_target = |meant| targets.iter().any(|one| one.target(&policy.id.namespace) == meant);
            absence.evidence == Evidence::Replaced
                || absence.meant.as_ref().is_some_and(|meant| !is_a_target(meant.id()))
        }
        other => matches!(other, Flaw::WrongType | Flaw::OutOfReach),
    };
    // If the render or the change takes the target of a live policy away, `policy-detached` tells what that exposes.
    let is_left_behind = |reference: &Reference| {
        !policy.is_input() && matches!(decision.now.resolve(policy.into(), reference), Resolution::Found)
    };
    let reported = flaws.iter().filter(|(reference, flaw)| {
        (applies_to_nothing || looks_misspelt(flaw)) && !is_left_behind(reference)
    });
    let draft = |(reference, flaw): &(&Reference, Flaw)| {
        let effect = if applies_to_nothing { "it applies to nothing" } else { "it does not apply there" };
        let may_be_left_over =
            !policy.is_input() && matches!(flaw, Flaw::Missing(_)) && !looks_misspelt(flaw);
        finding(policy.as_id(), reference, flaw, effect).only_warns_if(may_be_left_over)
    };
    reported.map(draft).collect()
}

fn hostnames_of_policies<'a>(serving: &'a Serving<'a>) -> HashMap<&'a PolicyId, Vec<&'a str>> {
    let mut all: HashMap<_, Vec<_>> = HashMap::new();
    for routing in serving.routings() {
        for attachment in routing.reached() {
            let of_listener =
                serving.policies_of_listener(attachment.on.parent, &attachment.on.listener.name);
            for aim in of_listener.into_iter().chain(serving.policies_of_route(attachment.route())) {
                all.entry(&aim.policy.id).or_default().extend(attachment.shown_name());
            }
        }
    }
    all
}
