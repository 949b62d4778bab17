//! What has listeners: one of our Gateways, a Gateway as it is written, or a ListenerSet.

use crate::kubernetes::{Certificate, CertificateSource};
use std::sync::Arc;

use super::verdict::RouteOnParent;
use crate::cluster::references::Id;
use crate::cluster::specs::{WrittenListener, WrittenReference};
use crate::cluster::{Author, Object};
use crate::decide::design::{Design, Stated};
use crate::decide::{BroughtSet, Context, names, ownership};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Clash, Kind, Listener, ParentId, Selector};
use crate::text::{Str, shown_as};
use crate::yaml::{Loc, Located};

pub struct Parent<'a> {
    pub id: ParentId<'a>,
    /// For a ListenerSet, its Gateway. Otherwise the same as `id`.
    pub gateway: ParentId<'a>,
    source: Source<'a>,
    /// False for a ListenerSet that its Gateway does not admit. It then has no listeners.
    pub is_admitted: bool,
    /// Its listeners that serve nothing. Routes attach to them all the same.
    pub conflicts: Vec<Conflict>,
    /// Each route that names it, apart from our own redirects.
    pub routes: Box<[RouteOnParent<'a>]>,
}

enum Source<'a> {
    /// One of our Gateways, or its set for an inheriting tenant. A set has its listeners here, because a
    /// Gateway can have thousands of sets to search through.
    Designed(Arc<Design<'a>>, Option<Box<[Listener]>>),
    /// A ListenerSet that this render writes for a route.
    Brought(&'a BroughtSet),
    Written(&'a Object, Box<[Listener]>),
    /// Routes name it, and it is known not to exist.
    Missing,
}

pub struct Conflict {
    /// The index of the listener that loses.
    pub listener: usize,
    pub clash: Clash,
    /// The other listener, as a message names it.
    pub rival: String,
    /// That listener is another Gateway's, and one proxy serves both.
    pub is_between_gateways: bool,
}

/// Where a listener is in its entry point: the index of its parent, and its index there.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Slot(pub usize, pub usize);

#[derive(Clone, Copy)]
pub struct HeldListener<'a> {
    pub parent: &'a Parent<'a>,
    pub listener: &'a Listener,
    pub(super) slot: Slot,
}

/// One entry of a listener's `certificateRefs`.
#[derive(Clone, Copy)]
pub struct SecretRef<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub at: Loc,
    /// Where its namespace stands, or else its name.
    pub namespace_at: Loc,
}

impl<'a> SecretRef<'a> {
    pub fn id(self) -> Id<'a> {
        Id::new(Kind::Secret, self.namespace, self.name)
    }
}

impl<'a> Parent<'a> {
    fn new(id: ParentId<'a>, gateway: ParentId<'a>, source: Source<'a>) -> Self {
        Self { id, gateway, source, is_admitted: true, conflicts: Vec::new(), routes: Box::default() }
    }

    pub fn designed(design: Arc<Design<'a>>) -> Self {
        Self::new(design.request.id(), design.request.id(), Source::Designed(design, None))
    }

    /// The Gateway, and then its sets for inheriting tenants.
    pub fn with_its_sets(design: Arc<Design<'a>>) -> Vec<Self> {
        let mut parents = vec![Self::designed(design.clone())];
        for (&id, listeners) in &design.sets {
            let source = Source::Designed(design.clone(), Some(listeners.as_slice().into()));
            parents.push(Self::new(id, design.request.id(), source));
        }
        parents
    }

    pub fn brought(cx: Context<'a>, set: &'a BroughtSet) -> Option<Self> {
        Some(Self::new(set.id(), cx.cluster.requests.all.get(set.gateway)?.id(), Source::Brought(set)))
    }

    /// None for a ListenerSet that names no Gateway.
    pub fn written(object: &'a Object) -> Option<Self> {
        let id = object.parent_id()?;
        let gateway = if object.kind == Kind::Gateway { id } else { object.gateway_of_set()? };
        Some(Self::new(id, gateway, Source::Written(object, object.listeners().into())))
    }

