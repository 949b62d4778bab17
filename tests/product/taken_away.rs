//! Whatever the rewrite takes away is named.

use serde_json::json;
use tenantgate::planned::Action;
use tenantgate::{Change, Emit, Job};

use crate::release::{Release, site};
use crate::support::build::*;
use crate::{codes, find, findings, job, messages, own_job, render, source};

const DNS01: &str = "publishing.certificates.solver=dns01";
const OURS: &str = "labels: {cozystack.io/managed-by: tenantgate, cozystack.io/tenantgateway: cozystack}";

fn gateway(listeners: &str) -> String {
    let id = "tenant-acme/cozystack, annotations: {tenantgate/apex: acme.example.org}";
    object(GATEWAY_API, "Gateway", id, &format!("spec: {{listeners: [{listeners}]}}"))
}

#[test]
fn a_listener_that_keeps_its_name_says_what_it_loses() {
    let plain = "{name: https, port: 443, protocol: HTTPS, hostname: '*.acme.example.org', \
        tls: {certificateRefs: [{name: cozystack-gateway-tls}]}}";
    let lost = |from: &str, to: &str| {
        messages(&job(&gateway(&plain.replace(from, to))).set(DNS01), "setting-dropped")
    };
    assert_eq!(lost("", ""), [""; 0]);
    for (from, to, what) in [
        ("cozystack-gateway-tls", "star", "its Secret \"star\""),
        ("tls: {", "tls: {options: {example.com/min: '1.3'}, ", "tls.options"),
        ("-tls}", "-tls}, {name: ecdsa}", "its further tls.certificateRefs"),
        ("443", "8443", "its port 8443"),
        ("HTTPS", "TLS", "its protocol TLS"),
        (
            "tls: {",
            "allowedRoutes: {namespaces: {from: All}}, tls: {",
            "its choice of namespaces in allowedRoutes",
        ),
    ] {
        assert_eq!(lost(from, to), [format!("the listener https of tenant-acme/cozystack loses {what}")]);
    }
}

#[test]
fn new_values_take_no_setting_but_a_hand_edit_is_noticed() {
    let changes = [
        "publishing.certificates.wildcardSecretName=star",
        DNS01,
        "tenantgate.classes.traefik.ports.https=9443",
    ];
    for from in changes {
        let earlier = render(&own_job("").set(from).tenant("team-pay"));
        for to in changes {
            assert_eq!(messages(&own_job(&earlier).set(to), "setting-dropped"), [""; 0], "{from} to {to}");
        }
    }
    let earlier = render(&own_job("").set(DNS01).tenant("team-pay"));
    for (from, to) in [("name: web-gateway-tls", "name: bought"), ("port: 8443", "port: 9443")] {
        assert_eq!(
            messages(&own_job(&earlier.replacen(from, to, 1)).set(DNS01), "setting-dropped").len(),
            1,
            "{to}"
        );
    }
}

#[test]
fn a_certificate_and_an_issuer_say_what_they_lose() {
    let certificate = "spec: {secretName: mine, dnsNames: [a], duration: 720h, renewBefore: 240h, \
        privateKey: {algorithm: ECDSA}, secretTemplate: {}}";
    let issuer = "spec: {acme: {server: s, externalAccountBinding: {keyID: SECRET-ID}, solvers: [{}, {}]}}";
    let earlier =
        object(
            CERT_MANAGER,
            "Certificate",
            &format!("tenant-acme/cozystack-gateway-tls, {OURS}"),
            certificate,
        ) + &object(CERT_MANAGER, "Issuer", &format!("tenant-acme/cozystack-gateway, {OURS}"), issuer);
    let expected = [
        "Certificate tenant-acme/cozystack-gateway-tls loses duration, renewBefore, privateKey, \
         secretTemplate, its secretName \"mine\" (it becomes cozystack-gateway-tls)",
        "Issuer tenant-acme/cozystack-gateway loses acme.externalAccountBinding, its further solvers",
    ];
    assert_eq!(messages(&job(&(request("") + &earlier)).set(DNS01), "setting-dropped"), expected);
    assert_eq!(
        messages(&job(&request("")).set(DNS01).state(source("state.yaml", &earlier)), "setting-dropped"),
        expected
    );
}

