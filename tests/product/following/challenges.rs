//! What keeps a certificate from being issued, although its issuer exists and has a solver. The real-tool tests let
//! cert-manager decide the same cases.

use super::*;
use crate::messages;
use crate::support::build::team_route;

const LETS_ENCRYPT: &str = "server: 'https://acme-v02.api.letsencrypt.org/directory'";
const NAMES: &str = "dnsNames: ['*.corp.example']";

fn solved_at(parent: &str) -> String {
    let solver = format!("{{http01: {{gatewayHTTPRoute: {{parentRefs: [{{{parent}}}]}}}}}}");
    edit(&edit(HEALTHY, "{dns01: {rfc2136: {}}}", &solver), NAMES, "dnsNames: [shop.corp.example]")
}

/// The Gateway asks gateway-shim for its certificate.
fn shimmed(annotations: &str) -> String {
    let metadata = format!("metadata: {{name: front, namespace: net, annotations: {{{annotations}}}}}");
    edit(&without(HEALTHY, "Certificate"), "metadata: {name: front, namespace: net}", &metadata)
}

#[test]
fn a_plain_listener_must_take_the_route_of_a_challenge() {
    let good = solved_at("name: front, namespace: net");
    assert_clean(&repository(&good));
    assert_clean(&repository(&solved_at("name: front, namespace: net, sectionName: http")));
    let bad = [
        solved_at("name: traefik, namespace: kube-system"),
        solved_at("name: front, namespace: shop"),
        solved_at("name: front, namespace: net, sectionName: https"),
        solved_at("name: front, namespace: net, sectionName: web"),
        edit(&good, "port: 80, protocol: HTTP,", "port: 80, protocol: HTTP, hostname: '*.other.example',"),
    ];
    for input in bad {
        assert_eq!(messages(&repository(&input), "certificate-not-issuable").len(), 1, "{input}");
    }
}

#[test]
fn cert_manager_must_run_with_its_support_for_gateways() {
    let running = |arguments: &str, input: &str| {
        let container =
            format!("{{image: 'quay.io/jetstack/cert-manager-controller:v1.21.1', args: [{arguments}]}}");
        let spec = format!("spec: {{template: {{spec: {{containers: [{container}]}}}}}}");
        repository(&(object("apps/v1", "Deployment", "cert-manager/cert-manager", &spec) + "---\n" + input))
    };
    for input in [solved_at("name: front, namespace: net"), shimmed("cert-manager.io/cluster-issuer: acme")] {
        let finding = only(&running("--v=2", &input), "certificate-not-issuable", &SHOP);
        assert_clean(&running(advised(&finding)[0], &input));
        // The file was not seen.
        assert_clean(&running("--config=/etc/config.yaml", &input));
    }
    assert_clean(&running("--v=2", HEALTHY));
}

#[test]
fn the_shim_makes_no_certificate_for_annotations_that_it_refuses_or_does_not_read() {
    let good = "cert-manager.io/cluster-issuer: acme";
    assert_clean(&with_snapshot(&shimmed(good)));
    assert_clean(&with_snapshot(&shimmed(
        "cert-manager.io/issuer: acme, cert-manager.io/issuer-kind: ClusterIssuer",
    )));
    for (key, value) in [("cert-manager.io/issuer-kind", "ClusterIssuer"), ("cert-manager.io/issuer", "acme")]
    {
        let finding =
            only(&repository(&shimmed(&format!("{good}, {key}: {value}"))), "secret-missing", &SHOP);
        assert_eq!(finding.help, format!("remove the annotation {key}"));
    }
    let of_an_ingress = shimmed("kubernetes.io/tls-acme: 'true'");
    assert!(
        only(&with_snapshot(&of_an_ingress), "secret-missing", &SHOP).help.contains("only on an Ingress")
    );
    assert_clean(&with_snapshot(&(of_an_ingress + &certificate("net/star", "star-tls", "'*.corp.example'"))));
}

