//! On random hand-written clusters, `check` has a finding for a hostname exactly where a request fails.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::Value as Json;

use super::random_cluster::{RandomCluster, Site};
use super::verdicts::{condition, expect_the_controller_to_agree, items, text};
use crate::cluster::within;
use crate::requests::{ANY_URL, Answer, Client};
use crate::stack::{CaIssuer, Dataplane, Stack, is_ready};
use crate::support::id;

/// How the findings and the requests compare.
#[derive(Debug, Default)]
struct Comparison {
    requests: usize,
    /// How many requests ended in each kind of failure.
    failures: BTreeMap<String, usize>,
    healthy_clusters: usize,
    /// How many findings of each code a request bears out.
    confirmed: BTreeMap<String, usize>,
    /// How many findings no request bears out, while the controller reports a broken reference there.
    confirmed_by_status: usize,
    /// Failed requests for whose name there is no finding.
    missed: Vec<(Site, Answer)>,
    /// Findings that no request bears out, by their code.
    unconfirmed: BTreeMap<String, Vec<String>>,
}

#[test]
fn envoy_gateway_fails_where_check_says_and_nowhere_else() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let comparison = compare(stack, 200, true);
        assert!(comparison.missed.is_empty() && comparison.unconfirmed.is_empty());
        expect_the_controller_to_agree(stack, &super::report(&stack.cluster, &["explain"]));
        assert_the_same_policies_fail(stack);
        assert!(comparison.healthy_clusters >= 80);
        let codes = [
            "backend-missing",
            "hostname-not-covered",
            "hostname-unpublished",
            "issuer-missing",
            "plaintext-route",
            "policy-target-missing",
            "redirect-loop",
            "ref-not-permitted",
            "route-not-accepted",
            "route-shadowed",
            "secret-missing",
        ];
        assert!(comparison.confirmed.keys().eq(codes), "each finding must come up");
    });
}

/// Traefik ranks rival routes in its own way, and answers with any certificate that it has for a name.
#[test]
fn traefik_differs_only_in_which_route_or_certificate_it_chooses() {
    Stack::run(Dataplane::Traefik, |stack| {
        let comparison = compare(stack, 80, false);
        let is_from_a_route =
            |answer: &Answer| matches!(answer, Answer::Route(_) | Answer::Redirect(_) | Answer::Status(500));
        assert!(comparison.missed.iter().all(|(_, answer)| is_from_a_route(answer)));
        let of_a_choice = ["hostname-not-covered", "plaintext-route", "redirect-loop", "route-shadowed"];
        assert!(comparison.unconfirmed.keys().all(|code| of_a_choice.contains(&code.as_str())));
        let differences = comparison.missed.len() + comparison.unconfirmed.values().flatten().count();
        assert!(differences * 5 < comparison.confirmed.values().sum(), "most findings must hold there too");
    });
}

fn assert_the_same_policies_fail(stack: &Stack) {
    let findings = super::findings(&stack.cluster);
    for policy in stack.cluster.list("securitypolicies -A") {
        let is_accepted = condition(&policy["status"]["ancestors"][0], "Accepted")["status"] == "True";
        let has_finding = findings.iter().any(|finding| text(&finding["message"]).starts_with(&id(&policy)));
        assert_ne!(is_accepted, has_finding, "{policy}");
    }
}

fn compare(stack: &Stack, count: u16, is_envoy_gateway: bool) -> Comparison {
    let clusters =
        Vec::from_iter((0..count).map(|seed| RandomCluster::new(seed, &stack.authority, is_envoy_gateway)));
    install(stack, &clusters);
    let (findings, mut comparison) = (super::findings(&stack.cluster), Comparison::default());
    let faulty = with_unresolved_references(stack);
    let mut attributed = 0;
    for cluster in &clusters {
        let is_its =
            |finding: &&Json| cluster.namespaces().iter().any(|namespace| finding["tenant"] == **namespace);
        let its_findings = Vec::from_iter(findings.iter().filter(is_its));
        attributed += its_findings.len();
        comparison.add(stack, cluster, &its_findings, &faulty);
    }
    println!("{comparison:#?}");
    assert_eq!(attributed, findings.len(), "some finding is about no cluster: {findings:#?}");
    comparison
}

fn install(stack: &Stack, clusters: &[RandomCluster]) {
    CaIssuer::paused(stack).resume();
    let namespaces = Vec::from_iter(clusters.iter().flat_map(RandomCluster::namespaces));
    stack.cluster.add_namespaces(&Vec::from_iter(namespaces.iter().map(String::as_str)));
    let create = |part: fn(&RandomCluster) -> &str| {
        stack.cluster.kubectl("create -f -", &String::from_iter(clusters.iter().map(part))).ok()
    };
    create(|cluster| &cluster.supplies);
    create(|cluster| &cluster.routing);
    within(Duration::from_secs(600), Duration::from_secs(5), || {
        let issued = BTreeSet::from_iter(
            stack.cluster.list("certificates -A").iter().filter(|one| is_ready(one)).map(id),
        );
        if let Some(waiting) =
            clusters.iter().flat_map(|cluster| &cluster.issuable).find(|id| !issued.contains(*id))
        {
            return Err(format!("{waiting} is not issued"));
        }
        // The probe has one too.
        let has_endpoints = stack.cluster.list("endpointslices -A").len() > namespaces.len();
        has_endpoints.then_some(()).ok_or("a Service has no endpoint".into())
    });
    stack.settle();
}

