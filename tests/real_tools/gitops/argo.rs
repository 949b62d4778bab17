//! A repository of Argo CD. `fixtures/argo-features/README.md` says where the expected results come from.

use serde_json::{Value as Json, json};

use super::repository::*;
use crate::support::{id, objects, repository};
use crate::web::Web;

const OPTIONS: &str = "root.yaml --pull 127.0.0.1 --source other=$HOME/other";

fn with_every_feature(major: u8) -> (Repository, Web) {
    let repo = Repository::copy_of(major, "fixtures/argo-features/repository");
    let web = Web::serving(repo.outside.path(""));
    repo.shell(&format!(
        "grep -rl web.example -- * | xargs sed -i 's/web.example/{}/' && git commit -qam addresses
        cp -R {} ~/other && cp -R charts/echo ~/remote && sed -i 's/echo/remote/' ~/remote/Chart.yaml
        helm package ~/remote -d ~ && helm repo index ~",
        web.address,
        repository("fixtures/argo-features/other").display()
    ))
    .ok();
    (repo, web)
}

fn data_of_config_maps(all: &[Json]) -> Json {
    let entry = |map: &Json| {
        let mut data = map["data"].clone();
        if let Some(values) = data["values"].as_str() {
            data["values"] = serde_json::from_str(values).unwrap();
        }
        (id(map).replace("ConfigMap ", ""), data)
    };
    all.iter().filter(|one| one["kind"] == "ConfigMap").map(entry).collect()
}

#[test]
fn expand_prints_what_argo_cd_would_apply_to_one_cluster() {
    let expected = std::fs::read_to_string(repository("fixtures/argo-features/expected.yaml")).unwrap();
    let expected = &objects(&expected)[0];
    for major in [3, 4] {
        let (repo, _web) = with_every_feature(major);
        let expanded = |more: &str| objects(&repo.shell(&format!("tenantgate expand {OPTIONS} {more}")).ok());
        let local = expanded("");
        assert_eq!(data_of_config_maps(&local), expected["in-cluster"]);
        assert_eq!(data_of_config_maps(&expanded("--cluster edge")), expected["edge"]);

        let deployment = local.iter().find(|one| one["kind"] == "Deployment").unwrap();
        let (metadata, spec) = (&deployment["metadata"], &deployment["spec"]);
        assert_eq!(
            json!([
                metadata,
                spec["replicas"],
                spec["selector"],
                spec["template"]["spec"]["containers"][0]["image"]
            ]),
            json!([
                { "name": "pre-web-post", "namespace": "customized", "labels": { "app": "customized" }, "annotations": { "in": "shop" } },
                3,
                { "matchLabels": { "part": "web" } },
                "registry.example.org/web:2"
            ])
        );
    }
}

#[test]
fn the_reports_judge_its_routes_and_name_what_they_cannot_read() {
    let (repo, _web) = with_every_feature(4);
    let check = repo.report(0, &format!("check --expand {OPTIONS}"));
    assert_eq!((&check["coverage"]["routes"], &check["coverage"]["judged"]), (&json!(1), &json!(1)));
    assert_eq!(
        unread(&check),
        [
            "other-cluster Application argocd/clusters-edge",
            "other-cluster Application argocd/go-merge-edge",
            "other-cluster Application argocd/on-edge",
            "other-tool Application argocd/by-plugin",
            "other-tool ApplicationSet argocd/previews",
        ]
    );

    // Argo CD labels the Namespace, and the Gateway's selector asks for that label.
    repo.shell("sed -i 's/public: /private: /' applications/directories.yaml").ok();
    let plan = repo.report(1, &format!("plan --base HEAD --expand {OPTIONS}"));
    assert_eq!(findings(&plan), ["error route-not-accepted shop/route.yaml:5"]);
}

#[test]
fn a_repo_url_is_this_repository_if_it_is_a_remote_or_is_named_or_is_the_only_one() {
    let own = application("own", "path: shop");
    let repo = Repository::with(4, &[("root.yaml", &own), ("shop/a.yaml", &config_map("a", ""))]);
    assert_eq!(repo.expanded("ConfigMap", "root.yaml"), ["ConfigMap shop/a"]);
    repo.shell("tenantgate check --expand root.yaml --cluster egde").fails(2, "egde");

    repo.folder.write("root.yaml", own + &application("other", "path: shop").replace("platform", "other"));
    let elsewhere = |options: &str| unread(&repo.report(0, &format!("check --expand root.yaml {options}")));
    let [own, other] = ["own", "other"].map(|name| format!("source-elsewhere Application argocd/{name}"));
    assert_eq!(elsewhere(""), [&*other, &*own]);
    assert_eq!(elsewhere("--source platform=."), [&*other]);
    repo.shell("git remote add origin git@git.example.org:Acme/platform").ok();
    assert_eq!(elsewhere(""), [other]);
}

