//! The platform's chart protects a port that a TCPRoute or a UDPRoute serves.

use crate::applications::Platform;
use crate::issuing::ONE_GATEWAY;
use crate::requests::routes::port_route_to;
use crate::requests::{ANY_URL, Answer, datagrams, watch};
use crate::stack::{CLASS, Dataplane, POD_ADDRESS, Stack};

/// The `--set` of a platform whose tenant team-refunds states these listeners, by name, protocol and port.
fn stating(listeners: &[(&str, &str, u16)]) -> String {
    let mut set = format!("gateway.className={CLASS},{ONE_GATEWAY}");
    for (name, protocol, port) in listeners {
        let key = format!("tenantgate.tenants.team-refunds.listeners.{name}");
        set += &format!(",{key}.protocol={protocol},{key}.port={port}");
    }
    set
}

fn an_upgrade_cuts_no_port_unless_told_to(stack: &Stack, major: u8) {
    let (cluster, platform) = (&stack.cluster, Platform::new(&stack.cluster, major));
    let (git, dns) = (("git", "TCP", 2222), ("dns", "UDP", 5353));
    platform.configure(&stating(&[git, dns]));
    stack.add_named_backend("team-refunds/git");
    stack.add_service_of("UDP", "team-refunds/dns", datagrams::serve(POD_ADDRESS, "dns"));
    for (kind, name) in [("TCPRoute", "git"), ("UDPRoute", "dns")] {
        let parent = format!("name: web, namespace: team-pay, sectionName: {name}");
        let backend = format!("name: {name}, port: 80");
        cluster.apply(&port_route_to(kind, &format!("team-refunds/{name}"), &parent, &backend));
    }
    datagrams::expect(5353, Some("dns"));
    let (client, served) = (stack.client_at(2222), Answer::route("team-refunds/git"));
    let connections_during = |change: &dyn Fn()| {
        let report = watch::during(&client, &[(ANY_URL, served.clone())], || {
            change();
            stack.settle();
        });
        println!("{report}");
        report
    };

    let (moved, removed) = (stating(&[("git", "TCP", 2223), dns]), stating(&[dns]));
    let report = connections_during(&|| {
        let harmful = [
            (&moved, "TCPRoute team-refunds/git"),
            (&removed, "TCPRoute team-refunds/git"),
            (&stating(&[git]), "UDPRoute team-refunds/dns"),
        ];
        for (set, route) in harmful {
            let outcome = platform.try_to_configure(set);
            outcome.fails(1, "error[route-detached]");
            outcome.fails(1, route);
        }
        // A listener that no route uses may come and go.
        for listeners in [&[git, dns, ("spare", "TCP", 2224)][..], &[git, dns]] {
            platform.configure(&stating(listeners));
            stack.settle();
        }
    });
    assert_eq!(report.failed(), 0, "{report}");
    datagrams::expect(5353, Some("dns"));

    let report = connections_during(&|| {
        platform.configure(&format!("{moved},protectLiveRoutes=false"));
        client.expect(ANY_URL, Answer::NoVerifiedConnection);
    });
    assert!(report.outages.last().is_some_and(|outage| outage.end.is_none()), "{report}");
    let at_new_port = stack.client_at(2223);
    at_new_port.expect(ANY_URL, served);

    platform.configure(&format!("{},protectLiveRoutes=false", stating(&[])));
    at_new_port.expect(ANY_URL, Answer::NoVerifiedConnection);
    datagrams::expect(5353, None);
}

#[test]
fn an_upgrade_under_helm_3_cuts_no_port_unless_told_to() {
    Stack::run(Dataplane::EnvoyGateway, |stack| an_upgrade_cuts_no_port_unless_told_to(stack, 3));
}

#[test]
fn an_upgrade_under_helm_4_cuts_no_port_unless_told_to() {
    Stack::run(Dataplane::EnvoyGateway, |stack| an_upgrade_cuts_no_port_unless_told_to(stack, 4));
}
