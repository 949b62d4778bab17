//! Nothing that is live goes in silence.

use serde_json::json;
use tenantgate::Change;

use crate::support::build::*;
use crate::support::{Folder, repository};
use crate::{codes, find, findings, job, listeners, messages, render, source, with_state, with_values};

const ACME: &str = "tenant-acme/cozystack";

fn acme() -> String {
    tenant("tenant-root/acme, annotations: {tenantgate/hostnames: www.acme.example.org}", "gateway: true")
}

fn shop(spec: &str) -> String {
    tenant("tenant-acme/shop, annotations: {tenantgate/hostnames: shop.acme.example.org}", spec)
}

#[test]
fn an_empty_state_is_refused_in_every_command() {
    let folder = Folder::new();
    for content in ["", "# nothing\n---\n"] {
        let state = folder.write("state.yaml", content);
        for command in ["render", "check", "explain", "flux"] {
            with_values(&[command, "--state", &state], acme()).fails(2, "this state holds no object");
        }
    }
    with_values(&["--state", &folder.write("state.yaml", "{apiVersion: v1, kind: List, items: []}")], acme())
        .ok();
}

#[test]
fn a_snapshot_that_is_cut_anywhere_is_refused() {
    let whole = std::fs::read_to_string(repository("fixtures/snapshot.yaml")).unwrap();
    assert!(render(&with_state(&acme(), &whole)).contains("hostname: app.acme.example.org"));
    for end in 0..whole.trim_end().len() {
        let error = tenantgate::render(&with_state(&acme(), &whole[..end])).unwrap_err();
        assert!(matches!(error, tenantgate::Error::Unreadable { .. }), "{}: {error}", &whole[..end]);
    }
}

#[test]
fn a_refused_child_holds_back_the_gateway_that_serves_it() {
    let folder = Folder::new();
    let to_folder = |input: String| with_values(&["--output-dir", &folder.path("out")], input);
    let other = tenant("tenant-root/other", "gateway: true");
    to_folder(acme() + &shop("")).ok();
    let before = folder.read("out/tenant-acme.yaml");
    for (spec, code) in [
        ("host: shop_acme.example.org", "invalid-name"),
        ("gateway: 'no'", "invalid-value"),
        ("gateway: true, gatewayClass: internal", "class-not-selectable"),
    ] {
        to_folder(acme() + &shop(spec) + &other).fails(1, code);
        assert_eq!(folder.read("out/tenant-acme.yaml"), before, "{spec}");
        assert!(folder.read("out/tenant-other.yaml").contains("kind: Gateway"));
    }
    with_values(&["--tenant", "tenant-acme"], acme() + &shop("host: shop_acme.example.org"))
        .fails(1, "invalid-name");

    // A Gateway that never served the child has nothing to lose.
    let retiring = |name, input| with_values(&["--output-dir", &folder.path("out"), "--retire", name], input);
    retiring("shop.acme.example.org", acme()).ok();
    retiring(
        "www.acme.example.org",
        acme().replace("www", "web") + &shop("gateway: true, gatewayClass: internal"),
    )
    .fails(1, "class-not-selectable");
    assert!(folder.read("out/tenant-acme.yaml").contains("web.acme"));
}

#[test]
fn a_broken_child_in_the_state_keeps_its_listeners_and_is_reported() {
    let rendered = tenantgate::render(&with_state(&acme(), &shop("host: shop_acme.example.org"))).unwrap();
    assert_eq!(
        listeners(&rendered.manifests, ACME, "hostname"),
        ["shop.acme.example.org", "www.acme.example.org"]
    );
    assert_eq!(codes(&rendered.warnings), ["hostname-unpublished"]);
}

#[test]
fn labels_that_the_release_left_behind_do_not_stand_in_for_a_parent() {
    let labels = "namespace.cozystack.io/gateway: tenant-acme, namespace.cozystack.io/host: acme.example.org";
    let rendered = |release: &str| {
        let of_release = format!(
            "annotations: {{meta.helm.sh/release-name: {release}, meta.helm.sh/release-namespace: ops}}"
        );
        let state = namespace(&format!("tenant-acme, {of_release}"), labels);
        let carrier =
            object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {release: platform, namespace: ops}");
        tenantgate::render(&with_state(
            &(carrier + &tenant("tenant-root/root", "gateway: true") + &shop("")),
            &state,
        ))
    };
    assert!(rendered("platform").unwrap_err().to_string().contains("error[apex-missing]"));
    assert!(rendered("another").is_ok());
}

