//! The manual's example, the GitHub workflow, and the Argo CD plugin.

use super::repository::*;
use crate::support::{docs, objects, repository, run};
use crate::web::Web;

fn fixture(path: &str) -> serde_json::Value {
    objects(&std::fs::read_to_string(repository(path)).unwrap()).remove(0)
}

#[test]
fn the_manuals_examples_print_what_is_shown() {
    let repo = Repository::with(4, &[]);
    let copy =
        format!("rm -r .git; mkdir fixtures; cp -R {} fixtures", repository("fixtures/gitops").display());
    repo.shell(&copy).ok();
    let examples = ["docs/guides/check-a-repository.md", "docs/guides/pull-requests.md"]
        .map(|page| docs::blocks(page, "expand"))
        .concat();
    assert!(examples.len() > 1);
    for example in examples {
        docs::assert_shown(&example, |line| repo.shell(line));
    }
}

#[test]
fn the_workflow_fails_a_change_that_breaks_a_route_and_downloads_a_chart_once() {
    let repo = Repository::copy_of(3, "fixtures/gitops");
    let web = Web::serving(repo.outside.path(""));
    repo.add_chart("app", &config_map("made", ""));
    let publish = format!(
        "helm package app -d ~ && helm repo index ~ && sed -i 's|https://charts.example.org|http://{}|' apps/cache.yaml",
        web.address
    );
    repo.shell(&publish).ok();
    repo.commit();
    repo.shell("sed -i 's/name: https/name: secure/' infrastructure/gateway.yaml").ok();
    repo.commit();

    let workflow = fixture("fixtures/ci/tenantgate.yaml");
    let steps = workflow["jobs"]["dry-run"]["steps"].as_array().unwrap();
    // The steps get a clone as shallow as the one that the workflow asks for.
    repo.shell(&format!("git clone -q --depth {} file://$PWD ~/job", steps[0]["with"]["fetch-depth"])).ok();
    let in_job = |script: &str| {
        let variables =
            workflow["env"].as_object().unwrap().iter().map(|(name, value)| (name, value.as_str().unwrap()));
        run(
            repo.command(&format!("set -o pipefail; cd ~/job; {script}"))
                .envs(variables)
                .env("OPTIONS", "--var DOMAIN=example.org"),
            "",
        )
    };
    let fingerprint = || in_job("find . -type f -exec cksum {} + | sort").ok();
    let before = fingerprint();
    let scripts =
        steps.iter().filter_map(|step| step["run"].as_str()).filter(|script| !script.starts_with("cargo"));
    let [check, plan] = &Vec::from_iter(scripts.map(in_job))[..] else { panic!() };
    assert!(
        check.status == 0 && check.stdout.starts_with("::warning file=apps/route.yaml,line=4,"),
        "{check:#?}"
    );
    let summary = repo.outside.read("summary");
    assert!(
        plan.status == 1
            && summary.contains("| Accepted | NoMatchingParent |")
            && !summary.contains("kipped"),
        "{summary}"
    );
    assert_eq!(fingerprint(), before);
    assert_eq!(web.take_requests(), ["/index.yaml", "/app-1.0.0.tgz"]);
    assert_eq!(in_job(&format!("ls {}", steps[1]["with"]["path"].as_str().unwrap())).ok().lines().count(), 1);
}

#[test]
fn the_argo_plugin_renders_as_argos_own_helm_does() {
    for major in [3, 4] {
        let repo = Repository::with(major, &[]);
        let web = Web::serving(repo.outside.path(""));
        repo.add_chart("remote", &config_map("remote", ""));
        repo.shell("helm package remote -d ~ && helm repo index ~").ok();
        let seen = "kube: '{{ .Capabilities.KubeVersion.Minor }}', values: {{ toJson .Values.set | quote }}, \
            routes: '{{ .Capabilities.APIVersions.Has \"gateway.networking.k8s.io/v1/HTTPRoute\" }}'";
        repo.add_chart("app", &config_map("app", seen));
        let dependency = format!("{{name: remote, version: 1.0.0, repository: 'http://{}'}}", web.address);
        repo.folder.write(
            "app/Chart.yaml",
            format!("{{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{dependency}]}}"),
        );
        repo.folder.write(
            "app/crds/a.yaml",
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}",
        );

        let spec = &fixture("fixtures/recipes/argo/plugin.yaml")["spec"];
        let [_, rendered] = ["init", "generate"].map(|step| {
            let mut shell = repo
                .command(&format!("set -uo pipefail; cd app; {}", spec[step]["args"][0].as_str().unwrap()));
            shell.envs([
                ("ARGOCD_APP_NAME", "app"),
                ("ARGOCD_APP_NAMESPACE", "shop"),
                (
                    "ARGOCD_APP_PARAMETERS",
                    r#"[{"name": "set", "map": {"set.a": "b,c\\,d", "set.e": "{f,g}"}}]"#,
                ),
                ("KUBE_VERSION", "1.31"),
                ("KUBE_API_VERSIONS", "v1,gateway.networking.k8s.io/v1/HTTPRoute"),
            ]);
            run(&mut shell, "").ok()
        });
        let rendered = objects(&rendered);
        assert_eq!(
            Vec::from_iter(rendered.iter().map(|object| &object["metadata"]["name"])),
            ["a", "remote", "app"]
        );
        assert_eq!(
            rendered[2]["data"],
            serde_json::json!({ "kube": "31", "values": r#"{"a":"b,c,d","e":["f","g"]}"#, "routes": "true" })
        );
    }
}
