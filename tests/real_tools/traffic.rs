//! Requests through Traefik, after a real `helm install` of the platform chart.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::cluster::Cluster;
use crate::requests::{Answer, STANDARD_PORTS};
use crate::support::build::*;
use crate::support::{Folder, objects};
use crate::traefik::{Traefik, backend, rules, served_route};

/// tenant-acme owns a Gateway, which tenant-acme-shop and tenant-acme-blog inherit.
pub const PLATFORM: &str = "
gateway: {className: traefik, edgeTerminatedClasses: [edge-tunnel], attachedNamespaces: []}
publishing: {host: example.org}
tenants:
- {name: acme, gateway: true, tlsPassthroughServices: [db]}
- {name: shop, parent: tenant-acme}
- {name: blog, parent: tenant-acme}
";

pub const GATEWAY: &str = "name: cozystack, namespace: tenant-acme";

/// Installs or upgrades [`PLATFORM`] with more arguments.
pub fn install(cluster: &Cluster, major: u8, more: &str) {
    let folder = Folder::new();
    let values = folder.write("values.yaml", PLATFORM);
    let arguments =
        format!("upgrade --install platform charts/platform -f {values} --post-renderer tenantgate {more}");
    cluster.helm(major).run(&arguments).ok();
}

/// The `--set` for a test that visits each mode, and is not about the moves between them. With it a
/// move takes one upgrade, and may take a name from a route.
pub const UNPROTECTED: &str = "protectLiveRoutes=false";

/// The names that the operator's own wildcard certificate needs for [`PLATFORM`].
pub const WILDCARD_NAMES: [&str; 4] =
    ["acme.example.org", "*.acme.example.org", "*.shop.acme.example.org", "*.blog.acme.example.org"];

/// Fills every Secret that a listener of [`PLATFORM`] may refer to.
fn issue_all(traefik: &Traefik) {
    traefik.issue_certificates();
    traefik.write_secret("tenant-acme/wildcard-tls", &WILDCARD_NAMES);
}

fn serves_every_mode(major: u8) {
    let cluster = Cluster::plain();
    let traefik = Traefik::start(&cluster, STANDARD_PORTS);
    install(&cluster, major, "");
    let _database = traefik.start_tls_backend("db.acme.example.org");
    let passthrough = format!(
        "spec: {{parentRefs: [{{{GATEWAY}}}], hostnames: [db.acme.example.org], rules: [{{backendRefs: {}}}]}}",
        backend("tls")
    );
    cluster.apply(&object(GATEWAY_API, "TLSRoute", "tenant-acme/db", &passthrough));
    let sites = [
        ("tenant-acme/www", "www.acme.example.org"),
        ("tenant-acme-shop/store", "shop.acme.example.org"),
        ("tenant-acme-shop/api", "api.shop.acme.example.org"),
    ];
    for (mode, set) in MODES {
        let pin = if mode == "edge" { "" } else { ", port: 443" };
        for (id, hostname) in sites {
            cluster.apply(&served_route(id, &format!("{GATEWAY}{pin}"), hostname, "/"));
        }
        install(&cluster, major, &format!("--set {set},{UNPROTECTED}"));
        issue_all(&traefik);
        traefik.settle();
        for (id, hostname) in sites {
            let (http, https) = (format!("http://{hostname}/a"), format!("https://{hostname}/a"));
            if mode == "edge" {
                traefik.expect(&http, Answer::route(id));
                traefik.expect(&https, Answer::NoVerifiedConnection);
            } else {
                traefik.expect(&https, Answer::route(id));
                traefik.expect(&http, Answer::Redirect(https));
            }
        }
        // Only `openssl s_server` answers 200 without naming a route.
        let database = if mode == "edge" { Answer::NoVerifiedConnection } else { Answer::Status(200) };
        traefik.expect("https://db.acme.example.org/", database);
    }
}

#[test]
fn helm_3_serves_every_mode() {
    serves_every_mode(3);
}

#[test]
fn helm_4_serves_every_mode() {
    serves_every_mode(4);
}

#[test]
fn a_challenge_is_answered_before_its_secret_exists() {
    let cluster = Cluster::plain();
    let traefik = Traefik::start(&cluster, STANDARD_PORTS);
    install(&cluster, 3, "--set tenants[0].hostnames={www.acme.example.org}");
    // cert-manager makes this route beside the Certificate, with the parents of the Issuer's solver.
    let solver = &cluster.list("issuers -n tenant-acme")[0]["spec"]["acme"]["solvers"][0];
    let path = "/.well-known/acme-challenge/token";
    let mut spec = json!({
        "parentRefs": solver["http01"]["gatewayHTTPRoute"]["parentRefs"],
        "hostnames": cluster.list("certificates -n tenant-acme")[0]["spec"]["dnsNames"],
        "rules": rules("tenant-acme/solver", path),
    });
    spec["rules"][0]["matches"][0]["path"]["type"] = "Exact".into();
    cluster.apply(&object(GATEWAY_API, "HTTPRoute", "tenant-acme/solver", &format!("spec: {spec}")));
    assert!(cluster.list("secrets -n tenant-acme").is_empty());
    traefik.expect(&format!("http://www.acme.example.org{path}"), Answer::route("tenant-acme/solver"));
    traefik.expect("http://www.acme.example.org/", Answer::Redirect("https://www.acme.example.org/".into()));
}

