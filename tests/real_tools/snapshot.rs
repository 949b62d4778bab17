//! `snapshot`, through real kubectl.

use crate::support::ingress::Ingress;
use serde_json::json;

use crate::authority::Authority;
use crate::cluster::{Cluster, eventually};
use crate::requests::routes::port_route_to;
use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, each, id, objects, repository, run};
use crate::tools::{bin, crds, on_terminal};

/// Lets the user `limited` read these resources, and no others.
pub fn grant(cluster: &Cluster, resources: &str) {
    let rbac = "rbac.authorization.k8s.io/v1";
    let role = object(
        rbac,
        "ClusterRole",
        "reader",
        &format!("rules: [{{apiGroups: ['*'], resources: [{resources}], verbs: [get, list]}}]"),
    );
    let binding = "roleRef: {kind: ClusterRole, name: reader}\nsubjects: [{kind: User, name: limited}]";
    cluster.apply(&(role + &object(rbac, "ClusterRoleBinding", "reader", binding)));
}

#[test]
fn a_snapshot_holds_what_is_read_and_nothing_secret() {
    let cluster = Cluster::full();
    cluster.add_namespaces(&["tenant-root", "tenant-acme"]);
    let release = "spec: {interval: 1m, chartRef: {kind: OCIRepository, name: c}, values: {gatewayClassName: envoy, token: hunter2}}";
    let manifests = [
        tls_secret("tenant-acme/z"),
        tls_secret("tenant-acme/a"),
        object("v1", "Secret", "tenant-acme/opaque", "stringData: {a: b}"),
        object("v1", "Secret", "tenant-acme/cloudflare-api-token-secret", "stringData: {api-token: hunter2}"),
        tenant("tenant-root/acme", "gateway: true, gatewayClass: envoy"),
        request("tlsPassthroughServices: [db]"),
        object(
            "helm.toolkit.fluxcd.io/v2",
            "HelmRelease",
            "tenant-acme/gateway, labels: {apps.cozystack.io/application.kind: Gateway}",
            release,
        ),
        object(GATEWAY_API, "GatewayClass", "envoy", "spec: {controllerName: example.org/envoy}"),
    ];
    cluster.apply(&manifests.concat());
    cluster.kubectl("patch gatewayclass envoy --subresource=status --type=merge -p {\"status\":{\"supportedFeatures\":[{\"name\":\"HTTPRoute\"}]}}", "").ok();
    let snapshot = cluster.tenantgate(&["snapshot", "--kubeconfig", &cluster.kubeconfig], "").ok();
    for unwanted in [KEY, "hunter2", "managedFields", "last-applied", "resourceVersion", "opaque"] {
        assert!(!snapshot.contains(unwanted), "{unwanted} in {snapshot}");
    }
    let ids: Vec<_> = objects(&snapshot).iter().map(id).filter(|id| !id.starts_with("Namespace")).collect();
    let expected = "Snapshot /cluster, Service default/kubernetes, GatewayClass /envoy, Tenant tenant-root/acme, \
        TenantGateway tenant-acme/cozystack, \
        Secret tenant-acme/a, Secret tenant-acme/cloudflare-api-token-secret, Secret tenant-acme/z, HelmRelease tenant-acme/gateway";
    assert_eq!(ids.join(", "), expected);
    let timeless =
        |text: &str| String::from_iter(text.split_inclusive('\n').filter(|line| !line.contains("takenAt")));
    assert_eq!(timeless(&cluster.tenantgate(&["snapshot"], "").ok()), timeless(&snapshot));
    let folder = Folder::new();
    let values = folder.write("values.yaml", VALUES);
    for cut in [snapshot.len() / 2, snapshot.trim_end().rfind('\n').unwrap()] {
        let state = folder.write("cut.yaml", &snapshot[..=snapshot[..=cut].rfind('\n').unwrap()]);
        cluster.tenantgate(&["-f", &values, "--state", &state], &request("")).fails(2, "cut short");
    }
    let other = tenant("tenant-root/beta", "gateway: true");
    let state = folder.write("whole.yaml", &snapshot);
    let checked =
        cluster.tenantgate(&["check", "-f", &values, "--set", MODES[3].1, "--state", &state], &other).stdout;
    assert!(
        checked.matches("error[dns01-credentials]").count() == 1 && checked.contains("in tenant-beta"),
        "{checked}"
    );
    let explained = cluster.tenantgate(&["explain", "-f", &values, "-o", "json"], &snapshot).stdout;
    assert_eq!(
        objects(&explained)[0]["tenants"][0]["ready"],
        json!({ "status": "False", "reason": "GatewayClassUnsupported" })
    );

    grant(&cluster, "namespaces, tenants, tlsroutes");
    cluster.tenantgate(&["snapshot", "--context", "limited"], "").fails(2, "cannot list HTTPRoutes");
    grant(&cluster, "namespaces, tenants, tlsroutes, httproutes");
    let partial = cluster.tenantgate(&["snapshot", "--context", "limited"], "");
    assert!(partial.stderr.contains("cannot list TenantGateways"), "{partial:?}");
    assert!(partial.stderr.contains("cannot list GatewayClasses,"), "{partial:?}");
    let replica = tls_secret("tenant-acme/wildcard-tls, labels: {cozystack.io/wildcard-secret-copy: 'true'}");
    let keeps_replica = |snapshot: &str| {
        let arguments = [
            "render",
            "-f",
            &values,
            "--set",
            MODES[2].1,
            "--warn=class-not-installed",
            "--state",
            &folder.write("snapshot.yaml", snapshot),
        ];
        cluster
            .tenantgate(&arguments, &(request("gatewayClassName: edge-tunnel") + &replica))
            .ok()
            .contains(KEY)
    };
    assert!(keeps_replica(&partial.ok()) && !keeps_replica(&snapshot));
}

