//! A plan fails for a site that stops working, unless its route gives the name up.

use tenantgate::{Change, Job, Plan};

use super::{stored, teams};
use crate::source;
use crate::support::build::*;

pub fn gateway(port: u16) -> String {
    let listener =
        format!("{{name: https, port: {port}, protocol: HTTPS, tls: {{certificateRefs: [{{name: tls}}]}}}}");
    object(
        GATEWAY_API,
        "Gateway",
        "shop/web",
        &format!("spec: {{gatewayClassName: envoy, listeners: [{listener}]}}"),
    )
}

pub fn admin(id: &str) -> String {
    let spec = "spec: {parentRefs: [{name: web}], hostnames: [admin.example.org], rules: [{backendRefs: [{name: admin, port: 80}]}]}";
    object(GATEWAY_API, "HTTPRoute", &format!("shop/{id}"), spec)
}

pub fn repository(input: &str) -> Job {
    Job::new().input(source("input.yaml", input))
}

/// Each finding, as its severity and code.
pub fn found(plan: &Plan) -> Vec<String> {
    plan.findings.iter().map(|finding| format!("{} {}", finding.severity, finding.code)).collect()
}

#[test]
fn a_name_that_its_route_gives_up_is_a_warning_and_any_other_loss_an_error() {
    let before = repository(&(gateway(443) + &admin("admin")));
    let plan = |after: Job| found(&tenantgate::plan_between(&before, &after).unwrap());
    assert_eq!(plan(repository(&gateway(443))), ["warning hostname-removed"]);
    assert_eq!(
        plan(repository(&(gateway(443) + &admin("admin").replace("admin.example", "new.example")))),
        ["warning hostname-removed"]
    );
    assert_eq!(plan(repository(&(gateway(443) + &admin("renamed")))), [""; 0]);
    assert_eq!(plan(repository(&admin("admin"))), ["error route-not-accepted"]);

    let other_port = repository(&(gateway(8443) + &admin("admin")));
    assert_eq!(plan(other_port.clone()), ["error route-detached"]);
    assert_eq!(plan(other_port.retire("admin.example.org")), [""; 0]);
}

#[test]
fn a_plan_that_fails_advises_deleting_no_secret() {
    let change = Change::new().values(source("change.yaml", &stored("teams/refused-change.yaml")));
    for job in [teams(), teams().deny(tenantgate::Code::RouteDetached)] {
        let plan = tenantgate::plan(&job, &change).unwrap();
        assert!(found(&plan).contains(&"error route-detached".into()));
        assert!(!serde_json::to_string(&plan).unwrap().contains("delete secret"), "{plan:#?}");
    }
}

#[test]
fn offboarding_a_team_passes_once_its_names_are_retired() {
    let change = Change::new().set("tenantgate.tenants.shop=null");
    let errors = |job: Job| {
        tenantgate::plan(&job, &change).unwrap().findings.iter().filter(|one| one.is_error()).count()
    };
    assert!(errors(teams()) > 0);
    assert_eq!(errors(teams().retire("www.shop.example.org")), 0);
}

#[test]
fn a_plan_fails_if_a_render_would_be_refused_for_harm_that_both_sides_do() {
    let harmful = teams().set("tenantgate.tenants.pay.host=pay.example.net");
    let plan = tenantgate::plan(&harmful, &Change::new().set("tenantgate.tenants.new.gateway=true")).unwrap();
    assert!(found(&plan).contains(&"error route-detached".into()), "{plan:#?}");
}
#[test]
fn a_team_that_leaves_with_its_gateway_and_leaves_its_routes_behind_fails_a_plan_without_a_state() {
    let job = Job::new()
        .values(source("values.yaml", &stored("teams/values.yaml")))
        .input(source("routes.yaml", &stored("teams/routes.yaml")));
    let plan = |job: &Job| {
        found(&tenantgate::plan(job, &Change::new().set("tenantgate.tenants.shop=null")).unwrap())
    };
    assert_eq!(plan(&job), ["error route-detached"]);
    assert_eq!(plan(&job.retire("www.shop.example.org")), [""; 0]);
}

#[test]
fn a_domain_within_that_of_an_unrelated_team_is_a_warning_of_the_plan() {
    let job = Job::new().values(source("values.yaml", &stored("teams/values.yaml")));
    let plan = |related_by: &str| {
        let set =
            format!("tenantgate.tenants.api.host=api.pay.example.org,tenantgate.tenants.api.{related_by}");
        found(&tenantgate::plan(&job, &Change::new().set(&set)).unwrap())
            .contains(&"warning apex-conflict".into())
    };
    assert!(plan("gateway=true") && !plan("parent=pay"));
}
