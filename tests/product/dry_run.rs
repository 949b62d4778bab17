//! Plans between two jobs, folders with other things in them, and what is live. None of it runs another program.

use tenantgate::planned::Action;
use tenantgate::{Change, Job, Plan};

use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, run};
use crate::{codes, findings, job, messages, own_job, render, source, tenantgate, with_state};

fn acme(more: &str) -> String {
    tenant("tenant-root/acme", &format!("gateway: true{more}"))
}

fn deleted_gateways(plan: &Plan) -> Vec<&str> {
    let deleted =
        plan.changes.iter().filter(|change| change.action == Action::Delete && change.kind == "Gateway");
    deleted.filter_map(|change| change.namespace.as_deref()).collect()
}

fn release(id: &str, spec: &str) -> String {
    object("helm.toolkit.fluxcd.io/v2", "HelmRelease", id, &format!("spec: {{{spec}}}"))
}

#[test]
fn a_removed_tenant_shows_even_if_the_state_still_has_it() {
    let live = render(&job(&acme("")));
    for (before, after) in [(job(&acme("")), job("")), (with_state(&acme(""), &live), with_state("", &live))]
    {
        assert_eq!(deleted_gateways(&tenantgate::plan_between(&before, &after).unwrap()), ["tenant-acme"]);
        assert_eq!(tenantgate::plan_between(&before, &before).unwrap().summary, "No changes.");
    }
    let before = own_job("").state(source("live", &render(&own_job("").tenant("team-web"))));
    let after = before.clone().set("tenantgate.tenants.team-web=null");
    assert_eq!(deleted_gateways(&tenantgate::plan_between(&before, &after).unwrap()), ["team-web"]);
}

#[test]
fn a_removed_tenant_shows_even_if_its_application_is_left_behind_and_refused() {
    let shop =
        bare_route("team-web/shop, annotations: {tenantgate/fit: 'true'}", "shop.team-web.corp.example");
    let before = own_job(&shop).set(FIT);
    let after = before.clone().set("tenantgate.tenants.team-web=null");
    let plan = tenantgate::plan_between(&before, &after).unwrap();
    assert!(plan.findings.iter().any(|finding| finding.is_error()), "{plan:#?}");
    assert_eq!(deleted_gateways(&plan), ["team-web"]);
    assert!(plan.notes.iter().all(|note| note.topic != "refit"), "{plan:#?}");
}

#[test]
fn a_plan_says_what_it_could_not_see() {
    let job = job(&(acme("") + &release("tenant-acme/shop", "chart: {spec: {chart: shop}}")));
    let plan = tenantgate::plan(&job, &Change::new().values(source("to", "gateway: {}"))).unwrap();
    assert_eq!(plan.skipped, ["HelmRelease tenant-acme/shop"]);
    assert_eq!(plan.summary, "Nothing differs in what was read; 1 part of the input skipped.");
    assert_eq!(Vec::from_iter(plan.notes.iter().map(|note| note.topic)), ["skipped", "overlay"]);
}

#[test]
fn a_release_or_the_charts_list_stands_for_a_tenant() {
    let list = "tenants: [{name: acme, gateway: true, gatewayClass: internal}]";
    let labelled = "tenant-root/tenant-acme, labels: {apps.cozystack.io/application.kind: Tenant}";
    for job in [
        job(&release(labelled, "values: {gateway: true, gatewayClass: internal}")),
        job(&release(
            "flux/platform",
            &format!("chart: {{spec: {{chart: ./charts/platform}}}}, values: {{{list}}}"),
        )),
        job("").values(source("chart.yaml", list)),
    ] {
        let found = findings(&job);
        assert_eq!(
            (codes(&found), found[0].tenant.as_deref()),
            (vec!["class-not-selectable"], Some("tenant-acme"))
        );
        assert!(found[0].line.is_some() && tenantgate::render(&job).is_ok());
    }
    assert_eq!(codes(&findings(&job(&acme("")).values(source("chart.yaml", list)))), ["no-hostnames"]);
}

