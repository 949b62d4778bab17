//! The registry: tenants that the values describe.

use serde_json::json;
use tenantgate::Change;

use crate::support::build::*;
use crate::support::{Folder, id, objects};
use crate::{codes, find, findings, listeners, messages, own_job, render, source, tenantgate};

const PAY: &str = "team-pay/web";

/// What charts/tenant-gateway renders, whatever the platform calls a Gateway.
fn chart(namespace: &str, spec: &str) -> String {
    object(
        "gateway.cozystack.io/v1alpha1",
        "TenantGateway",
        &format!("{namespace}/cozystack"),
        &format!("spec: {{{spec}}}"),
    )
}

fn gateways(stream: &str) -> Vec<String> {
    objects(stream).iter().filter(|object| object["kind"] == "Gateway").map(id).collect()
}

#[test]
fn a_stream_gets_only_the_gateways_that_it_asks_for() {
    let app = team_route("team-refunds/app", "refunds.pay.corp.example");
    assert_eq!(render(&own_job(&app)), app);
    assert_eq!(gateways(&render(&own_job(&chart("team-web", "")))), ["Gateway team-web/web"]);
    let all = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {registry: true}");
    assert_eq!(gateways(&render(&own_job(&all))), ["Gateway team-pay/web", "Gateway team-web/web"]);

    let config = json!({ "apiVersion": "tenantgate/v1alpha1", "kind": "ClusterValues", "spec": { "registry": true, "values": objects(OWN_VALUES)[0] } });
    let answer = tenantgate(
        &[],
        format!(
            "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems: []\nfunctionConfig: {config}"
        ),
    )
    .ok();
    assert_eq!(answer.matches("\n  kind: Gateway\n").count(), 2, "{answer}");
}

#[test]
fn the_reports_judge_it_without_any_input() {
    let tenants = tenantgate::explain(&own_job("")).unwrap().tenants;
    let rows: Vec<_> = tenants
        .iter()
        .map(|row| [&row.apex, &row.parent, &row.gateway].map(|cell| cell.as_deref().unwrap_or("-")))
        .collect();
    assert_eq!(
        rows,
        [
            ["pay.corp.example", "-", PAY],
            ["refunds.pay.corp.example", "team-pay", PAY],
            ["team-web.corp.example", "-", "team-web/web"]
        ]
    );
    let grandchild = own_job("").set("tenantgate.tenants.a.parent=team-refunds");
    let row = &tenantgate::explain(&grandchild).unwrap().tenants[0];
    assert_eq!(
        (row.apex.as_deref(), row.gateway.as_deref()),
        (Some("a.refunds.pay.corp.example"), Some(PAY))
    );
    let plan =
        tenantgate::plan(&own_job(""), &Change::new().set("tenantgate.tenants.team-web=null")).unwrap();
    assert_eq!(plan.summary, "Plan: 0 to create, 0 to update, 2 to delete, 0 kept.");
}

#[test]
fn a_request_picks_what_the_entry_leaves_out_and_never_its_apex() {
    let input = chart("team-web", "apex: www.team-web.corp.example, gatewayClassName: edge-tunnel");
    let gateway = find(&render(&own_job(&input)), "Gateway team-web/web");
    assert_eq!(
        (&gateway["spec"]["gatewayClassName"], &gateway["metadata"]["annotations"]["tenantgate/apex"]),
        (&json!("edge-tunnel"), &json!("team-web.corp.example"))
    );
    let stated = own_job(&input).set("tenantgate.tenants.team-web.gatewayClass=traefik");
    assert_eq!(find(&render(&stated), "Gateway team-web/web")["spec"]["gatewayClassName"], "traefik");
    assert_eq!(messages(&stated, "field-ignored").len(), 2);

    let denied = tenantgate::render(&own_job(
        &(chart("team-refunds", "") + &chart("team-refunds", "").replace("name: cozystack", "name: extra")),
    ))
    .unwrap();
    assert_eq!((denied.manifests.as_str(), codes(&denied.warnings)), ("", vec!["field-ignored"]));
}

#[test]
fn a_class_that_an_entry_no_longer_states_is_not_kept_by_the_output() {
    let first =
        render(&own_job("").set("tenantgate.tenants.team-web.gatewayClass=edge-tunnel").tenant("team-web"));
    assert_eq!(render(&own_job(&first)), render(&own_job("").tenant("team-web")));
}

