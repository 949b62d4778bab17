//! Which kinds of policy a cluster serves, and what a snapshot keeps of a policy.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::metadata;

/// Gateway API's label on the CRD of a policy.
pub const POLICY_LABEL: &str = "gateway.networking.k8s.io/policy";

/// The fields of the spec by which a policy names what it applies to.
const TARGETS: [&str; 3] = ["targetRefs", "targetRef", "targetSelectors"];

/// Every cluster serves it, and it has none of those fields.
const NETWORK_POLICIES: &str = "networkpolicies.networking.k8s.io";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct PolicyKind {
    pub kind: String,
    /// As `kubectl get` takes it: the plural and the group.
    pub resource: String,
}

#[derive(Default)]
pub struct Policies {
    pub listed: Vec<Json>,
    /// Each with the reason.
    pub unreadable: Vec<(PolicyKind, String)>,
}

/// `table` is what `kubectl api-resources` prints of the namespaced kinds. `crds` lists those with [`POLICY_LABEL`].
pub fn policy_kinds(table: &str, crds: &[Json]) -> BTreeSet<PolicyKind> {
    let of_row = |row: &str| {
        // The second column holds the short names, and may be empty.
        let [plural, .., version, _, kind] = Vec::from_iter(row.split_whitespace())[..] else { return None };
        let resource = format!("{plural}.{}", version.split_once('/')?.0);
        let is_policy =
            kind.ends_with("Policy") || crds.iter().any(|crd| crd["metadata"]["name"] == resource);
        (is_policy && resource != NETWORK_POLICIES).then(|| PolicyKind { kind: kind.into(), resource })
    };
    table.lines().filter_map(of_row).collect()
}

/// Only its references, since the rest of a policy often holds credentials. None if it has no reference.
pub fn references_of(policy: &Json) -> Option<Json> {
    let stated = |field: &&str| Some((field.to_string(), policy["spec"].get(field)?.clone()));
    let spec: serde_json::Map<_, _> = TARGETS.iter().filter_map(stated).collect();
    let metadata = metadata::of_policy(&policy["metadata"]);
    (!spec.is_empty())
        .then(|| json!({ "apiVersion": policy["apiVersion"], "kind": policy["kind"], "metadata": metadata, "spec": spec }))
}
