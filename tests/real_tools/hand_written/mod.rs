//! `check` on the snapshot of a hand-written cluster, against what really happens there.

mod issuers;
mod random_cluster;
mod requests;

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::support::{Folder, objects};

/// The findings of `check`, which gets the cluster's snapshot and nothing else.
fn findings(cluster: &Cluster) -> Vec<Json> {
    let folder = Folder::new();
    let snapshot = folder.write("snapshot.yaml", cluster.tenantgate(&["snapshot"], "").ok());
    let report = cluster.tenantgate(&["check", "-o", "json", "--state", &snapshot], "").ok();
    objects(&report)[0]["findings"].as_array().unwrap().clone()
}
