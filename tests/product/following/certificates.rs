//! `secret-missing`, `hostname-not-covered`, `certificate-conflict` and `connection-reuse`.

use super::*;
use crate::support::build::{team_route, tls_secret};

fn with_shim(input: &str) -> String {
    edit(
        input,
        "{name: front, namespace: net}",
        "{name: front, namespace: net, annotations: {cert-manager.io/cluster-issuer: acme}}",
    )
}

#[test]
fn a_secret_is_missing_only_if_nothing_will_write_it() {
    let bad = without(HEALTHY, "Certificate");
    assert_clean(&repository(&bad));
    only(&with_snapshot(&bad), "secret-missing", &SHOP);

    let external =
        object("external-secrets.io/v1", "ExternalSecret", "net/x", "spec: {target: {name: star-tls}}");
    for writer in [tls_secret("net/star-tls"), certificate("net/x", "star-tls", "'*.corp.example'"), external]
    {
        assert_clean(&with_snapshot(&(bad.clone() + &writer)));
    }
    assert_clean(&with_snapshot(&with_shim(&bad)));
    // The shim passes a listener without a hostname by.
    only(
        &with_snapshot(&edit(&with_shim(&bad), "hostname: '*.corp.example', ", "")),
        "secret-missing",
        &SHOP,
    );
}

#[test]
fn a_wildcard_certificate_covers_one_label() {
    let bad = edit(HEALTHY, "[shop.corp.example]", "[eu.shop.corp.example]");
    let finding = only(&repository(&bad), "hostname-not-covered", &["eu.shop.corp.example"]);
    assert_eq!(finding.help, "add eu.shop.corp.example to the dnsNames of the Certificate net/star");
    assert_clean(&repository(&edit(&bad, "dnsNames: [", "dnsNames: [eu.shop.corp.example, ")));

    let any_name = edit(
        &edit(HEALTHY, "dnsNames: ['*", "dnsNames: ['shop"),
        "hostnames: [shop.corp.example]",
        "hostnames: ['*.corp.example']",
    );
    only(&repository(&any_name), "hostname-not-covered", &["*.corp.example"]);

    // Nothing tells what a Secret without a Certificate holds, be it the first or a further one.
    assert_clean(&repository(&without(&bad, "Certificate")));
    assert_clean(&repository(&edit(&bad, "{name: star-tls}", "{name: star-tls}, {name: bought}")));
}

#[test]
fn a_listener_whose_certificate_is_for_other_names_is_reported_once() {
    let other = edit(HEALTHY, "dnsNames: ['*.corp.example']", "dnsNames: [corp.example]");
    let finding = only(&repository(&other), "hostname-not-covered", &["*.corp.example", "shop.corp.example"]);
    assert!(finding.message.starts_with("the listener https of the Gateway net/front"), "{finding}");
    assert_clean(&repository(&edit(
        HEALTHY,
        "dnsNames: ['*.corp.example']",
        "dnsNames: [shop.corp.example]",
    )));
}

#[test]
fn the_operators_wildcard_is_judged_by_the_certificate_that_writes_it() {
    let route = team_route("team-pay/api", "api.pay.corp.example").replace("web,", "web, port: 8443,");
    let job = |names: &str| {
        let job = platform(&(route.clone() + &certificate("team-web/wildcard", "wildcard-tls", names)));
        job.set("publishing.certificates.wildcardSecretName=wildcard-tls,publishing.ingressName=team-web")
    };
    only(&job("'*.corp.example'"), "hostname-not-covered", &["api.pay.corp.example"]);
    assert_clean(&job("'*.corp.example', '*.pay.corp.example'"));
}

#[test]
fn two_certificates_must_not_write_one_secret() {
    let second = certificate("net/www", "star-tls", "www.corp.example");
    let finding = only(&repository(&format!("{HEALTHY}{second}")), "certificate-conflict", &SHOP);
    assert_eq!(finding.help, "give the Certificate net/www another secretName, or remove it");
    // The one that the sites need stays, whichever comes first.
    let first = repository(&format!("{HEALTHY}{}", edit(&second, "name: www,", "name: blog,")));
    assert!(only(&first, "certificate-conflict", &SHOP).help.contains("net/blog"));
    assert_clean(&repository(&format!("{HEALTHY}{}", edit(&second, "star-tls", "www-tls"))));
    assert_clean(&repository(&format!("{HEALTHY}{}", edit(&second, "namespace: net", "namespace: shop"))));
}

