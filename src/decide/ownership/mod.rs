//! Which existing objects are ours, and which Gateway they belong to.

mod set_parts;

use std::collections::HashMap;

pub use set_parts::{is_outdated_set_part, outlasts_render};

use super::context::Context;
use super::names;
use crate::cluster::Object;
use crate::kubernetes::{Hostname, Kind, ParentId};

/// The objects of the input and the state that each Gateway owns.
pub fn objects_by_gateway<'a>(cx: Context<'a>) -> HashMap<ParentId<'a>, Vec<&'a Object>> {
    let mut owned: HashMap<_, Vec<&Object>> = HashMap::new();
    for &object in Kind::OWNABLE.iter().flat_map(|&kind| cx.cluster.inventory.of_kind(kind)) {
        if let Some(gateway) = owner(cx, object) {
            owned.entry(gateway).or_default().push(object);
        }
    }
    owned
}

/// Whether we or Cozystack's controller made this object, for whichever Gateway or route.
pub fn is_owned(cx: Context, object: &Object) -> bool {
    object.is_managed() || owner_of_unlabelled_redirect(cx, object).is_some()
}

/// The Gateway that owns `object`. The ListenerSet that a route brings, and its parts, belong to no Gateway.
pub fn owner<'a>(cx: Context<'a>, object: &'a Object) -> Option<ParentId<'a>> {
    let name = if object.is_request(cx.platform) {
        &object.name
    } else if !object.is_managed() {
        owner_of_unlabelled_redirect(cx, object)?
    } else if object.is_set_part() || object.kind == Kind::ListenerSet && !object.is_tenant_set() {
        return None;
    } else {
        object.stated_owner().or_else(|| owner_by_name(cx, object))?
    };
    // A ReferenceGrant is in the Secret's namespace, and names the Gateway's.
    let grantee = object.body.grant().and_then(|grant| grant.from.first()?.namespace.text());
    Some(ParentId::gateway(grantee.unwrap_or(&object.namespace), name))
}

/// For a managed object that does not say which Gateway it is for: the one whose derived names it has.
fn owner_by_name<'a>(cx: Context<'a>, object: &Object) -> Option<&'a str> {
    let requests = cx.cluster.requests.in_namespace(&object.namespace);
    let gateways = || requests.iter().map(|request| request.name.as_str()).chain([cx.gateway_name()]);
    // The name `a-b-c-0123abcd-tls` fits both the Gateways `a` and `a-b`. The Certificate's hostname tells which.
    let hostname = object.body.certificate().and_then(|spec| Hostname::parse(&spec.dns_names.first()?.value));
    let by_hostname = hostname.and_then(|name| {
        gateways().find(|gateway| names::host_certificate(gateway, &name.slug()) == object.name)
    });
    by_hostname.or_else(|| {
        gateways().filter(|gateway| has_derived_name(object, gateway)).max_by_key(|gateway| gateway.len())
    })
}

/// A tenant who may edit routes can take our labels off its Gateway's redirect. If the redirect then
/// counted as foreign, that tenant could stop the release of the whole platform. So a live route with
/// the redirect's name stays ours while the live Gateway is this release's and has an `http` listener.
fn owner_of_unlabelled_redirect<'a>(cx: Context, route: &'a Object) -> Option<&'a str> {
    if route.kind != Kind::REDIRECT || route.is_input() {
        return None;
    }
    let (inventory, name) = (&cx.cluster.inventory, names::gateway_of_first_redirect(&route.name)?);
    let gateway = inventory.live(Kind::Gateway, &route.namespace, name)?;
    let has_redirect =
        gateway.body.listeners().iter().any(|listener| listener.is_named(names::HTTP_LISTENER));
    (gateway.is_ours() && inventory.is_of_this_release(gateway) && has_redirect).then_some(name)
}

/// Whether some mode gives `gateway` an object of this kind and name.
pub fn has_derived_name(object: &Object, gateway: &str) -> bool {
    match object.kind {
        Kind::Gateway => object.name == gateway,
        Kind::Issuer => object.name == names::issuer(gateway),
        Kind::Certificate => names::is_certificate_of(gateway, &object.name),
        Kind::REDIRECT => names::is_redirect_of(gateway, &object.name),
        _ => false,
    }
}
