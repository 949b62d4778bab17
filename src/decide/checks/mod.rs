//! What a cluster would accept, and then fail at in silence.
//!
//! Each file raises one finding, and is named after its code, or raises a family of them. A check asks
//! the decision and the model of what is served, and only words the answer.

mod acme_rate_limit;
mod certificate_conflict;
mod certificate_health;
mod certificate_not_issuable;
mod certificate_not_issued;
mod challenge_not_admitted;
mod cilium_kinds_differ;
mod connection_reuse;
mod dns01_credentials;
mod faults;
mod field_ignored;
mod flaws;
mod gateway_label;
mod gateway_stale;
mod hostname_conflict;
mod hostname_not_covered;
mod hostname_unpublished;
mod https_missing;
mod ingress_exposed;
mod ingress_moves;
mod ingress_sites;
mod installed_classes;
mod issuer_missing;
mod left_on_sets;
mod leftover_secret;
mod listener_conflict;
mod listener_dropped;
mod move_waits;
mod name_not_issuable;
mod no_hostnames;
mod plaintext_route;
mod policies_unseen;
mod policy_detached;
mod policy_stale;
mod publishing_gateway;
mod redirect_loop;
mod references;
mod retire;
mod route_detached;
mod route_not_accepted;
mod route_shadowed;
mod route_without_parent;
mod secret_missing;
mod setting_dropped;
mod slips;
mod unseen_losses;
mod unused_input;

pub use ingress_exposed::finding as exposed_ingress;
pub use installed_classes::unready_reason;
pub use leftover_secret::{Secrets, delete_secrets, secrets_in_use};
pub use move_waits::wait_command;
pub use policy_detached::findings as detached_policies;
pub use retire::unless_meant;

use std::collections::HashMap;

use self::Check::*;
use super::context::Context;
use super::decision::Decision;
use super::design::Design;
use super::serving::{Order, Routing, ServedName, Serving};
use crate::findings::{Draft, Level, Scope};
use crate::text::Str;
use crate::threads::append;

/// What a check looks at.
enum Check {
    /// It needs no values, and so also runs on a cluster that has only hand-written Gateways.
    AnyCluster(fn(Context, &Decision, &mut Vec<Draft>)),
    Platform(fn(Context, &Decision, &mut Vec<Draft>)),
    /// Whatever it finds is about that Gateway of ours.
    EachDesign(fn(Context, &Design, &mut Vec<Draft>)),
    EachEntryPoint(fn(&Routing, &mut Vec<Draft>)),
    EachCertificate(fn(&Serving, &Order, &mut Vec<Draft>)),
}

const CHECKS: &[Check] = &[
    AnyCluster(listener_conflict::check_sets),
    AnyCluster(route_not_accepted::check),
    AnyCluster(hostname_unpublished::check_on_other_parents),
    AnyCluster(route_detached::check),
    AnyCluster(policy_detached::check),
    AnyCluster(policies_unseen::check),
    AnyCluster(unseen_losses::check),
    AnyCluster(certificate_not_issued::check),
    AnyCluster(references::check_routes),
    AnyCluster(references::check_sets),
    AnyCluster(references::check_policies),
    AnyCluster(route_without_parent::check),
    AnyCluster(ingress_sites::check),
    Platform(ingress_exposed::check),
    Platform(ingress_moves::check),
    Platform(installed_classes::check),
    Platform(plaintext_route::check_moves_off_an_edge),
    Platform(hostname_conflict::check),
    Platform(hostname_unpublished::check),
    Platform(hostname_unpublished::check_registry),
    Platform(retire::check),
    Platform(setting_dropped::check),
    Platform(gateway_stale::check),
    Platform(policy_stale::check),
    Platform(leftover_secret::check),
    Platform(acme_rate_limit::check),
    Platform(challenge_not_admitted::check),
    Platform(gateway_label::check),
    EachDesign(listener_dropped::check),
    EachDesign(left_on_sets::check),
    EachDesign(move_waits::check),
    EachDesign(dns01_credentials::check),
    EachDesign(name_not_issuable::check),
    EachDesign(publishing_gateway::check),
    EachDesign(cilium_kinds_differ::check),
    EachDesign(installed_classes::check_tls_routes),
    EachDesign(no_hostnames::check),
    EachDesign(field_ignored::check),
    EachEntryPoint(listener_conflict::check),
    EachEntryPoint(faults::check),
    EachEntryPoint(references::check_gateway),
    EachEntryPoint(https_missing::check),
    EachEntryPoint(secret_missing::check),
    EachEntryPoint(certificate_health::check),
    EachEntryPoint(certificate_conflict::check_shim_on_ours),
    EachEntryPoint(hostname_not_covered::check),
    EachEntryPoint(connection_reuse::check),
    EachEntryPoint(route_shadowed::check),
    EachEntryPoint(plaintext_route::check),
    EachEntryPoint(redirect_loop::check),
    EachCertificate(issuer_missing::check),
    EachCertificate(certificate_not_issuable::check),
    EachCertificate(certificate_conflict::check),
    EachCertificate(certificate_health::check_awaited),
];

/// `found` holds the findings of the earlier steps.
pub fn run(cx: Context, decision: &Decision, found: &[Draft]) -> Vec<Draft> {
    let (mut drafts, further) =
        cx.threads.both(|| of_objects(cx, decision), || of_entry_points(&decision.after));
    unused_input::check(cx, found, &mut drafts);
    slips::check(cx, decision, found, &mut drafts);
    append(&mut drafts, further);
    refuse_what_breaks_live_sites(cx, decision, &mut drafts);
    drafts
}

/// A fault refuses the render if a site that works now would have it.
fn refuse_what_breaks_live_sites(cx: Context, decision: &Decision, drafts: &mut [Draft]) {
    let broken = decision.outages.broken.iter().filter(|(site, _)| !site.is_retired(cx));
    let name_of = |site: &'_ ServedName| Str::from(site.name.as_ref().map_or("*", |name| name.as_str()));
    let gateways: HashMap<_, _> = broken.map(|(site, code)| ((*code, name_of(site)), site.gateway)).collect();
    for draft in drafts.iter_mut().filter(|draft| !gateways.is_empty() && draft.code.level() == Level::Harm) {
        if let Some(gateway) =
            draft.hostnames.iter().find_map(|name| gateways.get(&(draft.code, name.clone())))
        {
            let scope = Scope::tenant(draft.tenant().map_or(gateway.namespace, |tenant| tenant));
            *draft = draft.clone().harms_if(true).stops(scope);
        }
    }
}

fn of_objects(cx: Context, decision: &Decision) -> Vec<Draft> {
    let (mut drafts, has_values) = (Vec::new(), cx.platform.origin.is_some());
    for check in CHECKS {
        match check {
            AnyCluster(check) => check(cx, decision, &mut drafts),
            Platform(check) if has_values => check(cx, decision, &mut drafts),
            EachDesign(check) if has_values => {
                for design in decision.designs() {
                    let mut found = Vec::new();
                    check(cx, design, &mut found);
                    drafts.extend(found.into_iter().map(|draft| design.request.about(draft)));
                }
            }
            _ => {}
        }
    }
    for order in decision.after.orders() {
        for check in CHECKS {
            if let EachCertificate(check) = check {
                check(&decision.after, &order, &mut drafts);
            }
        }
    }
    drafts
}

fn of_entry_points(serving: &Serving) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for routing in serving.routings() {
        for check in CHECKS {
            if let EachEntryPoint(check) = check {
                check(&routing, &mut drafts);
            }
        }
    }
    drafts
}
