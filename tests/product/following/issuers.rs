//! `issuer-missing` and `certificate-not-issuable`.

use super::*;
use crate::codes;
use crate::support::build::team_route;

const DNS01: &str = "{dns01: {rfc2136: {}}}";
const BY_INGRESS: &str = "{http01: {ingress: {ingressClassName: nginx}}}";
const BY_ROUTE: &str = "{http01: {gatewayHTTPRoute: {parentRefs: [{name: front, namespace: net}]}}}";

/// [`HEALTHY`] with these solvers, and a Certificate for the shop's name alone.
fn solved_by(solvers: &str) -> String {
    edit(&edit(HEALTHY, DNS01, solvers), "dnsNames: ['*.corp.example'], ", "dnsNames: [shop.corp.example], ")
}

fn selecting(solver: &str, selector: &str) -> String {
    format!("{{selector: {{{selector}}}, {}", &solver[1..])
}

#[test]
fn an_issuer_is_missing_if_a_snapshot_lacks_it() {
    let bad = without(HEALTHY, "ClusterIssuer");
    assert_clean(&repository(&bad));
    only(&with_snapshot(&bad), "issuer-missing", &SHOP);
    assert_clean(&with_snapshot(&edit(
        &bad,
        "kind: ClusterIssuer}",
        "kind: AWSPCAClusterIssuer, group: awspca.cert-manager.io}",
    )));
}

#[test]
fn an_issuer_of_the_other_kind_or_in_another_namespace_does_not_sign() {
    let no_kind = edit(HEALTHY, "{name: acme, kind: ClusterIssuer}", "{name: acme}");
    let finding = only(&repository(&no_kind), "issuer-missing", &SHOP);
    let repaired = edit(&no_kind, "issuerRef: {", &format!("issuerRef: {{{}, ", advised(&finding)[0]));
    assert_clean(&with_snapshot(&repaired));

    let issuer_in = |namespace: &str| {
        edit(
            &no_kind,
            "kind: ClusterIssuer\nmetadata: {",
            &format!("kind: Issuer\nmetadata: {{namespace: {namespace}, "),
        )
    };
    let finding = only(&repository(&issuer_in("cert-manager")), "issuer-missing", &SHOP);
    assert!(finding.help.ends_with("create the Issuer net/acme"), "{finding}");
    assert_clean(&with_snapshot(&issuer_in("net")));
}

#[test]
fn a_wildcard_needs_a_dns01_solver() {
    let finding = only(&repository(&edit(HEALTHY, DNS01, BY_ROUTE)), "certificate-not-issuable", &SHOP);
    assert!(finding.message.contains("a wildcard needs DNS-01"), "{finding}");
    // cert-manager passes an HTTP-01 solver by for a wildcard, however closely it selects the name.
    let both = format!("{}, {DNS01}", selecting(BY_ROUTE, "dnsZones: [corp.example]"));
    assert_clean(&repository(&edit(HEALTHY, DNS01, &both)));
    assert_clean(&repository(&solved_by(BY_ROUTE)));
}

#[test]
fn some_solver_must_select_each_name() {
    for selector in [
        "dnsZones: [orp.example]",
        "dnsNames: [corp.example]",
        "matchLabels: {team: shop}",
        "dnsZones: [corp.example], dnsNames: [www.corp.example]",
    ] {
        let solver = selecting(DNS01, selector);
        let finding = only(&repository(&solved_by(&solver)), "certificate-not-issuable", &SHOP);
        let added = format!("{{{}, dns01: {{rfc2136: {{}}}}}}", advised(&finding)[0]);
        assert_clean(&repository(&solved_by(&format!("{solver}, {added}"))));
    }
    let labelled = edit(
        &solved_by(&selecting(DNS01, "matchLabels: {team: shop}")),
        "{name: star, ",
        "{name: star, labels: {team: shop}, ",
    );
    assert_clean(&repository(&labelled));
    assert_clean(&repository(&edit(
        HEALTHY,
        "{acme: {server: ca.example, solvers: [{dns01: {rfc2136: {}}}]}}",
        "{ca: {secretName: ca}}",
    )));
}

