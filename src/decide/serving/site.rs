//! A site, and whether it works.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::attachment::Attachment;
use super::backends::{BackendState, judged_backends};
use super::grants::Reference;
use super::issuers::Signer;
use super::orders::{Order, Orderer};
use super::parent::{HeldListener, SecretRef};
use super::renewal::Concern;
use super::routing::{Routing, shared_secret};
use super::secrets::SecretState;
use super::served_names::ServedName;
use crate::cluster::rules::Backend;
use crate::cluster::{Object, PolicyId};
use crate::findings::Code;
use crate::kubernetes::{Hostname, Socket};

/// What clients ask an entry point for. A name has a site on each port that has a listener for it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Address<'a> {
    /// None stands for every name.
    Name(Option<Cow<'a, Hostname>>),
    /// A TCP or UDP port.
    Port(Socket),
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub routing: &'a Routing<'a>,
    pub on: HeldListener<'a>,
    pub name: Option<&'a Hostname>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    Works,
    /// Nothing is known to be wrong, and something that it needs was not seen.
    Unknown,
    /// With the code of the finding that says why.
    Fails(Code),
    /// A listener takes its requests, and has no route for them.
    NoRoute,
}

impl Health {
    /// The first fault, if there is one.
    fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut health = Self::Works;
        for part in parts {
            match part {
                Self::Works => {}
                Self::Unknown => health = part,
                Self::Fails(_) | Self::NoRoute => return part,
            }
        }
        health
    }
}

impl<'a> Routing<'a> {
    /// Everything that a route is attached for.
    pub fn addresses(&self) -> BTreeSet<Address<'a>> {
        let mut addresses = BTreeSet::new();
        for attachment in self.groups().filter_map(|group| group.iter().find(|one| one.is_for_a_site())) {
            if attachment.on.listener.protocol.has_hostnames() {
                addresses.extend(self.serving.names_of(self.entry, attachment).map(Address::Name));
            } else {
                addresses.insert(Address::Port(attachment.on.listener.socket()));
            }
        }
        addresses
    }

    /// The site at which a route gets requests for a name.
    pub fn site_of(&'a self, served: &'a ServedName) -> Option<Site<'a>> {
        let name = served.name.as_ref();
        Some(Site { routing: self, on: self.entry.listener_for(served.listener.socket(), name)?, name })
    }

    /// In the order of their ports.
    pub fn sites(&'a self, address: &'a Address<'a>) -> Vec<Site<'a>> {
        let name = if let Address::Name(name) = address { name.as_deref() } else { None };
        let is_for_it = |held: &HeldListener| match address {
            Address::Name(_) => held.listener.protocol.has_hostnames(),
            Address::Port(socket) => {
                !held.listener.protocol.has_hostnames() && held.listener.socket() == *socket
            }
        };
        let listeners = self.entry.listeners_for(name).into_iter().filter(is_for_it);
        listeners.map(|on| Site { routing: self, on, name }).collect()
    }
}

impl<'a> Site<'a> {
    pub fn is_secure(self) -> bool {
        self.routing.entry.is_secure(self.on.listener)
    }

    /// In their order of precedence: the most specific hostname first, and then the oldest route.
    pub fn routes(self) -> impl Iterator<Item = &'a Attachment<'a>> {
        self.routing.routes_for(self.on, self.name).flatten()
    }

