//! Verdicts on Gateways and ListenerSets that are not ours.

use tenantgate::Job;

use crate::source;
use crate::support::build::*;

fn gateway(spec: &str) -> String {
    object(GATEWAY_API, "Gateway", "infra/main", &format!("spec: {{gatewayClassName: any, {spec}}}"))
}

fn app(parents: &str) -> String {
    namespace("app", "tier: web")
        + &object(
            GATEWAY_API,
            "HTTPRoute",
            "app/r",
            &format!("spec: {{hostnames: [a.example], parentRefs: [{parents}]}}"),
        )
}

fn reasons(input: String) -> Vec<&'static str> {
    tenantgate::explain(&Job::new().input(source("input", &input)))
        .unwrap()
        .routes
        .iter()
        .map(|row| row.reason)
        .collect()
}

const MAIN: &str = "{name: main, namespace: infra}";
const ALL: &str = "allowedRoutes: {namespaces: {from: All}}";

#[test]
fn a_listener_admits_by_selector_kind_and_protocol() {
    let selecting = |selector: &str| {
        format!("protocol: HTTP, allowedRoutes: {{namespaces: {{from: Selector, selector: {{{selector}}}}}}}")
    };
    let requiring =
        |requirement: &str| selecting(&format!("matchExpressions: [{{key: tier, operator: {requirement}}}]"));
    for (listener, is_admitted) in [
        ("protocol: HTTP".to_owned(), false),
        (format!("protocol: HTTP, {ALL}"), true),
        (format!("protocol: TCP, {ALL}"), false),
        (format!("protocol: TLS, {ALL}"), false),
        (
            "protocol: HTTP, allowedRoutes: {namespaces: {from: All}, kinds: [{kind: GRPCRoute}]}".into(),
            false,
        ),
        (selecting(""), true),
        (selecting("matchLabels: {tier: web}"), true),
        (selecting("matchLabels: {tier: db}"), false),
        (requiring("NotIn, values: [db]"), true),
        (requiring("NotIn, values: [web]"), false),
        (requiring("Exists"), true),
        (requiring("DoesNotExist"), false),
    ] {
        let input = gateway(&format!("listeners: [{{name: a, port: 80, {listener}}}]")) + &app(MAIN);
        assert_eq!(
            reasons(input),
            [if is_admitted { "Accepted" } else { "NotAllowedByListeners" }],
            "{listener}"
        );
    }
}

#[test]
fn of_two_listeners_in_conflict_neither_serves() {
    for (second, serves) in [
        ("port: 80, protocol: HTTP", false),
        ("port: 80, protocol: TCP", false),
        ("port: 80, protocol: UDP", true),
        ("port: 80, protocol: HTTP, hostname: b.example", true),
    ] {
        let input = gateway(&format!(
            "listeners: [{{name: a, port: 80, protocol: HTTP, {ALL}}}, {{name: b, {second}}}]"
        )) + &app(MAIN);
        let report = tenantgate::explain(&Job::new().input(source("input", &input))).unwrap();
        assert_eq!(report.gateways[0].listeners.len(), if serves { 2 } else { 0 }, "{second}");
        assert_eq!(reasons(input), ["Accepted"], "{second}");
    }
}

#[test]
fn a_set_must_be_admitted_and_yields_to_the_gateway_and_to_older_sets() {
    let listener = |hostname: &str| {
        format!("listeners: [{{name: a, port: 80, protocol: HTTP, hostname: {hostname}, {ALL}}}]")
    };
    let set = |name: &str, year| {
        let id = format!("app/{name}, creationTimestamp: '{year}-01-01T00:00:00Z'");
        object(
            GATEWAY_API,
            "ListenerSet",
            &id,
            &format!("spec: {{parentRef: {MAIN}, {}}}", listener("a.example")),
        )
    };
    let state = set("new", 2026) + &set("old", 2025);
    let judge = |from: &str, hostname| {
        let spec = format!("allowedListeners: {{namespaces: {{from: {from}}}}}, {}", listener(hostname));
        let input = gateway(&spec)
            + &app(&format!("{{kind: ListenerSet, name: new}}, {{kind: ListenerSet, name: old}}, {MAIN}"));
        let job = Job::new().input(source("input", &input)).state(source("state", &state));
        let paths = tenantgate::explain_host(&job, "a.example").unwrap().host.unwrap().paths;
        Vec::from_iter(paths.into_iter().map(|path| path.listener_set.unwrap_or(path.gateway)))
    };
    assert_eq!(judge("All", "b.example"), ["app/old"]);
    assert_eq!(judge("All", "a.example"), ["infra/main"]);
    assert_eq!(judge("Same", "b.example"), [""; 0]);
}
