//! Following Kustomizations and HelmReleases where the repository does not hold all that Flux would see.

use super::repository::*;
use crate::support::build::object;
use crate::support::objects;
use crate::tools::on_terminal;

const CHECK: &str = "check --expand cluster";

#[test]
fn a_finding_points_at_the_file_and_line_where_the_object_is_written() {
    let routes = web_route("x/www", "www.example.org") + &web_route("x/www-old", "www.example.net");
    let repo = Repository::with(
        3,
        &[
            (
                "cluster/all.yaml",
                &(GATEWAY.to_owned()
                    + &kustomization("apps", "path: apps, namePrefix: a-, targetNamespace: shop")),
            ),
            ("apps/routes.yaml", &routes),
            (
                "apps/release.yaml",
                &release("x/app", &format!("{}, postRenderers: [{{kustomize: {{}}}}]", chart_at("chart"))),
            ),
        ],
    );
    repo.add_chart("chart", &web_route("made", "made.example.net"));
    let report = repo.report(1, CHECK);
    assert_eq!(
        findings(&report),
        ["error route-not-accepted apps/routes.yaml:10", "error route-not-accepted apps/release.yaml:4"]
    );
    assert_eq!(report["findings"][1]["template"], "chart/templates/all.yaml");
    let from_within = repo.shell("cd cluster; tenantgate check --expand .").stdout;
    assert!(from_within.contains("--> ../apps/routes.yaml:10"), "{from_within}");
    assert_eq!(findings(&repo.report(1, &format!("{CHECK} --exclude routes.yaml"))).len(), 1);
}

#[test]
fn a_folder_is_read_once_and_through_its_kustomization() {
    let own = kustomization("flux-system", "path: cluster");
    let apps = kustomization("apps", "path: apps, targetNamespace: shop");
    let repo = Repository::with(
        4,
        &[
            ("cluster/all.yaml", &(own + &apps + &config_map("x/beside", ""))),
            ("apps/plain.yaml", &config_map("plain", "")),
            ("apps/built/kustomization.yaml", "resources: [a.yaml]"),
            ("apps/built/a.yaml", &config_map("built", "")),
        ],
    );
    for inputs in ["cluster", "cluster apps", "./apps/ $PWD/cluster", "."] {
        let mut printed = repo.expanded("ConfigMap", inputs);
        printed.sort();
        assert_eq!(
            printed,
            ["ConfigMap shop/built", "ConfigMap shop/plain", "ConfigMap x/beside"],
            "{inputs}"
        );
        assert_eq!(repo.expanded("Kustomization", inputs).len(), 2, "{inputs}");
    }
    assert_eq!(repo.expanded("ConfigMap", "apps/built/kustomization.yaml"), ["ConfigMap /built"]);
    repo.folder.write(".sourceignore", "ignored.yaml");
    repo.folder.write("cluster/ignored.yaml", config_map("x/ignored", ""));
    assert_eq!(unread(&repo.report(0, CHECK)), ["unlisted cluster/ignored.yaml"]);
    assert_eq!(
        ["cluster", "cluster cluster/ignored.yaml"].map(|inputs| repo.expanded("ConfigMap", inputs).len()),
        [3, 4]
    );
}

#[test]
fn two_clusters_in_one_run_are_reported_and_no_git_is_needed() {
    let repo = Repository::copy_of(4, "fixtures/gitops");
    repo.shell("cp -R clusters/prod clusters/stage && rm -r .git").ok();
    let options = "--expand --var DOMAIN=example.org --exclude cache.yaml";
    assert!(
        repo.shell(&format!("tenantgate check {options} clusters"))
            .ok()
            .contains("name one cluster's folder")
    );
    let routes = repo.shell(&format!("cd clusters/prod; tenantgate explain {options} .")).ok();
    assert!(
        routes.contains("shop/shop") && routes.contains("Accepted") && !routes.contains("warning"),
        "{routes}"
    );
    repo.shell("tenantgate check --expand").fails(2, "needs an input");
}