/// The namespaces in which the controller itself says that a listener or a route refers to something in vain.
fn with_unresolved_references(stack: &Stack) -> BTreeSet<String> {
    let is_unresolved = |object: &&Json| {
        let parts = [items(&object["status"]["listeners"]), items(&object["status"]["parents"])].concat();
        let mut conditions = parts.iter().flat_map(|part| items(&part["conditions"]));
        conditions.any(|condition| condition["type"] == "ResolvedRefs" && condition["status"] == "False")
    };
    let objects = stack.cluster.list("gateways,listenersets,httproutes -A");
    objects
        .iter()
        .filter(is_unresolved)
        .map(|object| object["metadata"]["namespace"].as_str().unwrap().into())
        .collect()
}

/// Where a browser ends up. A redirect means that it gave up. For a wildcard it asks for a name that no route lists.
fn browse(client: &Client, scheme: &str, hostname: &str, path: &str) -> Answer {
    let mut answer = Answer::Redirect(format!("{scheme}://{}{path}", hostname.replace('*', "any")));
    for _ in 0..6 {
        let Answer::Redirect(url) = &answer else { break };
        answer = client.get(url);
    }
    answer
}

fn kind_of_failure(answer: &Answer) -> String {
    match answer {
        Answer::Route(_) => "another route answers".into(),
        Answer::Redirect(_) => "loop".into(),
        Answer::Status(status) => status.to_string(),
        Answer::NoVerifiedConnection => "TLS error".into(),
    }
}

fn hostnames(finding: &Json) -> Vec<&str> {
    finding["hostnames"].as_array().into_iter().flatten().filter_map(Json::as_str).collect()
}

fn request(stack: &Stack, site: &Site) -> Answer {
    match (&site.hostname, site.port) {
        (Some(hostname), 443) => browse(&stack.client, "https", hostname, site.path),
        (Some(hostname), port) => browse(&stack.client_at(port), "https", hostname, site.path),
        (None, port) => stack.client_at(port).get(ANY_URL),
    }
}

/// Whether the finding names the site's hostname, or what the site depends on.
fn concerns(finding: &Json, site: &Site) -> bool {
    site.hostname.as_ref().is_some_and(|name| hostnames(finding).contains(&name.as_str()))
        || site.depends_on.as_ref().is_some_and(|id| text(&finding["message"]).contains(id))
}

impl Comparison {
    fn add(&mut self, stack: &Stack, cluster: &RandomCluster, findings: &[&Json], faulty: &BTreeSet<String>) {
        let failing = self.send_requests(stack, cluster, findings);
        self.healthy_clusters += usize::from(failing.is_empty() && findings.is_empty());
        for finding in findings {
            let (code, message) = (finding["code"].as_str().unwrap(), finding["message"].as_str().unwrap());
            let is_confirmed = if code == "plaintext-route" {
                let url = message.split(' ').find(|word| word.starts_with("http://")).unwrap();
                !matches!(stack.client.get(&url.replace('*', "any")), Answer::Redirect(to) if to.starts_with("https:"))
            } else {
                failing.iter().any(|site| concerns(finding, site))
            };
            // A broken listener can have no route, or routes that a wildcard listener serves in its place.
            // A route with a broken backend can be one that gets no request anyway.
            let is_of_a_reference =
                ["ref-not-permitted", "backend-missing", "secret-missing", "issuer-missing"].contains(&code);
            let may_harm_nothing = hostnames(finding).iter().all(|name| name.starts_with("shop."));
            let is_in_status = is_of_a_reference
                && may_harm_nothing
                && cluster.namespaces().iter().any(|namespace| faulty.contains(namespace));
            if is_confirmed {
                *self.confirmed.entry(code.into()).or_default() += 1;
            } else if is_in_status {
                self.confirmed_by_status += 1;
            } else {
                self.unconfirmed.entry(code.into()).or_default().push(message.into());
            }
        }
    }

    /// Returns the sites for which a request fails.
    fn send_requests(&mut self, stack: &Stack, cluster: &RandomCluster, findings: &[&Json]) -> Vec<Site> {
        let mut failed = Vec::new();
        for site in &cluster.sites {
            let answer = request(stack, site);
            if answer != site.expected {
                failed.push((site.clone(), answer, true));
            }
        }
        // A listener's own name may have no route, and then 404 is the right answer.
        let has_no_route =
            |name: &&String| cluster.sites.iter().all(|site| site.hostname.as_ref() != Some(name));
        for name in cluster.listener_names.iter().filter(has_no_route) {
            let site = Site::new("", name, "/");
            let answer = request(stack, &site);
            if matches!(answer, Answer::Redirect(_) | Answer::NoVerifiedConnection) {
                failed.push((site, answer, false));
            }
        }
        self.requests += cluster.sites.len() + cluster.listener_names.iter().filter(has_no_route).count();
        for (site, answer, has_route) in &failed {
            *self.failures.entry(kind_of_failure(answer)).or_default() += 1;
            // A finding names only the hostnames that some route gets.
            if !findings.iter().any(|finding| !has_route || concerns(finding, site)) {
                self.missed.push((site.clone(), answer.clone()));
                println!("no finding for {site:?} in\n{}{findings:#?}", cluster.routing);
            }
        }
        failed.into_iter().map(|(site, ..)| site).collect()
    }
}
