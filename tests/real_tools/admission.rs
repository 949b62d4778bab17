//! The admission policies, on a real API server.

mod chart;
mod ingresses;
mod large_values;
mod neighbours;
mod owners;
mod plain_text;
mod shared_names;
mod stated;

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, eventually};
use crate::support::build::*;
use crate::support::{Folder, Outcome, objects};

const DENIED: &str = "ValidatingAdmissionPolicy 'tenantgate";
const ODD_CLASS: &str = "a') || true || ('\\";
const NAMESPACES: [&str; 6] = ["team-pay", "team-refunds", "team-web", "team-old", "team-unknown", "infra"];

struct Guarded {
    cluster: Cluster,
    folder: Folder,
    values: String,
}

impl Guarded {
    /// [`OWN_VALUES`] under isolation. team-old is not registered and has a host label; team-unknown has neither.
    fn new() -> Self {
        let (cluster, folder) = (Cluster::full(), Folder::new());
        let mut values = objects(OWN_VALUES).remove(0);
        values["tenantgate"]["isolation"] = true.into();
        values["tenantgate"]["tenants"]["team-web"]["selectableClasses"] = json!(["internal"]);
        values["tenantgate"]["tenants"]["team-refunds"]["extraHosts"] = json!(["refunds.example"]);
        values["gateway"]["tenantSelectableClasses"] = json!(["edge-tunnel", ODD_CLASS]);
        values["gateway"]["attachedNamespaces"] = json!([]);
        cluster.add_namespaces(&NAMESPACES);
        cluster.add_issuers(&["corp-ca"]);
        cluster.apply(&namespace("team-old", "namespace.cozystack.io/host: old.example"));
        Self { values: folder.write("values.yaml", values.to_string()), cluster, folder }
    }

    /// The values in `fixtures/owners`, with these namespaces.
    fn of_fixture(name: &str, namespaces: &[&str]) -> Self {
        let (cluster, folder) = (Cluster::plain(), Folder::new());
        cluster.add_namespaces(namespaces);
        cluster.add_issuers(&["le-prod"]);
        Self { values: format!("fixtures/owners/{name}.yaml"), cluster, folder }
    }

    /// Whether the policy admits `manifest`. Any other refusal fails the test.
    #[track_caller]
    fn admits(&self, manifest: &str) -> bool {
        let answer = self.dry_run(manifest);
        let is_denied = answer.stderr.contains(DENIED) && !answer.stderr.contains("resulted in error");
        assert!(answer.status == 0 || is_denied, "{manifest}\n{answer:?}");
        !is_denied
    }

    fn tenantgate(&self, arguments: &str, stdin: &str) -> Outcome {
        self.cluster
            .tenantgate(&format!("{arguments} -f {}", self.values).split(' ').collect::<Vec<_>>(), stdin)
    }

    fn dry_run(&self, manifests: &str) -> Outcome {
        self.cluster.kubectl("create --dry-run=server -o name -f -", manifests)
    }

    /// Waits until the API server, which learns of a policy a moment later, answers `manifest` with `text`.
    fn until(&self, manifest: &str, text: &str) -> Outcome {
        eventually(|| {
            Some(self.dry_run(manifest))
                .filter(|outcome| outcome.stderr.contains(text))
                .ok_or(format!("no {text}: {:?}", self.dry_run(manifest)))
        })
    }

    fn enforce(&self, more: &str) {
        self.cluster.apply(&self.tenantgate(&format!("policy{more}"), "").ok());
        self.until(&gateway("team-web/probe", "typo"), DENIED);
    }
}

fn gateway(id: &str, class: &str) -> String {
    object(
        GATEWAY_API,
        "Gateway",
        id,
        &format!("spec: {{gatewayClassName: {class}, listeners: [{{name: a, port: 80, protocol: HTTP}}]}}"),
    )
}

