//! What refuses a render, and the near miss that does not.

use serde_json::json;
use tenantgate::Code;

use super::{DNS01, retiring, stored, teams, the_refusal};
use crate::release::{GATEWAY, Release, site, three_sites};
use crate::support::build::*;
use crate::support::{Folder, PROGRAM, command, run};
use crate::{codes, find, findings, issued, job, listeners, own_job, refusal, render, source};

fn with(change: &str) -> tenantgate::Job {
    teams().values(source("change.yaml", &stored(&format!("teams/{change}"))))
}

fn grant(namespace: &str, secret: &str) -> String {
    let from = "{group: gateway.networking.k8s.io, kind: Gateway, namespace: shop}";
    let spec = format!("spec: {{from: [{from}], to: [{{group: '', kind: Secret, name: {secret}}}]}}");
    object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", &format!("{namespace}/any-name"), &spec)
}

#[test]
fn a_name_waits_for_the_grant_of_a_secret_in_another_namespace() {
    let change = with("ungranted-secret.yaml").tenant("shop");
    for other_grants in [namespace("a", ""), grant("pay", "another-secret")] {
        let waiting = tenantgate::render(&change.clone().state(source("grant.yaml", &other_grants))).unwrap();
        assert_eq!(listeners(&waiting.manifests, "shop/web", "name"), ["http", "https-www-05c151c1"]);
        find(&waiting.manifests, "Certificate shop/web-www-05c151c1-tls");
        let warning = waiting.warnings.iter().find(|warning| warning.code == Code::MoveWaits).unwrap();
        assert!(warning.help.contains("create the ReferenceGrant pay/web-shop"), "{warning}");
    }
    let granted = render(&change.state(source("grant.yaml", &grant("pay", "star"))));
    assert_eq!(listeners(&granted, "shop/web", "name"), ["http", "bought"]);
}

#[test]
fn a_listener_that_does_not_work_is_not_kept() {
    let dead = render(&with("ungranted-secret.yaml").tenant("shop").without_waiting());
    let restored = render(&teams().state(source("dead.yaml", &issued(&dead))).tenant("shop"));
    assert_eq!(restored, render(&teams().tenant("shop")));
}

#[test]
fn a_listener_without_a_certificate_for_a_served_name_is_refused() {
    for (change, why) in [
        ("no-certificate.yaml", "names no certificate"),
        ("refused-change.yaml", "is only for www.shop.example.org"),
    ] {
        let change = with(change).tenant("pay");
        let error = the_refusal(&change);
        assert!(error.code == Code::RouteDetached && error.message.contains(why), "{error}");
        render(&retiring(change, &error));
    }
}

#[test]
fn a_class_or_an_issuer_that_is_known_not_to_exist_is_refused() {
    for (slip, code) in [
        ("gateway.className=envyo", "class-not-installed"),
        ("tenantgate.issuerRef.name=cs", "issuer-missing"),
    ] {
        assert_eq!(refusal(&teams().set(slip).tenant("pay")), [code]);
        // Without a state nothing shows that it is missing, whatever the input has.
        let class = object(GATEWAY_API, "GatewayClass", "envoy", "spec: {controllerName: example.org/x}");
        let offline = tenantgate::Job::new()
            .values(source("v", &stored("teams/values.yaml")))
            .input(source("i", &class))
            .set(slip);
        assert!(findings(&offline).iter().all(|finding| !finding.is_error()));
    }
    render(&teams().set("gateway.tenantSelectableClasses={unused}").tenant("pay"));
}

#[test]
fn an_issuer_that_the_release_drops_or_that_cannot_renew_a_served_name_is_refused() {
    let issuer = |id: &str, spec: &str| object(CERT_MANAGER, "ClusterIssuer", id, &format!("spec: {spec}"));
    let elsewhere = issuer(
        "acme",
        "{acme: {server: ca.example, solvers: [{dns01: {}, selector: {dnsZones: [example.net]}}]}}",
    );
    let of_release = issuer(
        "own, annotations: {meta.helm.sh/release-name: platform, meta.helm.sh/release-namespace: ops}",
        "{}",
    );
    let mut release = Release::install(
        "",
        &(three_sites() + &issuer("ca", "{}") + &issuer("next", "{}") + &elsewhere + &of_release),
    );
    release.carried["listed"] = json!(["ClusterIssuer"]);
    for (name, expected) in [
        ("acme", &["certificate-not-issuable"][..]),
        ("own", &["issuer-missing"]),
        ("nxt", &["issuer-missing"]),
        ("next", &[]),
    ] {
        assert_eq!(refusal(&release.job(&format!("tenantgate.issuerRef.name={name}"))), expected);
    }
}

#[test]
fn a_childs_name_is_protected_when_its_host_and_the_solver_change_together() {
    let open = "tenantgate.isolation=false";
    let release = Release::install(open, &site("team-shop/www", "www.shop.pay.example.org"));
    for solver in [DNS01, "publishing.certificates.solver=http01"] {
        let change = release
            .without_carrier(&format!("{open},{solver},tenantgate.tenants.team-shop.host=shop.example.net"));
        assert_eq!(refusal(&change.tenant("team-pay")), ["route-detached"]);
    }
}

