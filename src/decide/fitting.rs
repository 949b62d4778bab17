//! Which routes are fitted, and which parents they get.

use std::collections::HashMap;

use super::context::Context;
use super::design::Design;
use super::fits::{Fit, Fits};
use super::sets::{self, Bringer};
use super::{class, layout, names};
use crate::cluster::{MOST_PARENTS, Object, ParentRef, Role, SetUse};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, ParentId, ParentKind, Protocol, ROUTE_KINDS, annotations};
use crate::text::Str;
use crate::yaml::{Loc, Located};

/// Fits the routes of the input.
pub fn fit(cx: Context) -> Fits {
    let mut fits = Fits::default();
    if !cx.platform.fits_routes {
        return fits;
    }
    let (mut fitter, mut bringer) = (Fitter::new(cx), Bringer::new(cx));
    let mut routes: Vec<&Object> =
        cx.cluster.inventory.inputs().filter(|route| may_be_fitted(route)).collect();
    routes.sort_unstable_by_key(|route| route.place);
    for route in routes {
        let brings =
            |design: &Design, gateway, name: &Located<Hostname>| bringer.bring(design, gateway, route, name);
        let Some(Parents { gateway, replaced, references }) = fitter.parents(route, brings) else {
            fits.drafts
                .extend(fitter.gateway_of(route).is_none().then(|| without_gateway(cx, route)).flatten());
            continue;
        };
        let count = route.route.written_parents - replaced.len() + references.len();
        if count > MOST_PARENTS {
            let message =
                format!("{route} would have {count} parents once it is fitted; the limit is {MOST_PARENTS}");
            let draft = Draft::new(Code::InvalidValue, route.at, message).help("split the route");
            fits.drafts.push(route.about(draft, &route.namespace));
        }
        let fitted = route.with_parents(&replaced, &references);
        fits.routes.insert(route.place, Fit { route: fitted, gateway, replaced, references });
    }
    bringer.finish(&mut fits);
    fits
}

/// Whether `fitRoutes` has a say about this object.
pub fn may_be_fitted(object: &Object) -> bool {
    Protocol::Https.carries(object.kind)
        && !object.is_managed()
        && object.annotations().route.fit() != Some(false)
}

/// Each route of the input or the state that a fit would touch, with the references that it would get.
pub fn references_by_route<'a>(cx: Context<'a>) -> Vec<(&'a Object, Vec<ParentRef>)> {
    let mut fitter = Fitter::new(cx);
    let routes = ROUTE_KINDS.iter().flat_map(|route| cx.cluster.inventory.of_kind(route.kind));
    let routes = routes.filter(|route| cx.platform.fits_routes && may_be_fitted(route));
    routes.filter_map(|&route| Some((route, fitter.parents(route, |_, _, _| true)?.references))).collect()
}

fn without_gateway(cx: Context, route: &Object) -> Option<Draft> {
    let is_tenants = cx.platform.conventions.is_tenant_namespace(&route.namespace);
    let code = match route.annotations().route.fit() {
        _ if route.namespace.is_empty() => return None,
        Some(true) => Code::InvalidValue,
        _ if is_tenants && route.route.written_parents == 0 => Code::RouteNotAccepted,
        _ => return None,
    };
    let message = format!(
        "{route} cannot be fitted: no Gateway is known for the namespace {:.253}",
        route.namespace.as_str()
    );
    let help = format!(
        "register the namespace, pass --state, or annotate the route {}: \"false\"",
        annotations::FIT
    );
    Some(route.about(Draft::new(code, route.at, message).help(help), &route.namespace))
}

struct Parents {
    gateway: usize,
    replaced: Vec<usize>,
    /// Empty if the Gateway is refused, which then refuses the route.
    references: Vec<ParentRef>,
}

struct Fitter<'a> {
    cx: Context<'a>,
    /// For each attached namespace, the first Gateway that attaches it.
    attaching: HashMap<Str, usize>,
    outlines: HashMap<usize, Option<Design<'a>>>,
}

impl<'a> Fitter<'a> {
    fn new(cx: Context<'a>) -> Self {
        let requests = cx.cluster.requests.all.iter().enumerate().rev();
        let attaching = requests.flat_map(|(position, request)| {
            request.attached_namespaces(cx.platform).into_iter().map(move |namespace| (namespace, position))
        });
        Self { cx, attaching: attaching.collect(), outlines: HashMap::new() }
    }

