//! The warnings: what a cluster would accept, and then fail at in silence.
//!
//! Each file raises one finding, and is named after its code, or raises a family of them. A check asks
//! the decision and the model of what is served, and only words the answer.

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

pub use installed_classes::unready_reason;
pub use leftover_secret::{Secrets, delete_secrets, secrets_in_use};
pub use move_waits::wait_command;

use super::context::Context;
use super::decision::Decision;
use super::serving::{Order, Routing, Serving};
use crate::findings::Draft;
use crate::threads::append;

type Check = fn(Context, &Decision, &mut Vec<Draft>);

/// The checks that need no values. They also run on a cluster that has only hand-written Gateways.
const FOR_ANY_CLUSTER: &[Check] = &[
    listener_conflict::check_sets,
    route_not_accepted::check,
    hostname_unpublished::check_on_other_parents,
    route_detached::check,
    certificate_not_issued::check,
    wildcard_secret_missing::check,
    ref_not_permitted::check_backends,
    backend_missing::check,
];

const FOR_A_PLATFORM: &[Check] = &[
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

const FOR_EACH_ENTRY_POINT: &[fn(&Routing, &mut Vec<Draft>)] = &[
    listener_conflict::check,
    ref_not_permitted::check_secrets,
    secret_missing::check,
    certificate_conflict::check_shim_on_ours,
    hostname_not_covered::check,
    connection_reuse::check,
    route_shadowed::check,
    plaintext_route::check,
    redirect_loop::check,
];

const FOR_EACH_CERTIFICATE: &[fn(&Serving, &Order, &mut Vec<Draft>)] =
    &[issuer_missing::check, certificate_not_issuable::check, certificate_conflict::check];

/// `found` holds the findings of the earlier steps.
pub fn run(cx: Context, decision: &Decision, found: &[Draft]) -> Vec<Draft> {
    let of_decision = || {
        let mut drafts = Vec::new();
        unused_input::check(cx, found, &mut drafts);
        let of_platform = if cx.platform.origin.is_some() { FOR_A_PLATFORM } else { &[] };
        FOR_ANY_CLUSTER.iter().chain(of_platform).for_each(|check| check(cx, decision, &mut drafts));
        for order in decision.after.orders() {
            FOR_EACH_CERTIFICATE.iter().for_each(|check| check(&decision.after, &order, &mut drafts));
        }
        drafts
    };
    let of_entry_points = || {
        let mut drafts = Vec::new();
        for routing in decision.after.routings() {
            FOR_EACH_ENTRY_POINT.iter().for_each(|check| check(&routing, &mut drafts));
        }
        drafts
    };
    let (mut drafts, further) = cx.threads.both(of_decision, of_entry_points);
    append(&mut drafts, further);
    drafts
}
