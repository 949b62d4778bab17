//! Listeners that do not get their Secret: it does not exist and will not be written, or it is not granted.

use super::flaws;
use crate::decide::serving::{
    Absence, Evidence, HeldListener, Routing, SecretRef, SecretState, Serving, ShimRefusal,
};
use crate::findings::{Code, Draft, Level};
use crate::policy::shim;

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    let serving = routing.serving;
    for held in routing.entry.listeners() {
        let in_use = serving.serving_secrets(routing.entry, held);
        for secret in held.secrets() {
            let is_needed = in_use.iter().any(|one| one.id() == secret.id());
            let Some(draft) = finding(serving, held, secret, is_needed) else { continue };
            let draft = draft.only_warns_if(!is_needed);
            let hostnames = (draft.level != Level::Warning).then(|| routing.names_on(held));
            drafts.push(held.parent.about(draft.breaks(hostnames.into_iter().flatten())));
        }
    }
}

/// Unless the Secret `is_needed`, the listener goes on serving with its other ones.
fn finding<'a>(
    serving: &'a Serving<'a>,
    held: HeldListener<'a>,
    secret: SecretRef<'a>,
    is_needed: bool,
) -> Option<Draft> {
    let effect = if is_needed { "nothing" } else { "only with its other certificates" };
    Some(match serving.secret_state(held, secret) {
        SecretState::Missing(absence) if !absence.is_a_guess => {
            missing(serving, held, secret, &absence, effect)
        }
        _ if serving.lacks_grant_for(held, secret) => {
            let effect = format!("the listeners with that Secret serve {effect}");
            flaws::not_granted(held.parent.id.into(), secret.id(), secret.at, &effect)
        }
        SecretState::Missing(absence) => missing(serving, held, secret, &absence, effect),
        SecretState::ShimRefuses(refusal) => refused_by_shim(held, secret, &refusal),
        SecretState::LosesWriter(writer) => {
            let message = format!(
                "{held} needs the Secret {secret}, and after this change the {writer} no longer writes it; a Secret \
                 that is left in the cluster serves only until its certificate expires"
            );
            Draft::new(Code::SecretMissing, secret.at, message)
        }
        SecretState::WildcardMissing => wildcard_missing(serving, secret),
        // The listener is a live one, which is kept until its grant is there.
        SecretState::CopyNotMade
            if held.parent.design().is_some_and(|design| design.mode.granted_by().is_some()) =>
        {
            return None;
        }
        SecretState::CopyNotMade => copy_not_made(serving, secret),
        SecretState::Found | SecretState::Unknown => return None,
    })
}

fn missing(
    serving: &Serving,
    held: HeldListener,
    secret: SecretRef,
    absence: &Absence,
    effect: &str,
) -> Draft {
    let is_proven = matches!(absence.evidence, Evidence::Listed | Evidence::Removed);
    let lack = if is_proven { "there is" } else { "the input has" };
    let message =
        format!("{held} serves {effect}, because {lack} no TLS Secret {secret} and nothing will write it");
    let mut draft = Draft::new(
        Code::SecretMissing,
        flaws::place(secret.id(), absence, secret.at, secret.namespace_at),
        message,
    );
    if held.parent.annotation(serving.cx(), shim::TLS_ACME).is_some() {
        draft = draft.help(format!(
            "{} works only on an Ingress; name the issuer in the annotation {} instead",
            shim::TLS_ACME,
            shim::CLUSTER_ISSUER
        ));
    }
    flaws::advised(draft, held.parent.id.into(), secret.id(), absence)
}

fn refused_by_shim(
    held: HeldListener,
    secret: SecretRef,
    ShimRefusal { beside, at, is_inherited }: &ShimRefusal,
) -> Draft {
    let message = format!(
        "{held} serves nothing, because nothing will write the Secret {secret}: gateway-shim refuses the annotation {} \
         together with {beside}{}",
        shim::CLUSTER_ISSUER,
        if *is_inherited { ", which a ListenerSet always has from its Gateway" } else { "" }
    );
    let help = if *is_inherited {
        "write a Certificate for that Secret yourself".into()
    } else {
        format!("remove the annotation {beside}")
    };
    Draft::new(Code::SecretMissing, *at, message).help(help)
}

/// If the original is missing too, all tenants get the same message, and so share one finding.
fn wildcard_missing(serving: &Serving, SecretRef { namespace, name, at, .. }: SecretRef) -> Draft {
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
