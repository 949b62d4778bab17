//! A tenant with `paths` of another's hostname is held to those, by the policy as by the filter.

use serde_json::json;

use super::Guarded;
use crate::cluster::Cluster;
use crate::support::Folder;
use crate::support::crowd::{self, SHARED, beyond_the_grant, gateway, prefix, route};
use crate::support::ingress::Ingress;

#[test]
fn the_policy_and_the_filter_grant_the_same_paths() {
    let (cluster, folder, mut values) = (Cluster::plain(), Folder::new(), crowd::values("dns01", 0..2));
    values["tenantgate"]["tenants"]["t000"]["paths"] = json!({ SHARED: ["/orders", "/carts"] });
    cluster.add_namespaces(&["edge", "api", "t000", "t001"]);
    let guarded = Guarded { values: folder.write("values.yaml", values.to_string()), cluster, folder };
    guarded.cluster.apply(&guarded.tenantgate("policy", "").ok());
    let beyond = beyond_the_grant("t000");
    guarded.until(&beyond[0].1.to_string(), "path-not-granted");

    let with = |id, name, paths: &[_]| route(id, name, &[gateway()], paths);
    let granted = [
        with(
            "t000/a",
            SHARED,
            &[prefix("/orders"), prefix("/carts/open/"), json!({ "type": "Exact", "value": "/carts" })],
        ),
        with("t000/a", "www.t000.example.org", &[]),
        with("api/a", SHARED, &[]),
        Ingress::new("t000/a")
            .path(SHARED, "Prefix", "/orders", "a")
            .path("t000.example.org", "Prefix", "/", "a")
            .0,
    ];
    let others = [
        with("t001/a", SHARED, &[prefix("/orders")]),
        with("t000/a", "v2.api.example.org", &[prefix("/orders")]),
    ];
    let denied = beyond.into_iter().map(|(_, object)| object).chain(others).map(|object| (false, object));
    for (is_admitted, object) in granted.into_iter().map(|object| (true, object)).chain(denied) {
        let object = format!("---\n{object}\n");
        assert_eq!(guarded.admits(&object), is_admitted, "{object}");
        assert_eq!(guarded.tenantgate("render", &object).status == 0, is_admitted, "{object}");
    }
}
