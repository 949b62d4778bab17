//! Which rule of an entry point's HTTPRoutes answers a browser's request.

use std::collections::BTreeSet;
use std::fmt;

use super::attachment::Attachment;
use super::entry_point::{EntryPoint, matching_keys};
use super::parent::{HeldListener, Slot};
use crate::cluster::rules::{Match, PathType, Rule, Scheme};
use crate::cluster::{Object, equal_range};
use crate::kubernetes::{Hostname, Kind, Protocol};

/// An ordinary request, at the listener that takes it.
#[derive(Clone)]
pub struct Visit<'a> {
    pub on: HeldListener<'a>,
    /// None stands for a name that nothing lists.
    pub name: Option<Hostname>,
    pub path: String,
}

/// One match of one rule, at one listener and hostname.
#[derive(Clone, Copy)]
pub struct Answer<'a> {
    pub route: &'a Object,
    pub rule: &'a Rule,
    pub matched: &'a Match,
    place: (Slot, &'a str),
}

/// Both lists are sorted by [`Answer::key`], and then with the winner first.
#[derive(Default)]
pub struct Answers<'a> {
    all: Vec<Answer<'a>>,
    to_https: Vec<Answer<'a>>,
    /// Where an address without a port arrives, by HTTP and by HTTPS.
    ports: [Option<u16>; 2],
}

impl<'a> Answers<'a> {
    /// Only redirects make a finding depend on the paths, so without any this is empty.
    /// Among the `attachments` of one listener and hostname, the senior must come first.
    pub fn new(entry: &EntryPoint, attachments: &[Attachment<'a>]) -> Self {
        if !attachments.iter().any(|one| one.route().route.has_redirect()) {
            return Self::default();
        }
        let mut all = Vec::new();
        for attachment in attachments.iter().filter(|one| one.route().kind == Kind::HttpRoute) {
            let (route, place) = (attachment.route(), attachment.place());
            for rule in route.route.rules() {
                let ordinary = rule.matches().iter().filter(|matched| matched.takes_ordinary_requests());
                all.extend(ordinary.map(|matched| Answer { route, rule, matched, place }));
            }
        }
        // Of two matches with one path, the one that also names the method wins.
        all.sort_by_key(|answer| (answer.key(), !answer.matched.has_method()));
        let to_https = all.iter().copied().filter(|answer| answer.rule.only_switches_to_https()).collect();
        Self { all, to_https, ports: [Scheme::Http, Scheme::Https].map(|scheme| port_for(entry, scheme)) }
    }

    /// The rule that wins the request, if any takes it. The outer value is none if a regular expression may win.
    pub fn winner(&self, visit: &Visit) -> Option<Option<Answer<'a>>> {
        for key in matching_keys(visit.name.as_ref()) {
            let place = (visit.on.slot, key);
            if first(&self.all, (place, PathType::RegularExpression, "")).is_some() {
                return None;
            }
            if let Some(winner) = best(&self.all, place, &visit.path) {
                return Some(Some(winner));
            }
        }
        Some(None)
    }

    /// The best of the redirects to HTTPS that match the request, whether or not it wins.
    pub fn redirect_to_https(&self, visit: &Visit) -> Option<Answer<'a>> {
        matching_keys(visit.name.as_ref())
            .find_map(|key| best(&self.to_https, (visit.on.slot, key), &visit.path))
    }

    pub fn port_for(&self, scheme: Scheme) -> Option<u16> {
        self.ports[usize::from(scheme == Scheme::Https)]
    }
}

type Key<'a> = ((Slot, &'a str), PathType, &'a str);

fn first<'a>(sorted: &[Answer<'a>], key: Key) -> Option<Answer<'a>> {
    equal_range(sorted, |answer| answer.key().cmp(&key)).first().copied()
}

/// An exact path wins, and then the longest prefix.
fn best<'a>(sorted: &[Answer<'a>], place: (Slot, &str), path: &str) -> Option<Answer<'a>> {
    let mut prefixes = std::iter::successors(Some(path), |longer| Some(longer.rsplit_once('/')?.0));
    first(sorted, (place, PathType::Exact, path))
        .or_else(|| prefixes.find_map(|prefix| first(sorted, (place, PathType::Prefix, prefix))))
}

pub fn protocol_for(entry: &EntryPoint, scheme: Scheme) -> Protocol {
    if entry.is_edge || scheme == Scheme::Http { Protocol::Http } else { Protocol::Https }
}

/// A Service can map the well-known port to any other, which is assumed if the listeners of that protocol all
/// have one port.
fn port_for(entry: &EntryPoint, scheme: Scheme) -> Option<u16> {
    let of_scheme = entry.listeners().filter(|held| held.listener.protocol == protocol_for(entry, scheme));
    let ports = BTreeSet::from_iter(of_scheme.map(|held| held.listener.port));
    if ports.len() == 1 { ports.first().copied() } else { ports.get(&scheme.well_known_port()).copied() }
}

impl<'a> Answer<'a> {
    pub fn is_by(&self, rule: &Rule) -> bool {
        std::ptr::eq(self.rule, rule)
    }

    /// All regular expressions of one listener and hostname have the same.
    fn key(&self) -> Key<'a> {
        let Match { path_type, path, .. } = self.matched;
        (self.place, *path_type, if *path_type == PathType::RegularExpression { "" } else { path })
    }
}

impl<'a> Visit<'a> {
    /// A request that `matched`, which is one of the matches of the attachment's route, would take.
    pub fn to(attachment: &Attachment<'a>, matched: &Match) -> Self {
        Self { on: attachment.on, name: attachment.name().cloned(), path: matched.example_path().into() }
    }

    pub fn scheme(&self) -> Scheme {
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
