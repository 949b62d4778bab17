//! The result of [`decide`](super::decide).

use std::collections::BTreeMap;

use super::class::ResolvedClass;
use super::context::Context;
use super::design::Design;
use super::verdict::Verdict;
use crate::cluster::{Object, Request, Requests, Tenant, TenantWithoutGateway, equal_range};
use crate::findings::{Draft, Refusals};
use crate::kubernetes::{Hostname, Listener, ParentId};
use crate::text::Str;
use crate::yaml::{Loc, Located};

pub struct Desired<'a> {
    /// One for each request, in their order.
    pub gateways: Vec<Gateway<'a>>,
    pub withdrawn: Vec<NoGateway<'a>>,
    /// The verdicts of routes whose Gateway does not exist.
    pub without_parent: Vec<Verdict<'a>>,
    pub others: Vec<OtherParent<'a>>,
    pub conflicts: Vec<Conflict<'a>>,
    /// The Namespaces of the input whose labels change.
    pub relabelled: BTreeMap<&'a str, Relabel<'a>>,
    pub replicas: Replicas<'a>,
    pub refusals: Refusals,
    /// Every error and warning.
    pub drafts: Vec<Draft>,
    requests: &'a Requests<'a>,
}

pub struct Gateway<'a> {
    pub request: &'a Request<'a>,
    /// None if the class could not even be read.
    pub class: Option<ResolvedClass>,
    /// None if the tenant is refused.
    pub design: Option<Design<'a>>,
    /// What exists for it in the input or state.
    pub owned: Vec<&'a Object>,
    pub verdicts: Vec<Verdict<'a>>,
    pub live: Option<Live<'a>>,
}

/// A Gateway as it runs now.
pub struct Live<'a> {
    pub object: &'a Object,
    pub listeners: Vec<Listener>,
    /// One for each verdict on the rendered Gateway, in their order.
    pub verdicts: Vec<Verdict<'a>>,
}

/// A ListenerSet, or a Gateway written by hand.
pub struct OtherParent<'a> {
    pub id: ParentId<'a>,
    /// The namespace and name of its Gateway, which a Gateway is itself.
    pub gateway: (Str, Str),
    /// None for a set that the release brings.
    pub object: Option<&'a Object>,
    pub at: Loc,
    /// Whether the Gateway admits it. If not, it has no listeners.
    pub is_admitted: bool,
    /// Less those of `conflicts`.
    pub listeners: Vec<Listener>,
    pub conflicts: Vec<ListenerConflict>,
    pub verdicts: Vec<Verdict<'a>>,
}

impl OtherParent<'_> {
    pub fn gateway(&self) -> ParentId<'_> {
        ParentId::gateway(&self.gateway.0, &self.gateway.1)
    }
}

/// A listener that serves nothing, because another has its port or its name.
pub struct ListenerConflict {
    pub listener: Str,
    /// Gateway API's.
    pub reason: &'static str,
    pub rival: String,
}

/// The Gateway that a Tenant does not ask for. Whatever exists for it goes.
pub struct NoGateway<'a> {
    pub tenant: &'a TenantWithoutGateway<'a>,
    pub owned: Vec<&'a Object>,
}

/// A name that a route serves on `gateway`, and that another namespace has the better claim to.
pub struct Conflict<'a> {
    pub hostname: &'a Located<Hostname>,
    pub loser: &'a Object,
    pub winner: &'a Object,
    pub gateway: &'a Request<'a>,
}

/// What to set on one Namespace.
pub struct Relabel<'a> {
    /// None removes the label.
    pub gateway: Option<&'a str>,
    /// None leaves the label as it is.
    pub host: Option<&'a Hostname>,
}

/// Why a namespace does or does not count as a place where TLS ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Gateway,
    Ingress,
    /// It carries the owner label, and its TenantGateway is yet to come.
    AwaitsGateway,
    /// Its Gateways are unknown, so a copy is kept, though none is written.
    Refused,
    Unlisted,
    None,
}

