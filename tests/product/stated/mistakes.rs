//! A slip in the values is refused with its file and line, before the API server could refuse it.

use tenantgate::Emit;

use super::{ISOLATION, only_error, platform, with_entries};
use crate::support::build::*;
use crate::{findings, job, render};

/// team-pay's entry, with one field of the listener `a` on each line from line 6 on.
fn entry(fields: &str) -> String {
    let lines: String = fields.split("; ").map(|field| format!("\n      {field}")).collect();
    format!("team-pay:\n  listeners:\n    a:{lines}")
}

#[track_caller]
fn assert_refused(job: &tenantgate::Job, line: usize, reason: &str) {
    let error = only_error(job);
    let place = serde_json::to_value(&error).unwrap();
    assert!(
        error.code.name() == "invalid-value"
            && error.message.contains(reason)
            && (&place["file"], &place["line"]) == (&"stated.yaml".into(), &line.into()),
        "wanted {reason:?} on line {line}: {error:#?}"
    );
}

#[test]
fn each_slip_in_a_listener_is_found_on_its_line() {
    let slips = [
        ("port: 22; protocol: tcp", 7, "protocol"),
        ("protocol: TCP; port: 70000", 7, "port"),
        ("protocol: TCP; port: '22'", 7, "port"),
        ("protocol: TCP", 6, "has no port"),
        ("protocol: TCP; port: 22; hostname: a.pay.corp.example", 8, "takes no hostname"),
        ("protocol: HTTP; port: 81; tls: {mode: Terminate}", 8, "takes no tls"),
        ("protocol: TCP; port: 8443", 7, "which the Gateway needs for HTTPS"),
        ("protocol: TLS; hostname: a.pay.corp.example", 6, "does not say where TLS ends"),
        ("hostname: a.pay.corp.example; tls: {mode: Passthrough}", 7, "cannot be passed through"),
        ("hostname: a.pay.corp.example; tls: {certificateRef: [{name: a}]}", 7, "certificateRef"),
        ("hostname: a.pay.corp.example; tls: {certificateRefs: [{kind: Secret}]}", 7, "without a name"),
        ("hostname: a.pay.corp.example; tls: {options: {a: 1.3}}", 7, "options"),
        ("hostname: a.pay.corp.example; name: b", 7, "name"),
        ("port: 9443; hostname: a_b.pay.corp.example", 7, "hostname"),
        ("port: 9443; hostname: www.team-web.corp.example", 7, "lies outside"),
        ("port: 9443; hostname: '*.corp.example'", 7, "lies outside"),
        ("port: 9443", 5, "has no hostname to order a certificate for"),
        ("port: 22; protocol: TCP; issuerRef: {name: ca}", 8, "orders no certificate"),
        ("port: 22; protocol: TCP; allowedRoutes: {kinds: [{kind: HTTPRoute}]}", 8, "cannot carry"),
        ("port: 22; protocol: TCP; allowedRoutes: {kinds: [{kind: TcpRoute}]}", 8, "no route of Gateway API"),
        ("port: 22; protocol: TCP; allowedRoutes: {namespaces: {from: all}}", 8, "from"),
        ("port: 22; protocol: TCP; allowedRoutes: {namespaces: {from: Selector}}", 8, "no selector"),
        (
            "port: 22; protocol: TCP; allowedRoutes: {namespaces: {selector: {}}}",
            8,
            "only with `from: Selector`",
        ),
    ];
    for (fields, line, reason) in slips {
        assert_refused(&platform(&entry(fields), ""), line, reason);
    }
}

#[test]
fn listeners_that_clash_are_refused_even_if_two_tenants_state_them() {
    let two = |first: &str, second: &str| {
        platform(
            &format!("team-pay: {{listeners: {{{first}}}}}\nteam-refunds: {{listeners: {{{second}}}}}"),
            "",
        )
    };
    let name = "hostname: a.refunds.pay.corp.example";
    let tcp = "a: {port: 22, protocol: TCP}";
    assert_refused(&two(tcp, "a: {port: 23, protocol: TCP}"), 4, "both have the same name");
    assert_refused(&two(tcp, "b: {port: 22, protocol: TCP}"), 4, "both take every connection on port 22");
    assert_refused(&two(tcp, &format!("b: {{port: 22, {name}}}")), 4, "cannot share port 22");
    assert_refused(&two(&format!("a: {{{name}}}"), &format!("b: {{{name}}}")), 4, "both take a.refunds");
    render(
        &two(tcp, "b: {port: 22, protocol: UDP}").set("tenantgate.classes.traefik.controller=envoy-gateway"),
    );
}

#[test]
fn under_isolation_no_listener_lets_a_namespace_answer_for_anothers_name() {
    let only = |namespace: &str| {
        format!(
            "allowedRoutes: {{namespaces: {{from: Selector, selector: {{matchLabels: {{kubernetes.io/metadata.name: {namespace}}}}}}}}}"
        )
    };
    let open = [
        ("hostname: a.pay.corp.example; allowedRoutes: {namespaces: {from: All}}".to_owned(), 7),
        (format!("hostname: a.pay.corp.example; {}", only("team-refunds")), 7),
        ("tls: {certificateRefs: [{name: any}]}".to_owned(), 5),
    ];
    for (fields, line) in open {
        let job = platform(&entry(&fields), "");
        render(&job);
        assert_refused(&job.set(ISOLATION), line, "answer for");
    }
    let own = format!("hostname: a.refunds.pay.corp.example; {}", only("team-refunds"));
    render(&platform(&entry(&own), "").set(ISOLATION));
}

#[test]
fn a_clash_on_one_gateway_stops_no_other_tenant() {
    let job = with_entries(crate::own_job(""), &entry("protocol: TCP; port: 8443"));
    assert_eq!(crate::refusal(&job.clone().tenant("team-pay")), ["invalid-value"]);
    assert!(render(&job.tenant("team-web")).contains("kind: Gateway"));
}

#[test]
fn cozystacks_controller_is_asked_for_nothing_that_it_could_not_honour() {
    let entry = "tenantgate.tenants.tenant-acme";
    let settings = [
        (format!("{entry}.listeners.ssh.port=22,{entry}.listeners.ssh.protocol=TCP"), "listeners"),
        (format!("{entry}.gateways.internal.derive=true"), "gateways"),
        ("tenantgate.certificateSpec.duration=2160h".into(), "certificateSpec"),
        ("tenantgate.redirect=false".into(), "redirect"),
        ("tenantgate.redirect.labels.a=b".into(), "redirect"),
    ];
    let plain = job(&request("")).set(format!("{entry}.gateway=true,{entry}.host=acme.example.org"));
    render(&plain.clone().emit(Emit::TenantGateway));
    for (set, key) in settings {
        render(&plain.clone().set(&set));
        let found = findings(&plain.clone().set(&set).emit(Emit::TenantGateway));
        let reason = format!("{key} cannot be honoured");
        assert!(found.iter().any(|one| one.is_error() && one.message.contains(&reason)), "{found:#?}");
    }
}
