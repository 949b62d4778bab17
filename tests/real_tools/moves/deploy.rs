//! The ways in which an operator renders a tenant's Gateway and applies it.

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::flux::{Flux, assert_ready};
use crate::support::{Folder, Outcome, objects};
use crate::tools::Helm;

/// tenant-acme owns a Gateway, which tenant-acme-shop inherits. The operator's wildcard Secret is in
/// tenant-root, so the Gateway needs a copy or a grant.
const VALUES: &str = include_str!("../../../fixtures/released/v3/defaults/values.yaml");

/// In each method, `set` is a `--set` that goes on top of [`VALUES`].
pub trait Deploy {
    /// Renders for the cluster as it is now, and changes nothing in it.
    fn preview(&self, set: &str) -> String;

    /// Renders for the cluster as it is now, applies the result, and returns what was rendered.
    fn deploy(&self, set: &str) -> String;

    /// Removes what was deployed.
    fn remove(&self);
}

/// A way to deploy that keeps its earlier output, and reports its findings.
pub trait Upgrade: Deploy {
    /// Tries to deploy, which must be refused. Returns the findings that are errors.
    fn refusal(&self, set: &str) -> Vec<Json>;

    /// Deploys these objects as they are, in place of a render.
    fn start_from(&self, rendered: &str);
}

fn findings_in(folder: &Folder) -> Vec<Json> {
    objects(&folder.read("report.json"))[0]["findings"].as_array().unwrap().clone()
}

fn errors_in(folder: &Folder) -> Vec<Json> {
    findings_in(folder).into_iter().filter(|finding| finding["severity"] == "error").collect()
}

/// A release of one of our charts, which looks the cluster up by itself.
pub struct Chart {
    helm: Helm,
    chart: &'static str,
    namespace: &'static str,
    folder: Folder,
}

impl Chart {
    pub fn platform(cluster: &Cluster, major: u8) -> Self {
        Self { helm: cluster.helm(major), chart: "platform", namespace: "default", folder: Folder::new() }
    }

    pub fn tenant_gateway(cluster: &Cluster, major: u8) -> Self {
        Self { chart: "tenant-gateway", namespace: "tenant-acme", ..Self::platform(cluster, major) }
    }

    /// The findings of the last render.
    pub fn findings(&self) -> Vec<Json> {
        findings_in(&self.folder)
    }

    fn upgrade(&self, set: &str, more: &str) -> Outcome {
        let Self { chart, namespace, .. } = self;
        let (values, report) = (self.folder.write("values.yaml", VALUES), self.folder.path("report.json"));
        self.helm.run(&format!(
            "upgrade --install {chart} charts/{chart} -n {namespace} -f {values} --set {set} -o json \
             --post-renderer tenantgate --post-renderer-args=--report={report} {more}"
        ))
    }
}

/// The manifest that Helm stores for the revision.
fn manifest(upgrade: Outcome) -> String {
    let release: Json = serde_json::from_str(&upgrade.ok()).unwrap();
    release["manifest"].as_str().unwrap().into()
}

impl Deploy for Chart {
    fn preview(&self, set: &str) -> String {
        manifest(self.upgrade(set, "--dry-run=server"))
    }

    fn deploy(&self, set: &str) -> String {
        manifest(self.upgrade(set, ""))
    }

    fn remove(&self) {
        self.helm.run(&format!("uninstall {} -n {}", self.chart, self.namespace)).ok();
    }
}

impl Upgrade for Chart {
    fn refusal(&self, set: &str) -> Vec<Json> {
        self.upgrade(set, "").fails(1, "error[");
        errors_in(&self.folder)
    }

    fn start_from(&self, rendered: &str) {
        let chart = Folder::new();
        chart.write("Chart.yaml", "{apiVersion: v2, name: earlier, version: 0.1.0}");
        chart.write("templates/objects.yaml", rendered);
        self.helm.run(&format!("install {} {} -n {}", self.chart, chart.path(""), self.namespace)).ok();
    }
}

/// Takes a snapshot, and returns the options that give a command the values and that state.
fn inputs(cluster: &Cluster, folder: &Folder, set: &str) -> Vec<String> {
    let values = folder.write("values.yaml", VALUES);
    let state = folder.write("snapshot.yaml", cluster.tenantgate(&["snapshot"], "").ok());
    ["-f", &values, "--set", set, "--state", &state].map(str::to_owned).into()
}

/// `render --output-dir`, and a `kubectl apply` that prunes as a Flux Kustomization would.
pub struct RenderedFolder<'a> {
    cluster: &'a Cluster,
    folder: Folder,
}

impl<'a> RenderedFolder<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self { cluster, folder: Folder::new() }
    }

    fn render(&self, set: &str, output: &Folder) -> Outcome {
        let options = inputs(self.cluster, &self.folder, set);
        let (output, report) = (output.path("gateways"), self.folder.path("report.json"));
        let mut arguments = vec!["render", "--output-dir", &output, "--report", &report];
        arguments.extend(options.iter().map(String::as_str));
        self.cluster.tenantgate(&arguments, "")
    }

    fn apply(&self) -> String {
        let rendered = self.folder.read(TENANTS_FILE);
        let prune =
            "--prune -l cozystack.io/managed-by=tenantgate --prune-allowlist=cert-manager.io/v1/Certificate";
        self.cluster.kubectl(&format!("apply -f - {prune}"), &rendered).ok();
        rendered
    }
}

const TENANTS_FILE: &str = "gateways/tenant-acme.yaml";

impl Upgrade for RenderedFolder<'_> {
    fn refusal(&self, set: &str) -> Vec<Json> {
        self.render(set, &self.folder).fails(1, "error[");
        errors_in(&self.folder)
    }

    fn start_from(&self, rendered: &str) {
        self.folder.write(TENANTS_FILE, rendered);
        self.apply();
    }
}

impl Deploy for RenderedFolder<'_> {
    fn preview(&self, set: &str) -> String {
        let empty = Folder::new();
        self.render(set, &empty).ok();
        empty.read(TENANTS_FILE)
    }

    fn deploy(&self, set: &str) -> String {
        self.render(set, &self.folder).ok();
        self.apply()
    }

    fn remove(&self) {
        self.cluster.kubectl(&format!("delete -f {}", self.folder.path("gateways")), "").ok();
        std::fs::remove_file(self.folder.path(TENANTS_FILE)).unwrap();
    }
}

/// A HelmRelease of charts/tenant-gateway with the entry of `tenantgate flux`, which helm-controller applies.
pub struct FluxRelease<'a> {
    cluster: &'a Cluster,
    flux: Flux<'a>,
    folder: Folder,
}

impl<'a> FluxRelease<'a> {
    pub fn new(cluster: &'a Cluster) -> Self {
        Self { cluster, flux: Flux::start(cluster), folder: Folder::new() }
    }
}

impl Deploy for FluxRelease<'_> {
    fn preview(&self, set: &str) -> String {
        let options = inputs(self.cluster, &self.folder, set);
        let options = Vec::from_iter(options.iter().map(String::as_str));
        let chart_values = serde_json::json!({ "apex": "acme.example.org" });
        self.flux.compile("tenant-gateway", "tenant-acme", [&chart_values; 2], &options)
    }

    fn deploy(&self, set: &str) -> String {
        let release = self.preview(set);
        assert_ready(self.flux.apply("tenant-gateway", "tenant-acme", &release));
        release
    }

    fn remove(&self) {
        self.cluster.kubectl("delete helmrelease tenant-gateway -n tenant-acme", "").ok();
    }
}
