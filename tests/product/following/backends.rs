//! `ref-not-permitted` and `backend-missing`.

use tenantgate::Job;

use super::*;
use crate::support::build::{OWN_VALUES, tls_secret};

fn grant(namespace: &str, spec: &str) -> String {
    object(
        "gateway.networking.k8s.io/v1beta1",
        "ReferenceGrant",
        &format!("{namespace}/allow"),
        &format!("spec: {{{spec}}}"),
    )
}

fn backend_elsewhere() -> String {
    let route = edit(HEALTHY, "{name: shop, port: 80}", "{name: shop, namespace: stock, port: 80}");
    edit(&route, "shop}\nspec: {ports", "stock}\nspec: {ports")
}

#[test]
fn a_backend_in_another_namespace_needs_the_grant_that_the_help_spells_out() {
    let bad = backend_elsewhere();
    let finding = only(&repository(&bad), "ref-not-permitted", &SHOP);
    let spec = advised(&finding).join(", ");
    assert_clean(&repository(&(bad.clone() + &grant("stock", &spec))));
    assert_clean(&repository(&(bad.clone() + &grant("stock", &edit(&spec, ", name: shop", "")))));

    let useless = [
        grant("shop", &spec),
        grant("stock", &edit(&spec, "HTTPRoute", "GRPCRoute")),
        grant("stock", &edit(&spec, "namespace: shop", "namespace: blog")),
        grant("stock", &edit(&spec, "name: shop", "name: cart")),
        grant("stock", &edit(&spec, "Service", "Secret")),
    ];
    for grant in useless {
        only(&repository(&(bad.clone() + &grant)), "ref-not-permitted", &SHOP);
    }
}

#[test]
fn a_secret_in_another_namespace_needs_the_grant_that_the_help_spells_out() {
    let bad =
        edit(HEALTHY, "{name: star-tls}", "{name: bought, namespace: certs}") + &tls_secret("certs/bought");
    let finding = only(&repository(&bad), "ref-not-permitted", &SHOP);
    assert_clean(&with_snapshot(&(bad + &grant("certs", &advised(&finding).join(", ")))));
}

#[test]
fn a_grant_is_unknown_where_it_may_be_in_what_was_not_read() {
    let bad = backend_elsewhere();
    let unreadable = edit(ALL_LISTED, ", ReferenceGrant]", "], unreadable: [ReferenceGrant]");
    assert_clean(&repository(&bad).state(source("state.yaml", &unreadable)));
    // A state that is no snapshot may be any part of the cluster.
    let other = tls_secret("net/other");
    assert_clean(&repository(&other).state(source("state.yaml", &bad)));
    only(
        &repository(&other).state(source("state.yaml", &format!("{ALL_LISTED}---\n{bad}"))),
        "ref-not-permitted",
        &SHOP,
    );
}

#[test]
fn a_service_with_a_name_of_its_own_is_missing_only_if_a_snapshot_listed_services() {
    let bad = edit(HEALTHY, "{name: shop, port: 80}", "{name: cart, port: 80}");
    assert_clean(&repository(&bad));
    only(&with_snapshot(&bad), "backend-missing", &SHOP);

    for other in ["{name: shpo, port: 80, weight: 0}", "{name: shpo, group: example.org, kind: Bucket}"] {
        assert_clean(&with_snapshot(&edit(HEALTHY, "{name: shop, port: 80}", other)));
    }
}

#[test]
fn a_service_that_is_seen_must_have_the_port() {
    let bad = edit(HEALTHY, "{name: shop, port: 80}", "{name: shop, port: 8080}");
    let finding = only(&repository(&bad), "backend-missing", &SHOP);
    let port = finding.help.split(['(', ')']).nth(1).unwrap();
    assert_clean(&repository(&edit(&bad, "port: 8080", &format!("port: {port}"))));

    only(&repository(&edit(HEALTHY, "targetPort: 8080", "protocol: UDP")), "backend-missing", &SHOP);
    assert_clean(&repository(&edit(&bad, "spec: {ports", "spec: {type: ExternalName, ports")));
}

#[test]
fn render_judges_no_backend_and_parses_no_service() {
    let broken_service = "---\napiVersion: v1\nkind: Service\nmetadata: {name: x}\nspec: {ports: [\n";
    let input = backend_elsewhere() + broken_service;
    let job = Job::new().input(source("input.yaml", &input)).values(source("values.yaml", OWN_VALUES));
    let rendered = tenantgate::render(&job.state(source("state.yaml", ALL_LISTED))).unwrap();
    assert_eq!(rendered.manifests, input);
    assert!(!crate::codes(&rendered.warnings).contains(&"ref-not-permitted"));
}
