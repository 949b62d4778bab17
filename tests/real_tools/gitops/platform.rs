//! The dry run on the repository of a platform with tenants.

use super::repository::{Repository, chart_at, config_map, release};
use crate::cluster::Cluster;
use crate::support::build::*;
use crate::support::{Folder, docs, objects, repository};
use crate::traffic::{PLATFORM, install};

const OVERLAY: &str = "manifests/prod/kustomization.yaml";

/// An overlay on a base with two tenants, and an application whose values come from a ConfigMap and a Secret.
fn platform(major: u8) -> Repository {
    let this = Repository::with(major, &[]);
    let chart = "chart: {spec: {chart: ./charts/shop, sourceRef: {kind: GitRepository, name: all}}}";
    let from = "valuesFrom: [{kind: ConfigMap, name: shop}, {kind: Secret, name: shop, valuesKey: port, targetPath: gateway.port}]";
    let route = "apiVersion: gateway.networking.k8s.io/v1\nkind: HTTPRoute\nmetadata: {name: {{ .Release.Name }} }\n\
                     spec: {hostnames: [{{ .Values.host }}], parentRefs: [{{ toJson .Values.gateway }}]}\n";
    for (name, content) in [
        ("values.yaml", VALUES.to_owned()),
        ("charts/shop/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}".into()),
        ("charts/shop/templates/route.yaml", route.into()),
        ("manifests/base/kustomization.yaml", "resources: [acme.yaml, shop.yaml]".into()),
        ("manifests/base/acme.yaml", tenant("tenant-root/acme", "gateway: true")),
        (
            "manifests/base/shop.yaml",
            release(
                "tenant-acme/shop",
                &format!("{chart}, {from}, values: {{gateway: {{name: cozystack}}}}"),
            ) + &object(
                "v1",
                "ConfigMap",
                "tenant-acme/shop",
                "data: {values.yaml: 'host: shop.acme.example.org'}",
            ) + &object("v1", "Secret", "tenant-acme/shop", "stringData: {port: '443'}"),
        ),
        (OVERLAY, "resources: [../base, beta.yaml]".into()),
        ("manifests/prod/beta.yaml", tenant("tenant-root/beta", "gateway: true, gatewayClass: edge-tunnel")),
    ] {
        this.folder.write(name, content);
    }
    this.commit();
    this
}

fn remove_beta(repo: &Repository) {
    repo.folder.write(OVERLAY, "resources: [../base]");
    repo.shell("git rm -q manifests/prod/beta.yaml && git add .").ok();
}

const PLAN: &str = "tenantgate plan -f values.yaml --expand --base HEAD manifests";

#[test]
fn a_removed_tenant_shows_and_the_base_must_exist() {
    let repo = platform(3);
    remove_beta(&repo);
    let summary = repo.shell(PLAN).ok();
    assert!(
        summary.contains("tenant-beta") && summary.contains("1 to delete") && !summary.contains("skipped"),
        "{summary}"
    );
    repo.shell(&PLAN.replace("HEAD", "nowhere")).fails(2, "neither a folder nor a git revision");
    repo.shell(&PLAN.replace("--base HEAD", "--base=--output=x"))
        .fails(2, "neither a folder nor a git revision");
}

#[test]
fn a_release_is_rendered_with_its_values_and_once_for_both_sides() {
    for major in [3, 4] {
        let repository = platform(major);
        let expanded = objects(&repository.shell("tenantgate expand manifests").ok());
        let route = expanded.iter().find(|object| object["kind"] == "HTTPRoute").unwrap();
        assert_eq!(route["metadata"]["namespace"], "tenant-acme");
        assert_eq!(
            route["spec"],
            serde_json::json!({ "hostnames": ["shop.acme.example.org"], "parentRefs": [{ "name": "cozystack", "port": 443 }] })
        );

        let counting =
            format!("#!/bin/sh\necho >>~/calls\nexec {}/helm \"$@\"", repository.helm.path()[0].display());
        repository.outside.write("bin/helm", counting);
        assert!(repository.shell(&format!("chmod +x ~/bin/helm; {PLAN}")).ok().contains("No changes."));
        assert_eq!(repository.outside.read("calls"), "\n");
        assert!(!repository.shell(&PLAN.replace(" --expand", "")).ok().contains("No changes"));

        repository.shell("sed -i s/shop.acme.example.org/shop.other.example/ manifests/base/shop.yaml").ok();
        let plan = repository.shell(PLAN).stdout;
        assert!(
            plan.contains("error[hostname-outside-apex]") && plan.contains("--> manifests/base/shop.yaml:4"),
            "{plan}"
        );
    }
}

