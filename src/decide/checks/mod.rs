//! The warnings: what a cluster would accept, and then fail at in silence.
//!
//! Each file raises one finding, and is named after its code, or raises a family of them. A check reads
//! the decision and never changes it.

mod acme_rate_limit;
mod certificate_not_issued;
mod challenge_not_admitted;
mod cilium_kinds_differ;
mod dns01_credentials;
mod field_ignored;
mod gateway_label;
mod gateway_stale;
mod hostname_conflict;
mod hostname_not_covered;
mod hostname_unpublished;
mod installed_classes;
mod leftover_secret;
mod listener_conflict;
mod listener_dropped;
mod move_waits;
mod name_not_issuable;
mod no_hostnames;
mod passthrough_overlaps_wildcard;
mod plaintext_route;
mod publishing_gateway;
mod route_detached;
mod route_not_accepted;
mod route_shadowed;
mod setting_dropped;
mod unused_input;
mod wildcard_secret_missing;

pub use installed_classes::unready_reason;
pub use leftover_secret::{Secrets, delete_secrets, secrets_in_use};
pub use move_waits::wait_command;

use super::context::Context;
use super::decision::Decision;
use crate::findings::Draft;

type Check = fn(Context, &Decision, &mut Vec<Draft>);

/// The checks that need no values. They also run on a cluster that has only hand-written Gateways.
const FOR_ANY_CLUSTER: &[Check] = &[
    listener_conflict::check,
    route_not_accepted::check_on_other_parents,
    route_detached::check,
    certificate_not_issued::check,
];

const FOR_A_PLATFORM: &[Check] = &[
    route_not_accepted::check,
    installed_classes::check,
    plaintext_route::check,
    hostname_not_covered::check,
    route_shadowed::check,
    hostname_conflict::check,
    hostname_unpublished::check,
    listener_dropped::check,
    setting_dropped::check,
    gateway_stale::check,
    move_waits::check,
    wildcard_secret_missing::check,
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
    let mut drafts = Vec::new();
    unused_input::check(cx, found, &mut drafts);
    let of_platform = if cx.platform.origin.is_some() { FOR_A_PLATFORM } else { &[] };
    for check in FOR_ANY_CLUSTER.iter().chain(of_platform) {
        check(cx, decision, &mut drafts);
    }
    drafts
}
