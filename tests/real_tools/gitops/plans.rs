//! `plan --base` on a Flux repository: it shows what a change does, or says that it cannot.

use serde_json::{Value as Json, json};

use super::repository::*;
use crate::support::build::{VALUES, object, route, tenant};
use crate::support::each;

const PLAN: &str = "plan --expand --base HEAD cluster";

/// A Gateway, and a Kustomization with one route.
fn shop(major: u8) -> Repository {
    let cluster = GATEWAY.to_owned() + &kustomization("apps", "path: apps");
    Repository::with(
        major,
        &[("cluster/all.yaml", &cluster), ("apps/route.yaml", &web_route("x/shop", "shop.example.org"))],
    )
}

fn flips(plan: &Json) -> Vec<String> {
    let flip = |route: &Json| {
        format!("{} {} {}", route["name"], route["before"]["reason"], route["after"]["reason"])
            .replace('"', "")
    };
    plan["routes"].as_array().unwrap().iter().map(flip).collect()
}

#[test]
fn a_change_under_a_kustomizations_path_shows() {
    let repo = shop(3);
    assert_eq!(repo.report(0, PLAN)["summary"], "No changes.");
    repo.folder.write("apps/route.yaml", web_route("x/shop", "shop.example.net"));
    let plan = repo.report(1, PLAN);
    assert_eq!(flips(&plan), ["shop Accepted NoMatchingListenerHostname"]);
    assert_eq!(
        findings(&plan),
        ["error route-not-accepted apps/route.yaml:5", "warning hostname-removed apps/route.yaml:4"]
    );

    let unexpanded = repo.report(0, &PLAN.replace(" --expand", ""));
    assert_eq!(unexpanded["summary"], "Nothing differs in what was read; 1 part of the input skipped.");
    assert_eq!(unread(&unexpanded), ["needs-expand Kustomization flux-system/apps"]);
}

#[test]
fn a_change_to_what_is_not_read_is_named_first() {
    let repo = shop(4);
    repo.add_chart("copy", &config_map("made", ""));
    let from_index = |name: &str| {
        format!(
            "chart: {{spec: {{chart: {name}, version: 1.0.0, sourceRef: {{kind: HelmRepository, name: charts}}}}}}"
        )
    };
    for (name, content) in [
        ("index", source("HelmRepository", "x/charts", "url: 'https://charts.example'")),
        (
            "remote",
            release("x/remote", &(from_index("remote") + ", valuesFrom: [{kind: ConfigMap, name: values}]")),
        ),
        ("values", config_map("x/values", "values.yaml: 'a: 1.0.0'")),
        ("copied", release("x/copied", &from_index("copied"))),
        ("local", release("x/local", &chart_at("copy"))),
        ("variable", web_route("x/variable", "v1.0.0.${domain}")),
    ] {
        repo.folder.write(&format!("apps/{name}.yaml"), content);
    }
    repo.commit();
    let line = format!("{PLAN} --chart copied=copy");
    assert_eq!(
        repo.report(0, &line)["summary"],
        "No changes. 2 parts of the input skipped, the same on both sides."
    );
    let bump = |file: &str| format!("sed -i s/1.0.0/2.0.0/ apps/{file}.yaml");
    let fork = source("GitRepository", "flux-system/fork", "url: https://git.example/fork");
    let application = object("argoproj.io/v1alpha1", "Application", "argocd/app", "");
    for (change, part) in [
        (bump("remote"), "HelmRelease x/remote"),
        (bump("values"), "HelmRelease x/remote"),
        (bump("copied"), "the version or the source of the chart of HelmRelease x/copied"),
        (bump("variable"), "HTTPRoute x/variable"),
        (
            "sed -i s/flux-system/fork/ apps/local.yaml".into(),
            "the version or the source of the chart of HelmRelease x/local",
        ),
        (
            format!("sed -i s/flux-system}},/fork}},/ cluster/all.yaml; echo '{fork}' >cluster/fork.yaml"),
            "Kustomization flux-system/apps",
        ),
        ("echo /cluster/new >.sourceignore".into(), "the .sourceignore rules for cluster"),
        (format!("echo '{application}' >apps/argo.yaml"), "Application argocd/app"),
    ] {
        repo.shell(&format!("git checkout -q . && git clean -qf && {change}")).ok();
        let plan = repo.report(0, &line);
        assert_eq!((&plan["unreadChanges"], &plan["skipped"][0]), (&json!([part]), &json!(part)), "{change}");
        assert!(
            plan["summary"].as_str().unwrap().starts_with("Nothing differs in what was judged;"),
            "{plan}"
        );
    }
    assert!(
        repo.shell(&format!("tenantgate {line}"))
            .ok()
            .contains("\n\nChanged, and not judged\n  ? Application argocd/app\n")
    );

    // The unread release may have a route on this listener.
    repo.shell("git clean -qf && sed -i 's/name: http,/name: plain,/' cluster/all.yaml").ok();
    assert_eq!(
        repo.report(0, &line)["summary"],
        "Nothing differs in what was read; 2 parts of the input skipped."
    );
    repo.shell("git checkout -q . && echo route.yaml >apps/.sourceignore").ok();
    assert_eq!(flips(&repo.report(0, &line)), ["shop Accepted null"]);
}

