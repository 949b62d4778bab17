//! Fitting an application's routes: writing their `parentRefs`, and bringing the ListenerSets that those name.

mod choice;
mod listener_sets;
mod may_be_fitted;
mod parent_refs;
mod quota;

pub use may_be_fitted::{is_served_by_set, is_to_be_fitted, may_be_fitted, own_secret};
pub use parent_refs::Fitter;

use self::listener_sets::NewSets;
use super::context::{Context, Fit, Fits};
use super::design::Design;
use super::gateway::route_errors;
use crate::cluster::{MOST_PARENTS, Object, ParentRef};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, ParentKind, annotations};
use crate::yaml::Located;
use parent_refs::NewParents;

/// Fits the routes of the input.
pub fn fit_routes(cx: Context) -> Fits {
    let mut fits = Fits::default();
    let mut routes: Vec<&Object> =
        cx.cluster.inventory.inputs().filter(|route| is_to_be_fitted(cx.platform, route)).collect();
    if routes.is_empty() {
        return fits;
    }
    let (mut fitter, mut sets) = (Fitter::new(cx), NewSets::new(cx));
    routes.sort_unstable_by_key(|route| route.position());
    for route in routes {
        if fitter.chooser.usual_gateway(route).is_none() {
            fits.drafts.extend(no_gateway_known(cx, route));
            continue;
        }
        let add_set = |design: &Design, gateway, name: &Located<Hostname>| {
            sets.add_listener_set(design, gateway, route, name)
        };
        let NewParents { gateways, replaced, references } = match fitter.new_parents(route, add_set) {
            Ok(Some(new)) => new,
            Ok(None) => continue,
            Err(error) => {
                fits.drafts.push(route.about(*error, &route.namespace));
                continue;
            }
        };
        // A route that names the Gateway is checked with the Gateway's design. This one names only sets.
        if let Some(design) = gateways.first().and_then(|&gateway| fitter.outline_at(gateway))
            && references.iter().all(|one| one.id(&route.namespace).kind == ParentKind::ListenerSet)
        {
            let errors = route_errors(design, route).into_iter();
            fits.drafts.extend(errors.map(|error| route.about(error, &route.namespace)));
        }
        let count = route.route.written_parents - replaced.len() + references.len();
        if count > MOST_PARENTS {
            let message =
                format!("{route} would have {count} parents once it is fitted; the limit is {MOST_PARENTS}");
            let draft = Draft::new(Code::InvalidValue, route.at, message).help("split the route");
            fits.drafts.push(route.about(draft, &route.namespace));
        }
        let fitted = route.with_parents(&replaced, &references);
        fits.routes.insert(route.position(), Fit { route: fitted, gateways, replaced, references });
    }
    sets.finish(&mut fits);
    fits
}

/// Each route of the input or the state that fitting would touch, with the parentRefs that it would get.
pub fn references_by_route<'a>(cx: Context<'a>) -> Vec<(&'a Object, Vec<ParentRef>)> {
    let mut fitter = Fitter::new(cx);
    let routes = cx.cluster.inventory.routes().filter(|route| is_to_be_fitted(cx.platform, route));
    routes
        .filter_map(|route| Some((route, fitter.new_parents(route, |_, _, _| true).ok()??.references)))
        .collect()
}

/// The finding for a route that counts on being fitted, in a namespace that has no Gateway.
fn no_gateway_known(cx: Context, route: &Object) -> Option<Draft> {
    let code = if route.namespace.is_empty() {
        // That has an error of its own.
        return None;
    } else if route.annotations().route.fit() == Some(true)
        || route.annotations().route_choices.gateways.is_some()
    {
        Code::InvalidValue
    } else if route.route.written_parents == 0
        && cx.platform.conventions.is_tenant_namespace(&route.namespace)
    {
        Code::RouteNotAccepted
    } else {
        return None;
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