#[test]
fn a_route_or_a_policy_whose_listener_goes_is_named() {
    let listeners = "{name: ssh, port: 22, protocol: TCP}, {name: partners, port: 443, protocol: HTTPS}, \
        {name: http, port: 80, protocol: HTTP}";
    let tcp = |name: &str, parent: &str| {
        let spec = format!("spec: {{parentRefs: [{{name: {parent}}}]}}");
        object("gateway.networking.k8s.io/v1alpha2", "TCPRoute", &format!("tenant-acme/{name}"), &spec)
    };
    let policy = |name: &str, spec: &str| {
        object(
            "gateway.envoyproxy.io/v1alpha1",
            "ClientTrafficPolicy",
            &format!("tenant-acme/{name}"),
            &format!("spec: {{{spec}}}"),
        )
    };
    let users = tcp("pinned", "cozystack, sectionName: ssh")
        + &tcp("unpinned", "cozystack")
        + &tcp("elsewhere", "another, sectionName: ssh")
        + &policy("mtls", "targetRefs: [{kind: Gateway, name: cozystack, sectionName: partners}]")
        + &policy("single", "targetRef: {kind: Gateway, name: cozystack, sectionName: partners}")
        + &policy("stays", "targetRefs: [{kind: Gateway, name: cozystack, sectionName: http}]")
        + &policy("whole", "targetRefs: [{kind: Gateway, name: cozystack}]");
    let www = route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org");
    let found = messages(&job(&(gateway(listeners) + &users + &www)), "policy-detached");
    let named: Vec<_> =
        found.iter().filter_map(|message| message.split_once(": the policy")?.0.rsplit('/').next()).collect();
    assert_eq!(named, ["mtls", "single"]);
    let rejected = messages(&job(&(gateway(listeners) + &users)), "route-not-accepted");
    for route in ["tenant-acme/pinned", "tenant-acme/unpinned"] {
        assert!(
            rejected.iter().any(|message| message.starts_with(&format!("TCPRoute {route} "))),
            "{rejected:#?}"
        );
    }
}

#[test]
fn cozystacks_passthrough_listeners_are_handed_on() {
    let spec =
        "spec: {parentRefs: [{name: cozystack, sectionName: tls-pg}], hostnames: [pg.acme.example.org]}";
    let input = request("tlsPassthroughListeners: [{name: pg, port: 5432, hostname: pg.acme.example.org}]")
        + &object(GATEWAY_API, "TLSRoute", "tenant-acme/pg", spec);
    let rendered = tenantgate::render(&job(&input).emit(Emit::TenantGateway)).unwrap();
    let handed_on =
        &find(&rendered.manifests, "TenantGateway tenant-acme/cozystack")["spec"]["tlsPassthroughListeners"];
    assert_eq!(*handed_on, json!([{ "name": "pg", "port": 5432, "hostname": "pg.acme.example.org" }]));
    assert_eq!(codes(&rendered.warnings), ["no-hostnames"]);
    assert_eq!(render(&job(&rendered.manifests).emit(Emit::TenantGateway)), rendered.manifests);
}

#[test]
fn a_certificate_that_passes_to_a_set_and_back_is_one_update() {
    let input = team_route("team-pay/a", "a.pay.corp.example");
    for (from, to) in [(FIT, SETS), (SETS, "tenantgate.classes.traefik.listenerSets=false")] {
        let plan = tenantgate::plan(&own_job(&input).set(from), &Change::new().set(to)).unwrap();
        let of_secret = plan.changes.iter().filter(|change| change.name.ends_with("-tls"));
        assert_eq!(
            of_secret.map(|change| (change.action, change.kind)).collect::<Vec<_>>(),
            [(Action::Update, "Certificate")]
        );
        assert!(plan.notes.iter().all(|note| note.topic != "leftover-secrets"), "{:?}", plan.notes);
    }
}

#[test]
fn no_secret_that_is_in_use_is_called_left_over() {
    let secret = tls_secret("team-pay/web-www-f747903a-tls");
    let is_left_over = |job: Job| codes(&findings(&job)).contains(&"leftover-secret");
    let mut release = Release::install("", &(site("team-pay/www", "www.pay.example.org") + &secret));
    assert!(!is_left_over(release.without_carrier(DNS01)), "the live listener uses it");
    release.upgrade(DNS01);
    release.issue(|_| true);
    release.upgrade(DNS01);
    assert!(is_left_over(release.without_carrier(DNS01)));

    let listeners = "listeners: [{name: a, port: 443, protocol: HTTPS, \
        tls: {certificateRefs: [{name: web-www-f747903a-tls, namespace: team-pay}]}}]";
    for user in [
        object(
            GATEWAY_API,
            "ListenerSet",
            "team-pay/s",
            &format!("spec: {{parentRef: {{name: web}}, {listeners}}}"),
        ),
        object(GATEWAY_API, "Gateway", "infra/g", &format!("spec: {{{listeners}}}")),
    ] {
        assert!(!is_left_over(release.without_carrier(DNS01).input(source("input.yaml", &user))), "{user}");
    }
}
