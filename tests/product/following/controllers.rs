//! Which controller a class has, and what each controller does not support.

use super::*;
use crate::support::build::request;
use crate::{find, job, messages, render};

#[test]
fn the_values_outrank_the_gateway_class_and_that_outranks_the_name() {
    let second = "  - {name: apex, port: 443, protocol: HTTPS, hostname: corp.example, tls: {certificateRefs: [{name: star-tls}]}}\n  - {name: https,";
    let input = edit(&edit(HEALTHY, "  - {name: https,", second), "dnsNames: [", "dnsNames: [corp.example, ")
        + &front_route("net/home", "sectionName: apex", "corp.example", "{}");
    let is_taken_for_istio = |class: &str, controller_name: &str, stated: &str| {
        let mut input = edit(&input, "gatewayClassName: envoy", &format!("gatewayClassName: {class}"));
        if !controller_name.is_empty() {
            input += &object(
                GATEWAY_API,
                "GatewayClass",
                class,
                &format!("spec: {{controllerName: {controller_name}}}"),
            );
        }
        let job = repository(&input).set(format!("tenantgate.classes.{class}.controller={stated}"));
        !messages(&job, "connection-reuse").is_empty()
    };
    assert!(is_taken_for_istio("istio", "", "") && is_taken_for_istio("istio-internal", "", ""));
    assert!(!is_taken_for_istio("main", "", "") && !is_taken_for_istio("istio", "example.org/other", ""));
    assert!(is_taken_for_istio("main", "istio.io/gateway-controller", ""));
    assert!(is_taken_for_istio("main", "example.org/other", "istio"));
    assert!(!is_taken_for_istio("istio", "istio.io/gateway-controller", "nginx"));
}

#[test]
fn a_class_that_is_stated_as_ciliums_lists_no_kinds_beside_passthrough() {
    let class =
        object(GATEWAY_API, "GatewayClass", "envoy", "spec: {controllerName: io.cilium/gateway-controller}");
    let www =
        crate::support::build::route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org");
    let asked = job(&(request("gatewayClassName: envoy, tlsPassthroughServices: [db]") + &class + &www));
    assert_eq!(messages(&asked, "cilium-kinds-differ").len(), 1);
    let advised = asked.set("tenantgate.classes.envoy.controller=cilium");
    assert_eq!(messages(&advised, "cilium-kinds-differ"), [""; 0]);
    let gateway = find(&render(&advised), "Gateway tenant-acme/cozystack");
    assert!(!gateway.to_string().contains("kinds"), "{gateway}");
    assert!(
        messages(&job("").set("tenantgate.classes.envoy.controller=envoy"), "invalid-value")[0]
            .contains("controller")
    );
}

fn on_class(class: &str, input: &str) -> Job {
    repository(&edit(input, "gatewayClassName: envoy", &format!("gatewayClassName: {class}")))
}

fn with_listener(listener: &str) -> String {
    edit(HEALTHY, "  - {name: https,", &format!("  - {{name: more, {listener}}}\n  - {{name: https,"))
}

fn with_rule(rule: &str) -> String {
    edit(HEALTHY, "rules: [{backendRefs", &format!("rules: [{{{rule}, backendRefs"))
}

#[test]
fn a_feature_is_reported_only_on_the_controllers_that_lack_it() {
    let regex =
        |pattern| with_rule(&format!("matches: [{{path: {{type: RegularExpression, value: '{pattern}'}}}}]"));
    let host = "filters: [{type: RequestHeaderModifier, requestHeaderModifier: {set: [{name: Host, value: a.example}]}}]";
    let rewritten = with_rule("filters: [{type: URLRewrite, urlRewrite: {hostname: a.example}}]");
    let two_secrets = edit(HEALTHY, "[{name: star-tls}]", "[{name: star-tls}, {name: rsa}]");
    let external = edit(HEALTHY, "spec: {ports", "spec: {type: ExternalName, externalName: a.example, ports");
    // What is used, a controller that lacks it, one that has it, and the cluster after the advice.
    let cases = [
        (with_listener("port: 53, protocol: UDP"), "traefik", "envoy-gateway", HEALTHY),
        (two_secrets, "cilium", "envoy-gateway", HEALTHY),
        (with_rule(host), "envoy-gateway", "traefik", &rewritten),
        (regex("^/(?!admin)"), "envoy-gateway", "nginx", &regex("/.*")),
        (external, "envoy-gateway", "istio", HEALTHY),
    ];
    for (input, lacking, having, repaired) in cases {
        let found = findings(&on_class(lacking, &input));
        assert!(crate::codes(&found) == ["not-supported"] && found[0].is_error(), "{input}{found:#?}");
        assert_clean(&on_class(having, &input));
        assert_clean(&on_class("unknown", &input));
        assert_clean(&on_class(lacking, repaired));
    }
}

