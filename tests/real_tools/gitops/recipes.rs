//! The manual's example, the GitHub Action, and the Argo CD plugin.

use serde_json::{Value as Json, json};

use super::repository::*;
use crate::support::{Outcome, PROGRAM, docs, objects, repository, run};
use crate::web::Web;

fn fixture(path: &str) -> Json {
    objects(&std::fs::read_to_string(repository(path)).unwrap()).remove(0)
}

#[test]
fn the_manuals_examples_print_what_is_shown() {
    let repo = Repository::with(4, &[]);
    let copy = format!(
        "rm -r .git; mkdir fixtures; cp -R {}/{{gitops,argo}} fixtures",
        repository("fixtures").display()
    );
    repo.shell(&copy).ok();
    let examples = ["docs/guides/check-a-repository.md", "docs/guides/pull-requests.md"]
        .map(|page| docs::blocks(page, "expand"))
        .concat();
    assert!(examples.len() > 1);
    for example in examples {
        docs::assert_shown(&example, |line| repo.shell(line));
    }
}

/// Runs the scripts of `action.yml` in the clone `~/job`, as a runner would for a pull request.
fn run_action(repo: &Repository, web: &Web) -> Vec<Outcome> {
    let proposed = repo.shell("git rev-parse HEAD^2").ok();
    let value = |expression: &Json| match expression.as_str().unwrap().trim_matches(['$', '{', ' ', '}']) {
        "inputs.path" => "clusters/prod",
        "inputs.options" => "--var DOMAIN=example.org\n--pull *",
        "github.action_repository" => "acme/tenantgate",
        "github.action_ref" => "v1.0.0",
        "github.event.pull_request.head.sha" => proposed.trim(),
        other => panic!("{other}"),
    };
    repo.outside.write("path", "");
    let run_step = |step: &Json| {
        let mut shell = repo.command(&format!(
            "set -o pipefail; cd ~/job; PATH=$(cat ~/path):$PATH\n{}",
            step["run"].as_str()?
        ));
        shell.envs(step["env"].as_object()?.iter().map(|(name, expression)| (name, value(expression))));
        shell.env("GITHUB_ACTION_PATH", repository("")).env("GITHUB_PATH", repo.outside.path("path"));
        Some(run(shell.env("GITHUB_SERVER_URL", format!("http://{}", web.address)), ""))
    };
    fixture("action.yml")["runs"]["steps"].as_array().unwrap().iter().filter_map(run_step).collect()
}

/// Packs a program that notes its runs, as the release workflow packs the real one.
fn publish_release(repo: &Repository) {
    let name = format!("tenantgate-v1.0.0-{}-unknown-linux-gnu", std::env::consts::ARCH);
    repo.outside
        .write(&format!("{name}/tenantgate"), format!("#!/bin/sh\necho $1 >> ~/runs\nexec {PROGRAM} \"$@\""));
    repo.shell(&format!(
        "cd; chmod +x {name}/*; to=acme/tenantgate/releases/download/v1.0.0; mkdir -p $to
        tar -czf $to/{name}.tar.gz {name}; cd $to; sha256sum -- *.tar.gz >SHA256SUMS"
    ))
    .ok();
}

