//! Following a request to its end. Each finding has a case that raises it, near misses that do not, and
//! the repair that its help advises.

mod backends;
mod certificates;
mod challenges;
mod controllers;
mod issuers;
mod listeners;
mod ports;
mod redirects;
mod references;
mod renewal;
mod reports;
mod rivals;
mod sites;
mod slips;

use tenantgate::{Finding, Job};

use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};
use crate::{findings, source};

/// A hand-written cluster on which every request succeeds.
const HEALTHY: &str = "\
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: front, namespace: net}
spec:
  gatewayClassName: envoy
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: https, port: 443, protocol: HTTPS, allowedRoutes: {namespaces: {from: All}}, hostname: '*.corp.example', tls: {certificateRefs: [{name: star-tls}]}}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata: {name: acme}
spec: {acme: {server: ca.example, solvers: [{dns01: {rfc2136: {}}}]}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: star, namespace: net}
spec: {secretName: star-tls, dnsNames: ['*.corp.example'], issuerRef: {name: acme, kind: ClusterIssuer}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: to-https, namespace: net}
spec:
  parentRefs: [{name: front, sectionName: http}]
  rules: [{filters: [{type: RequestRedirect, requestRedirect: {scheme: https}}]}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop, namespace: shop}
spec:
  parentRefs: [{name: front, namespace: net, sectionName: https}]
  hostnames: [shop.corp.example]
  rules: [{backendRefs: [{name: shop, port: 80}]}]
---
apiVersion: v1
kind: Service
metadata: {name: shop, namespace: shop}
spec: {ports: [{port: 80, targetPort: 8080}]}
";

/// What a snapshot starts with. After it, whatever is not there does not exist.
const ALL_LISTED: &str = "\
apiVersion: tenantgate/v1alpha1
kind: Snapshot
metadata: {name: cluster}
spec: {listed: [Service, Secret, Issuer, ClusterIssuer, Certificate, ReferenceGrant]}
";

const SHOP: [&str; 1] = ["shop.corp.example"];

/// `text` with its one `old` replaced.
#[track_caller]
fn edit(text: &str, old: &str, new: &str) -> String {
    assert_eq!(text.matches(old).count(), 1, "{old} must be there once");
    text.replace(old, new)
}

/// `text` without its objects of this kind.
#[track_caller]
fn without(text: &str, kind: &str) -> String {
    let is_kept = |document: &&str| !document.contains(&format!("\nkind: {kind}\n"));
    assert!(!text.split("---\n").all(|document| is_kept(&document)));
    text.split("---\n").filter(is_kept).collect::<Vec<_>>().join("---\n")
}

/// Manifests alone, with no values.
fn repository(input: &str) -> Job {
    Job::new().input(source("input.yaml", input))
}

/// The manifests, over the snapshot of an empty cluster.
fn with_snapshot(input: &str) -> Job {
    repository(input).state(source("state.yaml", ALL_LISTED))
}

/// The manifests on a platform whose only Gateway is `team-pay/web`.
fn platform(input: &str) -> Job {
    crate::own_job(input).set("tenantgate.tenants.team-web.gateway=false")
}

/// A route of the Gateway in [`HEALTHY`]. `pin` is the rest of its parentRef.
fn front_route(id: &str, pin: &str, hostnames: &str, rules: &str) -> String {
    let parent = format!("{{name: front, namespace: net, {pin}}}");
    object(
        GATEWAY_API,
        "HTTPRoute",
        id,
        &format!("spec: {{parentRefs: [{parent}], hostnames: [{hostnames}], rules: [{rules}]}}"),
    )
}

fn certificate(id: &str, secret: &str, names: &str) -> String {
    let spec = format!(
        "spec: {{secretName: {secret}, dnsNames: [{names}], issuerRef: {{name: acme, kind: ClusterIssuer}}}}"
    );
    object(CERT_MANAGER, "Certificate", id, &spec)
}

