//! For random valid Gateways, rendering what `init --from` prints gives those Gateways back.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};
use tenantgate::{Change, Job};

use super::init;
use crate::guarantees::requested_seeds;
use crate::source;
use crate::support::build::object;
use crate::support::hand_written::random_cluster;
use crate::support::{id, objects};

/// A Gateway as the API server would store it, without our labels and annotations.
fn as_stored(mut gateway: Json) -> Json {
    let default = |map: &mut Json, key: &str, value: Json| {
        if map[key].is_null() {
            map[key] = value;
        }
    };
    let items =
        |list: &mut Json, fill: &dyn Fn(&mut Json)| list.as_array_mut().into_iter().flatten().for_each(fill);
    for (part, ours) in [("labels", "cozystack.io/"), ("annotations", "tenantgate/")] {
        default(&mut gateway["metadata"], part, json!({}));
        gateway["metadata"][part].as_object_mut().unwrap().retain(|key, _| !key.starts_with(ours));
    }
    items(&mut gateway["spec"]["addresses"], &|address| default(address, "type", "IPAddress".into()));
    items(&mut gateway["spec"]["listeners"], &|listener| {
        let allowed = &mut listener["allowedRoutes"];
        default(&mut allowed["namespaces"], "from", "Same".into());
        items(&mut allowed["kinds"], &|kind| default(kind, "group", "gateway.networking.k8s.io".into()));
        if let Some(tls) = listener.get_mut("tls") {
            default(tls, "mode", "Terminate".into());
            items(&mut tls["certificateRefs"], &|reference| {
                default(reference, "kind", "Secret".into());
                default(reference, "group", "".into());
            });
        }
    });
    // The list is keyed by name, so its order says nothing.
    gateway["spec"]["listeners"].as_array_mut().unwrap().sort_by_key(|listener| listener["name"].to_string());
    gateway
}

/// Each route's parent, reason and listeners.
fn verdicts(job: &Job) -> BTreeMap<String, (&'static str, Vec<String>)> {
    let routes = tenantgate::explain(job).unwrap().routes.into_iter();
    let verdict = |mut route: tenantgate::explanation::Route| {
        route.listeners.sort();
        (format!("{} on {}", route.name, route.gateway), (route.reason, route.listeners))
    };
    routes.map(verdict).collect()
}

/// The API server takes every random listener, and the controller Cilium does not.
const BROKEN_AS_WRITTEN: [&str; 2] = ["not-supported", "passthrough-overlaps-wildcard"];

#[test]
fn the_printed_values_give_the_gateways_back_and_every_route_keeps_its_verdict() {
    let mut reasons: BTreeMap<&str, usize> = BTreeMap::new();
    for seed in requested_seeds().unwrap_or(0..100) {
        let written = random_cluster(seed);
        let stream =
            |objects: &[Json]| String::from_iter(objects.iter().map(|object| format!("---\n{object}\n")));
        let outcome = init(&stream(&written), &[]);
        assert_eq!((outcome.status, &*outcome.stderr), (0, ""), "seed {seed}");
        let values = source("values.yaml", &outcome.stdout);

        // The values alone are rendered, so nothing can come from the Gateways as they were written.
        let carrier = "{apiVersion: tenantgate/v1alpha1, kind: ClusterValues, metadata: {name: a}, spec: {registry: true}}";
        let warn = |job: Job, code: &str| job.warn(code.parse().unwrap());
        let job = BROKEN_AS_WRITTEN.into_iter().fold(Job::new().values(values.clone()), warn);
        let rendered = crate::render(&job.input(source("carrier.yaml", carrier)));
        let (gateways, others): (Vec<_>, Vec<_>) =
            written.iter().cloned().partition(|one| one["kind"] == "Gateway");
        let by_id =
            |all: Vec<Json>| BTreeMap::from_iter(all.into_iter().map(|one| (id(&one), as_stored(one))));
        assert_eq!(by_id(objects(&rendered)), by_id(gateways), "seed {seed}");

        let snapshot =
            object("tenantgate/v1alpha1", "Snapshot", "cluster", "spec: {listed: [ReferenceGrant]}");
        let live = Job::new().state(source("before.yaml", &(snapshot + &stream(&written))));
        let after =
            Job::new().values(values.clone()).state(source("after.yaml", &(rendered + &stream(&others))));
        let before = verdicts(&live);
        assert_eq!((before.len(), &verdicts(&after)), (10, &before), "seed {seed}");
        before.values().for_each(|(reason, _)| *reasons.entry(reason).or_default() += 1);
        let mut refusal = crate::refusal(&after.input(source("carrier.yaml", carrier)));
        refusal.retain(|code| !BROKEN_AS_WRITTEN.contains(code));
        assert_eq!(refusal, [""; 0], "seed {seed}");

        let plan = tenantgate::plan(&live, &Change::new().values(values)).unwrap();
        assert!(
            plan.routes.is_empty() && plan.hostnames.is_empty() && plan.tenants.is_empty(),
            "seed {seed}: {plan:#?}"
        );
        assert!(
            plan.changes.iter().all(|change| change.why.contains("only gets tenantgate's labels")),
            "seed {seed}: {plan:#?}"
        );
    }
    assert_eq!(reasons.len(), 4, "some verdict never came up: {reasons:?}");
}
