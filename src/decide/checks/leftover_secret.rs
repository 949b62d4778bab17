//! TLS Secrets that we once had ordered, and that nothing uses any more.

use std::collections::HashSet;

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::names;
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId};
use crate::text::shell_word;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let by_namespace = cx.cluster.inventory.of_kind(Kind::Secret).chunk_by(|a, b| a.namespace == b.namespace);
    for secret in by_namespace.flat_map(|secrets| leftovers(cx, decision, secrets)) {
        let draft = Draft::new(
            Code::LeftoverSecret,
            secret.at,
            format!("{secret} holds a certificate that no listener uses any more"),
        );
        let draft =
            secret.apply_allow(draft.command(delete_secrets(&secret.namespace, [secret.name.as_str()])));
        drafts.push(match decision.main_gateway(&secret.namespace) {
            Some(gateway) => gateway.request.about(draft),
            None => secret.about(draft, &secret.namespace),
        });
    }
}

/// The command that deletes these Secrets.
pub fn delete_secrets<'a>(namespace: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<String> = secrets.into_iter().map(shell_word).collect();
    format!("kubectl --namespace {} delete secret {}", shell_word(namespace), names.join(" "))
}

/// `secrets` are all of one namespace. One is left over if it is a TLS Secret with a derived name, nothing
/// refers to it, and no Certificate owns it, so that Kubernetes will not delete it.
fn leftovers<'a>(cx: Context, decision: &Decision, secrets: &[&'a Object]) -> Vec<&'a Object> {
    let Some(namespace) = secrets.first().map(|secret| secret.namespace.as_str()) else { return Vec::new() };
    // A refused Gateway goes on using whatever it used.
    if decision.refusals.of(namespace).is_some()
        || decision.gateways_in(namespace).iter().any(|gateway| gateway.design.is_none())
    {
        return Vec::new();
    }
    let foreign = |kind| {
        let objects = cx.cluster.inventory.in_namespace(kind, namespace).iter();
        objects.filter(|object| !object.is_managed() && !object.is_request_form())
    };
    let ours = decision
        .gateways_in(namespace)
        .iter()
        .flat_map(|gateway| &gateway.design)
        .flat_map(|design| &design.listeners);
    let mut used: HashSet<&str> = ours.filter_map(|listener| listener.secret()).collect();
    used.extend(
        foreign(Kind::Gateway)
            .flat_map(|gateway| gateway.body.listeners())
            .flat_map(|listener| listener.secrets()),
    );
    used.extend(
        foreign(Kind::Certificate).filter_map(|object| object.body.certificate()?.secret_name.text()),
    );
    used.extend(cx.platform.certificates.wildcard_name());
    let is_known_tenant = cx.cluster.tree.get(namespace).is_some_and(|tenant| tenant.is_described());
    let is_gateway = |name: &str| {
        decision.gateway(ParentId::gateway(namespace, name)).is_some()
            || is_known_tenant && name == cx.gateway_name()
    };
    let is_leftover = |secret: &&Object| {
        let mut prefixes = secret.name.match_indices('-').map(|(end, _)| &secret.name[..end]);
        secret.body.secret().is_some_and(|body| body.of_type.text() == Some("kubernetes.io/tls"))
            && secret.owners_of_kind(Kind::Certificate).next().is_none()
            && !used.contains(secret.name.as_str())
            && prefixes.any(|gateway| is_gateway(gateway) && names::is_certificate_of(gateway, &secret.name))
    };
    secrets.iter().copied().filter(is_leftover).collect()
}
