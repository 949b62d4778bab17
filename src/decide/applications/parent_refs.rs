//! Which `parentRefs` a fitted route gets.

use std::collections::HashMap;

use super::listener_sets::is_served_by_set;
use crate::cluster::{Object, ParentRef, Request, Role, SetUse};
use crate::decide::context::Context;
use crate::decide::gateway::{self, Design};
use crate::decide::names;
use crate::findings::Draft;
use crate::kubernetes::{Hostname, ParentId, ParentKind};
use crate::text::Str;
use crate::yaml::{Loc, Located};

pub struct NewParents {
    /// The position of the route's Gateway among the requests.
    pub gateway: usize,
    /// The indexes of the written parentRefs that go.
    pub replaced: Vec<usize>,
    /// Empty if the Gateway is refused, which then refuses the route too.
    pub references: Vec<ParentRef>,
}

pub struct Fitter<'a> {
    cx: Context<'a>,
    /// For each attached namespace, the first Gateway that attaches it.
    attaching: HashMap<Str, usize>,
    /// The outline of each Gateway that a route has needed so far; none for one that is refused.
    outlines: HashMap<usize, Option<Design<'a>>>,
}

impl<'a> Fitter<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        let mut attaching = HashMap::new();
        for (position, request) in cx.cluster.requests.all.iter().enumerate() {
            for namespace in request.attached_namespaces(cx.platform) {
                attaching.entry(namespace).or_insert(position);
            }
        }
        Self { cx, attaching, outlines: HashMap::new() }
    }

    /// The position of the Gateway that the route is fitted to. Usually that is the one which its namespace
    /// owns, inherits or is attached to.
    pub fn gateway_of(&self, route: &Object) -> Option<usize> {
        let requests = &self.cx.cluster.requests;
        let tenant = self.cx.cluster.tree.get(&route.namespace).filter(|tenant| !tenant.is_only_labelled);
        let of_tenant = tenant.and_then(|tenant| requests.main_position(tenant.owner.as_ref()?));
        let usual = of_tenant.or_else(|| self.attaching.get(&route.namespace).copied())?;
        if route.annotations().route.fit() != Some(true) {
            return Some(usual);
        }
        // A route that insists on being fitted, and names only an internal Gateway, is fitted to that one.
        let owner = &requests.all.get(usual)?.namespace;
        let named = route
            .parents()
            .filter_map(|(named, _)| requests.position(own_gateway(self.cx, route, named, owner)?));
        let named = Vec::from_iter(named);
        Some(if named.contains(&usual) { usual } else { named.first().copied().unwrap_or(usual) })
    }

    /// None unless a route has been fitted to this Gateway, and the Gateway is not refused.
    pub fn outline_at(&self, gateway: usize) -> Option<&Design<'a>> {
        self.outlines.get(&gateway)?.as_ref()
    }

    /// None if the route stays as it is. For each hostname that a ListenerSet should serve, `has_set`
    /// is asked whether there is one.
    pub fn new_parents(
        &mut self,
        route: &Object,
        mut has_set: impl FnMut(&Design, usize, &Located<Hostname>) -> bool,
    ) -> Option<NewParents> {
        if route.is_unreadable() {
            return None;
        }
        let (cx, gateway) = (self.cx, self.gateway_of(route)?);
        let request = cx.cluster.requests.all.get(gateway)?;
        let written = route.route.parents.iter();
        let replaced: Vec<&ParentRef> =
            written.filter(|one| means_gateway(cx, route, one, request.id())).collect();
        let names_only_other_parents = replaced.is_empty() && route.route.written_parents > 0;
        if names_only_other_parents {
            return None;
        }
        let Some(design) = self.outlines.entry(gateway).or_insert_with(|| outline(cx, request)) else {
            return Some(NewParents { gateway, replaced: Vec::new(), references: Vec::new() });
        };
        let at = replaced.first().map_or(route.at, |first| first.at);
        let is_pinned_to_http = !replaced.is_empty() && replaced.iter().all(|one| is_on_http(design, one));
        let names_gateway_exactly = replaced.iter().all(|one| one.id(&route.namespace) == request.id());
        let mut over_https = || secure_references(design, route, |name| has_set(design, gateway, name), at);
        let references = match route.route.role {
            Role::Serves | Role::RedirectsToHttp => over_https(),
            Role::RedirectsElsewhere if !is_pinned_to_http => over_https(),
            // An edge Gateway has no `http` listener, so a challenge attaches there by its hostname.
            Role::Challenge if design.class.is_edge => vec![ParentRef::to(request.id(), None, None, at)],
            // What is left belongs on the `http` listener.
            _ if is_pinned_to_http && names_gateway_exactly => return None,
            _ => vec![ParentRef::to(request.id(), Some(names::HTTP_LISTENER), None, at)],
        };
        Some(NewParents {
            gateway,
            replaced: replaced.iter().map(|one| one.index.into()).collect(),
            references,
        })
    }
}

