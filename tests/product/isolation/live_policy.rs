//! When a release brings the admission policy, and what it does about the live one.

use serde_json::json;

use crate::release::{Release, VALUES};
use crate::support::build::*;
use crate::support::objects;
use crate::{find, render, tenantgate};

const POLICY: &str = "ValidatingAdmissionPolicy /tenantgate";

fn offering(others: &str) -> Release {
    Release { objects: Vec::new(), others: others.into(), carried: json!({ "defaultAdmissionPolicy": true }) }
}

#[test]
fn the_default_denies_wherever_listeners_are_derived_under_isolation() {
    let actions = |release: Release, set: &str| {
        let output = objects(&render(&release.job(set)));
        Vec::from_iter(
            output.iter().filter_map(|one| Some(one["spec"]["validationActions"][0].as_str()?.to_owned())),
        )
    };
    assert_eq!(actions(offering(""), MODES[0].1), ["Deny"]);
    assert_eq!(actions(offering(""), NO_ISOLATION), [""; 0]);
    let key = "tenantgate.tenants.team-pay.gateways.web";
    assert_eq!(
        actions(offering(""), &format!("{key}.derive=false,{key}.listeners.a.protocol=HTTP")),
        [""; 0]
    );

    let by_hand = tenantgate(&["policy", "-f", "-"], VALUES).ok();
    assert_eq!(actions(offering(&by_hand), MODES[0].1), [""; 0]);
}

#[test]
fn a_team_that_leaves_the_values_stays_in_the_policy_while_its_namespace_exists() {
    let without = "tenantgate.tenantNamespaces={none},tenantgate.tenants.team-shop=null";
    let former = |release: &mut Release| {
        find(&release.upgrade(without).manifests, POLICY)["metadata"]["annotations"]["tenantgate/former-tenants"].clone()
    };
    let mut release = offering(&namespace("team-shop", "")).with_live_values();
    assert_eq!(former(&mut release), "team-shop");

    release.carried["liveValues"]["tenantgate"]["tenants"].as_object_mut().unwrap().remove("team-shop");
    assert_eq!(former(&mut release), "team-shop");
    release.others.clear();
    assert_eq!(former(&mut release), json!(null));
}
