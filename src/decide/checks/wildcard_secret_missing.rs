//! Listeners that use the operator's wildcard Secret, in a namespace that lacks it.

use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::findings::{Code, Draft};
use crate::kubernetes::CertificateSource;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let Some(wildcard) = &cx.platform.certificates.wildcard else { return };
    let (name, publisher) = (&wildcard.name, cx.platform.publishing.namespace.as_str());
    for (gateway, design) in decision.accepted() {
        let is_wildcard =
            |source: &&CertificateSource| source.ordered().is_none() && source.secret_name() == name.value;
        let Some(source) = design.certificate_sources().find(is_wildcard) else { continue };
        let namespace = source.secret_namespace().unwrap_or(&gateway.request.namespace);
        if !decision.after.lacks_wildcard(namespace) {
            continue;
        }
        // If the original is missing too, all tenants get the same message, and so share one finding.
        let draft = if !decision.after.lacks_wildcard(publisher) {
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
        drafts.push(
            gateway.request.about(draft.breaks(decision.after.users().of_secret(namespace, &name.value))),
        );
    }
}
