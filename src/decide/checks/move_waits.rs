//! Gateways that keep live listeners until their new certificates are issued.

use crate::decide::Context;
use crate::decide::design::{Awaited, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::text::{join_some, shell_word};

pub fn check(_: Context, design: &Design, drafts: &mut Vec<Draft>) {
    let Some(waiting) = &design.waiting else { return };
    let names = if waiting.names.is_empty() { "every name".into() } else { join_some(&waiting.names) };
    let (gateway, awaited) = (design.request.id(), join_some(&waiting.awaited));
    let message = format!(
        "the Gateway {gateway} goes on serving {names} with the present certificates, while it waits for {awaited}"
    );
    let mut draft = Draft::new(Code::MoveWaits, design.request.at(), message);
    let is_ours = |grant: &Awaited| design.mode.granted_by() == Some(grant.namespace.as_str());
    if let Some(grant) = waiting.awaited.iter().find(|one| one.kind == Kind::ReferenceGrant && !is_ours(one))
    {
        let help = format!(
            "have the owner of the Secret create the {grant}, from Gateways in {} to that Secret; then {}",
            gateway.namespace, draft.help
        );
        draft = draft.help(help);
    }
    drafts.push(draft.command(wait_command(&waiting.awaited)));
}

/// The command that ends once all of these are there. They must be sorted.
pub fn wait_command<'a>(awaited: impl IntoIterator<Item = &'a Awaited>) -> String {
    let awaited = Vec::from_iter(awaited);
    let command = |group: &[&Awaited]| {
        let (kind, namespace) = (group[0].kind, shell_word(&group[0].namespace));
        let condition = if kind == Kind::Certificate { "condition=Ready" } else { "create" };
        let names: Vec<_> = group.iter().map(|one| shell_word(&one.name)).collect();
        let resource = kind.name().to_ascii_lowercase();
        format!(
            "kubectl wait --for={condition} --timeout=10m --namespace {namespace} {resource} {}",
            names.join(" ")
        )
    };
    let groups = awaited.chunk_by(|a, b| a.kind == b.kind && a.namespace == b.namespace);
    groups.map(command).collect::<Vec<_>>().join(" && ")
}