#[test]
fn a_circle_is_an_error() {
    let repo = Repository::with(
        4,
        &[
            ("cluster/a.yaml", &kustomization("a", "path: b")),
            ("b/b.yaml", &kustomization("b", "path: cluster")),
        ],
    );
    let report = repo.report(1, CHECK);
    assert_eq!(findings(&report), ["error kustomization-not-expanded cluster/a.yaml:4"]);
    repo.shell("tenantgate expand cluster")
        .fails(1, "in a circle: Kustomization flux-system/a, Kustomization flux-system/b");

    repo.folder.write("b/b.yaml", kustomization("b", "path: c"));
    repo.folder.write("c/kustomization.yaml", "resources: [../d]");
    repo.folder.write("d/kustomization.yaml", "resources: [../c]");
    assert_eq!(unread(&repo.report(0, CHECK)), ["fails Kustomization flux-system/b"]);
    assert_eq!(unread(&repo.report(0, "check --expand c")), ["fails c/kustomization.yaml"]);
}

#[test]
fn what_cannot_be_built_is_counted_with_its_option_and_the_rest_goes_on() {
    let units = [
        kustomization("good", "path: good"),
        kustomization("gone", "path: gone"),
        kustomization("elsewhere", "sourceRef: {kind: OCIRepository, name: team}"),
        kustomization("remote", "path: good, kubeConfig: {secretRef: {name: other}}"),
        release("x/remote", &format!("{}, kubeConfig: {{secretRef: {{name: other}}}}", chart_at("chart"))),
        release("x/secret", &format!("{}, valuesFrom: [{{kind: Secret, name: values}}]", chart_at("chart"))),
        object("v1", "Secret", "x/values", "stringData: {values.yaml: 'ENC[AES256_GCM,data:AA==,type:str]'}"),
    ];
    let repo = Repository::with(
        3,
        &[
            ("cluster/all.yaml", &(GATEWAY.to_owned() + &units.concat())),
            ("good/a.yaml", &web_route("x/good", "a.example.org")),
        ],
    );
    repo.add_chart("chart", &web_route("made", "made.example.org"));
    let report = repo.report(0, CHECK);
    assert_eq!(
        unread(&report),
        [
            "fails Kustomization flux-system/gone",
            "source-elsewhere Kustomization flux-system/elsewhere",
            "values-elsewhere HelmRelease x/secret",
            "other-cluster HelmRelease x/remote",
            "other-cluster Kustomization flux-system/remote",
        ]
    );
    assert_eq!(
        (findings(&report).len(), &report["unread"][1]["options"][0]),
        (3, &"--source team=DIR".into())
    );
    assert_eq!(repo.verdicts("cluster"), ["good Accepted"]);

    repo.shell("tenantgate expand cluster --source team=typo").fails(2, "which is no folder");

    // Each help works when it is followed.
    repo.outside.write("team/a.yaml", web_route("x/team", "b.example.org"));
    repo.outside
        .write("stand-in.yaml", object("v1", "Secret", "x/values", "stringData: {values.yaml: '{}'}"));
    let helped = "cluster ~/stand-in.yaml --source flux-system/team=$HOME/team";
    assert_eq!(repo.verdicts(helped), ["good Accepted", "made Accepted", "team Accepted"]);
    assert_eq!(findings(&repo.report(0, &format!("check --expand {helped}"))).len(), 1);
}