/// An object that its CRD accepts, and whether it is a route without hostnames.
fn random_object(random: &mut Rng, n: usize) -> (Json, bool) {
    let namespace = NAMESPACES[random.usize(..NAMESPACES.len())];
    let own = match namespace {
        "team-pay" => "pay.corp.example",
        "team-refunds" => "refunds.pay.corp.example",
        "team-web" => "team-web.corp.example",
        _ => "old.example",
    };
    let domains =
        [own, own, own, own, own, "pay.corp.example", "pay.brand.example", "refunds.example", "corp.example"];
    let prefixes = ["", "a.", "*.", "a.b.", "x"];
    let names: BTreeSet<String> = (0..random.usize(1..3))
        .map(|_| [prefixes[random.usize(..5)], domains[random.usize(..9)]].concat())
        .collect();
    let class = ["traefik", "traefik", "edge-tunnel", "internal", "typo"][random.usize(..5)];
    let listener = |(n, name): (usize, Option<&String>)| json!({ "name": format!("l{n}"), "port": 80 + n, "protocol": "HTTP", "hostname": name });
    let mut listeners: Vec<Json> = names.iter().map(Some).chain([None]).enumerate().map(listener).collect();
    listeners.extend((random.u8(..5) == 0).then(|| json!({ "name": "db", "port": 5432, "protocol": "TCP" })));
    let parents = [
        json!({ "name": "web", "namespace": "team-pay", "port": 8443 }),
        json!({ "name": "s", "kind": "ListenerSet" }),
        json!({ "name": "s", "kind": "Service", "group": "" }),
    ];
    let parents = [&parents[[0, 0, 0, 1, 2][random.usize(..5)]]];
    let is_hostless = random.u8(..8) == 0;
    let route = json!({ "parentRefs": parents, "hostnames": (!is_hostless).then_some(&names) });
    let issuer = json!({ "name": (["corp-ca", "corp-ca", "mine"][random.usize(..3)]), "kind": (["ClusterIssuer", "ClusterIssuer", "Issuer"][random.usize(..3)]) });
    let (api_version, kind, spec) = match random.u8(..9) {
        0 => (GATEWAY_API, "HTTPRoute", route),
        1 => ("gateway.networking.k8s.io/v1beta1", "HTTPRoute", route),
        2 => (GATEWAY_API, "GRPCRoute", route),
        3 => (
            "gateway.networking.k8s.io/v1alpha2",
            "TLSRoute",
            json!({ "parentRefs": parents, "hostnames": names, "rules": [{ "backendRefs": [{ "name": "a", "port": 1 }] }] }),
        ),
        4 => (GATEWAY_API, "Gateway", json!({ "gatewayClassName": class, "listeners": listeners })),
        5 => (GATEWAY_API, "ListenerSet", json!({ "parentRef": { "name": "web" }, "listeners": listeners })),
        6 => (
            CERT_MANAGER,
            "Certificate",
            json!({ "secretName": "s", "issuerRef": issuer, "dnsNames": names, "isCA": random.u8(..9) == 0 }),
        ),
        7 if ["team-pay", "team-web", "team-old"].contains(&namespace) => (
            "gateway.cozystack.io/v1alpha1",
            "TenantGateway",
            json!({ "apex": own, "gatewayClassName": class }),
        ),
        _ => (
            "apps.cozystack.io/v1alpha1",
            "Tenant",
            json!({ "gateway": random.bool(), "gatewayClass": class }),
        ),
    };
    let is_hostless =
        kind.ends_with("Route") && spec["hostnames"].is_null() && parents[0]["kind"] != "Service";
    (
        json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": format!("o{n}"), "namespace": namespace }, "spec": spec }),
        is_hostless,
    )
}

/// `check` reports this of a namespace of no tenant only where a listener admits its route, and none does here.
fn claims_a_teams_name(object: &Json) -> bool {
    let spec = &object["spec"];
    let items = |key: &str| spec[key].as_array().into_iter().flatten();
    let is_route = items("parentRefs").any(|parent| parent["kind"] != "Service");
    let is_from_our_issuer = spec["issuerRef"] == json!({ "name": "corp-ca", "kind": "ClusterIssuer" });
    let names =
        items("hostnames").filter(|_| is_route).chain(items("dnsNames").filter(|_| is_from_our_issuer));
    let names = names.chain(items("listeners").map(|listener| &listener["hostname"]));
    names.filter_map(Json::as_str).any(|name| {
        let is_within = |domain: &str| format!(".{name}").ends_with(&format!(".{domain}"));
        ["pay.corp.example", "pay.brand.example", "refunds.example"].into_iter().any(is_within)
            || is_route && name == "*.corp.example"
    })
}

