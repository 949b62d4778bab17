//! Which `parentRefs` a fitted route gets.

use super::may_be_fitted::serves_plain_http;
use indexmap::IndexSet;
use std::collections::HashMap;

use super::choice::{Choice, Chooser};
use super::may_be_fitted::is_served_by_set;
use crate::cluster::{Object, ParentRef, Request, Role, SetUse};
use crate::decide::{Context, Design, gateway, names};
use crate::findings::Draft;
use crate::kubernetes::{Hostname, Kind, ParentId, Protocol};
use crate::yaml::{Loc, Located};

pub struct NewParents {
    /// The positions of the route's Gateways among the requests.
    pub gateways: Vec<usize>,
    /// The indexes of the written parentRefs that go.
    pub replaced: Vec<usize>,
    /// Empty if one of the Gateways is refused, which then refuses the route too.
    pub references: Vec<ParentRef>,
}

pub struct Fitter<'a> {
    cx: Context<'a>,
    pub chooser: Chooser<'a>,
    /// The outline of each Gateway that a route has needed so far; none for one that is refused.
    outlines: HashMap<usize, Option<Design<'a>>>,
}

impl<'a> Fitter<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        Self { cx, chooser: Chooser::new(cx), outlines: HashMap::new() }
    }

    /// None unless a route has been fitted to this Gateway, and the Gateway is not refused.
    pub fn outline_at(&self, gateway: usize) -> Option<&Design<'a>> {
        self.outlines.get(&gateway)?.as_ref()
    }

    /// None if the Gateway is refused.
    pub fn outline(&mut self, position: usize) -> Option<&Design<'a>> {
        let cx = self.cx;
        self.outlines
            .entry(position)
            .or_insert_with(|| outline(cx, cx.cluster.requests.all.get(position)?))
            .as_ref()
    }

    /// None if the route stays as it is. For each hostname that a ListenerSet should serve, `has_set`
    /// is asked whether there is one.
    pub fn new_parents(
        &mut self,
        route: &Object,
        mut has_set: impl FnMut(&Design, usize, &Located<Hostname>) -> bool,
    ) -> Result<Option<NewParents>, Box<Draft>> {
        if route.is_unreadable() {
            return Ok(None);
        }
        let (cx, Choice { gateways, dropped }) = (self.cx, self.chooser.choose(route)?);
        let mut new = NewParents {
            gateways: gateways.keys().copied().collect(),
            replaced: Vec::new(),
            references: Vec::new(),
        };
        let (mut replaced, mut changes) = (dropped, false);
        for (&position, written) in &gateways {
            let Some(design) = self.outline(position) else {
                return Ok(Some(NewParents { references: Vec::new(), ..new }));
            };
            let references =
                references_to(cx, design, route, written, |name| has_set(design, position, name));
            changes |= references.is_some();
            new.references
                .extend(references.unwrap_or_else(|| written.iter().map(|&one| one.clone()).collect()));
        }
        if !changes && replaced.is_empty() {
            return Ok(None);
        }
        replaced.extend(gateways.into_values().flatten());
        new.replaced = replaced.iter().map(|one| one.index.into()).collect();
        new.replaced.sort_unstable();
        Ok(Some(new))
    }
}

/// None if the request has an error. That error is reported when the Gateway itself is designed.
fn outline<'a>(cx: Context<'a>, request: &'a Request<'a>) -> Option<Design<'a>> {
    let mut drafts = Vec::new();
    let class = gateway::resolve_class(cx, request, &mut drafts)?;
    let mut outline = gateway::outline(cx, request, &class, &mut drafts)?;
    if outline.settings.has_listener_sets && !outline.has_listener_per_hostname() {
        gateway::place_children(cx, &mut outline);
    }
    (!drafts.iter().any(Draft::is_error)).then_some(outline)
}

/// What takes the place of the `written` references to one Gateway. None if they are right as they are.
fn references_to<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    route: &Object,
    written: &[&ParentRef],
    has_set: impl FnMut(&Located<Hostname>) -> bool,
) -> Option<Vec<ParentRef>> {
    let (gateway, at) = (design.request.id(), written.first().map_or(route.at, |first| first.at));
    let (pinned, written): (Vec<&ParentRef>, Vec<_>) =
        written.iter().partition(|one| is_pinned_to_stated(design, route, one));
    let keep_pin = |one: &&ParentRef| ParentRef::to(gateway, one.section_name(), one.port, one.at);
    let mut references = Vec::from_iter(pinned.iter().map(keep_pin));
    if written.is_empty() && !references.is_empty() {
        return Some(references);
    }
    let is_pinned_to_http = !written.is_empty() && written.iter().all(|one| is_on_http(design, one));
    let names_gateway_exactly = written.iter().all(|one| one.id(&route.namespace) == gateway);
    references.extend(match route.route.role {
        Role::Serves | Role::RedirectsToHttp => secure_references(cx, design, route, has_set, at),
        Role::RedirectsElsewhere if !is_pinned_to_http => secure_references(cx, design, route, has_set, at),
        // An edge Gateway has no `http` listener, so a challenge attaches there by its hostname.
        Role::Challenge if design.class.is_edge => vec![ParentRef::to(gateway, None, None, at)],
        // What is left belongs on the `http` listener.
        _ if is_pinned_to_http && names_gateway_exactly && pinned.is_empty() => return None,
        _ => {
            let (section, port) = design.http_pin();
            vec![ParentRef::to(gateway, section, port, at)]
        }
    });
    Some(references)
}

