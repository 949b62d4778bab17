//! cert-manager's controllers, as `.ci/go/cert-manager` starts them. Its webhook does not run.

use std::time::Duration;

use serde_json::Value as Json;

use super::dns;
use crate::cluster::{Cluster, Server, within};
use crate::support::{Folder, command, id};
use crate::tools::{bin, crds};

/// Where cert-manager keeps and looks for the Secrets of ClusterIssuers.
pub const NAMESPACE: &str = "cert-manager";

pub fn prepare(cluster: &Cluster) {
    cluster.create_crds(&[crds("cert-manager")]);
    cluster.add_namespaces(&[NAMESPACE]);
}

/// The cluster must have Gateway API's CRDs by now.
pub fn start(cluster: &Cluster, folder: &Folder, arguments: &[&str]) -> Server {
    let mut program = command(bin("cert-manager").join("cert-manager"));
    Server::start(
        cluster.connect(&mut program).args(arguments).arg(dns::ADDRESS),
        &folder.path("cert-manager.log"),
    )
}

/// Whether the `Ready` condition of a Certificate or an issuer is true, and is about its present spec.
pub fn is_ready(object: &Json) -> bool {
    object["status"]["conditions"].as_array().into_iter().flatten().any(|condition| {
        condition["type"] == "Ready"
            && condition["status"] == "True"
            && condition["observedGeneration"] == object["metadata"]["generation"]
    })
}

/// The limit allows for DNS-01. cert-manager waits a minute for each record, and does a wildcard and
/// its apex one after the other.
#[track_caller]
pub fn wait_for_certificates(cluster: &Cluster) {
    within(Duration::from_secs(300), Duration::from_secs(1), || {
        let certificates = cluster.list("certificates -A");
        assert!(!certificates.is_empty(), "there is no Certificate to wait for");
        match certificates.iter().find(|certificate| !is_ready(certificate)) {
            None => Ok(()),
            Some(waiting) => {
                let progress = cluster.kubectl("get certificaterequests,challenges -A -o wide", "").stdout;
                Err(format!("{} is not issued\n{progress}", id(waiting)))
            }
        }
    });
}

/// As `cmctl renew` does it.
#[track_caller]
pub fn renew(cluster: &Cluster, selection: &str) {
    let list = || cluster.list(&format!("certificates {selection}"));
    let (before, mut triggered) = (list(), String::new());
    assert!(!before.is_empty(), "there is no Certificate to renew");
    for mut certificate in before.clone() {
        let issuing =
            serde_json::json!({ "type": "Issuing", "status": "True", "reason": "ManuallyTriggered" });
        certificate["status"]["conditions"].as_array_mut().unwrap().push(issuing);
        triggered += &format!("{certificate}\n");
    }
    cluster.kubectl("replace --subresource=status -f -", &triggered).ok();
    within(Duration::from_secs(180), Duration::from_secs(1), || {
        let is_renewed = |(old, new): &(&Json, Json)| {
            new["status"]["revision"].as_u64() > old["status"]["revision"].as_u64()
        };
        let waiting = before.iter().zip(list()).find(|pair| !is_renewed(pair));
        let progress = || cluster.kubectl("get challenges -A -o wide", "").stdout;
        waiting.map_or(Ok(()), |(old, _)| Err(format!("{} is not renewed\n{}", id(old), progress())))
    });
}
