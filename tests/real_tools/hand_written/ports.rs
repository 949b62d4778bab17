//! TCPRoutes and UDPRoutes: Envoy Gateway writes our verdicts, and connections end where we say.

use std::time::Duration;

use serde_json::Value as Json;

use super::verdicts::{condition, expect_the_controller_to_agree, items, text};
use crate::cluster::eventually;
use crate::requests::routes::port_route_to;
use crate::requests::{ANY_URL, Answer, datagrams};
use crate::stack::{CLASS, Dataplane, POD_ADDRESS, Stack};
use crate::support::build::{GATEWAY_API, object};

fn gateway(listeners: &str) -> String {
    let spec = format!("spec: {{gatewayClassName: {CLASS}, listeners: [{listeners}]}}");
    object(GATEWAY_API, "Gateway", "shop/front", &spec)
}

/// Asserts that the controller agrees with every verdict, and that the findings are exactly these: each has
/// its code, and a message that starts with its route. Returns the parentRefs that are not accepted.
#[track_caller]
fn expect_findings(stack: &Stack, expected: &[(&str, &str)]) -> Vec<String> {
    stack.settle();
    let findings = super::findings(&stack.cluster);
    for (code, route) in expected {
        let is_it = |finding: &Json| finding["code"] == *code && text(&finding["message"]).starts_with(route);
        assert!(findings.iter().any(is_it), "no {code} for {route} in {findings:#?}");
    }
    assert_eq!(findings.len(), expected.len(), "{findings:#?}");
    expect_the_controller_to_agree(stack, &super::report(&stack.cluster, &["explain"]))
}

/// Waits until the controller gives this reason for the backends of the TCPRoute `name`.
#[track_caller]
fn expect_backend_status(stack: &Stack, name: &str, reason: &str) {
    eventually(|| {
        let route =
            &stack.cluster.list(&format!("tcproutes -n shop --field-selector metadata.name={name}"))[0];
        let resolved = condition(&items(&route["status"]["parents"])[0], "ResolvedRefs");
        (resolved["reason"] == reason).then_some(()).ok_or(format!("{name} has {resolved}"))
    });
}

#[test]
fn the_older_of_two_routes_gets_the_port_until_each_names_its_listener() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        stack.cluster.add_namespaces(&["shop"]);
        stack.cluster.apply(&gateway(
            "{name: tcp-old, port: 5001, protocol: TCP}, {name: tcp-new, port: 5002, protocol: TCP}, \
             {name: udp-old, port: 5001, protocol: UDP}, {name: udp-new, port: 5002, protocol: UDP}",
        ));
        ["shop/tcp-old", "shop/tcp-new"].iter().for_each(|id| stack.add_named_backend(id));
        for id in ["shop/udp-old", "shop/udp-new"] {
            stack.add_service_of("UDP", id, datagrams::serve(POD_ADDRESS, id));
        }
        let apply_routes = |age: &str, names_listener: bool| {
            for (kind, name) in [("TCPRoute", format!("tcp-{age}")), ("UDPRoute", format!("udp-{age}"))] {
                let section = if names_listener { format!(", sectionName: {name}") } else { String::new() };
                let (parent, backend) = (format!("name: front{section}"), format!("name: {name}, port: 80"));
                stack.cluster.apply(&port_route_to(kind, &format!("shop/{name}"), &parent, &backend));
            }
        };
        let expect_port = |port: u16, age: &str| {
            stack.client_at(port).expect(ANY_URL, Answer::route(&format!("shop/tcp-{age}")));
            datagrams::expect(port, Some(&format!("shop/udp-{age}")));
        };

        // The newer routes sort first by name, so only their age can make them lose. Age counts in seconds.
        apply_routes("old", false);
        std::thread::sleep(Duration::from_secs(1));
        apply_routes("new", false);
        let shadowed =
            [("route-shadowed", "TCPRoute shop/tcp-new"), ("route-shadowed", "UDPRoute shop/udp-new")];
        assert_eq!(expect_findings(stack, &shadowed), [""; 0]);
        expect_port(5001, "old");
        expect_port(5002, "old");

        // This is what the finding advises.
        apply_routes("old", true);
        apply_routes("new", true);
        assert_eq!(expect_findings(stack, &[]), [""; 0]);
        expect_port(5002, "new");
        expect_port(5001, "old");
    });
}

