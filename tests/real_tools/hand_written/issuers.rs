//! For each cause of `issuer-missing` and `certificate-not-issuable`, cert-manager does fail, and succeeds
//! after the repair that the finding advises.

use serde_json::Value as Json;

use crate::cluster::eventually;
use crate::requests::Answer;
use crate::stack::{CLASS, Dataplane, Stack, echo_route, is_ready};
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};

const BY_ROUTE: &str = "http01: {gatewayHTTPRoute: {parentRefs: [{name: front, namespace: net}]}}";
const BY_INGRESS: &str = "http01: {ingress: {ingressClassName: nginx}}";
const BY_DNS: &str = "dns01: {rfc2136: {nameserver: '127.0.0.1:53', tsigKeyName: test, tsigAlgorithm: HMACSHA256, \
                      tsigSecretSecretRef: {name: tsig, key: tsig-secret-key}}}";

/// One Certificate, which has the case's name like its issuer, its listener and its site.
struct Case {
    name: &'static str,
    manifests: String,
    /// None if it is issued as it is.
    fault: Option<Fault>,
}

struct Fault {
    code: &'static str,
    /// What cert-manager says, in an event or in a status.
    complaint: &'static str,
    /// Makes the manifests to apply from the finding's help.
    repair: fn(&str) -> String,
}

/// `id` is that of an Issuer if it has a namespace.
fn issuer(id: &str, solvers: &str) -> String {
    let kind = if id.contains('/') { "Issuer" } else { "ClusterIssuer" };
    let account = format!("privateKeySecretRef: {{name: {}-account}}", id.rsplit('/').next().unwrap());
    object(
        CERT_MANAGER,
        kind,
        id,
        &format!("spec: {{acme: {{server: 'https://replaced.invalid', {account}, solvers: [{solvers}]}}}}"),
    )
}

fn listener_name(case: &str) -> String {
    if case == "wildcard" { "*.corp.example".into() } else { format!("{case}.corp.example") }
}

/// `kind` is the rest of its issuerRef.
fn certificate(name: &str, kind: &str) -> String {
    let spec = format!(
        "spec: {{secretName: {name}, dnsNames: ['{}'], issuerRef: {{name: {name}, {kind}}}}}",
        listener_name(name)
    );
    object(CERT_MANAGER, "Certificate", &format!("net/{name}"), &spec)
}

/// What the help has between backticks, with the placeholders filled in.
fn advised(help: &str) -> String {
    help.split('`').nth(1).unwrap().replace("GATEWAY", "front").replace("NAMESPACE", "net")
}

fn cases() -> Vec<Case> {
    let solved_by = |name: &'static str, solvers: String, fault| Case {
        name,
        manifests: issuer(&format!("net/{name}"), &solvers) + &certificate(name, ""),
        fault,
    };
    let missing = |name, issuers: String, repair| Case {
        name,
        manifests: issuers + &certificate(name, ""),
        fault: Some(Fault { code: "issuer-missing", complaint: "not found", repair }),
    };
    let unsolved = |complaint, repair| Some(Fault { code: "certificate-not-issuable", complaint, repair });
    let (by_route, by_ingress) = (format!("{{{BY_ROUTE}}}"), format!("{{{BY_INGRESS}}}"));
    let selecting = |selector: &str, solver: &str| format!("{{selector: {{{selector}}}, {solver}}}");
    let (zone, no_solver, not_served) =
        ("dnsZones: [corp.example]", "no configured challenge solvers", "wrong status code '404'");
    vec![
        missing("absent", String::new(), |_| issuer("net/absent", &format!("{{{BY_ROUTE}}}"))),
        missing("other-kind", issuer("other-kind", &by_route), |help| {
            certificate("other-kind", &advised(help))
        }),
        missing("elsewhere", issuer("default/elsewhere", &by_route), |help| {
            issuer(help.rsplit(' ').next().unwrap(), &format!("{{{BY_ROUTE}}}"))
        }),
        solved_by(
            "unselected",
            selecting("dnsZones: [brand.example]", BY_ROUTE),
            unsolved(no_solver, |help| {
                issuer("net/unselected", &format!("{{{}, {BY_ROUTE}}}", advised(help)))
            }),
        ),
        solved_by(
            "wildcard",
            selecting(zone, BY_ROUTE),
            unsolved(no_solver, |_| {
                issuer(
                    "net/wildcard",
                    &format!("{{selector: {{dnsZones: [corp.example]}}, {BY_ROUTE}}}, {{{BY_DNS}}}"),
                )
            }),
        ),
        solved_by(
            "ingress",
            by_ingress.clone(),
            unsolved(not_served, |help| issuer("net/ingress", &format!("{{{}}}", advised(help)))),
        ),
        solved_by(
            "no-parent",
            "{http01: {gatewayHTTPRoute: {}}}".into(),
            unsolved("must specify parentRefs", |help| {
                issuer("net/no-parent", &format!("{{{}}}", advised(help)))
            }),
        ),
        // These show that we choose among solvers as cert-manager does.
        solved_by(
            "first",
            format!("{}, {}", selecting(zone, BY_INGRESS), selecting(zone, BY_ROUTE)),
            unsolved(not_served, |help| issuer("net/first", &format!("{{{}}}", advised(help)))),
        ),
        solved_by("zone", format!("{by_ingress}, {}", selecting(zone, BY_ROUTE)), None),
        solved_by(
            "longer",
            format!("{}, {}", selecting("dnsZones: [example]", BY_INGRESS), selecting(zone, BY_ROUTE)),
            None,
        ),
        solved_by(
            "named",
            format!(
                "{}, {}",
                selecting(zone, BY_INGRESS),
                selecting("dnsNames: [named.corp.example]", BY_ROUTE)
            ),
            None,
        ),
    ]
}

