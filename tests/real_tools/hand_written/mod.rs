//! `check` on the snapshot of a hand-written cluster, against what really happens there.

mod challenges;
mod issuers;
mod parent_refs;
mod ports;
mod random_cluster;
mod renewal;
mod requests;
pub mod verdicts;

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::support::{Folder, each, objects};

/// The findings of `check`, which gets the cluster's snapshot and nothing else.
pub fn findings(cluster: &Cluster) -> Vec<Json> {
    let mut findings = report(cluster, &["check"])["findings"].as_array().unwrap().clone();
    // Nothing renews the certificates that the tests sign themselves. That is true, and fails no request today.
    findings.retain(|finding| finding["code"] != "certificate-expiring" || finding["severity"] == "error");
    findings
}

/// The JSON report of a command that gets the cluster's snapshot as its state.
fn report(cluster: &Cluster, command: &[&str]) -> Json {
    let folder = Folder::new();
    let snapshot = folder.write("snapshot.yaml", cluster.tenantgate(&["snapshot"], "").ok());
    let arguments = [command, &["-o", "json", "--state", &snapshot]].concat();
    let outcome = cluster.tenantgate(&arguments, "");
    assert_ne!(outcome.status, 2, "{}", outcome.stderr);
    let report = objects(&outcome.stdout).remove(0);
    assert_eq!(outcome.status == 1, each(&report["findings"], "severity").contains(&"error"), "{report:#}");
    report
}