#[test]
fn a_plan_fails_if_an_application_no_longer_builds_and_the_others_are_still_judged() {
    let both = application("network", "path: network") + &application("shop", "path: shop");
    let route = web_route("shop", "shop.example.org");
    let repo =
        Repository::with(4, &[("root.yaml", &both), ("network/a.yaml", GATEWAY), ("shop/a.yaml", &route)]);
    repo.folder.write("root.yaml", both + &application("blog", "path: blgo"));
    let check = repo.report(0, "check --expand root.yaml");
    assert_eq!(
        (unread(&check), &check["coverage"]["judged"]),
        (vec!["fails Application argocd/blog".into()], &json!(1))
    );

    repo.shell("git checkout -q . && git mv shop store").ok();
    let plan = repo.report(1, "plan --base HEAD --expand root.yaml");
    assert_eq!(plan["findings"][0]["code"], "kustomization-not-expanded");
}

/// Argo CD prunes what a plan would call gone.
#[test]
fn the_manuals_application_takes_a_rendered_folder_and_a_plan_guards_the_hand_over() {
    let of_manual = &crate::support::docs::blocks("docs/guides/argo-cd.md", "application")[0];
    let repo = Repository::with(4, &[("root.yaml", of_manual)]);
    let teams = repository("fixtures/teams");
    let render = format!(
        "tenantgate render -f {0}/values.yaml {0}/routes.yaml --output-dir gateways",
        teams.display()
    );
    repo.shell(&render).ok();
    assert_eq!(repo.expanded("Gateway", "root.yaml"), ["Gateway team-blog/web", "Gateway team-pay/web"]);

    let site = [("cluster/gateway.yaml", GATEWAY), ("cluster/route.yaml", &web_route("a", "a.example.org"))];
    let repo =
        Repository::with(4, &[site[0], site[1], ("root.yaml", &application("cluster", "path: cluster"))]);
    repo.shell("mkdir cluster/gateways && git mv cluster/gateway.yaml cluster/gateways").ok();
    repo.report(1, "plan --expand --base HEAD root.yaml");
    repo.folder.write("root.yaml", application("cluster", "path: cluster, directory: {recurse: true}"));
    repo.report(0, "plan --expand --base HEAD root.yaml");
}

#[test]
fn a_plan_fails_at_a_slip_in_an_application_and_names_a_change_that_it_cannot_follow() {
    let repo = Repository::copy_of(4, "fixtures/argo");
    let more = application("more", "path: apps/shop, helm: {valueFiles: [values.yaml]}")
        .replace("namespace: shop", "namespace: more");
    let strict = repo
        .folder
        .read("applications.yaml")
        .replace("  generators", "  goTemplateOptions: [missingkey=error]\n  generators");
    let healthy = format!("{strict}{more}");
    repo.folder.write("applications.yaml", &healthy);
    repo.commit();
    let plan = |status: i32, (from, to): (&str, &str), more: &str| {
        assert!(healthy.contains(from), "{from}");
        repo.folder.write("applications.yaml", healthy.replace(from, to));
        repo.report(status, &format!("plan --expand --base HEAD applications.yaml {more}"))
    };
    for slip in [(".path.path", "path"), (".path.path", ".path.pth"), ("valueFiles", "valuesFiles")] {
        let codes = findings(&plan(1, slip, ""));
        assert!(codes.len() == 1 && codes[0].contains("-not-expanded"), "{slip:?}: {codes:?}");
    }
    plan(0, (".path.path", "if hasKey . `x` }}{{ .x }}{{ end }}{{ .path.path"), "--deny unread");
    for change in [
        (" revision: main", " revision: old"),
        ("targetRevision: main", "targetRevision: old"),
        ("project: default", "project: other"),
        ("name: apps, namespace: argocd", "name: apps, namespace: shop"),
    ] {
        assert!(plan(0, change, "")["unreadChanges"].is_array(), "{change:?}");
        assert_eq!(plan(1, change, "--deny unread")["findings"][0]["code"], "unread");
    }
}
