//! What we write is what the API server accepts, and keeps as it is.

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::support::{Folder, cases, id, objects};
use crate::tools::VALUES_FILE;

#[test]
fn every_generated_object_passes_a_dry_run_with_its_spec_unchanged() {
    let cluster = Cluster::full();
    let platform = cluster
        .tenantgate(&["render", "--emit=all", "-f", VALUES_FILE, "fixtures/platform/manifests"], "")
        .ok();
    let mut generated: Vec<Json> =
        objects(&platform).into_iter().filter(|object| object["metadata"]["labels"].is_object()).collect();
    for case in cases::all() {
        let input = objects(&case.input);
        let output = objects(&case.expected().unwrap_or_default());
        for object in output.into_iter().filter(|object| !input.contains(object)) {
            if !generated.contains(&object) {
                generated.push(object);
            }
        }
    }
    let namespaces: Vec<&str> =
        generated.iter().filter_map(|object| object["metadata"]["namespace"].as_str()).collect();
    cluster.add_namespaces(&Vec::from_iter(std::collections::BTreeSet::from_iter(namespaces)));
    let stream: String = generated.iter().map(|object| format!("---\n{object}\n")).collect();
    let answer = objects(
        &cluster.kubectl("apply --server-side --dry-run=server --validate=strict -o json -f -", &stream).ok(),
    );
    let accepted = answer[0]["items"].as_array().unwrap();
    assert!(accepted.len() == generated.len() && generated.len() > 70, "{}", generated.len());
    for (ours, theirs) in generated.iter().zip(accepted).filter(|(ours, _)| ours["kind"] != "Namespace") {
        let mut spec = theirs["spec"].clone();
        // The CRD defaults it even in the modes that order no certificate, where Cozystack's chart omits it too.
        if ours["kind"] == "TenantGateway" && ours["spec"]["issuerName"].is_null() {
            spec.as_object_mut().unwrap().remove("issuerName");
        }
        assert_eq!(ours["spec"], spec, "{}", id(ours));
    }

    let folder = Folder::new();
    let release =
        std::fs::read_to_string(crate::support::repository("fixtures/flux/releases/acme.yaml")).unwrap();
    let path = folder.write("release.yaml", release);
    let chart = cluster.helm(4).run(&format!(
        "template acme charts/tenant-gateway -n tenant-acme -f {VALUES_FILE} --set apex=no.example"
    ));
    cluster.tenantgate(&["flux", "--release", &path, "--retire", "*"], &chart.ok()).ok();
    let accepted = objects(
        &cluster.kubectl(&format!("apply --dry-run=server --validate=strict -o json -f {path}"), "").ok(),
    );
    let entries = &accepted[0]["spec"]["postRenderers"];
    assert!(
        entries.to_string().contains("no.example")
            && *entries == objects(&folder.read("release.yaml"))[0]["spec"]["postRenderers"]
    );
}
