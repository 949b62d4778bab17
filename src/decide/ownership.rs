//! Which existing objects belong to which Gateway, and which stand in its way.

use std::collections::{HashMap, HashSet};

use super::{Context, Design};
use crate::findings::{Code, Draft};
use crate::fleet::{Fleet, Kind, Object, Request};
use crate::names::{self, Hostname};
use crate::{Emit, marks};

/// The owned objects, by their Gateway's namespace and name.
pub fn assign<'a>(fleet: &'a Fleet<'a>) -> HashMap<(&'a str, &'a str), Vec<&'a Object>> {
    let mut owned: HashMap<_, Vec<&Object>> = HashMap::new();
    for &object in Kind::OWNABLE.iter().flat_map(|&kind| fleet.inventory.of_kind(kind)) {
        if let Some(gateway) = owner(fleet, object) {
            owned.entry((object.namespace.as_str(), gateway)).or_default().push(object);
        }
    }
    owned
}

fn owner<'a>(fleet: &'a Fleet<'a>, object: &'a Object) -> Option<&'a str> {
    if object.is_request_form() {
        return Some(&object.name);
    }
    if !object.is_managed() {
        return None;
    }
    object.stated_owner().or_else(|| {
        let gateways = || {
            fleet
                .requests_in(&object.namespace)
                .iter()
                .map(|request| request.name.as_str())
                .chain([names::TENANT_GATEWAY])
        };
        // `a-b-c-0123abcd-tls` fits both `a` and `a-b`; the Certificate's hostname settles it.
        let hostname =
            object.spec("dnsNames").items().first().and_then(|name| Hostname::parse(name.as_str()?));
        let exact = hostname.and_then(|name| {
            gateways().find(|gateway| names::host_certificate(gateway, &name.slug()) == object.name)
        });
        exact.or_else(|| {
            gateways().filter(|gateway| has_derived_name(object, gateway)).max_by_key(|gateway| gateway.len())
        })
    })
}

/// Whether some mode of `gateway` wants an object of this kind and name.
pub fn has_derived_name(object: &Object, gateway: &str) -> bool {
    match object.kind {
        Kind::Gateway => object.name == gateway,
        Kind::Issuer => object.name == names::issuer(gateway),
        Kind::Certificate => names::is_certificate_of(gateway, &object.name),
        Kind::HttpRoute => names::is_redirect_of(gateway, &object.name),
        _ => false,
    }
}

/// Refuses to write over what is someone else's.
pub fn check(cx: Context, request: &Request, design: &Design, owned: &[&Object], drafts: &mut Vec<Draft>) {
    // The controller makes the set then, and guards it itself.
    if cx.emit == Emit::TenantGateway {
        return;
    }
    let inventory = &cx.fleet.inventory;
    let owned: HashSet<_> = owned.iter().map(|object| (object.kind, &object.name)).collect();
    let is_foreign = |object: &&Object| !owned.contains(&(object.kind, &object.name));
    let wanted = design.wanted();
    let in_the_way: Vec<&Object> = wanted
        .iter()
        .filter_map(|(kind, name)| inventory.get(*kind, &request.namespace, name))
        .filter(is_foreign)
        .collect();
    for object in &in_the_way {
        let message = format!("{object} is not ours, and the Gateway {} needs that name", request.id());
        let help = format!(
            "rename or remove it, or hand it over with the labels {}: {} and {}: {}",
            marks::MANAGED_BY,
            marks::US,
            marks::TENANT_GATEWAY,
            request.name
        );
        drafts.push(request.own(Draft::new(Code::ForeignObject, object.at, message).help(help)));
    }
    let is_our_secret = |name: &str| {
        design.certificates.iter().any(|ours| ours.name == name)
            || design.mode.acme().is_some() && names::account_secret(&request.name) == name
    };
    for certificate in
        inventory.in_namespace(Kind::Certificate, &request.namespace).iter().copied().filter(is_foreign)
    {
        let secret = certificate.spec("secretName").located().filter(|secret| is_our_secret(&secret.value));
        if let Some(secret) =
            secret.filter(|_| !in_the_way.iter().any(|object| std::ptr::eq(*object, certificate)))
        {
            let message = format!(
                "{certificate} is not ours and writes to {}, a Secret of the Gateway {}",
                secret.value,
                request.id()
            );
            drafts.push(
                request.own(
                    Draft::new(Code::ForeignObject, secret.at, message).help("give it another secretName"),
                ),
            );
        }
    }
    let live = inventory.live_gateway(&request.namespace, &request.name).filter(|_| request.is_rendered);
    if let Some((live, controller)) = live.and_then(|live| Some((live, live.controller()?))) {
        let message =
            format!("{live} is run by Cozystack's controller, under the TenantGateway {controller:.253}");
        drafts.push(request.own(Draft::new(Code::ControllerOwnsGateway, live.at, message)));
    }
}