/// A route of the Gateway `pay/front` that takes the requests with this header.
fn route_by_header(name: &str, value: &str) -> String {
    let matches =
        format!("headers: [{{name: x-key, value: {value}}}], queryParams: [{{name: k, value: MADEUP}}]");
    let filter = "{type: ResponseHeaderModifier, responseHeaderModifier: {add: [{name: a, value: MADEUP}]}}";
    let rule =
        format!("{{matches: [{{{matches}}}], backendRefs: [{{name: api, port: 80, filters: [{filter}]}}]}}");
    let id = format!("pay/{name}, labels: {{tier: web, api-token: MADEUP}}, annotations: {{note: MADEUP}}");
    object(
        GATEWAY_API,
        "HTTPRoute",
        &id,
        &format!("spec: {{parentRefs: [{{name: front}}], hostnames: [b.example.org], rules: [{rule}]}}"),
    )
}

#[test]
fn a_snapshot_holds_no_password_token_or_header_value() {
    let (cluster, bought) = (Cluster::plain(), Authority::new().sign(&["*.example.org"]));
    cluster.apply(&std::fs::read_to_string(repository("fixtures/certificates/secret-values.yaml")).unwrap());
    let listener = "{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: bought}], options: {example.org/password: MADEUP}}}";
    let gateway = format!(
        "spec: {{gatewayClassName: c, infrastructure: {{annotations: {{a: MADEUP}}}}, listeners: [{listener}]}}"
    );
    let solvers = "{dns01: {webhook: {groupName: g, solverName: s, config: {pin: 918273645, a: MADEUP}}}}, \
        {http01: {ingress: {podTemplate: {metadata: {annotations: {a: MADEUP}}}}}}";
    let acme = format!(
        "spec: {{acme: {{server: 'https://ca.invalid/MADEUP', privateKeySecretRef: {{name: a}}, solvers: [{solvers}]}}}}"
    );
    let manifests = [
        object("v1", "Namespace", "other, annotations: {hook: MADEUP}", ""),
        object("v1", "Service", "pay/api, labels: {a: MADEUP}", "spec: {ports: [{port: 80}]}"),
        object(GATEWAY_API, "Gateway", "pay/front, annotations: {example.org/hook: MADEUP}", &gateway),
        object(CERT_MANAGER, "ClusterIssuer", "ca, labels: {a: MADEUP}", &acme),
        bought.secret("pay/bought, annotations: {a: MADEUP}"),
        Ingress::new("pay/old")
            .path("old.example", "Prefix", "/", "api")
            .nginx("auth-url", "https://login.example/MADEUP")
            .nginx("permanent-redirect", "https://new.example/?key=MADEUP")
            .annotated("example.org/hook", "MADEUP")
            .to_string(),
        route_by_header("a", "MADEUP-1"),
        route_by_header("b", "MADEUP-2"),
        route_by_header("c", "MADEUP-2"),
    ];
    cluster.apply(&manifests.concat());
    let snapshot = cluster.tenantgate(&["snapshot"], "").ok();
    // The last two are how "MADEUP" and a PEM block start in base64.
    for unwanted in ["MADEUP", "918273645", "BEGIN", "TUFERVVQ", "LS0tLS1"] {
        assert!(!snapshot.contains(unwanted), "{unwanted} in {snapshot}");
    }
    let object = |wanted: &str| objects(&snapshot).into_iter().find(|one| id(one) == wanted).unwrap();
    assert_eq!(object("Secret pay/bought")["status"]["dnsNames"], json!(["*.example.org"]));
    assert_eq!(
        object("Ingress pay/old")["metadata"]["annotations"]["nginx.ingress.kubernetes.io/auth-url"],
        "<withheld>"
    );
    assert_eq!(object("HTTPRoute pay/a")["metadata"]["labels"]["tier"], "web");

    let report = objects(
        &cluster.tenantgate(&["check", "-o", "json", "--allow", "class-not-installed"], &snapshot).stdout,
    )
    .remove(0);
    let findings = report["findings"].as_array().unwrap();
    assert_eq!(each(&report["findings"], "code"), ["route-shadowed", "certificate-expiring"], "{report}");
    assert!(["pay/b", "pay/c"].iter().all(|route| findings[0]["message"].as_str().unwrap().contains(route)));

    let init = cluster.tenantgate(&["init", "--from", "-"], &snapshot);
    assert!(
        init.status != 0 && init.stderr.contains("withholds") && !init.stdout.contains("withheld"),
        "{init:?}"
    );
    let whole = cluster.kubectl("get namespaces,gateways,httproutes -A -o yaml", "").ok();
    assert!(cluster.tenantgate(&["init", "--from", "-"], &whole).stdout.contains("example.org/hook: MADEUP"));
}

