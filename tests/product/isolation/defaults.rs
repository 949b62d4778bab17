//! Registered tenants are isolated and get a grant, unless the values say otherwise.

use serde_json::json;
use tenantgate::{Emit, Error, Job};

use super::refusal;
use crate::release::{Release, site, three_sites};
use crate::support::build::*;
use crate::support::{id, objects};
use crate::{codes, find, job, own_job, render, source};

const SECRET: &str = "publishing.certificates.wildcardSecretName=star";
const AS_BEFORE: &str = "tenantgate.isolation=false,tenantgate.shareWildcard=copy";
const STEP: &str = "`tenantgate.isolation: false`";

fn ids(output: &str, kinds: &[&str]) -> Vec<String> {
    objects(output).iter().filter(|one| kinds.iter().any(|kind| one["kind"] == *kind)).map(id).collect()
}

#[track_caller]
fn help_of_refusal(job: &Job) -> String {
    let Err(Error::Refused(findings)) = tenantgate::render(job) else { panic!("not refused") };
    findings.into_iter().find(|finding| finding.is_error()).unwrap().help
}

#[test]
fn a_registered_tenant_gets_what_the_stated_values_give_and_cozystacks_keeps_its_own() {
    let input = tenant("tenant-root/acme", "gateway: true") + &tenant("tenant-acme/shop", "");
    for (mode, set) in MODES {
        let of = |namespace: &str, more: &str| render(&own_job(&input).set(set).set(more).tenant(namespace));
        let stated = "tenantgate.isolation=true,tenantgate.shareWildcard=grant";
        assert_eq!(of("team-pay", set), of("team-pay", stated), "{mode}");
        assert_eq!(of("tenant-acme", set), of("tenant-acme", AS_BEFORE), "{mode}");
        if mode != "http01" {
            assert_ne!(of("team-pay", set), of("team-pay", AS_BEFORE), "{mode}");
            assert_ne!(of("tenant-acme", set), of("tenant-acme", stated), "{mode}");
        }
    }
}

#[test]
fn cozystacks_controller_is_not_asked_for_a_default() {
    let registered = job(&request("")).set("tenantgate.tenants.tenant-acme.gateway=true").set(SECRET);
    let registered = registered.emit(Emit::TenantGateway);
    assert_eq!(render(&registered), render(&registered.clone().set(AS_BEFORE)));
}

#[test]
fn what_the_operator_states_for_a_listener_stays() {
    let stating = |entry: &str| {
        let values = format!("tenantgate: {{tenants: {{{entry}}}}}");
        own_job("").values(source("stated.yaml", &values)).tenant("team-pay")
    };
    let open = "{hostname: a.pay.corp.example, allowedRoutes: {namespaces: {from: All}}}";
    let output =
        render(&stating(&format!("team-pay: {{listeners: {{a: {open}, b: {{protocol: TCP, port: 22}}}}}}")));
    assert_eq!(
        find(&output, "Gateway team-pay/web")["spec"]["listeners"][1]["allowedRoutes"]["namespaces"]["from"],
        "All"
    );

    // Nobody has said that this tenant should answer for every name.
    let hostless = stating("team-refunds: {listeners: {a: {tls: {certificateRefs: [{name: a}]}}}}");
    assert!(help_of_refusal(&hostless).contains(STEP));
}

#[test]
fn a_refusal_that_the_default_brings_names_the_step() {
    let teams = String::from_iter((0..40).map(|n| format!("    t{n}: {{parent: team-pay}}\n")));
    let crowded = Job::new().values(source("values.yaml", &format!("{OWN_VALUES}{teams}")));
    let thief = own_job(&team_route("team-refunds/r", "www.pay.corp.example"));
    let live = three_sites() + &site("team-shop/legacy", "old.pay.example.org");
    let release = Release::install(&format!("{SECRET},{AS_BEFORE}"), &live);
    for job in [crowded.set(MODES[3].1).tenant("team-pay"), thief, release.job(SECRET)] {
        assert!(help_of_refusal(&job).contains(STEP), "{}", help_of_refusal(&job));
        assert_eq!(refusal(&job.set(NO_ISOLATION)), [""; 0]);
    }
    // An operator who asks for isolation means to cut such a route off.
    assert_eq!(refusal(&release.job(&format!("{SECRET},tenantgate.isolation=true"))), [""; 0]);
}

#[test]
fn the_copies_go_with_the_second_upgrade() {
    let mut release =
        Release::install(&format!("{SECRET},{AS_BEFORE}"), &(three_sites() + &tls_secret("certs/star")));
    release.carried["missingGrants"] = json!(["certs/web-team-pay"]);
    let kinds = ["Secret", "Gateway", "ReferenceGrant"];
    let [copy, gateway, grant] =
        ["Secret team-pay/star", "Gateway team-pay/web", "ReferenceGrant certs/web-team-pay"];
    assert_eq!(ids(&release.upgrade(SECRET).manifests, &kinds), [copy, gateway, grant]);
    let second = release.upgrade(SECRET);
    assert_eq!(
        (ids(&second.manifests, &kinds), codes(&second.warnings)),
        (vec![gateway.into(), grant.into()], vec![])
    );
}

#[test]
fn a_copy_comes_before_its_gateway_wherever_the_secret_stands() {
    let asks = object("tenantgate/v1alpha1", "ClusterValues", "c", "spec: {registry: true}");
    let rendered = |input: &str| render(&own_job(input).set(SECRET).set(AS_BEFORE));
    let output = rendered(&(asks + &tls_secret("tenant-root/star")));
    let order = ids(&output, &["Secret", "Gateway"]);
    let place = |wanted: String| order.iter().position(|one| *one == wanted).unwrap();
    for team in ["team-pay", "team-web"] {
        assert!(place(format!("Secret {team}/star")) < place(format!("Gateway {team}/web")), "{order:?}");
    }
    assert_eq!(rendered(&output), output);
}
