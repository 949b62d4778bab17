//! The policy gives each name to the tenant with the longest domain, and keeps other namespaces away from it.

use super::Guarded;
use crate::support::build::*;

/// A route to the HTTPS port of the Gateway `web` in `owner`.
pub fn site(id: &str, owner: &str, hostnames: &str) -> String {
    route(id, &format!("{owner}, port: 443"), hostnames).replace("cozystack", "web")
}

pub fn with_rules(route: String, rules: &str) -> String {
    route.replace("hostnames:", &format!("rules: {rules}, hostnames:"))
}

pub const TO_HTTPS: &str = "[{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]";
pub const CHALLENGE: &str = "[{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/x}}]}]";

#[test]
fn a_team_cannot_publish_the_names_of_a_longer_domain() {
    let guarded =
        Guarded::of_fixture("overlapping", &["edge", "accounts", "storefront", "other", "cozy-cert-manager"]);
    guarded.cluster.apply(&guarded.tenantgate("policy", "").ok());
    let taken = site("storefront/r", "edge", "login.example.org");
    guarded.until(&taken, "storefront may not publish login.example.org, which belongs to accounts");
    for (namespace, name, is_allowed) in [
        ("storefront", "shop.example.org, xlogin.example.org, '*.shop.example.org'", true),
        ("storefront", "shop.example.org, eu.login.example.org", false),
        ("storefront", "'*.login.example.org'", false),
        ("storefront", "'*.example.org'", false),
        ("accounts", "login.example.org, '*.login.example.org'", true),
        ("edge", "login.example.org, '*.example.org'", true),
        ("other", "shop.example.org", false),
        ("other", "'*.org'", false),
        ("other", "other.example", true),
        ("cozy-cert-manager", "login.example.org", true),
    ] {
        assert_eq!(
            guarded.admits(&site(&format!("{namespace}/r"), "edge", name)),
            is_allowed,
            "{namespace} {name}"
        );
    }
    assert!(guarded.admits(&with_rules(site("storefront/r", "edge", "'*.example.org'"), TO_HTTPS)));
    let spec = "spec: {secretName: a, issuerRef: {kind: ClusterIssuer, name: le-prod}, dnsNames: [login.example.org]}";
    let orders = |id| guarded.admits(&object(CERT_MANAGER, "Certificate", id, spec));
    assert_eq!(["storefront/c", "other/c", "accounts/c"].map(orders), [false, false, true]);

    // The labels that a namespace has kept from Cozystack give it nothing of a sibling's.
    guarded.cluster.apply(&namespace("storefront", "namespace.cozystack.io/host: example.org"));
    assert!(!guarded.admits(&taken));
    for (_, set) in [MODES[0], MODES[3]] {
        guarded.dry_run(&guarded.tenantgate(&format!("render --tenant edge --set {set}"), "").ok()).ok();
    }
}

#[test]
fn in_a_cluster_that_moved_in_other_namespaces_keep_only_the_owners_names() {
    let guarded = Guarded::of_fixture("moved-in", &["gateways", "red", "blue"]);
    guarded.cluster.apply(&guarded.tenantgate("policy --set tenantgate.tenants.red=null", "").ok());
    let of_red = |hostnames| site("red/r", "gateways", hostnames);
    guarded.until(&of_red("blue.example.org"), "red may not publish blue.example.org, which belongs to blue");
    guarded.dry_run(&of_red("'*.example.org'")).fails(1, "which also matches blue.example.org");
    guarded.dry_run(&of_red("")).fails(1, "must list its hostnames");
    assert!(guarded.admits(&of_red("www.example.org")) && guarded.admits(&site("red/r", "red", "")));

    let solver =
        site("red/r, labels: {acme.cert-manager.io/http01-solver: 'true'}", "gateways", "blue.example.org");
    assert!(!guarded.admits(&solver) && guarded.admits(&with_rules(solver, CHALLENGE)));
}