#[test]
fn the_supported_features_of_a_class_tell_its_version() {
    let severity = |controller: &str, features: &str| {
        let rest =
            format!("spec: {{controllerName: {controller}}}\nstatus: {{supportedFeatures: [{features}]}}");
        let job = repository(&with_listener("port: 22, protocol: TCP"));
        let found =
            findings(&job.state(source("state.yaml", &object(GATEWAY_API, "GatewayClass", "envoy", &rest))));
        assert!(found.iter().all(|finding| finding.code.name() == "not-supported"), "{found:#?}");
        found.first().map(Finding::is_error)
    };
    let (cilium, without_tcp) = ("io.cilium/gateway-controller", "{name: HTTPRoute}");
    assert_eq!(severity(cilium, without_tcp), Some(true));
    assert_eq!(severity(cilium, "{name: HTTPRoute}, {name: TCPRoute}"), None);
    assert_eq!(severity(cilium, ""), None);
    assert_eq!(severity("example.org/other", without_tcp), Some(false));
    assert_eq!(severity("gateway.envoyproxy.io/gatewayclass-controller", without_tcp), None);
}

#[test]
fn cilium_drops_a_passthrough_listener_under_a_wildcard_whoever_wrote_it() {
    let passing = |place: &str| with_listener(&format!("{place}, protocol: TLS, tls: {{mode: Passthrough}}"));
    let overlapping = passing("port: 443, hostname: db.corp.example");
    assert!(only(&on_class("cilium", &overlapping), "passthrough-overlaps-wildcard", &SHOP).is_error());
    assert_clean(&on_class("envoy-gateway", &overlapping));
    assert_clean(&on_class("cilium", &passing("port: 8443, hostname: db.corp.example")));
    assert_clean(&on_class("cilium", &passing("port: 443, hostname: db.other.example")));

    let listener = "tenantgate.tenants.team-pay.listeners.db";
    let stated = platform("").set("gateway.className=cilium,publishing.certificates.solver=dns01").set(format!(
        "{listener}.port=443,{listener}.protocol=TLS,{listener}.hostname=db.pay.corp.example,{listener}.tls.mode=Passthrough"
    ));
    let whole = stated.input(source(
        "all.yaml",
        &object("tenantgate/v1alpha1", "ClusterValues", "all", "spec: {registry: true}"),
    ));
    assert_eq!(crate::refusal(&whole), ["passthrough-overlaps-wildcard"]);
    render(&whole.set(format!("{listener}.port=8443")));
}

/// A class of this name, whose Gateways all share one Envoy or do not.
fn envoy_class(name: &str, merges: bool) -> String {
    let parameters = "{group: gateway.envoyproxy.io, kind: EnvoyProxy, name: shared, namespace: envoy}";
    let spec = format!(
        "spec: {{controllerName: gateway.envoyproxy.io/gatewayclass-controller, parametersRef: {parameters}}}"
    );
    object(GATEWAY_API, "GatewayClass", name, &spec)
        + &object(
            "gateway.envoyproxy.io/v1alpha1",
            "EnvoyProxy",
            "envoy/shared",
            &format!("spec: {{mergeGateways: {merges}}}"),
        )
}

#[test]
fn gateways_that_share_one_proxy_conflict_like_the_listeners_of_one() {
    let second = |port: u16, merges| {
        let spec = format!(
            "spec: {{gatewayClassName: envoy, listeners: [{{name: http, port: {port}, protocol: HTTP}}]}}"
        );
        repository(
            &(HEALTHY.to_owned()
                + &object(GATEWAY_API, "Gateway", "net/second", &spec)
                + &envoy_class("envoy", merges)),
        )
    };
    assert!(only(&second(80, true), "listener-conflict", &[]).is_error());
    assert_clean(&second(80, false));
    assert_clean(&second(8080, true));
}

#[test]
fn two_of_our_gateways_on_one_proxy_are_refused_until_the_class_says_so() {
    let all = object("tenantgate/v1alpha1", "ClusterValues", "all", "spec: {registry: true}");
    let classes = envoy_class("traefik", true);
    let job = crate::own_job(&all).state(source("state.yaml", &classes));
    assert_eq!(crate::refusal(&job), ["listener-conflict"]);
    let conflict =
        findings(&job).into_iter().find(|finding| finding.code.name() == "listener-conflict").unwrap();
    assert!(conflict.help.contains("mergeGateways"), "{conflict}");
    let stream = render(&job.set("tenantgate.classes.traefik.mergeGateways=true"));
    assert_eq!(
        crate::listeners(&stream, "team-web/web", "hostname"),
        ["*.team-web.corp.example", "team-web.corp.example"]
    );
}
