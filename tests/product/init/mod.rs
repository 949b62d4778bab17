//! `tenantgate init --from`.

mod inference;
mod left_out;
mod round_trip;

use serde_json::Value as Json;

use crate::support::build::{GATEWAY_API, object};
use crate::support::{Folder, Outcome, objects, repository};
use crate::{assert_golden, tenantgate};

const CLUSTER: &str = "fixtures/running-cluster";
const HTTP: &str = "{name: http, port: 80, protocol: HTTP}";

fn gateway(id: &str, class: &str, listeners: &str) -> String {
    object(
        GATEWAY_API,
        "Gateway",
        id,
        &format!("spec: {{gatewayClassName: {class}, listeners: [{listeners}]}}"),
    )
}

/// An HTTPS listener for `hostname`, on the Secret `tls`.
fn https(name: &str, hostname: &str) -> String {
    format!(
        "{{name: {name}, port: 443, protocol: HTTPS, hostname: '{hostname}', tls: {{certificateRefs: [{{name: tls}}]}}}}"
    )
}

fn init(input: &str, options: &[&str]) -> Outcome {
    tenantgate(&[&["init", "--from", "-"], options].concat(), input)
}

#[track_caller]
fn values(input: &str, options: &[&str]) -> Json {
    objects(&init(input, options).ok()).remove(0)
}

#[test]
fn the_example_cluster_gives_these_values_and_a_plan_that_only_marks_its_gateways() {
    let printed = tenantgate(&["init", "--from", CLUSTER], "");
    assert_eq!(printed.stderr, "");
    let file = repository("fixtures/running-cluster.values.yaml");
    assert_golden(&file, Some(&printed.ok()));

    let plan =
        tenantgate(&["plan", "--state", CLUSTER, "--to", file.to_str().unwrap(), "-o", "json"], "").ok();
    let plan: Json = serde_json::from_str(&plan).unwrap();
    let only_marked = "it is taken over, and only gets tenantgate's labels and annotations";
    assert_eq!(crate::support::each(&plan["changes"], "why"), [only_marked; 3]);
    for list in ["findings", "tenants", "routes", "hostnames"] {
        assert!(plan[list].as_array().is_none_or(Vec::is_empty), "{list}: {plan:#}");
    }
}

#[test]
fn what_the_server_and_other_tools_wrote_is_not_copied() {
    let plain =
        gateway("net/web, labels: {team: net}, annotations: {helm.sh/resource-policy: keep}", "envoy", HTTP);
    let live = "
apiVersion: gateway.networking.k8s.io/v1beta1
kind: Gateway
metadata:
  name: web
  namespace: net
  uid: 6f1d
  resourceVersion: '7'
  creationTimestamp: '2026-01-01T00:00:00Z'
  finalizers: [example.org/cleanup]
  labels: {team: net, app.kubernetes.io/managed-by: Helm, helm.sh/chart: net-1.0.0, kustomize.toolkit.fluxcd.io/name: net}
  annotations:
    helm.sh/resource-policy: keep
    meta.helm.sh/release-name: net
    kubectl.kubernetes.io/last-applied-configuration: '{}'
    networking.gke.io/target-https-proxies: ''
spec:
  gatewayClassName: envoy
  addresses: null
  listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Same}, kinds: []}}]
status: {addresses: [{value: 192.0.2.1}]}
";
    assert_eq!(init(live, &[]).ok(), init(&plain, &[]).ok());
}

#[test]
fn a_file_as_windows_saves_it_gives_the_same_values() {
    let text = std::fs::read_to_string(repository(CLUSTER).join("network/gateways.yaml")).unwrap();
    let folder = Folder::new();
    let saved = folder.write("gateways.yaml", format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(tenantgate(&["init", "--from", &saved], "").ok(), init(&text, &[]).ok());
}

#[test]
fn wrong_usage_prints_no_values() {
    init(&object("v1", "ConfigMap", "a/b", ""), &[]).fails(2, "no Gateway and no Ingress was found");
    init("a: [", &[]).fails(2, "<stdin>:");
    let input = gateway("net/web", "envoy", HTTP);
    init(&input, &["--host", "https://example.org"]).fails(2, "is not a domain");
    init(&input, &["--tenant", "a"]).fails(2, "cannot be used with");
    init(&input, &["--pull", "example.org"]).fails(2, "--pull has no effect without --expand");
    tenantgate(&["init", "--class", "envoy"], "").fails(2, "--host");
    tenantgate(&["init", "--host", "a.example", "--class", "b", "--var", "A=b"], "")
        .fails(2, "without --from");
}

#[test]
fn it_says_when_a_folder_has_to_be_built_first() {
    let folder = Folder::new();
    folder.write("kustomization.yaml", "resources: [../elsewhere]");
    folder.write("namespace.yaml", object("v1", "Namespace", "net", ""));
    tenantgate(&["init", "--from", &folder.path("")], "").fails(2, "--expand");
}
