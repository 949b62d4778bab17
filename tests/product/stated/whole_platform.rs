//! `certificateSpec` and `redirect`, which count for every tenant.

use serde_json::{Value as Json, json};

use super::{DNS01, only_error, stating};
use crate::support::build::*;
use crate::support::objects;
use crate::{own_job, render, tenantgate};

/// A platform and an application that together have every kind of Certificate and of redirect.
fn everything(set: &str) -> Vec<Json> {
    let stated =
        stating("www: {hostname: www.pay.corp.example}", &team_route("team-pay/a", "a.pay.corp.example"))
            .set(FIT);
    let application = own_job(&bare_route("team-refunds/app", "app.refunds.pay.corp.example")).set(SETS);
    let jobs = [stated.clone(), stated.set(DNS01), application];
    jobs.into_iter().flat_map(|job| objects(&render(&job.set(set)))).collect()
}

fn is_redirect(object: &&Json) -> bool {
    object["metadata"]["name"].as_str().unwrap().ends_with("-redirect")
}

#[test]
fn every_certificate_gets_the_spec() {
    let all = everything("tenantgate.certificateSpec.privateKey.algorithm=ECDSA");
    let certificates = Vec::from_iter(all.iter().filter(|object| object["kind"] == "Certificate"));
    assert_eq!(certificates.len(), 6);
    assert!(certificates.iter().all(|one| one["spec"]["privateKey"] == json!({ "algorithm": "ECDSA" })));
}

#[test]
fn the_spec_cannot_change_names_secret_or_issuer() {
    for field in
        ["dnsNames={a.example}", "commonName=a.example", "secretName=a", "issuerRef.name=a", "isCA=true"]
    {
        let error = only_error(&stating("", "").set(format!("tenantgate.certificateSpec.{field}")));
        assert!(error.message.contains("may not change"), "{error:#?}");
    }
    for slip in ["duration=90d", "privateKey.algorithm=ecdsa", "durration=1h"] {
        only_error(&stating("", "").set(format!("tenantgate.certificateSpec.{slip}")));
    }
}

#[test]
fn every_redirect_gets_the_metadata_or_none_is_written() {
    let all = everything("tenantgate.redirect.labels.a=b,tenantgate.redirect.annotations.c=d");
    let redirects = Vec::from_iter(all.iter().filter(is_redirect).map(|redirect| &redirect["metadata"]));
    assert_eq!(redirects.len(), 5);
    assert!(
        redirects
            .iter()
            .all(|metadata| metadata["labels"]["a"] == "b" && metadata["annotations"]["c"] == "d")
    );
    assert_eq!(everything("tenantgate.redirect=false").iter().filter(is_redirect).count(), 0);
}

#[test]
fn what_leaves_the_values_leaves_the_objects() {
    let plain = render(&stating("", "").set(DNS01));
    for set in
        ["certificateSpec.duration=1h", "redirect.annotations.a=b", "redirect.labels.a=b", "redirect=false"]
    {
        let set = format!("tenantgate.{set}");
        let changed = render(&own_job(&plain).set(DNS01).set(&set));
        assert!(changed != plain && changed == render(&stating("", "").set(DNS01).set(&set)), "{set}");
        assert_eq!(render(&own_job(&changed).set(DNS01)), plain, "{set}");
    }
}

#[test]
fn the_starting_values_keep_external_dns_off_the_redirect() {
    let values =
        tenantgate(&["init", "--host", "example.org", "--class", "envoy", "--tenant", "team-a"], "").ok();
    let job = tenantgate::Job::new().values(crate::source("values.yaml", &values)).tenant("team-a");
    let redirect = crate::find(&render(&job), "HTTPRoute team-a/web-http-redirect");
    assert_eq!(redirect["metadata"]["annotations"]["external-dns.alpha.kubernetes.io/controller"], "none");
}
