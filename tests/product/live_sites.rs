//! `route-detached`: a route that gets requests for one of its own names keeps getting them.

use serde_json::json;
use tenantgate::{Change, Job};

use crate::release::{GATEWAY, Release, site, three_sites};
use crate::support::Folder;
use crate::support::build::*;
use crate::{codes, findings, listeners, messages, refusal, render, source, tenantgate};

const DNS01: &str = "publishing.certificates.solver=dns01";
const SETS: &str = "tenantgate.classes.traefik.listenerSets=true";
const EDGE: &str = "gateway.className=tunnel";

/// A set of team-shop with these listeners.
fn set(listeners: &str) -> String {
    let spec = format!("spec: {{parentRef: {{name: web, namespace: team-pay}}, listeners: [{listeners}]}}");
    object(GATEWAY_API, "ListenerSet", "team-shop/own", &spec)
}

fn https(name: &str, hostname: &str) -> String {
    format!(
        "{{name: {name}, port: 443, protocol: HTTPS, hostname: '{hostname}', tls: {{certificateRefs: [{{name: s}}]}}}}"
    )
}

fn on_set(id: &str, hostname: &str) -> String {
    let spec = format!("spec: {{parentRefs: [{{kind: ListenerSet, name: own}}], hostnames: [{hostname}]}}");
    object(GATEWAY_API, "HTTPRoute", id, &spec)
}

#[track_caller]
fn assert_one(messages: &[String], parts: &[&str]) {
    assert!(messages.len() == 1 && parts.iter().all(|part| messages[0].contains(part)), "{messages:#?}");
}

#[test]
fn a_set_that_is_cut_off_detaches_its_route() {
    let name = "shop.pay.example.org";
    let release = Release::install(SETS, &(set(&https("a", name)) + &on_set("team-shop/shop", name)));
    assert_eq!(release.detached(SETS), [""; 0]);
    for change in [
        "tenantgate.classes.traefik.listenerSets=false",
        "tenantgate.tenants.team-shop.gateway=true",
        "tenantgate.tenants.team-shop=null",
    ] {
        assert_one(&release.detached(&format!("{SETS},{change}")), &[name, "ListenerSet team-shop/own"]);
    }
}

#[test]
fn a_gateway_that_is_pruned_detaches_its_routes_until_they_name_the_next_one() {
    let mut release = Release::install("", &site("team-shop/shop", "shop.pay.example.org"));
    let renamed = "tenantgate.gatewayName=public";
    for change in [
        renamed,
        "tenantgate.tenants.team-pay.gateway=false,tenantgate.tenants.team-shop.gateway=false",
        "tenantgate.tenants=null",
    ] {
        assert_one(&release.detached(change), &["HTTPRoute team-shop/shop", "that Gateway goes"]);
    }
    release.others = release
        .others
        .replace("parentRefs: [", "parentRefs: [{name: public, namespace: team-pay, port: 443}, ");
    assert_eq!(refusal(&release.job(renamed)), ["certificate-not-issued"]);
    release.upgrade(&format!("{renamed},tenantgate.retire={{team-shop/shop}}"));
}

#[test]
fn a_rename_is_caught_in_a_plan_and_in_an_output_folder() {
    let release = Release::install("", &site("team-shop/shop", "shop.pay.example.org"));
    let renamed = "tenantgate.gatewayName=public";
    let plan = tenantgate::plan(&release.without_carrier(""), &Change::new().set(renamed)).unwrap();
    assert!(codes(&plan.findings).contains(&"route-detached") && plan.tenants[0].after.refused.is_some());
    assert!(plan.changes.iter().any(|change| change.why == "nothing asks for the Gateway web any more"));

    let folder = Folder::new();
    let (state, out) = (folder.write("state.yaml", release.state()), folder.path("out"));
    let values = folder.write("values.yaml", crate::release::VALUES);
    let to_folder =
        |set: &str| tenantgate(&["-f", &values, "--state", &state, "--output-dir", &out, "--set", set], "");
    to_folder("tenantgate.gatewayName=web").ok();
    let before = folder.read("out/team-pay.yaml");
    to_folder(renamed).fails(1, "that Gateway goes");
    assert_eq!(folder.read("out/team-pay.yaml"), before);
}

