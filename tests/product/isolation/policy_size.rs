//! The admission policies stay small enough for the API server.

use serde_json::Value as Json;
use tenantgate::Job;

use super::refusal;
use crate::support::build::*;
use crate::support::objects;
use crate::{own_job, source, tenantgate};

#[test]
fn a_large_registry_is_shared_out_among_policies_that_cover_every_namespace() {
    let entries: String = (0..3000).map(|n| format!("    team-{n}: {{}}\n")).collect();
    let printed =
        tenantgate(&["policy", "-f", "-", "--action", "Warn"], format!("{OWN_VALUES}{entries}")).ok();
    let (bindings, policies): (Vec<Json>, Vec<Json>) =
        objects(&printed).into_iter().partition(|object| object["spec"]["policyName"].is_string());
    assert!(
        policies.len() == bindings.len()
            && bindings.iter().all(|binding| binding["spec"]["validationActions"][0] == "Warn")
    );
    let bounds =
        policies.iter().flat_map(|policy| &policy["spec"]["matchConditions"].as_array().unwrap()[1..]);
    let bounds: Vec<&str> = bounds
        .map(|condition| condition["expression"].as_str().unwrap().rsplit(' ').next().unwrap())
        .collect();
    assert!(bounds.len() == 4 && bounds.chunks(2).all(|pair| pair[0] == pair[1]), "{bounds:?}");
    let with_domains = |table: &str| -> usize {
        let variables = policies.iter().flat_map(|policy| policy["spec"]["variables"].as_array().unwrap());
        let tables = variables.filter(|variable| variable["name"] == table);
        tables.map(|one| one["expression"].as_str().unwrap().matches(".corp.example").count()).sum()
    };
    assert_eq!([with_domains("registeredDomains"), with_domains("owners")], [3003, 3003]);
    tenantgate(&["policy"], "").fails(2, "needs the platform's values");
    let asks = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {admissionPolicy: Deny}");
    assert_eq!(refusal(&Job::new().input(source("input", &asks))), ["values-missing"]);
}

#[test]
fn the_domains_of_one_owner_are_shared_out_too() {
    let entry = |n| format!("    team-{n}: {{parent: team-pay, host: brand{n}.example}}\n");
    let entries: String = (0..10_000).map(entry).collect();
    let printed = tenantgate(&["policy", "-f", "-"], format!("{OWN_VALUES}{entries}")).ok();
    for policy in objects(&printed) {
        assert!(policy.to_string().len() < 100_000, "{}", policy["metadata"]);
    }
    // Each domain is there once for its tenant, once for the Gateway's owner, and once to keep all others away.
    assert_eq!(printed.matches("brand7777.example").count(), 3);
}

#[test]
fn values_that_no_policy_can_hold_are_refused_only_when_one_is_asked_for() {
    let asks = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {admissionPolicy: Deny}");
    let keys = [
        "gateway.tenantSelectableClasses",
        "tenantgate.tenantNamespaces",
        "tenantgate.tenants.team-web.selectableClasses",
    ];
    for key in keys {
        let listing = |count: usize| {
            let names: Vec<String> = (0..count).map(|n| format!("name-{n:055}")).collect();
            format!("{key}={{{}}}", names.join(","))
        };
        assert_eq!(refusal(&own_job(&asks).set(listing(2000))), ["invalid-value"], "{key}");
        assert_eq!(refusal(&own_job(&asks).set(listing(300))), [""; 0], "{key}");
        tenantgate(&["policy", "-f", "-", "--set", &listing(2000)], OWN_VALUES).fails(1, "invalid-value");
        assert_eq!(refusal(&own_job("").set(listing(2000))), [""; 0], "{key}");
    }
}
