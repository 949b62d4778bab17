//! Certificates that are not issued, not renewed or no longer valid: `certificate-not-ready` and
//! `certificate-expiring`.

use crate::cluster::{Holdup, Object};
use crate::decide::serving::{Concern, Order, Orderer, Routing, Serving, Trouble};
use crate::findings::Draft;
use crate::kubernetes::Kind;
use crate::text::{count, shell_word};

pub fn check(routing: &Routing, drafts: &mut Vec<Draft>) {
    for held in routing.entry.listeners() {
        for concern in held.secrets().into_iter().flat_map(|secret| routing.serving.concerns(held, secret)) {
            let broken = routing.names_on(held).filter(|_| concern.is_certain());
            let is_a_fault = concern.is_certain() || matches!(concern.trouble, Trouble::GoesWithIngress);
            let draft = worded(&concern).breaks(broken).only_warns_if(!is_a_fault);
            drafts.push(held.parent.about(draft));
        }
    }
}

/// A Certificate that a move waits for may have no listener yet. No site fails, but the move never ends.
pub fn check_awaited(serving: &Serving, order: &Order, drafts: &mut Vec<Draft>) {
    let Orderer::Us(parent, _) = order.by else { return };
    let waits = parent.design().is_some_and(|design| design.waiting.is_some());
    if !waits || parent.listeners().iter().any(|listener| listener.secret() == Some(order.secret)) {
        return;
    }
    if let Some(concern) = serving.holdup_of(order).filter(Concern::is_certain) {
        drafts.push(order.about(worded(&concern).only_warns_if(true)));
    }
}

pub(super) fn worded(concern: &Concern) -> Draft {
    let about = concern.about;
    let subject = match about.kind {
        Kind::Secret => format!("the certificate in the {about}"),
        _ => format!("the {about}"),
    };
    let mut message = match &concern.trouble {
        Trouble::HeldUp(holdup) => held_up(about, holdup),
        Trouble::Expired(end) => format!("{subject} expired at {end}"),
        Trouble::NotYetValid(start) => format!("{subject} is not valid before {start}"),
        Trouble::ExpiresSoon(end) => {
            format!("{subject} expires at {end}, and has less than a sixth of its life left")
        }
        Trouble::NotRenewed(Some(end)) => {
            format!("nothing is known to renew {subject}, which expires at {end}")
        }
        Trouble::NotRenewed(None) => format!("nothing is known to renew {subject}"),
        Trouble::GoesWithIngress => format!(
            "{subject} is deleted together with its Ingress, so nothing will renew the Secret that a Gateway uses"
        ),
        Trouble::StaleCopy(original) => {
            format!("the {about} is a stale copy: the {original} holds another certificate")
        }
    };
    if concern.is_ordered_anew {
        message += "; cert-manager will order it anew once the input is applied";
    }
    // A plan must not take a higher count of attempts for a new finding.
    let is_certain = concern.is_certain();
    let mut draft = Draft::new(concern.code(), about.at, message).subject(format!("{about} {is_certain}"));
    draft.is_allowed_there = concern.is_allowed_there;
    advised(concern, draft)
}

fn held_up(certificate: &Object, holdup: &Holdup) -> String {
    let was_issued = certificate.status().is_some_and(|status| status.revision.is_some());
    let done = if was_issued { "renewed" } else { "issued" };
    let (why, reason) = match holdup {
        Holdup::UnderWay => return format!("the {certificate} is not ready yet; cert-manager is issuing it"),
        Holdup::Failed { attempts, reason } => (format!("{} failed", count(*attempts, "attempt")), reason),
        Holdup::IssuerNotReady { reason } => ("its issuer is not ready".into(), reason),
        Holdup::Stuck { since, reason } => (format!("cert-manager has been trying since {since}"), reason),
        Holdup::Idle { reason } => ("it is not ready, and cert-manager is not issuing it".into(), reason),
        Holdup::RenewalNotStarted { due } => {
            (format!("that was due at {due}, and cert-manager has not begun"), &None)
        }
    };
    let reason =
        reason.as_ref().map(|reason| format!(" (cert-manager's reason: {reason})")).unwrap_or_default();
    format!("the {certificate} cannot be {done}: {why}{reason}")
}

fn advised(concern: &Concern, draft: Draft) -> Draft {
    let about = concern.about;
    let (namespace, name) = (shell_word(&about.namespace), shell_word(&about.name));
    let describe = |kinds: &str| format!("kubectl describe {kinds} -n {namespace}");
    let whole_order = describe("certificates,certificaterequests,orders,challenges");
    match &concern.trouble {
        Trouble::HeldUp(Holdup::UnderWay) => draft
            .help("take a new snapshot once this command has ended")
            .command(format!("kubectl wait --for=condition=Ready --timeout=10m certificate/{name} -n {namespace}")),
        Trouble::HeldUp(Holdup::Failed { .. }) => draft
            .help(format!(
                "mend the cause. cert-manager waits up to 32 hours before it tries again, so then delete the failed \
                 CertificateRequest and run `cmctl renew {name} -n {namespace}`. This command shows the cause"
            ))
            .command(whole_order),
        Trouble::HeldUp(Holdup::IssuerNotReady { .. }) => {
            draft.help("mend the issuer; this command shows what it lacks").command(describe("issuers,clusterissuers"))
        }
        Trouble::HeldUp(Holdup::RenewalNotStarted { .. }) => draft.help("see to it that cert-manager's controller runs"),
        Trouble::GoesWithIngress => draft.help(
            "first give the Gateway's listener a Secret that a Certificate of its own fills, and remove the Ingress once that is issued",
        ),
        Trouble::NotRenewed(_) if about.kind == Kind::Certificate => {
            draft.help("remove `renewal.policy: Disabled` from the Certificate, or renew it by hand in time")
        }
        _ if about.kind == Kind::Certificate => {
            draft.help("mend what keeps cert-manager from issuing it, which this command shows").command(whole_order)
        }
        Trouble::NotRenewed(_) => draft.help(
            "add a Certificate with that secretName; if you renew it yourself, you need do nothing until this \
             becomes an error, when a sixth of its life is left",
        ),
        _ if about.is_replica() || matches!(concern.trouble, Trouble::StaleCopy(_)) => draft.help(
            "copy the wildcard Secret again, which an upgrade of the release that made the copy does; with \
             `tenantgate.shareWildcard: grant` there are no copies",
        ),
        _ => draft.help("put a valid certificate into the Secret, or add a Certificate with that secretName"),
    }
}
