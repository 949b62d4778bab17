//! The warnings: what a cluster would accept, and then fail at in silence.
//!
//! Each file raises one finding, and is named after its code, or raises a family of them. A check reads
//! the decision and never changes it.

mod acme_rate_limit;
mod backend_missing;
mod certificate_conflict;
mod certificate_not_issuable;
mod certificate_not_issued;
mod challenge_not_admitted;
mod cilium_kinds_differ;
mod connection_reuse;
mod dns01_credentials;
mod field_ignored;
mod gateway_label;
mod gateway_stale;
mod hostname_conflict;
mod hostname_not_covered;
mod hostname_unpublished;
mod installed_classes;
mod issuer_missing;
mod leftover_secret;
mod listener_conflict;
mod listener_dropped;
mod move_waits;
mod name_not_issuable;
mod no_hostnames;
mod passthrough_overlaps_wildcard;
mod plaintext_route;
mod publishing_gateway;
mod redirect_loop;
mod ref_not_permitted;
mod route_detached;
mod route_not_accepted;
mod route_shadowed;
mod secret_missing;
mod setting_dropped;
mod unused_input;
mod wildcard_secret_missing;

use std::collections::HashMap;

pub use installed_classes::unready_reason;
pub use leftover_secret::{Secrets, delete_secrets, secrets_in_use};
pub use move_waits::wait_command;

use super::context::Context;
use super::decision::Decision;
use super::following::{Following, Orderer, Signer};
use crate::findings::{Code, Draft};
use crate::kubernetes::ParentId;
use crate::threads::append;

type Check = fn(Context, &Decision, &mut Vec<Draft>);

/// The checks that need no values. They also run on a cluster that has only hand-written Gateways.
const FOR_ANY_CLUSTER: &[Check] = &[
    listener_conflict::check,
    route_not_accepted::check_on_other_parents,
    hostname_unpublished::check_on_other_parents,
    route_detached::check,
    certificate_not_issued::check,
];

const FOR_A_PLATFORM: &[Check] = &[
    route_not_accepted::check,
    installed_classes::check,
    plaintext_route::check_moves_off_an_edge,
    hostname_conflict::check,
    hostname_unpublished::check,
    listener_dropped::check,
    setting_dropped::check,
    gateway_stale::check,
    move_waits::check,
    leftover_secret::check,
    dns01_credentials::check,
    name_not_issuable::check,
    acme_rate_limit::check,
    challenge_not_admitted::check,
    gateway_label::check,
    publishing_gateway::check,
    passthrough_overlaps_wildcard::check,
    cilium_kinds_differ::check,
    no_hostnames::check,
    field_ignored::check,
];

/// `found` holds the findings of the earlier steps.
pub fn run(cx: Context, decision: &Decision, found: &[Draft]) -> Vec<Draft> {
    let following = Following::new(cx, decision);
    let ((mut drafts, of_references), of_gateways) = cx.threads.both(
        || (check_decision(cx, decision, found), follow_references(&following)),
        || follow_requests(&following),
    );
    append(&mut drafts, of_gateways);
    append(&mut drafts, of_references);
    drafts
}

fn check_decision(cx: Context, decision: &Decision, found: &[Draft]) -> Vec<Draft> {
    let mut drafts = Vec::new();
    unused_input::check(cx, found, &mut drafts);
    let of_platform = if cx.platform.origin.is_some() { FOR_A_PLATFORM } else { &[] };
    for check in FOR_ANY_CLUSTER.iter().chain(of_platform) {
        check(cx, decision, &mut drafts);
    }
    drafts
}

/// The checks that follow a request through any Gateway's listeners and routes.
fn follow_requests(following: &Following) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for gateway in following.gateways.iter() {
        ref_not_permitted::check_secrets(following, &gateway, &mut drafts);
        secret_missing::check(following, &gateway, &mut drafts);
        certificate_conflict::check_shim_on_ours(following, &gateway, &mut drafts);
        hostname_not_covered::check(following, &gateway, &mut drafts);
        connection_reuse::check(following, &gateway, &mut drafts);
        route_shadowed::check(following, &gateway, &mut drafts);
        plaintext_route::check(following, &gateway, &mut drafts);
        redirect_loop::check(following, &gateway, &mut drafts);
    }
    drafts
}

/// The checks of what those lead to: the Certificates, their issuers, and the backends.
fn follow_references(following: &Following) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for order in following.orders.iter() {
        issuer_missing::check(following, &order, &mut drafts);
        certificate_not_issuable::check(following, &order, &mut drafts);
        certificate_conflict::check(following, &order, &mut drafts);
    }
    wildcard_secret_missing::check(following, &mut drafts);
    ref_not_permitted::check_backends(following, &mut drafts);
    backend_missing::check(following, &mut drafts);
    drafts
}

/// Our Gateways with a Certificate that cannot be issued, each with the reason that `explain` shows.
pub fn unissued_gateways(following: Following<'_>) -> HashMap<ParentId<'_>, &'static str> {
    // Such a finding is withdrawn if an issuer was left unread.
    let is_raised = |code| following.decision.drafts.iter().any(|draft| draft.code == code);
    let (lacks_issuer, lacks_solver) =
        (is_raised(Code::IssuerMissing), is_raised(Code::CertificateNotIssuable));
    let mut reasons = HashMap::new();
    for order in following.orders.iter() {
        let Orderer::Us(holder, _) = order.by else { continue };
        if lacks_issuer && matches!(following.issuers.signer_of(&order), Signer::Missing { .. }) {
            reasons.insert(holder.id(), "IssuerMissing");
        } else if lacks_solver && certificate_not_issuable::first_obstacle(&following, &order).is_some() {
            reasons.insert(holder.id(), "CertificateNotIssuable");
        }
    }
    reasons
}
