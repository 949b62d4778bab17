//! A certificate that cert-manager fails to renew is reported from a snapshot, until it is repaired.

use serde_json::{Value as Json, json};

use crate::cluster::eventually;
use crate::requests::Answer;
use crate::stack::{CLASS, CaIssuer, Dataplane, Stack, echo_route, is_ready, start_renewal};
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};
use crate::support::{Folder, Outcome, objects};

fn check(stack: &Stack) -> Outcome {
    let folder = Folder::new();
    let snapshot = folder.write("snapshot.yaml", stack.cluster.tenantgate(&["snapshot"], "").ok());
    stack.cluster.tenantgate(&["check", "-o", "json", "--state", &snapshot], "")
}

/// Waits until `check` ends with status 1, for the one reason that the certificate cannot be renewed.
#[track_caller]
fn expect_failure(stack: &Stack, why: &str) {
    eventually(|| {
        let outcome = check(stack);
        let findings = objects(&outcome.stdout)[0]["findings"].take();
        let is_reported = outcome.status == 1
            && findings.as_array().unwrap().len() == 1
            && findings[0]["code"] == "certificate-not-ready"
            && findings[0]["hostnames"] == json!(["shop.corp.example"])
            && findings[0]["message"]
                .as_str()
                .unwrap()
                .contains(&format!("net/shop cannot be renewed: {why}"));
        is_reported.then_some(()).ok_or(format!("{outcome:?}"))
    });
    assert!(is_ready(&certificate(stack)));
}

#[track_caller]
fn expect_success(stack: &Stack, revision: u64) {
    eventually(|| {
        let status = &certificate(stack)["status"];
        (status["revision"] == revision).then_some(()).ok_or(status.to_string())
    });
    stack.wait_for_certificates();
    assert_eq!(objects(&check(stack).ok())[0]["findings"], json!([]));
}

fn certificate(stack: &Stack) -> Json {
    stack.cluster.list("certificates -n net --field-selector metadata.name=shop").remove(0)
}

#[test]
fn a_certificate_that_fails_to_renew_fails_the_check_until_it_is_repaired() {
    Stack::run(Dataplane::Traefik, |stack| {
        let (cluster, issuer) = (&stack.cluster, CaIssuer::paused(stack));
        issuer.resume();
        cluster.add_namespaces(&["net"]);
        let listener = "{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: shop}]}}";
        let order = format!(
            "spec: {{secretName: shop, dnsNames: [shop.corp.example], issuerRef: {{name: {}, kind: ClusterIssuer}}}}",
            CaIssuer::NAME
        );
        let manifests = [
            object(
                GATEWAY_API,
                "Gateway",
                "net/front",
                &format!("spec: {{gatewayClassName: {CLASS}, listeners: [{listener}]}}"),
            ),
            object(CERT_MANAGER, "Certificate", "net/shop", &order),
            echo_route("net/shop", "name: front", "shop.corp.example", "/"),
        ];
        cluster.apply(&manifests.concat());
        expect_success(stack, 1);
        stack.client.expect("https://shop.corp.example/", Answer::route("net/shop"));

        // The issuer has lost its key. cert-manager waits, and records no failure.
        issuer.pause();
        start_renewal(cluster, "-n net");
        expect_failure(stack, "its issuer is not ready (cert-manager's reason: ErrGetKeyPair)");

        // The request is denied, and cert-manager backs off.
        eventually(|| {
            let requests = cluster.list("certificaterequests -n net --field-selector metadata.name=shop-2");
            requests.into_iter().next().ok_or("no request yet".into())
        });
        let denied = json!({ "type": "Denied", "status": "True", "reason": "AgainstPolicy", "message": "MADEUP-token" });
        let denial = json!({ "status": { "conditions": [denied] } });
        cluster
            .kubectl(
                &format!(
                    "patch certificaterequest shop-2 -n net --subresource=status --type=merge -p {denial}"
                ),
                "",
            )
            .ok();
        expect_failure(stack, "1 attempt failed (cert-manager's reason: AgainstPolicy)");
        assert!(certificate(stack).to_string().contains("MADEUP"));
        assert!(!cluster.tenantgate(&["snapshot"], "").ok().contains("MADEUP"));

        issuer.resume();
        cluster.kubectl("delete certificaterequest shop-2 -n net", "").ok();
        start_renewal(cluster, "-n net");
        expect_success(stack, 2);
    });
}
