//! The kinds of route that our listeners admit.

use std::sync::Arc;

use crate::cluster::Request;
use crate::decide::{Context, Design, Emit};
use crate::kubernetes::{Kind, Protocol, ROUTE_KINDS, RouteKind};

/// The route kinds that a listener of this protocol lists.
pub fn route_kinds(cx: Context, design: &Design, protocol: Protocol) -> Arc<[Kind]> {
    let controller = cx.platform.classes.controller(&design.class.name);
    let lists_all = controller.needs_same_kinds_on_a_port && !design.class.is_edge;
    let of_protocol = ROUTE_KINDS.iter().filter(|route| lists_all || protocol.carries(route.kind));
    of_protocol.filter(|route| admits(cx, design.request, route)).map(|route| route.kind).collect()
}

/// Whether the Gateway's derived listeners admit this kind. One that Cozystack's controller would leave out
/// is admitted once such a route names the Gateway, and then stays admitted.
pub fn admits(cx: Context, request: &Request, route: &RouteKind) -> bool {
    if route.is_in_cozystack || !route.has_hostnames() || cx.emit == Emit::TenantGateway {
        return route.is_in_cozystack;
    }
    let inheritors = cx.cluster.inheritors_of(request).map(|tenant| &tenant.namespace);
    let is_registered = || {
        !std::iter::once(&request.namespace).chain(inheritors).all(|one| cx.platform.follows_cozystack(one))
    };
    let is_used = || cx.cluster.routes_of(request.id()).iter().any(|seen| seen.kind == route.kind);
    let is_listed_already = || {
        let ours = cx.cluster.earlier_gateways(request).filter(|gateway| gateway.has_derived_listeners());
        let listeners = ours.flat_map(|gateway| gateway.body.listeners());
        listeners
            .flat_map(|listener| &listener.allowed.kinds)
            .any(|one| one.kind.text() == Some(route.kind.name()))
    };
    is_registered() || is_used() || is_listed_already()
}
