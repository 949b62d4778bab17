//! The hostnames that a change makes start or stop working.

use std::collections::HashMap;

use super::model::HostnameChange;
use crate::cluster::Object;
use crate::decide::following::Gateways;
use crate::findings::Code;
use crate::kubernetes::{Hostname, ParentId};
use crate::pipeline::{Evaluation, Sides};

/// What is known of the hostnames on one side of a plan.
struct Names<'a> {
    served: HashMap<&'a str, Serving<'a>>,
    /// The first finding that says why requests for a name fail.
    failing: HashMap<&'a str, Code>,
    /// The first finding that says why a route does not get a name.
    astray: HashMap<&'a str, Code>,
}

#[derive(Clone, Copy)]
struct Serving<'a> {
    name: Option<&'a Hostname>,
    route: &'a Object,
    gateway_namespace: &'a str,
    is_secure: bool,
}

/// A later one is better.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Service {
    None,
    Plain,
    Secure,
}

pub fn between(sides: Sides, is_shown: impl Fn(&str) -> bool) -> Vec<HostnameChange> {
    let (before, after) = (Names::of(sides.before, sides), Names::of(sides.after, sides));
    let only_after = after.served.iter().filter(|(name, _)| !before.served.contains_key(*name));
    let mut changes = Vec::new();
    for (&name, serving) in before.served.iter().chain(only_after) {
        let (was, is) = (before.service(name, serving), after.service(name, serving));
        if was == is || !is_shown(&serving.route.namespace) && !is_shown(serving.gateway_namespace) {
            continue;
        }
        let works = is > was;
        let (code, worse) = if works { (before.cause(name), was) } else { (after.cause(name), is) };
        let why = match (code, works, worse) {
            (Some(code), true, _) => format!("{code} is mended"),
            (Some(code), false, _) => code.to_string(),
            (None, true, Service::None) => format!("{} serves it", serving.route),
            (None, true, _) => "it is now served over HTTPS".into(),
            (None, false, Service::None) => format!("{} no longer serves it", serving.route),
            (None, false, _) => "it is now served only over plain HTTP".into(),
        };
        changes.push(HostnameChange { hostname: name.into(), works, code, why });
    }
    changes.sort_by(|a, b| (a.works, &a.hostname).cmp(&(b.works, &b.hostname)));
    changes
}

/// A refused Gateway stays as it is in the cluster, and so do its sites.
fn is_refused(sides: Sides, id: ParentId) -> bool {
    let refuses = |side: &Evaluation| side.decision.gateway(id).is_some_and(|ours| ours.design.is_none());
    refuses(sides.before) || refuses(sides.after) && sides.is_held(id.namespace)
}

impl<'a> Names<'a> {
    fn of(side: &'a Evaluation<'a>, sides: Sides) -> Self {
        let mut names = Self { served: HashMap::new(), failing: HashMap::new(), astray: HashMap::new() };
        let gateways = Gateways::new(side.cx, &side.decision);
        for gateway in gateways.iter().filter(|gateway| !is_refused(sides, gateway.id)) {
            for attachment in gateway.reached().filter(|attachment| attachment.is_for_a_site()) {
                let serving = Serving {
                    name: attachment.name(),
                    route: attachment.route(),
                    gateway_namespace: gateway.id.namespace,
                    is_secure: gateway.is_edge || attachment.on.listener.speaks_tls(),
                };
                let known = names.served.entry(attachment.shown_name()).or_insert(serving);
                if serving.is_secure && !known.is_secure {
                    *known = serving;
                }
            }
        }
        for draft in side.decision.drafts.iter().filter(|draft| side.cx.strictness.severity(draft).is_some())
        {
            // Another route may serve the name that such a route does not get.
            let is_of_one_route = matches!(
                draft.code,
                Code::RouteNotAccepted | Code::RouteShadowed | Code::HostnameUnpublished
            );
            let causes = if is_of_one_route { &mut names.astray } else { &mut names.failing };
            for name in &draft.hostnames {
                causes.entry(name).or_insert(draft.code);
            }
        }
        names
    }

    /// How `name` is served here. `known` is how it is served on either side: the same route may have
    /// a wildcard here, where it lists the very name there.
    fn service(&self, name: &str, known: &Serving) -> Service {
        let is_same_route = |(_, serving): &(&&str, &Serving)| {
            (&serving.route.namespace, &serving.route.name) == (&known.route.namespace, &known.route.name)
        };
        let by_wildcard = || {
            let wildcards = Vec::from_iter(known.name?.and_wildcards_above());
            let wider = wildcards.iter().map(Hostname::as_str).chain(["*"]);
            wider.filter_map(|wider| self.served.get_key_value(wider)).find(is_same_route)
        };
        match self.served.get_key_value(name).or_else(by_wildcard) {
            Some((name, _)) if self.failing.contains_key(name) => Service::None,
            Some((_, serving)) if serving.is_secure => Service::Secure,
            Some(_) => Service::Plain,
            None => Service::None,
        }
    }

    fn cause(&self, name: &str) -> Option<Code> {
        self.failing.get(name).or(self.astray.get(name)).copied()
    }
}