    fn gateway_of(&self, route: &Object) -> Option<usize> {
        let tenant = self.cx.cluster.tree.get(&route.namespace).filter(|tenant| !tenant.is_only_labelled);
        let owner = tenant.and_then(|tenant| self.cx.cluster.requests.main_position(tenant.owner.as_ref()?));
        owner.or_else(|| self.attaching.get(&route.namespace).copied())
    }

    /// None if the route stays as it is. `has_set` is asked about each name that could have a ListenerSet.
    fn parents(
        &mut self,
        route: &Object,
        mut has_set: impl FnMut(&Design, usize, &Located<Hostname>) -> bool,
    ) -> Option<Parents> {
        let (cx, gateway) = (self.cx, self.gateway_of(route).filter(|_| !route.is_unreadable())?);
        let request = cx.cluster.requests.all.get(gateway)?;
        let replaced: Vec<&ParentRef> = route
            .route
            .parents
            .iter()
            .filter(|reference| is_replaced(cx, route, reference, request.id()))
            .collect();
        if replaced.is_empty() && route.route.written_parents > 0 {
            return None;
        }
        let outline = || {
            let mut drafts = Vec::new();
            let class = class::resolve(cx, request, &mut drafts)?;
            layout::outline(cx, request, &class, &mut drafts).filter(|_| !drafts.iter().any(Draft::is_error))
        };
        let Some(design) = self.outlines.entry(gateway).or_insert_with(outline) else {
            return Some(Parents { gateway, replaced: Vec::new(), references: Vec::new() });
        };
        let (at, ports) = (replaced.first().map_or(route.at, |first| first.at), design.settings.ports);
        let to_gateway = |section, port| ParentRef::to(request.id(), section, port, at);
        let is_on_http = |reference: &&ParentRef| {
            reference.section_name() == Some(names::HTTP_LISTENER) || reference.port == Some(ports.http)
        };
        let is_pinned = !replaced.is_empty() && replaced.iter().all(is_on_http);
        let references = match route.route.role {
            // An edge has no `http`, so a challenge attaches by its hostname.
            Role::Challenge if design.mode.is_edge() => vec![to_gateway(None, None)],
            Role::Serves => secure(design, route, |name| has_set(design, gateway, name), at),
            _ if is_pinned
                && replaced.iter().all(|reference| reference.id(&route.namespace) == request.id()) =>
            {
                return None;
            }
            Role::RedirectsElsewhere if !is_pinned => {
                secure(design, route, |name| has_set(design, gateway, name), at)
            }
            _ => vec![to_gateway(Some(names::HTTP_LISTENER), None)],
        };
        Some(Parents {
            gateway,
            replaced: replaced.iter().map(|reference| reference.index.into()).collect(),
            references,
        })
    }
}

fn is_replaced(cx: Context, route: &Object, reference: &ParentRef, gateway: ParentId) -> bool {
    let named = reference.id(&route.namespace);
    let is_here = named.namespace == route.namespace;
    match named.kind {
        ParentKind::ListenerSet => is_here && names::is_set_of(gateway.name, named.name),
        ParentKind::Gateway if named == gateway || route.annotations().route.fit() == Some(true) => true,
        // Without its namespace, unless the route's own has a Gateway of that name.
        ParentKind::Gateway => is_here && named.name == gateway.name && !cx.cluster.has_handwritten(named),
    }
}

/// The references by which a route is served, and never in plain text.
fn secure(
    design: &Design,
    route: &Object,
    mut has_set: impl FnMut(&Located<Hostname>) -> bool,
    at: Loc,
) -> Vec<ParentRef> {
    let names =
        route.route.hostnames.iter().filter(|name| sets::is_due(design, &route.namespace, &name.value));
    let sets: indexmap::IndexSet<_> = names
        .filter(|name| has_set(name))
        .map(|name| names::listener_set(&design.request.name, &name.value))
        .collect();
    let to_set = |name: &Str| {
        ParentRef::to(ParentId::set(&route.namespace, name), Some(names::SET_HTTPS_LISTENER), None, at)
    };
    let mut references: Vec<_> = sets.iter().map(to_set).collect();
    if references.is_empty() || route.annotations().route.set_use() == Some(SetUse::Moving) {
        let port = (!design.mode.is_edge()).then_some(design.settings.ports.https);
        references.push(ParentRef::to(design.request.id(), None, port, at));
    }
    references
}
