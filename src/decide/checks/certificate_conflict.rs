//! Secrets with two writers.

use crate::decide::serving::{NeedlessShim, Order, Orderer, Routing, Serving};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

pub fn check(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let found = second_certificate(serving, order).or_else(|| overwritten_copy(serving, order));
    let hostnames = || serving.users().of_secret(order.namespace, order.secret);
    drafts.extend(found.map(|draft| order.about(draft.breaks(hostnames()))));
}

fn second_certificate(serving: &Serving, order: &Order) -> Option<Draft> {
    let first = &serving.rival_of(order)?;
    if let (Orderer::Shim(one), Orderer::Shim(other)) = (order.by, first.by) {
        let message = format!(
            "{one} and {other} both ask gateway-shim for the Secret {:.253}, and it orders the names of only one of them",
            order.secret
        );
        let help = format!("give the listeners of {other} a Secret of their own");
        return Some(first.about(Draft::new(Code::CertificateConflict, other.at(), message).help(help)));
    }
    // The finding points at the one to change, and ours cannot be changed.
    let (stays, goes) = match order.by {
        Orderer::Us(..) => (order, first),
        Orderer::Shim(_) | Orderer::Certificate(_) if first.is_input() && !order.is_input() => (order, first),
        Orderer::Certificate(_) if first.is_input() && is_needed_more(serving, order, first) => {
            (order, first)
        }
        _ => (first, order),
    };
    let message = format!(
        "{stays} and {goes} both write the Secret {:.253}, and it can hold only one of them",
        order.secret
    );
    let help = match goes.by {
        Orderer::Shim(parent) => format!(
            "remove the cert-manager.io annotations from {parent}, or give its listener another Secret"
        ),
        _ => format!("give {goes} another secretName, or remove it"),
    };
    Some(first.about(Draft::new(Code::CertificateConflict, goes.at(), message).help(help)))
}

/// Whether `order` covers more of the hostnames that are served with its Secret than `rival` does.
fn is_needed_more(serving: &Serving, order: &Order, rival: &Order) -> bool {
    let served =
        Vec::from_iter(serving.users().of_secret(order.namespace, order.secret).filter_map(Hostname::parse));
    let covered_by = |order: &Order| served.iter().filter(|name| order.covers(name)).count();
    covered_by(order) > covered_by(rival)
}

/// A Certificate that writes where the render puts a copy of the operator's wildcard Secret.
fn overwritten_copy(serving: &Serving, order: &Order) -> Option<Draft> {
    serving.world.is_copied(order.namespace, order.secret).then(|| {
        let message = format!(
            "{order} writes the Secret {}, which is a copy of the operator's wildcard Secret",
            order.secret
        );
        Draft::new(Code::CertificateConflict, order.at(), message)
            .help("have it write to a Secret of another name")
    })
}

/// gateway-shim annotations on one of our Gateways, for a Secret that has a writer already.
pub fn check_shim_on_ours(routing: &Routing, drafts: &mut Vec<Draft>) {
    let Some(gateway) = routing.entry.gateway() else { return };
    let Some(NeedlessShim { key, value, source }) = routing.serving.needless_shim(gateway) else { return };
    let writer = if source.ordered().is_some() { "one of tenantgate's Certificates" } else { "the operator" };
    let message = format!(
        "the Gateway {} has the annotation {key}, so gateway-shim orders a certificate for the Secret {}, which \
         {writer} already fills",
        gateway.id,
        source.secret_name()
    );
    let help = "remove the annotation; to choose the issuer, set tenantgate.issuerRef in the values";
    let hostnames = routing
        .reached()
        .filter(|one| one.on.listener.certificate.is_some())
        .filter_map(|one| one.shown_name());
    let draft = Draft::new(Code::CertificateConflict, value.at, message)
        .help(help)
        .subject(format!("{} {key}", gateway.id))
        .harms_if(gateway.design().is_some_and(|design| design.annotation_in_values(key).is_some()));
    drafts.push(gateway.about(draft.breaks(hostnames)));
}
