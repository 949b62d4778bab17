//! A Gateway together with its ListenerSets: which listener takes a request, and which routes it has.

use super::holder::{HeldListener, Holder};
use crate::cluster::{Object, Role, equal_range};
use crate::decide::context::Context;
use crate::decide::decision::{Decision, OtherParent, Verdict};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId};
use crate::yaml::Located;

/// Every Gateway that is not refused.
pub struct Gateways<'a> {
    cx: Context<'a>,
    decision: &'a Decision<'a>,
    /// Sorted by their Gateway.
    others: Vec<&'a OtherParent<'a>>,
}

pub struct RoutedGateway<'a> {
    pub id: ParentId<'a>,
    /// None if only its ListenerSets were seen.
    pub class: Option<&'a str>,
    /// Whether TLS ends in front of it, so that its plain listeners serve HTTPS to the world.
    pub is_edge: bool,
    /// The Gateway itself, and then its sets.
    pub holders: Vec<Holder<'a>>,
    /// Those that can serve, sorted by port and hostname.
    listeners: Vec<HeldListener<'a>>,
    /// In the order of their listeners, and then by hostname and route.
    attachments: Vec<Attachment<'a>>,
}

/// One hostname of a route, on one listener that the route attaches to.
#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    pub on: HeldListener<'a>,
    pub verdict: &'a Verdict<'a>,
    /// None if the route lists no hostnames.
    pub hostname: Option<&'a Located<Hostname>>,
}

/// A hostname as the lists are sorted by it: `a.example.org`, `.example.org` for a wildcard, or empty for any.
fn key(name: Option<&Hostname>) -> &str {
    // An empty slice of a real text compares far faster than `""`, whose pointer leads nowhere.
    name.map_or("*", Hostname::as_str).trim_start_matches('*')
}

/// The keys of the hostnames that match every request for `name`, the most specific first.
fn matching_keys(name: Option<&Hostname>) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key(name)), |key| {
        let rest = key.get(1..)?;
        Some(rest.trim_start_matches(|c| c != '.'))
    })
}

/// No two listeners of one Gateway that serve routes have the same.
fn address(listener: &Listener) -> (u16, &str) {
    (listener.port, key(listener.hostname.as_ref()))
}

fn identity(route: &Object) -> (&str, &str, Kind) {
    (&route.namespace, &route.name, route.kind)
}

impl<'a> Gateways<'a> {
    pub fn new(cx: Context<'a>, decision: &'a Decision<'a>) -> Self {
        let mut others = Vec::from_iter(&decision.others);
        others.sort_by(|a, b| a.gateway.cmp(&b.gateway));
        Self { cx, decision, others }
    }

    /// Ours come first. Each is put together when it is asked for, so a large platform is never held whole.
    pub fn iter(&self) -> impl Iterator<Item = RoutedGateway<'a>> {
        let ours = self.decision.accepted().map(|(gateway, design)| {
            let id = design.request.id();
            let sets = equal_range(&self.others, |other| other.gateway().cmp(&id));
            let sets = sets.iter().map(|&set| Holder::Other(set));
            let holders = std::iter::once(Holder::Ours(design, &gateway.verdicts)).chain(sets).collect();
            RoutedGateway::new(id, Some(&design.class.name), design.class.is_edge, holders)
        });
        let by_gateway = self.others.chunk_by(|a, b| a.gateway == b.gateway);
        ours.chain(by_gateway.filter_map(|parents| self.hand_written(parents)))
    }

    fn hand_written(&self, parents: &[&'a OtherParent<'a>]) -> Option<RoutedGateway<'a>> {
        let id = parents.first()?.gateway();
        if self.decision.gateway(id).is_some() {
            return None;
        }
        let written = self.cx.cluster.inventory.get(Kind::Gateway, id.namespace, id.name);
        let class = written.and_then(|gateway| gateway.body.class()?.1.as_str());
        let speaks_tls = parents.iter().flat_map(|parent| &parent.listeners).any(Listener::speaks_tls);
        let is_edge = !speaks_tls && class.is_some_and(|class| self.cx.platform.classes.is_edge(class));
        Some(RoutedGateway::new(
            id,
            class,
            is_edge,
            parents.iter().map(|&parent| Holder::Other(parent)).collect(),
        ))
    }
}

impl<'a> RoutedGateway<'a> {
    fn new(id: ParentId<'a>, class: Option<&'a str>, is_edge: bool, holders: Vec<Holder<'a>>) -> Self {
        let (mut listeners, mut attachments) = (Vec::new(), Vec::new());
        for &holder in &holders {
            let for_routes = holder.listeners().iter().filter(|listener| listener.protocol.has_hostnames());
            listeners.extend(for_routes.map(|listener| HeldListener { holder, listener }));
            for verdict in holder.verdicts() {
                for listener in verdict.attached(holder.listeners()) {
                    attachments.extend(Attachment::all(HeldListener { holder, listener }, verdict));
                }
            }
        }
        listeners.sort_by_key(|held| address(held.listener));
        attachments.sort_by_key(|one: &Attachment| (one.place(), identity(one.route())));
        Self { id, class, is_edge, holders, listeners, attachments }
    }

