//! The sites that a change makes start or stop working, at each Gateway.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use super::model::HostnameChange;
use crate::cluster::Object;
use crate::decide::serving::{Attachment, Health, Routing, Site};
use crate::decide::unless_meant;
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, ParentId};
use crate::pipeline::{Evaluation, Sides};
use crate::yaml::Loc;

/// Also gives a finding for each site that stops working, unless another finding tells of that.
pub fn between(sides: Sides, is_shown: impl Fn(&str) -> bool + Sync) -> (Vec<HostnameChange>, Vec<Draft>) {
    let both = [sides.before, sides.after].map(|evaluation| Side { evaluation, astray: OnceLock::new() });
    let entry_points = both.iter().flat_map(|side| side.evaluation.decision.after.entry_points());
    let gateways =
        BTreeSet::from_iter(entry_points.map(|entry| entry.id).filter(|&id| !is_refused(sides, id)));
    let changes =
        sides.after.cx.threads.map(&Vec::from_iter(gateways), |&id| at_gateway(&both, id, &is_shown));
    let (changes, drafts): (Vec<_>, Vec<_>) = changes.into_iter().flatten().unzip();
    let detached = sides.after.decision.drafts.iter().filter(|draft| draft.code == Code::RouteDetached);
    let known = HashSet::<_>::from_iter(detached.map(|draft| draft.at));
    let is_new = |draft: &Draft| draft.code != Code::RouteDetached || !known.contains(&draft.at);
    (changes, drafts.into_iter().flatten().filter(is_new).collect())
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
struct Way<'a> {
    site: Site<'a>,
    route: &'a Object,
    health: OnceCell<Health>,
}

impl Way<'_> {
    fn failure(&self) -> Option<Code> {
        if let Health::Fails(code) = *self.health.get_or_init(|| self.site.health()) {
            Some(code)
        } else {
            None
        }
    }
}

fn at_gateway(
    sides: &[Side; 2],
    id: ParentId,
    is_shown: impl Fn(&str) -> bool,
) -> Vec<(HostnameChange, Option<Draft>)> {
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
            let change = change(works, way, worse, side);
            let draft = if works || change.code.is_some() { None } else { loss(sides, way, &change) };
            changes.push((change, draft));
        }
    }
    changes
}

/// A catch-all route does not make up for one that has this very name on either side. It counts only if it
/// is that same route, with a wildcard in place of the name.
fn ways<'a>(sides: [Vec<Site<'a>>; 2]) -> [Vec<Way<'a>>; 2] {
    let routes_of = |site: Site<'a>| site.routes().filter(|one| one.is_for_a_site());
    let identity = |route: &'a Object| (route.kind, &route.namespace, &route.name);
    let own: LazyCell<HashSet<_>, _> = LazyCell::new(|| {
        let with_the_name = |&site: &Site<'a>| routes_of(site).take_while(move |one| one.name() == site.name);
        sides.iter().flatten().flat_map(with_the_name).map(|one| identity(one.route())).collect()
    });
    let way = |&site: &Site<'a>| {
        let counts = |one: &&Attachment<'a>| {
            one.name() == site.name || own.is_empty() || own.contains(&identity(one.route()))
        };
        Some(Way { site, route: routes_of(site).find(counts)?.route(), health: OnceCell::new() })
    };
    sides.each_ref().map(|sites| sites.iter().filter_map(way).collect())
}

/// A site of `these` that works, and for which `those` have nothing as good. Plain HTTP does not count beside HTTPS.
fn unmatched<'w, 'a>(these: &'w [Way<'a>], those: &[Way]) -> Option<&'w Way<'a>> {
    let works = |way: &Way| way.failure().is_none();
    let has_https = these.iter().any(|way| way.site.is_secure() && works(way));
    let is_kept = |way: &Way| those.iter().any(|other| is_as_good(other.site, way.site) && works(other));
    these.iter().find(|way| way.site.is_secure() == has_https && works(way) && !is_kept(way))
}

/// Clients know the port, so another one does not do. HTTPS does for plain HTTP, and an edge has ports of its own.
fn is_as_good(other: Site, site: Site) -> bool {
    if other.is_secure() != site.is_secure() {
        return other.is_secure();
    }
    other.on.listener.socket() == site.on.listener.socket()
        || other.routing.entry.is_edge != site.routing.entry.is_edge
}

/// `way` works on one side only. `others` are the sites of the other side, which is `worse`.
fn change(works: bool, way: &Way, others: &[Way], worse: &Side) -> HostnameChange {
    let (Way { site, route, .. }, listener) = (way, way.site.on.listener);
    let hostname = site.name.map_or("*", Hostname::as_str);
    let on_its_port = others.iter().filter(|one| one.site.on.listener.socket() == listener.socket());
    let failure = on_its_port.chain(others).find_map(Way::failure);
    let code = failure.or_else(|| worse.why_astray(hostname).filter(|_| listener.protocol.has_hostnames()));
    let rest = others.iter().filter(|one| one.failure().is_none()).map(|one| one.site.is_secure()).max();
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

/// The loss is an error if the route still asks this Gateway for the name.
fn loss([before, after]: &[Side; 2], way: &Way, change: &HostnameChange) -> Option<Draft> {
    let Evaluation { cx, decision, .. } = after.evaluation;
    let (name, gateway) = (way.site.name, way.site.routing.entry.id);
    if cx.is_retired(name, Some(way.route)) {
        return None;
    }
    let route = decision.after.route_like(way.route);
    // A route that still names a parent which is gone has not given its name up.
    let leads_there = |(id, _)| match decision.after.parent(id) {
        Some(parent) => parent.gateway == gateway,
        None => id == way.site.on.parent.id,
    };
    let still_asks =
        route.is_some_and(|route| route.route.asks_for_all_of(name) && route.parents().any(leads_there));
    let listener = way.site.on.listener;
    let site = if listener.protocol.has_hostnames() {
        change.hostname.clone()
    } else {
        listener.socket().to_string()
    };
    let message = format!("{site} stops working on the Gateway {gateway}: {}", change.why);
    let at = route
        .map(|route| route.at)
        .or_else(|| Some(decision.after.parent(gateway)?.at()))
        .unwrap_or(Loc::NOWHERE);
    let draft = if still_asks && !before.evaluation.decision.after.changes_class(&decision.after, gateway) {
        let draft = Draft::new(Code::RouteDetached, at, message)
            .help("keep a listener for it on that port, and keep the route attached to that listener");
        unless_meant(
            draft,
            [name.map_or_else(|| format!("{}/{}", way.route.namespace, way.route.name), Hostname::to_string)],
        )
    } else {
        Draft::new(Code::HostnameRemoved, at, message)
    };
    let draft = draft.breaks(listener.protocol.has_hostnames().then_some(change.hostname.as_str()));
    Some(route.unwrap_or(way.route).apply_allow(draft).stops(Scope::tenant(&way.route.namespace)))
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
            let is_reported =
                |one: &&Draft| codes.contains(&one.code) && cx.strictness.severity(one).is_some();
            let drafts = decision.drafts.iter().rev().filter(is_reported);
            drafts
                .flat_map(|draft| draft.hostnames.iter().map(|name| (name.to_string(), draft.code)))
                .collect()
        });
        astray.get(hostname).copied()
    }
}
