//! A live admission policy that differs from what the values would give now.

use std::collections::BTreeSet;

use crate::cluster::{Cluster, Inventory, Object};
use crate::decide::admission::{live_policies, policies};
use crate::decide::{Context, Decision, Purpose};
use crate::findings::{Code, Draft, Scope};
use crate::policy::cel::{Policy, digest_of_spec};

pub fn check(cx: Context, _: &Decision, drafts: &mut Vec<Draft>) {
    let Some(first) = live_policies(cx.cluster).next().filter(|_| cx.purpose == Purpose::Report) else {
        return;
    };
    let digest = |policy: &Object| Some(digest_of_spec(&policy.content.whole()?.get("spec").to_json()));
    let live: BTreeSet<String> = live_policies(cx.cluster).filter_map(digest).collect();
    let is_made_from = |cluster: &Cluster| {
        policies(cx, cluster, None).iter().map(Policy::digest).collect::<BTreeSet<_>>() == live
    };
    // A chart makes the policy with the cluster in view, and `tenantgate policy` from the values alone.
    if is_made_from(cx.cluster) || is_made_from(&Cluster::new(Inventory::default(), cx.platform, cx.purpose))
    {
        return;
    }
    let message = "the live admission policy is not the one that these values give";
    drafts.push(Draft::new(Code::PolicyStale, first.at, message).stops(Scope::ReportsOnly(None)));
}