#[test]
fn what_stops_building_is_an_error_of_the_change_and_deletes_nothing() {
    let app = release(
        "tenant-acme/app",
        &format!("{}, valuesFrom: [{{kind: ConfigMap, name: values}}]", chart_at("chart")),
    );
    let repo = Repository::with(
        3,
        &[
            ("values.yaml", VALUES),
            ("cluster/kustomization.yaml", "resources: [all.yaml]"),
            (
                "cluster/all.yaml",
                &(tenant("tenant-root/acme", "gateway: true") + &kustomization("apps", "path: apps")),
            ),
            ("apps/release.yaml", &app),
            ("apps/values.yaml", &config_map("tenant-acme/values", "values.yaml: '{}'")),
        ],
    );
    repo.add_chart("chart", &route("www", "tenant-acme, port: 443", "www.acme.example.org"));
    repo.commit();
    let line = format!("{PLAN} -f values.yaml");
    for (change, finding) in [
        ("echo '{{ fail \"no\" }}' >chart/templates/more.yaml", "release-not-expanded apps/release.yaml:4"),
        ("rm -r chart", "release-not-expanded apps/release.yaml:4"),
        ("rm apps/values.yaml", "release-not-expanded apps/release.yaml:4"),
        ("echo '[' >apps/broken.yaml", "kustomization-not-expanded cluster/all.yaml:9"),
        ("sed -i s/flux-system},/typo},/ cluster/all.yaml", "kustomization-not-expanded cluster/all.yaml:9"),
        ("rm -r apps", "kustomization-not-expanded cluster/all.yaml:9"),
        (
            "echo 'resources: [all.yaml, absent.yaml]' >cluster/kustomization.yaml",
            "kustomization-not-expanded cluster/kustomization.yaml:1",
        ),
    ] {
        repo.shell(&format!("git checkout -q . && git clean -qf && {change}")).ok();
        let plan = repo.report(1, &line);
        assert_eq!(findings(&plan), [format!("error {finding}")], "{change}");
        assert_eq!((&plan["changes"], &plan["routes"]), (&json!([]), &json!([])), "{change}");
    }

    repo.shell("git checkout -q . && rm -r chart").ok();
    repo.commit();
    assert_eq!(findings(&repo.report(0, &line)), [""; 0]);
    repo.report(1, &format!("{line} --deny release-not-expanded"));
    repo.shell("git checkout -q HEAD^ chart && git commit -qm back && rm apps/release.yaml").ok();
    assert!(each(&repo.report(0, &line)["changes"], "action").contains(&"delete"));
}