#[test]
fn a_hand_written_listener_without_a_hostname_serves_every_name() {
    let labels = "labels: {cozystack.io/managed-by: tenantgate, cozystack.io/tenantgateway: web}";
    let spec = "spec: {listeners: [{name: https, port: 443, protocol: HTTPS, \
        allowedRoutes: {namespaces: {from: All}}, tls: {certificateRefs: [{name: star}]}}]}";
    let pinned = |id, name| site(id, name).replace("port: 443", "sectionName: https");
    let others = object(GATEWAY_API, "Gateway", &format!("{GATEWAY}, {labels}"), spec)
        + &pinned("team-pay/home", "pay.example.org")
        + &pinned("team-pay/blog", "blog.pay.example.org")
        + &site("forgotten/wiki", "wiki.pay.example.org")
        + &site("forgotten/catch-all", "")
        + &site("team-shop/borrowed", "old.example.net");
    let release = Release { objects: Vec::new(), others, carried: json!({}) };
    let detached = release.detached("publishing.certificates.wildcardSecretName=star");
    let mut routes: Vec<_> = detached.iter().map(|message| message.split(' ').nth(1).unwrap()).collect();
    routes.sort();
    assert_eq!(routes, ["forgotten/catch-all", "forgotten/wiki", "team-pay/home", "team-shop/borrowed"]);
}

#[test]
fn a_change_of_mode_hides_no_loss_whatever_the_annotation_says() {
    let mut release = Release::install("", &site("team-pay/www", "www.pay.example.org"));
    let moved = "tenantgate.tenants.team-pay.host=pay.example.net";
    for change in [moved.to_owned(), format!("{moved},{DNS01}"), format!("{moved},{EDGE}")] {
        assert_one(&release.detached(&change), &["www.pay.example.org"]);
    }
    for mode in ["dns01", "edge", "nonsense"] {
        release.gateway()["metadata"]["annotations"]["tenantgate/cert-mode"] = mode.into();
        assert_one(&release.detached(moved), &["www.pay.example.org"]);
    }
}

#[test]
fn a_name_that_the_new_certificate_does_not_cover_is_lost() {
    let release = Release::install("", &site("team-pay/deep", "a.b.pay.example.org"));
    for change in [DNS01, "publishing.certificates.wildcardSecretName=star"] {
        assert_one(&release.detached(change), &["a.b.pay.example.org"]);
    }
}

#[test]
fn a_name_that_only_plain_http_reaches_loses_nothing_by_a_new_certificate() {
    let release = Release::install(DNS01, &team_route("team-pay/deep", "a.b.pay.example.org"));
    assert_eq!(release.detached("publishing.certificates.wildcardSecretName=star"), [""; 0]);
}

#[test]
fn a_name_that_falls_from_https_to_plain_http_is_lost() {
    let release = Release::install(DNS01, &team_route("team-pay/previews", "'*.pay.example.org'"));
    assert_one(&release.detached(""), &["*.pay.example.org", "only plain HTTP"]);
}

#[test]
fn only_a_pinned_port_or_section_is_excused_by_a_move_to_or_from_an_edge() {
    let onto = Release::install("", &three_sites());
    assert!(codes(&onto.clone().upgrade(EDGE).warnings).contains(&"route-not-accepted"));

    let pinned = |pin| site("team-pay/www", "www.pay.example.org").replace("port: 443", pin);
    for mode in ["", DNS01] {
        let warnings = Release::install(EDGE, &pinned("sectionName: edge")).upgrade(mode).warnings;
        assert!(codes(&warnings).contains(&"route-not-accepted"), "{mode}: {warnings:#?}");
        // This pin would leave the site in plain text, until the route follows the refusal's advice.
        assert_eq!(refusal(&Release::install(EDGE, &pinned("port: 80")).job(mode)), ["plaintext-route"]);
        let mut advised = Release::install(EDGE, &pinned("sectionName: edge}, {name: web, port: 443"));
        assert!(listeners(&advised.upgrade(mode).manifests, GATEWAY, "protocol").contains(&"HTTPS".into()));
    }
    // The same pin, with no edge in sight.
    assert_one(&Release::install(DNS01, &pinned("sectionName: https")).detached(""), &["team-pay/www"]);
}

