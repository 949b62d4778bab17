//! cert-manager decides which Gateways get their certificates. `check` must agree, and its advice must work.

use std::time::Duration;

use serde_json::Value as Json;

use super::verdicts::{items, text};
use crate::cluster::within;
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack, echo_route};
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};

/// Each case has a namespace of its name in place of `CASE`, and serves `www.CASE.example`.
struct Case {
    name: &'static str,
    /// What `check` must find, and what cert-manager says of it.
    code: &'static str,
    complaint: &'static str,
    broken: String,
    /// What the help must say, and the manifests that follow from it.
    advice: &'static str,
    repaired: String,
}

const TO_FRONT: &str = "parentRefs: [{name: front}]";
const BY_CA: &str = "cert-manager.io/cluster-issuer: test-ca";
const NOT_SERVED: &str = "wrong status code '404'";

fn https(hostname: &str, secret: &str) -> String {
    format!(
        "{{name: https, port: 443, protocol: HTTPS, hostname: {hostname}.CASE.example, tls: {{certificateRefs: [{{name: {secret}}}]}}}}"
    )
}

fn gateway(name: &str, annotations: &str, listeners: &str) -> String {
    let spec = format!(
        "spec: {{gatewayClassName: {CLASS}, allowedListeners: {{namespaces: {{from: Same}}}}, listeners: [{listeners}]}}"
    );
    object(GATEWAY_API, "Gateway", &format!("CASE/{name}, annotations: {{{annotations}}}"), &spec)
}

fn plain(hostname: &str) -> String {
    format!("{{name: http, port: 80, protocol: HTTP, hostname: '{hostname}.CASE.example'}}")
}

fn front(annotations: &str) -> String {
    gateway("front", annotations, &format!("{}, {}", plain("*"), https("www", "www")))
        + &echo_route("CASE/www", "name: front, sectionName: https", "www.CASE.example", "/")
}

/// The site is on a ListenerSet, which has the listeners in `more` as well.
fn with_set(of_gateway: &str, of_set: &str, more: &str) -> String {
    let spec = format!("spec: {{parentRef: {{name: front}}, listeners: [{}, {more}]}}", https("www", "www"));
    gateway("front", of_gateway, &plain("*"))
        + &object(GATEWAY_API, "ListenerSet", &format!("CASE/own, annotations: {{{of_set}}}"), &spec)
        + &echo_route("CASE/www", "kind: ListenerSet, name: own, sectionName: https", "www.CASE.example", "/")
}

fn acme(route: &str) -> String {
    let solvers = format!("solvers: [{{http01: {{gatewayHTTPRoute: {{{route}}}}}}}]");
    let spec = format!(
        "spec: {{acme: {{server: 'https://replaced.invalid', privateKeySecretRef: {{name: account}}, {solvers}}}}}"
    );
    object(CERT_MANAGER, "Issuer", "CASE/acme", &spec)
}

fn certificate(annotations: &str, issuer: &str, names: &str) -> String {
    let spec = format!(
        "spec: {{secretName: www, issuerRef: {{{issuer}}}, privateKey: {{algorithm: ECDSA}}, {names}}}"
    );
    object(CERT_MANAGER, "Certificate", &format!("CASE/own, annotations: {{{annotations}}}"), &spec)
}

