//! What the reports cannot read is counted, and gets no verdict that rests on a guess.

use tenantgate::{Job, Unread};

use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, run};
use crate::{codes, findings, job, source, tenantgate};

fn gateway(id: &str, listener: &str) -> String {
    let spec =
        format!("spec: {{gatewayClassName: envoy, listeners: [{{name: http, protocol: HTTP, {listener}}}]}}");
    object(GATEWAY_API, "Gateway", id, &spec)
}

fn attached(id: &str, parent: &str, hostname: &str) -> String {
    object(
        GATEWAY_API,
        "HTTPRoute",
        id,
        &format!("spec: {{parentRefs: [{{{parent}}}], hostnames: ['{hostname}']}}"),
    )
}

fn without_values(input: &str) -> Job {
    Job::new().input(source("input.yaml", input))
}

fn parts(unread: &[Unread]) -> Vec<String> {
    unread.iter().flat_map(|cause| cause.parts.iter().map(|part| format!("{} {part}", cause.cause))).collect()
}

/// The routes that get a verdict, where the only finding is one `variable-unresolved`.
#[track_caller]
fn judged(job: &Job) -> Vec<String> {
    let report = tenantgate::explain(job).unwrap();
    assert_eq!(codes(&report.findings), ["variable-unresolved"], "{:#?}", report.findings);
    report.routes.into_iter().map(|route| route.name).collect()
}

#[test]
fn an_object_with_a_variable_and_what_depends_on_it_get_no_verdict() {
    let other = gateway("x/other", "port: 80") + &attached("x/other", "name: other", "a.example.org");
    let on_web = attached("x/shop", "name: web", "shop.example.org");
    let selecting =
        "port: 80, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {stage: prod}}}}";
    let set = "spec: {parentRef: {name: web}, listeners: [{name: a, protocol: HTTP, port: 81}]}";
    for input in [
        gateway("x/web", "port: 80") + &attached("x/shop", "name: web", "shop.${DOMAIN}"),
        gateway("x/web", "port: 80")
            + &attached("x/shop", "name: web, sectionName: '${SECTION:=http}'", "a.example.org"),
        gateway("x/web", "port: 80, hostname: '*.${DOMAIN}'") + &on_web,
        gateway("x/web", "port: '${PORT}'") + &on_web,
        gateway("x/'w${REST}'", "port: 80") + &on_web,
        gateway("x/web", &selecting.replace("prod", "'${STAGE}'")) + &on_web,
        gateway("x/web", selecting)
            + &namespace("z", "stage: '${STAGE}'")
            + &attached("z/shop", "name: web, namespace: x", "a.example.org"),
        gateway("x/web", "port: '${PORT}'")
            + &object(GATEWAY_API, "ListenerSet", "x/set", set)
            + &attached("x/shop", "kind: ListenerSet, name: set", "a.example.org"),
    ] {
        let job = without_values(&(input.clone() + &other));
        assert_eq!(judged(&job), ["other"], "{input}");
        assert!(
            parts(&tenantgate::check(&job).unwrap().unread).iter().any(|part| part.ends_with("/shop")),
            "{input}"
        );
    }
}

#[test]
fn a_variable_in_a_field_that_is_not_read_changes_nothing() {
    let route = attached("x/shop, annotations: {note: '${NOTE}'}", "name: web", "a.example.org");
    let secret = object("v1", "Secret", "x/'${NAME}'", "stringData: {a: '${A}'}");
    let report = tenantgate::explain(&without_values(
        &(gateway("x/web", "port: 80") + &route + &secret + &namespace("x", "a: '${A}'")),
    ));
    let report = report.unwrap();
    assert_eq!((report.findings.len(), report.unread.len(), report.routes[0].accepted), (0, 0, true));
}

#[test]
fn a_tenant_or_the_values_with_a_variable_refuse_nothing_in_a_report_and_still_refuse_a_render() {
    let below = tenant("tenant-acme/shop", "")
        + &route("tenant-acme-shop/app", "tenant-acme, port: 443", "shop.acme.example.org");
    let own_host = job(&(tenant("tenant-root/acme", "gateway: true, host: 'acme.${DOMAIN}'") + &below));
    let carrier = object(
        "tenantgate/v1alpha1",
        "ClusterValues",
        "c",
        "spec: {values: {publishing: {host: '${DOMAIN}'}}}",
    );
    let in_values = without_values(&(carrier + &tenant("tenant-root/acme", "gateway: true") + &below));
    let only_route = job(&(tenant("tenant-root/acme", "gateway: true")
        + &route("tenant-acme/www", "tenant-acme", "'www.${DOMAIN}'")));
    for job in [own_host, in_values, only_route] {
        assert_eq!(judged(&job), [""; 0]);
        assert_eq!(crate::refusal(&job), ["invalid-name"]);
    }
}