#[test]
fn a_route_on_two_gateways_needs_both() {
    let internal =
        "spec: {listeners: [{name: a, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: s}]}}]}";
    let both = site("team-pay/www", "www.pay.example.org")
        .replace("parentRefs: [", "parentRefs: [{name: internal}, ");
    let release =
        Release::install("", &(object(GATEWAY_API, "Gateway", "team-pay/internal", internal) + &both));
    assert_one(&release.detached("tenantgate.tenants.team-pay.host=pay.example.net"), &[GATEWAY]);
}

#[test]
fn a_set_takes_a_name_from_the_gateway_only_if_it_can_serve_it() {
    let name = "shop.pay.example.org";
    let on_gateway = site("team-shop/shop", name);
    let on_both = on_gateway.replace("parentRefs: [", "parentRefs: [{kind: ListenerSet, name: own}, ");
    let stays_on_gateway = |others: String| {
        let mut release = Release::install(SETS, &on_gateway);
        release.others = others;
        listeners(&release.upgrade(SETS).manifests, GATEWAY, "hostname") == [name]
    };
    let valid = https("a", name);
    assert!(!stays_on_gateway(set(&valid) + &on_both));
    assert!(stays_on_gateway(set(&valid) + &on_gateway));
    assert!(stays_on_gateway(set(&valid) + &on_gateway + &on_set("team-shop/other", name)));
    for broken in [
        format!("{valid}, {}", https("b", name)),
        format!("{{name: a, port: 443, protocol: HTTP, hostname: {name}}}"),
        valid.replace("443", "9443"),
        valid.replace("port: 443", "port: 443, allowedRoutes: {kinds: [{kind: GRPCRoute}]}"),
    ] {
        assert!(stays_on_gateway(set(&broken) + &on_both), "{broken}");
    }
}

#[test]
fn a_route_on_the_gateway_does_not_take_a_name_from_the_set_that_serves_it() {
    let name = "a.shop.pay.example.org";
    for listener in [name, "*.shop.pay.example.org"] {
        let mut release =
            Release::install(SETS, &(set(&https("a", listener)) + &on_set("team-shop/a", name)));
        release.others += &site("team-shop/rival", name);
        assert_eq!(listeners(&release.upgrade(SETS).manifests, GATEWAY, "hostname"), [""; 0]);
    }
}

#[test]
fn only_the_owner_of_a_name_is_protected() {
    for squatted in ["www.pay.example.org", "", "'*.pay.example.org'"] {
        let squatter = site("team-shop/squat", squatted);
        let mut release = Release::install("", &(site("team-pay/www", "www.pay.example.org") + &squatter));
        release.others = squatter;
        assert_eq!(
            listeners(&render(&release.with_live_values().job("")), GATEWAY, "hostname"),
            [""; 0],
            "{squatted}"
        );
    }
}

#[test]
fn a_name_stays_its_tenants_own_when_the_change_gives_it_to_the_parent() {
    let (shop, isolated) = (three_sites(), "tenantgate.isolation=true");
    let moved = "tenantgate.tenants.team-shop.host=store.pay.example.org";
    assert_one(&Release::install("", &shop).with_live_values().detached(moved), &["team-shop/shop"]);
    assert_one(
        &Release::install(isolated, &shop).detached(&format!("{isolated},{moved}")),
        &["team-shop/shop"],
    );
}

#[test]
fn the_live_objects_tell_whose_name_it_was_when_the_earlier_values_are_unknown() {
    let moved = "tenantgate.tenants.team-shop.host=store.pay.example.org";
    let labelled = namespace("team-shop", "namespace.cozystack.io/host: shop.pay.example.org");
    assert_one(&Release::install("", &(three_sites() + &labelled)).detached(moved), &["team-shop/shop"]);
    let deep = site("team-shop/api", "api.shop.pay.example.org");
    assert_one(&Release::install(DNS01, &deep).detached(&format!("{DNS01},{moved}")), &["team-shop/api"]);

    // The old names now lie in the domain of a tenant with another Gateway.
    let root = "tenantgate.tenants.team-root.host=example.org,tenantgate.tenants.team-root.gateway=true,\
        tenantgate.tenants.team-pay.parent=team-root";
    let all_moved = "tenantgate.tenants.team-pay.host=pay.example.net,tenantgate.tenants.team-shop.host=shop.pay.example.net";
    assert_eq!(Release::install(root, &three_sites()).detached(&format!("{root},{all_moved}")).len(), 3);
}

