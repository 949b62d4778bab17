//! Redirects that lead back to the same rule.

use crate::cluster::rules::{Redirect, Rule};
use crate::decide::serving::{Attachment, HeldListener, Loop, Routing};
use crate::findings::{Code, Draft};
use crate::kubernetes::Protocol;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    let redirecting = routing.attachments().iter().filter(|one| one.route().route.has_redirect());
    for attachment in redirecting.filter(|one| routing.gets_requests(one)) {
        let route = attachment.route();
        for Loop { index, rule, redirect, visits: [first, second] } in routing.loops(attachment) {
            let (first, second) = (first.to_string(), second.to_string());
            let message = if first == second {
                format!("{route} redirects {first} to that same address, without end")
            } else {
                format!(
                    "{route} redirects {first} to {second}, which leads back to the same rule, without end"
                )
            };
            let draft = Draft::new(Code::RedirectLoop, redirect.at, message)
                .help(advice(routing, attachment, rule, redirect))
                .subject(format!("{route} {index} {}", routing.entry.id))
                .breaks(attachment.shown_name());
            let draft = attachment.on.parent.about_route(routing.serving.cx(), route, draft);
            // A render does not answer for a route that is only in the cluster.
            let scope = draft.scope.clone().if_in_output(draft.scope.stops_render() && route.is_input());
            drafts.push(draft.stops(scope));
        }
    }
}

fn advice(routing: &Routing, attachment: &Attachment, rule: &Rule, redirect: &Redirect) -> String {
    let (parent, route) = (attachment.on.parent, &attachment.route().route);
    let only_switches = route.rules().iter().all(Rule::only_switches_to_https);
    let remove = if only_switches { "delete this route" } else { "remove this rule" };
    if !rule.only_switches_to_https() {
        return match (&redirect.path, &redirect.hostname) {
            (Some(_), _) => "match only the old path, with `type: Exact`, so that the new path goes to another rule".into(),
            (None, Some(_)) if route.hostnames.len() == 1 => "redirect to another hostname, or remove this rule".into(),
            (None, Some(_)) => "move this rule to a route of its own, whose hostnames leave out the name that it redirects to".into(),
            (None, None) => "remove this rule".into(),
        };
    }
    if routing.entry.is_edge {
        return format!(
            "{remove}, and redirect at the edge: TLS ends there, so every request arrives as plain HTTP"
        );
    }
    if parent.has_our_redirect(routing.serving.cx()) {
        let is_pinned = attachment.references().all(|one| one.port.is_some() || one.section.is_some());
        let port = attachment.on.listener.port;
        let pin = if only_switches || is_pinned {
            String::new()
        } else {
            format!(", and add `port: {port}` to the parentRef")
        };
        return format!("{remove}{pin}; the Gateway already redirects plain HTTP to HTTPS");
    }
    let takes_name = |held: &HeldListener| {
        held.listener.protocol == Protocol::Http
            && held.parent.id == parent.id
            && attachment.name().is_none_or(|name| held.listener.takes_all_for(name))
    };
    let plain = routing.entry.listeners().filter(takes_name).max_by_key(|held| held.listener.specificity());
    match plain.map(|held| held.listener.port) {
        None => format!("{remove}; no plain HTTP listener needs it"),
        Some(port) if only_switches => format!(
            "keep the route to plain HTTP: give it one parentRef, with `port: {port}` and no sectionName"
        ),
        Some(port) => format!(
            "move this rule to a route of its own whose parentRef has `port: {port}`, and give this route's parentRef `port: {}`",
            attachment.on.listener.port
        ),
    }
}
