//! The sites that a change makes start or stop working, at each Gateway.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use super::model::HostnameChange;
use crate::cluster::Object;
use crate::decide::serving::{Health, Routing, Site};
use crate::findings::Code;
use crate::kubernetes::{Hostname, ParentId};
use crate::pipeline::{Evaluation, Sides};

pub fn between(sides: Sides, is_shown: impl Fn(&str) -> bool + Sync) -> Vec<HostnameChange> {
    let both = [sides.before, sides.after].map(|evaluation| Side { evaluation, astray: OnceLock::new() });
    let entry_points = both.iter().flat_map(|side| side.evaluation.decision.after.entry_points());
    let gateways =
        BTreeSet::from_iter(entry_points.map(|entry| entry.id).filter(|&id| !is_refused(sides, id)));
    let changes =
        sides.after.cx.threads.map(&Vec::from_iter(gateways), |&id| at_gateway(&both, id, &is_shown));
    let mut changes = Vec::from_iter(changes.into_iter().flatten());
    changes.sort_by(|a, b| (a.works, &a.hostname).cmp(&(b.works, &b.hostname)));
    changes
}

/// A refused Gateway stays as it is in the cluster, and so do its sites.
fn is_refused(sides: Sides, id: ParentId) -> bool {
    let refuses = |side: &Evaluation| side.decision.gateway(id).is_some_and(|ours| ours.design.is_none());
    refuses(sides.before) || refuses(sides.after) && sides.is_held(id.namespace)
}

struct Side<'a> {
    evaluation: &'a Evaluation<'a>,
    /// For each name, the first finding that says why a route does not get it.
    astray: OnceLock<HashMap<String, Code>>,
}

/// A site that has a route for what was asked.
#[derive(Clone, Copy)]
struct Way<'a> {
    site: Site<'a>,
    route: &'a Object,
    failure: Option<Code>,
}

fn at_gateway(sides: &[Side; 2], id: ParentId, is_shown: impl Fn(&str) -> bool) -> Vec<HostnameChange> {
    let routings = sides.each_ref().map(|side| {
        let serving = &side.evaluation.decision.after;
        serving.entry_point(id).map(|entry| Routing::new(serving, entry))
    });
    let mut changes = Vec::new();
    for address in &BTreeSet::from_iter(routings.iter().flatten().flat_map(Routing::addresses)) {
        let [was, is] = ways(
            routings.each_ref().map(|one| one.as_ref().map(|one| one.sites(address)).unwrap_or_default()),
        );
        let (works, way, worse, side) = match (unmatched(&was, &is), unmatched(&is, &was)) {
            (Some(lost), _) => (false, lost, &is, &sides[1]),
            (None, Some(gained)) => (true, gained, &was, &sides[0]),
            (None, None) => continue,
        };
        if is_shown(&way.route.namespace) || is_shown(id.namespace) {
            changes.push(change(works, way, worse, side));
        }
    }
    changes
}

/// A catch-all route does not make up for one that has this very name on either side. It counts only if it
/// is that same route, with a wildcard in place of the name.
fn ways<'a>(sides: [Vec<Site<'a>>; 2]) -> [Vec<Way<'a>>; 2] {
    let routes_of = |site: Site<'a>| site.routes().filter(|one| one.is_for_a_site());
    let identity = |route: &'a Object| (route.kind, &route.namespace, &route.name);
    let with_the_name = sides
        .iter()
        .flatten()
        .flat_map(|&site| routes_of(site).take_while(move |one| one.name() == site.name));
    let own: HashSet<_> = with_the_name.map(|one| identity(one.route())).collect();
    let way = |site| {
        let mut routes = routes_of(site).map(|one| one.route());
        let route = routes.find(|route| own.is_empty() || own.contains(&identity(route)))?;
        Some(Way {
            site,
            route,
            failure: if let Health::Fails(code) = site.health() { Some(code) } else { None },
        })
    };
    sides.map(|sites| sites.into_iter().filter_map(way).collect())
}

/// A site of `these` that works, and for which `those` have nothing as good. A port that only they have makes up
/// for it. Plain HTTP makes up for no HTTPS, and does not count beside it.
fn unmatched<'a>(these: &[Way<'a>], those: &[Way]) -> Option<Way<'a>> {
    let socket = |way: &Way| way.site.on.listener.socket();
    let mut working = Vec::from_iter(these.iter().filter(|way| way.failure.is_none()));
    if working.iter().any(|way| way.site.is_secure()) {
        working.retain(|way| way.site.is_secure());
    }
    let makes_up_for = |other: &Way, way: &Way| {
        let is_only_theirs = working.iter().all(|own| socket(own) != socket(other));
        let is_as_secure = other.site.is_secure() || !way.site.is_secure();
        other.failure.is_none() && is_as_secure && (socket(other) == socket(way) || is_only_theirs)
    };
    working.iter().find(|way| !those.iter().any(|other| makes_up_for(other, way))).map(|&&way| way)
}

/// `way` works on one side only. `others` are the sites of the other side, which is `worse`.
fn change(works: bool, way: Way, others: &[Way], worse: &Side) -> HostnameChange {
    let (Way { site, route, .. }, listener) = (way, way.site.on.listener);
    let hostname = site.name.map_or("*", Hostname::as_str);
    let on_its_port = others.iter().filter(|one| one.site.on.listener.socket() == listener.socket());
    let failure = on_its_port.chain(others).find_map(|one| one.failure);
    let code = failure.or_else(|| worse.why_astray(hostname).filter(|_| listener.protocol.has_hostnames()));
    let rest = others.iter().filter(|one| one.failure.is_none()).map(|one| one.site.is_secure()).max();
    let why = match (code, works, rest) {
        (Some(code), true, _) => format!("{code} is mended"),
        (Some(code), false, _) => code.to_string(),
        (None, true, None) => format!("{route} serves it"),
        (None, false, None) => format!("{route} no longer serves it"),
        (None, true, Some(false)) if site.is_secure() => "it is now served over HTTPS".into(),
        (None, false, Some(false)) if site.is_secure() => "it is now served only over plain HTTP".into(),
        (None, true, Some(_)) => format!("{route} also serves it on port {}", listener.port),
        (None, false, Some(_)) => format!("{route} no longer serves it on port {}", listener.port),
    };
    let (gateway, port, protocol) =
        (site.routing.entry.id.to_string(), listener.port, listener.protocol.name());
    HostnameChange { hostname: hostname.into(), gateway, port, protocol, works, code, why }
}

impl Side<'_> {
    fn why_astray(&self, hostname: &str) -> Option<Code> {
        let astray = self.astray.get_or_init(|| {
            let Evaluation { cx, decision, .. } = self.evaluation;
            let codes = [
                Code::RouteNotAccepted,
                Code::RouteShadowed,
                Code::HostnameUnpublished,
                Code::ListenerConflict,
            ];
            let drafts = decision
                .drafts
                .iter()
                .rev()
                .filter(|one| codes.contains(&one.code) && cx.strictness.severity(one).is_some());
            drafts
                .flat_map(|draft| draft.hostnames.iter().map(|name| (name.to_string(), draft.code)))
                .collect()
        });
        astray.get(hostname).copied()
    }
}
