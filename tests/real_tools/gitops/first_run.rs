//! A repository gets an answer although parts of it cannot be read, and the answer says how far it goes.

use serde_json::{Value as Json, json};

use super::repository::*;
use crate::support::build::object;

fn coverage(report: &Json) -> [u64; 2] {
    ["judged", "routes"].map(|key| report["coverage"][key].as_u64().unwrap())
}

/// Its chart is in a registry.
fn remote_release(name: &str) -> String {
    let chart =
        "chart: {spec: {chart: app, version: 1.0.0, sourceRef: {kind: HelmRepository, name: charts}}}";
    source("HelmRepository", &format!("{name}/charts"), "url: 'https://charts.example.org'")
        + &release(&format!("{name}/{name}"), chart)
}

fn with_apps(spec: &str, apps: &str) -> Repository {
    let cluster = kustomization("apps", &format!("path: apps, {spec}"));
    Repository::with(4, &[("cluster/a.yaml", &cluster), ("apps/all.yaml", apps)])
}

#[test]
fn a_report_starts_with_its_coverage_and_ends_with_the_command_that_reads_the_rest() {
    let releases = String::from_iter((0..60).map(|n| remote_release(&format!("app{n}"))));
    let routes = web_route("shop/a", "a.example.org")
        + &web_route("shop/b", "b.${DOMAIN}")
        + &web_route("shop/c", "c.example.org").replace("name: web", "name: internal");
    let repo = with_apps(
        "postBuild: {substituteFrom: [{kind: Secret, name: absent}]}",
        &format!("{GATEWAY}{routes}{releases}"),
    );
    let printed = repo.shell("tenantgate check --expand cluster 2>&1").ok();
    let words = Vec::from_iter(printed.split_whitespace()).join(" ");
    assert!(
        printed.lines().count() <= 24
            && words.starts_with(
                "1 of 3 routes judged; 1 is on a Gateway that was not read; 1 depends on an unknown value."
            )
            && words
                .ends_with("tenantgate check --expand cluster --var DOMAIN=VALUE --pull charts.example.org"),
        "{printed}"
    );
    assert!(repo.shell("tenantgate check --expand cluster --verbose 2>&1").ok().contains("app59/app59"));
    assert!(
        repo.shell("tenantgate check --expand cluster -o markdown").ok().contains("\n\n1 of 3 routes judged")
    );

    let denied = repo.report(1, "check --expand cluster --deny unread");
    assert_eq!(findings(&denied).iter().filter(|one| one.starts_with("error unread")).count(), 3);
    repo.folder.write("apps/all.yaml", GATEWAY.to_owned() + &web_route("shop/a", "a.example.org"));
    assert_eq!(coverage(&repo.report(0, "check --expand cluster --deny unread")), [1, 1]);
}

#[test]
fn an_unknown_or_encrypted_value_hides_only_the_objects_that_hold_it_in_a_field_that_is_read() {
    let values =
        "values: {password: '${PASSWORD}', token: 'ENC[AES256_GCM,data:a,type:str]', domain: '${DOMAIN}'}";
    let repo = with_apps(
        "postBuild: {substituteFrom: [{kind: Secret, name: absent}]}",
        &(GATEWAY.to_owned() + &release("shop/app", &format!("{}, {values}", chart_at("chart")))),
    );
    let templates = config_map("settings", "a: {{ .Values.password | b64enc }}, b: {{ .Values.token }} ")
        + &web_route("broken", "shop.example.net")
        + &web_route("variable", "a.{{ .Values.domain }}")
        + &web_route("encrypted", "{{ .Values.token }}");
    repo.add_chart("chart", &templates);
    let report = repo.report(1, "check --expand cluster");
    assert_eq!(coverage(&report), [1, 3]);
    assert_eq!(findings(&report).iter().filter(|one| one.starts_with("error route-not-accepted")).count(), 1);
    assert_eq!(report["unread"][0]["options"], json!(["--var DOMAIN=VALUE"]));

    // Nothing in the output would show that a switch is unknown.
    repo.shell("sed -i 's/password:/enabled:/' apps/all.yaml").ok();
    assert_eq!(unread(&repo.report(0, "check --expand cluster")), ["variable HelmRelease shop/app"]);
}

#[test]
fn substitute_all_stands_in_for_a_webhook() {
    let repo = with_apps("", &(GATEWAY.to_owned() + &web_route("shop/a", "a.${DOMAIN}")));
    let report = repo.report(0, "check --expand cluster --var DOMAIN=example.org");
    assert!(coverage(&report) == [0, 1] && report.to_string().contains("--substitute-all"), "{report}");
    assert_eq!(repo.verdicts("cluster --var DOMAIN=example.org --substitute-all"), ["a Accepted"]);
}

