//! The commands of the README and the manual that need other programs.

use crate::cluster::Cluster;
use crate::support::docs::{blocks, shell};
use crate::support::{Folder, each, id, objects, repository, run};
use crate::tools::{Helm, VALUES_FILE};

const COZYSTACK: &str = "docs/guides/cozystack.md";

/// Runs [`script`], and returns what it prints.
pub fn follow(helm: &Helm, folder: &Folder, page: &str, tag: &str) -> String {
    run(helm.configure(&mut shell(folder, &script(page, tag))), "").ok()
}

/// The blocks of `page` that have this tag, as one script.
pub fn script(page: &str, tag: &str) -> String {
    let script = blocks(page, tag).concat();
    assert!(!script.is_empty(), "{page} has no block tagged {tag}");
    functions_of(page) + &script
}

/// The shell functions that `page` defines. They stay defined for the page's reader.
pub fn functions_of(page: &str) -> String {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let function = |(start, _): (usize, &str)| {
        let (before, after) = text.split_at(start);
        format!("{}{}\n}}\n", before.lines().last().unwrap(), after.split_once("\n}\n").unwrap().0)
    };
    text.match_indices("() {\n").map(function).collect()
}

#[test]
fn the_helm_lines_render_a_gateway() {
    for helm in Helm::both(None) {
        let output = follow(&helm, &Folder::new(), "docs/reference/helm.md", &format!("helm{}", helm.major));
        assert!(output.contains("kind: Gateway\n") && !output.contains("ClusterValues"));
    }
}

#[test]
fn the_recipes_render_a_gateway() {
    for helm in Helm::both(None) {
        for (page, tag) in [
            ("reference/command-line", "kustomize"),
            ("reference/helm", "helmfile"),
            ("guides/argo-cd", "argo"),
        ] {
            let output = follow(&helm, &Folder::new(), &format!("docs/{page}.md"), tag);
            assert!(
                output.contains("kind: Gateway\n") && !output.contains("ClusterValues"),
                "{tag}: {output}"
            );
            assert!(tag != "argo" || output.contains("gatewayClassName: envoy"), "{output}");
        }
    }
}

#[test]
fn the_flux_example_is_current_and_builds() {
    let (helm, folder) = (Helm::new(4, None), Folder::new());
    follow(&helm, &folder, "docs/guides/flux.md", "check");
    follow(&helm, &folder, "docs/guides/flux.md", "update");
}

#[test]
fn the_first_install_and_the_loop_work_as_written() {
    for major in [3, 4] {
        let cluster = Cluster::plain();
        let (helm, folder) = (cluster.helm(major), Folder::new());
        follow(&helm, &folder, COZYSTACK, "install");
        assert!(follow(&helm, &folder, COZYSTACK, "loop").contains("0 errors, 0 warnings"));
        let gateway = &cluster.list("gateways -n tenant-acme")[0];
        assert!(each(&gateway["spec"]["listeners"], "hostname").contains(&"shop.acme.example.org"));
    }
}

#[test]
fn the_hand_over_from_cozystacks_controller_works_as_written() {
    for major in [3, 4] {
        let cluster = Cluster::full();
        let (helm, folder) = (cluster.helm(major), Folder::new());
        follow(&helm, &folder, COZYSTACK, "beside");
        let request = cluster.list("tenantgateways,gateways -A");
        assert_eq!(request.iter().map(id).collect::<Vec<_>>(), ["TenantGateway tenant-acme/cozystack"]);

        cluster.add_namespaces(&["tenant-root"]);
        cluster
            .kubectl(
                &format!("-n tenant-root create secret generic cozystack-values --from-file={VALUES_FILE}"),
                "",
            )
            .ok();
        assert!(follow(&helm, &folder, COZYSTACK, "reports").contains("acme.example.org  cilium  http01"));

        // No controller runs, so the test makes what Cozystack's would.
        let mut owner = serde_json::json!({ "controller": true, "name": "cozystack", "uid": request[0]["metadata"]["uid"] });
        (owner["apiVersion"], owner["kind"]) = (request[0]["apiVersion"].clone(), request[0]["kind"].clone());
        let values = ["-f", VALUES_FILE, "--tenant", "tenant-acme"];
        for mut object in objects(&cluster.tenantgate(&values, &request[0].to_string()).ok()) {
            let labels = serde_json::json!({ "cozystack.io/managed-by": "cozystack-controller" });
            let name = object["metadata"]["name"].take();
            object["metadata"] = serde_json::json!({ "name": name, "namespace": "tenant-acme", "labels": labels, "ownerReferences": [owner] });
            cluster.kubectl("create -f -", &object.to_string()).ok();
        }
        let set = || cluster.list("gateways,issuers,certificates,httproutes -A");
        let before = set();
        let snapshot = folder.write("early.yaml", cluster.tenantgate(&["snapshot"], "").ok());
        cluster
            .tenantgate(&[&values[..], &["--state", &snapshot]].concat(), &request[0].to_string())
            .fails(1, "controller-owns-gateway");
        let early = "upgrade acme charts/tenant-gateway -n tenant-acme --reuse-values --take-ownership --post-renderer tenantgate";
        helm.run(early).fails(1, "controller-owns-gateway");

        // `--cascade=orphan` is the garbage collector's work.
        let _collector = cluster.run_controller("garbagecollector");
        follow(&helm, &folder, COZYSTACK, "hand-over");
        follow(&helm, &folder, COZYSTACK, &format!("take-over-{major}"));
        let after = set();
        assert!(cluster.list("tenantgateways -A").is_empty() && after.len() == 4);
        for (old, new) in before.iter().zip(&after) {
            assert_eq!((&old["metadata"]["uid"], &old["spec"]), (&new["metadata"]["uid"], &new["spec"]));
            assert!(
                new["metadata"]["ownerReferences"].is_null()
                    && new["metadata"]["labels"]["cozystack.io/managed-by"] == "tenantgate",
                "{new}"
            );
        }
    }
}