#[test]
fn the_closest_selector_wins_and_then_the_first() {
    let is_issued = |first: String, second: String| {
        findings(&repository(&solved_by(&format!("{first}, {second}")))).is_empty()
    };
    let (name, zone, wider) =
        ("dnsNames: [shop.corp.example]", "dnsZones: [corp.example]", "dnsZones: [example]");
    for (better, worse) in [(name, zone), (zone, wider), (wider, "")] {
        assert!(is_issued(selecting(BY_INGRESS, worse), selecting(DNS01, better)), "{better}");
        assert!(!is_issued(selecting(DNS01, worse), selecting(BY_INGRESS, better)), "{better}");
    }
    assert!(is_issued(selecting(DNS01, zone), selecting(BY_INGRESS, zone)));
    assert!(!is_issued(selecting(BY_INGRESS, zone), selecting(DNS01, zone)));
}

#[test]
fn an_ingress_cannot_answer_for_a_name_that_a_gateway_serves() {
    let bad = solved_by(BY_INGRESS);
    let finding = only(&repository(&bad), "certificate-not-issuable", &SHOP);
    let solver =
        format!("{{{}}}", advised(&finding)[0]).replace("GATEWAY", "front").replace("NAMESPACE", "net");
    assert_eq!(solver, BY_ROUTE);

    let ingress =
        object("networking.k8s.io/v1", "Ingress", "shop/old", "spec: {rules: [{host: shop.corp.example}]}");
    let handed_on =
        front_route("net/acme", "port: 80", "", "{matches: [{path: {value: /.well-known/acme-challenge}}]}");
    assert_clean(&repository(&(bad.clone() + &ingress)));
    assert_clean(&repository(&(bad.clone() + &handed_on)));
    assert_clean(&repository(&bad.replace("envoy", "traefik").replace("nginx", "traefik")));
    assert_clean(&repository(&edit(&bad, "secretName: star-tls", "secretName: unused-tls")));
}

#[test]
fn a_solvers_route_needs_a_gateway() {
    let bad = solved_by("{http01: {gatewayHTTPRoute: {}}}");
    only(&repository(&bad), "certificate-not-issuable", &SHOP);
    let directed = "acme.cert-manager.io/http01-parentrefname: front";
    let annotated = |all: &str| {
        repository(&edit(&bad, "{name: star, ", &format!("{{name: star, annotations: {{{all}}}, ")))
    };
    let finding = only(&annotated(directed), "certificate-not-issuable", &SHOP);
    assert_clean(&annotated(&format!("{directed}, {}", advised(&finding)[0])));
}

fn our_platform(issuer: &str) -> Job {
    platform(
        &(team_route("team-pay/api", "api.pay.corp.example").replace("web,", "web, port: 8443,") + issuer),
    )
}

fn corp_ca(metadata: &str, solver: &str) -> String {
    object(
        CERT_MANAGER,
        "ClusterIssuer",
        &format!("corp-ca{metadata}"),
        &format!("spec: {{acme: {{server: ca.example, solvers: [{solver}]}}}}"),
    )
}

fn readiness(job: &Job) -> &'static str {
    let tenants = tenantgate::explain(job).unwrap().tenants;
    tenants.iter().find(|tenant| tenant.namespace == "team-pay").unwrap().ready.reason
}

#[test]
fn our_gateway_is_not_ready_with_an_issuer_that_cannot_issue() {
    let bad = our_platform(&corp_ca("", BY_INGRESS));
    let finding = only(&bad, "certificate-not-issuable", &["api.pay.corp.example"]);
    assert_eq!(readiness(&bad), "CertificateNotIssuable");

    let repaired = our_platform(&corp_ca("", &format!("{{{}}}", advised(&finding)[0])));
    assert_clean(&repaired);
    assert_eq!(readiness(&repaired), "NoGatewayClasses");
    // With our label, the render derives the solver.
    assert_clean(&our_platform(&corp_ca(", labels: {cozystack.io/managed-by: tenantgate}", BY_INGRESS)));

    let missing = our_platform("").state(source("state.yaml", ALL_LISTED));
    only(&missing, "issuer-missing", &["api.pay.corp.example"]);
    assert_eq!(readiness(&missing), "IssuerMissing");
}

#[test]
fn render_answers_only_for_the_certificates_that_it_writes() {
    let warnings = |job: &Job| codes(&tenantgate::render(job).unwrap().warnings);
    let asks_for_all = object("tenantgate/v1alpha1", "ClusterValues", "all", "spec: {registry: true}");
    let issuer = corp_ca("", BY_INGRESS);
    assert!(warnings(&our_platform(&(issuer.clone() + &asks_for_all))).contains(&"certificate-not-issuable"));
    assert!(!warnings(&our_platform(&issuer)).contains(&"certificate-not-issuable"));
    assert!(!warnings(&platform(&edit(HEALTHY, DNS01, BY_ROUTE))).contains(&"certificate-not-issuable"));
}
