//! With `protectLiveRoutes`, the charts refuse an upgrade that would take a site down.

use serde_json::Value as Json;

use crate::applications::Platform;
use crate::cluster::Cluster;
use crate::snapshot::grant;
use crate::support::build::{FIT, SETS};
use crate::support::id;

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
    platform.configure(&format!("{SETS},tenantgate.gatewayName=other,protectLiveRoutes=false"));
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
    let others = "namespaces, secrets, gatewayclasses, gateways, listenersets, httproutes, grpcroutes, \
        tlsroutes, referencegrants, issuers";
    grant(&cluster, others);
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