#[test]
fn a_plan_invents_no_deletion_for_a_name_that_becomes_a_variable() {
    let with = |hostname| {
        job(&(tenant("tenant-root/acme", "gateway: true")
            + &route("tenant-acme/www", "tenant-acme, port: 443", hostname)))
    };
    let plan = tenantgate::plan_between(&with("www.acme.example.org"), &with("'www.${DOMAIN}'")).unwrap();
    assert_eq!(
        (plan.changes.len(), plan.routes.len(), codes(&plan.findings)),
        (0, 0, vec!["variable-unresolved"])
    );
    assert_eq!(plan.unread_changes, ["HTTPRoute tenant-acme/www"]);
}

#[test]
fn the_option_that_the_warning_names_works_without_expand() {
    let input = gateway("x/web", "port: 80, hostname: '*.example.org'")
        + &attached("x/shop", "name: web", "shop.${DOMAIN}");
    let found = findings(&without_values(&input));
    assert_eq!((found[0].help.as_str(), found[0].line), ("pass --var DOMAIN=VALUE", Some(10)));
    let check = |variable| tenantgate(&["check", "--var", variable], &input);
    assert_eq!(check("DOMAIN=example.org").ok(), "0 errors, 0 warnings\n");
    assert!(check("DOMAIN=example.net").stdout.contains("no listener serves shop.example.net"));
    check("a-b=c").fails(2, "write NAME=VALUE");
}

#[test]
fn what_may_hold_routes_is_counted_in_every_form_of_the_report() {
    let input = [
        object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "x/apps", ""),
        object("argoproj.io/v1alpha1", "Application", "x/app", ""),
        object("apps/v1", "Deployment", "x/Application", ""),
    ];
    let unread = tenantgate::check(&without_values(&input.concat())).unwrap().unread;
    assert_eq!(parts(&unread), ["needs-expand Application x/app", "needs-expand Kustomization x/apps"]);
    for report in ["check", "explain"] {
        for format in ["text", "json", "markdown"] {
            let outcome = tenantgate(&[report, "-o", format], input.concat());
            assert!(
                outcome.stderr.starts_with("skipped 2 parts") && outcome.stderr.ends_with(" --expand\n"),
                "{outcome:#?}"
            );
            assert_eq!(outcome.ok().contains("Application x/app"), format != "text", "{report} -o {format}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_matters_only_if_it_would_be_read() {
    let folder = Folder::new();
    folder.write("a.yaml", gateway("x/web", "port: 80"));
    let link = |name| std::os::unix::fs::symlink("nowhere", folder.path(name)).unwrap();
    ["README.md", ".hidden.yaml", "result", "old.yaml"].into_iter().for_each(link);
    for line in ["check", "render", "expand"] {
        let run_with = |more: &[&str]| run(command(PROGRAM).args([line, &folder.path("")]).args(more), "");
        run_with(&["--exclude", "old.yaml"]).ok();
        run_with(&[]).fails(2, "old.yaml");
    }
}

#[test]
fn only_our_own_chart_named_platform_stands_for_tenants() {
    let found = |chart: &str, values: &str| {
        let spec = format!("spec: {{{chart}, values: {{{values}}}}}");
        findings(&job(&object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "x/platform", &spec)))
    };
    for chart in ["chart: {spec: {chart: platform}}", "chartRef: {kind: OCIRepository, name: platform}"] {
        for anothers in [
            "tenants: [{name: Not_Valid}]",
            "tenants: [{name: Not_Valid, host: shop.example.org}]",
            "tenants: [{name: Not_Valid, gateway: true, quota: 3}]",
            "tenants: [{name: Not_Valid, gateway: true}], replicas: 2",
        ] {
            assert_eq!(codes(&found(chart, anothers)), codes(&found(chart, "")), "{anothers}");
        }
        for ours in [
            "tenants: [{name: Not_Valid, gateway: true}]",
            "tenants: [{name: Not_Valid}], gateway: {enabled: true}, attachBy: name",
            "tenants: [{name: Not_Valid}], publishing: {host: example.org}, global: {}",
        ] {
            assert!(codes(&found(chart, ours)).contains(&"invalid-name"), "{ours}");
        }
    }
}
