//! Secrets with two writers.

use crate::decide::following::{
    Following, HeldListener, Holder, Order, Orderer, RoutedGateway, shim_annotation, shim_listeners,
};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

pub fn check<'a>(following: &Following<'a>, order: &Order<'a>, drafts: &mut Vec<Draft>) {
    let found = second_certificate(following, order).or_else(|| overwritten_copy(following, order));
    let hostnames = || following.users().of_secret(order.namespace, order.secret);
    drafts.extend(found.map(|draft| order.about(draft.breaks(hostnames()))));
}

fn second_certificate(following: &Following, order: &Order) -> Option<Draft> {
    let first = following.orders.others_for(order.namespace, order.secret).first()?;
    // The finding points at the one to change, and ours cannot be changed.
    let (stays, goes) = match order.by {
        Orderer::Us(..) => (order, first),
        _ if first.name() == order.name() || order.namespace.is_empty() => return None,
        Orderer::Shim(_) | Orderer::Certificate(_) if first.is_input() && !order.is_input() => (order, first),
        Orderer::Certificate(_) if first.is_input() && is_needed_more(following, order, first) => {
            (order, first)
        }
        _ => (first, order),
    };
    // A hand-written Certificate with the very name of ours is a `foreign-object`.
    if matches!(goes.by, Orderer::Certificate(_)) && goes.name() == stays.name() {
        return None;
    }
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
fn is_needed_more(following: &Following, order: &Order, rival: &Order) -> bool {
    let served = Vec::from_iter(
        following.users().of_secret(order.namespace, order.secret).filter_map(Hostname::parse),
    );
    let covered_by = |order: &Order| served.iter().filter(|name| order.covers(name)).count();
    covered_by(order) > covered_by(rival)
}

/// A Certificate that writes where the render puts a copy of the operator's wildcard Secret.
fn overwritten_copy(following: &Following, order: &Order) -> Option<Draft> {
    let is_copy = following.cx.platform.certificates.wildcard_name() == Some(order.secret)
        && following.decision.replicas.is_written_to(order.namespace);
    is_copy.then(|| {
        let message = format!(
            "{order} writes the Secret {}, which is a copy of the operator's wildcard Secret",
            order.secret
        );
        Draft::new(Code::CertificateConflict, order.at(), message)
            .help("have it write to a Secret of another name")
    })
}

/// gateway-shim annotations on one of our Gateways, for a Secret that has a writer already.
pub fn check_shim_on_ours(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    let Some(&holder @ Holder::Ours(design, _)) = gateway.holders.first() else { return };
    let annotation = |key: &str| holder.annotation(following.cx, key);
    let Some((key, value)) = shim_annotation(annotation) else { return };
    let ours = shim_listeners(&design.listeners, annotation)
        .filter(|&listener| HeldListener { holder, listener }.has_our_certificate());
    let mut sources = ours.filter_map(|listener| listener.certificate.as_ref());
    let Some(source) = sources.find(|source| source.secret_namespace().is_none()) else { return };
    let writer = if source.ordered().is_some() { "one of tenantgate's Certificates" } else { "the operator" };
    let message = format!(
        "the Gateway {} has the annotation {key}, so gateway-shim orders a certificate for the Secret {}, which \
         {writer} already fills",
        gateway.id,
        source.secret_name()
    );
    let help = "remove the annotation; to choose the issuer, set tenantgate.issuerRef in the values";
    let hostnames =
        gateway.reached().filter(|one| one.on.listener.certificate.is_some()).map(|one| one.shown_name());
    let draft = Draft::new(Code::CertificateConflict, value.at, message)
        .help(help)
        .subject(format!("{} {key}", gateway.id));
    drafts.push(design.request.about(draft.breaks(hostnames)));
}
