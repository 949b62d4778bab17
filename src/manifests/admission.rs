//! The ValidatingAdmissionPolicies and their bindings.

use serde_json::{Value as Json, json};

use crate::cluster::PolicyAction;
use crate::decide::{Context, admission::policies};
use crate::kubernetes::{Kind, annotations, labels};
use crate::policy::cel::{Policy, judged_kinds};

/// `release` is the name and namespace of the Helm release that holds them, if one does.
pub fn admission(cx: Context, action: PolicyAction, release: Option<(&str, &str)>) -> Vec<Json> {
    let head = Kind::AdmissionPolicy.head();
    let objects = |(index, policy): (usize, Policy)| {
        let name = if index == 0 { labels::US.into() } else { format!("{}-{}", labels::US, index + 1) };
        let metadata = json!({ "name": name, "labels": { labels::MANAGED_BY: labels::US } });
        let mut of_policy = metadata.clone();
        if !policy.former.is_empty() {
            of_policy["annotations"] = json!({ annotations::FORMER_TENANTS: policy.former.join(",") });
        }
        let binding = json!({ "policyName": name, "validationActions": [action.name()] });
        [(head.kind, of_policy, spec(policy)), ("ValidatingAdmissionPolicyBinding", metadata, binding)].map(
            |(kind, metadata, spec)| json!({ "apiVersion": head.api_version, "kind": kind, "metadata": metadata, "spec": spec }),
        )
    };
    policies(cx, cx.cluster, release).into_iter().enumerate().flat_map(objects).collect()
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
