//! Listeners whose Secret does not exist, and will not be written.

use crate::cluster::Object;
use crate::decide::following::{Following, HeldListener, RoutedGateway, SecretRef, is_missing};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;

pub fn check(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    for &held in gateway.listeners().iter().filter(|held| is_judged_here(following, held)) {
        for secret in held.secrets().into_iter().filter(|&secret| is_lacking(following, held, secret)) {
            let message = format!(
                "{held} serves nothing, because there is no TLS Secret {secret} and nothing will write it"
            );
            let draft = Draft::new(Code::SecretMissing, secret.at, message);
            drafts.push(held.holder.about(draft.breaks(gateway.names_on(held))));
        }
    }
}

/// A listener that we derive has a Certificate of ours, or the operator's wildcard Secret. Where a snapshot
/// lists the Secrets, `wildcard-secret-missing` reports on that one.
fn is_judged_here(following: &Following, held: &HeldListener) -> bool {
    let has_wildcard = held.listener.secret() == following.cx.platform.certificates.wildcard_name();
    !held.holder.is_derived() || has_wildcard && !following.cx.cluster.inventory.is_complete(Kind::Secret)
}

fn is_lacking<'a>(following: &Following<'a>, held: HeldListener<'a>, secret: SecretRef) -> bool {
    let Following { cx, decision, orders, .. } = following;
    let is_copied = cx.platform.certificates.wildcard_name() == Some(secret.name)
        && decision.replicas.is_written_to(secret.namespace);
    let is_named_by_input = held.holder.object().is_none_or(Object::is_input);
    is_missing(*cx, Kind::Secret, secret.namespace, secret.name, is_named_by_input)
        && !is_copied
        && orders.writers_of(held, secret).iter().all(|order| order.namespace != secret.namespace)
        && orders.others_for("", secret.name).is_empty()
        && !cx.other_kinds.makes_secret(secret.namespace, secret.name)
}
