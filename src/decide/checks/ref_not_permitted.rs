//! Backends and listeners' Secrets in another namespace, which no ReferenceGrant allows.

use super::backend_missing::{about_backend, traffic_and_fate};
use crate::decide::serving::{Reference, Routing};
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft};
use crate::yaml::Loc;

pub fn check_backends(_: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for (route, backend) in decision.after.world.backends() {
        let reference = Reference::to_backend(route, backend);
        if reference.is_refused(&decision.after.world) {
            let (traffic, fate) = traffic_and_fate(route);
            let draft = refused(&reference, backend.at, &format!("{traffic} for that backend {fate}"));
            drafts.push(about_backend(&decision.after, route, draft));
        }
    }
}

pub fn check_secrets(routing: &Routing, drafts: &mut Vec<Draft>) {
    for held in routing.entry.listeners().filter(|held| !held.has_our_certificate()) {
        for secret in held.secrets() {
            if let Some(reference) = routing.serving.refused_secret(held, secret) {
                let draft = refused(&reference, secret.at, "the listeners with that Secret serve nothing");
                drafts.push(held.parent.about(draft.breaks(routing.names_on(held))));
            }
        }
    }
}

fn refused(reference: &Reference, at: Loc, effect: &str) -> Draft {
    let Reference { from, group, kind, namespace, name } = *reference;
    let message = format!(
        "{from} refers to the {kind:.63} {namespace:.253}/{name:.253}, and no ReferenceGrant in that namespace \
         allows it, so {effect}"
    );
    let help = format!(
        "create a ReferenceGrant in {namespace:.253} with `from: [{{group: {}, kind: {}, namespace: {:.253}}}]` \
         and `to: [{{group: \"{group:.253}\", kind: {kind:.63}, name: {name:.253}}}]`",
        from.kind.group(),
        from.kind,
        from.namespace
    );
    Draft::new(Code::RefNotPermitted, at, message).help(help)
}