#[test]
fn a_tenant_may_name_its_own_classes_and_no_other_may() {
    let named = |namespace: &str| {
        let job = own_job(&chart(namespace, "gatewayClassName: internal"))
            .set("tenantgate.tenants.team-pay.selectableClasses={internal}");
        messages(&job, "class-not-selectable").len()
    };
    assert_eq!([named("team-pay"), named("team-web")], [0, 1]);
    assert_eq!(
        messages(
            &own_job("").set("tenantgate.tenants.team-web.gatewayClass=internal"),
            "class-not-selectable"
        )
        .len(),
        1
    );
}

#[test]
fn further_domains_are_served_as_the_apex_is() {
    let routes = team_route("team-pay/a", "pay.brand.example, other.example")
        + &team_route("team-refunds/b", "refunds.example");
    let job = own_job(&routes)
        .set("tenantgate.tenants.team-refunds.extraHosts={refunds.example}")
        .set(NO_ISOLATION)
        .tenant("team-pay");
    let output = render(&job);
    assert_eq!(listeners(&output, PAY, "hostname"), ["pay.brand.example", "refunds.example"]);
    let domains = ["pay.corp.example", "pay.brand.example", "refunds.example"]
        .map(|domain| [domain.to_owned(), format!("*.{domain}")]);
    assert_eq!(
        find(&output, "HTTPRoute team-pay/web-http-redirect")["spec"]["hostnames"],
        json!(domains.concat())
    );
    let selector = &find(&output, "Gateway team-pay/web")["spec"]["listeners"][1]["allowedRoutes"]["namespaces"]
        ["selector"];
    assert_eq!(selector["matchExpressions"][0]["values"], json!(["team-pay", "team-refunds"]));
    for (_, set) in &MODES[1..] {
        let served = listeners(&render(&job.clone().set(*set)), PAY, "hostname");
        assert!(domains.concat().iter().all(|name| served.contains(name)), "{served:?}");
        assert!(!codes(&findings(&job.clone().set(*set))).contains(&"child-apex-outside"));
    }
}

#[test]
fn a_quota_limits_what_routes_earn_and_spares_what_is_live() {
    let limited = |hostnames: &str| {
        own_job(&team_route("team-refunds/a", hostnames))
            .set("tenantgate.tenants.team-refunds.maxHostnames=2")
            .tenant("team-pay")
    };
    let [a, b, c] = ["a", "b", "c"].map(|label| format!("{label}.refunds.pay.corp.example"));
    let all = limited(&format!("{a}, {b}, {c}"));
    assert_eq!(listeners(&render(&all), PAY, "hostname"), [a.clone(), b]);
    assert!(messages(&all, "hostname-unpublished")[0].contains("maxHostnames"));
    assert_eq!(
        listeners(&render(&all.state(source("live", &render(&limited(&c))))), PAY, "hostname"),
        [a, c]
    );
}

#[test]
fn a_folder_follows_the_registry_and_spares_the_inputs_tenants_when_there_is_no_input() {
    let folder = Folder::new();
    let values = folder.write("values.yaml", OWN_VALUES);
    let to_folder = |set: &str, input: &str| {
        tenantgate(&["-f", &values, "--set", set, "--output-dir", &folder.path("out")], input)
    };
    let count = || std::fs::read_dir(folder.path("out")).unwrap().count();
    to_folder("", "").ok();
    assert_eq!(count(), 2);
    to_folder("tenantgate.tenants.team-web=null", "").ok();
    assert_eq!(count(), 1);
    to_folder("", &tenant("tenant-root/acme", "gateway: true")).ok();
    to_folder("", "").fails(2, "the input is empty");
    assert_eq!(count(), 3);
}

#[test]
fn registered_tenants_and_tenant_objects_can_be_each_others_parents() {
    let input = tenant("tenant-root/acme", "gateway: true") + &tenant("team-pay/eu", "");
    let tenants = tenantgate::explain(&own_job(&input).set("tenantgate.tenants.shop.parent=tenant-acme"))
        .unwrap()
        .tenants;
    let row = |namespace: &str| {
        tenants
            .iter()
            .find(|row| row.namespace == namespace)
            .map(|row| [&row.apex, &row.owner].map(|cell| cell.clone().unwrap()))
    };
    assert_eq!(row("shop").unwrap(), ["shop.acme.corp.example", "tenant-acme"]);
    assert_eq!(row("team-pay-eu").unwrap(), ["eu.pay.corp.example", "team-pay"]);
}

#[test]
fn a_live_gateway_that_was_tampered_with_does_not_stop_the_registry() {
    let live = render(&own_job("").tenant("team-web"));
    let tampered = source("live", &live.replace("gatewayClassName: traefik", "gatewayClassName: internal"));
    assert_eq!(render(&own_job("").state(tampered).tenant("team-web")), live);
}
