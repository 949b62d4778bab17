//! The whole render: no panic in any command, and a settled output that is itself allowed.
#![no_main]

use tenantgate::{Change, Job, Source};

const VALUES: &str = "
gateway: {enabled: true, tenantSelectableClasses: [envoy, edge-tunnel], edgeTerminatedClasses: [edge-tunnel]}
publishing: {host: example.org}";
const MODES: [&str; 3] =
    ["_cluster.solver=http01", "_cluster.solver=dns01", "_cluster.wildcard-secret-name=wildcard-tls"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(input) = Source::new("input", bytes) else { return };
    let values = Source::new("values", VALUES).unwrap();
    let base = Job::new().values(values).set(MODES[bytes.len() % 3]).namespace("tenant-acme");
    let job = base.clone().input(input);
    let _ = tenantgate::explain_host(&job, "www.acme.example.org");
    let _ = tenantgate::plan(&job, &Change::new().set("gateway.className=edge-tunnel"));
    let Ok(first) = tenantgate::render(&job) else { return };
    // What was consumed is missing the second time, so that may rightly differ.
    let text = String::from_utf8_lossy(bytes);
    if !["ClusterValues", "Snapshot", "local-config", "ResourceList"].iter().any(|word| text.contains(word)) {
        let again = base.input(Source::new("output", first.manifests.clone()).unwrap());
        assert_eq!(tenantgate::render(&again).unwrap().manifests, first.manifests);
    }
});
