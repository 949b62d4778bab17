//! `certificate-not-ready` and `certificate-expiring`, and what is read from a Secret's certificate.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value as Json, json};
use tenantgate::{Severity, Severity::*};

use super::*;
use crate::support::build::{KEY, team_route};
use crate::support::objects;
use crate::{codes, find, issued, refusal, render};

/// For `*.corp.example` and `corp.example`, through the year 2026.
const STAR: &str = include_str!("../../../fixtures/certificates/star.crt");
/// The same names, from March 2026 to March 2027.
const RENEWED: &str = include_str!("../../../fixtures/certificates/star-renewed.crt");
/// It has the common name shop.corp.example, and no other.
const COMMON_NAME: &str = include_str!("../../../fixtures/certificates/common-name.crt");

const NOT_READY: &str = "certificate-not-ready";
const EXPIRING: &str = "certificate-expiring";
const BOUGHT: &str = "publishing.certificates.wildcardSecretName=star";
const COPIED: &str = "tenantgate.shareWildcard=copy";

/// The start of a snapshot that was taken at this day and minute of 2026.
fn taken_at(time: &str) -> String {
    edit(ALL_LISTED, "spec: {", &format!("spec: {{takenAt: 2026-{time}:00Z, ")) + "---\n"
}

fn secret(id: &str, chain: &str) -> String {
    object(
        "v1",
        "Secret",
        id,
        &format!("type: kubernetes.io/tls\ndata: {{tls.crt: {}}}", STANDARD.encode(chain)),
    )
}

fn with_key(secret: &str) -> String {
    edit(secret, "tls.crt:", &format!("tls.key: {KEY}, tls.crt:"))
}

fn condition(of_type: &str, status: &str, reason: &str, since: &str) -> Json {
    json!({ "type": of_type, "status": status, "reason": reason, "lastTransitionTime": format!("2026-{since}:00Z") })
}

/// A certificate for January to March, whose renewal is due on March 1.
fn in_use(issuing: Option<Json>) -> Json {
    let conditions =
        Vec::from_iter([condition("Ready", "True", "Ready", "01-01T00:00")].into_iter().chain(issuing));
    json!({
        "conditions": conditions,
        "revision": 1,
        "notBefore": "2026-01-01T00:00:00Z",
        "notAfter": "2026-04-01T00:00:00Z",
        "renewalTime": "2026-03-01T00:00:00Z",
    })
}

fn failing() -> Json {
    let mut failure = condition("Issuing", "False", "Failed", "03-01T00:01");
    failure["message"] = "429 urn:ietf:params:acme:error:rateLimited: for the account hunter2".into();
    let mut status = in_use(Some(failure));
    status["failedIssuanceAttempts"] = 3.into();
    status
}

fn first_issuance() -> Json {
    let [ready, issuing] = [("Ready", "False"), ("Issuing", "True")]
        .map(|(of_type, status)| condition(of_type, status, "DoesNotExist", "01-01T00:00"));
    json!({ "conditions": [ready, issuing] })
}

/// The stream, with this status on each Certificate.
fn with_status(stream: &str, status: &Json) -> String {
    let set = |mut object: Json| {
        if object["kind"] == "Certificate" {
            object["status"] = status.clone();
            object["metadata"]["generation"] = 2.into();
        }
        format!("---\n{object}\n")
    };
    objects(stream).into_iter().map(set).collect()
}

fn live(state: &str) -> Job {
    Job::new().state(source("state.yaml", state))
}

fn found(job: &Job) -> Vec<(&'static str, Severity)> {
    findings(job).iter().map(|finding| (finding.code.name(), finding.severity)).collect()
}

/// The findings for [`HEALTHY`] with this status. `explain --host` must agree with them.
#[track_caller]
fn judged(time: &str, status: &Json) -> Vec<(&'static str, Severity)> {
    let state = taken_at(time) + &with_status(HEALTHY, status);
    let result = found(&live(&state));
    assert_eq!(found(&repository(&state)), result, "as the input");
    assert_eq!(found(&repository(HEALTHY).state(source("state.yaml", &state))), result, "below the input");
    let explained = tenantgate::explain_host(&live(&state), "shop.corp.example").unwrap();
    let cause = explained.host.unwrap().paths[0].cause.map(|code| code.name());
    assert_eq!(cause, result.iter().find(|(_, severity)| *severity == Error).map(|(code, _)| *code));
    result
}

