//! The steps of a move, against a cluster that holds what the earlier steps wrote.

use serde_json::{Value as Json, json};
use tenantgate::Job;

use super::{HOST, ROUTE, in_mode, of_kind, refused, shop};
use crate::support::build::{CERT_MANAGER, SETS, object};
use crate::support::ingress::Ingress;
use crate::support::objects;
use crate::{codes, issued, render, source};

const WITHOUT_SETS: &str = "tenantgate.fitRoutes=false";

/// One application and the platform, with every Certificate issued.
struct Live {
    set: &'static str,
    chart: String,
    application: String,
    platform: String,
    further: String,
}

impl Live {
    fn new(set: &'static str, chart: impl ToString) -> Self {
        let chart = chart.to_string();
        let mut live =
            Self { set, application: chart.clone(), chart, platform: String::new(), further: String::new() };
        live.deploy_platform();
        live
    }

    fn state(&self) -> String {
        let snapshot = object(
            "tenantgate/v1alpha1",
            "Snapshot",
            "cluster",
            "spec: {listed: [Ingress, Certificate, ReferenceGrant], objects: 0}",
        );
        let id = "team-refunds/shop-tls, ownerReferences: [{apiVersion: networking.k8s.io/v1, kind: Ingress, name: shop}]";
        let spec = format!(
            "spec: {{secretName: shop-tls, dnsNames: [{HOST}], issuerRef: {{kind: ClusterIssuer, name: corp-ca}}}}"
        );
        let of_shim = if self.application.contains("kind: Ingress\n") {
            object(CERT_MANAGER, "Certificate", id, &spec)
        } else {
            String::new()
        };
        snapshot.replace(", objects: 0", "")
            + &issued(&format!("{}{}{of_shim}", self.application, self.platform))
            + &self.further
    }

    fn job(&self, mode: &str, input: &str) -> Job {
        in_mode(mode, input).set(self.set).state(source("state.yaml", &self.state()))
    }

    fn application_in(&self, mode: &str) -> Job {
        self.job(mode, &self.chart)
    }

    #[track_caller]
    fn deploy(&mut self, mode: &str) {
        self.application = render(&self.application_in(mode));
    }

    #[track_caller]
    fn deploy_platform(&mut self) {
        self.platform = render(&self.job("keep", "").tenant("team-pay"));
    }

    /// The Secrets of the listeners for the host.
    fn secrets(&self) -> Vec<String> {
        let all = objects(&format!("{}{}", self.application, self.platform));
        let listeners = all.iter().filter_map(|one| one["spec"]["listeners"].as_array()).flatten();
        let secret =
            |listener: &Json| Some(listener["tls"]["certificateRefs"][0]["name"].as_str()?.to_owned());
        listeners.filter(|listener| listener["hostname"] == HOST).filter_map(secret).collect()
    }
}

fn own_secret() -> String {
    format!("web-{}-tls", ROUTE.strip_prefix("shop-").unwrap())
}

#[test]
fn without_sets_each_step_is_refused_until_the_one_before_it_is_deployed() {
    let mut live = Live::new(WITHOUT_SETS, shop().issued_by("corp-ca"));
    refused(&live.application_in("replace"), "route-detached");
    live.deploy("beside");
    refused(&live.application_in("switch"), "route-detached");
    live.deploy_platform();
    assert!(of_kind(&live.platform, "Certificate").is_empty());
    refused(&live.application_in("replace"), "certificate-expiring");

    live.deploy("switch");
    live.deploy_platform();
    assert_eq!((live.secrets(), of_kind(&live.platform, "Certificate").len()), (vec!["shop-tls".into()], 1));
    refused(&live.application_in("replace"), "certificate-expiring");
    live.deploy_platform();
    assert_eq!(live.secrets(), [own_secret()]);

    live.deploy("replace");
    let before = live.platform.clone();
    live.deploy_platform();
    assert_eq!(live.platform, before);
    live.deploy("replace");
}

