//! TLS Secrets that we once had ordered, and that nothing uses any more.

use std::collections::HashSet;

use crate::cluster::Object;
use crate::decide::ownership::outlasts_render;
use crate::decide::{Context, Decision, Purpose, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Kind, ParentId};
use crate::text::shell_word;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if cx.cluster.inventory.of_kind(Kind::Secret).is_empty() {
        return;
    }
    let mut used = secrets_in_use(cx, decision);
    // Until the output is applied, the live listeners still serve with theirs. A plan tells what comes after that.
    let is_planned = cx.purpose == Purpose::Report && cx.earlier.is_some();
    if !is_planned {
        let kinds = [Kind::Gateway, Kind::ListenerSet].into_iter();
        used.extend(
            kinds.flat_map(|kind| cx.cluster.inventory.all_live(kind)).flat_map(Object::listener_secrets),
        );
    }
    let by_namespace = cx.cluster.inventory.of_kind(Kind::Secret).chunk_by(|a, b| a.namespace == b.namespace);
    for secret in by_namespace.flat_map(|secrets| leftovers(cx, decision, &used, secrets)) {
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

/// Secrets, each by its namespace and name.
pub type Secrets<'a> = HashSet<(&'a str, &'a str)>;

/// The Secrets that a listener or a Certificate refers to after the render.
pub fn secrets_in_use<'a>(cx: Context<'a>, decision: &'a Decision) -> Secrets<'a> {
    let (inventory, mut used) = (&cx.cluster.inventory, Secrets::new());
    let designed = decision.designs().flat_map(|design| {
        let lists = design.sets.values().chain([&design.listeners]);
        lists.map(|listeners| (&design.request.namespace, &listeners[..]))
    });
    let brought = cx.fits.sets.iter().map(|set| (&set.namespace, &set.listeners[..]));
    for (namespace, listeners) in designed.chain(brought) {
        used.extend(
            listeners.iter().filter_map(|listener| Some(listener.certificate.as_ref()?.secret(namespace))),
        );
    }
    for (gateway, design) in decision.accepted() {
        let namespace = gateway.request.namespace.as_str();
        used.extend(design.certificate_sources().map(|source| source.secret(namespace)));
        let named = design.stated.iter().flat_map(|stated| &stated.written.tls.secrets);
        used.extend(
            named.filter_map(|one| Some((one.namespace.text().unwrap_or(namespace), one.name.text()?))),
        );
    }
    let is_not_rewritten =
        |object: &&&Object| !object.is_request(cx.platform) && (!object.is_managed() || object.is_set_part());
    let gateways = inventory.of_kind(Kind::Gateway).iter().filter(is_not_rewritten);
    let sets = inventory
        .of_kind(Kind::ListenerSet)
        .iter()
        .filter(|set| outlasts_render(cx, set) && !set.is_tenant_set());
    used.extend(gateways.chain(sets).flat_map(|parent| parent.listener_secrets()));
    for certificate in inventory.of_kind(Kind::Certificate).iter().filter(is_not_rewritten) {
        let secret = certificate.written_secret();
        used.extend(secret.map(|secret| (certificate.namespace.as_str(), secret)));
    }
    used
}

/// The command that deletes these Secrets.
pub fn delete_secrets<'a>(namespace: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    let names: Vec<String> = secrets.into_iter().map(shell_word).collect();
    format!("kubectl --namespace {} delete secret {}", shell_word(namespace), names.join(" "))
}

/// `secrets` are all of one namespace. One is left over if it is a TLS Secret with a derived name, nothing
/// refers to it, and no Certificate owns it, so that Kubernetes will not delete it.
fn leftovers<'a>(
    cx: Context,
    decision: &Decision,
    used: &Secrets,
    secrets: &[&'a Object],
) -> Vec<&'a Object> {
    let Some(namespace) = secrets.first().map(|secret| secret.namespace.as_str()) else { return Vec::new() };
    // A refused Gateway goes on using whatever it used.
    if decision.refusals.of(namespace).is_some()
        || decision.gateways_in(namespace).iter().any(|gateway| gateway.design.is_none())
    {
        return Vec::new();
    }
    let is_known_tenant = cx.cluster.tree.get(namespace).is_some_and(|tenant| tenant.is_described());
    let is_gateway = |name: &str| {
        decision.gateway(ParentId::gateway(namespace, name)).is_some()
            || is_known_tenant && name == cx.gateway_name()
    };
    let is_leftover = |secret: &&Object| {
        let mut prefixes = secret.name.match_indices(['-', '.']).map(|(end, _)| &secret.name[..end]);
        secret.body.secret().is_some_and(|body| body.is_tls())
            && secret.owners_of_kind(Kind::Certificate).next().is_none()
            && !used.contains(&(namespace, secret.name.as_str()))
            && cx.platform.certificates.wildcard_name() != Some(&secret.name)
            && prefixes.any(|gateway| is_gateway(gateway) && names::is_certificate_of(gateway, &secret.name))
    };
    secrets.iter().copied().filter(is_leftover).collect()
}
