//! One hostname of a route, on one listener that the route attaches to.

use super::entry_point::{EntryPoint, key};
use super::parent::{HeldListener, Parent, Slot};
use super::verdict::RouteOnParent;
use crate::cluster::{Object, ParentRef, Role};
use crate::decide::Context;
use crate::kubernetes::{Hostname, Listener};
use crate::yaml::{Loc, Located};

#[derive(Clone, Copy)]
pub struct Attachment<'a> {
    pub on: HeldListener<'a>,
    of_route: &'a RouteOnParent<'a>,
    /// None if the route lists no hostnames.
    pub hostname: Option<&'a Located<Hostname>>,
    name: Option<&'a Hostname>,
}

impl<'a> Attachment<'a> {
    pub(super) fn all_at(entry: &'a EntryPoint<'a>) -> impl Iterator<Item = Self> {
        let of_parent = move |(index, parent): (usize, &'a Parent<'a>)| {
            parent.routes.iter().flat_map(move |route| Self::all_of(entry, index, route))
        };
        entry.parents.iter().enumerate().flat_map(of_parent)
    }

    /// Those of a route on the parent with this index.
    pub(super) fn all_of(
        entry: &'a EntryPoint<'a>,
        parent: usize,
        of_route: &'a RouteOnParent<'a>,
    ) -> impl Iterator<Item = Self> {
        let route = &of_route.route.route;
        of_route.listeners.iter().flat_map(move |&listener| {
            let on = entry.held(Slot(parent, listener));
            let listed = route.hostnames.iter().filter(move |name| on.listener.takes_some_for(&name.value));
            let hostnames = listed.map(Some).chain(route.takes_any_hostname().then_some(None));
            hostnames.map(move |hostname| {
                let own = hostname.map(|name| &name.value).filter(|name| on.listener.takes_all_for(name));
                Self { on, of_route, hostname, name: own.or(on.listener.hostname.as_ref()) }
            })
        })
    }

    /// By the specification, the route that lists the more specific hostname wins. Envoy Gateway and Traefik
    /// first narrow each hostname to the listener's, so there a wildcard can tie with a name, and so it does here.
    pub(super) fn place(&self) -> (Slot, &'a str) {
        (self.on.slot, key(self.name()))
    }

    /// Gateway API's order among routes that tie: the oldest wins, and then the first by name.
    /// A route that does not exist yet is the youngest.
    pub(super) fn seniority(&self, cx: Context<'a>) -> impl Ord + use<'a> {
        let route = self.route();
        let live = cx.cluster.inventory.live(route.kind, &route.namespace, &route.name);
        let created = live.unwrap_or(route).created();
        // With no ages to go by, the route that lists the very name is taken to win, as the specification says.
        let gives_way = created.is_none() && self.is_narrowed();
        (created.is_none(), created, live.is_none(), gives_way, &route.namespace, &route.name, route.kind)
    }

    /// Whether the route has this name only because the listener has it.
    pub fn is_narrowed(&self) -> bool {
        self.hostname.map(|listed| &listed.value) != self.name()
    }

    pub fn route(&self) -> &'a Object {
        self.of_route.route
    }

    pub fn of_route(&self) -> &'a RouteOnParent<'a> {
        self.of_route
    }

    /// The parentRefs that lead the route to this listener. There is at least one.
    pub fn references(&self) -> impl Iterator<Item = &'a ParentRef> + use<'a> {
        let listener = self.on.listener;
        self.route().references_to(self.on.parent.id).filter(move |one| one.addresses(listener))
    }

    /// Where the first of them is written.
    pub fn reference_at(&self) -> Loc {
        self.references().next().map_or(self.route().at, |reference| reference.at)
    }

    /// The narrower of the route's hostname and the listener's. None stands for every name.
    pub fn name(&self) -> Option<&'a Hostname> {
        self.name
    }

    /// With `*` for every name. None on a TCP or UDP port, whose connections carry no name.
    pub fn shown_name(&self) -> Option<&'a str> {
        self.on.listener.protocol.has_hostnames().then(|| self.name().map_or("*", Hostname::as_str))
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
        self.on.parent.attached(self.of_route).find(|listener| listener.speaks_tls() && takes_name(listener))
    }
}
