//! `policy-detached`: a site keeps the policies that apply to it.

use tenantgate::{Change, Code, Job};

use super::plans::{admin, found, gateway, repository};
use super::{DNS01, retiring, stored, teams, the_refusal};
use crate::release::{Release, site, three_sites};
use crate::support::build::*;
use crate::{codes, issued, refusal, render, source};

fn policy(id: &str, spec: &str) -> String {
    object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", id, &format!("spec: {{{spec}}}"))
}

/// The team of `fixtures/harm/policy-detached`, whose policy names the listener of its one site.
fn red(state: &str) -> Job {
    Job::new()
        .values(source("values.yaml", &stored("policy-detached/values.yaml")))
        .state(source("state.yaml", state))
        .tenant("red")
}

#[test]
fn the_step_that_would_open_a_site_is_refused_and_the_advice_lets_it_through() {
    let team = stored("policy-detached/team.yaml");
    let first = red(&(issued(&render(&red(&team))) + &team)).set(DNS01);
    let waiting = tenantgate::render(&first).unwrap();
    assert_eq!(codes(&waiting.warnings), ["move-waits", "policy-detached"]);
    assert!(
        crate::findings(&first)
            .iter()
            .any(|finding| finding.code == Code::PolicyDetached && finding.is_error())
    );

    let second = |team: &str| red(&(issued(&waiting.manifests) + team)).set(DNS01);
    let error = the_refusal(&second(&team));
    assert!(
        error.message.contains("SecurityPolicy red/office-only")
            && error.hostnames == ["admin.red.example.org"],
        "{error}"
    );
    let advised = error.help.split('`').nth(1).unwrap();
    // The new listener is a wildcard, on which the policy would close every other site too.
    assert!(advised.contains("kind: HTTPRoute, name: admin"), "{advised}");
    for target in [advised, "{kind: Gateway, name: web, sectionName: https}", "{kind: Gateway, name: web}"] {
        let finished =
            tenantgate::render(&second(&team.replace("targetRefs: [", &format!("targetRefs: [{target}, "))))
                .unwrap();
        assert_eq!(codes(&finished.warnings), [""; 0], "{target}");
    }
    assert_eq!(
        refusal(&second(&team.replace("targetRefs: [", "targetRefs: [{kind: HTTPRoute, name: other}, "))),
        ["policy-detached"]
    );
    let opened = tenantgate::render(&retiring(second(&team), &error)).unwrap();
    assert!(codes(&opened.warnings).contains(&"policy-detached"));
}

#[test]
fn a_chart_hands_the_policies_over_and_only_those_of_the_gateways_namespace_count() {
    let on_wildcard = "targetRef: {kind: Gateway, name: web, namespace: team-pay, sectionName: https}";
    let without_waiting = |policy: String| {
        refusal(&Release::install(DNS01, &(three_sites() + &policy)).job("").without_waiting())
    };
    assert_eq!(without_waiting(policy("team-pay/p", on_wildcard)), ["policy-detached"]);
    assert_eq!(without_waiting(policy("team-shop/p", on_wildcard)), [""; 0]);
}

#[test]
fn a_name_that_moves_to_another_gateway_or_whose_gateway_loses_a_label_keeps_its_policy() {
    let both = site("team-shop/shop", "shop.pay.example.org")
        .replace("parentRefs: [", "parentRefs: [{name: web, port: 443}, ");
    let release = Release::install(
        "",
        &(both.clone() + &policy("team-pay/p", "targetRefs: [{kind: Gateway, name: web}]")),
    );
    assert_eq!(
        refusal(&release.job("tenantgate.tenants.team-shop.gateway=true").without_waiting()),
        ["policy-detached"]
    );

    let label = "tenantgate.tenants.team-pay.gateways.web.labels";
    let selecting = policy("team-pay/p", "targetSelectors: [{kind: Gateway, matchLabels: {zone: office}}]");
    let release = Release::install(&format!("{label}.zone=office"), &(both + &selecting));
    assert_eq!(refusal(&release.job(&format!("{label}.zone=office,{label}.more=x"))), [""; 0]);
    assert_eq!(refusal(&release.job(&format!("{label}.more=x"))), ["policy-detached"]);
}

