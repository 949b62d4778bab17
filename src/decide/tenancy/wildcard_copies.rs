//! Which namespaces need a copy of the operator's wildcard Secret.

use crate::cluster::{Author, Object, Origin, Tenant};
use crate::decide::decision::{DecidedGateway, Decision, Need, Replicas};
use crate::decide::{Context, Emit};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, labels, syntax};
use crate::platform::Sharing;

pub fn wildcard_copies<'a>(cx: Context<'a>, decision: &Decision, drafts: &mut Vec<Draft>) -> Replicas<'a> {
    let Context { cluster, platform, .. } = cx;
    let mut replicas = Replicas::default();
    let is_unlisted = cluster.inventory.is_unreadable(Kind::TenantGateway);
    for tenant in cluster.tree.tenants().filter(|tenant| !platform.is_publisher(&tenant.namespace)) {
        replicas.needs.insert(&tenant.namespace, need(cx, tenant, decision, is_unlisted));
    }
    // Under `--emit tenant-gateway`, Cozystack's controller makes the copies.
    if platform.origin.is_none() || !cluster.requests.has_tenant_in_input() || cx.emit == Emit::TenantGateway
    {
        return replicas;
    }
    let secrets = cluster.inventory.of_kind(Kind::Secret).iter().copied();
    let is_withdrawn = |copy: &&Object| match replicas.needs.get(copy.namespace.as_str()) {
        Some(Need::Refused) => false,
        Some(Need::None) => true,
        _ => platform.certificates.withdraws_replicas && !platform.is_publisher(&copy.namespace),
    };
    replicas.dropped =
        secrets.filter(|secret| secret.is_input() && secret.is_replica()).filter(is_withdrawn).collect();
    let name = platform.certificates.wildcard_name();
    let source =
        name.and_then(|name| cluster.inventory.get(Kind::Secret, &platform.publishing.namespace, name));
    replicas.source = source.filter(|source| {
        source.origin != Origin::State && source.body.secret().is_some_and(|secret| secret.has_data())
    });
    if let Some(source) = replicas.source {
        let needy =
            replicas.needs.iter().filter(|(namespace, need)| need.gets_copy() && syntax::is_label(namespace));
        let tenants = needy.filter_map(|(namespace, _)| cluster.tree.get(namespace));
        replicas.written = tenants.filter(|tenant| is_ours_to_write(cx, tenant, source, drafts)).collect();
    }
    replicas
}

/// Whether this render writes the tenant's copy. If someone else's Secret has its name, that is reported.
fn is_ours_to_write(cx: Context, tenant: &Tenant, source: &Object, drafts: &mut Vec<Draft>) -> bool {
    let existing = cx.cluster.inventory.get(Kind::Secret, &tenant.namespace, &source.name);
    let is_tenant_in_output = tenant.source.and_then(Author::object).is_some_and(Object::is_input)
        || cx.cluster.requests.in_namespace(&tenant.namespace).iter().any(|request| request.is_rendered)
        || existing.is_some_and(|secret| secret.is_input() && secret.is_replica());
    if !is_tenant_in_output {
        return false;
    }
    let Some(secret) = existing else { return true };
    // Helm refuses to take over another release's object. So if a chart looked the source up, only the
    // copies of that chart's own release can be replaced.
    let can_be_replaced =
        source.is_input() || secret.is_input() || cx.cluster.inventory.is_of_this_release(secret);
    if secret.is_replica() && can_be_replaced {
        return true;
    }
    let draft = if secret.is_input() {
        let message = format!("{secret} is not a copy of the wildcard Secret, and the copy needs that name");
        let help =
            format!("rename or remove it, or hand it over with the label {}: \"true\"", labels::REPLICA);
        Draft::new(Code::ForeignObject, secret.at, message).help(help)
    } else {
        let message = format!(
            "{secret} is not managed by tenantgate, so it stays and the wildcard Secret is not copied over it"
        );
        Draft::new(Code::WildcardSecretMissing, secret.at, message)
            .help("delete it to get the copy, or keep it renewed yourself")
    };
    drafts.push(secret.apply_allow(draft).stops(Scope::tenant(&tenant.namespace)));
    false
}

fn need(cx: Context, tenant: &Tenant, decision: &Decision, is_unlisted: bool) -> Need {
    let gateways = decision.gateways_in(&tenant.namespace);
    let is_granted = cx.platform.sharing(&tenant.namespace) == Sharing::Grant;
    if decision.refusals.of(&tenant.namespace).is_some()
        || gateways.iter().any(|gateway| gateway.design.is_none())
    {
        Need::Refused
    } else if gateways.iter().any(DecidedGateway::terminates_tls) && !is_granted {
        Need::Gateway
    } else if tenant.owns_ingress {
        Need::Ingress
    } else if tenant.owns_gateway() && gateways.is_empty() && !is_granted {
        Need::AwaitsGateway
    } else if is_unlisted
        && (tenant.object.is_some() || cx.platform.conventions.is_tenant_namespace(&tenant.namespace))
    {
        Need::Unlisted
    } else {
        Need::None
    }
}