fn cases() -> Vec<Case> {
    let (ca, www) = ("name: test-ca, kind: ClusterIssuer", "dnsNames: [www.CASE.example]");
    let ordered = |route: &str, annotations: &str, names: &str| {
        front("") + &acme(route) + &certificate(annotations, "name: acme", names)
    };
    let parent_name = "acme.cert-manager.io/http01-parentrefname: front";
    let only_common = "commonName: www.CASE.example, dnsNames: [old.CASE.example]";
    let also_listed = "commonName: www.CASE.example, dnsNames: [old.CASE.example, www.CASE.example]";
    let with_kind = "cert-manager.io/issuer: test-ca, cert-manager.io/issuer-kind: ClusterIssuer";
    let case = |name, code, complaint, broken, advice, repaired| Case {
        name,
        code,
        complaint,
        broken,
        advice,
        repaired,
    };
    let (unissuable, refused) = ("certificate-not-issuable", "BadConfig");
    vec![
        case(
            "absent",
            unissuable,
            NOT_SERVED,
            ordered("parentRefs: [{name: traefik, namespace: default}]", "", www),
            "parentRefs: [{name: GATEWAY",
            ordered(TO_FRONT, "", www),
        ),
        case(
            "pinned",
            unissuable,
            NOT_SERVED,
            ordered("parentRefs: [{name: front, sectionName: https}]", "", www),
            "name that listener or none",
            ordered(TO_FRONT, "", www),
        ),
        case(
            "half",
            unissuable,
            "cannot specify only one of",
            ordered("", parent_name, www),
            "http01-parentrefkind: Gateway",
            ordered("", &format!("{parent_name}, acme.cert-manager.io/http01-parentrefkind: Gateway"), www),
        ),
        case(
            "set",
            unissuable,
            NOT_SERVED,
            with_set("", "cert-manager.io/issuer: acme", "") + &acme(""),
            "`port: 80, protocol: HTTP` and that hostname",
            with_set("", "cert-manager.io/issuer: acme", &plain("www")),
        ),
        case(
            "kind",
            "secret-missing",
            refused,
            front(&format!("{BY_CA}, cert-manager.io/issuer-kind: ClusterIssuer")),
            "remove the annotation cert-manager.io/issuer-kind",
            front(BY_CA),
        ),
        case(
            "both",
            "secret-missing",
            refused,
            front(&format!("{BY_CA}, cert-manager.io/issuer: test-ca")),
            "remove the annotation cert-manager.io/issuer",
            front(BY_CA),
        ),
        case(
            "inherited",
            "secret-missing",
            refused,
            with_set(with_kind, BY_CA, ""),
            "write a Certificate",
            certificate("", ca, www),
        ),
        // cert-manager says nothing of the next two, so the test waits only for the others' complaints.
        case(
            "tls-acme",
            "secret-missing",
            "",
            front("kubernetes.io/tls-acme: 'true'"),
            "cert-manager.io/cluster-issuer",
            front(BY_CA),
        ),
        case(
            "common-ca",
            "hostname-not-covered",
            "",
            front("") + &certificate("", ca, only_common),
            "dnsNames",
            certificate("", ca, also_listed),
        ),
        case(
            "common-acme",
            unissuable,
            "commonName",
            ordered(TO_FRONT, "", only_common),
            "add that name to the DNS names",
            ordered(TO_FRONT, "", also_listed),
        ),
    ]
}

fn apply(stack: &Stack, case: &str, manifests: &str) {
    stack.cluster.apply(&(object("v1", "Namespace", "CASE", "") + manifests).replace("CASE", case));
}

fn expect_site(stack: &Stack, case: &str) {
    let url = format!("https://www.{case}.example/");
    within(Duration::from_secs(180), Duration::from_millis(300), || {
        let answer = stack.client.get(&url);
        (answer == Answer::route(&format!("{case}/www")))
            .then_some(())
            .ok_or(format!("{url} gives {answer:?}"))
    });
}

#[track_caller]
fn expect_complaint(stack: &Stack, namespace: &str, complaint: &str) {
    within(Duration::from_secs(120), Duration::from_secs(1), || {
        let all = stack.cluster.list(&format!("events,certificaterequests,orders,challenges -n {namespace}"));
        let said = String::from_iter(
            all.iter().map(|one| format!("{} {} {}\n", one["reason"], one["message"], one["status"])),
        );
        said.contains(complaint).then_some(()).ok_or(format!("{namespace} has no {complaint:?}: {said}"))
    });
}

/// The finding with this code in this namespace.
#[track_caller]
fn finding<'a>(findings: &'a [Json], namespace: &str, code: &str) -> &'a Json {
    let is_it = |finding: &&Json| {
        finding["tenant"] == namespace && finding["code"] == code && finding["severity"] == "error"
    };
    findings.iter().find(is_it).unwrap_or_else(|| panic!("no {code} in {namespace}: {findings:#?}"))
}