#[test]
fn a_renewal_that_fails_is_an_error_while_the_certificate_is_still_ready() {
    assert_eq!(judged("02-01T00:00", &in_use(None)), []);
    assert_eq!(judged("03-02T00:00", &failing()), [(NOT_READY, Error)]);
    assert_eq!(judged("03-20T00:00", &failing()), [(NOT_READY, Error), (EXPIRING, Error)]);
    let state = taken_at("03-02T00:00") + &with_status(HEALTHY, &failing());
    assert_eq!(
        only(&live(&state), NOT_READY, &["shop.corp.example"]).message,
        "the Certificate net/star cannot be renewed: 3 attempts failed (cert-manager's reason: Failed, \
         urn:ietf:params:acme:error:rateLimited)"
    );

    let allowed = edit(
        HEALTHY,
        "star, namespace: net",
        &format!("star, namespace: net, annotations: {{tenantgate/allow: {NOT_READY}}}"),
    );
    assert_clean(&repository(&allowed).state(source("state.yaml", &state)));
    let other_names =
        edit(HEALTHY, "dnsNames: ['*.corp.example']", "dnsNames: ['*.corp.example', corp.example]");
    assert_eq!(found(&repository(&other_names).state(source("state.yaml", &state))), [(NOT_READY, Warning)]);
}

#[test]
fn a_failure_whose_cause_was_taken_back_is_none() {
    let mut status = failing();
    status["conditions"][1]["observedGeneration"] = 1.into();
    assert_eq!(judged("02-01T00:00", &status), []);
}

#[test]
fn an_issuance_is_an_error_only_once_it_is_stuck() {
    assert_eq!(judged("01-01T00:05", &first_issuance()), [(NOT_READY, Warning)]);
    assert_eq!(judged("01-01T01:05", &first_issuance()), [(NOT_READY, Error)]);
    let renewing = in_use(Some(condition("Issuing", "True", "Renewing", "03-01T00:00")));
    assert_eq!(judged("03-01T00:05", &renewing), []);
    assert_eq!(judged("03-01T01:05", &renewing), [(NOT_READY, Error)]);
    // cert-manager does not run.
    assert_eq!(judged("03-01T01:05", &in_use(None)), [(NOT_READY, Error)]);
    let idle = json!({ "conditions": [condition("Ready", "False", "IncorrectCertificate", "01-01T00:00")] });
    assert_eq!(judged("01-01T00:05", &idle), [(NOT_READY, Error)]);
}

#[test]
fn a_short_lived_certificate_that_is_renewed_late_in_its_life_is_on_schedule() {
    let mut status = in_use(None);
    status["notAfter"] = "2026-01-01T01:00:00Z".into();
    status["renewalTime"] = "2026-01-01T00:56:00Z".into();
    assert_eq!(judged("01-01T00:55", &status), []);
    assert_eq!(judged("01-01T00:57", &status), []);
    assert_eq!(judged("01-01T00:59", &status), [(EXPIRING, Error)]);
    assert_eq!(judged("01-01T01:01", &status), [(EXPIRING, Error)]);
}

#[test]
fn without_the_time_of_the_snapshot_no_date_is_judged() {
    let mut long_expired = in_use(None);
    long_expired["notAfter"] = "2001-01-01T00:00:00Z".into();
    let state = |status| format!("{ALL_LISTED}{}", with_status(HEALTHY, status));
    assert_clean(&live(&state(&long_expired)));
    assert_eq!(found(&live(&state(&failing()))), [(NOT_READY, Error)]);
    let mistyped = edit(&taken_at("01-01T00:00"), "2026-01-01T00:00:00Z", "yesterday") + HEALTHY;
    assert_eq!(found(&live(&mistyped)), [("invalid-value", Error)]);
}

#[test]
fn what_no_listener_uses_is_not_judged() {
    let unused = with_status(&certificate("net/other", "other", "a.corp.example"), &failing());
    assert_clean(&live(&(taken_at("12-31T00:00") + HEALTHY + &unused + &secret("net/old", STAR))));
}

