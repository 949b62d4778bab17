//! Which rule answers a browser's request, and where a redirect sends the browser next.

use std::fmt;

use super::gateway::{Attachment, RoutedGateway};
use super::holder::HeldListener;
use crate::cluster::Object;
use crate::cluster::rules::{Match, PathType, Rule, Scheme};
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Kind, Protocol};

/// An ordinary request, at the listener that takes it.
#[derive(Clone)]
pub struct Visit<'a> {
    pub on: HeldListener<'a>,
    /// None stands for a name that nothing lists.
    pub name: Option<Hostname>,
    pub path: String,
}

/// The rule that wins a request.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub route: &'a Object,
    pub rule: &'a Rule,
    matched: &'a Match,
}

impl<'a> Attachment<'a> {
    /// A request that `matched`, which is one of this route's matches, would take.
    pub fn visit(&self, matched: &Match) -> Visit<'a> {
        Visit { on: self.on, name: self.name().cloned(), path: matched.example_path().into() }
    }

    /// Gateway API's order among routes that tie: the oldest wins, and then the first by name.
    /// A route that does not exist yet is the youngest.
    pub fn seniority(&self, cx: Context<'a>) -> impl Ord + use<'a> {
        let route = self.route();
        let live = cx.cluster.inventory.live(route.kind, &route.namespace, &route.name);
        let created = live.unwrap_or(route).created();
        // With no ages to go by, the route that lists the very name is taken to win, as the specification says.
        let gives_way = created.is_none() && self.is_narrowed();
        (created.is_none(), created, live.is_none(), gives_way, &route.namespace, &route.name)
    }

    /// Each match of an HTTPRoute that an ordinary request can meet, in the order of its rules.
    fn answers(&self) -> impl Iterator<Item = Answer<'a>> + use<'a> {
        let route = self.route();
        let rules = route.route.rules().iter().filter(move |_| route.kind == Kind::HttpRoute);
        let all = rules
            .flat_map(move |rule| rule.matches().iter().map(move |matched| Answer { route, rule, matched }));
        all.filter(|answer| answer.matched.takes_ordinary_requests())
    }
}

impl<'a> RoutedGateway<'a> {
    /// The rules that match the request, the winner first. None if a regular expression may be among them.
    pub fn answers(&self, cx: Context<'a>, visit: &Visit) -> Option<Vec<Answer<'a>>> {
        let mut ranked = Vec::new();
        for group in self.routes_for(visit.on, visit.name.as_ref()) {
            let mut matching = Vec::new();
            for attachment in group {
                for answer in attachment.answers() {
                    if answer.matched.path_type == PathType::RegularExpression && ranked.is_empty() {
                        return None;
                    }
                    if answer.matched.takes_path(&visit.path) {
                        matching.push((attachment, answer));
                    }
                }
            }
            matching.sort_by_cached_key(|(attachment, answer)| {
                (answer.matched.precedence(), attachment.seniority(cx))
            });
            ranked.extend(matching.into_iter().map(|(_, answer)| answer));
        }
        Some(ranked)
    }

    /// The request that a browser makes next, and the rule that told it to; no rule for our own redirect.
    /// None if it is not redirected, or if the next request may go elsewhere than to this Gateway.
    pub fn redirected(&self, cx: Context<'a>, visit: &Visit<'a>) -> Option<(Option<Answer<'a>>, Visit<'a>)> {
        let Some(&answer) = self.answers(cx, visit)?.first() else {
            let port = self.port_for(Scheme::Https).filter(|_| visit.on.has_our_redirect(cx))?;
            let on = self.listener_for(port, visit.name.as_ref())?;
            return Some((None, Visit { on, ..visit.clone() }));
        };
        let to = answer.rule.redirect.as_ref()?;
        let name = match &to.hostname {
            Some(written) => Some(Hostname::parse(written)?),
            None => visit.name.clone(),
        };
        let scheme = to.scheme.unwrap_or(visit.scheme());
        let port = match to.port {
            Some(port) if port != scheme.well_known_port() => port,
            None if to.scheme.is_none() => visit.on.listener.port,
            _ => self.port_for(scheme)?,
        };
        let on = self
            .listener_for(port, name.as_ref())
            .filter(|on| on.listener.protocol == self.protocol_for(scheme))?;
        let next = Visit { on, name, path: to.path_after(answer.matched, &visit.path) };
        (next.name == visit.name || self.spells_out(&next)).then_some((Some(answer), next))
    }

    /// Whether the listener or one of its routes lists the very name. Only then is DNS taken to lead here.
    fn spells_out(&self, visit: &Visit) -> bool {
        let closest = self.routes_for(visit.on, visit.name.as_ref()).next().and_then(<[_]>::first);
        visit.on.listener.hostname == visit.name
            || closest.is_some_and(|one| one.name() == visit.name.as_ref())
    }

    fn protocol_for(&self, scheme: Scheme) -> Protocol {
        if self.is_edge || scheme == Scheme::Http { Protocol::Http } else { Protocol::Https }
    }

    /// Where an address without a port arrives. A Service can map the well-known port to any other, which
    /// is assumed if the listeners of that protocol all have one port.
    pub fn port_for(&self, scheme: Scheme) -> Option<u16> {
        let of_scheme =
            self.listeners().iter().filter(|held| held.listener.protocol == self.protocol_for(scheme));
        let mut ports = Vec::from_iter(of_scheme.map(|held| held.listener.port));
        ports.dedup();
        match ports[..] {
            [only] => Some(only),
            _ => ports.into_iter().find(|port| *port == scheme.well_known_port()),
        }
    }
}

impl Answer<'_> {
    pub fn is_by(&self, rule: &Rule) -> bool {
        std::ptr::eq(self.rule, rule)
    }
}

impl Visit<'_> {
    fn scheme(&self) -> Scheme {
        if self.on.listener.speaks_tls() { Scheme::Https } else { Scheme::Http }
    }
}

/// The address, as the Gateway sees it.
impl fmt::Display for Visit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map_or("*", Hostname::as_str);
        write!(f, "{}://{name}{:.200}", self.scheme().name(), self.path)
    }
}