/// None if the request has an error. That error is reported when the Gateway itself is designed.
fn outline<'a>(cx: Context<'a>, request: &'a Request<'a>) -> Option<Design<'a>> {
    let mut drafts = Vec::new();
    let class = gateway::resolve_class(cx, request, &mut drafts)?;
    let outline = gateway::outline(cx, request, &class, &mut drafts);
    if drafts.iter().any(Draft::is_error) { None } else { outline }
}

fn is_on_http(design: &Design, reference: &ParentRef) -> bool {
    reference.section_name() == Some(names::HTTP_LISTENER)
        || reference.port == Some(design.settings.ports.http)
}

/// Whether a written parentRef stands for the route's own Gateway, and so is ours to replace.
fn means_gateway(cx: Context, route: &Object, reference: &ParentRef, gateway: ParentId) -> bool {
    let named = reference.id(&route.namespace);
    let is_in_routes_namespace = named.namespace == route.namespace;
    match named.kind {
        // An earlier render fitted the route to this set.
        ParentKind::ListenerSet => is_in_routes_namespace && names::is_set_of(gateway.name, named.name),
        ParentKind::Gateway if named == gateway => true,
        // Such a route loses its references to others' Gateways. One to another of its tenant's own stays.
        ParentKind::Gateway if route.annotations().route.fit() == Some(true) => {
            own_gateway(cx, route, named, gateway.namespace).is_none_or(|own| own == gateway)
        }
        // The chart left out the Gateway's namespace, unless the route's own has a Gateway of that name.
        ParentKind::Gateway => {
            is_in_routes_namespace && named.name == gateway.name && !cx.cluster.has_handwritten(named)
        }
    }
}

/// The Gateway that `named` stands for, if that is in the route's namespace or in `owner`, whose Gateways
/// the route's tenant uses. A chart may have left the owner's namespace out.
fn own_gateway<'n>(cx: Context, route: &Object, named: ParentId<'n>, owner: &'n str) -> Option<ParentId<'n>> {
    if named.kind != ParentKind::Gateway || named.namespace != route.namespace && named.namespace != owner {
        return None;
    }
    let exists = |id: &ParentId| cx.cluster.requests.get(*id).is_some() || cx.cluster.has_handwritten(*id);
    [named, ParentId::gateway(owner, named.name)].into_iter().find(exists)
}

/// The parentRefs by which a route is served over HTTPS, and never in plain text.
fn secure_references(
    design: &Design,
    route: &Object,
    mut has_set: impl FnMut(&Located<Hostname>) -> bool,
    at: Loc,
) -> Vec<ParentRef> {
    let mut sets = indexmap::IndexSet::new();
    for name in &route.route.hostnames {
        if is_served_by_set(design, &route.namespace, &name.value) && has_set(name) {
            sets.insert(names::listener_set(&design.request.name, &name.value));
        }
    }
    let to_set = |name: &Str| {
        ParentRef::to(ParentId::set(&route.namespace, name), Some(names::SET_HTTPS_LISTENER), None, at)
    };
    let mut references: Vec<_> = sets.iter().map(to_set).collect();
    if references.is_empty() || route.annotations().route.set_use() == Some(SetUse::Moving) {
        let port = (!design.class.is_edge).then_some(design.settings.ports.https);
        references.push(ParentRef::to(design.request.id(), None, port, at));
    }
    references
}
