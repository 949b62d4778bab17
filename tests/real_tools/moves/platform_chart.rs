//! Moves between the modes with `helm upgrade` of the platform chart.

use serde_json::{Value as Json, json};

use super::deploy::{Chart, Deploy};
use super::sites::{DNS01, EXISTING_SECRET, HTTP01, Mode, Sites, site_route, with_slow_issuer};
use crate::cluster::{Cluster, eventually};
use crate::issuing::GUARDED;
use crate::requests::Answer;
use crate::stack::{Dataplane, Stack, UNRESOLVED_NAME};
use crate::support::{each, id};
use crate::traffic::WILDCARD_NAMES;

#[test]
fn no_move_loses_a_request_on_envoy_gateway_under_helm_3() {
    Stack::run(Dataplane::EnvoyGateway, |stack| make_every_move(stack, 3));
}

#[test]
fn no_move_loses_a_request_on_traefik_under_helm_4() {
    Stack::run(Dataplane::Traefik, |stack| make_every_move(stack, 4));
}

fn make_every_move(stack: &Stack, major: u8) {
    let (sites, chart) = (Sites::new(stack), Chart::platform(&stack.cluster, major));
    let [http01, dns01, existing_secret] =
        [HTTP01, DNS01, EXISTING_SECRET].map(|mode| sites.mode(&chart, &with_slow_issuer(mode)));
    let own_issuer = sites.mode(&chart, HTTP01);

    sites.start_in(&chart, &existing_secret);
    sites.move_to(&chart, &http01);
    move_as_the_warning_says(&sites, &chart, &dns01);
    move_to_a_secret_that_comes_late(&sites, &chart, &existing_secret);
    sites.move_to(&chart, &dns01);
    sites.move_to(&chart, &http01);
    move_to_a_secret(&sites, &chart, &existing_secret);

    move_to_acme_with_one_order_that_fails(&sites, &chart, &own_issuer);
}

/// Runs the very `kubectl wait` that `move-waits` prints.
fn move_as_the_warning_says(sites: &Sites, chart: &Chart, mode: &Mode) {
    sites.stay_up_during(&mode.set, || {
        sites.begin_move(chart, mode);
        let findings = chart.findings();
        let warning = findings.iter().find(|finding| finding["code"] == "move-waits").unwrap();
        let help = warning["help"].as_str().unwrap();
        let (_, arguments) = help.split_once("kubectl ").expect(help);
        let arguments = arguments.split(['`', ';']).next().unwrap();

        let cluster = &sites.stack.cluster;
        cluster.kubectl(&format!("{arguments} --timeout=1s"), "").fails(1, "timed out");
        sites.issuer.resume();
        cluster.kubectl(arguments, "").ok();
        sites.finish_move(chart, mode);
        assert!(chart.findings().iter().all(|finding| finding["code"] != "move-waits"));
        sites.issuer.pause();
    });
}

/// Under `existingSecret` the slow issuer is the operator, who creates the Secret after the upgrade.
fn move_to_a_secret_that_comes_late(sites: &Sites, chart: &Chart, mode: &Mode) {
    sites.stack.cluster.kubectl("delete secret wildcard-tls -n tenant-root", "").ok();
    sites.stay_up_during(&mode.set, || {
        chart.deploy(&mode.set);
        assert!(!sites.waiting_for().is_empty(), "the move does not wait for the Secret");
        sites.stack.settle();
        sites.create_wildcard_secret();
    });
    move_to_a_secret(sites, chart, mode);
}

/// The operator's Secret is there. The first upgrade writes the copy or the grant that the listeners need.
fn move_to_a_secret(sites: &Sites, chart: &Chart, mode: &Mode) {
    sites.stay_up_during(&mode.set, || {
        chart.deploy(&mode.set);
        sites.stack.settle();
        sites.finish_move(chart, mode);
    });
}

