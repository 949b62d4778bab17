//! Each field that refers to another object is judged by the same rule.

use super::*;
use crate::support::build::tls_secret;

const ENVOY: &str = "gateway.envoyproxy.io/v1alpha1";
const TO_SHOP: &str = "targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: shop}]";

fn with_filter(filter: &str) -> String {
    edit(HEALTHY, "rules: [{backendRefs", &format!("rules: [{{filters: [{filter}], backendRefs"))
}

fn with_policy(kind: &str, spec: &str) -> String {
    let version = if kind == "BackendTLSPolicy" { GATEWAY_API } else { ENVOY };
    HEALTHY.to_owned() + &object(version, kind, "shop/guard", &format!("spec: {{{spec}}}"))
}

fn with_gateway_tls(tls: &str) -> String {
    edit(HEALTHY, "  listeners:", &format!("  tls: {tls}\n  listeners:"))
}

/// A cluster in which `{REF}` stands for a reference, the namespace that holds it, the code for a missing target,
/// and the target's apiVersion, kind and body.
fn fields() -> Vec<(String, &'static str, &'static str, [&'static str; 3])> {
    let service = ["v1", "Service", "spec: {ports: [{port: 80}]}"];
    let (secret, config_map) = (["v1", "Secret", ""], ["v1", "ConfigMap", ""]);
    let ca = "caCertificateRefs: [{group: '', kind: ConfigMap, REF}]";
    let of_route = |filter| (with_filter(filter), "shop", "backend-missing", service);
    let of_policy = |spec: &str, code, target| {
        (with_policy("SecurityPolicy", &format!("{TO_SHOP}, {spec}")), "shop", code, target)
    };
    let of_gateway = |tls: &str, target| (with_gateway_tls(tls), "net", "secret-missing", target);
    vec![
        (edit(HEALTHY, "{name: shop, port: 80}", "{REF, port: 80}"), "shop", "backend-missing", service),
        of_route("{type: RequestMirror, requestMirror: {backendRef: {REF, port: 80}}}"),
        of_route(
            "{type: ExternalAuth, externalAuth: {protocol: HTTP, http: {}, backendRef: {REF, port: 80}}}",
        ),
        of_gateway(&format!("{{frontend: {{default: {{validation: {{{ca}}}}}}}}}"), config_map),
        of_gateway("{backend: {clientCertificateRef: {REF}}}", secret),
        of_policy("extAuth: {http: {backendRefs: [{REF, port: 80}]}}", "backend-missing", service),
        of_policy("basicAuth: {users: {REF}}", "secret-missing", secret),
        of_policy("oidc: {clientSecret: {REF}}", "secret-missing", secret),
    ]
}

#[track_caller]
fn the_finding(job: &Job, code: &str) -> Finding {
    let mut found = findings(job);
    assert_eq!(Vec::from_iter(found.iter().map(|finding| finding.code.name())), [code], "{found:#?}");
    found.remove(0)
}

#[test]
fn a_name_that_is_one_edit_away_is_a_slip_and_any_other_may_come_from_elsewhere() {
    for (cluster, namespace, code, [version, kind, body]) in fields() {
        let naming = |name: &str| {
            edit(&cluster, "REF", &format!("name: {name}"))
                + &object(version, kind, &format!("{namespace}/helper"), body)
        };
        let finding = the_finding(&repository(&naming("hleper")), code);
        assert!(line_of(&naming("hleper"), &finding).contains("hleper"), "{finding}");
        assert!(finding.help.starts_with("did you mean helper?"), "{finding}");
        assert_clean(&repository(&naming("helper")));
        assert_clean(&repository(&naming("from-an-operator")));
    }
}

#[test]
fn a_target_in_another_namespace_needs_the_grant_that_the_help_spells_out() {
    for (cluster, _, _, [version, kind, body]) in fields() {
        let bad = edit(&cluster, "REF", "name: helper, namespace: tools")
            + &object(version, kind, "tools/helper", body);
        let finding = the_finding(&repository(&bad), "ref-not-permitted");
        let spec = format!("spec: {{{}}}", advised(&finding).join(", "));
        assert_clean(&repository(&(bad + &object(GATEWAY_API, "ReferenceGrant", "tools/allow", &spec))));
    }
}

#[test]
fn a_service_that_is_only_in_another_namespace_is_named() {
    let bad = edit(HEALTHY, "shop}\nspec: {ports", "stock}\nspec: {ports");
    let finding = only(&repository(&bad), "backend-missing", &SHOP);
    assert!(finding.is_error() && finding.help.contains("Service stock/shop"), "{finding}");
    // A route of that namespace uses it, so it is not the one that was meant.
    let its_own = front_route(
        "stock/shop",
        "port: 443",
        "stock.corp.example",
        "{backendRefs: [{name: shop, port: 80}]}",
    );
    assert_clean(&repository(&(bad + &its_own)));
}

#[test]
fn a_kind_that_does_not_fit_is_reported_and_an_unknown_one_is_not() {
    let cases = [
        ("{name: shop, port: 80}", "kind: service", "backend-missing"),
        ("{name: shop, port: 80}", "group: apps, kind: Deployment", "backend-missing"),
        ("{name: star-tls}", "group: cert-manager.io, kind: Certificate", "secret-missing"),
    ];
    for (reference, written, code) in cases {
        let of_type = |of_type: &str| edit(HEALTHY, reference, &format!("{{{of_type}, {}", &reference[1..]));
        let finding = only(&repository(&of_type(written)), code, &SHOP);
        assert_clean(&repository(&of_type(advised(&finding)[0])));
        assert_clean(&repository(&of_type("group: example.org, kind: Vault")));
    }
}

#[test]
fn a_controllers_own_filter_is_missing_once_all_of_the_input_was_read() {
    let filtered =
        with_filter("{type: ExtensionRef, extensionRef: {group: traefik.io, kind: Middleware, name: login}}");
    only(&repository(&filtered), "backend-missing", &SHOP);
    let middleware = object("traefik.io/v1alpha1", "Middleware", "shop/login", "spec: {}");
    assert_clean(&repository(&(filtered.clone() + &middleware)));
    assert_clean(&repository(&filtered).state(source("state.yaml", &middleware)));
    assert_clean(&repository(&edit(&filtered, "name: login", "name: login@file")));
}

#[test]
fn a_policy_must_find_its_target_and_the_section_that_it_names() {
    let named_port = |text: String| edit(&text, "{port: 80, targetPort", "{name: web, port: 80, targetPort");
    let for_port = |port: &str| {
        let target = format!("targetRefs: [{{group: '', kind: Service, name: shop, sectionName: {port}}}]");
        named_port(with_policy("BackendTLSPolicy", &target))
    };
    let finding = only(&repository(&for_port("https")), "policy-target-missing", &[]);
    assert!(finding.is_error() && finding.help.contains("(web)"), "{finding}");
    assert_clean(&repository(&for_port("web")));

    let for_routes = |names: &[&str]| {
        let target =
            |name: &&str| format!("{{group: gateway.networking.k8s.io, kind: HTTPRoute, name: {name}}}");
        with_policy(
            "SecurityPolicy",
            &format!("targetRefs: [{}]", Vec::from_iter(names.iter().map(target)).join(", ")),
        )
    };
    only(&repository(&for_routes(&["shpo"])), "policy-target-missing", &[]);
    let all_routes = || source("state.yaml", &edit(ALL_LISTED, "Service", "HTTPRoute"));
    only(&repository(&for_routes(&["gone"])).state(all_routes()), "policy-target-missing", &[]);
    assert_clean(&repository(&for_routes(&["from-a-chart"])));
    // While a route is renamed, a policy names both.
    assert_clean(&repository(&for_routes(&["shop", "store"])).state(all_routes()));
    // An autoscaler has such a field too.
    let target = "spec: {targetRef: {apiVersion: apps/v1, kind: Deployment, name: shpo}}";
    let autoscaler = object("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", "shop/shop", target);
    assert_clean(&with_snapshot(&(HEALTHY.to_owned() + &autoscaler)));
}

#[test]
fn one_secret_of_two_is_enough_only_where_the_controller_serves_with_it() {
    let two = edit(HEALTHY, "[{name: star-tls}]", "[{name: star-tls}, {name: rsa}]");
    let on = |class: &str, more: &str| {
        with_snapshot(&(edit(&two, "Name: envoy", &format!("Name: {class}")) + more))
    };
    assert!(!only(&on("envoy-gateway", ""), "secret-missing", &[]).is_error());
    assert!(only(&on("other", ""), "secret-missing", &SHOP).is_error());
    assert_clean(&on("other", &tls_secret("net/rsa")));
}

#[test]
fn a_route_that_uses_the_default_gateways_is_judged_on_them() {
    let route = edit(
        HEALTHY,
        "parentRefs: [{name: front, namespace: net, sectionName: https}]",
        "useDefaultGateways: All",
    );
    only(&repository(&route), "route-without-parent", &SHOP);
    let default = edit(
        &route,
        "  listeners:\n  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}",
        "  defaultScope: All\n  listeners:\n  - {name: http, port: 80, protocol: HTTP}",
    );
    assert_clean(&repository(&default));
    only(
        &repository(&edit(&default, "[shop.corp.example]", "[shop.other.example]")),
        "route-not-accepted",
        &["shop.other.example"],
    );
}

#[test]
fn a_policy_cannot_reach_into_another_namespace() {
    let beside = with_policy("SecurityPolicy", &TO_SHOP.replace("name: shop", "name: shop, namespace: shop"));
    assert_clean(&repository(&beside));
    let elsewhere = object(ENVOY, "SecurityPolicy", "net/guard", &format!("spec: {{{TO_SHOP}}}"));
    for policy in [elsewhere.replace("name: shop", "name: shop, namespace: shop"), elsewhere] {
        let finding = the_finding(&repository(&(HEALTHY.to_owned() + &policy)), "policy-target-missing");
        assert!(finding.is_error() && finding.to_string().contains("move the policy into"), "{finding}");
    }
}

#[test]
fn a_name_that_differs_in_a_short_word_may_be_another_services() {
    let input = edit(HEALTHY, "{name: shop, port: 80}", "{name: shop-api, port: 80}")
        + &object("v1", "Service", "shop/shop-app", "spec: {ports: [{port: 80}]}");
    assert!(!the_finding(&repository(&input), "backend-missing").is_error());
}
