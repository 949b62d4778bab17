//! The charts refuse an upgrade that would take a site down.

use serde_json::Value as Json;

use crate::applications::Platform;
use crate::cluster::Cluster;
use crate::requests::routes::port_route_to;
use crate::snapshot::grant;
use crate::support::build::{FIT, GATEWAY_API, SETS, object};
use crate::support::id;

/// The resources that the charts read whatever the values and the listeners are.
const ALWAYS_READ: &str = "namespaces, secrets, gatewayclasses, gateways, listenersets, httproutes, grpcroutes, \
    referencegrants, issuers";

/// What a refused upgrade must leave as it is. Helm keeps each revision in a Secret.
fn versions(cluster: &Cluster) -> Vec<(String, Json)> {
    let all = cluster.list("gateways,listenersets,certificates,httproutes,secrets,namespaces -A");
    all.iter().map(|object| (id(object), object["metadata"]["resourceVersion"].clone())).collect()
}

fn refuses_what_would_take_a_site_down(major: u8) {
    let cluster = Cluster::plain();
    let platform = Platform::new(&cluster, major);
    let expect_refusals = |settings: &str, changes: &[&str], route: &str| {
        let before = versions(&cluster);
        for change in changes {
            let outcome = platform.try_to_configure(&format!("{settings},{change}"));
            outcome.fails(1, "error[route-detached]");
            outcome.fails(1, route);
        }
        assert_eq!(versions(&cluster), before);
    };

    // A route on the Gateway's own listener. team-web's apex follows `publishing.host`.
    platform.configure(FIT);
    platform.install("team-web", "app", "www.team-web.corp.example");
    platform.configure(FIT);
    let changes = [
        "tenantgate.gatewayName=other",
        "tenantgate.tenants.team-web.gateway=false",
        "publishing.host=new.example,publishing.certificates.solver=dns01",
    ];
    expect_refusals(FIT, &changes, "team-web/app");

    // A route on a ListenerSet, which the Gateway would no longer admit.
    platform.configure(SETS);
    platform.install("team-refunds", "app", "shop.refunds.pay.corp.example");
    let changes =
        ["tenantgate.classes.traefik.listenerSets=false", "tenantgate.tenants.team-refunds.gateway=true"];
    expect_refusals(SETS, &changes, "team-refunds/app");

    // The operator can say that the loss is meant.
    platform.configure(&format!("{SETS},tenantgate.gatewayName=other,tenantgate.retire={{*.corp.example}}"));
    assert!(cluster.list("gateways -A --field-selector metadata.name=web").is_empty());
}

#[test]
fn helm_3_refuses_what_would_take_a_site_down() {
    refuses_what_would_take_a_site_down(3);
}

#[test]
fn helm_4_refuses_what_would_take_a_site_down() {
    refuses_what_would_take_a_site_down(4);
}

/// Certificates that cannot be listed must not be taken for none, since a move would then not wait.
#[test]
fn a_user_who_cannot_list_certificates_is_told_so() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["tenant-acme"]);
    grant(&cluster, ALWAYS_READ);
    for major in [3, 4] {
        let helm = cluster.helm(major);
        for chart in ["platform", "tenant-gateway"] {
            let render = format!(
                "install r charts/{chart} -n tenant-acme --set publishing.host=example.org,apex=acme.example.org \
                 --kube-context limited --post-renderer tenantgate"
            );
            helm.run(&render).fails(1, r#"User "limited" cannot list resource "certificates""#);
        }
    }
}

/// These CRDs serve TCPRoutes only as `v1alpha2`, and no UDPRoutes at all.
#[test]
fn a_tcp_route_on_a_listener_set_is_protected() {
    for major in [3, 4] {
        let cluster = Cluster::plain();
        let platform = Platform::new(&cluster, major);
        // The admission policy would deny a tenant these ports.
        let settings = format!("{SETS},admissionPolicy=None");
        platform.configure(&settings);
        let set = "spec: {parentRef: {name: web, namespace: team-pay}, \
            listeners: [{name: git, port: 2222, protocol: TCP}, {name: dns, port: 5353, protocol: UDP}]}";
        cluster.apply(&object(GATEWAY_API, "ListenerSet", "team-refunds/own", set));
        let route = port_route_to(
            "TCPRoute",
            "team-refunds/git",
            "kind: ListenerSet, name: own",
            "name: git, port: 80",
        );
        cluster.apply(&route.replace("/v1", "/v1alpha2"));
        platform.configure(&settings);
        let outcome =
            platform.try_to_configure(&format!("{settings},tenantgate.classes.traefik.listenerSets=false"));
        outcome.fails(1, "error[route-detached]");
        outcome.fails(1, "TCPRoute team-refunds/git");
    }
}

#[test]
fn a_kind_of_route_is_listed_only_if_a_listener_can_carry_it() {
    let cluster = Cluster::with_every_route_kind();
    cluster.add_namespaces(&["tenant-acme"]);
    let gateway = |id: &str, listener: &str| {
        let spec = format!(
            "spec: {{gatewayClassName: cilium, allowedListeners: {{namespaces: {{from: All}}}}, \
             listeners: [{{name: own, port: 5000, {listener}}}]}}"
        );
        object(GATEWAY_API, "Gateway", id, &spec)
    };
    // Neither of these is on a Gateway of the release.
    cluster.apply(&gateway("default/live", "protocol: TCP"));
    let set = "spec: {parentRef: {name: live}, listeners: [{name: dns, port: 53, protocol: UDP}]}";
    cluster.apply(&object(GATEWAY_API, "ListenerSet", "default/dns", set));

    let cases: [(&str, &[&str]); 5] = [
        ("protocol: HTTP", &[]),
        ("protocol: TCP", &["tcproutes"]),
        ("protocol: UDP", &["udproutes"]),
        ("protocol: TLS, tls: {mode: Passthrough}", &["tlsroutes"]),
        (
            "protocol: TLS, tls: {mode: Terminate, certificateRefs: [{name: own}]}",
            &["tcproutes", "tlsroutes"],
        ),
    ];
    let install = "install r charts/tenant-gateway -n tenant-acme --set apex=acme.example.org \
        -f fixtures/platform/values.yaml --kube-context limited --dry-run=server --post-renderer tenantgate";
    let majors = [3, 4].map(|major| cluster.helm(major));
    for (listener, needed) in cases {
        cluster.apply(&gateway("tenant-acme/live", listener));
        let mut rights = format!("{ALWAYS_READ}, certificates");
        for resource in needed {
            grant(&cluster, &rights);
            for helm in &majors {
                helm.run(install).fails(1, &format!(r#"User "limited" cannot list resource "{resource}""#));
            }
            rights = format!("{rights}, {resource}");
        }
        grant(&cluster, &rights);
        for helm in &majors {
            helm.run(install).ok();
        }
    }
}

/// A variable that is left over from staging must not decide what production gets.
#[test]
fn values_from_the_environment_do_not_replace_the_charts_in_silence() {
    let cluster = Cluster::plain();
    let platform = Platform::new(&cluster, 4);
    cluster.add_issuers(&["staging", "production"]);
    platform.configure("tenantgate.issuerRef.name=staging");
    let before = versions(&cluster);
    let upgrade = "helm upgrade platform charts/platform --reuse-values --set tenantgate.issuerRef.name=production \
        --post-renderer tenantgate";
    platform.shell("default", upgrade).fails(1, "error[values-ignored]");
    assert_eq!(versions(&cluster), before);
}