#[test]
fn a_route_that_loses_its_gateway_or_its_variable_is_reported() {
    let repo = Repository::copy_of(4, "fixtures/gitops");
    let line = "plan --expand --base HEAD clusters/prod --var DOMAIN=example.org";
    for (change, finding) in [
        (
            "sed -i s/public/external/ infrastructure/gateway.yaml",
            "error route-not-accepted apps/route.yaml:6",
        ),
        ("sed -i s/public/pubilc/ apps/route.yaml", "error route-not-accepted apps/route.yaml:6"),
        ("sed -i 's/ namespace: network,//' apps/route.yaml", "error route-not-accepted apps/route.yaml:6"),
        (
            "yq -i 'del(.spec.postBuild)' clusters/prod/apps.yaml",
            "warning variable-unresolved apps/route.yaml:8",
        ),
    ] {
        repo.shell(&format!("git checkout -q . && {change}")).ok();
        let plan =
            repo.report(finding.starts_with("error").into(), &format!("{line} --allow hostname-removed"));
        assert_eq!(findings(&plan), [finding], "{change}");
        assert!(!plan["findings"][0]["help"].as_str().unwrap().contains("--var"));
    }

    // Without a plan, the chart that is not read could be what makes that Gateway.
    let check = "check --expand clusters/prod --var DOMAIN=example.org --allow release-not-expanded";
    repo.shell("git checkout -q . && sed -i s/public/pubilc/ apps/route.yaml").ok();
    assert_eq!(findings(&repo.report(0, check)), [""; 0]);
    let whole = repo.report(1, &format!("{check} --exclude cache.yaml"));
    assert!(
        whole["findings"][0]["help"].as_str().unwrap().starts_with("did you mean network/public?"),
        "{whole}"
    );

    repo.shell("git checkout -q .").ok();
    repo.folder.write(
        "clusters/prod/settings.yaml",
        config_map("flux-system/cluster-settings", "DOMAIN: example.net"),
    );
    assert_eq!(
        repo.report(0, line)["unreadChanges"],
        json!(["a variable of Kustomization flux-system/apps that --var outranks"])
    );
}

#[test]
fn a_submodule_is_read_at_the_commit_that_the_base_names() {
    let (repo, inner) =
        (shop(4), Repository::with(4, &[("a.yaml", &web_route("x/inner", "inner.example.org"))]));
    let add =
        format!("git -c protocol.file.allow=always submodule -q add {} apps/inner", inner.folder.path(""));
    repo.shell(&add).ok();
    repo.commit();
    assert_eq!(repo.report(0, PLAN)["summary"], "No changes.");
    repo.shell("cd apps/inner && git rm -q a.yaml && git commit -qm gone").ok();
    repo.commit();
    let line = PLAN.replace("HEAD", "HEAD^");
    assert_eq!(flips(&repo.report(0, &line)), ["inner Accepted null"]);

    repo.shell("git submodule -q deinit -f apps/inner").ok();
    repo.shell(&format!("tenantgate {line}")).fails(2, "the submodule \"apps/inner\" is at commit");
    assert_eq!(repo.report(0, PLAN)["summary"], "No changes.");
}

#[test]
fn a_link_leads_into_the_base_and_an_ambiguous_base_is_refused() {
    let repo = Repository::with(
        4,
        &[("cluster/gateway.yaml", GATEWAY), ("routes/a.yaml", &web_route("x/a", "a.example.org"))],
    );
    repo.shell("ln -s $PWD/routes cluster/routes").ok();
    repo.commit();
    repo.shell("rm routes/a.yaml").ok();
    for options in ["", "--expand"] {
        assert_eq!(
            flips(&repo.report(0, &format!("plan --base main cluster {options}"))),
            ["a Accepted null"]
        );
    }
    repo.shell("mkdir main; tenantgate plan --base main cluster")
        .fails(2, "write ./main for the folder, or main~0");
    assert_eq!(flips(&repo.report(0, "plan --base main~0 cluster")).len(), 1);
}

#[test]
fn a_tree_outside_the_repository_is_not_compared_with_itself() {
    let (repo, other) = (shop(4), shop(4));
    let outside = other.folder.path("cluster");
    repo.shell(&format!("ln -s {outside} linked")).ok();
    repo.commit();
    for input in [outside.as_str(), "linked", "<cluster/all.yaml", "<(cat cluster/all.yaml)"] {
        repo.shell(&format!("tenantgate plan --base HEAD {input}")).fails(2, "no input has an earlier side");
    }

    repo.shell("rm apps/route.yaml; touch apps/.keep; ln -s $PWD ~/link").ok();
    for inputs in ["$PWD/cluster $PWD/apps", "~/link/cluster ~/link/apps"] {
        assert_eq!(flips(&repo.report(0, &format!("plan --base HEAD {inputs}"))), ["shop Accepted null"]);
    }
}
