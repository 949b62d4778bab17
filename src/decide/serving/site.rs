//! A site, and whether it works.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::attachment::Attachment;
use super::faults::Fault;
use super::issuers::Signer;
use super::orders::{Order, Orderer};
use super::parent::{HeldListener, SecretRef};
use super::plain_only::Sign;
use super::presence::Referrer;
use super::references::{Flaw, Resolution, judged_references};
use super::renewal::Concern;
use super::routing::{Routing, shared_secret};
use super::secrets::SecretState;
use super::served_names::ServedName;
use crate::cluster::references::{Id, Need, Reference};
use crate::cluster::{Aim, PolicyId};
use crate::decide::Purpose;
use crate::findings::Code;
use crate::kubernetes::{Feature, Hostname, Protocol, Socket};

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
    pub fn of_all(parts: impl IntoIterator<Item = Self>) -> Self {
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
        self.aims().map(|aim| &aim.policy.id).collect()
    }

    fn aims(self) -> impl Iterator<Item = Aim<'a>> {
        let serving = self.routing.serving;
        let of_routes = self.routes().flat_map(|attachment| serving.policies_of_route(attachment.route()));
        let of_listener = serving.policies_of_listener(self.on.parent, &self.on.listener.name);
        of_routes.chain(of_listener)
    }

    pub fn health(self) -> Health {
        let routes = self.closest_routes();
        if routes.is_empty() {
            return Health::NoRoute;
        }
        let of_routes = routes.iter().map(|attachment| self.of_route(attachment));
        Health::of_all(
            [
                self.of_gateway(),
                self.of_listener(),
                self.of_certificates(),
                self.of_coverage(),
                self.of_policies(),
            ]
            .into_iter()
            .chain(of_routes),
        )
    }

    /// The part of its health that is the same for every name on its listener: whether that has valid certificates,
    /// and will go on having them.
    pub fn of_certificates(self) -> Health {
        let secrets = self.routing.serving.serving_secrets(self.routing.entry, self.on);
        Health::of_all(secrets.into_iter().map(|secret| self.of_secret(secret)))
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

    fn of_flaw(self, from: Id, need: Need, flaw: &Flaw) -> Health {
        if flaw.is_a_guess() { Health::Unknown } else { self.fails(flaw.code(from, need)) }
    }

    fn of_faults(self, faults: impl IntoIterator<Item = impl Into<Fault<'a>>>) -> Health {
        Health::of_all(
            faults
                .into_iter()
                .map(Into::into)
                .map(|fault| if fault.is_certain { self.fails(fault.code()) } else { Health::Unknown }),
        )
    }

    fn of_gateway(self) -> Health {
        let (routing, is_https) = (self.routing, self.on.listener.protocol == Protocol::Https);
        let needed = routing
            .unmet_needs
            .iter()
            .filter(|(one, _)| one.need == Need::Class || one.need == Need::ClientCa && is_https);
        let unchecked = routing
            .client_validation_at
            .filter(|_| is_https)
            .and_then(|at| routing.lack_of(Feature::ClientValidation, || at));
        Health::of_all(
            needed
                .map(|(one, flaw)| self.of_flaw(routing.entry.id.into(), one.need, flaw))
                .chain([self.of_faults(unchecked)]),
        )
    }

    /// A render reads no Service, and so cannot tell whether a policy's backend is there.
    fn of_policies(self) -> Health {
        let cx = self.routing.serving.cx();
        if cx.purpose != Purpose::Report || cx.other_kinds.policies().all.is_empty() {
            return Health::Works;
        }
        let of_policy = |Aim { policy, .. }| {
            let needed = policy.references.iter().filter(|one| one.need != Need::PolicyTarget);
            needed.map(move |one| match self.of_reference(policy.into(), one) {
                Health::Fails(code) if policy.allowed.contains(&code) => Health::Unknown,
                health => health,
            })
        };
        Health::of_all(self.aims().flat_map(of_policy))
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
            self.of_faults(self.routing.faults_of_listener(self.on))
        }
    }

    fn of_secret(self, secret: SecretRef<'a>) -> Health {
        let serving = self.routing.serving;
        let of_secret = match serving.secret_state(self.on, secret) {
            SecretState::Missing(absence) if !absence.is_a_guess => self.fails(Code::SecretMissing),
            _ if serving.lacks_grant_for(self.on, secret) => return self.fails(Code::RefNotPermitted),
            SecretState::Found => Health::Works,
            SecretState::Unknown | SecretState::CopyNotMade | SecretState::Missing(_) => Health::Unknown,
            SecretState::ShimRefuses(_) | SecretState::LosesWriter(_) => self.fails(Code::SecretMissing),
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
            Signer::Missing => self.fails(Code::IssuerMissing),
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
        if self.routing.lacks_https(attachment).is_some_and(|sign| sign != Sign::CertificateOnly) {
            return self.fails(Code::HttpsMissing);
        }
        let is_needed = |one: &&Reference| match one.need {
            Need::Parent => false,
            Need::Mirror => self.routing.controller.fails_without_mirror,
            _ => true,
        };
        let of_references =
            judged_references(route).iter().filter(is_needed).map(|one| self.of_reference(route.into(), one));
        Health::of_all(
            std::iter::once(self.of_faults(self.routing.lacks_of_route(attachment))).chain(of_references),
        )
    }

    fn of_reference(self, from: Referrer, reference: &Reference) -> Health {
        match self.routing.serving.resolve(from, reference) {
            Resolution::Found => Health::Works,
            Resolution::Unknown => Health::Unknown,
            Resolution::Fails(flaw) => self.of_flaw(from.id, reference.need, &flaw),
        }
    }
}
