//! The kinds of route that our listeners admit.

use std::sync::Arc;

use super::values::listeners_in_values;
use crate::cluster::Request;
use crate::decide::{Context, Design, Emit};
use crate::kubernetes::{Kind, Protocol, ROUTE_KINDS, RouteKind};

/// The route kinds that a listener of this protocol lists. None leaves them to the protocol.
///
/// Beside a passthrough listener, no list works on every version of Cilium. Up to 1.19.5 it drops a route unless
/// the other protocol's listeners list its kind too, and from 1.20 on it marks a listener that does as invalid.
pub fn route_kinds(cx: Context, design: &Design, protocol: Protocol) -> Option<Arc<[Kind]>> {
    if cx.platform.classes.controller(&design.class.name).needs_same_kinds && has_passthrough(cx, design) {
        return None;
    }
    let of_protocol = ROUTE_KINDS.iter().filter(|route| protocol.carries(route.kind));
    Some(of_protocol.filter(|route| admits(cx, design.request, route)).map(|route| route.kind).collect())
}

fn has_passthrough(cx: Context, design: &Design) -> bool {
    let is_stated =
        || listeners_in_values(cx, design).iter().any(|(_, stated)| stated.protocol == Protocol::Tls);
    !design.class.is_edge
        && (!design.passthrough.is_empty() || !design.request.own_ports.is_empty() || is_stated())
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