    pub fn missing(id: ParentId<'a>) -> Self {
        Self::new(id, id, Source::Missing)
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.source, Source::Missing)
    }

    pub fn design(&self) -> Option<&Design<'a>> {
        if let Source::Designed(design, _) = &self.source { Some(design) } else { None }
    }

    /// The same, unless this is a set.
    fn design_of_gateway(&self) -> Option<&Design<'a>> {
        self.design().filter(|_| self.id == self.gateway)
    }

    /// The Certificates that this run writes for it.
    pub fn certificates(&self) -> Vec<&Certificate> {
        match &self.source {
            Source::Designed(design, _) => design.certificates_of(self.id),
            Source::Brought(set) if self.is_admitted => Vec::from_iter(set.certificate()),
            _ => Vec::new(),
        }
    }

    /// None if this run derives its listeners.
    pub fn object(&self) -> Option<&'a Object> {
        if let Source::Written(object, _) = self.source { Some(object) } else { None }
    }

    pub fn at(&self) -> Loc {
        match &self.source {
            Source::Designed(design, _) => design.request.at(),
            Source::Brought(set) => set.at,
            Source::Written(object, _) => object.at,
            Source::Missing => Loc::NOWHERE,
        }
    }

    pub fn listeners(&self) -> &[Listener] {
        match &self.source {
            Source::Designed(design, None) => &design.listeners,
            Source::Designed(_, Some(listeners)) if self.is_admitted => listeners,
            Source::Brought(set) if self.is_admitted => &set.listeners,
            Source::Written(_, listeners) if self.is_admitted => listeners,
            _ => &[],
        }
    }

    /// Those that lose no conflict.
    pub fn usable_listeners(&self) -> impl Iterator<Item = &Listener> {
        let usable = self.listeners().iter().enumerate().filter(|(index, _)| !self.has_lost(*index));
        usable.map(|(_, listener)| listener)
    }

    pub(super) fn has_lost(&self, listener: usize) -> bool {
        self.conflicts.binary_search_by_key(&listener, |conflict| conflict.listener).is_ok()
    }

    /// The listeners that one of its routes attaches to.
    pub fn attached(&self, route: &RouteOnParent) -> impl Iterator<Item = &Listener> {
        route.listeners.iter().filter_map(|&index| self.listeners().get(index))
    }

    /// The class of a Gateway.
    pub fn class(&self) -> Option<&str> {
        match self.design() {
            Some(design) => Some(&design.class.name),
            None => self.object()?.body.class()?.1.as_str(),
        }
    }

    /// Whether TLS ends in front of this Gateway.
    pub(super) fn is_behind_an_edge(&self, cx: Context) -> bool {
        match &self.source {
            Source::Designed(design, _) => design.class.is_edge,
            // The values may have changed since we wrote a Gateway, so its listeners tell and not its class.
            // Stated listeners can have any name, and tell nothing.
            Source::Written(gateway, listeners)
                if gateway.has_derived_listeners()
                    && gateway.annotations().stated_listeners.text().is_none() =>
            {
                listeners.iter().any(|listener| listener.name == names::EDGE_LISTENER)
            }
            _ => self.class().is_some_and(|class| cx.platform.classes.is_edge(class)),
        }
    }

    /// The namespaces whose ListenerSets this Gateway admits.
    pub fn set_namespaces(&self, cx: Context) -> Option<Selector> {
        self.design().map_or_else(|| self.object()?.set_namespaces(), |design| design.set_namespaces(cx))
    }

    /// An annotation that it has after the render. A render keeps those that the values did not give earlier.
    pub fn annotation(&self, cx: Context, key: &str) -> Option<Located> {
        let Some(design) = self.design_of_gateway() else { return self.object()?.annotation(key) };
        let is_kept = |gateway: &&Object| gateway.given_by_values().all(|given| given != key);
        let written = || cx.cluster.inventory.get(Kind::Gateway, self.id.namespace, self.id.name);
        design.annotation_in_values(key).or_else(|| written().filter(is_kept)?.annotation(key))
    }

    /// A label that it has after the render, other than ours.
    pub fn label(&self, key: &str) -> Option<Str> {
        let Some(design) = self.design_of_gateway() else { return Some(self.object()?.label(key)?.value) };
        let mut stated = design.request.stated?.metadata.labels();
        stated.find(|(own, _)| *own == key).map(|(_, value)| value.into())
    }

    /// False if only the state has it.
    pub fn is_input(&self) -> bool {
        self.object().is_none_or(Object::is_input)
    }

    /// Whether it is one of our Gateways, or a ListenerSet that we wrote.
    pub fn is_derived(&self) -> bool {
        !self.is_missing() && self.object().is_none_or(|set| set.is_set_part() || set.is_tenant_set())
    }

    pub fn has_our_redirect(&self, cx: Context) -> bool {
        match &self.source {
            Source::Designed(design, _) => design.has_redirect(),
            Source::Brought(set) => set.has_redirect,
            _ => self.is_derived() && cx.platform.redirect.is_some(),
        }
    }

    /// Whether `route` is a redirect that is written afresh with this parent, or that goes with it.
    pub(super) fn is_its_redirect(&self, cx: Context, route: &Object) -> bool {
        match self.source {
            Source::Designed(..) => {
                route.kind == Kind::REDIRECT && ownership::owner(cx, route) == Some(self.id)
            }
            Source::Missing => ownership::is_owned(cx, route),
            _ => route.is_set_part() && !route.route.takes_any_hostname(),
        }
    }

    /// Whether its `tenantgate/allow` lists the code.
    pub fn allows(&self, code: Code) -> bool {
        self.design().is_some_and(|design| design.request.allows(code))
            || self.object().is_some_and(|object| object.allows(code))
    }

    /// `draft`, as a finding about this Gateway or set. A render answers for it only if it writes that.
    pub fn about(&self, draft: Draft) -> Draft {
        let scope = Scope::tenant(self.id.namespace);
        match &self.source {
            Source::Designed(design, _) => design.request.about(draft),
            Source::Written(object, _) => object.apply_allow(draft).stops(scope.if_in_output(false)),
            Source::Brought(_) | Source::Missing => draft.stops(scope),
        }
    }

    /// `draft`, as a finding about one of its routes. A render answers for it if it writes the Gateway, or
    /// the route's parentRefs.
    pub fn about_route(&self, cx: Context, route: &Object, draft: Draft) -> Draft {
        if let Some(design) = self.design() {
            return design.about_route(cx, route, draft);
        }
        let scope = Scope::tenant(self.id.namespace).if_in_output(cx.fits.of(route).is_some());
        cx.blame(Author::Object(route), self.about(draft)).stops(scope)
    }
}