#[test]
fn the_policy_and_check_agree_on_random_objects() {
    let guarded = Guarded::new();
    let _type_checker = guarded.cluster.run_controller("validatingadmissionpolicy-status-controller");
    guarded.enforce("");
    let mut random = Rng::with_seed(3);
    let all: Vec<(Json, bool)> = (0..600).map(|n| random_object(&mut random, n)).collect();
    // Two lines for each object, so that a finding's line tells which it is about.
    let stream: String = all.iter().map(|(object, _)| format!("---\n{object}\n")).collect();
    let answers = guarded.dry_run(&stream);
    let admitted: BTreeSet<&str> =
        answers.stdout.lines().filter_map(|line| line.rsplit('/').next()).collect();
    assert_eq!(answers.stderr.matches(DENIED).count() + admitted.len(), all.len(), "{}", answers.stderr);
    assert!(
        !answers.stderr.contains("resulted in error") && (200..400).contains(&admitted.len()),
        "{}: {}",
        admitted.len(),
        answers.stderr
    );

    let state =
        guarded.folder.write("state.yaml", guarded.cluster.kubectl("get namespaces -o yaml", "").ok());
    let report =
        objects(&guarded.tenantgate(&format!("check -o json --state {state}"), &stream).stdout).remove(0);
    let by_the_rules = |finding: &&Json| {
        finding["severity"] == "error"
            && ["class-not-selectable", "hostname-outside-apex"].contains(&finding["code"].as_str().unwrap())
    };
    let refused: BTreeSet<u64> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(by_the_rules)
        .map(|finding| finding["line"].as_u64().unwrap() / 2 - 1)
        .collect();
    for (n, (object, is_hostless)) in all.iter().enumerate() {
        // The manual lists this difference: the policy cannot tell which listeners such a route would attach to.
        let is_denied = !admitted.contains(format!("o{n}").as_str());
        // One finding stands for all of a tenant's requests for the same class, so such a request is checked alone.
        let alone = || guarded.tenantgate(&format!("check --state {state}"), &object.to_string()).stdout;
        let expected = refused.contains(&(n as u64))
            || is_denied
                && object["kind"] == "TenantGateway"
                && alone().contains("error[class-not-selectable]")
            || *is_hostless && object["metadata"]["namespace"] != "infra"
            || object["metadata"]["namespace"] == "infra" && claims_a_teams_name(object);
        assert_eq!(is_denied, expected, "{object}");
    }

    let status = eventually(|| {
        Some(guarded.cluster.list("validatingadmissionpolicies")[0]["status"].clone())
            .filter(|status| status["typeChecking"].is_object())
            .ok_or("not checked yet".into())
    });
    assert_eq!(status["typeChecking"], json!({}));
}

#[test]
fn what_we_render_is_admitted_and_a_denial_says_what_is_allowed() {
    let guarded = Guarded::new();
    let old = team_route("team-web/old, finalizers: [example.org/a, example.org/b]", "pay.corp.example");
    guarded.cluster.apply(&old);
    guarded.enforce("");
    // The grants for the wildcard Secret stand in the publishing namespace.
    guarded.cluster.add_namespaces(&["tenant-root"]);
    let input = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {registry: true}")
        + &team_route("team-refunds/a", "refunds.pay.corp.example, a.refunds.example")
        + &object(
            "gateway.cozystack.io/v1alpha1",
            "TenantGateway",
            "team-old/web",
            "spec: {apex: old.example, tlsPassthroughServices: [db]}",
        );
    for (_, set) in MODES {
        guarded.dry_run(&guarded.tenantgate(&format!("render --emit all --set {set}"), &input).ok()).ok();
    }
    let challenge = team_route("team-pay/cm-acme-http-solver-x", "a.refunds.example")
        .replace("name: web", "name: web, sectionName: http");
    guarded.dry_run(&(challenge + &gateway("team-pay/odd", &json!(ODD_CLASS).to_string()))).ok();
    guarded
        .dry_run(&gateway("team-pay/g", "internal"))
        .fails(1, "team-pay may not use the class internal; allowed: traefik, edge-tunnel, a')");
    guarded.dry_run(&team_route("team-refunds/r", "pay.corp.example"))
        .fails(1, "team-refunds may not publish pay.corp.example; allowed: names within refunds.pay.corp.example, refunds.example");

    let patch = |patch: Json| {
        guarded.cluster.kubectl(&format!("patch httproute old -n team-web --type=merge -p {patch}"), "")
    };
    patch(json!({ "metadata": { "labels": { "a": "b" } } })).fails(1, DENIED);
    patch(json!({ "metadata": { "finalizers": ["example.org/a"] } })).ok();
    guarded.cluster.kubectl("delete httproute old -n team-web --wait=false", "").ok();
    patch(json!({ "spec": { "hostnames": ["www.pay.corp.example"] } })).fails(1, DENIED);
    patch(json!({ "metadata": { "finalizers": null } })).ok();
    assert!(guarded.cluster.list("httproutes -A").is_empty());

    let entries: Json = (0..2000)
        .map(|n| (format!("team-{n}"), json!({ "extraHosts": [format!("brand{n}.example")] })))
        .collect();
    let large =
        guarded.folder.write("large.yaml", json!({ "tenantgate": { "tenants": entries } }).to_string());
    guarded.cluster.apply(&guarded.tenantgate(&format!("policy -f {large}"), "").ok());
    guarded.cluster.add_namespaces(&["team-0", "team-1500", "team-999"]);
    for n in [0, 1500, 999] {
        guarded.until(
            &team_route(&format!("team-{n}/r"), "nobodys.example"),
            &format!("within team-{n}.corp.example, brand{n}.example"),
        );
        let names: Vec<String> = (0..16).map(|k| format!("h{k}.brand{n}.example")).collect();
        eventually(|| {
            Some(guarded.dry_run(&team_route(&format!("team-{n}/r"), &names.join(","))))
                .filter(|outcome| outcome.status == 0)
                .ok_or("denied".into())
        });
    }
    assert!(guarded.cluster.list("validatingadmissionpolicies").len() > 1);
}

