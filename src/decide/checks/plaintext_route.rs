//! Routes that attach to our `http` listener without asking to, and so can outrank the redirect to HTTPS.

use crate::cluster::Role;
use crate::decide::context::Context;
use crate::decide::decision::{Decision, Verdict};
use crate::decide::gateway::Design;
use crate::decide::names;
use crate::decide::refusals::about_route_on;
use crate::decide::sites::Site;
use crate::findings::{Code, Draft};

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (gateway, design) in decision.accepted() {
        for verdict in &gateway.verdicts {
            drafts.extend(
                plaintext(design, verdict).map(|draft| about_route_on(cx, design, verdict.route, draft)),
            );
        }
    }
    for Site { route, gateway, .. } in &decision.outages.left_in_plain_text {
        let Some(design) = decision.design(*gateway) else { continue };
        let message = format!(
            "{route} is pinned to the plain port of {gateway}, so off the edge it is served in plain text only"
        );
        let help = "right after the move, fit the route again, or pin it to the HTTPS port";
        drafts.push(about_route_on(
            cx,
            design,
            route,
            Draft::new(Code::PlaintextRoute, route.at, message).help(help),
        ));
    }
}

fn plaintext(design: &Design, verdict: &Verdict) -> Option<Draft> {
    let (route, request) = (verdict.route, design.request);
    let is_on_http =
        verdict.attached(&design.listeners).any(|listener| listener.name == names::HTTP_LISTENER);
    let asked_for_it = route.references_to(request.id()).any(|reference| {
        reference.section_name() == Some(names::HTTP_LISTENER)
            || reference.port == Some(design.settings.ports.http)
    });
    // A challenge is meant to be answered in plain text.
    if !is_on_http || asked_for_it || route.route.role == Role::Challenge {
        return None;
    }
    // By the specification the redirect outranks a route without hostnames. On Traefik a longer path wins.
    let served =
        route.route.hostnames.first().map_or("its paths may be".into(), |name| format!("{} is", name.value));
    let message = format!(
        "{route} also attaches to the `http` listener of {}, so {served} served in plain text instead of \
         redirected",
        request.id()
    );
    Some(Draft::new(Code::PlaintextRoute, verdict.reference.at, message))
}
