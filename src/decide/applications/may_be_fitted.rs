//! Which routes fitting touches, and which of their names get a ListenerSet.

use crate::cluster::Object;
use crate::cluster::SetUse;
use crate::decide::Design;
use crate::kubernetes::{Hostname, Protocol};
use crate::platform::Platform;
use crate::yaml::Located;

/// Whether this is an application's HTTPRoute or GRPCRoute that has not opted out of fitting.
pub fn may_be_fitted(object: &Object) -> bool {
    Protocol::Https.carries(object.kind)
        && !object.is_managed()
        && object.annotations().route.fit() != Some(false)
}

/// Whether the values have it fitted. A route that was converted from an Ingress always is.
pub fn is_to_be_fitted(platform: &Platform, object: &Object) -> bool {
    may_be_fitted(object) && (platform.fits_routes || object.source_ingress().is_some())
}

/// Whether the route asks for plain HTTP too.
pub fn serves_plain_http(route: &Object) -> bool {
    route.annotations().route_choices.plain_http.as_ref().is_some_and(|switch| switch.0.value)
}

/// The Secret that the route's annotation names for its ListenerSets.
pub fn own_secret(route: &Object) -> Option<&Located> {
    route.annotations().route_choices.tls_secret.as_ref().map(|secret| &secret.0)
}

/// Whether a fitted route is served through a ListenerSet for this name.
pub fn is_served_by_set(design: &Design, route: &Object, name: &Hostname) -> bool {
    let has_certificate = match own_secret(route) {
        Some(_) => !design.class.is_edge,
        None => design.has_listener_per_hostname() && design.can_earn_listener(name),
    };
    // A set admits no other tenant, so a shared name only stays on one while it moves to the Gateway.
    let is_shared =
        design.shared.contains_key(name) && route.annotations().route.set_use() != Some(SetUse::Moving);
    design.settings.has_listener_sets
        && has_certificate
        && !is_shared
        && design.members.may_publish(&route.namespace, name)
}
