//! Redirects that lead back to the same rule.

use crate::cluster::rules::{Redirect, Rule};
use crate::decide::context::Context;
use crate::decide::following::{Attachment, Following, HeldListener, RoutedGateway, Visit};
use crate::findings::{Code, Draft};
use crate::kubernetes::Protocol;

/// Browsers give up after this many redirects.
const MOST_REDIRECTS: usize = 20;

pub fn check<'a>(following: &Following<'a>, gateway: &RoutedGateway<'a>, drafts: &mut Vec<Draft>) {
    let cx = following.cx;
    let redirecting = gateway.attachments().iter().filter(|one| one.route().route.has_redirect());
    for attachment in redirecting.filter(|one| gateway.gets_requests(one)) {
        let route = attachment.route();
        for (index, rule) in route.route.rules().iter().enumerate() {
            let Some(redirect) = &rule.redirect else { continue };
            let mut visits = rule.matches().iter().map(|matched| attachment.visit(matched));
            let Some((first, second)) = visits.find_map(|visit| endless(cx, gateway, rule, visit)) else {
                continue;
            };
            let (first, second) = (first.to_string(), second.to_string());
            let message = if first == second {
                format!("{route} redirects {first} to that same address, without end")
            } else {
                format!(
                    "{route} redirects {first} to {second}, which leads back to the same rule, without end"
                )
            };
            let draft = Draft::new(Code::RedirectLoop, redirect.at, message)
                .help(advice(cx, gateway, attachment, rule, redirect))
                .subject(format!("{route} {index} {}", gateway.id))
                .breaks([attachment.shown_name()]);
            let draft = attachment.on.holder.about_route(cx, route, draft);
            // A render does not answer for a route that is only in the cluster.
            let scope = draft.scope.clone().if_in_output(draft.scope.stops_render() && route.is_input());
            drafts.push(draft.stops(scope));
        }
    }
}

/// The first two requests, if `rule` answers the first, comes up again on that listener, and the
/// redirects go on until the browser gives up.
fn endless<'a>(
    cx: Context<'a>,
    gateway: &RoutedGateway<'a>,
    rule: &Rule,
    first: Visit<'a>,
) -> Option<(Visit<'a>, Visit<'a>)> {
    let (answer, second) = gateway.redirected(cx, &first)?;
    answer.filter(|answer| answer.is_by(rule))?;
    let (mut visit, mut comes_back) = (second.clone(), false);
    for _ in 1..MOST_REDIRECTS {
        let (answer, next) = gateway.redirected(cx, &visit)?;
        comes_back |= visit.on.is(first.on) && answer.is_some_and(|answer| answer.is_by(rule));
        visit = next;
    }
    comes_back.then_some((first, second))
}

fn advice(
    cx: Context,
    gateway: &RoutedGateway,
    attachment: &Attachment,
    rule: &Rule,
    redirect: &Redirect,
) -> String {
    let (holder, route) = (attachment.on.holder, &attachment.route().route);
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
    if gateway.is_edge {
        return format!(
            "{remove}, and redirect at the edge: TLS ends there, so every request arrives as plain HTTP"
        );
    }
    if holder.has_our_redirect(cx) {
        let pin = match attachment.verdict.reference {
            reference if only_switches || reference.port.is_some() || reference.section.is_some() => {
                String::new()
            }
            _ => format!(", and add `port: {}` to the parentRef", attachment.on.listener.port),
        };
        return format!("{remove}{pin}; the Gateway already redirects plain HTTP to HTTPS");
    }
    let takes_name = |held: &&HeldListener| {
        held.listener.protocol == Protocol::Http
            && held.holder.id() == holder.id()
            && attachment.name().is_none_or(|name| held.listener.takes_all_for(name))
    };
    let plain = gateway.listeners().iter().filter(takes_name).max_by_key(|held| held.listener.specificity());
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
