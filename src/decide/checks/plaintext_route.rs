//! Routes that attach to a plain listener without asking to, and so can outrank its redirect to HTTPS.

use crate::cluster::rules::{Match, Rule, Scheme};
use crate::cluster::{Object, Role};
use crate::decide::serving::{Attachment, Routing, ServedName, Visit};
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Protocol, Socket};

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    let cx = routing.serving.cx();
    for held in routing.entry.listeners().filter(|held| held.listener.protocol == Protocol::Http) {
        let on_it = || routing.on(held).iter();
        let is_ours = held.parent.design().is_some() && held.has_our_redirect(cx);
        if !is_ours && !on_it().any(|one| redirects_to_https(one.route())) {
            continue;
        }
        for attachment in on_it().filter(|one| !has_asked_for_it(one)) {
            let found =
                if is_ours { beside_our_redirect(attachment) } else { over_a_redirect(routing, attachment) };
            drafts.extend(found.map(|draft| {
                refused_if_printed(
                    cx,
                    attachment.route(),
                    held.parent.about_route(cx, attachment.route(), draft),
                )
            }));
        }
    }
}

fn refused_if_printed(cx: Context, route: &Object, draft: Draft) -> Draft {
    if cx.prints(route) { draft.harms_if(true).stops(Scope::tenant(&route.namespace)) } else { draft }
}

pub fn check_moves_off_an_edge(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for ServedName { route, gateway, listener, .. } in &decision.outages.left_in_plain_text {
        let Some(design) = decision.design(*gateway) else { continue };
        let message = format!(
            "{route} names the plain port of {gateway}, so once that Gateway leaves its edge class, the route is served in plain text only"
        );
        let help = format!(
            "first give the route two parentRefs in place of that one: one with `sectionName: {}` for now, and one with `port: {}` for after the move",
            listener.name, design.settings.ports.https
        );
        drafts.push(design.about_route(
            cx,
            route,
            Draft::new(Code::PlaintextRoute, route.at, message).help(help).harms_if(true),
        ));
    }
}

fn redirects_to_https(route: &Object) -> bool {
    route.route.rules().iter().any(Rule::only_switches_to_https)
}

fn has_asked_for_it(attachment: &Attachment) -> bool {
    attachment.references().any(|reference| reference.section.is_some() || reference.port.is_some())
}

/// The matches whose requests reach a backend. A challenge is meant to be answered in plain text, and a
/// match that an earlier redirect has too is never reached.
fn served_matches(route: &Object) -> impl Iterator<Item = &Match> {
    let rules = route.route.rules();
    let is_redirected = move |index: usize, matched: &Match| {
        rules
            .iter()
            .take(index)
            .any(|earlier| earlier.redirect.is_some() && earlier.matches().contains(matched))
    };
    let serves = move |rule: &Rule| {
        rule.redirect.is_none() && !rule.answers_challenges() && route.route.role != Role::Challenge
    };
    rules.iter().enumerate().filter(move |(_, rule)| serves(rule)).flat_map(move |(index, rule)| {
        rule.matches().iter().filter(move |matched| !is_redirected(index, matched))
    })
}

/// By the specification our redirect outranks a route without hostnames. On Traefik a longer path wins, so
/// every route is reported.
fn beside_our_redirect(attachment: &Attachment) -> Option<Draft> {
    let (route, design) = (attachment.route(), attachment.on.parent.design()?);
    served_matches(route).next()?;
    let served =
        route.route.hostnames.first().map_or("its paths may be".into(), |name| format!("{} is", name.value));
    let message = format!(
        "{route} also attaches to the `{}` listener of {}, so {served} served in plain text instead of \
         redirected",
        design.http_listener(),
        design.request.id()
    );
    let (draft, port) =
        (Draft::new(Code::PlaintextRoute, attachment.reference_at(), message), design.settings.ports.https);
    // A fleet can have this finding for each of its routes, so they share the catalogue's help where it fits.
    if port == Scheme::Https.well_known_port() && !redirects_to_https(route) {
        return Some(draft);
    }
    let help = format!(
        "{}, or set tenantgate.fitRoutes and install the route's release with tenantgate as its post-renderer",
        advice(attachment, port)
    );
    Some(draft.help(help))
}

fn over_a_redirect(routing: &Routing, attachment: &Attachment) -> Option<Draft> {
    let route = attachment.route();
    let help = match attachment.tls_listener() {
        _ if !routing.gets_requests(attachment) => return None,
        Some(secure) => advice(attachment, secure.port),
        // With no HTTPS listener for the name, plain HTTP is the only way to serve it.
        None => {
            let secure = routing
                .entry
                .listener_for(Socket::tcp(routing.answers.port_for(Scheme::Https)?), attachment.name())?;
            format!("let the route attach to {secure}, and {}", advice(attachment, secure.listener.port))
        }
    };
    let (visit, redirect) = served_matches(route).find_map(|matched| {
        let visit = Visit::to(attachment, matched);
        let winner = routing.answers.winner(&visit).flatten();
        winner.filter(|winner| std::ptr::eq(winner.route, route) && winner.rule.redirect.is_none())?;
        // A route that redirects some paths itself has chosen to serve the others.
        let redirect = routing.answers.redirect_to_https(&visit)?.route;
        (!std::ptr::eq(redirect, route)).then_some((visit, redirect))
    })?;
    let message = format!(
        "{route} also attaches to {}, and outranks the redirect of {redirect} there, so {visit} is served in plain text",
        attachment.on
    );
    let draft = Draft::new(Code::PlaintextRoute, attachment.reference_at(), message);
    Some(draft.help(help).subject(format!("{route} {}", routing.entry.id)))
}

fn advice(attachment: &Attachment, https_port: u16) -> String {
    // On the HTTPS listener alone, a redirect to HTTPS would do nothing but loop.
    let first = if redirects_to_https(attachment.route()) {
        "remove the route's own redirect to HTTPS, and "
    } else {
        ""
    };
    format!("{first}add `port: {https_port}` to the parentRef")
}
