//! A warning names the real cause, and a remedy that fits it.

use tenantgate::{Finding, Job};

use crate::release::{Release, site, three_sites};
use crate::support::build::*;
use crate::{findings, job, messages, own_job};

const DNS01: &str = "publishing.certificates.solver=dns01";

#[track_caller]
fn only(job: &Job, code: &str) -> Finding {
    let mut found: Vec<_> = findings(job).into_iter().filter(|finding| finding.code.name() == code).collect();
    assert_eq!(found.len(), 1, "{found:#?}");
    found.remove(0)
}

#[test]
fn a_wrong_section_is_blamed_and_not_the_hostname() {
    let pinned = |pin: &str| {
        own_job(
            &team_route("team-pay/r", "pay.corp.example")
                .replace("team-pay}]", &format!("team-pay, {pin}}}]")),
        )
        .set(DNS01)
    };
    let finding = only(&pinned("sectionName: https"), "route-not-accepted");
    assert!(finding.message.contains("its sectionName limits it to the listener \"https\""), "{finding:?}");
    assert_eq!(finding.help, "replace the sectionName with `port: 8443`");
    assert_eq!(messages(&pinned("port: 8443"), "route-not-accepted"), [""; 0]);
}

#[test]
fn a_stale_gateway_lists_only_the_routes_that_are_not_served() {
    let mut release = Release::install("", &three_sites());
    assert!(!only(&release.without_carrier(DNS01), "gateway-stale").message.contains("waiting for it"));
    release.others += &site("team-pay/new", "new.pay.example.org");
    assert!(
        only(&release.without_carrier(DNS01), "gateway-stale")
            .message
            .ends_with("for it: HTTPRoute team-pay/new")
    );
}

#[test]
fn the_advice_for_a_dropped_listener_depends_on_the_listener() {
    let help = |listener: &str| {
        let id = "team-pay/web, annotations: {tenantgate/apex: pay.corp.example}";
        let gateway =
            object(GATEWAY_API, "Gateway", id, &format!("spec: {{listeners: [{{name: a, {listener}}}]}}"));
        only(&own_job(&gateway), "listener-dropped").help
    };
    assert!(help("protocol: TCP, port: 22").ends_with("in the tenant's entry under `listeners`"));
    assert!(help("protocol: TLS, hostname: db.pay.corp.example").contains("a passthrough service"));
    assert!(
        help("protocol: HTTPS, hostname: a.pay.corp.example")
            .ends_with("tenantgate.tenants.team-pay.hostnames")
    );
    assert!(help("protocol: HTTPS, hostname: other.example").contains("give its domain to a tenant"));
}

#[test]
fn hostnames_are_to_be_listed_where_the_gateway_is_asked_for() {
    assert!(
        only(&own_job("").tenant("team-web"), "no-hostnames")
            .help
            .ends_with("tenantgate.tenants.team-web.hostnames")
    );
    assert!(only(&job(&request("")), "no-hostnames").help.ends_with("the annotation tenantgate/hostnames"));
}

#[test]
fn a_wildcard_beside_a_name_is_reported_under_http01() {
    let route = team_route("team-refunds/r", "a.refunds.pay.corp.example, '*.refunds.pay.corp.example'");
    for set in ["", FIT, SETS] {
        let finding = only(&own_job(&route).set(set), "hostname-unpublished");
        assert!(finding.message.contains("asks for *.refunds.pay.corp.example"), "{set}: {finding:?}");
    }
    assert_eq!(messages(&own_job(&route).set(DNS01), "hostname-unpublished"), [""; 0]);
}

#[test]
fn a_domain_with_the_name_of_a_passthrough_service_is_a_conflict() {
    let asked = object(
        "gateway.cozystack.io/v1alpha1",
        "TenantGateway",
        "team-pay/web",
        "spec: {tlsPassthroughServices: [db]}",
    );
    let with = |host: &str| {
        own_job(&asked).set(DNS01).set(format!("tenantgate.tenants.team-pay.extraHosts={{{host}}}"))
    };
    assert!(
        only(&with("db.pay.corp.example"), "listener-conflict")
            .message
            .contains("conflicts with tls-db of the Gateway")
    );
    assert_eq!(messages(&with("x.pay.corp.example"), "listener-conflict"), [""; 0]);
}

#[test]
fn a_cilium_class_of_another_name_is_reported_and_changes_no_byte() {
    let input = request("gatewayClassName: envoy, tlsPassthroughServices: [db]")
        + &route("tenant-acme/r", "tenant-acme, port: 443", "a.acme.example.org");
    let class =
        object(GATEWAY_API, "GatewayClass", "envoy", "spec: {controllerName: io.cilium/gateway-controller}");
    only(&crate::with_state(&input, &class), "cilium-kinds-differ");
    assert_eq!(crate::render(&crate::with_state(&input, &class).warn_all()), crate::render(&job(&input)));
}

#[test]
fn a_route_beyond_the_quota_is_told_so_once() {
    let routes = ["a", "b"].map(|label| {
        bare_route(&format!("team-refunds/{label}"), &format!("{label}.refunds.pay.corp.example"))
    });
    for set in [FIT, SETS] {
        let job = own_job(&routes.concat()).set(set).set("tenantgate.tenants.team-refunds.maxHostnames=1");
        assert!(
            only(&job, "route-not-accepted").message.ends_with("as many as its maxHostnames allows"),
            "{set}"
        );
        only(&job, "hostname-unpublished");
    }
}

#[test]
fn a_detached_route_is_told_the_cause_and_its_remedy_works() {
    let www = site("team-pay/www", "www.pay.example.org");
    let by_section = www.replace("port: 443", "sectionName: https");
    let with_parent =
        |route: &str, parent: &str| route.replace("parentRefs: [", &format!("parentRefs: [{{{parent}}}, "));
    let moved = "tenantgate.tenants.team-pay.host=pay.example.net";
    let with_old_domain = format!("{moved},tenantgate.tenants.team-pay.extraHosts={{pay.example.org}}");
    let port = "tenantgate.classes.traefik.ports.https=8443";
    let retiring = format!("{port},tenantgate.retire={{www.pay.example.org}}");
    let wildcard = www.replace("www.pay.example.org", "'*.pay.example.org'");
    for (route, change, cause, mended_route, mended_change) in [
        (&www, moved, "may no longer publish", www.clone(), &*with_old_domain),
        (&www, port, "the port or the sectionName", with_parent(&www, "name: web, port: 8443"), &*retiring),
        (
            &by_section,
            "",
            "the port or the sectionName",
            with_parent(&by_section, "name: web, port: 443"),
            "",
        ),
        (&wildcard, "", "no listener would serve", www.clone(), ""),
    ] {
        let mut release = Release::install(DNS01, route);
        let detached = release.detached(change);
        assert!(detached.len() == 1 && detached[0].contains(cause), "{detached:?}");
        release.others = mended_route;
        release.upgrade(mended_change);
    }
}