#[test]
fn a_catch_all_route_keeps_the_listener_of_a_deleted_route() {
    for (namespace, name) in [("team-shop", "a.shop.pay.example.org"), ("team-pay", "a.pay.example.org")] {
        let catch_all = site(&format!("{namespace}/rest"), "");
        let mut release =
            Release::install("", &(site(&format!("{namespace}/a"), name) + &catch_all)).with_live_values();
        release.others = catch_all;
        assert_eq!(listeners(&release.upgrade("").manifests, GATEWAY, "hostname"), [name]);
        release.others.clear();
        assert_eq!(listeners(&release.upgrade("").manifests, GATEWAY, "hostname"), [""; 0]);
    }
    // The operator is told when a name that was only declared is taken off the list.
    let declared = "tenantgate.tenants.team-pay.hostnames={a.pay.example.org}";
    assert_one(&Release::install(declared, &site("team-pay/rest", "")).detached(""), &["a.pay.example.org"]);
}

#[test]
fn a_challenge_earns_nothing_and_is_not_protected() {
    let path = "rules: [{matches: [{path: {type: Exact, value: /.well-known/acme-challenge/x}}]}], hostnames";
    for challenge in [
        team_route(
            "team-pay/solver, labels: {acme.cert-manager.io/http01-solver: 'true'}",
            "old.pay.example.org",
        ),
        team_route("team-pay/solver, ownerReferences: [{kind: Challenge, name: c}]", "old.pay.example.org"),
        team_route("team-pay/solver", "old.pay.example.org").replace("hostnames", path),
    ] {
        let mut release = Release::install("", &(site("team-pay/old", "old.pay.example.org") + &challenge));
        release.others = challenge;
        let rendered = release.upgrade("");
        assert!(!rendered.manifests.contains("kind: Certificate"));
        assert_eq!(codes(&rendered.warnings), ["listener-dropped", "no-hostnames"]);
    }
}

#[test]
fn a_tenant_that_breaks_its_own_route_does_not_stop_the_gateway() {
    let release = Release::install(DNS01, &three_sites());
    let broken = site("team-shop/shop", "shop.pay.example.org").replace("443", "444");
    let job = release
        .without_carrier(DNS01)
        .input(source("input.yaml", &broken))
        .deny("route-detached".parse().unwrap());
    let refused =
        tenantgate::explain(&job).unwrap().tenants.into_iter().filter(|tenant| tenant.refused.is_some());
    assert_eq!(refused.map(|tenant| tenant.namespace).collect::<Vec<_>>(), ["team-shop"]);
}

#[test]
fn a_hand_written_gateway_is_guarded_without_any_values() {
    let gateway = |hostname| {
        object(
            GATEWAY_API,
            "Gateway",
            GATEWAY,
            &format!("spec: {{gatewayClassName: c, listeners: [{}]}}", https("a", hostname)),
        )
    };
    let live = gateway("*.example.org") + &site("team-pay/www", "www.example.org");
    let job = |hostname| {
        Job::new().input(source("input.yaml", &gateway(hostname))).state(source("state.yaml", &live))
    };
    assert_eq!(codes(&findings(&job("www.example.org"))), [""; 0]);
    assert_one(&messages(&job("*.example.net"), "route-detached"), &["www.example.org"]);
}

#[test]
fn a_tenants_certificate_neither_fails_the_upgrade_nor_changes_what_is_protected() {
    let certificate =
        |name: &str, spec: &str| object(CERT_MANAGER, "Certificate", &format!("team-pay/{name}"), spec);
    let mut release = Release::install("", "");
    release.others = site("team-pay/www", "www.pay.example.org") + &certificate("web-www-f747903a-tls", "");
    let rendered = release.upgrade("");
    assert!(
        !rendered.manifests.contains("kind: Certificate")
            && codes(&rendered.warnings).contains(&"hostname-unpublished")
    );

    // A name that is served on the old mode's listener is not given up in silence.
    let home = site("team-pay/home", "pay.example.org") + &certificate("web-pay-2b71a387-tls", "");
    assert_one(&Release::install(DNS01, &home).detached(""), &["team-pay/home"]);

    let rival = certificate("rival", "spec: {secretName: web-gateway-tls, dnsNames: [a.b.pay.example.org]}");
    assert_eq!(Release::install(DNS01, &(site("team-pay/rest", "") + &rival)).detached(DNS01), [""; 0]);
}
