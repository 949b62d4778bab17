//! cert-manager gets real certificates for what we write, and the sites then answer over verified HTTPS.

use serde_json::Value as Json;

use crate::applications::{Platform, SITES as APPLICATIONS};
use crate::cluster::{Cluster, eventually};
use crate::requests::Answer;
use crate::stack::{CLASS, Dataplane, Stack, echo_route, on_both_dataplanes};
use crate::support::build::FIT;
use crate::support::id;
use crate::traffic::{GATEWAY, install};

/// The strictest settings. cert-manager's challenges have to get past both.
pub const GUARDED: &str = "tenantgate.isolation=true,admissionPolicy=Deny";

/// Leaves [`Platform`] with one Gateway, since one Envoy cannot serve the `http` listeners of two.
pub const ONE_GATEWAY: &str = "tenantgate.tenants.team-web.gateway=false";

/// Each route with its hostname: the Gateway's bare apex, a name below it, and an inheriting tenant's name.
const SITES: [(&str, &str); 3] = [
    ("tenant-acme/home", "acme.example.org"),
    ("tenant-acme/www", "www.acme.example.org"),
    ("tenant-acme-shop/api", "api.shop.acme.example.org"),
];

fn add_sites(cluster: &Cluster) {
    let parent = format!("{GATEWAY}, port: 443");
    cluster.apply(&SITES.map(|(id, hostname)| echo_route(id, &parent, hostname, "/")).concat());
}

#[track_caller]
fn expect_sites(stack: &Stack) {
    for (id, hostname) in SITES {
        let https = format!("https://{hostname}/");
        stack.client.expect(&https, Answer::route(id));
        stack.client.expect(&format!("http://{hostname}/"), Answer::Redirect(https));
    }
}

/// Waits until the admission policy denies `namespace` a route for a name that is not its own.
#[track_caller]
pub fn expect_policy(cluster: &Cluster, namespace: &str) {
    let route = echo_route(&format!("{namespace}/thief"), "name: any", "stolen.example", "/");
    eventually(|| {
        let outcome = cluster.kubectl("apply --dry-run=server -f -", &route);
        let is_denied =
            outcome.status != 0 && outcome.stderr.contains("ValidatingAdmissionPolicy 'tenantgate");
        is_denied.then_some(()).ok_or(format!("the policy does not deny the route: {outcome:?}"))
    });
}

/// Each object whose change could start an order, with the two fields that would show a change.
fn versions(cluster: &Cluster) -> Vec<(String, Json, Json)> {
    let version = |object: &Json| {
        (id(object), object["metadata"]["uid"].clone(), object["metadata"]["generation"].clone())
    };
    cluster.list("issuers,certificates,certificaterequests -A").iter().map(version).collect()
}

on_both_dataplanes!(our_own_issuer_orders_by_http01_and_only_when_needed);
fn our_own_issuer_orders_by_http01_and_only_when_needed(stack: &Stack) {
    let (cluster, settings) = (&stack.cluster, format!("--set gateway.className={CLASS},{GUARDED}"));
    install(cluster, 4, &settings);
    expect_policy(cluster, "tenant-acme");
    add_sites(cluster);
    install(cluster, 4, &settings);
    stack.wait_for_certificates();
    expect_sites(stack);
    assert_eq!(stack.pebble.issued(), SITES.len());

    // An upgrade with no change orders nothing, and loses no request.
    let before = versions(cluster);
    let urls = SITES.map(|(id, hostname)| (format!("https://{hostname}/"), id));
    let sites = urls.each_ref().map(|(url, id)| (url.as_str(), Answer::route(id)));
    let report = stack.requests_during(&sites, || install(cluster, 4, &settings));
    assert_eq!(report.failed(), 0, "{report}");
    assert_eq!(versions(cluster), before);

    // A deleted Secret is issued again. An order that the upgrade had started would be done by then too.
    let secret = cluster.list("certificates -n tenant-acme")[0]["spec"]["secretName"].clone();
    cluster.kubectl(&format!("delete secret -n tenant-acme {}", secret.as_str().unwrap()), "").ok();
    eventually(|| {
        (stack.pebble.issued() > SITES.len()).then_some(()).ok_or("nothing is issued again".into())
    });
    stack.wait_for_certificates();
    stack.settle();
    expect_sites(stack);
    assert_eq!(stack.pebble.issued(), SITES.len() + 1);
}

on_both_dataplanes!(a_shared_cluster_issuer_orders_by_http01);
fn a_shared_cluster_issuer_orders_by_http01(stack: &Stack) {
    let (platform, issuer) =
        (Platform::new(&stack.cluster, 3), stack.pebble.add_cluster_issuer(&stack.cluster));
    let settings = format!("gateway.className={CLASS},{issuer},{ONE_GATEWAY},{FIT},{GUARDED}");
    platform.configure(&settings);
    expect_policy(&stack.cluster, "team-pay");
    APPLICATIONS.iter().for_each(|(namespace, hostname)| platform.install(namespace, "app", hostname));
    platform.configure(&settings);
    stack.wait_for_certificates();
    for (namespace, hostname) in APPLICATIONS {
        stack
            .client
            .expect(&format!("https://{hostname}/headers"), Answer::route(&format!("{namespace}/app")));
    }
    assert_eq!(stack.pebble.issued(), APPLICATIONS.len());
    assert!(stack.cluster.list("issuers -A").is_empty());
}

/// This takes over two minutes, and no challenge goes through the proxy, so one dataplane is enough.
#[test]
fn our_own_issuer_orders_a_wildcard_by_dns01() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, settings) = (&stack.cluster, format!("--set gateway.className={CLASS},{GUARDED}"));
        install(cluster, 3, &settings);
        let provider = stack.dns.allow_updates(cluster, "tenant-acme");
        install(cluster, 3, &format!("{settings},publishing.certificates.solver=dns01,{provider}"));
        add_sites(cluster);
        stack.wait_for_certificates();
        expect_sites(stack);
        assert_eq!(stack.pebble.issued(), 1);
    });
}
