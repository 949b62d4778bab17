//! `plan`: moves between classes, and names that disagree with the cluster.

use tenantgate::planned::Action::{self, Create, Delete, Keep, Update};
use tenantgate::{Change, Job, Plan};

use crate::support::build::*;
use crate::{codes, job, source, with_values};

fn acme(spec: &str) -> String {
    tenant("tenant-root/acme", &format!("gateway: true, {spec}"))
}

fn onto_edge(job: &Job) -> Plan {
    tenantgate::plan(job, &Change::new().move_tenant("tenant-acme", "edge-tunnel")).unwrap()
}

fn actions(plan: &Plan) -> Vec<(Action, &str)> {
    plan.changes.iter().map(|change| (change.action, change.kind)).collect()
}

fn topics(plan: &Plan) -> Vec<&str> {
    plan.notes.iter().map(|note| note.topic).collect()
}

#[test]
fn a_move_onto_an_edge_deletes_what_is_ours_and_names_what_stays() {
    let plan = onto_edge(
        &job(&(acme("") + &object(CERT_MANAGER, "Issuer", "tenant-acme/theirs", ""))).set(MODES[3].1),
    );
    let expected = [
        (Update, "Gateway"),
        (Delete, "Issuer"),
        (Keep, "Issuer"),
        (Delete, "Certificate"),
        (Delete, "HTTPRoute"),
        (Keep, "Secret"),
    ];
    assert_eq!(actions(&plan), expected);
    assert!(plan.changes[0].listeners.contains(&"+ edge-apex HTTP:80 acme.example.org".into()));
    assert_eq!(
        plan.notes.last().unwrap().commands,
        ["kubectl --namespace tenant-acme delete secret cozystack-gateway-tls"]
    );
    assert_eq!(plan.summary, "Plan: 0 to create, 1 to update, 3 to delete, 2 kept.");
}

#[test]
fn a_secret_that_its_certificate_owns_goes_with_it() {
    let secret = tls_secret(
        "tenant-acme/cozystack-gateway-tls, ownerReferences: [{kind: Certificate, name: cozystack-gateway-tls}]",
    );
    let plan = onto_edge(&job(&acme("")).state(source("state", &secret)).set(MODES[3].1));
    assert_eq!(
        (actions(&plan).pop(), topics(&plan), plan.findings.len()),
        (Some((Delete, "Secret")), vec!["edge"], 0)
    );
}

#[test]
fn leaving_an_existing_secret_has_a_window_unless_an_exception_keeps_the_replica() {
    let plan = onto_edge(&job(&acme("")).set(MODES[2].1));
    assert_eq!(
        (actions(&plan), topics(&plan)),
        (vec![(Update, "Gateway"), (Delete, "HTTPRoute"), (Delete, "Secret")], vec!["secret-window", "edge"])
    );
    let second = request("").replace("name: cozystack", "name: second");
    let unlisted =
        object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {unreadable: [TenantGateway]}");
    let replica = tls_secret("tenant-acme/wildcard-tls, labels: {cozystack.io/wildcard-secret-copy: 'true'}");
    for input in [acme("ingress: true"), acme("") + &second, acme("") + &unlisted + &replica] {
        let plan = onto_edge(&job(&input).set(MODES[2].1));
        assert_eq!((actions(&plan).pop(), topics(&plan)), (Some((Keep, "Secret")), vec!["edge"]), "{input}");
    }
}

#[test]
fn a_move_back_into_an_existing_secret_brings_only_the_redirect_and_the_replica() {
    let job = job(&acme("gatewayClass: edge-tunnel")).set(MODES[2].1);
    let plan = tenantgate::plan(&job, &Change::new().move_tenant("tenant-acme", "")).unwrap();
    assert_eq!(actions(&plan), [(Update, "Gateway"), (Create, "HTTPRoute"), (Create, "Secret")]);
}

#[test]
fn an_edge_default_flips_the_platforms_routes_and_its_issuers() {
    let api = route("default/api", "tenant-root, sectionName: tls-api", "api.example.org")
        .replace("HTTPRoute", "TLSRoute");
    let issuer = object(
        CERT_MANAGER,
        "ClusterIssuer",
        "le, labels: {cozystack.io/managed-by: tenantgate}",
        "spec: {acme: {server: ca.example}}",
    );
    let job =
        job(&(tenant("tenant-root/root", "gateway: true") + &api + &issuer)).set("gateway.enabled=true");
    let plan = tenantgate::plan(&job, &Change::new().set(MODES[1].1)).unwrap();
    assert_eq!(
        (plan.routes[0].before.accepted, plan.routes[0].after.reason),
        (true, Some("NoMatchingParent"))
    );
    assert_eq!(
        (actions(&plan)[0], codes(&plan.findings)),
        ((Update, "ClusterIssuer"), vec!["address-changes", "endpoint-unpublished", "route-not-accepted"])
    );
}

