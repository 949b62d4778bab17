//! The three ways to deploy a registry, each run as the manual has it, and with no further option.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::cluster::Cluster;
use super::{items, text};
use crate::support::build::object;
use crate::support::{Folder, objects};
use crate::tenantgate;

/// The kinds that a snapshot lists, as far as the simulation has them.
const LISTED: [&str; 10] = [
    "Namespace",
    "GatewayClass",
    "Gateway",
    "ListenerSet",
    "Certificate",
    "HTTPRoute",
    "GRPCRoute",
    "TLSRoute",
    "ReferenceGrant",
    "Secret",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Chart,
    Folder,
    Flux,
}

pub const TOOLS: [Tool; 3] = [Tool::Chart, Tool::Folder, Tool::Flux];

/// A cluster, and what its operator keeps between two deployments.
#[derive(Clone)]
pub struct Deployment {
    pub tool: Tool,
    pub cluster: Cluster,
    /// The values that were deployed last.
    values: Json,
    /// What is in git: the rendered files, or the HelmRelease.
    committed: BTreeMap<String, String>,
}

/// What `tenantgate snapshot` prints for the cluster.
pub fn snapshot(cluster: &Cluster) -> String {
    let spec =
        json!({"takenAt": "2026-01-01T00:00:00Z", "listed": LISTED, "notServed": ["TCPRoute", "UDPRoute"]});
    let opening = object("tenantgate/v1alpha1", "Snapshot", "cluster", &format!("spec: {spec}"));
    opening + &String::from_iter(cluster.objects.values().map(|object| format!("---\n{object}\n")))
}

impl Deployment {
    pub fn new(tool: Tool, cluster: Cluster) -> Self {
        let release =
            object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "gateways/platform", "spec:\n  interval: 1m");
        let committed =
            BTreeMap::from_iter((tool == Tool::Flux).then(|| ("release.yaml".to_owned(), release)));
        Self { tool, cluster, values: Json::Null, committed }
    }

    /// With a new snapshot.
    pub fn deploy(&self, values: &Json) -> Result<Self, Vec<Json>> {
        self.deploy_with(values, Some(&snapshot(&self.cluster)))
    }

    /// Runs one command, and applies the result. After a refusal, whose errors this returns, nothing is committed.
    /// A chart looks the cluster up itself, and so has no use for `snapshot`.
    pub fn deploy_with(&self, values: &Json, snapshot: Option<&str>) -> Result<Self, Vec<Json>> {
        let folder = Folder::new();
        self.committed.iter().for_each(|(name, text)| drop(folder.write(&format!("git/{name}"), text)));
        let (git, release, report) =
            (folder.path("git"), folder.path("git/release.yaml"), folder.path("report.json"));
        let (file, state) = (
            folder.write("values.yaml", values.to_string()),
            snapshot.map(|text| folder.write("snapshot.yaml", text)),
        );
        let mut arguments = match self.tool {
            Tool::Chart => vec!["render"],
            Tool::Folder => vec!["render", "-f", &file, "--output-dir", &git],
            Tool::Flux => vec!["flux", "--release", &release],
        };
        arguments
            .extend(state.iter().filter(|_| self.tool != Tool::Chart).flat_map(|state| ["--state", state]));
        let outcome =
            tenantgate(&[&arguments[..], &["--report", &report]].concat(), self.chart_output(values));
        if outcome.status == 1 {
            let findings = objects(&folder.read("report.json")).remove(0);
            return Err(items(&findings["findings"])
                .iter()
                .filter(|one| one["severity"] == "error")
                .cloned()
                .collect());
        }
        let printed = outcome.ok();
        let names = std::fs::read_dir(&git)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let committed =
            BTreeMap::from_iter(names.map(|name| (name.clone(), folder.read(&format!("git/{name}")))));
        let stored = objects(&String::from_iter(committed.values().cloned()));
        let applied = match self.tool {
            Tool::Chart => objects(&printed),
            Tool::Folder => stored,
            Tool::Flux => written_by_entry(&stored[0]),
        };
        Ok(Self {
            tool: self.tool,
            cluster: self.cluster.with_applied(applied),
            values: values.clone(),
            committed,
        })
    }

    /// What `charts/platform` renders: with its lookups under Helm, and without them for `flux`.
    fn chart_output(&self, values: &Json) -> String {
        let mut spec =
            json!({"namespace": "gateways", "release": "platform", "registry": true, "values": values});
        match self.tool {
            Tool::Folder => return String::new(),
            Tool::Flux => {}
            Tool::Chart => {
                spec["state"] = self.cluster.objects.values().cloned().collect();
                spec["listed"] = json!(["ReferenceGrant", "Secret"]);
                spec["liveValues"] = self.values.clone();
            }
        }
        object("tenantgate/v1alpha1", "ClusterValues", "tenantgate", &format!("spec: {spec}"))
    }
}

/// The items of the Lists that the release's patches make.
fn written_by_entry(release: &Json) -> Vec<Json> {
    let patches = items(&release["spec"]["postRenderers"][0]["kustomize"]["patches"]).iter();
    let operations =
        patches.flat_map(|patch| serde_yaml::from_str::<Vec<Json>>(text(&patch["patch"])).unwrap());
    operations.flat_map(|operation| items(&operation["value"]["items"]).to_vec()).collect()
}
