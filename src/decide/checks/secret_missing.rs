//! Listeners whose Secret does not exist, and will not be written.

use crate::decide::serving::{Routing, SecretState};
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
                SecretState::Found | SecretState::Unknown | SecretState::WildcardMissing => continue,
            };
            let draft = Draft::new(Code::SecretMissing, secret.at, message);
            drafts.push(held.parent.about(draft.breaks(routing.names_on(held))));
        }
    }
}