fn gateway_with_sites(cases: &[Case]) -> String {
    let mut listeners = vec!["{name: http, port: 80, protocol: HTTP}".to_owned()];
    let mut routes = String::new();
    for Case { name, .. } in cases {
        let (hostname, tls) = (listener_name(name), format!("tls: {{certificateRefs: [{{name: {name}}}]}}"));
        listeners
            .push(format!("{{name: {name}, port: 443, protocol: HTTPS, hostname: '{hostname}', {tls}}}"));
        routes += &echo_route(
            &format!("net/{name}"),
            &format!("name: front, sectionName: {name}"),
            &format!("{name}.corp.example"),
            "/",
        );
    }
    let spec = format!("spec: {{gatewayClassName: {CLASS}, listeners: [{}]}}", listeners.join(", "));
    object(GATEWAY_API, "Gateway", "net/front", &spec) + &routes
}

/// Waits until cert-manager says this about the Certificate, or about something that it made for it.
#[track_caller]
fn expect_complaint(stack: &Stack, certificate: &str, complaint: &str) {
    eventually(|| {
        let all = stack.cluster.list("events,certificaterequests,challenges -n net");
        let is_its =
            |one: &&Json| one["metadata"]["name"].as_str().unwrap().starts_with(&format!("{certificate}-1"));
        let said = String::from_iter(
            all.iter().filter(is_its).map(|one| format!("{} {}\n", one["message"], one["status"])),
        );
        said.contains(complaint).then_some(()).ok_or(format!("{certificate} has no {complaint:?}: {said}"))
    });
}

#[test]
fn cert_manager_fails_for_each_cause_until_it_is_repaired() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        let (cluster, cases) = (&stack.cluster, cases());
        cluster.add_namespaces(&["net"]);
        stack.dns.allow_updates(cluster, "net");
        cluster.apply(&gateway_with_sites(&cases));
        stack.settle();
        cluster.apply(&String::from_iter(cases.iter().map(|case| case.manifests.as_str())));

        let expect_site = |name: &str| {
            stack
                .client
                .expect(&format!("https://{name}.corp.example/"), Answer::route(&format!("net/{name}")))
        };
        for Case { name, fault, .. } in &cases {
            match fault {
                Some(fault) => expect_complaint(stack, name, fault.complaint),
                None => expect_site(name),
            }
        }
        let faulty = Vec::from_iter(cases.iter().filter_map(|case| Some((case.name, case.fault.as_ref()?))));
        let (findings, certificates) = (super::findings(cluster), cluster.list("certificates -n net"));
        assert_eq!(certificates.iter().filter(|one| !is_ready(one)).count(), faulty.len());
        assert_eq!(findings.len(), faulty.len(), "{findings:#?}");

        for (name, fault) in faulty {
            let finding = findings
                .iter()
                .find(|finding| finding["hostnames"][0] == format!("{name}.corp.example"))
                .unwrap();
            assert_eq!(finding["code"], fault.code, "{finding}");
            cluster.apply(&(fault.repair)(finding["help"].as_str().unwrap()));
        }
        stack.wait_for_certificates();
        cases.iter().for_each(|case| expect_site(case.name));
        assert_eq!(super::findings(cluster), Vec::<Json>::new());
    });
}
