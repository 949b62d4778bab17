//! Backends and listeners' Secrets in another namespace, which no ReferenceGrant allows.

use crate::decide::following::{Following, Reference, RoutedGateway};
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::yaml::Loc;

pub fn check_backends(following: &Following, drafts: &mut Vec<Draft>) {
    for (route, backend) in following.backends() {
        let reference = Reference::to_backend(route, backend);
        if reference.is_refused(following.cx) {
            let draft = refused(&reference, backend.at, "requests for that backend are answered with 500");
            drafts.push(following.about_backend(route, draft));
        }
    }
}

/// Our own Gateways are left out, since we write the grants that they need.
pub fn check_secrets(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    for &held in gateway.listeners() {
        let Some(from) = held.holder.object() else { continue };
        for secret in held.secrets() {
            let (group, kind) = (Kind::Secret.group(), Kind::Secret.name());
            let reference = Reference { from, group, kind, namespace: secret.namespace, name: secret.name };
            if reference.is_refused(following.cx) {
                let draft = refused(&reference, secret.at, "the listeners with that Secret serve nothing");
                drafts.push(held.holder.about(draft.breaks(gateway.names_on(held))));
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
        from.namespace.as_str()
    );
    Draft::new(Code::RefNotPermitted, at, message).help(help)
}
