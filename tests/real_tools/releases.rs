//! Installs and upgrades against a real API server.

use serde_json::Value as Json;

use crate::cluster::Cluster;
use crate::support::build::*;
use crate::support::{Folder, each, id, objects};
use crate::tools::VALUES_FILE;

const KINDS: &str = "gateways,issuers,certificates,httproutes -n tenant-acme";
const TENANT: &str =
    "acme charts/tenant-gateway -n tenant-acme -f fixtures/platform/values.yaml --set apex=acme.example.org";
const WWW: &str = "cozystack-www-9e0b0ba7-tls";

fn listeners(cluster: &Cluster, namespace: &str) -> Vec<String> {
    each(&cluster.list(&format!("gateways -n {namespace}"))[0]["spec"]["listeners"], "hostname")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn walks_through_every_mode(major: u8) {
    let cluster = Cluster::plain();
    let helm = cluster.helm(major);
    cluster.add_namespaces(&["tenant-acme"]);
    cluster.apply(
        &(tls_secret(&format!("tenant-acme/{WWW}"))
            + &object(CERT_MANAGER, "Issuer", "tenant-acme/theirs", "spec: {selfSigned: {}}")),
    );
    let placed = || cluster.list("-n tenant-acme secret/cozystack-www-9e0b0ba7-tls issuer/theirs");
    let at_first = placed();
    let (gateway, issuer, redirect) =
        ("Gateway cozystack", "Issuer cozystack-gateway", "HTTPRoute cozystack-http-redirect");
    let per_host = [gateway, issuer, &format!("Certificate {WWW}"), redirect].join(", ");
    let expected = [
        per_host.clone(),
        gateway.into(),
        [gateway, redirect].join(", "),
        [gateway, issuer, "Certificate cozystack-gateway-tls", redirect].join(", "),
        per_host,
    ];
    let release = format!("{TENANT} --set hostnames={{www.acme.example.org}}");
    for ((_, set), expected) in MODES.into_iter().cycle().zip(expected) {
        let arguments = format!("{release} --set {set} --post-renderer tenantgate");
        helm.run(&format!("upgrade --install {arguments}")).ok();
        let live: Vec<Json> =
            cluster.list(KINDS).into_iter().filter(|object| object["metadata"]["name"] != "theirs").collect();
        assert_eq!(live.iter().map(id).collect::<Vec<_>>().join(", ").replace("tenant-acme/", ""), expected);
        for wanted in objects(&helm.run(&format!("template {arguments}")).ok()) {
            assert_eq!(live.iter().find(|object| id(object) == id(&wanted)).unwrap()["spec"], wanted["spec"]);
        }
        assert_eq!(placed(), at_first);
    }

    let everything = || cluster.list(&format!("secrets,{KINDS}"));
    let before = everything();
    helm.run(&format!("upgrade {release} --set gatewayClassName=internal --post-renderer tenantgate"))
        .fails(1, "error[class-not-selectable]");
    helm.run(&format!("upgrade {release}")).fails(1, "ClusterValues");
    assert_eq!(everything(), before);
}

#[test]
fn helm_3_walks_through_every_mode() {
    walks_through_every_mode(3);
}

#[test]
fn helm_4_walks_through_every_mode() {
    walks_through_every_mode(4);
}

#[test]
fn another_releases_route_gets_its_listener_from_the_tenant_chart_or_a_snapshot() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["tenant-acme"]);
    let app = route("tenant-acme/app", "tenant-acme, port: 443", "app.acme.example.org");
    for major in [3, 4] {
        let helm = cluster.helm(major);
        let upgrade = |more: &str| {
            helm.run(&format!("upgrade --install {TENANT} --post-renderer tenantgate {more}")).ok()
        };
        upgrade("");
        assert!(listeners(&cluster, "tenant-acme").is_empty());
        cluster.apply(&app);
        upgrade("");
        assert_eq!(listeners(&cluster, "tenant-acme"), ["app.acme.example.org"]);
        upgrade("--set lookup=false");
        assert!(listeners(&cluster, "tenant-acme").is_empty());

        let folder = Folder::new();
        let snapshot = folder.write("snapshot.yaml", cluster.tenantgate(&["snapshot"], "").ok());
        let chart = helm.run(&format!("template {TENANT}")).ok();
        assert!(
            cluster
                .tenantgate(&["render", "--state", &snapshot], &chart)
                .ok()
                .contains("hostname: app.acme.example.org")
        );
        upgrade(&format!("--set lookup=false --post-renderer-args=--state={snapshot}"));
        assert_eq!(listeners(&cluster, "tenant-acme"), ["app.acme.example.org"]);
        helm.run("uninstall acme -n tenant-acme").ok();
        cluster.kubectl("delete -f -", &app).ok();
    }
}