#[test]
fn a_bought_certificate_is_a_warning_until_a_sixth_of_its_life_is_left() {
    let cluster = |chain| without(HEALTHY, "Certificate") + &secret("net/star-tls", chain);
    let at = |time, chain| live(&(taken_at(time) + &cluster(chain)));
    assert_eq!(found(&at("10-31T00:00", STAR)), [(EXPIRING, Warning)]);
    assert_eq!(found(&at("11-02T00:00", STAR)), [(EXPIRING, Error)]);
    assert!(
        only(&at("02-01T00:00", RENEWED), EXPIRING, &["shop.corp.example"])
            .message
            .contains("not valid before")
    );

    let maker = object("external-secrets.io/v1", "ExternalSecret", "net/star-tls", "");
    assert_clean(&at("10-31T00:00", STAR).input(source("input.yaml", &maker)));
    let replaced = at("11-02T00:00", STAR).input(source("input.yaml", &secret("net/star-tls", RENEWED)));
    assert_eq!(found(&replaced), [(EXPIRING, Warning)]);
    let encrypted = object("v1", "Secret", "net/star-tls", "data: {tls.crt: 'ENC[AES256_GCM,data:abc]'}");
    assert_eq!(found(&at("11-02T00:00", STAR).input(source("input.yaml", &encrypted))), [(EXPIRING, Error)]);
}

#[test]
fn a_secret_tells_its_names_however_its_chain_is_saved() {
    let deep = edit(
        &without(HEALTHY, "Certificate"),
        "[shop.corp.example]",
        "[shop.corp.example, eu.shop.corp.example]",
    );
    let untidy = format!("\u{feff}Bag Attributes\n{STAR}{COMMON_NAME}").replace('\n', " \r\n");
    let as_text =
        object("v1", "Secret", "net/star-tls", &format!("stringData: {}", json!({ "tls.crt": STAR })));
    for secret in [secret("net/star-tls", STAR), secret("net/star-tls", &untidy), as_text] {
        let finding =
            only(&repository(&(deep.clone() + &secret)), "hostname-not-covered", &["eu.shop.corp.example"]);
        assert!(
            finding.message.contains("Secret net/star-tls is only for *.corp.example, corp.example;"),
            "{finding}"
        );
    }
    let nameless = findings(&repository(&(deep.clone() + &secret("net/star-tls", COMMON_NAME))));
    assert!(nameless[0].message.contains("lists no DNS name"), "{nameless:?}");
    for cut in (0..STAR.len() - 30).step_by(64) {
        let damaged = format!("{}\n-----END CERTIFICATE-----", &STAR[..cut]);
        assert_clean(&repository(&(deep.clone() + &secret("net/star-tls", &damaged))));
    }
}

fn site(name: &str) -> String {
    team_route("team-pay/www", name).replace("name: web", "name: web, port: 8443")
}

/// The platform's Gateway, on copies of the wildcard Secret of the namespace `edge`.
fn on_copies(input: &str) -> Job {
    platform(input).set(BOUGHT).set(COPIED).set("publishing.ingressName=edge")
}

#[test]
fn a_bought_wildcard_is_assumed_to_cover_a_name_only_if_it_was_not_seen() {
    let www = site("www.pay.corp.example");
    assert_clean(&on_copies(&www));
    assert_eq!(found(&on_copies(&site("a.b.pay.corp.example"))), [("hostname-not-covered", Warning)]);
    let seen = on_copies(&www).state(source("state.yaml", &secret("edge/star", STAR)));
    assert_eq!(found(&seen), [("hostname-not-covered", Error)]);

    let served =
        issued(&render(&platform(&www).input(source("registry.yaml", ASKS)))) + &secret("edge/star", STAR);
    let moved = on_copies("").input(source("registry.yaml", ASKS)).state(source("state.yaml", &served));
    assert_eq!(refusal(&moved), ["route-detached"]);
}

#[test]
fn a_working_site_is_not_moved_onto_a_certificate_that_has_expired() {
    let www = site("pay.corp.example");
    let served = issued(&render(&platform(&www).input(source("registry.yaml", ASKS))));
    let moved = |time: &str| {
        let asks = edit(ASKS, "registry: true", &format!("registry: true, takenAt: '{time}T00:00:00Z'"));
        let input = format!("{}---\n{asks}\n", with_key(&secret("edge/star", STAR)));
        on_copies("").input(source("registry.yaml", &input)).state(source("state.yaml", &served))
    };
    assert_eq!(refusal(&moved("2026-06-01")), [""; 0]);
    assert_eq!(refusal(&moved("2027-06-01")), [EXPIRING]);
}

/// It asks for the Gateways of the registry.
const ASKS: &str =
    "{apiVersion: tenantgate/v1alpha1, kind: ClusterValues, metadata: {name: v}, spec: {registry: true}}";

