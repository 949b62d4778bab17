//! Listeners whose Secret does not exist, and will not be written.

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::following::{Following, HeldListener, RoutedGateway, SecretRef, is_missing, may_be_seen};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;

pub fn check(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    for &held in gateway.listeners().iter().filter(|held| is_judged_here(following, held)) {
        for secret in held.secrets() {
            let Some(message) = fault(following, held, secret) else { continue };
            // This comes last, since it goes through all of the input again.
            if following.cx.other_kinds.makes_secret(secret.namespace, secret.name) {
                continue;
            }
            let draft = Draft::new(Code::SecretMissing, secret.at, message);
            drafts.push(held.holder.about(draft.breaks(gateway.names_on(held))));
        }
    }
}

/// A listener that we derive has a Certificate of ours, or the operator's wildcard Secret. Where a snapshot
/// lists the Secrets, `wildcard-secret-missing` reports on that one.
fn is_judged_here(following: &Following, held: &HeldListener) -> bool {
    let has_wildcard = held.listener.secret() == following.cx.platform.certificates.wildcard_name();
    !held.has_our_certificate() || has_wildcard && !following.cx.cluster.inventory.is_complete(Kind::Secret)
}

fn fault<'a>(following: &Following<'a>, held: HeldListener<'a>, secret: SecretRef) -> Option<String> {
    let cx = following.cx;
    if may_be_seen(cx, Kind::Secret, secret.namespace, secret.name)
        || is_copied_or_ordered(following, held, secret)
    {
        return None;
    }
    let is_named_by_input = held.holder.is_input();
    if is_missing(cx, Kind::Secret, secret.namespace, secret.name, is_named_by_input) {
        return Some(format!(
            "{held} serves nothing, because there is no TLS Secret {secret} and nothing will write it"
        ));
    }
    let writer = earlier_writer(cx, secret)?;
    Some(format!(
        "{held} needs the Secret {secret}, and after this change the {writer} no longer writes it; a Secret \
         that is left in the cluster serves only until its certificate expires"
    ))
}

/// The Certificate that wrote the Secret before the change under a plan.
fn earlier_writer<'a>(cx: Context<'a>, secret: SecretRef) -> Option<&'a Object> {
    let writes_it =
        |certificate: &&Object| certificate.is_input() && certificate.written_secret() == Some(secret.name);
    cx.earlier?.inventory.in_namespace(Kind::Certificate, secret.namespace).iter().copied().find(writes_it)
}

fn is_copied_or_ordered<'a>(following: &Following<'a>, held: HeldListener<'a>, secret: SecretRef) -> bool {
    let Following { cx, decision, orders, .. } = following;
    let is_copied = cx.platform.certificates.wildcard_name() == Some(secret.name)
        && decision.replicas.is_written_to(secret.namespace);
    is_copied
        || orders.writers_of(held, secret).iter().any(|order| order.namespace == secret.namespace)
        || !orders.others_for("", secret.name).is_empty()
}
