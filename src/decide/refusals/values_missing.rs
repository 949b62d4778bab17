//! The error for an input that needs the platform's values, when there are none.

use super::unmanaged_classes::{is_hook_with_class, is_tenants_own_gateway};
use crate::cluster::{Author, Object};
use crate::decide::{Context, Purpose};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::platform::IngressMode;

/// It points at the first thing that needs them.
pub fn values_missing(cx: Context) -> Option<Draft> {
    if cx.platform.origin.is_some() {
        return None;
    }
    let (inventory, is_report) = (&cx.cluster.inventory, cx.purpose == Purpose::Report);
    let requests = cx.cluster.requests.all.iter().filter(|request| request.is_rendered || is_report);
    let objects = inventory.inputs().filter(|object| needs_values(cx, object));
    let hooks =
        inventory.hooks.iter().copied().filter(|hook| is_report && is_hook_with_class(hook, cx.platform));
    let first =
        requests.map(|request| request.asked_by).chain(objects.chain(hooks).map(Author::Object)).next()?;
    let message = format!("{first} needs the platform's values, and there are none");
    Some(Draft::new(Code::ValuesMissing, first.at(), message))
}

/// Whether an object that makes no request needs the values all the same.
fn needs_values(cx: Context, object: &Object) -> bool {
    match object.kind {
        Kind::ClusterIssuer => object.is_ours(),
        Kind::ClusterValues => object.body.cluster_values().is_some_and(|spec| spec.policy.is_some()),
        // A report without a finding would suggest that this Gateway's class is allowed.
        Kind::Gateway if cx.purpose == Purpose::Report && is_tenants_own_gateway(object, cx.platform) => true,
        Kind::Ingress => object.annotated_ingress_mode().is_some_and(|mode| mode != IngressMode::Keep),
        // If the route were left unfitted, it might be served in plain text.
        kind if kind.is_route() => {
            object.annotations().route.fit() == Some(true)
                || object.annotations().route_choices.gateways.is_some()
        }
        // The rest would be requests if they had a namespace.
        Kind::Tenant => object.namespace.is_empty() && object.body.tenant().is_some_and(|spec| spec.gateway),
        _ => object.namespace.is_empty() && object.is_request_form(),
    }
}