#[test]
fn a_site_gets_no_certificate_until_the_advice_is_followed() {
    Stack::run(Dataplane::EnvoyGateway, |stack| {
        CaIssuer::paused(stack).resume();
        let cases = cases();
        cases.iter().for_each(|case| apply(stack, case.name, &case.broken));
        // The annotation of an Ingress starts no second order.
        let beside = front("kubernetes.io/tls-acme: 'true'")
            + &certificate("", "name: test-ca, kind: ClusterIssuer", "dnsNames: [www.CASE.example]");
        apply(stack, "beside", &beside);
        expect_site(stack, "beside");
        cases.iter().for_each(|case| expect_complaint(stack, case.name, case.complaint));
        expect_complaint(stack, "common-ca", "successfully issued");
        stack.settle();

        let findings = super::findings(&stack.cluster);
        assert!(findings.iter().all(|finding| finding["tenant"] != "beside"), "{findings:#?}");
        for Case { name, code, advice, repaired, .. } in &cases {
            assert_eq!(
                stack.client.get(&format!("https://www.{name}.example/")),
                Answer::NoVerifiedConnection
            );
            let finding = finding(&findings, name, code);
            assert!(text(&finding["help"]).contains(advice), "{finding}");
            apply(stack, name, repaired);
            // A challenge keeps the solver that it started with, and a failed request is tried again only in an hour.
            stack.cluster.kubectl(&format!("delete certificaterequests --all -n {name}"), "").ok();
        }
        cases.iter().for_each(|case| expect_site(stack, case.name));
        stack.wait_for_certificates();
        assert_eq!(super::findings(&stack.cluster), Vec::<Json>::new());

        orders_a_shared_secret_for_one_gateway(stack);
        orders_nothing_without_its_support_for_gateways(stack);
    });
}

fn orders_a_shared_secret_for_one_gateway(stack: &Stack) {
    let inner = |secret: &str| {
        gateway("inner", BY_CA, &https("admin", secret))
            + &echo_route("CASE/admin", "name: inner", "admin.CASE.example", "/")
    };
    apply(stack, "shared", &front(BY_CA));
    expect_site(stack, "shared");
    apply(stack, "shared", &inner("www"));
    stack.settle();
    assert_eq!(
        items(&stack.cluster.list("certificates -n shared")[0]["spec"]["dnsNames"]),
        ["www.shared.example"]
    );
    assert_eq!(stack.client.get("https://admin.shared.example/"), Answer::NoVerifiedConnection);
    finding(&super::findings(&stack.cluster), "shared", "certificate-conflict");

    apply(stack, "shared", &inner("admin"));
    stack.client.expect("https://admin.shared.example/", Answer::route("shared/admin"));
    stack.wait_for_certificates();
    assert_eq!(super::findings(&stack.cluster), Vec::<Json>::new());
}

fn orders_nothing_without_its_support_for_gateways(stack: &Stack) {
    // No Pod runs, so the Deployment only tells the snapshot how cert-manager was started.
    let restart = |arguments: &[&str]| {
        let labels = "{app.kubernetes.io/name: cert-manager, app.kubernetes.io/component: controller}";
        let pod =
            format!("{{containers: [{{name: main, image: cert-manager-controller, args: {arguments:?}}}]}}");
        let spec = format!(
            "spec: {{selector: {{matchLabels: {labels}}}, template: {{metadata: {{labels: {labels}}}, spec: {pod}}}}}"
        );
        stack.cluster.apply(&object(
            "apps/v1",
            "Deployment",
            &format!("cert-manager/cert-manager, labels: {labels}"),
            &spec,
        ));
        stack.restart_cert_manager(arguments);
    };
    restart(&[]);
    apply(
        stack,
        "lacking",
        &(front("") + &acme(TO_FRONT) + &certificate("", "name: acme", "dnsNames: [www.CASE.example]")),
    );
    expect_complaint(stack, "lacking", "gateway api is not enabled");
    let findings = super::findings(&stack.cluster);
    let advised = |findings: &[Json], namespace: &str| {
        let help = text(&finding(findings, namespace, "certificate-not-issuable")["help"]);
        Vec::from_iter(help.split('`').skip(1).step_by(2).map(str::to_owned))
    };
    let for_gateways = &advised(&findings, "lacking")[0];
    restart(&[for_gateways]);
    expect_site(stack, "lacking");

    // The ListenerSet of an earlier case needs two more options.
    let for_sets = advised(&super::findings(&stack.cluster), "set");
    restart(&[for_gateways, &for_sets[0], &for_sets[1]]);
    stack.wait_for_certificates();
    assert_eq!(super::findings(&stack.cluster), Vec::<Json>::new());
}
