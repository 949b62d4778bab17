//! What `explain` and `plan` say of a hostname.

use serde_json::json;

use super::*;
use crate::support::build::tls_secret;
use crate::tenantgate;

/// Each hostname that the change starts (`+`) or stops (`-`), with the reason.
fn flips(before: &str, after: &str) -> Vec<String> {
    let plan = tenantgate::plan_between(&repository(before), &repository(after)).unwrap();
    assert_eq!(plan.summary.contains("hostname"), !plan.hostnames.is_empty(), "{}", plan.summary);
    let shown = plan
        .hostnames
        .iter()
        .map(|one| format!("{}{}: {}", if one.works { '+' } else { '-' }, one.hostname, one.why));
    shown.collect()
}

#[test]
fn a_plan_names_the_hostname_that_each_cause_stops() {
    let grant = "spec: {from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: shop}], to: [{group: '', kind: Service}]}";
    let granted = edit(HEALTHY, "{name: shop, port: 80}", "{name: api, namespace: stock, port: 80}")
        + &object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", "stock/shop", grant);
    let bought = without(HEALTHY, "Certificate") + &tls_secret("net/star-tls");
    let looping =
        "rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}, {backendRefs";
    let changes = [
        (&granted[..], without(&granted, "ReferenceGrant"), "ref-not-permitted"),
        (HEALTHY, without(HEALTHY, "Service"), "backend-missing"),
        (&bought, without(&bought, "Secret"), "secret-missing"),
        (HEALTHY, without(HEALTHY, "Certificate"), "secret-missing"),
        (HEALTHY, edit(HEALTHY, "secretName: star-tls", "secretName: other-tls"), "secret-missing"),
        (HEALTHY, without(HEALTHY, "ClusterIssuer"), "issuer-missing"),
        (HEALTHY, edit(HEALTHY, "dns01: {rfc2136", "http01: {ingress"), "certificate-not-issuable"),
        (HEALTHY, edit(HEALTHY, "dnsNames: ['*", "dnsNames: ['www"), "hostname-not-covered"),
        (
            HEALTHY,
            HEALTHY.to_owned() + &certificate("net/www", "star-tls", "www.corp.example"),
            "certificate-conflict",
        ),
        (HEALTHY, edit(HEALTHY, "rules: [{backendRefs", looping), "redirect-loop"),
        (HEALTHY, edit(HEALTHY, "sectionName: https", "sectionName: tls"), "route-not-accepted"),
    ];
    for (before, after, code) in changes {
        assert_eq!(flips(before, &after), [format!("-shop.corp.example: {code}")]);
    }
    assert!(flips(HEALTHY, &bought).is_empty(), "a Secret may take the place of its Certificate");
    let no_grant = without(&granted, "ReferenceGrant");
    assert_eq!(flips(&no_grant, &granted), ["+shop.corp.example: ref-not-permitted is mended"]);
    // What is broken on both sides is not the change's doing.
    assert_eq!(
        tenantgate::plan_between(&repository(&no_grant), &repository(&no_grant)).unwrap().summary,
        "No changes."
    );
}

#[test]
fn a_plan_names_the_hostnames_that_routes_bring_and_take() {
    assert_eq!(
        flips(HEALTHY, &edit(HEALTHY, "[shop.corp.example]", "[store.corp.example]")),
        [
            "-shop.corp.example: HTTPRoute shop/shop no longer serves it",
            "+store.corp.example: HTTPRoute shop/shop serves it"
        ]
    );
    assert_eq!(
        flips(HEALTHY, &edit(HEALTHY, "[shop.corp.example]", "['*.corp.example']")),
        ["+*.corp.example: HTTPRoute shop/shop serves it"]
    );
    assert_eq!(
        flips(HEALTHY, &edit(HEALTHY, "sectionName: https", "sectionName: http")),
        ["-shop.corp.example: it is now served only over plain HTTP"]
    );
    assert!(
        flips(HEALTHY, &edit(HEALTHY, "shop, namespace: shop}\nspec:\n", "store, namespace: shop}\nspec:\n"))
            .is_empty()
    );
}

