//! The Gateways that `init --from` cannot express.

use serde_json::json;

use super::{HTTP, gateway, https, init, values};
use crate::support::build::{GATEWAY_API, object, route};
use crate::support::objects;

#[test]
fn each_is_named_with_its_line_and_the_others_are_still_printed() {
    let with = |metadata: &str| gateway(&format!("net/odd, {metadata}"), "other", HTTP);
    let listening = |listeners: &str| gateway("net/odd", "other", listeners);
    let cases = [
        (
            with(
                "labels: {cozystack.io/managed-by: cozystack-controller}, annotations: {tenantgate/apex: a.example}",
            ),
            "derives it already",
        ),
        (with("annotations: {helm.sh/hook: pre-install}"), "it is a Helm hook"),
        (
            with("ownerReferences: [{kind: Ingress, name: a, controller: true}]"),
            "an object of the kind \"Ingress\"",
        ),
        (with("annotations: {example.org/type: '${LB_TYPE}'}"), "pass --var LB_TYPE=VALUE"),
        (with("annotations: {example.org/size: 3}"), "a render would refuse it"),
        (with("labels: {a: b, a: c}"), "it states \"a\" twice"),
        (gateway("odd", "other", HTTP), "pass -n NAMESPACE"),
        (listening(HTTP).repeat(2), "the input holds it twice"),
        (object(GATEWAY_API, "Gateway", "net/odd", "spec: {addresses: []}"), "it names no class"),
        (listening(""), "a Gateway needs one"),
        (listening("{name: a, protocol: HTTP}"), "lacks a valid name, port or protocol"),
        (
            listening(&[HTTP.into(), HTTP.replace("80", "81")].join(", ")),
            "two of its listeners are named \"http\"",
        ),
        (
            listening(&[https("a", "a.example"), https("b", "a.example")].join(", ")),
            "both take a.example on port 443",
        ),
        (listening("{name: a, port: 80, protocol: HTTP, laterField: 1}"), "laterField"),
        (
            listening("{name: a, port: 80, protocol: HTTP, allowedRoutes: {namespaces: All}}"),
            "a render would refuse it",
        ),
        (gateway(&format!("net/odd{}", "d".repeat(70)), "other", HTTP), "a render would refuse it"),
    ];
    for (odd, reason) in cases {
        let outcome = init(&(gateway("net/web", "envoy", HTTP) + &odd), &[]);
        let message = outcome.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
        assert_eq!(
            (outcome.status, message.matches("error[gateway-left-out]").count()),
            (1, 1),
            "{outcome:#?}"
        );
        assert!(message.contains(reason) && message.contains("--> <stdin>:"), "{reason}: {message}");
        let printed = objects(&outcome.stdout).remove(0);
        let gateways = printed["tenantgate"]["tenants"]["net"]["gateways"].as_object().unwrap();
        assert_eq!(Vec::from_iter(gateways.keys()), ["web"], "{reason}");
    }
}

#[test]
fn nothing_is_printed_if_no_gateway_can_be_described() {
    let input = gateway("web", "envoy", &https("a", "*.${DOMAIN}"));
    init(&input, &["-n", "net"]).fails(1, "the value of DOMAIN is unknown");
    let values = values(&input, &["-n", "net", "--var", "DOMAIN=example.org"]);
    assert_eq!(values["publishing"], json!({ "host": "example.org", "ingressName": "net" }));
}

#[test]
fn in_a_snapshot_a_variable_is_text() {
    let snapshot = object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {objects: 1}")
        + &gateway("net/web, annotations: {example.org/log: '${status}'}", "envoy", HTTP);
    let entry = &values(&snapshot, &[])["tenantgate"]["tenants"]["net"]["gateways"]["web"];
    assert_eq!(entry["annotations"]["example.org/log"], "${status}");
    init(&snapshot.replace("objects: 1", "objects: 2"), &[]).fails(2, "cut short");
}

#[test]
fn the_class_of_a_gateway_that_is_left_out_stays_allowed() {
    let input = gateway("net/public", "envoy", HTTP)
        + &gateway("team/web", "envoy", HTTP)
        + &gateway("team/odd", "other", &[HTTP, HTTP].join(", "));
    let outcome = init(&input, &[]);
    assert!(outcome.stderr.contains("1 error,"), "{}", outcome.stderr);
    assert_eq!(
        objects(&outcome.stdout)[0]["tenantgate"]["tenants"]["team"]["selectableClasses"],
        json!(["other"])
    );
}

#[test]
fn an_error_that_check_would_give_with_the_values_is_reported_too() {
    let input = gateway("net/cozystack", "envoy", HTTP) + &route("net/shop", "net", "Shop_1.example.org");
    let outcome = init(&input, &["--host", "example.org"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("error[invalid-name]"), "{outcome:#?}");
    assert!(outcome.stdout.contains("derive: false"), "{outcome:#?}");
}