fn the_platform_chart_serves_a_plain_cluster(major: u8) {
    let cluster = Cluster::plain();
    let values = format!("-f {VALUES_FILE} -f fixtures/platform/chart-values.yaml");
    let upgrade = format!(
        "upgrade --install platform charts/platform -n cozy-system --create-namespace {values} --post-renderer tenantgate"
    );
    let helm = cluster.helm(major);
    helm.run(&upgrade).ok();
    let gateways: Vec<_> = cluster.list("gateways -A").iter().map(id).collect();
    assert_eq!(gateways, ["acme", "globex", "root"].map(|name| format!("Gateway tenant-{name}/cozystack")));
    assert_eq!(cluster.list("namespaces -l namespace.cozystack.io/gateway=tenant-acme").len(), 2);
    assert_eq!(
        cluster.list("clusterissuers")[0]["spec"]["acme"]["solvers"][0]["http01"]["gatewayHTTPRoute"]["parentRefs"]
            [0]["sectionName"],
        "http"
    );

    cluster.apply(&route("tenant-acme-shop/store", "tenant-acme", "shop.acme.example.org"));
    helm.run(&upgrade).ok();
    assert_eq!(listeners(&cluster, "tenant-acme"), ["shop.acme.example.org", "www.acme.example.org"]);
    let check: Vec<&str> = ["check", "--state", "-"].into_iter().chain(values.split(' ')).collect();
    assert_eq!(
        cluster.tenantgate(&check, &cluster.tenantgate(&["snapshot"], "").ok()).ok(),
        "0 errors, 0 warnings\n"
    );

    // A tenant that takes our label off its redirect does not stop the release.
    cluster
        .kubectl("label -n tenant-acme httproute cozystack-http-redirect cozystack.io/managed-by-", "")
        .ok();
    helm.run(&upgrade).ok();

    let only_root = format!("{upgrade} --set-json tenants=[{{\"name\":\"root\",\"gateway\":true}}]");
    helm.run(&only_root).fails(1, "route-detached");
    cluster.kubectl("delete -n tenant-acme-shop httproute store", "").ok();
    helm.run(&only_root).ok();
    assert_eq!(cluster.list("gateways -A").len(), 1);
    assert!(cluster.list("namespaces").iter().all(|namespace| namespace["status"]["phase"] == "Active"));
}

#[test]
fn the_platform_chart_loses_nothing_that_is_live() {
    for major in [3, 4] {
        let cluster = Cluster::plain();
        let (helm, folder) = (cluster.helm(major), Folder::new());
        let upgrade = |tenants: &str, more: &str| {
            let values = folder
                .write("values.yaml", format!("{VALUES}tenants: [{{name: root, gateway: true}}, {tenants}]"));
            helm.run(&format!(
                "upgrade --install platform charts/platform -f {values} --post-renderer tenantgate {more}"
            ))
        };
        let (acme, shop, beta) = (
            "{name: acme, gateway: true}",
            "{name: shop, parent: tenant-acme}",
            "{name: beta, gateway: true}",
        );
        let (all, wildcard) = (format!("{acme}, {shop}, {beta}"), format!("--set {}", MODES[2].1));
        assert!(upgrade(&all, &wildcard).ok().contains("tenant-root/wildcard-tls does not exist"));

        // Any text that the API server takes survives the lookup.
        let odd = "name: \"\\x7f\\u0085\\u2028\\uffff\\U0001F600'\\n---\\n{{\"";
        cluster.apply(
            &route("tenant-beta/odd, annotations: {tenantgate/allow: \"\\x7f\"}", "tenant-acme", "")
                .replace("name: cozystack", odd),
        );
        let theirs = tls_secret("tenant-beta/wildcard-tls").replace(KEY, "TUlORQ==");
        cluster.apply(&(tls_secret("tenant-root/wildcard-tls") + &theirs));
        let keys = || {
            let secrets = cluster.list("secrets -A --field-selector=metadata.name=wildcard-tls");
            secrets
                .iter()
                .map(|secret| format!("{} {}", id(secret), secret["data"]["tls.key"] == KEY))
                .collect::<Vec<_>>()
        };
        let expected = [("acme", true), ("beta", false), ("root", true)]
            .map(|(name, is_copy)| format!("Secret tenant-{name}/wildcard-tls {is_copy}"));
        for _ in 0..2 {
            upgrade(&all, &wildcard).ok();
            assert_eq!(keys(), expected);
        }
        upgrade(&format!("{shop}, {beta}"), &wildcard).fails(1, "error[apex-missing]");
        cluster.kubectl("delete secret -n tenant-root wildcard-tls", "").ok();
        upgrade(&all, &wildcard).fails(1, "would delete its copy in tenant-acme");
    }
}

#[test]
fn helm_3_installs_the_platform_chart() {
    the_platform_chart_serves_a_plain_cluster(3);
}

#[test]
fn helm_4_installs_the_platform_chart() {
    the_platform_chart_serves_a_plain_cluster(4);
}