#[test]
fn with_sets_the_platform_is_never_deployed_again() {
    let mut live = Live::new(SETS, shop().issued_by("corp-ca"));
    refused(&live.application_in("switch"), "route-detached");
    live.deploy("beside");
    assert!(crate::refusal(&live.application_in("replace")).contains(&"certificate-not-issued"));
    live.deploy("switch");
    assert_eq!(live.secrets(), ["shop-tls"]);
    live.deploy("replace");
    assert_eq!(live.secrets(), [own_secret()]);
}

#[test]
fn the_way_back_goes_through_beside() {
    for set in [WITHOUT_SETS, SETS] {
        let mut live = Live::new(set, shop().issued_by("corp-ca"));
        for mode in ["beside", "switch", "switch", "replace"] {
            live.deploy(mode);
            live.deploy_platform();
        }
        live.deploy("switch");
        live.deploy_platform();
        refused(&live.application_in("keep"), "route-detached");
        live.deploy("beside");
        live.deploy_platform();
        assert_eq!(live.secrets(), ["shop-tls"]);
        live.deploy("keep");
        live.deploy_platform();
        assert_eq!((live.secrets(), &live.application), (vec![], &live.chart));
    }
}

#[test]
fn a_host_is_switched_only_once_the_paths_of_all_its_ingresses_are_served() {
    let mut live = Live::new(WITHOUT_SETS, shop().issued_by("corp-ca"));
    live.further = Ingress::new("team-refunds/api").path(HOST, "Prefix", "/api", "api").to_string();
    live.deploy("beside");
    live.deploy_platform();
    let finding = refused(&live.application_in("switch"), "route-detached");
    assert!(finding.message.contains("/api, a path of Ingress team-refunds/api"), "{finding}");
}

#[test]
fn a_protected_site_gets_its_route_only_once_a_policy_waits_for_that() {
    let ignored = "tenantgate.ingress.ignoreAnnotations={*/auth-*}";
    let mut live = Live::new(ignored, shop().nginx("auth-url", "https://login.example"));
    let finding = refused(&live.application_in("beside"), "policy-detached");
    let target = finding.help.split('`').rfind(|part| part.starts_with("{group")).unwrap();
    let policy = |field: &str| {
        let spec = format!("spec: {{targetRefs: [{target}], {field}: {{}}}}");
        object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", "team-refunds/login", &spec)
    };
    live.further = policy("cors");
    refused(&live.application_in("beside"), "policy-detached");
    live.further = policy("extAuth");
    live.deploy("beside");
}

#[test]
fn a_listed_annotation_does_not_open_a_new_site_either() {
    let live = Live::new("tenantgate.ingress.ignoreAnnotations={*/auth-*}", shop());
    let new = Ingress::site("team-refunds/admin", "admin.refunds.pay.corp.example")
        .nginx("auth-url", "https://login.example");
    refused(&live.job("replace", &new.to_string()), "policy-detached");
}

#[test]
fn without_a_state_a_switch_says_that_it_is_not_checked() {
    let warnings = |job: Job| codes(&tenantgate::render(&job).unwrap().warnings);
    assert_eq!(warnings(in_mode("beside", shop())), [""; 0]);
    assert_eq!(warnings(in_mode("replace", shop())), ["ingress-move-unchecked"]);
    let mut empty = Live::new(WITHOUT_SETS, shop());
    empty.application.clear();
    assert!(!warnings(empty.application_in("replace")).contains(&"ingress-move-unchecked"));
}

#[test]
fn a_second_gateway_serves_with_the_certificates_of_the_one_that_it_stands_beside() {
    let route = crate::support::build::bare_route(
        "team-pay/www, annotations: {tenantgate/gateway: 'web,next'}",
        "www.pay.corp.example",
    );
    let job = |beside: &str| {
        let set =
            format!("tenantgate.fitRoutes=true,tenantgate.tenants.team-pay.gateways.next.beside={beside}");
        crate::own_job(&route).set(set).tenant("team-pay")
    };
    let output = render(&job("web"));
    let secrets = Vec::from_iter(
        of_kind(&output, "Gateway").iter().map(|one| one["spec"]["listeners"][1]["tls"].clone()),
    );
    assert!(secrets.len() == 2 && secrets[0] == secrets[1] && secrets[0] != json!(null), "{output}");
    assert_eq!(of_kind(&output, "Certificate").len(), 1);
    refused(&job("wbe"), "invalid-value");
}