#[test]
fn a_plan_needs_no_state_to_see_a_route_leave_its_policy_behind() {
    let named = |id: &str, route: &str| {
        policy(&format!("shop/{id}"), &format!("targetRefs: [{{kind: HTTPRoute, name: {route}}}]"))
    };
    let plan = |before: String, after: String| {
        found(
            &tenantgate::plan_between(
                &repository(&(gateway(443) + &before)),
                &repository(&(gateway(443) + &after)),
            )
            .unwrap(),
        )
    };
    let (closed, detached) = (admin("admin") + &named("p", "admin"), ["error policy-detached"]);
    assert_eq!(plan(closed.clone(), admin("renamed") + &named("p", "admin")), detached);
    assert_eq!(plan(closed.clone(), admin("admin") + &named("p", "amdin")), detached);
    assert_eq!(plan(closed.clone(), admin("admin")), detached);
    assert_eq!(plan(closed.clone(), admin("renamed") + &named("p", "renamed")), [""; 0]);
    assert_eq!(plan(closed.clone(), admin("admin") + &named("renamed", "admin")), [""; 0]);
    assert_eq!(
        plan(closed.clone(), named("p", "admin")),
        ["error policy-target-missing", "warning hostname-removed"]
    );

    let selecting = policy(
        "shop/p",
        "targetSelectors: [{kind: HTTPRoute, matchExpressions: [{key: auth, operator: Exists}]}]",
    );
    let labelled = admin("admin, labels: {auth: sso}") + &selecting;
    assert_eq!(plan(labelled.clone(), admin("admin") + &selecting), detached);
    assert_eq!(plan(labelled, admin("renamed, labels: {auth: basic}") + &selecting), [""; 0]);

    let overlay = Change::new().input(source("to.yaml", &named("p", "amdin")));
    assert_eq!(found(&tenantgate::plan(&repository(&(gateway(443) + &closed)), &overlay).unwrap()), detached);
}

#[test]
fn a_policy_of_a_service_follows_that_service_alone() {
    let service =
        |name: &str| object("v1", "Service", &format!("shop/{name}"), "spec: {ports: [{port: 80}]}");
    let tls = object(
        GATEWAY_API,
        "BackendTLSPolicy",
        "shop/tls",
        "spec: {targetRefs: [{group: '', kind: Service, name: admin}]}",
    );
    let before = gateway(443) + &admin("admin") + &service("admin") + &tls;
    let plan =
        |after: &str| found(&tenantgate::plan_between(&repository(&before), &repository(after)).unwrap());
    let switched = gateway(443)
        + &admin("admin").replace("{name: admin, port", "{name: next, port")
        + &service("next")
        + &tls;
    assert_eq!(plan(&switched), ["error policy-detached"]);
    assert_eq!(plan(&(switched + &service("admin"))), [""; 0]);
}

#[test]
fn a_snapshot_that_does_not_show_the_policies_says_so_when_a_site_gets_another_listener() {
    let moving = |job: Job| job.set(DNS01).without_waiting().tenant("pay");
    assert!(codes(&tenantgate::render(&moving(teams())).unwrap().warnings).contains(&"policies-unseen"));
    assert!(
        !codes(&tenantgate::render(&teams().tenant("pay")).unwrap().warnings).contains(&"policies-unseen")
    );

    let taken = |more: &str| {
        let snapshot = stored("teams/snapshot.yaml").replacen(
            "spec:\n",
            &format!("spec:\n  takenAt: '2026-01-01T00:00:00Z'\n{more}"),
            1,
        );
        moving(
            Job::new()
                .values(source("values.yaml", &stored("teams/values.yaml")))
                .state(source("snapshot.yaml", &snapshot)),
        )
    };
    assert!(!codes(&tenantgate::render(&taken("")).unwrap().warnings).contains(&"policies-unseen"));
    assert_eq!(refusal(&taken("  unreadablePolicies: [SecurityPolicy]\n")), ["policies-unseen"]);
}