#[test]
fn a_folder_is_not_emptied_by_input_without_tenants_and_each_removal_is_named() {
    let folder = Folder::new();
    let to_folder =
        |input: String| with_values(&["--output-dir", &folder.path("out"), "--retire", "*"], input);
    to_folder(acme() + &tenant("tenant-root/beta", "gateway: true")).ok();
    to_folder(object("v1", "ConfigMap", "c", "")).fails(2, "the input holds no tenant");
    folder.write("out/.tenantgate-abc123.partial", "half");
    let outcome = to_folder(acme());
    assert!(outcome.stderr.contains("tenant-beta.yaml: its tenant has no Gateway"), "{outcome:?}");
    assert_eq!(std::fs::read_dir(folder.path("out")).unwrap().count(), 1);
}

#[test]
fn a_listener_that_goes_is_reported_unless_the_mode_explains_it() {
    let by_hand = object(
        GATEWAY_API,
        "Gateway",
        "tenant-acme/cozystack, annotations: {tenantgate/apex: acme.example.org}",
        "spec: {listeners: [{name: http}, {name: db, port: 5432, protocol: TCP}]}",
    );
    let edited = render(&job(&acme())).replace("  listeners:\n", "  listeners:\n  - {name: db}\n");
    for (_, set) in MODES {
        for input in [&by_hand, &edited] {
            let dropped = messages(&job(input).set(set), "listener-dropped");
            assert!(dropped.len() == 1 && dropped[0].ends_with(": db (any hostname)"), "{dropped:?}");
        }
    }
    let wildcards = render(&job(&acme()).set(MODES[3].1).tenant("tenant-acme"));
    let moved = with_state(&tenant("tenant-root/acme", "gateway: true, host: new.example"), &wildcards);
    assert!(messages(&moved.set(MODES[3].1), "listener-dropped")[0].contains("https (*.acme.example.org)"));
}

#[test]
fn a_namespace_that_is_no_longer_attached_is_revoked() {
    let root = tenant("tenant-root/root, annotations: {tenantgate/attach-by: name}", "gateway: true");
    let input = root + &namespace("tools", "") + &route("tools/ci", "tenant-root", "ci.example.org");
    let (attached, detached) = ("gateway.attachedNamespaces={tools}", "gateway.attachedNamespaces=");
    let first = render(&job(&input).set(attached));
    assert!(first.contains("kind: Certificate") && first.contains("- tools\n"));
    let second = render(&job(&first).set(detached));
    assert!(!second.contains("kind: Certificate") && !second.contains("- tools\n"), "{second}");
    assert_eq!(find(&second, "Namespace /tools")["metadata"]["labels"], json!({}));
    let plan = tenantgate::plan(&job(&first).set(attached), &Change::new().set(detached)).unwrap();
    assert_eq!(plan.changes[0].why, "namespace.cozystack.io/gateway is removed");
    assert!(plan.changes.iter().any(|change| change.kind == "Certificate"));
}

#[test]
fn a_namespace_with_only_the_gateway_label_gets_the_host_label() {
    let output =
        render(&job(&(acme() + &namespace("tenant-acme", "namespace.cozystack.io/gateway: tenant-acme"))));
    assert_eq!(
        find(&output, "Namespace /tenant-acme")["metadata"]["labels"]["namespace.cozystack.io/host"],
        "acme.example.org"
    );
}

#[test]
fn children_belong_to_the_main_gateway() {
    let extra = request("").replace("name: cozystack", "name: extra").replace("apex: ", "apex: x.");
    let output = render(&job(&(acme() + &shop("") + &extra)).set(MODES[3].1));
    assert_eq!(listeners(&output, "tenant-acme/extra", "name"), ["http", "https", "https-apex"]);
    assert!(listeners(&output, ACME, "hostname").contains(&"*.shop.acme.example.org".into()));
}