#[test]
fn a_route_is_not_judged_by_values_that_may_be_in_the_cluster() {
    let spec = format!("{}, valuesFrom: [{{kind: Secret, name: absent, optional: true}}]", chart_at("chart"));
    let repo = with_apps("", &(GATEWAY.to_owned() + &release("shop/app", &spec)));
    repo.add_chart("chart", &web_route("a", r#"{{ .Values.host | default "chart.example.net" }}"#));
    assert_eq!(unread(&repo.report(0, "check --expand cluster")), ["values-elsewhere HelmRelease shop/app"]);
}

#[test]
fn a_change_that_cannot_be_judged_is_never_no_change() {
    let with_backend = web_route("shop/a", "a.example.org")
        .replace("hostnames", "rules: [{backendRefs: [{name: from-chart, port: 80}]}], hostnames");
    let unread_gateway = web_route("shop/b", "b.example.org").replace("name: web", "name: from-chart");
    let apps = format!("{GATEWAY}{with_backend}{unread_gateway}{}", remote_release("shop"));
    let repo = with_apps("", &apps);
    assert!(repo.shell("tenantgate plan --expand --base HEAD cluster").ok().contains("No changes."));
    for (from, to) in [("b.example", "bb.example"), ("from-chart, port", "from-chrat, port")] {
        repo.folder.write("apps/all.yaml", apps.replace(from, to));
        let plan = repo.shell("tenantgate plan --expand --base HEAD cluster").ok();
        assert!(plan.contains("Changed, and not judged") && !plan.contains("No changes"), "{plan}");
    }
    // A route that is known to be broken was judged.
    repo.folder.write("apps/all.yaml", apps.replace("[{name: web,", "[{name: wbe,"));
    assert_eq!(repo.report(1, "plan --expand --base HEAD cluster")["unreadChanges"], Json::Null);
}

#[test]
fn a_denied_finding_hides_no_route_of_a_plan() {
    let routes = web_route("shop/old", "old.example.net") + &web_route("shop/a", "a.example.org");
    let repo = with_apps("", &format!("{GATEWAY}{routes}"));
    repo.shell("sed -i 's/a.example.org/a.example.net/' apps/all.yaml").ok();
    let plan = repo.report(1, "plan --expand --base HEAD cluster --deny route-not-accepted");
    assert_eq!(crate::support::each(&plan["routes"], "name"), ["a"]);
}

#[test]
fn a_named_folder_gives_its_charts_and_both_of_two_routes_with_one_name() {
    let repo = Repository::with(4, &[("all/gateway.yaml", GATEWAY)]);
    repo.add_chart("all/shop", &web_route("shop", "shop.example.org"));
    for (app, hostname) in [("blog", "blog.example.org"), ("wiki", "wiki.example.net")] {
        repo.folder.write(&format!("all/{app}/kustomization.yaml"), "resources: [route.yaml]");
        repo.folder.write(&format!("all/{app}/route.yaml"), web_route("site", hostname));
    }
    let report = repo.report(1, "check --expand all");
    assert_eq!(coverage(&report), [3, 3]);
    assert!(findings(&report)[0].starts_with("error route-not-accepted all/wiki/route.yaml"), "{report}");
}

#[test]
fn a_part_that_fails_and_a_stray_file_end_nothing() {
    let site = GATEWAY.to_owned() + &web_route("shop/a", "a.example.org");
    let files = [
        ("all/site.yaml", site.as_str()),
        ("all/broken/kustomization.yaml", "resources: [absent.yaml]"),
        ("all/settings.json", "// comments are no JSON\n{a: [}"),
        ("all/secret.yaml", &object("v1", "Secret", "shop/a", "")),
    ];
    let report = Repository::with(4, &files).report(0, "check --expand all");
    assert_eq!(coverage(&report), [1, 1]);
    assert_eq!(unread(&report), ["fails all/broken/kustomization.yaml", "no-manifest all/settings.json"]);
}

#[test]
fn many_variables_that_nothing_sets_draw_one_warning() {
    let each = |n| kustomization(&format!("app{n}"), "path: apps, postBuild: {substitute: {a: b}}");
    let cluster = String::from_iter((0..3).map(each));
    let repo = Repository::with(
        4,
        &[("cluster/a.yaml", &cluster), ("apps/a.yaml", &config_map("x/a", "a: '${ZONE}'"))],
    );
    let warnings = |more: &str| {
        repo.shell(&format!("tenantgate check --expand cluster {more}")).ok().matches("ZONE").count()
    };
    assert_eq!(["", "--verbose", "--substitute-all"].map(warnings), [1, 3, 0]);
}