fn is_on_http(design: &Design, reference: &ParentRef) -> bool {
    reference.section_name().is_some_and(|section| design.is_http_listener(section))
        || reference.port == Some(design.settings.ports.http)
}

/// Whether the reference singles out a stated listener, such as one that checks clients' certificates.
/// Fitting must not move the route from there to a listener that everyone can reach.
fn is_pinned_to_stated(design: &Design, route: &Object, reference: &ParentRef) -> bool {
    let (named, ports) = (reference.id(&route.namespace), design.settings.ports);
    let is_own_port = reference.port.is_some_and(|port| port != ports.http && port != ports.https);
    let mut listeners = design.stated.iter().map(|stated| &stated.listener);
    named.kind == design.request.id().kind
        && named.name == design.request.name
        && (reference.section.is_some() || is_own_port)
        && listeners.any(|listener| {
            (listener.protocol == Protocol::Https || listener.port != ports.http)
                && reference.section_name().is_none_or(|section| section == listener.name)
                && reference.port.is_none_or(|port| port == listener.port)
        })
}

/// The parentRefs by which a route is served over HTTPS, and never in plain text.
fn secure_references<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    route: &Object,
    mut has_set: impl FnMut(&Located<Hostname>) -> bool,
    at: Loc,
) -> Vec<ParentRef> {
    let (mut sets, mut of_tenants, mut needs_gateway) = (IndexSet::new(), IndexSet::new(), false);
    for name in &route.route.hostnames {
        if is_served_by_set(design, route, &name.value) && has_set(name) {
            sets.insert(names::listener_set(&design.request.name, &name.value));
            of_tenants.extend(set_that_is_left(cx, design, route, &name.value));
        } else if design.has_listener_per_hostname() {
            needs_gateway |= design.is_left_to_stated(&name.value) || design.shared.contains_key(&name.value);
        } else {
            let (set, is_sure) = set_for_tenant(cx, design, &name.value);
            of_tenants.extend(set);
            needs_gateway |= set.is_none() || !is_sure || design.is_left_to_stated(&name.value);
        }
    }
    let serves_plain_http = serves_plain_http(route) && !design.class.is_edge;
    let mut references = Vec::from_iter(of_tenants.into_iter().map(|set| ParentRef::to(set, None, None, at)));
    for set in sets.iter().map(|name| ParentId::set(&route.namespace, name)) {
        references.push(ParentRef::to(set, Some(names::SET_HTTPS_LISTENER), None, at));
        references
            .extend(serves_plain_http.then(|| ParentRef::to(set, Some(names::HTTP_LISTENER), None, at)));
    }
    if references.is_empty() || needs_gateway || route.annotations().route.set_use() == Some(SetUse::Moving) {
        let port = (!design.class.is_edge).then_some(design.settings.ports.https);
        references.push(ParentRef::to(design.request.id(), None, port, at));
    }
    if serves_plain_http && (needs_gateway || sets.is_empty()) {
        // The API server refuses a route that names one parent by a port and also by a listener.
        references.push(ParentRef::to(design.request.id(), None, Some(design.settings.ports.http), at));
    }
    references
}

/// The set that has, or may have, the listener for this name, and whether it surely does. Only a run that writes the
/// Gateway, or that sees it, knows which tenants it has room for.
fn set_for_tenant<'a>(cx: Context<'a>, design: &Design<'a>, name: &Hostname) -> (Option<ParentId<'a>>, bool) {
    let placement = &design.placement;
    let is_roomy = placement.on_sets.is_empty() && placement.uncertain.is_empty();
    let Some((_, domain)) = (!is_roomy).then(|| design.inheritor_with(cx, name)).flatten() else {
        return (None, true);
    };
    match placement.uncertain.get(domain) {
        Some(&set) => (Some(set), false),
        None => (placement.on_sets.get(domain).copied(), true),
    }
}

/// The platform's set that serves a name now, while that name moves to a set of the application's.
fn set_that_is_left<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    route: &Object,
    name: &Hostname,
) -> Option<ParentId<'a>> {
    if route.annotations().route.set_use() != Some(SetUse::Moving) {
        return None;
    }
    let set = cx.cluster.tenant_set(design.request, &design.inheritor_with(cx, name)?.0.namespace)?;
    let live = cx.cluster.inventory.live(Kind::ListenerSet, set.namespace, set.name)?;
    live.body
        .listeners()
        .iter()
        .any(|listener| listener.hostname.text() == Some(name.as_str()))
        .then_some(set)
}
