//! Backends and listeners' Secrets in another namespace, which no ReferenceGrant allows.

use crate::decide::following::{Following, Reference, RoutedGateway};
use crate::findings::{Code, Draft};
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

/// The Secrets for which we write the grant ourselves are left out.
pub fn check_secrets(following: &Following, gateway: &RoutedGateway, drafts: &mut Vec<Draft>) {
    for &held in gateway.listeners().iter().filter(|held| !held.has_our_certificate()) {
        let granted = held.holder.design().map(|design| design.secrets_elsewhere()).unwrap_or_default();
        for secret in held.secrets() {
            if granted.get(secret.namespace).is_some_and(|names| names.contains(secret.name)) {
                continue;
            }
            let reference = Reference::to_secret(held.holder, secret);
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
        from.namespace
    );
    Draft::new(Code::RefNotPermitted, at, message).help(help)
}
