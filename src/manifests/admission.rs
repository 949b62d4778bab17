//! The ValidatingAdmissionPolicies and their bindings.

use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, PolicyAction};
use crate::kubernetes::{Kind, labels};
use crate::platform::Platform;
use crate::policy::Domains;
use crate::policy::cel::{Policy, Rules, judged_kinds};

const API_VERSION: &str = "admissionregistration.k8s.io/v1";

/// `release` is the name and namespace of the Helm release that holds them, if one does.
pub fn admission(
    platform: &Platform,
    cluster: &Cluster,
    action: PolicyAction,
    release: Option<(&str, &str)>,
) -> Vec<Json> {
    let objects = |(index, policy): (usize, Policy)| {
        let name = if index == 0 { labels::US.into() } else { format!("{}-{}", labels::US, index + 1) };
        let metadata = json!({ "name": name, "labels": { labels::MANAGED_BY: labels::US } });
        let binding = json!({ "policyName": name, "validationActions": [action.name()] });
        [("ValidatingAdmissionPolicy", spec(policy)), ("ValidatingAdmissionPolicyBinding", binding)]
            .map(|(kind, spec)| json!({ "apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec }))
    };
    rules(platform, cluster, release).policies().into_iter().enumerate().flat_map(objects).collect()
}

/// Only the registry's domains go in. Any other tenant's are in its Namespace's host label.
fn rules<'a>(platform: &'a Platform, cluster: &Cluster, release: Option<(&'a str, &'a str)>) -> Rules<'a> {
    let rule = cluster.rights.by_registry();
    let has_registered_apex = |(namespace, _): &(&str, &Domains)| {
        let tenant = cluster.tree.get(namespace);
        tenant.is_some_and(|tenant| {
            tenant.entry.is_some_and(|entry| tenant.apex.is_some() || entry.host.is_some())
        })
    };
    let registered = rule.iter().filter(has_registered_apex).collect();
    let besides_label = rule.iter().filter(|row| !has_registered_apex(row)).collect();
    Rules { platform, registered, besides_label, release }
}

fn spec(policy: Policy) -> Json {
    let named = |list: Vec<(&str, String)>| {
        Json::from_iter(
            list.into_iter().map(|(name, expression)| json!({ "name": name, "expression": expression })),
        )
    };
    let rule = |kind: Kind, version: &str| json!({ "apiGroups": [kind.group()], "apiVersions": [version], "resources": [kind.plural()], "operations": ["CREATE", "UPDATE"], "scope": "Namespaced" });
    // `*` covers every served version. The API server checks the expressions' types only for a named one.
    let rules = judged_kinds().flat_map(|kind| [rule(kind, "*"), rule(kind, kind.version())]);
    let validations = policy.validations.into_iter().map(|validation| {
        json!({ "expression": validation.expression, "messageExpression": validation.message_expression, "message": validation.message, "reason": "Forbidden" })
    });
    json!({
        "failurePolicy": "Fail",
        "matchConstraints": { "matchPolicy": "Equivalent", "namespaceSelector": {}, "objectSelector": {}, "resourceRules": Json::from_iter(rules) },
        "matchConditions": named(policy.conditions),
        "variables": named(policy.variables),
        "validations": Json::from_iter(validations),
    })
}
