//! Findings that touch two tenants: the one whose route it is, and the one whose Gateway the route names.

use std::collections::HashSet;

use crate::cluster::{Author, Object};
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::gateway::Design;
use crate::findings::{Draft, Scope};

/// Makes the finding name the author's tenant, whichever Gateway it stops. The author may also silence it.
pub fn blame_author(cx: Context, author: Author, draft: Draft) -> Draft {
    let (draft, namespace) = (author.apply_allow(draft), author.tenant_namespace());
    let is_tenant = cx.cluster.tree.get(&namespace).is_some_and(|tenant| tenant.apex.is_some());
    if is_tenant { draft.culprit(&namespace) } else { draft }
}

/// `draft`, as a finding about a route on one of our Gateways. A render answers for it if it writes the
/// Gateway, or the route's parentRefs.
pub fn about_route_on(cx: Context, design: &Design, route: &Object, draft: Draft) -> Draft {
    let request = design.request;
    let is_in_output = request.is_rendered || cx.fits.of(route).is_some();
    request
        .about(blame_author(cx, Author::Object(route), draft))
        .stops(request.scope().if_in_output(is_in_output))
}

/// A route cannot be fitted to a Gateway that is refused. So that Gateway's errors stop the route's
/// release, even though the release does not hold the Gateway.
pub fn stop_releases_of_fitted_routes(cx: Context, decision: &Decision, drafts: &mut [Draft]) {
    let mut refused = HashSet::new();
    for fit in cx.fits.routes.values() {
        let gateways = fit.gateways.iter().filter_map(|&position| decision.gateways.get(position));
        for gateway in gateways.filter(|gateway| fit.references.is_empty() || gateway.design.is_none()) {
            refused.insert(&gateway.request.namespace);
        }
    }
    for error in drafts.iter_mut().filter(|draft| draft.is_error()) {
        if let Some(namespace) = error.tenant().filter(|namespace| refused.contains(namespace)) {
            error.scope = Scope::tenant(namespace);
        }
    }
}
