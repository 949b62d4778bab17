//! cert-manager's controllers, as `.ci/go/cert-manager` starts them. Its webhook does not run.

use std::time::{Duration, SystemTime};

use serde_json::{Value as Json, json};

use super::dns;
use crate::cluster::{Cluster, Server, eventually, within};
use crate::hand_written::verdicts::condition;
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
    let ready = condition(&object["status"], "Ready");
    ready["status"] == "True" && ready["observedGeneration"] == object["metadata"]["generation"]
}

/// A Certificate is ready as soon as its Secret is, which is a moment before cert-manager has recorded the revision.
fn is_issued(certificate: &Json) -> bool {
    is_ready(certificate) && condition(&certificate["status"], "Issuing")["status"] != "True"
}

/// The limit allows for DNS-01. cert-manager waits a minute for each record, and does a wildcard and
/// its apex one after the other.
#[track_caller]
pub fn wait_for_certificates(cluster: &Cluster) {
    within(Duration::from_secs(300), Duration::from_secs(1), || {
        let certificates = cluster.list("certificates -A");
        assert!(!certificates.is_empty(), "there is no Certificate to wait for");
        match certificates.iter().find(|certificate| !is_issued(certificate)) {
            None => Ok(()),
            Some(waiting) => {
                let progress = cluster.kubectl("get certificaterequests,challenges -A -o wide", "").stdout;
                Err(format!("{} is not issued\n{progress}", id(waiting)))
            }
        }
    });
}

/// Does what `cmctl renew` does, and returns the Certificates as they were. It tries again if cert-manager
/// writes a status at the same moment.
#[track_caller]
pub fn start_renewal(cluster: &Cluster, selection: &str) -> Vec<Json> {
    let list = |selection: &str| cluster.list(&format!("certificates {selection}"));
    let before = list(selection);
    assert!(!before.is_empty(), "there is no Certificate to renew");
    for certificate in &before {
        let [namespace, name] =
            ["namespace", "name"].map(|key| certificate["metadata"][key].as_str().unwrap());
        eventually(|| {
            let mut now = list(&format!("-n {namespace} --field-selector metadata.name={name}")).remove(0);
            let issuing = json!({
                "type": "Issuing",
                "status": "True",
                "reason": "ManuallyTriggered",
                "observedGeneration": now["metadata"]["generation"],
                "lastTransitionTime": humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            });
            let conditions = now["status"]["conditions"].as_array_mut().unwrap();
            conditions.retain(|condition| condition["type"] != "Issuing");
            conditions.push(issuing);
            let outcome = cluster.kubectl("replace --subresource=status -f -", &now.to_string());
            (outcome.status == 0).then_some(()).ok_or(outcome.stderr)
        });
    }
    before
}

#[track_caller]
pub fn renew(cluster: &Cluster, selection: &str) {
    let before = start_renewal(cluster, selection);
    let list = || cluster.list(&format!("certificates {selection}"));
    within(Duration::from_secs(180), Duration::from_secs(1), || {
        let is_renewed = |(old, new): &(&Json, Json)| {
            new["status"]["revision"].as_u64() > old["status"]["revision"].as_u64()
        };
        let waiting = before.iter().zip(list()).find(|pair| !is_renewed(pair));
        let progress = || cluster.kubectl("get challenges -A -o wide", "").stdout;
        waiting.map_or(Ok(()), |(old, _)| Err(format!("{} is not renewed\n{}", id(old), progress())))
    });
}
