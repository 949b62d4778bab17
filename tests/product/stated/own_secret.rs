//! `tenantgate/tls-secret`: a tenant brings its own certificate.

use serde_json::json;

use super::{DNS01, only_error};
use crate::support::build::*;
use crate::support::{each, objects};
use crate::{messages, own_job, render};

fn route(name: &str, secret: &str, hostname: &str) -> String {
    bare_route(&format!("team-refunds/{name}, annotations: {{tenantgate/tls-secret: {secret}}}"), hostname)
}

#[test]
fn the_set_uses_the_secret_and_no_certificate_is_ordered() {
    for hostname in ["shop.refunds.pay.corp.example", "'*.eu.refunds.pay.corp.example'"] {
        for set in [MODES[0].1, DNS01] {
            let output = render(&own_job(&route("app", "bought", hostname)).set(SETS).set(set));
            let all = json!(objects(&output));
            assert_eq!(each(&all, "kind"), ["HTTPRoute", "ListenerSet", "HTTPRoute"], "{output}");
            assert_eq!(all[1]["spec"]["listeners"][1]["tls"]["certificateRefs"][0]["name"], "bought");
            assert_eq!(all[0]["spec"]["parentRefs"][0]["name"], all[1]["metadata"]["name"]);
            assert_eq!(render(&own_job(&output).set(SETS).set(set)), output);
        }
    }
}

#[test]
fn the_certificate_goes_and_comes_back_with_the_annotation() {
    let plain = render(&own_job(&bare_route("team-refunds/app", "shop.refunds.pay.corp.example")).set(SETS));
    let [without, with] = ["{name: app, ", "{annotations: {tenantgate/tls-secret: bought}, name: app, "];
    let brought = render(&own_job(&plain.replace(without, with)).set(SETS));
    assert!(plain.contains("kind: Certificate") && !brought.contains("kind: Certificate"), "{brought}");
    assert_eq!(render(&own_job(&brought.replace(with, without)).set(SETS)), plain);
}

#[test]
fn a_secret_that_would_not_be_used_is_never_passed_over_in_silence() {
    let name = "shop.refunds.pay.corp.example";
    assert_eq!(messages(&own_job(&route("app", "bought", name)).set(FIT), "field-ignored").len(), 1);
    let two = route("a", "one", name) + &route("b", "other", name);
    assert!(only_error(&own_job(&two).set(SETS)).message.contains("another route of the input needs one"));
    let outranked = own_job(&route("app", "bought", "'*.refunds.pay.corp.example'")).set(SETS).set(DNS01);
    assert!(only_error(&outranked).message.contains("outranks any ListenerSet"));
    assert!(only_error(&own_job(&route("app", "Not_A_Name", name)).set(SETS)).message.contains("Not_A_Name"));
}

#[test]
fn a_secret_gives_no_right_to_anothers_name() {
    let job = own_job(&route("app", "bought", "'*.pay.corp.example'")).set(SETS);
    assert!(!render(&job.clone().set(crate::support::build::NO_ISOLATION)).contains("kind: ListenerSet"));
    assert_eq!(only_error(&job).code.name(), "hostname-outside-apex");
}
