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
use crate::text::quote;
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
        let error = refused_by_api_server(route, &replaced, &references);
        fits.drafts.extend(error.map(|error| route.about(error, &route.namespace)));
        let fitted = route.with_parents(&replaced, &references);
        fits.routes.insert(route.position(), Fit { route: fitted, gateways, replaced, references });
    }
    sets.finish(&mut fits);
    fits
}

/// The error for a route whose parentRefs would be invalid once `references` take the place of the `replaced` ones.
fn refused_by_api_server(route: &Object, replaced: &[usize], references: &[ParentRef]) -> Option<Draft> {
    let count = route.route.written_parents - replaced.len() + references.len();
    if count > MOST_PARENTS {
        let message =
            format!("{route} would have {count} parents once it is fitted; the limit is {MOST_PARENTS}");
        return Some(Draft::new(Code::InvalidValue, route.at, message).help("split the route"));
    }
    let is_also_named_without_section = |named: &&ParentRef| {
        let parent = named.id(&route.namespace);
        references.iter().any(|other| other.section.is_none() && other.id(&route.namespace) == parent)
    };
    let named = references.iter().filter(|one| one.section.is_some()).find(is_also_named_without_section)?;
    let message = format!(
        "{route} cannot be fitted: it would name {} both with the sectionName {} and without one, which the API server refuses",
        named.id(&route.namespace),
        quote(named.section_name()?)
    );
    let help = format!(
        "give that listener a route of its own, or write a sectionName in each parentRef and annotate the route {}: \"false\"",
        annotations::FIT
    );
    Some(Draft::new(Code::InvalidValue, named.at, message).help(help))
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
