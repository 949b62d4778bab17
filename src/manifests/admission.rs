//! The ValidatingAdmissionPolicies and their bindings.

use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, PolicyAction, Request};
use crate::kubernetes::{Kind, ParentId, labels};
use crate::platform::{Platform, StatedListener};
use crate::policy::cel::{Policy, Rules, StatedListeners, judged_kinds};
use crate::policy::{ClassRule, Domains};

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
    Rules { platform, registered, besides_label, stated: stated_listeners(platform, cluster), release }
}

fn stated_listeners(platform: &Platform, cluster: &Cluster) -> StatedListeners {
    let (mut stated, classes) = (StatedListeners::default(), ClassRule::new(platform));
    let mut add = |gateway: ParentId, listeners: &[StatedListener]| {
        // Unless the registry names the class, a request may pick any, and with it the default ports.
        let registered = cluster.requests.get(gateway).and_then(Request::registered_class);
        let is_possible = |class: &&str| registered.is_none_or(|registered| registered.value == *class);
        for class in classes.selectable(gateway.namespace).filter(is_possible) {
            for listener in listeners {
                stated.add(gateway.namespace, gateway.name, listener, platform.classes.settings(class).ports);
            }
        }
    };
    for entry in platform.registry.entries().filter(|entry| entry.all_listeners().next().is_some()) {
        for gateway in &entry.gateways {
            add(ParentId::gateway(&entry.namespace, &gateway.name), &gateway.listeners);
        }
        // The policy is often made from the values alone. A parent that they do not list is taken to own the Gateway.
        let of_parent =
            || Some(ParentId::gateway(&entry.parent.as_ref()?.value, &platform.conventions.gateway_name));
        if let Some(main) = cluster.main_gateway_of(&entry.namespace).map(Request::id).or_else(of_parent) {
            add(main, &entry.listeners);
        }
    }
    stated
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
