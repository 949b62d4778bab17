//! Objects that the output would copy from a snapshot, although the snapshot withholds a part of them.

use serde_json::json;

use crate::cluster::Object;
use crate::decide::{Context, Decision, Design, Emit, Purpose, Wanted};
use crate::findings::{Code, Draft};
use crate::kubernetes::withheld;
use crate::text::{quote, shell_word};

pub fn check_withheld_values(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    if cx.cluster.inventory.taken_at().is_none() || cx.emit == Emit::TenantGateway {
        return;
    }
    for design in decision.designs().filter(|design| cx.rewrites(design.request)) {
        let mut gaps = Vec::from_iter(in_gateway(cx, design));
        for (_, wanted) in design.wanted() {
            if let Wanted::Kept(live) = wanted {
                gaps.extend(withheld::first_in(&live.kept_spec(cx.platform)).map(|field| (live, field)));
            }
        }
        drafts.extend(gaps.into_iter().map(|(object, field)| design.request.about(refusal(object, &field))));
    }
}

/// A waiting move keeps a live listener with its TLS options. A render also keeps the further fields of a Gateway
/// in its input.
fn in_gateway<'a>(cx: Context<'a>, design: &Design<'a>) -> Option<(&'a Object, String)> {
    let gateway = cx.cluster.earlier_gateways(design.request).next()?;
    let mut of_listeners = design.listeners.iter().filter_map(|listener| listener.other_fields.as_ref());
    let in_listener = of_listeners.find_map(|other| withheld::first_in(&json!({ "tls": other.of_tls })));
    let in_further_field = || {
        let is_written = gateway.is_input() && cx.purpose != Purpose::Report;
        let mut spec = gateway.content.whole().filter(|_| is_written)?.get("spec").to_json();
        spec.as_object_mut()?.retain(|key, _| key != "listeners" && !gateway.has_field_from_values(key));
        withheld::first_in(&spec)
    };
    Some((gateway, in_listener.or_else(in_further_field)?))
}

fn refusal(object: &Object, field: &str) -> Draft {
    let message = format!(
        "the output has to repeat the live {object}, and the snapshot withholds its {}, which may be secret",
        quote(field)
    );
    let draft = Draft::new(Code::InvalidValue, object.at, message);
    if object.is_input() {
        return draft.help("pass the snapshot with --state, and not as the input");
    }
    let help = "save the whole object with this command, and pass that file with a further --state after the snapshot";
    let Object { kind, namespace, name, .. } = object;
    let resource = format!("{}.{}", kind.plural(), kind.group());
    draft.help(help).command(format!(
        "kubectl get {resource} {} -n {} -o yaml",
        shell_word(name),
        shell_word(namespace)
    ))
}
