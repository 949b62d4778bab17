//! A listener whose protocol would take the HTTP or HTTPS port from other tenants.

use tenantgate::{Code, Job};

use super::{ON, refusal};
use crate::support::build::*;
use crate::{messages, own_job, source};

const OUR_GATEWAY: &str = "name: web, namespace: team-pay";
const CONFLICT: [&str; 1] = ["listener-conflict"];

fn listeners(protocol: &str, port: &str) -> String {
    format!(
        "listeners: [{{name: a, protocol: {protocol}, port: {port}, hostname: a.refunds.pay.corp.example}}]"
    )
}

/// A ListenerSet of team-refunds. `name` may go on with `, ` and more metadata.
fn set(name: &str, parent: &str, protocol: &str, port: &str) -> String {
    let spec = format!("spec: {{parentRef: {{{parent}}}, {}}}", listeners(protocol, port));
    object(GATEWAY_API, "ListenerSet", &format!("team-refunds/{name}"), &spec)
}

fn own_gateway(class: &str, protocol: &str, port: &str) -> String {
    let spec = format!("spec: {{gatewayClassName: {class}, {}}}", listeners(protocol, port));
    object(GATEWAY_API, "Gateway", "team-refunds/own", &spec)
}

fn isolated(input: &str) -> Job {
    own_job(input).set(SETS).set(ON)
}

#[test]
fn a_shared_port_is_kept_for_its_protocols() {
    let allowed = [
        ("8000", &["HTTP", "UDP"][..]),
        ("8443", &["HTTPS", "TLS", "UDP"]),
        ("443", &["HTTP", "HTTPS", "TLS", "TCP", "UDP", "example.org/h3"]),
    ];
    for (port, allowed) in allowed {
        for protocol in ["HTTP", "HTTPS", "TLS", "TCP", "UDP", "example.org/h3"] {
            let expected = if allowed.contains(&protocol) { &[][..] } else { &CONFLICT };
            for input in [
                set("s", OUR_GATEWAY, protocol, port),
                set("s, annotations: {helm.sh/hook: test}", OUR_GATEWAY, protocol, port),
                own_gateway("traefik", protocol, port),
            ] {
                assert_eq!(refusal(&isolated(&input).allow(Code::ListenerConflict)), expected, "{input}");
            }
        }
    }
}

#[test]
fn a_port_counts_however_its_number_is_written() {
    for port in ["8443.0", "0x20fb", "8.443e+3"] {
        assert_eq!(refusal(&isolated(&set("s", OUR_GATEWAY, "HTTP", port))), CONFLICT, "{port}");
    }
}

#[test]
fn the_ports_are_those_of_the_gateways_class_or_else_of_every_class() {
    let refused_ports = |job_for: &dyn Fn(&str) -> Job| {
        Vec::from_iter(["443", "8443"].into_iter().filter(|port| refusal(&job_for(port)) == CONFLICT))
    };
    let on_ours = |port: &str| isolated(&set("s", OUR_GATEWAY, "HTTP", port));
    assert_eq!(refused_ports(&on_ours), ["8443"]);
    let at_edge = "tenantgate.tenants.team-pay.gatewayClass=edge-tunnel";
    assert_eq!(refused_ports(&|port| on_ours(port).set(at_edge)), ["443"]);

    let on_own = |port: &str| set("s", "name: own", "HTTP", port);
    assert_eq!(
        refused_ports(&|port| isolated(&(on_own(port) + &own_gateway("edge-tunnel", "HTTP", "80")))),
        ["443"]
    );
    assert_eq!(refused_ports(&|port| isolated(&on_own(port))), ["443", "8443"]);

    // A class without ListenerSets that speaks plain HTTP on 8443 does not open that port to sets.
    let plain = "tenantgate.classes.edge-tunnel.ports.http=8443";
    assert_eq!(refused_ports(&|port| isolated(&on_own(port)).set(plain)), ["443", "8443"]);
}

#[test]
fn without_isolation_or_in_the_state_it_is_one_warning() {
    let warnings = |job: Job| {
        assert_eq!(refusal(&job), [""; 0]);
        messages(&job, "listener-conflict")
    };
    let offender = set("s", OUR_GATEWAY, "HTTP", "8443");
    let expected = [
        "the listener \"a\" of ListenerSet team-refunds/s speaks \"HTTP\" on port 8443, which tenants share for HTTPS or TLS",
    ];
    assert_eq!(warnings(own_job(&offender).set(SETS).set(NO_ISOLATION)), expected);
    assert_eq!(warnings(isolated("").state(source("state.yaml", &offender))), expected);

    // This one loses to the Gateway's own `http` listener, which is a warning already.
    assert_eq!(
        warnings(own_job(&set("s", OUR_GATEWAY, "HTTPS", "8000")).set(SETS).set(NO_ISOLATION)).len(),
        1
    );
}

#[test]
fn the_publishing_tenant_may_write_any_gateway() {
    let gateway = own_gateway("traefik", "HTTP", "8443").replace("team-refunds", "team-pay");
    assert_eq!(refusal(&isolated(&gateway)), CONFLICT);
    assert_eq!(refusal(&isolated(&gateway).set("publishing.ingressName=team-pay")), [""; 0]);
}