#[test]
fn a_copy_that_differs_from_the_original_is_stale_unless_the_render_rewrites_it() {
    let copy = |chain| secret("team-pay/star, labels: {cozystack.io/wildcard-secret-copy: 'true'}", chain);
    let job = |input: &str, time, chain| {
        let state = taken_at(time) + &secret("edge/star", RENEWED) + &copy(chain);
        on_copies(&(site("pay.corp.example") + input)).state(source("state.yaml", &state))
    };
    let is_stale = |job: &Job| findings(job).iter().any(|finding| finding.message.contains("stale copy"));
    assert!(is_stale(&job("", "04-01T00:00", STAR)) && !is_stale(&job("", "04-01T00:00", RENEWED)));
    assert_eq!(found(&job("", "04-01T00:00", STAR)), [(EXPIRING, Warning)]);
    assert_eq!(found(&job("", "12-01T00:00", STAR)), [(EXPIRING, Error)]);
    let rewriting = format!("{}---\n{ASKS}\n", with_key(&secret("edge/star", RENEWED)));
    assert!(!is_stale(&job(&rewriting, "04-01T00:00", STAR)));
}

#[test]
fn a_secret_without_its_key_is_never_copied() {
    let copies =
        |secret: &str| render(&on_copies(&format!("{secret}---\n{ASKS}\n"))).contains("wildcard-secret-copy");
    assert!(copies(&with_key(&secret("edge/star", STAR))) && !copies(&secret("edge/star", STAR)));
}

#[test]
fn a_tenants_own_file_warns_of_a_copy_that_nothing_makes() {
    let warnings = |job: Job| codes(&tenantgate::render(&job.tenant("team-pay")).unwrap().warnings);
    assert_eq!(warnings(on_copies("")), ["wildcard-secret-missing"]);
    assert_eq!(warnings(on_copies(&with_key(&secret("edge/star", STAR)))), ["wildcard-secret-missing"]);
    assert!(warnings(on_copies("").state(source("state.yaml", &secret("team-pay/star", STAR)))).is_empty());
    assert!(warnings(on_copies("").set("tenantgate.shareWildcard=grant")).is_empty());
}

#[test]
fn a_tenant_is_ready_only_while_its_certificates_are() {
    let www = site("www.pay.corp.example");
    let class = object(
        GATEWAY_API,
        "GatewayClass",
        "traefik",
        "spec: {controllerName: traefik.io/gateway-controller}",
    );
    let running = render(&platform(&www).input(source("registry.yaml", ASKS))) + &class;
    let ready = |time, status: &Json| {
        let state = edit(&taken_at(time), "Issuer, ClusterIssuer, ", "") + &with_status(&running, status);
        let tenants = tenantgate::explain(&platform("").state(source("state.yaml", &state))).unwrap().tenants;
        tenants.iter().find(|tenant| tenant.namespace == "team-pay").unwrap().ready.reason
    };
    assert_eq!(ready("02-01T00:00", &in_use(None)), "Ready");
    assert_eq!(ready("03-02T00:00", &failing()), "CertificateNotReady");
    assert_eq!(ready("01-01T00:05", &first_issuance()), "CertificatePending");
    let mut never_renewed = in_use(None);
    never_renewed["renewalTime"].take();
    assert_eq!(ready("04-02T00:00", &never_renewed), "CertificateExpiring");
}

#[test]
fn a_waiting_move_never_writes_what_a_snapshot_withholds() {
    const KEYSTORE: &str = "tenantgate.certificateSpec.keystores.pkcs12.password=hunter2";
    let job = |input: &str| platform(input).input(source("registry.yaml", ASKS));
    let running = issued(&render(&job(&site("www.pay.corp.example")).set(KEYSTORE)));
    let snapshot = edit(&taken_at("01-01T00:00"), "Issuer, ClusterIssuer, ", "")
        + &running.replace("hunter2", "<withheld>");
    let moved = || {
        job("")
            .set("publishing.certificates.solver=dns01")
            .wait_for_certificates()
            .state(source("state.yaml", &snapshot))
    };
    let kept = objects(&running).into_iter().find(|object| object["kind"] == "Certificate").unwrap();
    let kept_spec = |job: &Job| find(&render(job), &crate::support::id(&kept))["spec"].take();

    assert_eq!(kept_spec(&moved().set(KEYSTORE)), kept["spec"]);
    assert_eq!(refusal(&moved()), ["invalid-value"]);
    assert_eq!(kept_spec(&moved().state(source("whole.yaml", &kept.to_string()))), kept["spec"]);
    assert!(tenantgate::render(&job(&snapshot)).unwrap_err().to_string().contains("pass it with --state"));
}
