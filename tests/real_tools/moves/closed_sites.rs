//! A site that a SecurityPolicy closes stays closed all through each move.

use serde_json::{Value as Json, json};

use super::deploy::{Chart, RenderedFolder, Upgrade};
use super::sites::{DNS01, EXISTING_SECRET, HTTP01, Mode, Sites, site_route, with_slow_issuer};
use crate::cluster::Cluster;
use crate::requests::Answer;
use crate::stack::{Dataplane, Stack};
use crate::support::build::object;
use crate::support::{each, objects};

/// The bare apex has a listener of its own in every mode. The other name goes onto a wildcard listener.
const CLOSED: [&str; 2] = ["https://acme.example.org/", "https://admin.acme.example.org/"];

#[test]
fn with_the_platform_chart() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (sites, chart) = (with_closed_sites(stack), Chart::platform(&stack.cluster, 4));
        let [http01, dns01, existing_secret] =
            [HTTP01, DNS01, EXISTING_SECRET].map(|mode| sites.mode(&chart, &with_slow_issuer(mode)));
        sites.start_in(&chart, &http01);
        close_by_listener(&stack.cluster);

        move_as_advised(&sites, &chart, &dns01, &["Gateway", "HTTPRoute"]);
        // These two modes have the same listeners.
        move_as_advised(&sites, &chart, &existing_secret, &[]);
        remove_targets_that_are_gone(&stack.cluster);
        move_as_advised(&sites, &chart, &http01, &["Gateway"]);
    });
}

#[test]
fn with_a_rendered_folder() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (sites, folder) = (with_closed_sites(stack), RenderedFolder::new(&stack.cluster));
        let [http01, existing_secret] =
            [HTTP01, EXISTING_SECRET].map(|mode| sites.mode(&folder, &with_slow_issuer(mode)));
        sites.start_in(&folder, &http01);
        close_by_listener(&stack.cluster);
        move_as_advised(&sites, &folder, &existing_secret, &["Gateway", "HTTPRoute"]);
    });
}

fn with_closed_sites(stack: &Stack) -> Sites<'_> {
    let mut sites = Sites::new(stack);
    stack.cluster.apply(&site_route("tenant-acme/admin", CLOSED[1]));
    sites.answers.retain(|(url, _)| !CLOSED.contains(url));
    sites.answers.extend(CLOSED.map(|url| (url, Answer::Status(403))));
    sites
}

/// `advised` holds the kinds that the refusal of the second step must tell us to add to the policy.
fn move_as_advised(sites: &Sites, tool: &impl Upgrade, mode: &Mode, advised: &[&str]) {
    let cluster = &sites.stack.cluster;
    sites.stay_up_during(&mode.set, || {
        tool.deploy(&mode.set);
        assert!(!sites.waiting_for().is_empty(), "{}", mode.set);
        if !sites.certificates_not_issued().is_empty() {
            sites.issue();
        }
        sites.stack.settle();
        if !advised.is_empty() {
            let added = Json::from_iter(tool.refusal(&mode.set).iter().map(advised_target));
            assert_eq!(each(&added, "kind"), advised);
            write_policy(cluster, [targets(cluster), added.as_array().unwrap().clone()].concat());
            sites.stack.settle();
        }
        sites.finish_move(tool, mode);
    });
}

/// The entry for `targetRefs` that the finding prints.
fn advised_target(finding: &Json) -> Json {
    assert_eq!(finding["code"], "policy-detached", "{finding:#}");
    let help = finding["help"].as_str().unwrap();
    objects(help.split('`').nth(1).expect(help)).remove(0)
}

fn listeners(cluster: &Cluster) -> Vec<Json> {
    cluster.list("gateways -n tenant-acme")[0]["spec"]["listeners"].as_array().unwrap().clone()
}

fn close_by_listener(cluster: &Cluster) {
    let is_closed = |listener: &Json| {
        CLOSED.contains(&&*format!("https://{}/", listener["hostname"].as_str().unwrap_or("")))
    };
    let target = |listener: Json| json!({ "group": "gateway.networking.k8s.io", "kind": "Gateway", "name": "cozystack", "sectionName": listener["name"] });
    write_policy(cluster, listeners(cluster).into_iter().filter(is_closed).map(target).collect());
}

fn remove_targets_that_are_gone(cluster: &Cluster) {
    let (listeners, mut targets) = (listeners(cluster), targets(cluster));
    targets.retain(|target| {
        target["kind"] != "Gateway" || listeners.iter().any(|one| one["name"] == target["sectionName"])
    });
    write_policy(cluster, targets);
}

fn targets(cluster: &Cluster) -> Vec<Json> {
    cluster.list("securitypolicies -n tenant-acme")[0]["spec"]["targetRefs"].as_array().unwrap().clone()
}

/// It admits only addresses that the test's client does not have.
fn write_policy(cluster: &Cluster, targets: Vec<Json>) {
    let office = json!({ "action": "Allow", "principal": { "clientCIDRs": ["203.0.113.0/24"] } });
    let spec =
        json!({ "targetRefs": targets, "authorization": { "defaultAction": "Deny", "rules": [office] } });
    let id = "tenant-acme/office-only";
    cluster.apply(&object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", id, &format!("spec: {spec}")));
}
