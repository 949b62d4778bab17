//! Routes whose requests go to another listener, or to another route.

use std::collections::HashMap;

use crate::cluster::rules::{Match, Rule};
use crate::cluster::{Author, Role};
use crate::decide::serving::{Attachment, Routing};
use crate::decide::{Context, Purpose};
use crate::findings::{Code, Draft};
use crate::kubernetes::Listener;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    let cx = routing.serving.cx();
    for attachment in routing.attachments().iter().filter(|attachment| is_meant(attachment)) {
        drafts.extend(by_listener(cx, routing, attachment));
    }
    // A render writes neither route of such a pair.
    if cx.purpose == Purpose::Report {
        for group in routing.groups().filter(|group| group.len() > 1) {
            by_route(cx, routing, group, drafts);
        }
    }
}

/// A route that is served over TLS has no need of the plain listener that it attaches to as well.
fn is_meant(attachment: &Attachment) -> bool {
    attachment.route().route.role != Role::Challenge
        && (attachment.on.listener.speaks_tls() || attachment.tls_listener().is_none())
}

fn about(cx: Context, loser: &Attachment, draft: Draft) -> Draft {
    loser.on.parent.about(cx.blame(Author::Object(loser.route()), draft.breaks(loser.shown_name())))
}

/// A request goes to the listener of its port that matches its name most closely, and only that listener's
/// routes see it.
fn by_listener(cx: Context, routing: &Routing, attachment: &Attachment) -> Option<Draft> {
    let (listed, name, own) = (attachment.hostname?, attachment.name(), attachment.on);
    let winner = routing.entry.listener_for(own.listener.socket(), name)?;
    let is_there_too = || routing.serving.world.attaches(attachment.route(), winner.parent, winner.listener);
    if winner.is(own) || own.has_lost_a_conflict() || is_there_too() {
        return None;
    }
    let is_beside = winner.parent.id == own.parent.id;
    let message = format!(
        "{} attaches to the listener {} of {}, and the more specific listener {}{} takes all requests for {}",
        attachment.route(),
        own.listener.name,
        own.parent.id,
        winner.listener.name,
        if is_beside { String::new() } else { format!(" of {}", winner.parent) },
        listed.value
    );
    let draft = Draft::new(Code::RouteShadowed, listed.at, message);
    if is_beside {
        return Some(about(cx, attachment, draft.help(way_onto(winner.listener, attachment))));
    }
    // Another release has that listener, and must not be able to stop this one.
    let draft = about(
        cx,
        attachment,
        draft.help(format!("add `{}` to the route's parentRefs", winner.parent.as_parent_ref())),
    );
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
    } else if attachment.references().all(|reference| reference.section.is_some()) {
        format!(
            "replace the parentRef's sectionName with `port: {}`; the allowedRoutes of the listener {name} must \
             admit the route too",
            listener.port
        )
    } else {
        format!("have the allowedRoutes of the listener {name} admit the route")
    }
}

/// `group` are the routes of one listener that have the same name there, the oldest first.
fn by_route(cx: Context, routing: &Routing, group: &[Attachment], drafts: &mut Vec<Draft>) {
    let competes =
        |one: &&Attachment| routing.gets_requests(one) && one.route().route.role != Role::Challenge;
    let rivals = Vec::from_iter(group.iter().filter(competes));
    let Some(&oldest) = rivals.first() else { return };
    let mut winners: HashMap<&Match, (&Attachment, &Rule)> = HashMap::new();
    for &rival in &rivals {
        if rival.route().kind != oldest.route().kind {
            let shares_hostname = is_meant(rival) && !rival.is_narrowed() && !oldest.is_narrowed();
            let may_be_dropped = shares_hostname && !routing.controller.mixes_http_and_grpc;
            drafts.extend(may_be_dropped.then(|| about(cx, rival, other_kind(rival, oldest))));
            continue;
        }
        let mut lost = None;
        for rule in rival.route().route.rules() {
            for matched in rule.matches() {
                let (winner, winning) = *winners.entry(matched).or_insert((rival, rule));
                // With a redirect to HTTPS, the fault is a `plaintext-route` or a `redirect-loop`.
                let has_own_finding = is_a_hostname_conflict(rival, winner)
                    || rule.only_switches_to_https()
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

/// Whether two namespaces list the name on a Gateway whose listeners we derive.
fn is_a_hostname_conflict(one: &Attachment, other: &Attachment) -> bool {
    one.route().namespace != other.route().namespace
        && !one.is_narrowed()
        && !other.is_narrowed()
        && one.on.listener.hostname.is_some()
        && one.on.parent.design().is_some_and(|design| design.request.derives())
}

fn same_match(loser: &Attachment, winner: &Attachment, matched: &Match) -> Draft {
    let Some(name) = loser.shown_name() else {
        let message = format!(
            "{} gets no connections on {}, because {} attaches there too; of two such routes the older takes \
             them all, or at equal age the one whose namespace and name sort first",
            loser.route(),
            loser.on,
            winner.route()
        );
        let help = "give each route a listener of its own, and name that listener as the sectionName of its parentRef";
        return between(loser, winner, message).help(help);
    };
    let message = format!(
        "{} loses the requests for {name}{:.200} on {} to {}, which has the very same match; of two such \
         routes the older wins, or at equal age the one whose namespace and name sort first",
        loser.route(),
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
        loser.shown_name().unwrap_or_default(),
        loser.on
    );
    between(loser, winner, message).help("give the GRPCRoute a hostname of its own")
}

fn between(loser: &Attachment, winner: &Attachment, message: String) -> Draft {
    let at = loser.hostname.map_or(loser.route().at, |listed| listed.at);
    Draft::new(Code::RouteShadowed, at, message).subject(format!("{} {}", loser.route(), winner.route()))
}