#[test]
fn a_folder_may_hold_what_is_no_manifest() {
    let folder = Folder::new();
    let values = folder.write("values.yaml", VALUES);
    folder.write("m/tenant.yaml", acme(""));
    folder.write("m/kustomization.yaml", "resources: [tenant.yaml]");
    folder.write("m/chart/Chart.yaml", "apiVersion: v2");
    folder.write("m/chart/templates/a.yaml", "{{ if }}: [");
    folder.write("m/notes.yaml", "a: b");
    folder.write("m/old/broken.yaml", "apiVersion: v1\nkind: [");
    let check =
        |more: &[&str]| tenantgate(&[&["check", "-f", &values, &folder.path("m")], more].concat(), "");
    assert_eq!(check(&[]).status, 2);
    for glob in ["old", "broken.*", "**/m/old/*.yaml"] {
        let outcome = check(&["--exclude", glob]);
        assert!(
            outcome.stderr.starts_with("skipped 3 parts") && outcome.stderr.contains("--expand"),
            "{}",
            outcome.stderr
        );
        assert!(outcome.ok().contains("no-hostnames"));
    }
    tenantgate(&["check", "-f", "fixtures/flux/platform.yaml", "fixtures/flux"], "").ok();
}

#[test]
fn the_base_may_be_a_folder_and_a_missing_program_is_named() {
    let folder = Folder::new();
    for side in ["old", "new"] {
        folder.write(&format!("{side}/values.yaml"), VALUES);
    }
    folder.write("old/tenants/acme.yaml", acme(""));
    folder.write("new/k/kustomization.yaml", "resources: []");
    folder.write("new/h/release.yaml", release("a/b", "chart: {spec: {chart: chart}}"));
    folder.write("new/chart/Chart.yaml", "");
    let plan = |line: &str| {
        let mut plan = command(PROGRAM);
        run(
            plan.current_dir(folder.path("new"))
                .env("PATH", "")
                .args(["plan", "-f", "values.yaml"])
                .args(line.split(' ')),
            "",
        )
    };
    assert!(plan("--base ../old tenants").ok().contains("- delete Gateway cozystack"));
    plan("--base ../old tenats").fails(2, "cannot read tenats");
    plan("--base main tenants").fails(2, "cannot run git; is it on the PATH?");
    plan("--base ../old --expand k").fails(2, "cannot run kustomize; is it on the PATH?");
    plan("--base ../old --expand h").fails(2, "cannot run helm; is it on the PATH?");
}

fn www(name: &str) -> String {
    route(&format!("tenant-acme/{name}"), "tenant-acme, port: 443", &format!("{name}.acme.example.org"))
}

#[test]
fn a_route_that_waits_for_a_render_is_not_live() {
    let live = render(&job(&(request("") + &www("www"))));
    assert_eq!(messages(&with_state("", &live), "gateway-stale"), [""; 0]);
    let job = with_state("", &(live + &www("new")));
    let report = tenantgate::explain_host(&job, "new.acme.example.org").unwrap();
    let verdicts: Vec<_> =
        report.routes.iter().map(|row| (row.accepted, row.live.as_ref().unwrap().reason)).collect();
    assert_eq!(verdicts, [(true, "NoMatchingListenerHostname"), (true, "Accepted")]);
    assert_eq!(report.host.unwrap().paths[0].listener_is_live, Some(false));
    assert!(messages(&job, "gateway-stale")[0].ends_with("waiting for it: HTTPRoute tenant-acme/new"));
}

#[test]
fn no_mode_is_stale_right_after_its_render() {
    for (mode, set) in MODES {
        let job = own_job("")
            .set(set)
            .set("tenantgate.shareWildcard=grant,tenantgate.classes.traefik.listenerSets=true");
        let live = render(&job.clone().tenant("team-pay"));
        assert_eq!(messages(&job.state(source("live", &live)), "gateway-stale"), [""; 0], "{mode}");
    }
}

#[test]
fn a_carrier_can_deny_detaching_a_live_route() {
    let carrier = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {deny: [route-detached]}");
    let is_refused = |job: Job| match crate::refusal(&job)[..] {
        [] => false,
        ["route-detached"] => true,
        ref others => panic!("{others:?}"),
    };
    for (mode, set) in [MODES[0], MODES[3]] {
        let live = render(&job(&(acme("") + &www("www"))).set(set));
        let upgrade = |input: String| with_state(&(input + &carrier), &live).set(set);
        assert!(!is_refused(upgrade(acme(""))), "{mode}");
        assert!(is_refused(upgrade(acme(", host: new.example.org"))), "{mode}");
        let moved_along = www("www").replace("acme.example", "new.example");
        assert!(!is_refused(upgrade(acme(", host: new.example.org") + &moved_along)), "{mode}");
        assert!(!is_refused(upgrade(acme(", gatewayClass: edge-tunnel"))), "{mode}");
    }
}