fn random_route(random: &mut Rng, number: usize) -> String {
    let mut pick = |choices: &[&'static str]| choices[random.usize(..choices.len())];
    let namespace = pick(&["tenant-acme", "tenant-acme", "tenant-acme-shop", "tenant-acme-shop", "default"]);
    let pin = pick(&[
        "",
        "",
        "",
        "",
        ", port: 443",
        ", port: 80",
        ", port: 8080",
        ", sectionName: http",
        ", sectionName: https",
        ", sectionName: edge",
        ", sectionName: tls-db",
        ", sectionName: https, port: 80",
    ]);
    let hostnames = [
        "acme.example.org",
        "www.acme.example.org",
        "a.b.acme.example.org",
        "'*.acme.example.org'",
        "db.acme.example.org",
        "shop.acme.example.org",
        "a.shop.acme.example.org",
        "'*.example.org'",
        "other.example",
        "other.example, www.acme.example.org",
        "",
    ];
    let (id, parent) = (format!("{namespace}/r{number}"), format!("{GATEWAY}{pin}"));
    if pick(&["HTTPRoute", "HTTPRoute", "HTTPRoute", "TLSRoute"]) == "HTTPRoute" {
        return served_route(&id, &parent, pick(&hostnames), "/");
    }
    // A TLSRoute must have a hostname.
    let hostnames = pick(&hostnames[..hostnames.len() - 1]);
    let spec = format!(
        "spec: {{parentRefs: [{{{parent}}}], hostnames: [{hostnames}], rules: [{{backendRefs: {}}}]}}",
        backend("tls")
    );
    object(GATEWAY_API, "TLSRoute", &id, &spec)
}

#[test]
fn explain_predicts_which_routes_traefik_accepts() {
    let cluster = Cluster::plain();
    let traefik = Traefik::start(&cluster, STANDARD_PORTS);
    let folder = Folder::new();
    let values = folder.write("values.yaml", PLATFORM);
    install(&cluster, 4, "");
    let mut random = Rng::with_seed(1);
    let mut seen: BTreeMap<(String, String), usize> = BTreeMap::new();
    for (mode, set) in MODES {
        let routes: String = (0..40).map(|number| random_route(&mut random, number)).collect();
        // Traefik sees the routes only once their listeners are there, so no verdict is an older one.
        let state = folder.write("routes.yaml", &routes);
        install(&cluster, 4, &format!("--set {set},{UNPROTECTED} --post-renderer-args=--state={state}"));
        issue_all(&traefik);
        traefik.settle();
        cluster.kubectl("create -f -", &routes).ok();
        let actual: BTreeMap<String, String> = traefik.verdicts("httproutes,tlsroutes").into_iter().collect();
        let snapshot = cluster.tenantgate(&["snapshot"], "").ok();
        let explain =
            ["explain", "-f", &values, "--set", set, "--state", "-", "--tenant", "tenant-acme", "-o", "json"];
        let rows = objects(&cluster.tenantgate(&explain, &snapshot).stdout)[0]["routes"].take();
        assert_eq!(rows.as_array().unwrap().len(), 40);
        for row in rows.as_array().unwrap() {
            let text = |key: &str| row[key].as_str().unwrap();
            let theirs = &actual[&format!("{} {}/{}", text("kind"), text("namespace"), text("name"))];
            assert_eq!(row["accepted"], Json::from(theirs == "Accepted"), "{mode}: {row} is {theirs}");
            *seen.entry((text("reason").into(), theirs.clone())).or_default() += 1;
        }
        cluster.kubectl("delete --wait=false -f -", &routes).ok();
    }
    let (same, different): (Vec<_>, Vec<_>) =
        seen.keys().map(|(ours, theirs)| (ours.as_str(), theirs.as_str())).partition(|(a, b)| a == b);
    assert_eq!(same.len(), 4, "each reason must occur: {seen:#?}");
    // Where one listener admits the route and another does not, the specification asks
    // about the hostname. Traefik reports the listener that does not.
    assert_eq!(different, [("NoMatchingListenerHostname", "NotAllowedByListeners")]);
}
