//! Objects that are not ours, and that a Gateway's objects would overwrite or compete with.

use std::collections::{HashMap, HashSet};

use crate::cluster::{Object, Origin};
use crate::decide::ownership::is_outdated_set_part;
use crate::decide::{Context, Decision, Design, Emit, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId, labels};

/// `owned` are the existing objects that belong to this Gateway.
pub fn check_foreign_objects(cx: Context, design: &Design, owned: &[&Object], errors: &mut Vec<Draft>) {
    // Cozystack's controller then makes the objects, and does this check itself.
    if cx.emit == Emit::TenantGateway {
        return;
    }
    let (inventory, request) = (&cx.cluster.inventory, design.request);
    let owned: HashSet<_> = owned.iter().map(|object| (object.kind, &object.name)).collect();
    let is_foreign = |object: &Object| {
        // When a hostname moves from a ListenerSet to the Gateway, the Gateway takes over the Certificate's name.
        let is_handed_over = object.is_set_part() && (!object.is_input() || is_outdated_set_part(cx, object));
        !owned.contains(&(object.kind, &object.name))
            && !is_handed_over
            && !is_looked_up_for_waiting(cx, object)
    };

    let mut in_the_way = Vec::new();
    for (name, wanted) in design.wanted() {
        let existing = inventory.get(wanted.kind(), wanted.namespace(&request.namespace), &name);
        if let Some(object) = existing.filter(|object| is_foreign(object)) {
            errors.push(request.about(has_our_name(object, request.id())));
            in_the_way.push(std::ptr::from_ref(object));
        }
    }

    let account = design.own_issuer().map(|_| names::account_secret(&request.name));
    for secret in design.certificates().into_iter().map(|ours| &ours.name).chain(&account) {
        for certificate in cx.cluster.writers_of(&request.namespace, secret) {
            if is_foreign(certificate) && !in_the_way.contains(&std::ptr::from_ref(certificate)) {
                errors.extend(writes_our_secret(certificate, request.id()).map(|error| request.about(error)));
            }
        }
    }

    if request.is_rendered
        && let Some(live) = inventory.live(Kind::Gateway, &request.namespace, &request.name)
        && let Some(controller) = live.controller()
    {
        let message =
            format!("{live} is run by Cozystack's controller, under the TenantGateway {controller:.253}");
        errors.push(request.about(Draft::new(Code::ControllerOwnsGateway, live.at, message)));
    }
}

/// The charts look these kinds up only to see what a move waits for. If one could refuse the release,
/// any tenant could stop the platform's upgrades by making a Certificate.
fn is_looked_up_for_waiting(cx: Context, object: &Object) -> bool {
    cx.waits
        && object.origin == Origin::Carried
        && matches!(object.kind, Kind::Certificate | Kind::Issuer | Kind::ReferenceGrant)
}

fn has_our_name(object: &Object, gateway: ParentId) -> Draft {
    if object.kind == Kind::Gateway {
        let message = format!("{object} exists already, and is not managed by tenantgate");
        // With our labels alone, the next render would replace its listeners.
        let help = "rename or remove it; to keep its listeners, add the entry that `tenantgate init --from` prints for it to the values";
        return Draft::new(Code::ForeignObject, object.at, message).help(help);
    }
    let message = format!("{object} is not managed by tenantgate, and the Gateway {gateway} needs that name");
    let help = format!(
        "rename or remove it, or hand it over with the labels {}: {} and {}: {}",
        labels::MANAGED_BY,
        labels::US,
        labels::TENANT_GATEWAY,
        gateway.name
    );
    Draft::new(Code::ForeignObject, object.at, message).help(help)
}

fn writes_our_secret(certificate: &Object, gateway: ParentId) -> Option<Draft> {
    let secret = certificate.body.certificate()?.secret_name.get()?;
    let message = format!(
        "{certificate} is not managed by tenantgate, and writes to {}, a Secret of the Gateway {gateway}",
        secret.value
    );
    Some(Draft::new(Code::ForeignObject, secret.at, message).help("give it another secretName"))
}

/// Every tenant's ReferenceGrant is in the publishing namespace, named `<gateway>-<namespace>`. A tenant
/// could name a further Gateway so that its grant has the name of another tenant's. That is refused.
pub fn check_grant_names(cx: Context, decision: &Decision, errors: &mut Vec<Draft>) {
    for design in decision.designs() {
        let request = design.request;
        if request.name == cx.gateway_name() || design.secrets_elsewhere().is_empty() {
            continue;
        }
        let name = names::grant(request.id());
        let mut readings =
            name.match_indices('-').map(|(at, _)| ParentId::gateway(&name[at + 1..], &name[..at]));
        // Any namespace may yet get a main Gateway.
        let could_exist =
            |other: ParentId| other.name == cx.gateway_name() || decision.gateway(other).is_some();
        if let Some(other) = readings.find(|&other| other != request.id() && could_exist(other)) {
            let message =
                format!("the ReferenceGrant {name} for {} has the name of the one for {other}", request.id());
            let draft = Draft::new(Code::DuplicateObject, request.at(), message).help("rename the Gateway");
            errors.push(request.about(draft));
        }
    }
}

/// The Gateway `web` with the listener `eu-shop`, and `web-eu` with `shop`, would order the same Certificate.
pub fn check_certificate_names(decision: &Decision, errors: &mut Vec<Draft>) {
    let by_namespace = decision.gateways.chunk_by(|a, b| a.request.namespace == b.request.namespace);
    for gateways in by_namespace.filter(|gateways| gateways.len() > 1) {
        let designs = || gateways.iter().flat_map(|gateway| &gateway.design);
        if designs().all(|design| design.stated.is_empty()) {
            continue;
        }
        let mut orderers = HashMap::new();
        for design in designs() {
            for certificate in design.certificates() {
                let (request, name) = (design.request, &certificate.name);
                if let Some(other) = orderers.insert(name, request.id()) {
                    let message = format!(
                        "the Gateways {other} and {} would both write the Certificate {name}",
                        request.id()
                    );
                    let draft = Draft::new(Code::InvalidValue, request.at(), message);
                    errors.push(request.about(draft.help("rename the stated listener that it is for")));
                }
            }
        }
    }
}
