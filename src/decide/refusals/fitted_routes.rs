//! Which errors of a Gateway also stop the releases of its routes.

use std::collections::HashSet;

use crate::decide::{Context, Decision};
use crate::findings::{Draft, Scope};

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