#[test]
fn a_variable_is_unknown_if_it_could_come_from_what_is_missing_or_encrypted() {
    let encrypted = object(
        "v1",
        "Secret",
        "flux-system/secret",
        "stringData: {hidden: 'ENC[AES256_GCM,data:AA==,type:str]'}",
    );
    let repo = Repository::with(
        4,
        &[
            (
                "cluster/a.yaml",
                &(GATEWAY.to_owned()
                    + &config_map("flux-system/plain", "domain: example.org, hidden: old")
                    + &encrypted),
            ),
            (
                "apps/a.yaml",
                &(web_route("x/plain", "a.${domain}") + &web_route("x/hidden", "${hidden}.example.org")),
            ),
        ],
    );
    let verdicts = |from: &str, more: &str| {
        repo.folder.write(
            "cluster/b.yaml",
            kustomization("apps", &format!("path: apps, postBuild: {{substituteFrom: [{from}]}}")),
        );
        repo.verdicts(&format!("cluster {more}"))
    };
    let [plain, secret, missing] =
        ["{kind: ConfigMap, name: plain}", "{kind: Secret, name: secret}", "{kind: Secret, name: missing}"];
    let both = ["hidden Accepted", "plain Accepted"];
    assert_eq!(verdicts(&format!("{secret}, {missing}, {plain}"), ""), both);
    assert_eq!(verdicts(&format!("{plain}, {missing}"), ""), [""; 0]);
    assert_eq!(verdicts(&format!("{plain}, {secret}"), "--var hidden=b"), both);
    assert_eq!(verdicts(plain, "--var domain=example.net")[1], "plain NoMatchingListenerHostname");
    assert_eq!(verdicts(&format!("{plain}, {secret}"), ""), ["plain Accepted"]);
    let report = repo.report(0, CHECK);
    assert_eq!(findings(&report), ["warning variable-unresolved apps/a.yaml:10"]);
    assert_eq!(report["findings"][0]["help"], "pass --var hidden=VALUE");

    repo.add_chart("chart", &web_route("made", "{{ .Values.a }}.example.org"));
    repo.folder.write(
        "apps/a.yaml",
        release("x/app", &format!("{}, values: {{a: '${{hidden}}', b: '$${{kept}}'}}", chart_at("chart"))),
    );
    assert_eq!(unread(&repo.report(0, CHECK)), ["variable HTTPRoute x/made"]);
    assert_eq!(repo.verdicts("cluster --var hidden=b"), ["made Accepted"]);

    repo.folder.write("apps/a.yaml", config_map("x/script", "a: 'echo ${HOME}.'"));
    let expansion = repo.shell("tenantgate expand cluster");
    assert!(expansion.stderr.contains("HOME") && expansion.ok().contains("a: echo .\n"));
}

#[test]
fn a_parents_unknown_variable_stays_unknown_in_its_child() {
    let parent = "path: parent, postBuild: {substituteFrom: [{kind: Secret, name: missing}]}";
    let repo = Repository::with(
        4,
        &[
            ("cluster/a.yaml", &(GATEWAY.to_owned() + &kustomization("parent", parent))),
            (
                "parent/a.yaml",
                &kustomization("child", "path: child, postBuild: {substitute: {host: 'a.${domain}'}}"),
            ),
            ("parent/b.yaml", &kustomization("lost", "path: 'clusters/${name}'")),
            ("child/a.yaml", &web_route("x/a", "${host}")),
        ],
    );
    assert_eq!(
        unread(&repo.report(0, CHECK)),
        ["variable HTTPRoute x/a", "variable Kustomization flux-system/lost"]
    );
    assert_eq!(repo.verdicts("cluster --var domain=example.org"), ["a Accepted"]);
    assert_eq!(
        unread(&repo.report(0, "check --expand parent/b.yaml")),
        ["variable Kustomization flux-system/lost"]
    );
}

#[test]
fn a_generator_merges_and_unpacks_and_the_source_may_be_a_folder_of_the_repository() {
    let rules = "[{from: '@r/chart/**', to: '@artifact/'}, {from: '@r/prod.yaml', to: '@artifact/values.yaml', strategy: Merge}, \
        {from: '@r/*.tgz', to: '@artifact/', strategy: Extract}]";
    let spec = format!(
        "spec: {{sources: [{{alias: r, kind: OCIRepository, name: flux-system}}], artifacts: [{{name: app, copy: {rules}}}]}}"
    );
    let made = object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "flux-system/all", &spec)
        + &release("flux-system/app", "chartRef: {kind: ExternalArtifact, name: app}");
    let repo = Repository::with(
        3,
        &[
            ("k8s/clusters/prod/a.yaml", &kustomization("apps", "path: apps")),
            ("k8s/apps/a.yaml", &made),
            ("k8s/chart/values.yaml", "{a: default, b: default}"),
            ("k8s/prod.yaml", "b: prod"),
            ("templates/packed.yaml", &config_map("packed", "")),
        ],
    );
    repo.add_chart("k8s/chart", &config_map("{{ .Values.a }}-{{ .Values.b }} ", ""));
    repo.shell("tar -czf k8s/more.tgz templates").ok();
    assert_eq!(
        repo.expanded("ConfigMap", "k8s/clusters/prod"),
        ["ConfigMap flux-system/default-prod", "ConfigMap flux-system/packed"]
    );
}

