//! The result of [`decide`](super::decide).

mod outages;
mod replicas;

use std::collections::BTreeMap;

pub use outages::{Cause, Loss, Outages, Unissued};
pub use replicas::{Need, Replicas};

pub use super::attachment::{ListenerConflict, Reason, Verdict};
use super::context::Context;
use super::design::{Design, ResolvedClass};
use crate::cluster::{Object, Request, Requests, equal_range};
use crate::findings::{Draft, Refusals};
use crate::kubernetes::{Hostname, Listener, ParentId};
use crate::text::Str;
use crate::yaml::{Loc, Located};

pub struct Decision<'a> {
    /// One for each request, in their order.
    pub gateways: Vec<DecidedGateway<'a>>,
    /// The Gateways that nothing asks for any more, and their objects.
    pub withdrawn: Vec<&'a Object>,
    /// The verdicts of routes whose Gateway does not exist.
    pub without_parent: Vec<Verdict<'a>>,
    /// The ListenerSets, and the Gateways that were written by hand.
    pub others: Vec<OtherParent<'a>>,
    pub conflicts: Vec<Conflict<'a>>,
    /// The Namespaces of the input whose labels change.
    pub relabelled: BTreeMap<&'a str, Relabel<'a>>,
    pub replicas: Replicas<'a>,
    pub outages: Outages<'a>,
    pub refusals: Refusals,
    /// Every error and warning.
    pub drafts: Vec<Draft>,
    requests: &'a Requests<'a>,
}

pub struct DecidedGateway<'a> {
    pub request: &'a Request<'a>,
    /// None if the class could not even be read.
    pub class: Option<ResolvedClass>,
    /// None if the tenant is refused.
    pub design: Option<Design<'a>>,
    /// The objects of the input and the state that belong to this Gateway.
    pub owned: Vec<&'a Object>,
    /// One for each route that names this Gateway.
    pub verdicts: Vec<Verdict<'a>>,
    /// Only the reports fill it in.
    pub live: Option<Live<'a>>,
}

/// A Gateway as it runs now.
pub struct Live<'a> {
    pub object: &'a Object,
    pub listeners: Vec<Listener>,
    /// One for each verdict on the rendered Gateway, in their order.
    pub verdicts: Vec<Verdict<'a>>,
    /// The routes with a name that is served only once the Gateway is rendered again.
    pub unserved: Vec<&'a Object>,
}

/// A ListenerSet, or a Gateway written by hand.
pub struct OtherParent<'a> {
    pub id: ParentId<'a>,
    /// The namespace and name of a set's Gateway. For a Gateway, its own.
    pub gateway: (Str, Str),
    /// None for a set that the release brings.
    pub object: Option<&'a Object>,
    pub at: Loc,
    /// Whether the Gateway admits it. If not, it has no listeners.
    pub is_admitted: bool,
    /// Those that can serve. The others are in `conflicts`.
    pub listeners: Vec<Listener>,
    pub conflicts: Vec<ListenerConflict>,
    pub verdicts: Vec<Verdict<'a>>,
}

impl OtherParent<'_> {
    pub fn gateway(&self) -> ParentId<'_> {
        ParentId::gateway(&self.gateway.0, &self.gateway.1)
    }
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

impl DecidedGateway<'_> {
    /// Whether it would end TLS with the operator's wildcard Secret. False if the Gateway is refused, since
    /// its listeners are then unknown.
    pub fn terminates_tls(&self) -> bool {
        let Some(design) = &self.design else { return false };
        let is_named =
            || design.certificate_sources().any(|one| design.mode.secret() == Some(one.secret_name()));
        !design.class.is_edge && (design.request.derives() || is_named())
    }
}

impl<'a> Decision<'a> {
    pub(super) fn new(
        requests: &'a Requests<'a>,
        gateways: Vec<DecidedGateway<'a>>,
        withdrawn: Vec<&'a Object>,
    ) -> Self {
        Self {
            gateways,
            withdrawn,
            without_parent: Vec::new(),
            others: Vec::new(),
            conflicts: Vec::new(),
            relabelled: BTreeMap::new(),
            replicas: Replicas::default(),
            outages: Outages::default(),
            refusals: Refusals::default(),
            drafts: Vec::new(),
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

    pub fn gateways_in(&self, namespace: &str) -> &[DecidedGateway<'a>] {
        equal_range(&self.gateways, |gateway| gateway.request.namespace.as_str().cmp(namespace))
    }

    /// None unless a request stands for this Gateway, and is not refused.
    pub fn design(&self, id: ParentId) -> Option<&Design<'a>> {
        self.gateway(id)?.design.as_ref()
    }

    pub(super) fn design_mut(&mut self, id: ParentId) -> Option<&mut Design<'a>> {
        self.gateways.get_mut(self.requests.position(id)?)?.design.as_mut()
    }

    pub fn gateway(&self, id: ParentId) -> Option<&DecidedGateway<'a>> {
        self.gateways.get(self.requests.position(id)?)
    }

    /// The verdict of every route on every parent that it names.
    pub fn verdicts(&self) -> impl Iterator<Item = &Verdict<'a>> {
        let on_ours = self.gateways.iter().flat_map(|gateway| &gateway.verdicts);
        on_ours.chain(&self.without_parent).chain(self.others.iter().flat_map(|parent| &parent.verdicts))
    }

    /// The design for the request at this position.
    pub fn design_at(&self, position: usize) -> Option<&Design<'a>> {
        self.gateways.get(position)?.design.as_ref()
    }

    pub fn main_gateway(&self, namespace: &str) -> Option<&DecidedGateway<'a>> {
        self.gateways.get(self.requests.main_position(namespace)?)
    }

    /// The Gateways that were not refused.
    pub fn accepted(&self) -> impl Iterator<Item = (&DecidedGateway<'a>, &Design<'a>)> {
        self.gateways.iter().filter_map(|gateway| Some((gateway, gateway.design.as_ref()?)))
    }
}
