//! The Certificates of stated listeners, and what they take out of the mode's.

use serde_json::json;

use super::{DNS01, PAY, listener, of_team_pay, only_error, stating};
use crate::support::build::*;
use crate::{find, listeners, messages, render};

const SOLVER_ANNOTATION: &str = "acme.cert-manager.io/http01-parentrefname";

#[test]
fn a_listener_orders_its_own_certificate_from_its_issuer_or_the_gateways() {
    let stated = "www: {hostname: www.pay.corp.example}, \
                  eu: {hostname: '*.eu.pay.corp.example', issuerRef: {name: by-dns, kind: Issuer}}, \
                  brand: {hostname: pay.brand.example, tls: {certificateRefs: [{name: bought}]}}";
    for (mode, set) in [MODES[0], MODES[2], MODES[3]] {
        let output = render(&stating(stated, "").set(set));
        let [www, eu] =
            ["www", "eu"].map(|name| find(&output, &format!("Certificate team-pay/web-{name}-tls")));
        assert_eq!(www["spec"]["issuerRef"]["name"], "corp-ca", "{mode}");
        assert_eq!(www["metadata"]["annotations"][SOLVER_ANNOTATION], "web");
        assert_eq!(
            eu["spec"]["issuerRef"],
            json!({ "group": "cert-manager.io", "kind": "Issuer", "name": "by-dns" })
        );
        assert_eq!(eu["spec"]["dnsNames"], json!(["*.eu.pay.corp.example"]));
        assert!(eu["metadata"]["annotations"][SOLVER_ANNOTATION].is_null());
        let secret = |name| listener(&output, PAY, name)["tls"]["certificateRefs"][0]["name"].clone();
        assert_eq!(["www", "eu", "brand"].map(secret), ["web-www-tls", "web-eu-tls", "bought"]);
        assert!(!output.contains("web-brand-tls"));
    }
}

#[test]
fn a_customers_domain_and_a_replaced_name_stay_out_of_the_shared_certificate() {
    let shared = |stated: &str| {
        let output = render(&stating(stated, "").set(DNS01));
        let names = find(&output, "Certificate team-pay/web-gateway-tls")["spec"]["dnsNames"].take();
        (names, listeners(&output, PAY, "hostname"))
    };
    assert!(shared("").0.as_array().unwrap().contains(&json!("*.pay.brand.example")));

    let (names, hostnames) =
        shared("brand: {hostname: www.pay.brand.example}, home: {hostname: pay.corp.example}");
    assert_eq!(names, json!(["*.pay.corp.example", "*.refunds.pay.corp.example"]));
    assert_eq!(
        hostnames.iter().filter(|name| name.contains("brand")).collect::<Vec<_>>(),
        ["www.pay.brand.example"]
    );
}

#[test]
fn without_an_issuer_in_the_values_the_gateways_own_issuer_orders() {
    let job = stating("www: {hostname: www.pay.corp.example}", "").set("tenantgate.issuerRef=null");
    let output = render(&job);
    assert!(of_team_pay(&output).contains(&"Issuer team-pay/web-gateway".into()));
    let certificate = find(&output, "Certificate team-pay/web-www-tls");
    assert_eq!(certificate["spec"]["issuerRef"]["name"], "web-gateway");
    // That Issuer names its Gateway itself.
    assert!(certificate["metadata"]["annotations"][SOLVER_ANNOTATION].is_null());

    let error = only_error(&job.set(MODES[2].1));
    assert!(error.message.ends_with("has no issuer"), "{error:#?}");
}

#[test]
fn a_secret_of_another_namespace_needs_that_namespaces_consent() {
    let stated =
        "www: {hostname: www.pay.corp.example, tls: {certificateRefs: [{name: a, namespace: team-web}]}}";
    let job = stating(stated, &tls_secret("team-web/a"));
    assert!(!render(&job).contains("ReferenceGrant"));
    assert_eq!(messages(&job, "ref-not-permitted").len(), 1);
}

#[test]
fn somebody_elses_certificate_of_that_name_is_not_replaced() {
    let theirs = object(CERT_MANAGER, "Certificate", "team-pay/web-www-tls", "spec: {secretName: other}");
    assert_eq!(
        only_error(&stating("www: {hostname: www.pay.corp.example}", &theirs)).code.name(),
        "foreign-object"
    );
}

#[test]
fn a_customers_domain_stays_out_of_the_internal_gateways_certificate_too() {
    let job = stating("brand: {hostname: pay.brand.example}", "").set(DNS01);
    let output = render(&job.set("tenantgate.tenants.team-pay.gateways.internal.derive=true"));
    assert!(!find(&output, "Certificate team-pay/internal-gateway-tls").to_string().contains("brand"));
}
