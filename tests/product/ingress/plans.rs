//! What `plan` says when routes take over from an Ingress.

use tenantgate::{Change, Job, Plan};

use super::{HOST, in_mode, shop};
use crate::source;
use crate::support::build::{GATEWAY_API, object};
use crate::support::ingress::Ingress;

const SITE: &str = "shop.example.org";

fn repository(input: &str) -> Job {
    let listener = "{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}";
    let gateway = object(
        GATEWAY_API,
        "Gateway",
        "shop/web",
        &format!("spec: {{gatewayClassName: envoy, listeners: [{listener}]}}"),
    );
    Job::new().input(source("input.yaml", &(gateway + input)))
}

/// It sends `/` to the Service web, and `/api` to the Service api.
fn ingress() -> Ingress {
    Ingress::site("shop/web", SITE).path(SITE, "Prefix", "/api", "api")
}

/// `more` goes into each rule.
fn route(paths: &[(&str, &str)], more: &str) -> String {
    let rule = |(path, service): &(&str, &str)| {
        format!(
            "{{matches: [{{path: {{value: {path}}}}}], backendRefs: [{{name: {service}, port: 80}}], {more}}}"
        )
    };
    let rules = Vec::from_iter(paths.iter().map(rule)).join(", ");
    object(
        GATEWAY_API,
        "HTTPRoute",
        "shop/web",
        &format!("spec: {{parentRefs: [{{name: web}}], hostnames: [{SITE}], rules: [{rules}]}}"),
    )
}

const BOTH: [(&str, &str); 2] = [("/", "web"), ("/api", "api")];

fn plan(before: impl ToString, after: &str) -> Plan {
    tenantgate::plan_between(&repository(&before.to_string()), &repository(after)).unwrap()
}

fn found(plan: &Plan) -> Vec<String> {
    plan.findings.iter().map(|finding| format!("{} {}", finding.severity, finding.code)).collect()
}

#[test]
fn a_whole_conversion_passes_and_says_how_to_try_it() {
    let plan = plan(ingress(), &route(&BOTH, ""));
    assert_eq!(found(&plan), [""; 0]);
    assert!(plan.hostnames.iter().all(|change| change.works), "{plan:#?}");
    let note = plan.notes.iter().find(|note| note.topic == "ingress").unwrap();
    assert!(
        note.commands[0]
            .starts_with(&format!("curl --resolve \"{SITE}:443:$(kubectl get gateway web -n shop"))
    );
}

#[test]
fn a_path_that_falls_to_another_service_is_lost() {
    let plan = plan(ingress(), &route(&BOTH[..1], ""));
    assert_eq!(found(&plan), ["error route-detached"]);
    assert!(plan.findings[0].message.contains("serves shop.example.org/api now"), "{plan:#?}");
}

#[test]
fn removing_an_ingress_with_its_application_only_warns() {
    let removed = plan(ingress(), "");
    assert_eq!(found(&removed), ["warning hostname-removed"]);
    assert_eq!(
        (removed.hostnames[0].gateway.as_str(), removed.hostnames[0].works),
        ("IngressClass/nginx", false)
    );
    assert_eq!(found(&plan(ingress(), &Ingress::site("shop/renamed", SITE).to_string())), [""; 0]);
}

#[test]
fn each_kind_of_protection_needs_its_like_on_the_route() {
    let policy = |field: &str| {
        let spec = format!(
            "spec: {{targetRefs: [{{group: gateway.networking.k8s.io, kind: HTTPRoute, name: web}}], {field}: {{}}}}"
        );
        object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", "shop/guard", &spec)
    };
    for (annotation, right, wrong) in
        [("auth-secret", "basicAuth", "authorization"), ("whitelist-source-range", "authorization", "oidc")]
    {
        let (closed, open) = (ingress().nginx(annotation, "x"), route(&BOTH, ""));
        assert_eq!(found(&plan(&closed, &open)), ["error policy-detached"]);
        assert_eq!(
            found(&plan(&closed, &format!("{closed}{open}"))),
            ["error policy-detached"],
            "beside the Ingress"
        );
        assert_eq!(found(&plan(&closed, &(policy(wrong) + &open))), ["error policy-detached"]);
        assert_eq!(found(&plan(&closed, &(policy(right) + &open))), [""; 0]);
    }
}

#[test]
fn a_setting_that_the_route_lacks_is_named() {
    let slow = ingress().nginx("proxy-read-timeout", "600");
    assert_eq!(found(&plan(&slow, &route(&BOTH, ""))), ["warning setting-dropped"]);
    assert_eq!(found(&plan(&slow, &route(&BOTH, "timeouts: {request: 600s}"))), [""; 0]);
}

#[test]
fn a_plan_lists_what_a_mode_writes_and_names_the_next_step() {
    let step = |from: &str, to: &str| {
        let plan = tenantgate::plan(
            &in_mode(from, shop()),
            &Change::new().set(format!("tenantgate.ingress.mode={to}")),
        )
        .unwrap();
        let changes =
            plan.changes.iter().filter(|change| change.namespace.as_deref() == Some("team-refunds"));
        let changes = Vec::from_iter(changes.map(|change| format!("{:?} {}", change.action, change.kind)));
        (changes, plan.notes.into_iter().find(|note| note.topic == "ingress").unwrap())
    };
    let (changes, note) = step("keep", "beside");
    assert_eq!(changes, ["Create HTTPRoute", "Create ReferenceGrant"]);
    assert!(
        note.text.contains("The next step is the mode switch")
            && note.commands[0].ends_with(&format!("https://{HOST}/"))
    );
    assert_eq!(step("switch", "replace").0, ["Update HTTPRoute", "Delete ReferenceGrant", "Delete Ingress"]);
}

#[test]
fn a_change_of_class_names_the_outage() {
    let served = route(&BOTH, "");
    let after = Job::new().input(source(
        "input.yaml",
        &tenantgate::render(&repository(&served)).unwrap().manifests.replace("envoy", "traefik"),
    ));
    let plan = tenantgate::plan_between(&repository(&served), &after).unwrap();
    assert_eq!(found(&plan), ["warning address-changes"]);
    assert!(
        plan.findings[0].message.contains(SITE) && plan.summary.contains("an outage and a new address"),
        "{plan:#?}"
    );
    assert_eq!(
        found(&tenantgate::plan_between(&repository(""), &after).unwrap()),
        ["warning address-changes"; 0]
    );
}

#[test]
fn converting_an_ingress_leaves_the_certificates_of_the_others_known() {
    let folder = crate::support::Folder::new();
    let init =
        ["init", "--from", "fixtures/ingresses", "--class", "envoy", "--issuer", "letsencrypt-gateway"];
    let values = folder.write(
        "values.yaml",
        crate::tenantgate(&init, "").ok().replace("ignoreAnnotations: []", "ignoreAnnotations: ['*']"),
    );
    for (now, next) in [
        ("tenantgate.ingress.mode=beside", "tenantgate.tenants.blog.ingressMode=replace"),
        ("tenantgate.classes.envoy.listenerSets=true", "tenantgate.ingress.mode=beside"),
    ] {
        let plan = crate::tenantgate(
            &["plan", "-f", &values, "fixtures/ingresses", "--set", now, "--to-set", next],
            "",
        );
        assert!(plan.stdout.contains("Plan: ") && !plan.stdout.contains("secret-missing"), "{}", plan.stdout);
    }
}