#[test]
fn every_field_of_a_request_that_has_no_effect_is_reported() {
    let ignored = |input: String, set: &str| messages(&job(&input).set(set), "field-ignored");
    let cloudflare = |name: &str| {
        format!("dns01: {{cloudflare: {{apiTokenSecretRef: {{name: {name}, key: api-token}}}}}}")
    };
    for (input, set, what) in [
        (request("wildcardSecretRef: {name: mine}"), MODES[2].1, "wildcardSecretRef \"mine\""),
        (request("dns01: {provider: route53}"), MODES[3].1, "\"provider\" in dns01"),
        (request(&cloudflare("mine")), MODES[3].1, "\"cloudflare\" in dns01"),
        (request("tlsPassthroughServices: [db]"), MODES[1].1, "the passthrough service \"db\""),
        (request("attachedNamespaces: [cozy-system]"), "", "the attached namespace \"cozy-system\""),
        (request("replicas: 2"), "", "\"replicas\""),
        (acme() + &request("gatewayClassName: envoy"), "", "gatewayClassName \"envoy\""),
        (acme() + &request("").replace("apex: ", "apex: x."), "", "the apex \"x.acme.example.org\""),
        (tenant("tenant-root/acme", "") + &request(""), "", "asks for no Gateway"),
    ] {
        let found = ignored(input, set);
        assert!(found.len() == 1 && found[0].contains(what), "{what}: {found:?}");
    }
    let derived = format!(
        "issuerName: letsencrypt-prod, gatewayClassName: cilium, {}",
        cloudflare("cloudflare-api-token-secret")
    );
    assert_eq!(ignored(acme() + &request(&derived), MODES[3].1), [""; 0]);
}

#[test]
fn a_route_is_reported_where_its_gateway_is_known_not_to_exist() {
    let reported = |input: String, parent: &str| {
        let route =
            route("default/app", parent, "a.example.org").replace("name: cozystack", "name: cozystak");
        findings(&job(&(input + &route)))
            .into_iter()
            .find(|finding| finding.code.name() == "route-not-accepted")
    };
    assert!(reported(acme(), "tenant-acme").unwrap().help.starts_with("did you mean cozystack?"));
    assert!(reported(acme(), "tenant-removed").is_some() && reported(acme(), "infra").is_none());
    assert!(
        reported(acme() + &object(GATEWAY_API, "Gateway", "tenant-acme/cozystak", "spec: {listeners: [{name: a, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]}"), "tenant-acme")
            .is_none()
    );
    let snapshot = object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {listed: [Gateway]}");
    assert!(reported(snapshot, "infra").is_some());
}

#[test]
fn a_route_that_the_api_server_would_refuse_is_refused_in_every_mode() {
    let many: Vec<String> = (0..17).map(|n| format!("h{n}.acme.example.org")).collect();
    for (_, set) in MODES {
        let with = |hostnames: &str| {
            with_values(
                &["--set", set],
                acme() + &route("tenant-acme/r", "tenant-acme, port: 443", hostnames),
            )
        };
        with("WWW.acme.example.org").fails(1, "error[invalid-name]");
        with("www.acme.example.org.").fails(1, "error[invalid-name]");
        with(&many.join(",")).fails(1, "lists 17 hostnames; the limit is 16");
        with(&many[1..].join(",")).ok();
    }
}

#[test]
fn a_hook_is_held_to_the_allowlist_and_never_rewritten() {
    for (api_version, kind, id, spec) in [
        (GATEWAY_API, "Gateway", "tenant-acme/side", "gatewayClassName"),
        (GATEWAY_API, "Gateway", "side", "gatewayClassName"),
        ("gateway.cozystack.io/v1alpha1", "TenantGateway", "tenant-acme/side", "gatewayClassName"),
        ("apps.cozystack.io/v1alpha1", "Tenant", "tenant-root/side", "gateway: true, gatewayClass"),
    ] {
        let hook = |class: &str| {
            object(
                api_version,
                kind,
                &format!("{id}, annotations: {{helm.sh/hook: ''}}"),
                &format!("spec: {{{spec}: {class}}}"),
            )
        };
        with_values(&[], hook("internal")).fails(1, "error[class-not-selectable]");
        assert_eq!(with_values(&[], hook("envoy")).ok(), hook("envoy"));
    }
    let gateway = object(GATEWAY_API, "Gateway", "tenant-acme/side", "spec: {gatewayClassName: internal}");
    assert_eq!(
        codes(&findings(&tenantgate::Job::new().input(source("input", &gateway)))),
        ["values-missing"]
    );
}

#[test]
fn a_route_without_hostnames_is_warned_of_plain_text_too() {
    let warned = |parent: &str| {
        messages(&job(&(acme() + &route("tenant-acme/r", parent, ""))), "plaintext-route").len()
    };
    assert_eq!([warned("tenant-acme"), warned("tenant-acme, port: 443")], [1, 0]);
}