/// From `existingSecret` to the Gateway's own Issuer. Pebble's challenges have to get through while the
/// wildcard listeners are kept.
fn move_to_acme_with_one_order_that_fails(sites: &Sites, chart: &Chart, mode: &Mode) {
    let (stack, cluster) = (sites.stack, &sites.stack.cluster);
    let (lost, url) = ("tenant-acme/lost", format!("https://{UNRESOLVED_NAME}/"));
    let solver_routes = || cluster.list("httproutes -n tenant-acme -l acme.cert-manager.io/http01-solver");
    cluster.apply(&site_route(lost, &url));

    sites.stay_up_during("the Gateway's own Issuer", || {
        let report = stack.requests_during(&[(&url, Answer::route(lost))], || {
            chart.deploy(&mode.set);
            assert_eq!(sites.waiting_for().len(), 4);
            eventually(|| match (sites.certificates_not_issued().len(), solver_routes().len()) {
                (1, 1) => Ok(()),
                (orders, routes) => Err(format!("{orders} orders are open, with {routes} solver routes")),
            });

            // The name that cannot be issued stays on the wildcard, and holds back no other.
            chart.deploy(&mode.set);
            assert_eq!(sites.waiting_for(), sites.certificates_not_issued());
            let gateway = &cluster.list("gateways -n tenant-acme")[0];
            let mut hostnames = each(&gateway["spec"]["listeners"], "hostname");
            hostnames.sort_unstable();
            let moved = ["acme.example.org", "api.shop.acme.example.org", "shop.acme.example.org"];
            assert_eq!(hostnames, [&["*.acme.example.org"], &moved[..]].concat());
        });
        assert_eq!(report.failed(), 0, "{report}");

        // Once the application is gone, the solver route alone earns nothing and refuses no upgrade.
        cluster.kubectl("delete httproute lost -n tenant-acme", "").ok();
        assert_eq!(solver_routes()[0]["spec"]["hostnames"], json!([UNRESOLVED_NAME]));
        sites.finish_move(chart, mode);
    });
    eventually(|| solver_routes().is_empty().then_some(()).ok_or("the failing order goes on".into()));
    assert_eq!(stack.pebble.issued(), 3);
}

/// This platform has the strictest settings, and shares the wildcard Secret by a grant.
#[test]
fn a_move_whose_issuer_never_answers_keeps_the_sites_up_and_can_be_taken_back() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (sites, chart) = (Sites::new(stack), Chart::platform(&stack.cluster, 4));
        let [http01, dns01, existing_secret] = [HTTP01, DNS01, EXISTING_SECRET].map(|mode| {
            sites
                .mode(&chart, &format!("{},{GUARDED},tenantgate.shareWildcard=grant", with_slow_issuer(mode)))
        });
        stack.cluster.apply(&stack.authority.sign(&WILDCARD_NAMES).secret("tenant-root/renewed-tls"));
        let renamed =
            format!("{},publishing.certificates.wildcardSecretName=renewed-tls", existing_secret.set);
        let another_secret = sites.mode(&chart, &renamed);

        sites.start_in(&chart, &http01);
        try_in_vain(&sites, &chart, &http01, &dns01);
        move_to_a_secret(&sites, &chart, &existing_secret);
        try_in_vain(&sites, &chart, &existing_secret, &http01);
        // The old grant and the new one have the same name.
        move_to_a_secret(&sites, &chart, &another_secret);
        sites.move_to(&chart, &dns01);
        try_in_vain(&sites, &chart, &dns01, &http01);
    });
}

fn try_in_vain(sites: &Sites, chart: &Chart, old: &Mode, new: &Mode) {
    let cluster = &sites.stack.cluster;
    let before = live_objects(cluster);
    sites.stay_up_during(&format!("{}, and back", new.set), || {
        let waiting = sites.begin_move(chart, new);
        // The second upgrade is the first one that finds a Gateway which waits already.
        assert_eq!(chart.deploy(&new.set), waiting);
        sites.stack.settle();
        sites.finish_move(chart, old);
    });
    // The garbage collector removes the orders of the Certificates that went.
    eventually(|| {
        let now = live_objects(cluster);
        (now == before).then_some(()).ok_or(format!("{now:#?} is not {before:#?}"))
    });
}

/// An object that was made again would have another uid, and a new order another CertificateRequest.
fn live_objects(cluster: &Cluster) -> Vec<(String, Json, Json)> {
    let mut all = cluster.list("gateways,certificates,certificaterequests,secrets -n tenant-acme");
    all.extend(cluster.list("referencegrants -A"));
    all.iter().map(|object| (id(object), object["metadata"]["uid"].clone(), object["spec"].clone())).collect()
}
