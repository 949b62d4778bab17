//! `flux --release`: editing a HelmRelease file. The patches themselves are run in `real_tools`.

use crate::support::build::*;
use crate::support::{Folder, Outcome, objects};
use crate::with_values;

const HEAD: &str = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: gateway, namespace: flux-system}\n";
const THEIRS: &str = "{kustomize: {images: [{name: a, newTag: b}]}}";

fn chart(class: &str) -> String {
    request(&format!("gatewayClassName: {class}")).replace(", namespace: tenant-acme", "")
}

fn flux(path: &str, more: &[&str], input: &str) -> Outcome {
    with_values(&[&["flux", "--retire", "*", "--release", path], more].concat(), input)
}

#[test]
fn the_entry_is_kept_current_and_everything_else_as_it_is() {
    let specs = [
        "spec: # why\n  # first\n  targetNamespace: tenant-acme\n  values:\n    text: |\n      # kept\n"
            .to_owned(),
        "spec:\n    targetNamespace: tenant-acme\n    postRenderers: [] # why\n# kept".to_owned(),
        "spec:\r\n  postRenderers:\r\n  # kept\r\n  targetNamespace: tenant-acme # why\r\n".to_owned(),
        format!(
            "spec:\n  postRenderers: # why\n    # kept\n    - {THEIRS}\n  targetNamespace: tenant-acme\n"
        ),
        format!("spec:\n  targetNamespace: tenant-acme\n  postRenderers:\n  - {THEIRS} # why\n# kept\n"),
        format!("spec:\n  targetNamespace: tenant-acme # why\n  postRenderers: [{THEIRS}] # kept\n"),
        format!(
            "spec:\n  targetNamespace: tenant-acme # why\n  postRenderers:\n  - # re-tag images\n    # kept - here\n    {THEIRS}\n"
        ),
        "spec: {targetNamespace: tenant-acme} # why\n# kept\n".to_owned(),
    ];
    for spec in specs {
        let folder = Folder::new();
        let (before, after) =
            ("# top\napiVersion: v1\nkind:   Namespace\n---\n", "\n---\nkind:   ConfigMap\n");
        let path = folder.write("hr.yaml", format!("{before}{HEAD}{spec}{after}"));
        let theirs = if spec.contains(THEIRS) { objects(THEIRS) } else { Vec::new() };
        for input in [chart("envoy"), chart("edge-tunnel"), object("v1", "ConfigMap", "c", "")] {
            let old = folder.read("hr.yaml");
            let stale = flux(&path, &["--check"], &input);
            assert!(
                stale.status == 1 && stale.stdout.contains("\n@@ ") && folder.read("hr.yaml") == old,
                "{spec}: {stale:#?}"
            );
            flux(&path, &[], &input).ok();
            let new = folder.read("hr.yaml");
            assert!(
                new.starts_with(before)
                    && new.ends_with(after)
                    && new.contains("# why")
                    && new.contains("# kept"),
                "{new}"
            );
            let ours =
                objects(&with_values(&["flux", "-n", "tenant-acme"], &input).ok())[0]["postRenderers"].take();
            assert_eq!(
                objects(&new)[1]["spec"]["postRenderers"].as_array().unwrap()[..],
                [ours.as_array().unwrap().clone(), theirs.clone()].concat()
            );
            flux(&path, &["--check"], &input).ok();
            flux(&path, &[], &input).ok();
            assert_eq!(folder.read("hr.yaml"), new);
        }
    }
}

#[test]
fn a_failure_leaves_the_file_alone() {
    let folder = Folder::new();
    let release = format!("{HEAD}spec:\n  targetNamespace: tenant-acme\n");
    let path = folder.write("hr.yaml", &release);
    flux(&path, &[], &chart("internal")).fails(1, "class-not-selectable");
    flux(&path, &[], "").fails(2, "the input is empty");
    flux(&path, &["-n", "tenant-beta"], &chart("envoy")).fails(2, "installs into tenant-acme");
    flux(&path, &["--set", MODES[2].1], &(chart("envoy") + &tls_secret("tenant-root/wildcard-tls")))
        .fails(1, "key material");
    assert_eq!(folder.read("hr.yaml"), release);

    let two = folder
        .write("two.yaml", format!("{release}---\n{}", release.replace("name: gateway", "name: other")));
    flux(&two, &[], &chart("envoy")).fails(2, "--release-name");
    flux(&two, &["--release-name", "other"], &chart("envoy")).ok();
    assert!(folder.read("two.yaml").starts_with(&format!("{release}---")));

    let shared = folder.write(
        "shared.yaml",
        format!("{release}  postRenderers: &all [{THEIRS}]\n  values: {{copy: *all}}\n"),
    );
    flux(&shared, &[], &chart("envoy")).fails(2, "without changing something else");
}

#[test]
fn two_runs_at_once_both_get_their_entry() {
    let folder = Folder::new();
    let release = format!("---\n{HEAD}spec:\n  targetNamespace: tenant-acme\n");
    for _ in 0..10 {
        let path =
            folder.write("hr.yaml", release.replace("gateway", "a") + &release.replace("gateway", "b"));
        std::thread::scope(|scope| {
            for name in ["a", "b"] {
                let path = &path;
                scope.spawn(move || flux(path, &["--release-name", name], &chart("envoy")).ok());
            }
        });
        assert!(
            objects(&folder.read("hr.yaml"))
                .iter()
                .all(|release| release["spec"]["postRenderers"].is_array())
        );
    }
}

#[test]
fn a_users_patch_inside_our_entry_is_not_lost() {
    let folder = Folder::new();
    let path = folder.write("hr.yaml", format!("{HEAD}spec:\n  targetNamespace: tenant-acme\n"));
    flux(&path, &[], &chart("envoy")).ok();
    folder.write(
        "hr.yaml",
        folder.read("hr.yaml").replace("      patches:\n", "      patches:\n      - patch: mine\n"),
    );
    flux(&path, &[], &chart("edge-tunnel")).fails(2, "entry of their own");
}

#[test]
fn a_values_secret_with_other_keys_is_not_copied_into_a_guard() {
    let secret = object(
        "v1",
        "Secret",
        "tenant-acme/cozystack-values",
        "stringData: {values.yaml: '_cluster: {token: hunter2}'}",
    );
    crate::tenantgate(&["flux"], secret.clone() + &request("")).fails(1, "pass the values with -f");
    assert!(!with_values(&["flux"], secret + &request("")).ok().contains("hunter2"));
}
