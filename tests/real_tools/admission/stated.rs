//! The policy admits what the registry states, in that Gateway only.

use fastrand::Rng;
use serde_json::json;

use super::{DENIED, Guarded, gateway};
use crate::support::objects;
use crate::support::stated::{TENANTS, random_values};

#[test]
fn random_stated_listeners_are_valid_and_admitted_on_their_own_gateway_alone() {
    let guarded = Guarded::new();
    // The grants for the wildcard Secret go there.
    guarded.cluster.add_namespaces(&["tenant-root"]);
    let (mut random, mut admitted, mut denied) = (Rng::with_seed(25), 0, 0);
    for round in 0..20 {
        let mut values = random_values(&mut random);
        // The denial names this class once the API server has the new policy.
        let marker = format!("marker-{round}-class");
        values["gateway"]["tenantSelectableClasses"] = json!(["edge-tunnel", marker]);
        guarded.folder.write("values.yaml", values.to_string());
        guarded.cluster.apply(&guarded.tenantgate("policy", "").ok());
        guarded.until(&gateway("team-web/probe", "typo"), &marker);

        let render = |(namespace, _)| guarded.tenantgate(&format!("render --tenant {namespace}"), "").stdout;
        let rendered = objects(&TENANTS.map(render).join("---\n"));
        let stream = |objects: &[serde_json::Value]| {
            String::from_iter(objects.iter().map(|object| format!("---\n{object}\n")))
        };
        if rendered.is_empty() {
            continue;
        }
        admitted += guarded.dry_run(&stream(&rendered)).ok().lines().count();

        let mut copies = rendered;
        copies.retain(|object| object["kind"] == "Gateway" && object.to_string().contains("\"TCP\""));
        for mut copy in copies {
            copy["metadata"]["name"] = "copy".into();
            guarded.dry_run(&copy.to_string()).fails(1, DENIED);
            denied += 1;
        }
    }
    assert!(admitted > 100 && denied > 3, "only {admitted} admitted and {denied} denied");
}