#[test]
fn of_a_policy_only_its_references_and_the_kinds_of_protection_are_kept() {
    let (cluster, folder) = (Cluster::plain(), Folder::new());
    let labelled = "spec: {group: example.org, scope: Namespaced, names: {kind: Limit, plural: limits}, versions: [{name: v1, \
        served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}";
    let id_of_crd = "limits.example.org, labels: {gateway.networking.k8s.io/policy: Direct}";
    let labelled = folder.write(
        "crd.yaml",
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", id_of_crd, labelled),
    );
    cluster.create_crds(&[
        crds("envoy-gateway").join("gateway.envoyproxy.io_securitypolicies.yaml"),
        labelled.into(),
    ]);
    let target = json!({ "group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "front", "sectionName": "https" });
    let rule = "{action: Allow, principal: {headers: [{name: x-key, values: [MADEUP]}]}}";
    let manifests = [
        object(
            "gateway.envoyproxy.io/v1alpha1",
            "SecurityPolicy",
            "default/admin, labels: {a: b}, annotations: {meta.helm.sh/release-name: r, a: MADEUP}",
            &format!("spec: {{targetRefs: [{target}], authorization: {{rules: [{rule}]}}}}"),
        ),
        object(
            "example.org/v1",
            "Limit",
            "default/attached",
            &format!("spec: {{targetRef: {target}, a: MADEUP}}"),
        ),
        object("example.org/v1", "Limit", "default/loose", "spec: {a: MADEUP}"),
    ];
    cluster.apply(&manifests.concat());
    let snapshot = cluster.tenantgate(&["snapshot"], "").ok();
    let all = objects(&snapshot);
    assert_eq!(id(&all[1]), "Limit default/attached");
    let expected = json!({
        "apiVersion": "gateway.envoyproxy.io/v1alpha1",
        "kind": "SecurityPolicy",
        "metadata": { "name": "admin", "namespace": "default", "annotations": { "meta.helm.sh/release-name": "r" } },
        "spec": { "targetRefs": [target], "authorization": "<withheld>" },
    });
    assert_eq!(all[2], expected);
    assert!(!snapshot.contains("MADEUP") && all[0]["spec"]["unreadablePolicies"] == json!([]));
    let check = cluster.tenantgate(&["check"], &snapshot);
    assert_eq!(check.stdout.matches("is for the Gateway").count(), 2, "{check:#?}");
    for cut in [snapshot.find("  targetRefs").unwrap(), snapshot.trim_end().rfind("---").unwrap()] {
        cluster.tenantgate(&["check"], &snapshot[..cut]).fails(2, "cut short");
    }

    grant(&cluster, "namespaces, tlsroutes, httproutes, backendtlspolicies");
    let partial = cluster.tenantgate(&["snapshot", "--context", "limited"], "");
    assert!(partial.stderr.contains("cannot list the policies of the kind SecurityPolicy"), "{partial:?}");
    let unreadable = objects(&partial.ok())[0]["spec"]["unreadablePolicies"].take();
    assert!(unreadable.as_array().unwrap().contains(&json!("SecurityPolicy")), "{unreadable}");
    assert!(!unreadable.as_array().unwrap().contains(&json!("BackendTLSPolicy")), "{unreadable}");
}

#[test]
fn a_server_that_never_answers_meets_the_timeout_and_a_terminal_shows_progress() {
    let (silent, folder) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Folder::new());
    let kubeconfig = json!({
        "clusters": [{ "name": "c", "cluster": { "server": format!("http://{}", silent.local_addr().unwrap()) } }],
        "contexts": [{ "name": "c", "context": { "cluster": "c" } }],
        "current-context": "c",
    });
    let snapshot =
        format!("snapshot --timeout 1s --kubeconfig {}", folder.write("kubeconfig", kubeconfig.to_string()));
    let outcome = run(command(PROGRAM).env("PATH", bin("common")).args(snapshot.split(' ')), "");
    outcome.fails(2, "kubectl gave no answer within --timeout");
    assert!(!outcome.stderr.contains("reaching"));
    assert!(
        on_terminal(&format!("PATH={} {PROGRAM} {snapshot}", bin("common").display()))
            .contains("reaching the cluster...")
    );
}

#[test]
fn a_kind_that_is_not_served_is_skipped_and_one_whose_api_is_down_is_unknown() {
    let cluster = Cluster::plain();
    let spec = || {
        let outcome = cluster.tenantgate(&["snapshot"], "");
        assert!(outcome.stderr.contains("does not serve TenantGateway"), "{outcome:?}");
        objects(&outcome.ok())[0]["spec"].take()
    };
    assert_eq!(spec()["notServed"], json!(["Tenant", "TenantGateway", "UDPRoute", "HelmRelease"]));
    let api = "spec: {group: apps.cozystack.io, version: v1alpha1, groupPriorityMinimum: 1, versionPriority: 1, \
        insecureSkipTLSVerify: true, service: {namespace: default, name: absent}}";
    cluster.apply(&object("apiregistration.k8s.io/v1", "APIService", "v1alpha1.apps.cozystack.io", api));
    cluster.kubectl("wait --for=condition=Available=False apiservice/v1alpha1.apps.cozystack.io", "").ok();
    assert_eq!(spec()["unreadable"], json!(["Tenant"]));
    cluster.tenantgate(&["snapshot", "--context", "absent"], "").fails(2, "cannot reach the cluster");
}

#[test]
fn tcp_and_udp_routes_are_listed_in_whichever_version_is_served() {
    const KINDS: [&str; 2] = ["TCPRoute", "UDPRoute"];
    const CRDS: &str = "crd tcproutes.gateway.networking.k8s.io udproutes.gateway.networking.k8s.io";
    let cluster = Cluster::with_every_route_kind();
    cluster
        .apply(&KINDS.map(|kind| port_route_to(kind, "default/r", "name: g", "name: s, port: 80")).concat());
    // `list` is the list of the snapshot's first document that must name both kinds.
    let expect = |list: &str, versions: &[&str]| {
        eventually(|| {
            // This renews kubectl's cache of the versions.
            cluster.kubectl("api-resources", "");
            let snapshot = objects(&cluster.tenantgate(&["snapshot"], "").ok());
            let named = snapshot[0]["spec"][list].as_array().unwrap();
            let routes = snapshot.iter().filter(|object| object["metadata"]["name"] == "r");
            let found = Vec::from_iter(routes.map(|route| route["apiVersion"].as_str().unwrap()));
            let is_right = found == versions && KINDS.iter().all(|kind| named.contains(&json!(kind)));
            is_right.then_some(()).ok_or(format!("{found:?} in {}", snapshot[0]))
        });
    };
    expect("listed", &[GATEWAY_API; 2]);

    let without_v1 = json!([{ "op": "replace", "path": "/spec/versions/0/served", "value": false }]);
    cluster.kubectl(&format!("patch {CRDS} --type=json -p {without_v1}"), "").ok();
    expect("listed", &["gateway.networking.k8s.io/v1alpha2"; 2]);

    cluster.kubectl(&format!("delete {CRDS}"), "").ok();
    expect("notServed", &[]);
}
