//! The result of [`decide`](super::decide).

mod outages;
mod replicas;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use outages::{Cause, Loss, Outages, Unissued};
pub use replicas::{Need, Replicas};

use super::context::Context;
use super::design::{Design, ResolvedClass};
use super::serving::{Changes, Parent, Serving, World};
use crate::cluster::{Object, Request, Requests, equal_range};
use crate::findings::{Draft, Refusals};
use crate::kubernetes::{Hostname, ParentId};

pub struct Decision<'a> {
    /// One for each request, in their order.
    pub gateways: Vec<DecidedGateway<'a>>,
    /// The Gateways that nothing asks for any more, and their objects.
    pub withdrawn: Vec<&'a Object>,
    /// What the cluster serves now, as far as the state shows.
    pub now: Serving<'a>,
    /// What it serves once every Gateway is rendered.
    pub after: Serving<'a>,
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
    pub design: Option<Arc<Design<'a>>>,
    /// The objects of the input and the state that belong to this Gateway.
    pub owned: Vec<&'a Object>,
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
        cx: Context<'a>,
        gateways: Vec<DecidedGateway<'a>>,
        withdrawn: Vec<&'a Object>,
    ) -> Self {
        Self {
            gateways,
            withdrawn,
            now: Serving::new(World::now(cx), Vec::new()),
            after: Serving::new(World::after_render(cx, Changes::default()), Vec::new()),
            relabelled: BTreeMap::new(),
            replicas: Replicas::default(),
            outages: Outages::default(),
            refusals: Refusals::default(),
            drafts: Vec::new(),
            requests: &cx.cluster.requests,
        }
    }

    /// Takes the design from every Gateway in a namespace that one of these drafts refuses.
    pub(super) fn refuse<'d>(&mut self, cx: Context, drafts: impl Iterator<Item = &'d Draft>) {
        self.refusals = Refusals::new(drafts.filter(|draft| cx.answers_for(draft) && cx.is_refusal(draft)));
        for gateway in &mut self.gateways {
            if self.refusals.of(&gateway.request.namespace).is_some() {
                gateway.design = None;
                self.after.refuse(gateway.request.id());
            }
        }
    }

    pub fn gateways_in(&self, namespace: &str) -> &[DecidedGateway<'a>] {
        equal_range(&self.gateways, |gateway| gateway.request.namespace.as_str().cmp(namespace))
    }

    /// None unless a request stands for this Gateway, and is not refused.
    pub fn design(&self, id: ParentId) -> Option<&Design<'a>> {
        self.gateway(id)?.design.as_deref()
    }

    pub(super) fn design_mut(&mut self, id: ParentId) -> Option<&mut Design<'a>> {
        self.gateways.get_mut(self.requests.position(id)?)?.design.as_mut().map(Arc::make_mut)
    }

    pub fn gateway(&self, id: ParentId) -> Option<&DecidedGateway<'a>> {
        self.gateways.get(self.requests.position(id)?)
    }

    /// Our Gateway as it runs now. None if it is refused, or if the state lacks it or its listeners.
    pub fn live(&self, id: ParentId) -> Option<&Parent<'a>> {
        let is_ours =
            |live: &&Parent| !live.listeners().is_empty() && live.object().is_some_and(Object::is_managed);
        self.design(id).and(self.now.parent(id)).filter(is_ours)
    }

    /// The design for the request at this position.
    pub fn design_at(&self, position: usize) -> Option<&Design<'a>> {
        self.gateways.get(position)?.design.as_deref()
    }

    pub fn main_gateway(&self, namespace: &str) -> Option<&DecidedGateway<'a>> {
        self.gateways.get(self.requests.main_position(namespace)?)
    }

    /// Those of the Gateways that were not refused.
    pub fn designs(&self) -> impl Iterator<Item = &Design<'a>> {
        self.gateways.iter().filter_map(|gateway| gateway.design.as_deref())
    }

    /// The Gateways that were not refused.
    pub fn accepted(&self) -> impl Iterator<Item = (&DecidedGateway<'a>, &Design<'a>)> {
        self.gateways.iter().filter_map(|gateway| Some((gateway, gateway.design.as_deref()?)))
    }
}
