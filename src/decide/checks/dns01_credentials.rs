//! Credentials that a tenant's own Issuer needs for its DNS provider, and may lack.

use crate::decide::{Context, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::platform::Provider;

const KEEP_FROM_TENANTS: &str = "set tenantgate.issuerRef to a ClusterIssuer, so that the credentials stay in cert-manager's \
    namespace; copy the Secret only to a tenant that you trust with your whole DNS zone";

pub fn check(cx: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let Some(provider) = design.own_issuer().and_then(|issuer| issuer.provider) else { return };
    let (inventory, namespace) = (&cx.cluster.inventory, &design.request.namespace);
    let message = match (provider, provider.secret()) {
        (Provider::Route53 { access_key_id: None, .. }, None) => {
            "Route 53 has no credentials, and a tenant's Issuer gets ambient ones only if cert-manager runs \
             with --issuer-ambient-credentials"
        }
        (Provider::Route53 { access_key_id, .. }, secret) if access_key_id.is_some() != secret.is_some() => {
            "Route 53 has only one of accessKeyID and secretName, and cert-manager fails without the other"
        }
        (_, Some(secret))
            if inventory.has_all_secrets_named(secret)
                && inventory.get(Kind::Secret, namespace, secret).is_none() =>
        {
            let message = format!(
                "the DNS provider's Secret {secret} is not in {namespace}, where its Issuer looks for it"
            );
            return drafts.push(
                Draft::new(Code::Dns01Credentials, design.request.at(), message).help(KEEP_FROM_TENANTS),
            );
        }
        _ => return,
    };
    let may_be_ambient =
        matches!(provider, Provider::Route53 { access_key_id: None, .. }) && provider.secret().is_none();
    drafts.push(
        Draft::new(Code::Dns01Credentials, cx.platform.certificates.provider_at, message)
            .only_warns_if(may_be_ambient),
    );
}