    /// Those that have the most specific hostname. Of routes without rules for requests, only the oldest gets any.
    fn closest_routes(self) -> &'a [Attachment<'a>] {
        let closest = self.routing.routes_for(self.on, self.name).next().unwrap_or_default();
        if self.on.listener.reads_requests() { closest } else { closest.get(..1).unwrap_or_default() }
    }

    /// Those for its Gateway, its listener, its routes and their Services.
    pub fn policies(self) -> BTreeSet<&'a PolicyId> {
        let serving = self.routing.serving;
        let of_routes = self.routes().flat_map(|attachment| serving.policies_of_route(attachment.route()));
        let of_listener = serving.policies_of_listener(self.on.parent, &self.on.listener.name);
        of_routes.chain(of_listener).map(|aim| &aim.policy.id).collect()
    }

    pub fn health(self) -> Health {
        let routes = self.closest_routes();
        if routes.is_empty() {
            return Health::NoRoute;
        }
        let of_routes = routes.iter().map(|attachment| self.of_route(attachment));
        Health::of_all(
            [self.of_listener(), self.of_certificates(), self.of_coverage()].into_iter().chain(of_routes),
        )
    }

    /// The part of its health that is the same for every name on its listener: whether that has valid certificates,
    /// and will go on having them.
    pub fn of_certificates(self) -> Health {
        Health::of_all(self.on.secrets().into_iter().map(|secret| self.of_secret(secret)))
    }

    /// A fault whose finding is silenced is none that we can be sure of: the operator knows better.
    fn fails(self, code: Code) -> Health {
        let serving = self.routing.serving;
        let mut orders = self.on.secrets().into_iter().flat_map(|secret| serving.writers_of(self.on, secret));
        let is_allowed_there = self.on.parent.allows(code)
            || self.closest_routes().iter().any(|one| one.route().allows(code))
            || orders.any(|order| matches!(order.by, Orderer::Certificate(one) if one.allows(code)));
        if serving.cx().strictness.silences(code, is_allowed_there) {
            Health::Unknown
        } else {
            Health::Fails(code)
        }
    }

    fn of_listener(self) -> Health {
        let Routing { serving, entry, sharing_connections, .. } = self.routing;
        let has_needless_shim =
            || entry.gateway().is_some_and(|gateway| serving.needless_shim(gateway).is_some());
        if self.on.has_lost_a_conflict() {
            Health::Fails(Code::ListenerConflict)
        } else if self.on.listener.certificate.is_some() && has_needless_shim() {
            self.fails(Code::CertificateConflict)
        } else if shared_secret(self.on).is_some_and(|secret| sharing_connections.contains_key(&secret)) {
            self.fails(Code::ConnectionReuse)
        } else {
            Health::Works
        }
    }

    fn of_secret(self, secret: SecretRef<'a>) -> Health {
        let serving = self.routing.serving;
        if serving.refused_secret(self.on, secret).is_some() {
            return self.fails(Code::RefNotPermitted);
        }
        let of_secret = match serving.secret_state(self.on, secret) {
            SecretState::Found => Health::Works,
            SecretState::Unknown | SecretState::CopyNotMade => Health::Unknown,
            SecretState::Missing | SecretState::LosesWriter(_) => self.fails(Code::SecretMissing),
            SecretState::WildcardMissing => self.fails(Code::WildcardSecretMissing),
        };
        let of_orders = serving.writers_of(self.on, secret).into_iter().map(|order| self.of_order(&order));
        let of_concerns =
            serving.concerns(self.on, secret).into_iter().map(|concern| self.of_concern(&concern));
        Health::of_all([of_secret].into_iter().chain(of_orders).chain(of_concerns))
    }

    fn of_concern(self, concern: &Concern) -> Health {
        let is_silenced =
            self.routing.serving.cx().strictness.silences(concern.code(), concern.is_allowed_there);
        if concern.is_certain() && !is_silenced {
            self.fails(concern.code())
        } else if concern.leaves_it_valid() {
            Health::Works
        } else {
            Health::Unknown
        }
    }

    fn of_order(self, order: &Order<'a>) -> Health {
        let serving = self.routing.serving;
        match serving.signer_of(order) {
            Signer::Missing { .. } => self.fails(Code::IssuerMissing),
            signer if serving.obstacle(order, signer).is_some() => self.fails(Code::CertificateNotIssuable),
            _ if serving.rival_of(order).is_some()
                || serving.world.is_copied(order.namespace, order.secret) =>
            {
                self.fails(Code::CertificateConflict)
            }
            Signer::Unknown => Health::Unknown,
            Signer::Own(_) | Signer::Seen(_) => Health::Works,
        }
    }

    fn of_coverage(self) -> Health {
        let Some(name) = self.name.filter(|_| self.on.listener.certificate.is_some()) else {
            return Health::Works;
        };
        let (coverage, routes) =
            (self.routing.serving.coverage(self.routing.entry, self.on), self.closest_routes());
        // No route asks for the listener's own name. The certificate may well cover all that they are meant for.
        let is_only_implied =
            || self.on.listener.hostname.as_ref() == Some(name) && routes.iter().all(Attachment::is_narrowed);
        match coverage.covers(name) {
            Some(true) => Health::Works,
            Some(false) if coverage.missed_hostname().is_some() || !is_only_implied() => {
                self.fails(Code::HostnameNotCovered)
            }
            Some(false) | None => Health::Unknown,
        }
    }

    fn of_route(self, attachment: &Attachment<'a>) -> Health {
        let route = attachment.route();
        if self.routing.loops(attachment).next().is_some() {
            return self.fails(Code::RedirectLoop);
        }
        Health::of_all(judged_backends(route).iter().map(|backend| self.of_backend(route, backend)))
    }

    fn of_backend(self, route: &Object, backend: &Backend) -> Health {
        let world = &self.routing.serving.world;
        match world.backend_state(route, backend) {
            _ if Reference::to_backend(route, backend).is_refused(world) => self.fails(Code::RefNotPermitted),
            BackendState::Found => Health::Works,
            BackendState::Unknown => Health::Unknown,
            BackendState::Missing | BackendState::LacksPort { .. } => self.fails(Code::BackendMissing),
        }
    }
}