impl Need {
    pub fn keeps_copy(self) -> bool {
        self != Self::None
    }

    pub fn gets_copy(self) -> bool {
        matches!(self, Self::Gateway | Self::Ingress | Self::AwaitsGateway)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Self::Gateway => "a Gateway in the namespace terminates TLS",
            Self::Ingress => "the namespace owns an ingress controller, which terminates TLS",
            Self::AwaitsGateway => {
                "the namespace is labelled as a Gateway's owner and has no TenantGateway yet"
            }
            Self::Refused => "the tenant is refused, so its Gateway may still be serving it",
            Self::Unlisted => "TenantGateways could not be listed",
            Self::None => "nothing in the namespace needs a copy any more",
        }
    }
}

#[derive(Default)]
pub struct Replicas<'a> {
    /// For every tenant but the publishing one.
    pub needs: BTreeMap<&'a str, Need>,
    /// The Secret to copy, if the input or its carrier holds it with its data.
    pub source: Option<&'a Object>,
    /// The tenants that get a copy of `source`.
    pub written: Vec<&'a Tenant<'a>>,
    pub dropped: Vec<&'a Object>,
}

impl Replicas<'_> {
    pub fn need(&self, namespace: &str) -> Need {
        self.needs.get(namespace).copied().unwrap_or(Need::None)
    }
}

impl Gateway<'_> {
    /// False for one that is refused, as well as for one at an edge.
    pub fn terminates_tls(&self) -> bool {
        self.design.as_ref().is_some_and(|design| !design.mode.is_edge())
    }
}

impl<'a> Desired<'a> {
    pub(super) fn new(
        requests: &'a Requests<'a>,
        gateways: Vec<Gateway<'a>>,
        withdrawn: Vec<NoGateway<'a>>,
    ) -> Self {
        let (without_parent, conflicts, relabelled, replicas, refusals, drafts) = Default::default();
        Self {
            gateways,
            withdrawn,
            without_parent,
            others: Vec::new(),
            conflicts,
            relabelled,
            replicas,
            refusals,
            drafts,
            requests,
        }
    }

    /// Takes the design from every Gateway in a namespace that has an error or a denied warning.
    pub(super) fn refuse<'d>(&mut self, cx: Context, drafts: impl Iterator<Item = &'d Draft>) {
        self.refusals = Refusals::new(drafts.filter(|draft| cx.answers_for(draft)), cx.strictness);
        for gateway in &mut self.gateways {
            if self.refusals.of(&gateway.request.namespace).is_some() {
                (gateway.design, gateway.verdicts) = (None, Vec::new());
            }
        }
    }

    pub fn gateways_in(&self, namespace: &str) -> &[Gateway<'a>] {
        equal_range(&self.gateways, |gateway| gateway.request.namespace.as_str().cmp(namespace))
    }

    pub fn gateway(&self, id: ParentId) -> Option<&Gateway<'a>> {
        self.gateways.get(self.requests.position(id)?)
    }

    /// Those on every parent.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict<'a>> {
        let on_ours = self.gateways.iter().flat_map(|gateway| &gateway.verdicts);
        on_ours.chain(&self.without_parent).chain(self.others.iter().flat_map(|parent| &parent.verdicts))
    }

    /// The design for the request at this position.
    pub fn design_at(&self, position: usize) -> Option<&Design<'a>> {
        self.gateways.get(position)?.design.as_ref()
    }

    pub fn main_gateway(&self, namespace: &str) -> Option<&Gateway<'a>> {
        self.gateways.get(self.requests.main_position(namespace)?)
    }

    /// The Gateways that were not refused.
    pub fn accepted(&self) -> impl Iterator<Item = (&Gateway<'a>, &Design<'a>)> {
        self.gateways.iter().filter_map(|gateway| Some((gateway, gateway.design.as_ref()?)))
    }
}
