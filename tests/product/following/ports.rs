//! TCPRoutes and UDPRoutes, whose site is a port alone.

use tenantgate::Change;

use super::*;
use crate::{codes, messages, refusal, render};

/// The example with two TCP listeners, as it is and with UDP in place of TCP.
fn examples(file: &str) -> [(&'static str, String); 2] {
    let path = crate::support::repository(&format!("fixtures/sites/tcp-routes-collide/{file}.yaml"));
    let tcp = std::fs::read_to_string(path).unwrap();
    let udp = tcp.replace("TCP", "UDP").replace("targetPort", "protocol: UDP, targetPort");
    [("TCP", tcp), ("UDP", udp)]
}

#[test]
fn of_two_routes_on_one_port_the_younger_gets_nothing() {
    for ((protocol, bad), (_, good)) in examples("bad").into_iter().zip(examples("good")) {
        let finding = only(&repository(&bad), "route-shadowed", &[]);
        assert!(
            finding.message.starts_with(&format!("{protocol}Route shop/mq gets no connections")),
            "{finding}"
        );
        assert!(finding.help.contains("sectionName"), "{finding}");
        assert_clean(&with_snapshot(&good));
        let report = tenantgate::explain(&repository(&good)).unwrap();
        assert_eq!(
            Vec::from_iter(report.gateways[0].routes.iter().flat_map(|row| &row.listeners)),
            ["db", "mq"]
        );
    }
}

#[test]
fn a_route_needs_a_listener_and_a_backend_of_its_protocol() {
    for (protocol, good) in examples("good") {
        let other = if protocol == "TCP" { "UDP" } else { "TCP" };
        let slips = [
            (edit(&good, "sectionName: db", "sectionName: bd"), "route-not-accepted"),
            (
                edit(
                    &good,
                    &format!("5432\n    protocol: {protocol}"),
                    &format!("5432\n    protocol: {other}"),
                ),
                "route-not-accepted",
            ),
            (edit(&good, "{name: db, port: 5432}", "{name: db, port: 5433}"), "backend-missing"),
            (
                edit(&good, "{name: db, port: 5432}", "{name: theirs, namespace: store, port: 5432}"),
                "ref-not-permitted",
            ),
        ];
        for (broken, code) in slips {
            only(&repository(&broken), code, &[]);
            let plan = tenantgate::plan_between(&repository(&good), &repository(&broken)).unwrap();
            assert_eq!(
                Vec::from_iter(plan.hostnames.iter().map(|row| (row.protocol, row.port, row.works))),
                [(protocol, 5432, false)]
            );
            assert!(plan.summary.contains("1 port stops working"), "{}", plan.summary);
        }
    }
    let [_, (_, udp)] = examples("good");
    let finding = findings(&repository(&udp.replace("protocol: UDP, targetPort", "targetPort"))).remove(0);
    assert!(finding.message.contains("has no UDP port"), "{finding}");
}

#[test]
fn a_tls_listener_takes_a_tcp_route_only_if_it_ends_tls() {
    let [(_, good), _] = examples("good");
    let with_tls = |tls: &str| {
        repository(&edit(
            &good,
            "5432\n    protocol: TCP",
            &format!("5432\n    protocol: TLS\n    tls: {tls}"),
        ))
    };
    assert_clean(&with_tls("{mode: Terminate, certificateRefs: [{name: db-tls}]}"));
    only(&with_tls("{mode: Passthrough}"), "route-not-accepted", &[]);
}

#[test]
fn a_live_port_is_protected() {
    const LISTENERS: &str = "tenantgate.tenants.team-pay.listeners";
    for (protocol, kind) in [("TCP", "TCPRoute"), ("UDP", "UDPRoute")] {
        // Traefik has no UDP.
        let class = "tenantgate.classes.traefik.controller=envoy-gateway";
        let stating =
            |port: u16| format!("{class},{LISTENERS}.git.port={port},{LISTENERS}.git.protocol={protocol}");
        let route = |parent: &str| {
            object(GATEWAY_API, kind, "team-pay/git", &format!("spec: {{parentRefs: [{parent}]}}"))
        };
        let gateway = render(&platform("").set(stating(22)).tenant("team-pay"));
        for parent in ["{name: web}", "{name: web, port: 22}", "{name: web, sectionName: git}"] {
            let live = platform("").state(source("live.yaml", &(gateway.clone() + &route(parent))));
            assert_eq!(messages(&live.clone().set(stating(22)), "route-detached"), [""; 0]);
            for changed in [live.clone(), live.clone().set(stating(2222))] {
                assert!(
                    messages(&changed, "route-detached")[0]
                        .contains(&format!("would lose {protocol} port 22"))
                );
                assert_eq!(refusal(&changed.tenant("team-pay")), ["route-detached"]);
            }
            let plan = tenantgate::plan(&live.set(stating(22)), &Change::new().set(stating(2222))).unwrap();
            assert_eq!((plan.hostnames[0].port, plan.hostnames[0].works), (22, false), "{parent}");
        }
        // A route that never attached has nothing to lose.
        let live = source("live.yaml", &(gateway + &route("{name: web, sectionName: git, port: 2222}")));
        assert!(!codes(&findings(&platform("").state(live))).contains(&"route-detached"));
    }
}

#[test]
fn a_snapshot_that_could_not_list_a_kind_is_refused_where_a_gateway_admits_that_kind() {
    const GIT: &str = "tenantgate.tenants.team-pay.listeners.git";
    let lacking = |kind: &str, live: &str| {
        let header =
            object("tenantgate/v1alpha1", "Snapshot", "cluster", &format!("spec: {{unreadable: [{kind}]}}"));
        source("live.yaml", &(header + live))
    };
    let pay = || platform("").tenant("team-pay");
    let with_tcp = render(&pay().set(format!("{GIT}.port=22,{GIT}.protocol=TCP")));
    let keeping = || pay().set(format!("{GIT}.port=22,{GIT}.protocol=TCP"));
    assert_eq!(refusal(&keeping().state(lacking("TCPRoute", &with_tcp))), ["invalid-value"]);
    assert_eq!(refusal(&keeping().state(lacking("UDPRoute", &with_tcp))), [""; 0]);
    // This snapshot lists no TCPRoutes at all, like one of version 3, so the port must stay.
    assert_eq!(refusal(&pay().state(lacking("UDPRoute", &with_tcp))), ["listener-dropped"]);
    assert_eq!(refusal(&pay().state(lacking("TCPRoute", &render(&pay())))), [""; 0]);

    // Only a registered tenant's Gateway admits GRPCRoutes before it has one.
    assert_eq!(refusal(&pay().state(lacking("GRPCRoute", ""))), ["invalid-value"]);
    let of_cozystack =
        crate::job(&crate::support::build::tenant("tenant-root/acme", "gateway: true")).tenant("tenant-acme");
    assert_eq!(refusal(&of_cozystack.state(lacking("GRPCRoute", ""))), [""; 0]);
}
