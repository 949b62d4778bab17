//! Compares the verdict of each parentRef in `explain` with the one that the controller writes.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use crate::cluster::eventually;
use crate::stack::Stack;
use crate::support::id;

/// The route that [`Stack::settle`] keeps changing.
const PROBE: &str = "HTTPRoute kube-public/probe";

pub fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(value: &Json) -> &str {
    value.as_str().unwrap()
}

/// `Kind namespace/name` of a route in a report.
fn route_id(row: &Json) -> String {
    format!("{} {}/{}", text(&row["kind"]), text(&row["namespace"]), text(&row["name"]))
}

/// The condition of this type in a `status`, or in one entry of a route's `status.parents`.
pub fn condition<'a>(parent: &'a Json, wanted: &str) -> &'a Json {
    items(&parent["conditions"]).iter().find(|one| one["type"] == wanted).unwrap_or(&Json::Null)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Verdict {
    route: String,
    section: Option<String>,
    port: Option<u64>,
    is_accepted: bool,
    reason: String,
}

impl Verdict {
    fn new(route: String, parent_ref: &Json, is_accepted: bool, reason: &Json) -> Self {
        let section = parent_ref["sectionName"].as_str().map(str::to_owned);
        let reason = reason.as_str().unwrap_or_default().into();
        Self { route, section, port: parent_ref["port"].as_u64(), is_accepted, reason }
    }

    /// If closer listeners take all of a route's names, Envoy Gateway refuses the route. The specification accepts
    /// it, and we raise `route-shadowed`.
    fn as_specified(self, explained: &Json) -> Self {
        let is_about_it = |finding: &Json| {
            finding["code"] == "route-shadowed" && text(&finding["message"]).contains(&self.route)
        };
        if self.reason == "NoMatchingListenerHostname"
            && items(&explained["findings"]).iter().any(is_about_it)
        {
            return Self { is_accepted: true, reason: "Accepted".into(), ..self };
        }
        self
    }
}

fn of_the_controller(stack: &Stack) -> BTreeSet<Verdict> {
    let mut verdicts = BTreeSet::new();
    // The redirects that tenantgate writes have this label, and `explain` gives them no verdict.
    for route in
        stack.cluster.list("httproutes,grpcroutes,tcproutes,udproutes -A -l !cozystack.io/managed-by")
    {
        for parent in items(&route["status"]["parents"]) {
            let accepted = condition(parent, "Accepted");
            // Envoy Gateway leaves the entry of a parentRef that the route no longer has.
            if accepted["observedGeneration"] != route["metadata"]["generation"] {
                continue;
            }
            let is_accepted = accepted["status"] == "True";
            verdicts.insert(Verdict::new(id(&route), &parent["parentRef"], is_accepted, &accepted["reason"]));
        }
    }
    verdicts
}

/// Waits until the routes' statuses hold exactly the verdicts of `explained`, a report of `explain`.
/// Returns the parentRefs that are not accepted, as `Kind namespace/name: reason`.
#[track_caller]
pub fn expect_the_controller_to_agree(stack: &Stack, explained: &Json) -> Vec<String> {
    let mut ours = BTreeSet::new();
    for row in items(&explained["routes"]) {
        for parent_ref in items(&row["parentRefs"]) {
            let is_accepted = parent_ref["accepted"] == true;
            ours.insert(Verdict::new(route_id(row), parent_ref, is_accepted, &parent_ref["reason"]));
        }
    }
    ours.retain(|verdict| verdict.route != PROBE);
    eventually(|| {
        let mut theirs = of_the_controller(stack);
        theirs.retain(|verdict| verdict.route != PROBE);
        let theirs = BTreeSet::from_iter(theirs.into_iter().map(|verdict| verdict.as_specified(explained)));
        let [only_ours, only_theirs] = [&ours - &theirs, &theirs - &ours];
        (ours == theirs)
            .then_some(())
            .ok_or(format!("we say {only_ours:#?}, the controller {only_theirs:#?}"))
    });
    println!("the controller agrees on {} parentRefs", ours.len());
    let refused = ours.iter().filter(|verdict| !verdict.is_accepted);
    refused.map(|verdict| format!("{}: {}", verdict.route, verdict.reason)).collect()
}