#[test]
fn the_shim_orders_one_secret_for_only_one_gateway() {
    let second = |hostname: &str, secret: &str| {
        let tls = format!("tls: {{certificateRefs: [{{name: {secret}}}]}}");
        let spec = format!(
            "spec: {{gatewayClassName: envoy, listeners: [{{name: https, port: 443, protocol: HTTPS, hostname: '{hostname}', {tls}}}]}}"
        );
        let gateway = object(
            GATEWAY_API,
            "Gateway",
            "net/inner, annotations: {cert-manager.io/cluster-issuer: acme}",
            &spec,
        );
        repository(&(shimmed("cert-manager.io/cluster-issuer: acme") + &gateway))
    };
    assert_eq!(crate::codes(&findings(&second("*.inner.example", "star-tls"))), ["certificate-conflict"]);
    assert_clean(&second("*.inner.example", "inner-tls"));
    assert_clean(&second("*.corp.example", "star-tls"));
}

#[test]
fn a_common_name_covers_nothing_by_itself() {
    let named =
        |names: &str| edit(HEALTHY, NAMES, &format!("commonName: shop.corp.example, dnsNames: [{names}]"));
    let by_ca = |input: &str| {
        edit(
            input,
            "{acme: {server: ca.example, solvers: [{dns01: {rfc2136: {}}}]}}",
            "{ca: {secretName: ca}}",
        )
    };
    assert_eq!(messages(&repository(&named("www.corp.example")), "certificate-not-issuable").len(), 1);
    only(&repository(&by_ca(&named("www.corp.example"))), "hostname-not-covered", &SHOP);
    assert_clean(&repository(&named("www.corp.example, shop.corp.example")));
}

#[test]
fn lets_encrypt_refuses_a_name_beside_its_wildcard() {
    let ordering = |more: &str| edit(HEALTHY, NAMES, &format!("dnsNames: ['*.corp.example', {more}]"));
    let at_lets_encrypt = |input: &str| repository(&edit(input, "server: ca.example", LETS_ENCRYPT));
    let finding = only(&at_lets_encrypt(&ordering("shop.corp.example")), "certificate-not-issuable", &SHOP);
    assert_eq!(finding.help, "take shop.corp.example out of the dnsNames");
    assert_clean(&at_lets_encrypt(&ordering("corp.example, a.shop.corp.example")));
    assert_clean(&repository(&ordering("shop.corp.example")));
}

#[test]
fn an_issuer_in_the_values_has_the_limits_of_lets_encrypt_if_it_is_seen_to_use_it() {
    let issuer = |acme: &str| {
        let spec = format!("spec: {{acme: {{{acme}, solvers: [{{dns01: {{rfc2136: {{}}}}}}]}}}}");
        object(CERT_MANAGER, "ClusterIssuer", "corp-ca", &spec)
    };
    let certificates = |count: usize, acme: &str| {
        let route = |n| team_route(&format!("team-pay/r{n}"), &format!("h{n}.pay.corp.example"));
        platform(&(issuer(acme) + &String::from_iter((0..count).map(route))))
    };
    let is_limited = |job: Job| !messages(&job, "acme-rate-limit").is_empty();
    assert!(is_limited(certificates(55, LETS_ENCRYPT)));
    assert!(
        !is_limited(certificates(50, LETS_ENCRYPT))
            && !is_limited(certificates(55, "server: 'https://ca.example'"))
    );

    let wildcard = |acme: &str| {
        let child = |n| {
            format!(
                "tenantgate.tenants.team-c{n}.host=c{n}.x.pay.corp.example,tenantgate.tenants.team-c{n}.parent=team-pay"
            )
        };
        (0..12).map(child).fold(platform(&issuer(acme)).set("publishing.certificates.solver=dns01"), Job::set)
    };
    let count = |acme: &str| messages(&wildcard(acme), "too-many-certificate-names").len();
    assert_eq!([count(&format!("{LETS_ENCRYPT}, profile: tlsserver")), count(LETS_ENCRYPT)], [1, 0]);
}