    pub fn listeners(&self) -> &[HeldListener<'a>] {
        &self.listeners
    }

    pub fn attachments(&self) -> &[Attachment<'a>] {
        &self.attachments
    }

    /// The listener that takes the requests for `name` on a port: the one that matches it most closely.
    pub fn listener_for(&self, port: u16, name: Option<&Hostname>) -> Option<HeldListener<'a>> {
        matching_keys(name).find_map(|key| {
            equal_range(&self.listeners, |held| address(held.listener).cmp(&(port, key))).first().copied()
        })
    }

    /// Whether its listener is the one that takes the requests for its name.
    pub fn gets_requests(&self, attachment: &Attachment) -> bool {
        self.listener_for(attachment.on.listener.port, attachment.name())
            .is_some_and(|held| held.is(attachment.on))
    }

    /// The attachments that get requests.
    pub fn reached(&self) -> impl Iterator<Item = &Attachment<'a>> {
        self.attachments.iter().filter(|attachment| self.gets_requests(attachment))
    }

    pub fn on(&self, held: HeldListener) -> &[Attachment<'a>] {
        equal_range(&self.attachments, |one| address(one.on.listener).cmp(&address(held.listener)))
    }

    /// The attachments of one listener that get requests.
    pub fn reached_on(&self, held: HeldListener) -> impl Iterator<Item = &Attachment<'a>> {
        self.on(held).iter().filter(|attachment| self.gets_requests(attachment))
    }

    /// The names of the sites on a listener. A name can come more than once.
    pub fn names_on(&self, held: HeldListener) -> impl Iterator<Item = &'a str> {
        self.reached_on(held).filter(|attachment| attachment.is_for_a_site()).map(Attachment::shown_name)
    }

    /// The routes of a listener that match every request for `name`, in groups that have the same name there.
    /// The most specific name comes first.
    pub fn routes_for(
        &self,
        held: HeldListener,
        name: Option<&Hostname>,
    ) -> impl Iterator<Item = &[Attachment<'a>]> {
        let listing =
            move |key| equal_range(&self.attachments, |one| one.place().cmp(&(address(held.listener), key)));
        matching_keys(name).map(listing).filter(|group| !group.is_empty())
    }

    /// The attachments, in groups with the same listener and the same name.
    pub fn groups(&self) -> impl Iterator<Item = &[Attachment<'a>]> {
        self.attachments.chunk_by(|a, b| a.place() == b.place())
    }

    /// Whether the route is on this listener for `name`.
    pub fn has_route(&self, held: HeldListener, name: Option<&Hostname>, route: &Object) -> bool {
        let has_it = |group: &[Attachment]| {
            group.binary_search_by(|one| identity(one.route()).cmp(&identity(route))).is_ok()
        };
        self.routes_for(held, name).any(has_it)
    }
}

impl<'a> Attachment<'a> {
    fn all(on: HeldListener<'a>, verdict: &'a Verdict<'a>) -> impl Iterator<Item = Self> {
        let route = &verdict.route.route;
        let fits = move |name: &&Located<Hostname>| {
            on.listener.hostname.as_ref().is_none_or(|own| own.intersects(&name.value))
        };
        let hostnames = route.hostnames.iter().filter(fits).map(Some);
        hostnames.chain(route.takes_any_hostname().then_some(None)).map(move |hostname| Self {
            on,
            verdict,
            hostname,
        })
    }

    /// By the specification, the route that lists the more specific hostname wins. Envoy Gateway and Traefik
    /// first narrow each hostname to the listener's, so there a wildcard can tie with a name, and so it does here.
    fn place(&self) -> ((u16, &'a str), &'a str) {
        (address(self.on.listener), key(self.name()))
    }

    /// Whether the route has this name only because the listener has it.
    pub fn is_narrowed(&self) -> bool {
        self.hostname.map(|listed| &listed.value) != self.name()
    }

    pub fn route(&self) -> &'a Object {
        self.verdict.route
    }

    /// The narrower of the route's hostname and the listener's. None stands for every name.
    pub fn name(&self) -> Option<&'a Hostname> {
        let listed = self.hostname.map(|name| &name.value);
        listed.filter(|name| self.on.listener.takes_all_for(name)).or(self.on.listener.hostname.as_ref())
    }

    /// With `*` for every name.
    pub fn shown_name(&self) -> &'a str {
        self.name().map_or("*", Hostname::as_str)
    }

    /// False for an ACME challenge, and for a route that only sends plain requests on to HTTPS.
    pub fn is_for_a_site(&self) -> bool {
        let route = &self.route().route;
        let only_switches = route.rules().iter().all(|rule| rule.only_switches_to_https());
        route.role != Role::Challenge && (self.on.listener.speaks_tls() || !only_switches)
    }

    /// The listener of the same Gateway or set on which the route gets this name over TLS.
    pub fn tls_listener(&self) -> Option<&'a Listener> {
        let takes_name = |listener: &Listener| self.name().is_none_or(|name| listener.takes_all_for(name));
        let mut attached = self.verdict.attached(self.on.holder.listeners());
        attached.find(|listener| listener.speaks_tls() && takes_name(listener))
    }
}