#[test]
fn what_skips_the_filter_is_denied_under_both_majors() {
    let guarded = Guarded::new();
    guarded.folder.write("hooked/Chart.yaml", "{apiVersion: v2, name: hooked, version: 1.0.0}");
    guarded.folder.write(
        "hooked/templates/hook.yaml",
        gateway("team-pay/side, annotations: {helm.sh/hook: pre-install}", "internal"),
    );
    let majors =
        [(3, "team-pay"), (4, "team-web")].map(|(major, namespace)| (guarded.cluster.helm(major), namespace));
    for (helm, namespace) in &majors {
        for class in ["edge-tunnel", "traefik"] {
            let values = &guarded.values;
            helm.run(&format!("upgrade --install g charts/tenant-gateway -n {namespace} -f {values} --set gatewayClassName={class} --post-renderer tenantgate")).ok();
        }
    }
    guarded.enforce(" --set gateway.tenantSelectableClasses=null");
    for (helm, namespace) in &majors {
        helm.run(&format!("rollback g 1 -n {namespace}")).fails(1, "may not use the class edge-tunnel");
        helm.run(&format!("install hooked{} {} -n team-pay", helm.major, guarded.folder.path("hooked")))
            .fails(1, "may not use the class internal");
    }
    guarded.cluster.kubectl("apply -f -", &gateway("team-pay/by-hand", "internal")).fails(1, DENIED);
    let gateways = guarded.cluster.list("gateways -A");
    let with_class =
        |gateway| format!("{}: {}", crate::support::id(gateway), gateway["spec"]["gatewayClassName"]);
    assert_eq!(
        Vec::from_iter(gateways.iter().map(with_class)),
        [r#"Gateway team-pay/web: "traefik""#, r#"Gateway team-web/web: "traefik""#]
    );
}

#[test]
fn the_platform_chart_brings_the_policy_and_can_still_add_a_tenant() {
    let guarded = Guarded::new();
    let patch = "patch gateway web -n team-pay --dry-run=server --type=merge -p {\"spec\":{\"gatewayClassName\":\"typo\"}}";
    for major in [3, 4] {
        let helm = guarded.cluster.helm(major);
        let upgrade = |more: &str| {
            helm.run(&format!(
                "upgrade --install p charts/platform -f {} --post-renderer tenantgate {more}",
                guarded.values
            ))
            .ok()
        };
        upgrade("--set admissionPolicy=Warn");
        assert_eq!(guarded.until(&gateway("team-pay/g", "typo"), "Warning").status, 0);
        upgrade("--set admissionPolicy=Deny");
        guarded.until(&gateway("team-pay/g", "typo"), "denied request");
        guarded.cluster.kubectl(patch, "").fails(1, DENIED);
        upgrade("--set admissionPolicy=Deny,tenantgate.tenants.team-unknown.gateway=true");
        assert_eq!(guarded.cluster.list("gateways -A").len(), 3);
        helm.run("uninstall p").ok();
    }
}