#[test]
fn a_tcp_route_gets_connections_only_with_a_listener_and_a_backend() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let cluster = &stack.cluster;
        cluster.add_namespaces(&["shop", "store"]);
        cluster.apply(&stack.authority.sign(&["db.example.org"]).secret("shop/db-tls"));
        cluster.apply(&gateway(
            "{name: plain, port: 5000, protocol: TCP}, {name: misspelt, port: 5001, protocol: TCP}, \
             {name: no-service, port: 5002, protocol: TCP}, {name: no-port, port: 5003, protocol: TCP}, \
             {name: foreign, port: 5004, protocol: TCP}, {name: http, port: 5005, protocol: HTTP}, \
             {name: ends-tls, port: 5006, protocol: TLS, tls: {mode: Terminate, certificateRefs: [{name: db-tls}]}}, \
             {name: passes-tls, port: 5007, protocol: TLS, tls: {mode: Passthrough}}",
        ));
        ["shop/db", "store/db"].iter().for_each(|id| stack.add_named_backend(id));
        let routes = [
            ("plain", "plain", "name: db, port: 80"),
            ("misspelt", "mispelt", "name: db, port: 80"),
            ("no-service", "no-service", "name: absent, port: 80"),
            ("no-port", "no-port", "name: db, port: 81"),
            ("foreign", "foreign", "name: db, namespace: store, port: 80"),
            ("http", "http", "name: db, port: 80"),
            ("ends-tls", "ends-tls", "name: db, port: 80"),
            ("passes-tls", "passes-tls", "name: db, port: 80"),
        ];
        for (name, section, backend) in routes {
            let parent = format!("name: front, sectionName: {section}");
            cluster.apply(&port_route_to("TCPRoute", &format!("shop/{name}"), &parent, backend));
        }

        let findings = [
            ("ref-not-permitted", "TCPRoute shop/foreign"),
            ("route-not-accepted", "TCPRoute shop/misspelt"),
            ("route-not-accepted", "TCPRoute shop/http"),
            ("route-not-accepted", "TCPRoute shop/passes-tls"),
            ("backend-missing", "TCPRoute shop/no-service"),
            ("backend-missing", "TCPRoute shop/no-port"),
        ];
        let refused = [
            "TCPRoute shop/http: NotAllowedByListeners",
            "TCPRoute shop/misspelt: NoMatchingParent",
            "TCPRoute shop/passes-tls: NotAllowedByListeners",
        ];
        assert_eq!(expect_findings(stack, &findings), refused);
        expect_backend_status(stack, "no-service", "BackendNotFound");
        expect_backend_status(stack, "no-port", "PortNotFound");
        expect_backend_status(stack, "foreign", "RefNotPermitted");

        stack.client_at(5000).expect(ANY_URL, Answer::route("shop/db"));
        stack.client_at(5006).expect("https://db.example.org/", Answer::route("shop/db"));
        stack.client_at(5005).expect(ANY_URL, Answer::Status(404));
        // The backend would answer a plain request, so one that got through would show.
        for port in [5001, 5002, 5003, 5004, 5007] {
            assert_eq!(stack.client_at(port).get(ANY_URL), Answer::NoVerifiedConnection, "{port}");
        }

        let grant = "spec: {from: [{group: gateway.networking.k8s.io, kind: TCPRoute, namespace: shop}], \
            to: [{group: '', kind: Service}]}";
        cluster.apply(&object(GATEWAY_API, "ReferenceGrant", "store/shop", grant));
        assert_eq!(expect_findings(stack, &findings[1..]), refused);
        expect_backend_status(stack, "foreign", "ResolvedRefs");
        stack.client_at(5004).expect(ANY_URL, Answer::route("store/db"));
    });
}
