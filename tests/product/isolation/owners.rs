//! The tenant with the longest matching domain owns a name, and its ancestors may publish it too.

use serde_json::Value as Json;
use tenantgate::Job;

use super::refusal;
use crate::support::build::*;
use crate::support::repository;
use crate::{codes, find, findings, messages, render, source};

const OUTSIDE: [&str; 1] = ["hostname-outside-apex"];

fn on_values(fixture: &str, input: &str) -> Job {
    let values = std::fs::read_to_string(repository(&format!("fixtures/owners/{fixture}.yaml"))).unwrap();
    Job::new().values(source("values.yaml", &values)).input(source("input.yaml", input))
}

/// storefront has example.org, and its sibling accounts has login.example.org.
fn overlapping(input: &str) -> Job {
    on_values("overlapping", input)
}

fn site(id: &str, owner: &str, hostnames: &str) -> String {
    route(id, &format!("{owner}, port: 443"), hostnames).replace("cozystack", "web")
}

/// The namespaces that the listener for this very hostname admits, joined with spaces.
fn admitted(gateway: &Json, hostname: &str) -> Option<String> {
    let listener = gateway["spec"]["listeners"].as_array()?.iter().find(|one| one["hostname"] == hostname)?;
    let names =
        listener["allowedRoutes"]["namespaces"]["selector"]["matchExpressions"][0]["values"].as_array()?;
    Some(Vec::from_iter(names.iter().filter_map(Json::as_str)).join(" "))
}

#[test]
fn a_longer_domain_takes_its_names_out_of_a_siblings() {
    assert_eq!(codes(&findings(&overlapping(""))), [""; 0]);
    for (namespace, name, is_allowed) in [
        ("storefront", "shop.example.org", true),
        ("storefront", "'*.shop.example.org'", true),
        ("storefront", "xlogin.example.org", true),
        ("storefront", "login.example.org", false),
        ("storefront", "eu.login.example.org", false),
        ("storefront", "'*.login.example.org'", false),
        ("storefront", "'*.example.org'", false),
        ("accounts", "'*.login.example.org'", true),
        ("accounts", "shop.example.org", false),
        ("edge", "login.example.org, '*.example.org'", true),
    ] {
        for (mode, set) in [MODES[0], MODES[3]] {
            let job = overlapping(&site(&format!("{namespace}/r"), "edge", name)).set(set);
            assert_eq!(
                refusal(&job),
                if is_allowed { &[][..] } else { &OUTSIDE },
                "{mode} {namespace} {name}"
            );
        }
    }
    let spec = "spec: {issuerRef: {kind: ClusterIssuer, name: le-prod}, dnsNames: [login.example.org]}";
    assert_eq!(
        messages(&overlapping(&object(CERT_MANAGER, "Certificate", "storefront/c", spec)), OUTSIDE[0]),
        ["Certificate storefront/c claims login.example.org, which belongs to accounts"]
    );
    let stated = overlapping("").set("tenantgate.tenants.storefront.listeners.a.hostname=login.example.org");
    assert_eq!(refusal(&stated.tenant("edge")), ["invalid-value"]);
}

#[test]
fn no_listener_that_matches_a_name_admits_another_team() {
    let live = site("storefront/shop", "edge", "shop.example.org")
        + &site("storefront/thief", "edge", "login.example.org, eu.login.example.org, '*.example.org'");
    for (mode, set) in MODES {
        let job = overlapping("").state(source("state.yaml", &live)).set(set).tenant("edge");
        let job = job.set("gateway.edgeTerminatedClasses={edge-tunnel}");
        let live = if mode == "edge" { live.replace(", port: 443", "") } else { live.clone() };
        let gateway = find(&render(&job.state(source("later.yaml", &live))), "Gateway edge/web");
        assert_eq!(admitted(&gateway, "login.example.org").unwrap(), "accounts edge", "{mode}");
        assert_eq!(admitted(&gateway, "shop.example.org").unwrap(), "edge storefront", "{mode}");
        assert_eq!(admitted(&gateway, "eu.login.example.org"), None, "{mode}");
        assert_eq!(admitted(&gateway, "*.example.org").as_deref(), (mode != "http01").then_some("edge"));
    }
}

#[test]
fn every_ancestor_may_publish_a_name_and_no_descendant() {
    let tree = "tenantgate.tenants.sso.parent=accounts,tenantgate.tenants.sso.host=sso.example,\
                tenantgate.tenants.sso.extraHosts={sso.login.example.org},tenantgate.tenants.sso.hostnames={sso.example}";
    let refused = |namespace: &str, name| {
        refusal(&overlapping(&site(&format!("{namespace}/r"), "edge", name)).set(tree))
    };
    for name in ["sso.example", "sso.login.example.org"] {
        assert_eq!(
            ["sso", "accounts", "edge", "storefront"].map(|one| refused(one, name).len()),
            [0, 0, 0, 1]
        );
    }
    let gateway = find(&render(&overlapping("").set(tree).tenant("edge")), "Gateway edge/web");
    assert_eq!(admitted(&gateway, "sso.example").unwrap(), "accounts edge sso");

    // A child with the shorter domain does not get its parent's names.
    let wider = overlapping(&site("storefront/r", "edge", "login.example.org"));
    assert_eq!(refusal(&wider.set("tenantgate.tenants.storefront.parent=accounts")), OUTSIDE);
}

#[test]
fn only_the_same_domain_is_a_conflict_in_the_registry() {
    let same = overlapping("").set("tenantgate.tenants.storefront.extraHosts={login.example.org}");
    assert_eq!(messages(&same, "apex-conflict").len(), 2);
    let child = tenant("accounts/eu", "host: eu.login.example.org");
    assert_eq!(messages(&overlapping(&child), "apex-conflict"), [""; 0]);
}

#[test]
fn a_namespace_of_no_tenant_keeps_only_the_names_of_the_gateways_owner() {
    let refused = |namespace: &str, name: &str| {
        let route = site(&format!("{namespace}/r"), "gateways", name);
        refusal(&on_values("moved-in", &route).set("tenantgate.tenants.red=null"))
    };
    for name in ["blue.example.org", "a.blue.example.org", "'*.example.org'"] {
        assert_eq!(refused("red", name), OUTSIDE, "{name}");
        assert_eq!(refused("cozy-cert-manager", name), [""; 0], "{name}");
    }
    assert_eq!(refused("red", "www.example.org"), [""; 0]);
}
