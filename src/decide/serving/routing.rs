//! The routes of one entry point, by their listener and their hostname.

use std::collections::BTreeMap;

use super::answers::Answers;
use super::attachment::Attachment;
use super::entry_point::{EntryPoint, matching_keys};
use super::model::Serving;
use super::parent::HeldListener;
use super::references::Flaw;
use crate::cluster::equal_range;
use crate::cluster::references::{Need, Reference};
use crate::kubernetes::{Controller, Hostname, Protocol};
use crate::yaml::Loc;

/// A controller with this feature answers a reused connection with 421, and the browser then opens another.
const DETECTS_REUSE: &str = "GatewayHTTPSListenerDetectMisdirectedRequests";

/// It is put together when it is asked for, so that a large platform is never held whole.
pub struct Routing<'a> {
    pub serving: &'a Serving<'a>,
    pub entry: &'a EntryPoint<'a>,
    pub controller: Controller,
    /// The listeners that pass TLS through, if the controller rejects their overlap with HTTPS listeners.
    pub(super) passthrough: Vec<HeldListener<'a>>,
    /// The references of the Gateway that lead nowhere, besides those of its listeners.
    pub unmet_needs: Vec<(Reference, Flaw)>,
    /// Where the Gateway asks for its clients' certificates to be checked.
    pub client_validation_at: Option<Loc>,
    /// Sorted by listener and hostname, and then by seniority.
    attachments: Vec<Attachment<'a>>,
    /// Empty unless one of the routes redirects.
    pub answers: Answers<'a>,
    /// The HTTPS listeners that share a port and a Secret, if the controller fails on reused connections.
    pub sharing_connections: BTreeMap<SharedSecret<'a>, Vec<HeldListener<'a>>>,
}

/// A port, and the namespace and name of a Secret.
pub type SharedSecret<'a> = (u16, &'a str, &'a str);

impl<'a> Serving<'a> {
    pub fn routings(&'a self) -> impl Iterator<Item = Routing<'a>> {
        self.entry_points().map(|entry| Routing::new(self, entry))
    }
}

impl<'a> Routing<'a> {
    pub fn new(serving: &'a Serving<'a>, entry: &'a EntryPoint<'a>) -> Self {
        let mut attachments = Vec::from_iter(Attachment::all_at(entry));
        attachments.sort_by_key(Attachment::place);
        for rivals in attachments.chunk_by_mut(|a, b| a.place() == b.place()) {
            rivals.sort_by_cached_key(|one| one.seniority(serving.cx()));
        }
        let answers = Answers::new(entry, &attachments);
        let cx = serving.cx();
        let controller = entry.class().map_or(Controller::SPECIFICATION, |class| cx.controller(class));
        let passthrough = entry
            .listeners()
            .filter(|held| controller.rejects_overlap_with_passthrough && held.listener.passes_tls_through());
        let needs = entry.gateway().map(|gateway| serving.needs_of_gateway(gateway)).unwrap_or_default();
        let with_flaw =
            |need: Reference| Some((need.clone(), serving.flaw_of(entry.gateway()?.into(), &need)?));
        let mut routing = Self {
            serving,
            entry,
            controller,
            passthrough: passthrough.collect(),
            client_validation_at: needs.iter().find(|one| one.need == Need::ClientCa).map(|one| one.at),
            unmet_needs: needs.into_iter().filter_map(with_flaw).collect(),
            attachments,
            answers,
            sharing_connections: BTreeMap::new(),
        };
        let detects_reuse = || cx.gateway_class(entry.class()?)?.lists(DETECTS_REUSE);
        if controller.fails_on_reused_connections && detects_reuse() != Some(true) {
            for held in entry.listeners() {
                if let Some(secret) = shared_secret(held).filter(|_| routing.names_on(held).count() > 0) {
                    routing.sharing_connections.entry(secret).or_default().push(held);
                }
            }
            routing.sharing_connections.retain(|_, listeners| listeners.len() > 1);
        }
        routing
    }

    pub fn attachments(&self) -> &[Attachment<'a>] {
        &self.attachments
    }

    /// Whether its listener is the one that takes the requests for its name.
    pub fn gets_requests(&self, attachment: &Attachment) -> bool {
        let closest = self.entry.listener_for(attachment.on.listener.socket(), attachment.name());
        closest.is_some_and(|held| held.is(attachment.on))
    }

    /// The attachments that get requests.
    pub fn reached(&self) -> impl Iterator<Item = &Attachment<'a>> {
        self.attachments.iter().filter(|attachment| self.gets_requests(attachment))
    }

    pub fn on(&self, held: HeldListener) -> &[Attachment<'a>] {
        equal_range(&self.attachments, |one| one.on.slot.cmp(&held.slot))
    }

    /// The attachments of one listener that get requests.
    pub fn reached_on(&self, held: HeldListener) -> impl Iterator<Item = &Attachment<'a>> {
        self.on(held).iter().filter(|attachment| self.gets_requests(attachment))
    }

    /// The names of the sites on a listener. A name can come more than once.
    pub fn names_on(&self, held: HeldListener) -> impl Iterator<Item = &'a str> {
        self.reached_on(held)
            .filter(|attachment| attachment.is_for_a_site())
            .filter_map(Attachment::shown_name)
    }

    /// The routes of a listener that match every request for `name`, in groups that have the same name there.
    /// The most specific name comes first.
    pub fn routes_for(
        &self,
        held: HeldListener,
        name: Option<&Hostname>,
    ) -> impl Iterator<Item = &[Attachment<'a>]> {
        let listing = move |key| equal_range(&self.attachments, |one| one.place().cmp(&(held.slot, key)));
        matching_keys(name).map(listing).filter(|group| !group.is_empty())
    }

    /// The attachments, in groups with the same listener and the same name.
    pub fn groups(&self) -> impl Iterator<Item = &[Attachment<'a>]> {
        self.attachments.chunk_by(|a, b| a.place() == b.place())
    }
}

/// None unless it is an HTTPS listener with a Secret.
pub fn shared_secret(held: HeldListener<'_>) -> Option<SharedSecret<'_>> {
    let secret = *held.secrets().first().filter(|_| held.listener.protocol == Protocol::Https)?;
    Some((held.listener.port, secret.namespace, secret.name))
}