#[test]
fn the_action_fails_a_change_that_breaks_a_route_and_downloads_everything_once() {
    let repo = Repository::copy_of(3, "fixtures/gitops");
    let web = Web::serving(repo.outside.path(""));
    publish_release(&repo);
    repo.add_chart("app", &config_map("made", ""));
    repo.shell(&format!(
        "helm package app -d ~ && helm repo index ~ && sed -i 's|https://charts.example.org|http://{}|' apps/cache.yaml
        git commit -qam addresses && git checkout -qb proposed
        sed -i 's/name: https/name: secure/' infrastructure/gateway.yaml && git commit -qam breaks
        git commit -q --allow-empty -m harmless && git checkout -q main && git merge -q --no-ff proposed",
        web.address
    ))
    .ok();

    // The steps get a clone as shallow as the one that the workflow asks for.
    let workflow = &objects(&docs::blocks("docs/guides/pull-requests.md", "workflow")[0])[0];
    let depth = &workflow["jobs"]["tenantgate"]["steps"][0]["with"]["fetch-depth"];
    repo.shell(&format!("git clone -q --depth {depth} file://$PWD ~/job")).ok();
    let fingerprint = || repo.shell("find ~/job -type f -exec cksum {} + | sort").ok();
    let before = fingerprint();
    let [install, check, plan] = &run_action(&repo, &web)[..] else { panic!() };
    assert!(
        check.status == 0 && check.stdout.starts_with("::warning file=apps/route.yaml,line=6,"),
        "{install:#?} {check:#?}"
    );
    let summary = repo.outside.read("summary");
    assert!(
        plan.status == 1
            && summary.contains("| Accepted | NoMatchingParent |")
            && !summary.contains("kipped"),
        "{summary}"
    );
    assert_eq!((fingerprint(), repo.outside.read("runs")), (before, "check\nplan\n".into()));
    assert_eq!(web.take_requests()[2..], ["/index.yaml", "/app-1.0.0.tgz"]);

    // The pull request's last commit alone breaks nothing.
    repo.shell("rm -rf ~/job; git clone -q -b proposed . ~/job").ok();
    let plan = run_action(&repo, &web).remove(2);
    assert!(plan.status == 2 && plan.stdout.contains("fetch-depth: 2"), "{plan:#?}");
    assert_eq!(web.take_requests(), [""; 0]);

    repo.shell("rm -r ~/.cache/tenantgate; echo >> ~/acme/tenantgate/releases/download/*/*.tar.gz").ok();
    run_action(&repo, &web)[0].fails(1, "did NOT match");
}

#[test]
fn the_argo_plugin_reads_values_files_of_the_repository_only() {
    let repo = Repository::with(
        4,
        &[("charts/app/prod.yaml", "{a: 1, b: 1, c: 1}"), ("shared.yaml", "{b: 2, c: 2}")],
    );
    repo.add_chart("charts/app", &config_map("app", "values: {{ toJson .Values | quote }} "));
    let outside = repo.outside.write("outside.yaml", "a: outside");
    repo.folder.write(&format!("charts/app/prod.yaml.x,{outside}"), "");
    repo.shell("ln -s ~/outside.yaml charts/app/link.yaml; touch charts/app/prod.yaml.x").ok();
    let generate = |files: &[&str]| {
        let script = &fixture("fixtures/recipes/argo/plugin.yaml")["spec"]["generate"]["args"][0];
        let parameters =
            json!([{ "name": "valueFiles", "array": files }, { "name": "values", "string": "c: 3" }]);
        let mut shell =
            repo.command(&format!("set -uo pipefail; cd charts/app; {}", script.as_str().unwrap()));
        shell.envs([
            ("ARGOCD_APP_NAME", "app"),
            ("ARGOCD_APP_NAMESPACE", "shop"),
            ("ARGOCD_APP_SOURCE_PATH", "./charts/app/"),
        ]);
        run(shell.env("ARGOCD_APP_PARAMETERS", parameters.to_string()), "")
    };
    for shared in ["../../shared.yaml", "/shared.yaml"] {
        assert_eq!(
            objects(&generate(&["prod.yaml", shared]).ok())[0]["data"]["values"],
            r#"{"a":1,"b":2,"c":3}"#
        );
    }
    for file in [
        "absent.yaml",
        "link.yaml",
        &format!("{}{outside}", "../".repeat(20)),
        &format!("prod.yaml.x,{outside}"),
    ] {
        generate(&[file]).fails(2, "not a file of the repository");
    }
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
            json!({ "kube": "31", "values": r#"{"a":"b,c,d","e":["f","g"]}"#, "routes": "true" })
        );
    }
}