#[test]
fn what_is_not_in_the_repository_is_reported_and_never_fetched() {
    let repository = platform(4);
    repository.shell("mv charts/shop ~/shop && git commit -qam away").ok();
    let plan = repository.shell(&format!("{PLAN} 2>&1")).ok();
    assert!(plan.contains("--source all=DIR") && plan.contains("1 part of the input skipped"), "{plan}");
    assert!(
        repository.shell(&format!("{PLAN} --chart ./charts/shop=$HOME/shop")).ok().contains("No changes.")
    );

    repository
        .outside
        .write("shop/templates/leak.yaml", "{{ fail (print \"S3CRET\" .Values.gateway.port) }}");
    let failed = repository.shell(&format!("{PLAN} --chart ./charts/shop=$HOME/shop 2>&1")).ok();
    let failed = failed
        + &repository.shell("tenantgate check --expand manifests --chart ./charts/shop=$HOME/shop").stdout;
    assert!(failed.contains("(cannot be built)") && !failed.contains("S3CRET"), "{failed}");

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    repository
        .folder
        .write(OVERLAY, format!("resources: [../base, 'http://{}/a.yaml']", listener.local_addr().unwrap()));
    assert!(
        repository
            .shell("tenantgate check -f values.yaml --expand manifests 2>&1")
            .ok()
            .contains("--pull 127.0.0.1")
    );
    assert!(listener.accept().is_err());
}

#[test]
fn the_hooks_run_under_pre_commit() {
    let repo = platform(3);
    let hooks = repository(".pre-commit-hooks.yaml");
    let publish = format!(
        "git init -q ~/hooks && cd ~/hooks && cp {} . && git add . && git commit -qm hooks && git rev-parse HEAD",
        hooks.display()
    );
    let revision = repo.shell(&publish).ok();
    // The program under test takes the place of one that pre-commit would build.
    let config = docs::blocks("docs/guides/pull-requests.md", "hooks")
        .concat()
        .replace("<this repository's URL>", &repo.outside.path("hooks"))
        .replace("<a tag or commit>", revision.trim())
        .replace("        args:", "        language: system\n        args:");
    repo.folder.write(".pre-commit-config.yaml", config);
    remove_beta(&repo);
    let commit = repo.shell("pre-commit install >/dev/null && git commit -m second 2>&1").ok();
    assert!(commit.contains("- delete Gateway cozystack"), "{commit}");
    let refused = repo.shell(
        "sed -i 's/gateway: true/&, gatewayClass: internal/' manifests/base/acme.yaml; git commit -am third",
    );
    assert!(refused.status == 1 && refused.stderr.contains("class-not-selectable"), "{}", refused.stderr);
}

#[test]
fn the_loop_upgrades_a_stale_gateway_and_the_chart_protects_live_routes() {
    let (cluster, folder) = (Cluster::plain(), Folder::new());
    let (helm, values) = (cluster.helm(4), folder.write("values.yaml", PLATFORM));
    install(&cluster, 4, "");
    let revisions_after_a_turn = || {
        crate::manual::follow(&helm, &folder, "docs/guides/new-hostnames.md", "fresh");
        objects(&helm.run("history platform -o json").ok())[0].as_array().unwrap().len()
    };
    assert_eq!(revisions_after_a_turn(), 1);
    cluster.apply(&route("tenant-acme-shop/store", "tenant-acme", "shop.acme.example.org"));
    assert_eq!([revisions_after_a_turn(), revisions_after_a_turn()], [2, 2]);

    folder.write("values.yaml", PLATFORM.replace("name: acme,", "name: acme, host: new.example.org,"));
    let upgrade = |more: &str| {
        helm.run(&format!("upgrade platform charts/platform -f {values} --post-renderer tenantgate {more}"))
    };
    upgrade("").fails(1, "route-detached");
    upgrade("--set protectLiveRoutes=false --post-renderer-args=--deny=listener-dropped")
        .fails(1, "listener-dropped");
    upgrade("--set protectLiveRoutes=false").ok();
}

#[test]
fn a_rendered_chart_named_platform_has_only_the_tenants_that_it_writes() {
    let values = "values: {tenants: [{name: Not_Valid, gateway: true}]}";
    let app = release("x/platform", &format!("{}, {values}", chart_at("charts/platform")));
    let repo = Repository::with(4, &[("values.yaml", VALUES), ("cluster/a.yaml", &app)]);
    let is_read_as_ours =
        || repo.shell("tenantgate check -f values.yaml --expand cluster").stdout.contains("invalid-name");
    assert!(is_read_as_ours(), "a chart that is not there is judged by its values");

    repo.add_chart("charts/platform", &config_map("made", ""));
    assert!(!is_read_as_ours());
    assert_eq!(repo.expanded("ConfigMap", "cluster"), ["ConfigMap x/made"]);

    repo.shell(&format!("rm -r charts; cp -RL {} charts", repository("charts").display())).ok();
    assert!(is_read_as_ours());
}
