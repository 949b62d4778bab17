//! Other tests rely on the requests that run through a change, and on the issuer that can be paused.
//! This shows that the first notices a real outage, and that the second really holds an order back.

use std::time::{Duration, Instant};

use crate::cluster::eventually;
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Stack, echo_route, on_both_dataplanes};
use crate::traffic::{GATEWAY, install};

on_both_dataplanes!(a_site_without_its_secret_is_reported_as_down);
fn a_site_without_its_secret_is_reported_as_down(stack: &Stack) {
    let (cluster, issuer) = (&stack.cluster, CaIssuer::paused(stack));
    issuer.resume();
    let names = "tenants[0].hostnames={www.acme.example.org}";
    install(cluster, 3, &format!("--set gateway.className={CLASS},{},{names}", CaIssuer::SET));
    cluster.apply(&echo_route(
        "tenant-acme/www",
        &format!("{GATEWAY}, port: 443"),
        "www.acme.example.org",
        "/",
    ));
    let https = "https://www.acme.example.org/";
    // The redirect needs no certificate, so it must not be reported.
    let sites = [
        (https, Answer::route("tenant-acme/www")),
        ("http://www.acme.example.org/", Answer::Redirect(https.into())),
    ];
    let lose_the_secret = || {
        issuer.pause();
        cluster.kubectl("delete secrets -n tenant-acme --field-selector type=kubernetes.io/tls", "").ok();
        stack.client.expect(https, Answer::NoVerifiedConnection);
    };

    // An outage that ends.
    let mut known_down = Duration::ZERO;
    let report = stack.requests_during(&sites, || {
        lose_the_secret();
        let since = Instant::now();
        eventually(|| {
            let orders = cluster.kubectl("get certificaterequests -n tenant-acme -o wide", "").ok();
            orders.contains("Referenced issuer does not have a Ready status").then_some(()).ok_or(orders)
        });
        // The length of the outage, and no wait for anything.
        std::thread::sleep(Duration::from_secs(3));
        assert_eq!(stack.client.get(https), Answer::NoVerifiedConnection);
        known_down = since.elapsed();
        issuer.resume();
        stack.client.expect(https, sites[0].1.clone());
    });
    println!("{report}");
    assert!(report.outages.iter().all(|outage| outage.url == https && outage.end.is_some()), "{report}");
    assert!(report.longest_outage() > known_down / 2, "down for {known_down:?}, but {report}");
    assert!((2..report.sent).contains(&report.failed()), "{report}");

    // An outage that goes on after the change.
    let report = stack.requests_during(&sites, lose_the_secret);
    println!("{report}");
    assert_eq!(report.longest_outage(), Duration::MAX, "{report}");
}
