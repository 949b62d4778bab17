//! `snapshot`, through real kubectl.

use serde_json::json;

use crate::cluster::{Cluster, eventually};
use crate::requests::routes::port_route_to;
use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, id, objects, run};
use crate::tools::{bin, on_terminal};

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
    assert_eq!(cluster.tenantgate(&["snapshot"], "").ok(), snapshot);
    let folder = Folder::new();
    let values = folder.write("values.yaml", VALUES);
    for cut in [snapshot.len() / 2, snapshot.trim_end().rfind('\n').unwrap()] {
        let state = folder.write("cut.yaml", &snapshot[..=snapshot[..=cut].rfind('\n').unwrap()]);
        cluster.tenantgate(&["-f", &values, "--state", &state], &request("")).fails(2, "cut short");
    }
    let other = tenant("tenant-root/beta", "gateway: true");
    let state = folder.write("whole.yaml", &snapshot);
    let checked =
        cluster.tenantgate(&["check", "-f", &values, "--set", MODES[3].1, "--state", &state], &other).ok();
    assert!(
        checked.matches("[dns01-credentials]").count() == 1 && checked.contains("in tenant-beta"),
        "{checked}"
    );
    let explained = cluster.tenantgate(&["explain", "-f", &values, "-o", "json"], &snapshot).ok();
    assert_eq!(
        objects(&explained)[0]["tenants"][0]["ready"],
        json!({ "status": "False", "reason": "GatewayClassUnsupported" })
    );

    grant(&cluster, "namespaces, tenants, tlsroutes");
    cluster.tenantgate(&["snapshot", "--context", "limited"], "").fails(2, "cannot list HTTPRoutes");
    grant(&cluster, "namespaces, tenants, tlsroutes, httproutes");
    let partial = cluster.tenantgate(&["snapshot", "--context", "limited"], "");
    assert!(partial.stderr.contains("cannot list TenantGateways"), "{partial:?}");
    let replica = tls_secret("tenant-acme/wildcard-tls, labels: {cozystack.io/wildcard-secret-copy: 'true'}");
    let keeps_replica = |snapshot: &str| {
        let arguments = [
            "render",
            "-f",
            &values,
            "--set",
            MODES[2].1,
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
