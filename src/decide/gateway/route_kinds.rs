//! The kinds of route that our listeners admit.

use std::sync::Arc;

use crate::decide::context::{Context, Emit};
use crate::decide::design::Design;
use crate::kubernetes::{Kind, ROUTE_KINDS, RouteKind};

/// The route kinds that a listener lists: those that speak HTTP, or else those that pass TLS through.
pub fn route_kinds(cx: Context, design: &Design, for_http: bool) -> Arc<[Kind]> {
    let controller = cx.platform.classes.controller(&design.class.name);
    let lists_both_sorts = controller.needs_same_kinds_on_a_port && !design.class.is_edge;
    let is_admitted = |route: &RouteKind| {
        if cx.emit == Emit::TenantGateway {
            return route.is_in_cozystack;
        }
        cx.platform.dialect.expects(route)
            || cx.cluster.routes_of(design.request.id()).iter().any(|seen| seen.kind == route.kind)
    };
    let of_sort = ROUTE_KINDS.iter().filter(|route| lists_both_sorts || route.is_http == for_http);
    of_sort.filter(|route| is_admitted(route)).map(|route| route.kind).collect()
}
