//! Namespaces that lack the gateway label, or that have it and should not.

use crate::cluster::Object;
use crate::decide::tenancy::wrongly_labelled;
use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::labels;
use crate::text::shell_word;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    drafts.extend(wrongly_labelled(cx, decision).map(|(namespace, design)| not_attached(namespace, design)));
    for design in decision.designs().filter(|design| !design.selects_by_name) {
        for (name, _) in design.members.iter() {
            let label = decision.after.world.label(design.request.id(), name, labels::NAMESPACE_GATEWAY);
            if label != Some(&design.request.namespace) {
                drafts.extend(
                    cx.cluster.inventory.namespace(name).map(|namespace| not_labelled(namespace, design)),
                );
            }
        }
    }
}

fn not_attached(namespace: &Object, design: &Design) -> Draft {
    let message = format!("{namespace} is labelled for {}, which does not attach it", design.request.id());
    let mut draft = Draft::new(Code::NamespaceNotAttached, namespace.at, message);
    // The render takes the label off a Namespace in the input. Any other needs the command.
    if !namespace.is_input() {
        draft = draft.command(format!(
            "kubectl label namespace {} {}-",
            shell_word(&namespace.name),
            labels::NAMESPACE_GATEWAY
        ));
    }
    design.request.about(namespace.apply_allow(draft))
}

fn not_labelled(namespace: &Object, design: &Design) -> Draft {
    let request = design.request;
    let label = format!("{}={}", labels::NAMESPACE_GATEWAY, request.namespace);
    let message =
        format!("{namespace} lacks the label {label}, so its routes do not attach to {}", request.id());
    let command =
        format!("kubectl label --overwrite namespace {} {}", shell_word(&namespace.name), shell_word(&label));
    request.about(
        namespace.apply_allow(Draft::new(Code::NamespaceNotLabelled, namespace.at, message).command(command)),
    )
}
