//! The allowlist for what is never rewritten: hand-written Gateways and Cozystack's Gateway releases.

use super::{Context, Decisions, class};
use crate::findings::Draft;
use crate::fleet::{Class, Kind, Object};
use crate::values::{Values, read_class};
use crate::{marks, names};

pub fn judge(cx: Context, decisions: &Decisions, drafts: &mut Vec<Draft>) {
    if cx.values.origin.is_none() {
        return;
    }
    let inventory = &cx.fleet.inventory;
    let gateways = inventory.of_kind(Kind::Gateway).iter().filter(|gateway| is_judged(gateway, cx.values));
    for &gateway in gateways.filter(|gateway| !is_replaced(gateway, decisions)) {
        drafts.extend(fault(gateway, cx.values).map(|fault| gateway.own(fault, &gateway.namespace)));
    }
    for &release in inventory.of_kind(Kind::HelmRelease).iter().filter(|release| is_gateway_release(release))
    {
        // The release that a Tenant's own choice was handed to is the same cause.
        let is_echo = cx.fleet.requests_in(&release.namespace).iter().any(|request| match &request.class {
            Class::Pinned(class) => class_field(release).as_str().map(str::trim) == Some(&class.value),
            _ => false,
        });
        drafts.extend(
            fault(release, cx.values)
                .filter(|_| !is_echo)
                .map(|fault| release.own(fault, &release.namespace)),
        );
    }
}

pub fn is_gateway_release(object: &Object) -> bool {
    object.kind == Kind::HelmRelease && object.label(marks::APPLICATION_KIND) == Some("Gateway")
}

/// Whether this is a Gateway that a tenant other than the publishing one wrote for itself.
pub fn is_judged(gateway: &Object, values: &Values) -> bool {
    !gateway.is_request_form()
        && gateway.namespace.starts_with(names::TENANT_PREFIX)
        && !values.is_publisher(&gateway.namespace)
}

/// Whether the rewrite drops it, as a stray object of a Gateway that is rendered.
fn is_replaced(gateway: &Object, decisions: &Decisions) -> bool {
    let owner = gateway.stated_owner().and_then(|owner| decisions.gateway(&gateway.namespace, owner));
    gateway.is_input() && owner.is_some_and(|owner| owner.request.is_rendered)
}

fn class_field(object: &Object) -> &crate::stream::Node {
    if object.kind == Kind::Gateway {
        object.spec("gatewayClassName")
    } else {
        object.spec("values").get("gatewayClassName")
    }
}

/// Why `object` may not use its class, if it may not.
pub fn fault(object: &Object, values: &Values) -> Option<Draft> {
    match read_class(&format!("the class of {object}"), class_field(object)) {
        Ok(class) => class::judge(&object.to_string(), &object.namespace, &class?, values),
        Err(fault) => Some(*fault),
    }
}
