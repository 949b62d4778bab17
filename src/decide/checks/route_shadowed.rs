//! Routes whose requests go to another listener, or to another route.

use std::collections::HashMap;

use crate::cluster::rules::{Match, Rule};
use crate::cluster::{Author, Role};
use crate::decide::context::{Context, Purpose};
use crate::decide::decision::Reason;
use crate::decide::following::{Attachment, Following, RoutedGateway};
use crate::findings::{Code, Draft};
use crate::kubernetes::Listener;

pub fn check<'a>(following: &Following<'a>, gateway: &RoutedGateway<'a>, drafts: &mut Vec<Draft>) {
    let cx = following.cx;
    for attachment in gateway.attachments().iter().filter(|attachment| is_meant(attachment)) {
        drafts.extend(by_listener(cx, gateway, attachment));
    }
    // A render writes neither route of such a pair.
    if cx.purpose == Purpose::Report {
        for group in gateway.groups().filter(|group| group.len() > 1) {
            by_route(cx, gateway, group, drafts);
        }
    }
}

/// A route that is served over TLS has no need of the plain listener that it attaches to as well.
fn is_meant(attachment: &Attachment) -> bool {
    attachment.route().route.role != Role::Challenge
        && (attachment.on.listener.speaks_tls() || attachment.tls_listener().is_none())
}

fn about(cx: Context, loser: &Attachment, draft: Draft) -> Draft {
    loser.on.holder.about(cx.blame(Author::Object(loser.route()), draft.breaks([loser.shown_name()])))
}

/// A request goes to the listener of its port that matches its name most closely, and only that listener's
/// routes see it.
fn by_listener(cx: Context, gateway: &RoutedGateway, attachment: &Attachment) -> Option<Draft> {
    let (listed, name, own) = (attachment.hostname?, attachment.name(), attachment.on);
    let winner = gateway.listener_for(own.listener.port, name)?;
    if winner.is(own) || gateway.has_route(winner, name, attachment.route()) {
        return None;
    }
    let is_beside = winner.holder.id() == own.holder.id();
    let message = format!(
        "{} attaches to the listener {} of {}, and the more specific listener {}{} takes all requests for {}",
        attachment.route(),
        own.listener.name,
        own.holder.id(),
        winner.listener.name,
        if is_beside { String::new() } else { format!(" of {}", winner.holder) },
        listed.value
    );
    let draft = Draft::new(Code::RouteShadowed, listed.at, message);
    if is_beside {
        return Some(about(cx, attachment, draft.help(way_onto(winner.listener, attachment))));
    }
    // Another release has that listener, and must not be able to stop this one.
    let draft = about(cx, attachment, draft.help(format!("attach the route to {}", winner.holder)));
    let scope = draft.scope.clone().if_in_output(false);
    Some(draft.stops(scope))
}

/// How a route gets onto another listener of the Gateway or set that it already names.
fn way_onto(listener: &Listener, attachment: &Attachment) -> String {
    let (name, route) = (&listener.name, attachment.route());
    if !listener.protocol.carries(route.kind) {
        let protocol = listener.protocol.name();
        format!(
            "the {protocol} listener {name} takes no {}; give it or the route another hostname",
            route.kind
        )
    } else if attachment.verdict.reference.section.is_some() {
        format!(
            "replace the parentRef's sectionName with `port: {}`; the allowedRoutes of the listener {name} must \
             admit the route too",
            listener.port
        )
    } else {
        format!("have the allowedRoutes of the listener {name} admit the route")
    }
}

/// `group` are the routes of one listener that have the same name there.
fn by_route<'a>(
    cx: Context<'a>,
    gateway: &RoutedGateway<'a>,
    group: &[Attachment<'a>],
    drafts: &mut Vec<Draft>,
) {
    let mut rivals = Vec::from_iter(group.iter().filter(|one| gateway.gets_requests(one)));
    // `hostname-conflict` reports two tenants that contest a name.
    rivals.retain(|one| one.verdict.reason == Reason::Accepted && one.route().route.role != Role::Challenge);
    rivals.sort_by_cached_key(|one| one.seniority(cx));
    let Some(&oldest) = rivals.first() else { return };
    let mut winners: HashMap<&Match, (&Attachment, &Rule)> = HashMap::new();
    for &rival in &rivals {
        if rival.route().kind != oldest.route().kind {
            let shares_hostname = is_meant(rival) && !rival.is_narrowed() && !oldest.is_narrowed();
            drafts.extend(shares_hostname.then(|| about(cx, rival, other_kind(rival, oldest))));
            continue;
        }
        let mut lost = None;
        for rule in rival.route().route.rules() {
            for matched in rule.matches() {
                let (winner, winning) = *winners.entry(matched).or_insert((rival, rule));
                // With a redirect to HTTPS, the fault is a `plaintext-route` or a `redirect-loop`.
                let has_own_finding = rule.only_switches_to_https()
                    || winning.only_switches_to_https() && rival.on.listener.speaks_tls();
                // A route for many names is meant to give way to one that lists this name.
                let is_meant_to_lose = rival.is_narrowed() && !winner.is_narrowed();
                if !std::ptr::eq(winner.route(), rival.route()) && !has_own_finding && !is_meant_to_lose {
                    lost = lost.or(Some((winner, matched)));
                }
            }
        }
        if let Some((winner, matched)) = lost.filter(|_| is_meant(rival)) {
            drafts.push(about(cx, rival, same_match(rival, winner, matched)));
        }
    }
}

fn same_match(loser: &Attachment, winner: &Attachment, matched: &Match) -> Draft {
    let message = format!(
        "{} loses the requests for {}{:.200} on {} to {}, which has the very same match; of two such \
         routes the older wins, or at equal age the one whose namespace and name sort first",
        loser.route(),
        loser.shown_name(),
        matched.example_path(),
        loser.on,
        winner.route()
    );
    between(loser, winner, message).help("remove one of the routes, or give it another hostname or path")
}

fn other_kind(loser: &Attachment, winner: &Attachment) -> Draft {
    let message = format!(
        "{} and {} share {} on {}, and Gateway API lets a controller accept only the older one",
        loser.route(),
        winner.route(),
        loser.shown_name(),
        loser.on
    );
    between(loser, winner, message).help("give the GRPCRoute a hostname of its own")
}

fn between(loser: &Attachment, winner: &Attachment, message: String) -> Draft {
    let at = loser.hostname.map_or(loser.route().at, |listed| listed.at);
    Draft::new(Code::RouteShadowed, at, message).subject(format!("{} {}", loser.route(), winner.route()))
}
