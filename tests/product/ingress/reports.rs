//! `check` and `explain --host` follow a request through an Ingress.

use tenantgate::Job;

use crate::support::build::{CERT_MANAGER, object};
use crate::support::ingress::Ingress;
use crate::{codes, findings, source};

const SITE: &str = "shop.example.org";

fn healthy() -> String {
    let acme =
        "spec: {acme: {server: ca.example, solvers: [{http01: {ingress: {ingressClassName: nginx}}}]}}";
    Ingress::site("shop/store", SITE).issued_by("letsencrypt").to_string()
        + &object("v1", "Service", "shop/store", "spec: {ports: [{name: web, port: 80}]}")
        + &object(CERT_MANAGER, "ClusterIssuer", "letsencrypt", acme)
}

fn repository(input: &str) -> Job {
    Job::new().input(source("input.yaml", input))
}

#[test]
fn each_slip_is_reported_at_its_line() {
    assert_eq!(codes(&findings(&repository(&healthy()))), [""; 0]);
    let slips = [
        ("            name: store", "            name: stroe", "backend-missing"),
        ("number: 80", "number: 8080", "backend-missing"),
        ("number: 80", "name: http", "backend-missing"),
        ("cluster-issuer: letsencrypt", "cluster-issuer: letsencrpyt", "issuer-missing"),
    ];
    for (right, wrong, code) in slips {
        let input = healthy().replace(right, wrong);
        let found = findings(&repository(&input));
        assert_eq!(codes(&found), [code], "{wrong}: {found:#?}");
        let line = input.lines().nth(found[0].line.unwrap() - 1).unwrap();
        assert!(found[0].is_error() && line.contains(wrong), "{}", found[0]);
    }
}

#[test]
fn a_certificate_for_other_names_is_reported() {
    let certificate = |name: &str| {
        let spec = format!("spec: {{secretName: store-tls, dnsNames: [{name}], issuerRef: {{name: ca}}}}");
        repository(&format!(
            "{}{}",
            Ingress::site("shop/store", SITE),
            object(CERT_MANAGER, "Certificate", "shop/c", &spec)
        ))
    };
    assert_eq!(codes(&findings(&certificate("other.example.org"))), ["hostname-not-covered"]);
    assert_eq!(codes(&findings(&certificate(SITE))), [""; 0]);
}

#[test]
fn a_hostname_is_followed_to_its_certificate_and_its_backend() {
    let explanation = tenantgate::explain_host(&repository(&healthy()), SITE).unwrap();
    let path = &serde_json::to_value(&explanation).unwrap()["host"]["paths"][0];
    assert_eq!(
        [&path["gateway"], &path["tlsEnds"], &path["status"]],
        ["IngressClass/nginx", "ingress", "Works"]
    );
    assert_eq!(
        [&path["issuance"]["certificate"], &path["issuance"]["solver"]],
        ["shop/store-tls", "http01-ingress"]
    );
    assert_eq!([&path["routes"][0]["kind"], &path["backends"][0]["status"]], ["Ingress", "Found"]);
}