/// The job's only finding, which must have this code and name these hostnames.
#[track_caller]
fn only(job: &Job, code: &str, hostnames: &[&str]) -> Finding {
    let mut found = findings(job);
    assert_eq!(found.iter().map(|finding| finding.code.name()).collect::<Vec<_>>(), [code], "{found:#?}");
    assert_eq!(found[0].hostnames, hostnames, "{}", found[0]);
    found.remove(0)
}

#[track_caller]
fn assert_clean(job: &Job) {
    let found = findings(job);
    assert!(found.is_empty(), "{}", found.iter().map(Finding::to_string).collect::<Vec<_>>().join("\n"));
}

/// What the finding's help has between backticks, which is text to put into a manifest.
fn advised(finding: &Finding) -> Vec<&str> {
    finding.help.split('`').skip(1).step_by(2).collect()
}

/// The line of `input` that the finding points at.
fn line_of<'a>(input: &'a str, finding: &Finding) -> &'a str {
    input.lines().nth(finding.line.unwrap() - 1).unwrap()
}

#[test]
fn the_healthy_cluster_has_no_finding() {
    assert_clean(&repository(HEALTHY));
    assert_clean(&with_snapshot(HEALTHY));
}

#[test]
fn a_gateway_that_is_not_in_the_input_is_reported_only_if_its_name_looks_like_a_mistake() {
    let naming = |parent: &str| edit(HEALTHY, "name: front, namespace: net, sectionName: https", parent);
    for parent in ["name: front", "name: fronr, namespace: net"] {
        let finding = only(&repository(&naming(parent)), "route-not-accepted", &["shop.corp.example"]);
        assert!(finding.help.starts_with("did you mean net/front?"), "{finding}");
    }
    assert_clean(&repository(&naming("name: elsewhere, namespace: net")));
    assert_clean(&repository(&naming("name: internal, namespace: net").replace("front", "external")));
}

#[test]
fn a_route_that_no_listener_admits_is_pointed_at_allowed_routes() {
    let closed = edit(HEALTHY, "allowedRoutes: {namespaces: {from: All}}, hostname", "hostname");
    let finding = only(&repository(&closed), "route-not-accepted", &["shop.corp.example"]);
    assert!(finding.help.contains("allowedRoutes") && !finding.help.contains("labels"), "{finding}");
}

#[test]
fn findings_are_equal_if_their_public_fields_are() {
    let broken = edit(HEALTHY, "[shop.corp.example]", "[shop.other.example]");
    let found = findings(&repository(&broken));
    assert_eq!(found, findings(&repository(&edit(&broken, "other.example]", "other.example] # new"))));
    assert_ne!(found, findings(&repository(&format!("# one line further down\n{broken}"))));
}

#[test]
fn each_example_in_the_manual_raises_its_finding_until_it_is_repaired() {
    let rules = crate::support::objects(&crate::tenantgate(&["rules", "-o", "json"], "").ok()).remove(0);
    let with_example = |rule: &serde_json::Value| {
        Some((rule["code"].as_str()?.to_owned(), rule["example"].as_str()?.to_owned()))
    };
    let examples = Vec::from_iter(rules["rules"].as_array().unwrap().iter().filter_map(with_example));
    assert_eq!(examples.len(), 14);
    for (code, diff) in examples {
        let side = |left_out: char| {
            let lines = diff.lines().filter(|line| !line.starts_with(left_out));
            let job = repository(&String::from_iter(lines.map(|line| format!("{}\n", &line[1..]))));
            let only_secrets = edit(ALL_LISTED, "Service, Secret, Issuer, ClusterIssuer", "Secret");
            if diff.contains("snapshot") { job.state(source("state.yaml", &only_secrets)) } else { job }
        };
        assert_eq!(crate::codes(&findings(&side('+'))), [code]);
        assert_clean(&side('-'));
    }
}
