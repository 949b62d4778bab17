//! Routes of the input that the API server would refuse, halfway through the release.
//!
//! A route in the state belongs to another release, and never stops this one.

use crate::cluster::{Object, Route};
use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Protocol, syntax};
use crate::text::quote;

pub fn check(cx: Context, design: &Design, errors: &mut Vec<Draft>) {
    let routes = cx.cluster.routes_of(design.request.id()).iter();
    for route in routes.filter(|route| route.is_input() && design.is_member(&route.namespace)) {
        errors.extend(route_errors(design, route));
    }
}

/// For a route that names the Gateway of `design`, or one of its ListenerSets.
pub fn route_errors(design: &Design, route: &Object) -> Vec<Draft> {
    let (Route { hostnames, invalid_hostnames, .. }, mut errors) = (&route.route, Vec::new());
    // The API server accepts an IP address as a hostname, but no certificate can be ordered for one.
    let needs_certificate = design.has_listener_per_hostname() && Protocol::Https.carries(route.kind);
    for invalid in invalid_hostnames {
        let is_accepted_by_api = syntax::is_name(invalid.value.strip_prefix("*.").unwrap_or(&invalid.value));
        if needs_certificate || !is_accepted_by_api {
            let message = format!("{route} lists {}, which is not a valid hostname", quote(&invalid.value));
            errors.push(Draft::new(Code::InvalidName, invalid.at, message).help(syntax::HOSTNAME_RULE));
        }
    }
    let count = hostnames.len() + invalid_hostnames.len();
    let limit = route.kind.as_route().map_or(usize::MAX, |kind| kind.most_hostnames);
    if count > limit {
        let message = format!("{route} lists {count} hostnames; the limit is {limit}");
        errors.push(Draft::new(Code::InvalidValue, route.at, message).help("split the route"));
    }
    errors
}
