//! Listeners that use the operator's wildcard Secret, in a namespace that lacks it.

use crate::decide::following::Following;
use crate::findings::{Code, Draft};
use crate::kubernetes::{CertificateSource, Kind};

pub fn check(following: &Following, drafts: &mut Vec<Draft>) {
    let Following { cx, decision, .. } = following;
    if !cx.cluster.inventory.is_complete(Kind::Secret) {
        return;
    }
    let Some(wildcard) = &cx.platform.certificates.wildcard else { return };
    let (name, publisher) = (&wildcard.name, cx.platform.publishing.namespace.as_str());
    let exists_in = |namespace| cx.cluster.inventory.get(Kind::Secret, namespace, &name.value).is_some();
    for (gateway, design) in decision.accepted() {
        let is_wildcard =
            |source: &&CertificateSource| source.ordered().is_none() && source.secret_name() == name.value;
        let Some(source) = design.certificate_sources().find(is_wildcard) else { continue };
        let namespace = source.secret_namespace().unwrap_or(&gateway.request.namespace);
        if exists_in(namespace) || decision.replicas.is_written_to(namespace) {
            continue;
        }
        // If the original is missing too, all tenants get the same message, and so share one finding.
        let draft = if exists_in(publisher) {
            let message = format!(
                "{namespace} has no copy of the wildcard Secret {}, so its HTTPS listeners cannot serve",
                name.value
            );
            Draft::new(Code::WildcardSecretMissing, name.at, message).help(format!(
                "copy it from {publisher}, or put it into the input with its data to have the copies written"
            ))
        } else {
            let message = format!(
                "the wildcard Secret {publisher}/{} does not exist, so the HTTPS listeners that need it \
                 cannot serve",
                name.value
            );
            Draft::new(Code::WildcardSecretMissing, name.at, message)
        };
        drafts.push(gateway.request.about(draft.breaks(following.users().of_secret(namespace, &name.value))));
    }
}