#[test]
fn the_shim_is_a_second_writer_unless_the_certificate_has_the_secrets_name() {
    let finding = only(&repository(&with_shim(HEALTHY)), "certificate-conflict", &SHOP);
    assert!(finding.help.starts_with("remove the cert-manager.io annotations from the Gateway net/front"));
    assert_clean(&repository(&edit(&with_shim(HEALTHY), "{name: star, ", "{name: star-tls, ")));

    let made_by_shim = "net/star-tls, ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: front}]";
    let live = source("state.yaml", &certificate(made_by_shim, "star-tls", "'*.corp.example'"));
    assert_clean(&repository(&with_shim(&without(HEALTHY, "Certificate"))).state(live));
}

#[test]
fn our_secrets_take_no_second_writer() {
    let route = team_route("team-pay/api", "api.pay.corp.example").replace("web,", "web, port: 8443,");
    let job = |more: &str| platform(&(route.clone() + more)).set("publishing.certificates.solver=dns01");
    assert_clean(&job(""));
    let listener = "{name: https, port: 443, protocol: HTTPS, hostname: a.pay.corp.example, tls: {certificateRefs: [{name: web-gateway-tls}]}}";
    let id = "team-pay/mine, annotations: {cert-manager.io/cluster-issuer: acme}";
    let rival = object(
        GATEWAY_API,
        "Gateway",
        id,
        &format!("spec: {{gatewayClassName: traefik, listeners: [{listener}]}}"),
    );
    only(&job(&rival), "certificate-conflict", &["api.pay.corp.example"]);
    assert_clean(&job(&edit(&rival, "web-gateway-tls", "mine-tls")));

    let annotated =
        job("").set(r"tenantgate.classes.traefik.annotations.cert-manager\.io/cluster-issuer=acme");
    only(&annotated, "certificate-conflict", &["api.pay.corp.example"]);
}

#[test]
fn listeners_must_not_share_a_certificate_on_a_controller_that_misses_reuse() {
    let apex = "  - {name: apex, port: 443, protocol: HTTPS, hostname: corp.example, tls: {certificateRefs: [{name: star-tls}]}}\n";
    let shared = edit(HEALTHY, "  - {name: http,", &format!("{apex}  - {{name: http,"));
    let shared = edit(&shared, "dnsNames: [", "dnsNames: [corp.example, ")
        + &front_route("net/home", "port: 443", "corp.example", "");
    assert_clean(&repository(&shared));

    let bad = edit(&shared, "gatewayClassName: envoy", "gatewayClassName: istio");
    only(&repository(&bad), "connection-reuse", &["corp.example", "shop.corp.example"]);
    let class = |name: &str, controller: &str, features: &str| {
        let rest =
            format!("spec: {{controllerName: {controller}}}\nstatus: {{supportedFeatures: [{features}]}}");
        object(GATEWAY_API, "GatewayClass", name, &rest)
    };
    let renamed = shared + &class("envoy", "istio.io/gateway-controller", "");
    only(&repository(&renamed), "connection-reuse", &["corp.example", "shop.corp.example"]);
    let mended = class(
        "istio",
        "istio.io/gateway-controller",
        "{name: GatewayHTTPSListenerDetectMisdirectedRequests}",
    );
    assert_clean(&repository(&(bad.clone() + &mended)));

    // The two repairs that the help names.
    let one_listener = edit(&edit(&bad, apex, ""), "hostname: '*.corp.example', ", "");
    assert_clean(&repository(&one_listener));
    let own_certificate = edit(
        &edit(&bad, apex, &apex.replace("star-tls", "apex-tls")),
        "dnsNames: [corp.example, ",
        "dnsNames: [",
    );
    assert_clean(&repository(&(own_certificate + &certificate("net/apex", "apex-tls", "corp.example"))));
}

#[test]
fn our_gateway_on_such_a_controller_is_repaired_by_http01() {
    let routes =
        team_route("team-pay/a", "pay.corp.example") + &team_route("team-pay/b", "api.pay.corp.example");
    let job = |solver: &str| {
        let job = platform(&routes.replace("web,", "web, port: 443,"));
        job.set(format!("gateway.className=istio,publishing.certificates.solver={solver}"))
    };
    let finding = only(&job("dns01"), "connection-reuse", &["api.pay.corp.example", "pay.corp.example"]);
    assert!(finding.help.contains("http01"));
    assert_clean(&job("http01"));
}