#[test]
fn a_copy_of_a_chart_is_named_as_its_source_is_or_as_its_address_ends() {
    let objects = source("OCIRepository", "x/shop", "url: 'oci://registry.example/charts/podinfo'")
        + &release("x/app", "chartRef: {kind: OCIRepository, name: shop}");
    let repo = Repository::with(4, &[("cluster/a.yaml", &objects)]);
    repo.add_chart("copy", &config_map("made", ""));
    for (name, made) in [("podinfo", 1), ("shop", 1), ("charts", 0)] {
        assert_eq!(repo.expanded("ConfigMap", &format!("cluster --chart {name}=copy")).len(), made, "{name}");
    }
    repo.shell("helm package copy -d ~").ok();
    assert_eq!(repo.expanded("ConfigMap", "cluster --chart shop=$HOME/copy-1.0.0.tgz").len(), 1);
}

#[test]
fn expand_applies_our_own_entry_and_the_reports_judge_what_it_was_compiled_from() {
    let repo = Repository::with(4, &[("values.yaml", "publishing: {host: example.org}")]);
    let spec = format!("{}, values: {{apex: acme.example.org}}", chart_at("chart"));
    repo.folder.write(
        "cluster/a.yaml",
        serde_yaml::to_string(&objects(&release("tenant-acme/gateway", &spec))[0]).unwrap(),
    );
    repo.shell(&format!(
        "cp -R {} chart
        helm template gateway chart -n tenant-acme --set apex=acme.example.org | tenantgate flux -f values.yaml --release cluster/a.yaml",
        crate::support::repository("charts/tenant-gateway").display()
    ))
    .ok();
    assert_eq!(repo.expanded("Gateway", "cluster"), ["Gateway tenant-acme/cozystack"]);
    let report = repo.report(
        0,
        "explain -f values.yaml --expand cluster --set publishing.certificates.wildcardSecretName=all",
    );
    assert_eq!(
        (report["tenants"][0]["certMode"].as_str(), unread(&report).len()),
        (Some("existingSecret"), 0)
    );
}

#[test]
fn a_terminal_shows_the_progress() {
    let repo = Repository::copy_of(3, "fixtures/gitops");
    let path = std::env::join_paths(repo.helm.path()).unwrap();
    let line = format!(
        "TERM=xterm PATH={} tenantgate check --expand {}",
        path.display(),
        repo.folder.path("clusters/prod")
    );
    assert!(on_terminal(&line).contains("building kustomizations: 1 of 2..."));
    assert!(!repo.shell(&line).stderr.contains("building"));
}

#[test]
fn a_patch_of_a_post_renderer_that_matches_nothing_is_reported() {
    let findings_for = |status: i32, target: &str| {
        let patch = format!(
            "{{target: {{{target}}}, patch: '- {{op: add, path: /metadata/labels, value: {{a: b}}}}'}}"
        );
        let spec = format!("{}, postRenderers: [{{kustomize: {{patches: [{patch}]}}}}]", chart_at("chart"));
        let repo =
            Repository::with(4, &[("cluster/all.yaml", &(GATEWAY.to_owned() + &release("shop/app", &spec)))]);
        repo.add_chart("chart", &web_route("www", "www.example.org"));
        repo.report(status, CHECK)["findings"].as_array().unwrap().clone()
    };
    let unused = findings_for(1, "kind: HTTPRoute, name: www, namespace: shop");
    assert!(unused.len() == 1 && unused[0]["code"] == "patch-unused", "{unused:#?}");
    assert!(unused[0]["help"].as_str().unwrap().starts_with("remove the namespace from the target"));
    assert!(findings_for(0, "kind: HTTPRoute, name: www").is_empty());
    assert!(findings_for(0, "kind: HTTPRoute, name: 'w.*'").is_empty());
    // One patch is often laid over many releases.
    assert_eq!(findings_for(0, "kind: Deployment")[0]["severity"], "warning");
}
