//! Listeners whose Secret does not exist, and will not be written.

use crate::decide::serving::{Routing, SecretRef, SecretState, Serving};
use crate::findings::{Code, Draft};

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for held in routing.entry.listeners() {
        for secret in held.secrets() {
            let message = match routing.serving.secret_state(held, secret) {
                SecretState::Missing => {
                    format!(
                        "{held} serves nothing, because there is no TLS Secret {secret} and nothing will write it"
                    )
                }
                SecretState::LosesWriter(writer) => format!(
                    "{held} needs the Secret {secret}, and after this change the {writer} no longer writes it; a \
                     Secret that is left in the cluster serves only until its certificate expires"
                ),
                SecretState::WildcardMissing => {
                    drafts.push(
                        held.parent
                            .about(wildcard_missing(routing.serving, secret).breaks(routing.names_on(held))),
                    );
                    continue;
                }
                // The listener is a live one, which is kept until its grant is there.
                SecretState::CopyNotMade
                    if held.parent.design().is_some_and(|design| design.mode.granted_by().is_some()) =>
                {
                    continue;
                }
                SecretState::CopyNotMade => {
                    drafts.push(held.parent.about(copy_not_made(routing.serving, secret)));
                    continue;
                }
                SecretState::Found | SecretState::Unknown => continue,
            };
            let draft = Draft::new(Code::SecretMissing, secret.at, message);
            drafts.push(held.parent.about(draft.breaks(routing.names_on(held))));
        }
    }
}

/// If the original is missing too, all tenants get the same message, and so share one finding.
fn wildcard_missing(serving: &Serving, SecretRef { namespace, name, at }: SecretRef) -> Draft {
    let platform = serving.cx().platform;
    let at = platform.certificates.wildcard.as_ref().map_or(at, |wildcard| wildcard.name.at);
    let publisher = &platform.publishing.namespace;
    if serving.lacks_wildcard(publisher) {
        let message = format!(
            "the wildcard Secret {publisher}/{name} does not exist, so the HTTPS listeners that need it cannot serve"
        );
        return Draft::new(Code::WildcardSecretMissing, at, message);
    }
    let message =
        format!("{namespace} has no copy of the wildcard Secret {name}, so its HTTPS listeners cannot serve");
    let help = format!(
        "copy it from {publisher}, or put it into the input with its data to have the copies written; \
         with `tenantgate.shareWildcard: grant`, no copy is needed"
    );
    Draft::new(Code::WildcardSecretMissing, at, message).help(help)
}

fn copy_not_made(serving: &Serving, secret: SecretRef) -> Draft {
    let message = format!(
        "the HTTPS listeners in {} need a copy of the wildcard Secret {}; this output holds none, and nothing is \
         known to make one",
        secret.namespace, secret.name
    );
    let help = format!(
        "set `tenantgate.shareWildcard: grant`, so that they use the Secret in {}; or make the copy yourself, and \
         show it with --state",
        serving.cx().platform.publishing.namespace
    );
    Draft::new(Code::WildcardSecretMissing, secret.at, message).help(help).only_warns_if(true)
}