impl<'a> HeldListener<'a> {
    /// Both must be of one entry point.
    pub fn is(self, other: Self) -> bool {
        self.slot == other.slot
    }

    pub fn has_lost_a_conflict(self) -> bool {
        self.parent.has_lost(self.slot.1)
    }

    /// Whether a redirect of ours sends its requests to HTTPS, unless a route outranks that.
    pub fn has_our_redirect(self, cx: Context) -> bool {
        self.parent.has_our_redirect(cx)
            && self.parent.design().map_or(names::is_http_listener(&self.listener.name), |design| {
                design.is_http_listener(&self.listener.name)
            })
    }

    /// Whether we chose its hostname and its certificate. Otherwise someone stated or wrote them.
    pub fn is_derived(self) -> bool {
        match &self.parent.source {
            Source::Designed(design, _) => design.as_stated(self.listener).is_none(),
            Source::Written(gateway, _) if gateway.kind == Kind::Gateway => {
                gateway.has_derived_listeners() && !gateway.has_stated_listener(&self.listener.name)
            }
            Source::Written(set, _) if set.is_tenant_set() => true,
            _ => {
                let is_ours = |secret| secret == names::set_part(Kind::Certificate, self.parent.id.name);
                self.parent.is_derived() && self.listener.secret().is_none_or(is_ours)
            }
        }
    }

    /// Whether we order its certificate, or give it the operator's wildcard Secret.
    pub fn has_our_certificate(self) -> bool {
        let Some(source) = &self.listener.certificate else { return false };
        source.ordered().is_some() || self.is_derived() && !self.has_borrowed_secret(source)
    }

    /// Whether we derived it for one hostname, with a Secret that an Ingress or another Gateway has filled.
    fn has_borrowed_secret(self, source: &CertificateSource) -> bool {
        let Listener { name, hostname, .. } = self.listener;
        let is_own = source.secret_namespace().is_none()
            && names::is_certificate_of(self.parent.gateway.name, source.secret_name());
        let is_wildcard =
            self.parent.design().is_some_and(|design| design.mode.secret() == Some(source.secret_name()));
        !is_own
            && !is_wildcard
            && hostname.as_ref().is_some_and(|hostname| names::is_host_listener(name, hostname))
    }

    /// Where its hostname is written, or else where its parent is.
    pub fn at(self) -> Loc {
        let whole = self.stated().map_or(self.parent.at(), |stated| stated.values.at);
        self.written().and_then(|written| written.hostname.get()).map_or(whole, |name| name.at)
    }

    /// The Secrets with which it ends TLS. A reference to any other kind is left out.
    pub fn secrets(self) -> Vec<SecretRef<'a>> {
        let own_namespace = self.parent.id.namespace;
        let Some(source) = &self.listener.certificate else { return Vec::new() };
        let Some(written) = self.written().filter(|written| !written.tls.secrets.is_empty()) else {
            let (namespace, name) = source.secret(own_namespace);
            return vec![SecretRef { namespace, name, at: self.parent.at(), namespace_at: self.parent.at() }];
        };
        let secret = |written: &'a WrittenReference| {
            let (name, at) =
                (written.name.text().filter(|_| written.is_to_secret())?, written.name.get()?.at);
            let namespace_at = written.namespace.get().map_or(at, |namespace| namespace.at);
            Some(SecretRef {
                namespace: written.namespace.text().unwrap_or(own_namespace),
                name,
                at,
                namespace_at,
            })
        };
        written.tls.secrets.iter().filter_map(secret).collect()
    }

    fn stated(self) -> Option<&'a Stated<'a>> {
        self.parent.design()?.as_stated(self.listener)
    }

    pub(super) fn written(self) -> Option<&'a WrittenListener> {
        if let Some(stated) = self.stated() {
            return Some(&stated.written);
        }
        self.parent.object()?.body.listeners().iter().find(|written| written.is_named(&self.listener.name))
    }
}

shown_as!(Parent<'_>, |parent| "the {} {}", parent.id.kind.kind(), parent.id);
shown_as!(HeldListener<'_>, |held| "the listener {:.253} of {}", held.listener.name, held.parent);
shown_as!(SecretRef<'_>, |secret| "{:.253}/{:.253}", secret.namespace, secret.name);