#[test]
fn a_name_keeps_its_port_unless_its_class_changes() {
    let unpinned = team_route("team-shop/shop", "shop.pay.example.org");
    let (release, port) = (Release::install("", &unpinned), "ports.https=8443");
    assert!(release.detached(&format!("tenantgate.classes.traefik.{port}"))[0].contains("on port 8443"));
    let other_class =
        render(&release.job(&format!("gateway.className=envoy,tenantgate.classes.envoy.{port}")));
    assert_eq!(find(&other_class, &format!("Gateway {GATEWAY}"))["spec"]["listeners"][1]["port"], 8443);
}

#[test]
fn a_route_in_plain_text_refuses_only_the_render_that_prints_it() {
    let accident = team_route("team-pay/www", "www.pay.corp.example");
    assert_eq!(refusal(&own_job(&accident)), ["plaintext-route"]);
    for pin in ["port: 8443", "port: 8000", "sectionName: http"] {
        render(&own_job(&accident.replace("name: web,", &format!("name: web, {pin},"))));
    }
    render(&own_job(&accident).tenant("team-pay"));
    render(&own_job("").state(source("state.yaml", &accident)).tenant("team-pay"));
}

#[test]
fn what_the_values_state_gets_a_listener() {
    let refused = |set: &str| {
        refusal(&own_job("").set(format!("tenantgate.tenants.team-new.{set}")).tenant("team-new"))
    };
    for set in [
        "host=new.corp.example",
        "gateway=true,tenantgate.tenants.team-new.hostnames={a.example.net}",
        "gateway=true,tenantgate.tenants.team-new.hostnames={*.team-new.corp.example}",
    ] {
        assert_eq!(refused(set), ["hostname-unpublished"], "{set}");
    }
    for set in [
        "gateway=false",
        "parent=team-pay",
        "gateway=true,tenantgate.tenants.team-new.hostnames={a.team-new.corp.example}",
    ] {
        assert_eq!(refused(set), [""; 0], "{set}");
    }
    // An empty entry outranks the Tenant, and would take its Gateway.
    let registered = job(&tenant("tenant-root/acme", "gateway: true"))
        .values(source("more.yaml", "tenantgate: {tenants: {tenant-acme: {}}}"));
    assert_eq!(refusal(&registered), ["hostname-unpublished"]);
}

#[test]
fn a_full_gateway_refuses_the_names_of_the_values_and_fails_the_check_for_those_of_routes() {
    let each = |line: &dyn Fn(usize) -> String| (0..80).map(line).collect::<String>();
    let with_teams = |more: &dyn Fn(usize) -> String| {
        let entries = each(&|n| format!("    t{n}: {{parent: team-pay{}}}\n", more(n)));
        own_job("")
            .values(source("teams.yaml", &format!("tenantgate:\n  tenants:\n{entries}")))
            .tenant("team-pay")
    };
    assert_eq!(
        refusal(&with_teams(&|n| format!(", hostnames: [t{n}.pay.corp.example]"))),
        ["too-many-listeners"]
    );
    let routes = each(&|n| team_route(&format!("t{n}/www"), &format!("t{n}.pay.corp.example")));
    let by_routes = with_teams(&|_| String::new()).state(source("state.yaml", &routes));
    render(&by_routes);
    assert_eq!(
        findings(&by_routes)
            .iter()
            .filter(|one| one.code == Code::HostnameUnpublished && one.is_error())
            .count(),
        17
    );
}

#[test]
fn values_that_are_left_in_the_environment_do_not_replace_a_charts() {
    let folder = Folder::new();
    let staging = folder.write("staging.yaml", OWN_VALUES.replace("corp-ca", "staging"));
    let carrier = |more: &str, values: &str| {
        let values = crate::support::objects(values).remove(0);
        object("tenantgate/v1alpha1", "ClusterValues", "c", &format!("spec: {{{more}values: {values}}}"))
    };
    let exported = |input: String| run(command(PROGRAM).env("TENANTGATE_VALUES", &staging), input);
    exported(carrier("registry: true, ", OWN_VALUES)).fails(1, "error[values-ignored]");
    exported(carrier("", OWN_VALUES)).fails(1, "error[values-ignored]");
    exported(carrier("registry: true, ", &folder.read("staging.yaml"))).ok();

    let named = |input: String| crate::tenantgate(&["-f", &staging], input);
    named(carrier("registry: true, ", OWN_VALUES)).fails(1, "error[values-ignored]");
    // That is how an operator keeps a tenant's chart from widening its rights.
    assert!(named(carrier("", OWN_VALUES)).stderr.contains("warning[values-ignored]"));
}

#[test]
fn a_gateway_does_not_lose_tls_to_a_class_that_has_no_edge() {
    let acme = request("") + &route("tenant-acme/www", "tenant-acme, port: 443", "www.acme.example.org");
    let as_edge = "gateway.edgeTerminatedClasses={cilium}";
    assert_eq!(refusal(&job(&render(&job(&acme))).set(as_edge)), ["edge-class-terminates-locally"]);
    assert!(
        codes(&tenantgate::render(&job(&acme).set(as_edge)).unwrap().warnings)
            .contains(&"edge-class-terminates-locally")
    );
}