#[test]
fn a_plan_with_a_new_warning_does_not_say_no_changes() {
    let unused = edit(HEALTHY, "{name: acme}", "{name: other}")
        + &edit(&certificate("shop/db", "db", "db.shop.svc"), "acme", "own");
    let issuer = object(CERT_MANAGER, "ClusterIssuer", "own", "spec: {selfSigned: {}}");
    let summary =
        |after| tenantgate::plan_between(&repository(&(unused.clone() + &issuer)), &after).unwrap().summary;
    assert_eq!(summary(repository(&unused)), "The plan fails with 1 error.");
    assert!(summary(repository(&unused).warn_all()).ends_with(", with 1 new warning."));
}

#[test]
fn explain_lists_every_gateway_with_its_routes() {
    let idle = object(
        GATEWAY_API,
        "Gateway",
        "net/idle",
        "spec: {gatewayClassName: envoy, listeners: [{name: http, port: 80, protocol: HTTP}]}",
    );
    assert_eq!(
        tenantgate(&["explain"], HEALTHY.to_owned() + &idle).ok(),
        "\
Gateway net/front (class envoy, written by hand)
  HTTPRoute net/to-https  Accepted: http
  HTTPRoute shop/shop  Accepted: https

Gateway net/idle (class envoy, written by hand)
  no routes
"
    );
}

#[test]
fn explain_follows_a_host_to_its_issuer_and_its_backends() {
    let bad = edit(
        HEALTHY,
        "{name: shop, port: 80}",
        "{name: shop, port: 80}, {name: shop, port: 81}, {name: cache, port: 80}",
    );
    let host = json!(tenantgate::explain_host(&repository(&bad), "shop.corp.example").unwrap().host);
    let path = &host["paths"][0];
    assert_eq!((&host["problems"], &path["covered"]), (&json!(["backend-missing"]), &json!(true)));
    assert_eq!(
        path["issuance"],
        json!({ "certificate": "net/star", "issuer": "ClusterIssuer acme", "issuerExists": true, "solver": "dns01" })
    );
    assert_eq!(crate::support::each(&path["backends"], "status"), ["Found", "PortMissing", "Unknown"]);

    let plain = json!(tenantgate::explain_host(&repository(&bad), "other.example").unwrap().host);
    assert_eq!((&plain["problems"], &plain["paths"][0]["tlsEnds"]), (&json!([]), &json!("nowhere")));
}

#[test]
fn explain_shows_the_one_of_a_listeners_secrets_that_is_for_the_name() {
    let two = edit(HEALTHY, "{name: star-tls}", "{name: bought}, {name: star-tls}");
    let certificate = |host: &str| {
        let shown = tenantgate(&["explain", "--host", host], &two).ok();
        shown.lines().find_map(|line| line.strip_prefix("  certificate  ")).unwrap().to_owned()
    };
    assert_eq!(certificate("shop.corp.example"), "net/star, in the Secret star-tls");
    assert_eq!(
        certificate("eu.shop.corp.example"),
        "in the Secret bought, which no known Certificate writes"
    );
}

#[test]
fn explain_shows_the_backends_of_a_route_that_states_no_namespace() {
    let input = HEALTHY.replace(", namespace: net", "").replace(", namespace: shop", "");
    let shown = tenantgate(&["explain", "--host", "shop.corp.example"], input).ok();
    assert!(shown.contains("HTTPRoute shop (Accepted)\n  backend      Service shop:80\n"), "{shown}");
}

#[test]
fn a_finding_in_a_line_that_is_shown_in_part_has_the_column_of_the_whole_line() {
    let bad = edit(HEALTHY, "{name: shop, port: 80}", "{name: shop, port: 81}");
    let shown = tenantgate(&["check"], &bad).stdout;
    let (index, line) = bad.lines().enumerate().find(|(_, line)| line.contains("port: 81")).unwrap();
    let position = format!(":{}:{}\n", index + 1, line.find("81").unwrap() + 1);
    assert!(shown.contains(&position) && shown.contains("… port: 81 …"), "{shown}");
}
