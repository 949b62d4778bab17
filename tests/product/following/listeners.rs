//! `invalid-listener`, `https-missing` and `route-without-parent`.

use super::*;

const TLS: &str = ", tls: {certificateRefs: [{name: star-tls}]}";
const ADMITS_ALL: &str = "allowedRoutes: {namespaces: {from: All}}, hostname";

fn admitting(allowed: &str) -> String {
    edit(HEALTHY, ADMITS_ALL, &format!("allowedRoutes: {allowed}, hostname"))
}

/// The finding with this code. A route that the listener does not take gets one too.
#[track_caller]
fn invalid_listener(input: &str) -> Finding {
    let mut found = findings(&repository(input));
    found.retain(|finding| finding.code.name() != "route-not-accepted");
    assert_eq!(crate::codes(&found), ["invalid-listener"], "{found:#?}");
    assert!(line_of(input, &found[0]).contains("name: https"), "{}", found[0]);
    found.remove(0)
}

#[test]
fn https_needs_a_certificate_unless_the_cloud_has_it() {
    let bad = edit(HEALTHY, TLS, "");
    let advice = advised(&invalid_listener(&bad))[0].replace("SECRET", "star-tls");
    assert_clean(&repository(&edit(&bad, "protocol: HTTPS", &format!("protocol: HTTPS, {advice}"))));
    assert_clean(&repository(&edit(&bad, "Name: envoy", "Name: gke-l7-global-external-managed")));
    assert_clean(&repository(&edit(HEALTHY, TLS, ", tls: {options: {example.org/certificate: star}}")));
}

#[test]
fn the_kinds_must_fit_the_protocol() {
    let listing = |kinds: &str| admitting(&format!("{{namespaces: {{from: All}}, kinds: [{kinds}]}}"));
    assert!(invalid_listener(&listing("{kind: TCPRoute}")).help.contains("(HTTPRoute, GRPCRoute)"));
    assert!(invalid_listener(&listing("{kind: HttpRoute}")).is_error());
    let mixed = listing("{kind: HTTPRoute}, {kind: TLSRoute}");
    assert!(invalid_listener(&mixed).is_error());
    assert!(!invalid_listener(&edit(&mixed, "Name: envoy", "Name: cilium")).is_error());
    assert_clean(&repository(&listing("{kind: HTTPRoute}, {kind: GRPCRoute}")));
    assert_clean(&repository(&listing("{kind: HTTPRoute}, {group: example.org, kind: WebRoute}")));
}

#[test]
fn a_selector_must_parse() {
    let selecting = |rest: &str| {
        let expression = format!("{{key: kubernetes.io/metadata.name, operator: {rest}}}");
        admitting(&format!(
            "{{namespaces: {{from: Selector, selector: {{matchExpressions: [{expression}]}}}}}}"
        ))
    };
    for bad in ["In", "Exists, values: [shop]", "Equals, values: [shop]"] {
        assert!(invalid_listener(&selecting(bad)).is_error());
    }
    invalid_listener(&admitting("{namespaces: {from: Selector}}"));
    assert_clean(&repository(&selecting("In, values: [shop]")));
    assert_clean(&repository(&selecting("Exists")));
}

#[test]
fn a_protocol_is_known_or_has_a_domain() {
    let bad = edit(HEALTHY, "protocol: HTTPS", "protocol: https");
    assert_eq!(edit(&bad, "protocol: https", advised(&invalid_listener(&bad))[0]), HEALTHY);
    let further = "  - {name: quic, port: 8443, protocol: example.org/QUIC}\n  - {name: https,";
    assert_clean(&repository(&edit(HEALTHY, "  - {name: https,", further)));
}

#[test]
fn a_name_that_is_meant_for_https_needs_such_a_listener() {
    let name = ["pay.brand.example"];
    let redirect = "{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}";
    let redirected = HEALTHY.to_owned() + &front_route("pay/to-https", "port: 80", name[0], redirect);
    let plain = HEALTHY.to_owned() + &front_route("pay/pay", "port: 80", name[0], "{}");
    let ordered = certificate("net/pay", "pay-tls", name[0]);
    assert_clean(&repository(&plain));

    for bad in [redirected.clone(), plain + &ordered] {
        let finding = only(&repository(&bad), "https-missing", &name);
        assert!(finding.is_error(), "{finding}");
        let ingress = "spec: {rules: [{host: pay.brand.example}]}";
        assert_clean(&repository(&(bad + &object("networking.k8s.io/v1", "Ingress", "pay/old", ingress))));
    }
    let finding = only(&repository(&redirected), "https-missing", &name);
    let listener = format!(
        "  - {{name: pay, port: 443, protocol: HTTPS, {}, tls: {{certificateRefs: [{{name: pay-tls}}]}}}}\n  - {{name: https,",
        advised(&finding)[0]
    );
    assert_clean(&repository(&(edit(&redirected, "  - {name: https,", &listener) + &ordered)));
}

#[test]
fn a_route_needs_a_parent_unless_something_gives_it_one() {
    let parents = "  parentRefs: [{name: front, namespace: net, sectionName: https}]\n";
    let bad = edit(HEALTHY, parents, "");
    assert!(only(&repository(&bad), "route-without-parent", &SHOP).is_error());
    let delegating = "{backendRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: '*'}]}";
    assert_clean(&repository(&(bad + &front_route("shop/top", "port: 443", SHOP[0], delegating))));

    let bare = crate::support::build::bare_route("team-pay/api", "api.pay.corp.example");
    assert_eq!(crate::messages(&platform(&bare), "route-without-parent").len(), 1);
    assert_clean(&platform(&bare).set(crate::support::build::FIT));
}