#[test]
fn a_stranded_pin_fails_alone_and_gets_the_safe_order() {
    let input = acme("gatewayClass: cilium") + &tenant("tenant-root/beta", "gateway: true");
    let change = Change::new().values(source("to", "gateway: {className: envoy}"));
    let plan = tenantgate::plan(&job(&input), &change).unwrap();
    assert!(plan.findings[0].help.starts_with("first add cilium to gateway.tenantSelectableClasses"));
    assert!(
        plan.changes.iter().all(|change| change.namespace.as_deref() == Some("tenant-beta"))
            && !plan.changes.is_empty()
    );
    assert_eq!(topics(&plan), ["safe-order", "refused", "overlay"]);
    assert!(
        tenantgate::plan(&job(&input), &change.set("gateway.tenantSelectableClasses={cilium,edge-tunnel}"))
            .unwrap()
            .findings
            .is_empty()
    );
}

#[test]
fn cozystacks_written_default_is_no_pin() {
    let job = job(&request("gatewayClassName: cilium, certMode: http01"));
    let plan = tenantgate::plan(&job, &Change::new().set(MODES[1].1)).unwrap();
    assert_eq!((plan.tenants[0].after.cert_mode, plan.findings.len()), (Some("edge"), 0));
}

#[test]
fn anyone_elses_written_default_is_a_pin() {
    let plan = tenantgate::plan(
        &job(&request("gatewayClassName: cilium")),
        &Change::new().set("gateway.className=envoy"),
    )
    .unwrap();
    assert_eq!((codes(&plan.findings), plan.changes.len()), (vec!["class-not-selectable"], 0));
}

#[test]
fn the_pin_of_cozystacks_own_issuers_is_a_note() {
    let planned = |name: &str| {
        let parent = "{name: cozystack, namespace: tenant-root, sectionName: http}";
        let spec = format!(
            "spec: {{acme: {{server: ca.example, solvers: [{{http01: {{gatewayHTTPRoute: {{parentRefs: [{parent}]}}}}}}]}}}}"
        );
        let input =
            tenant("tenant-root/root", "gateway: true") + &object(CERT_MANAGER, "ClusterIssuer", name, &spec);
        let plan = tenantgate::plan(&job(&input), &Change::new().set(MODES[1].1)).unwrap();
        (codes(&plan.findings), topics(&plan).contains(&"solver-pin"))
    };
    assert_eq!(
        [planned("letsencrypt-prod"), planned("mine")],
        [(vec![], true), (vec!["solver-pin-mismatch"], false)]
    );
}

#[test]
fn a_denied_warning_refuses_in_every_command() {
    let job = job(&request("")).deny(tenantgate::Code::NoHostnames);
    assert_eq!(tenantgate::explain(&job).unwrap().tenants[0].refused, Some(tenantgate::Code::NoHostnames));
    let plan = tenantgate::plan(&job.set(MODES[3].1), &Change::new().set(MODES[0].1)).unwrap();
    assert_eq!((plan.tenants[0].after.refused, plan.changes.len()), (Some(tenantgate::Code::NoHostnames), 0));
}

#[test]
fn objects_are_laid_over_by_identity() {
    let change = Change::new().input(source(
        "to",
        &(tenant("tenant-root/acme", "")
            + &tenant("tenant-root/beta", "gateway: true, gatewayClass: edge-tunnel")),
    ));
    let plan = tenantgate::plan(&job(&acme("gatewayClass: edge-tunnel")), &change).unwrap();
    assert_eq!(actions(&plan), [(Delete, "Gateway"), (Create, "Gateway")]);
}

#[test]
fn only_what_the_change_introduces_sets_the_status() {
    let input =
        acme("gatewayClass: internal") + &tenant("tenant-root/beta", "gateway: true, gatewayClass: envoy");
    let status = |change: &[&str]| with_values(&[&["plan"], change].concat(), &input).status;
    assert_eq!(status(&["--to-set", "gateway.tenantSelectableClasses={envoy,other}"]), 0);
    assert_eq!(
        status(&["--to-set", "gateway.tenantSelectableClasses={envoy}", "--deny", "edge-class-unknown"]),
        1
    );
    assert_eq!(status(&["--to-set", "gateway.tenantSelectableClasses={edge-tunnel}"]), 1);
    assert_eq!(status(&["--move", "tenant-nobody=envoy"]), 2);
    assert_eq!(with_values(&["plan", "--to-set", "gateway.className=cilium"], &input).ok(), "No changes.\n");
}
