//! The commands of docs/guides/change-controller.md, in both directions.

use std::net::Ipv4Addr;

use crate::manual::script;
use crate::requests::{Answer, Client, watch};
use crate::stack::{CLASS, Dataplane, SECOND_ADDRESS, SecondProxy, Stack, echo_route};
use crate::support::docs::shell;
use crate::support::{Folder, each, run};
use crate::traefik;

/// A proxy's class, its address and its client.
type Proxy<'a> = (&'a str, Ipv4Addr, &'a Client);

fn moves(stack: &Stack, (old_class, old_address, old): Proxy, (new_class, new_address, new): Proxy) {
    let (cluster, folder) = (&stack.cluster, Folder::new());
    let helm = cluster.helm(4);
    let follow = |tag: &str| {
        let script = script("docs/guides/change-controller.md", tag)
            .replace("traefik", old_class)
            .replace("envoy", new_class);
        run(helm.configure(&mut shell(&folder, &script.replace("letsencrypt", "shared-acme"))), "").ok();
        stack.settle();
    };
    let sites = [("https://www.pay.example.org/", Answer::route("team-pay/www"))];
    let served_by = |client: &Client, change: &dyn Fn()| {
        let report = watch::during(client, &sites, change);
        assert!(report.failed() == 0 || report.is_one_swap_of_listeners(), "{report}");
    };

    stack.dns.lead_to(old_address);
    stack.pebble.add_cluster_issuer(cluster);
    cluster.add_namespaces(&["team-pay"]);
    cluster.apply(
        &(traefik::gateway_class("traefik")
            + &echo_route("team-pay/www", "name: web, port: 443", "www.pay.example.org", "/")),
    );
    follow("values");
    stack.wait_for_certificates();

    served_by(old, &|| {
        follow("beside");
        served_by(new, &|| {
            stack.dns.lead_to(new_address);
            follow("certificates");
        });
    });
    served_by(new, &|| {
        follow("remove");
        stack.renew_certificates("-A");
    });
    let left =
        cluster.list("gateways,certificates -n team-pay").into_iter().map(|mut one| one["metadata"].take());
    assert_eq!(each(&left.collect(), "name"), ["next", "next-www-f747903a-tls"]);
}

fn between_the_two(test: fn(&Stack, Proxy, Proxy)) {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let second = SecondProxy::start(stack);
        test(stack, ("traefik", SECOND_ADDRESS, &second.client), (CLASS, Ipv4Addr::LOCALHOST, &stack.client));
    });
}

#[test]
fn from_traefik_to_envoy_gateway() {
    between_the_two(moves);
}

#[test]
fn from_envoy_gateway_to_traefik() {
    between_the_two(|stack, traefik, envoy| moves(stack, envoy, traefik));
}
