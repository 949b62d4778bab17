//! The guarantees hold for stated listeners and Gateways too.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value as Json;
use tenantgate::{Change, Code, Job};

use super::neighbours::mischief;
use super::simulation::{items, text};
use super::slips::{actual_changes, planned_changes};
use super::{pick, published};
use crate::source;
use crate::support::build::*;
use crate::support::stated::{TENANTS, random_values};
use crate::support::{id, objects};

fn job(values: &Json) -> Job {
    Job::new().values(source("values.yaml", &values.to_string()))
}

/// What each tenant that is not refused gets.
fn by_tenant(job: &Job) -> BTreeMap<&'static str, String> {
    let one = |(namespace, _): (&'static str, _)| {
        Some((namespace, tenantgate::render(&job.clone().tenant(namespace)).ok()?.manifests))
    };
    TENANTS.into_iter().filter_map(one).collect()
}

/// The values, with the stated listeners and Gateways of one tenant drawn afresh.
fn edited(values: &Json, random: &mut Rng) -> Json {
    let (mut edited, (namespace, _)) = (values.clone(), *pick(random, &TENANTS));
    edited["tenantgate"]["tenants"][namespace] =
        random_values(random)["tenantgate"]["tenants"][namespace].take();
    edited
}

/// Each stated listener of a stream: its Gateway with the class, and its name with its hostname.
fn stated_listeners(stream: &str) -> BTreeSet<(String, String)> {
    let mut stated = BTreeSet::new();
    for gateway in objects(stream).iter().filter(|object| object["kind"] == "Gateway") {
        let listeners = items(&gateway["spec"]["listeners"]).iter();
        let listeners = listeners.filter(|listener| text(&listener["name"]).starts_with("team-"));
        stated
            .extend(listeners.map(|it| (with_class(gateway), format!("{} {}", it["name"], it["hostname"]))));
    }
    stated
}

fn with_class(gateway: &Json) -> String {
    format!("{} {}", id(gateway), gateway["spec"]["gatewayClassName"])
}

#[test]
fn the_output_is_settled_and_becomes_what_other_values_would_give() {
    let (mut random, mut compared) = (Rng::with_seed(21), 0);
    for _ in 0..80 {
        let (old, new) = (random_values(&mut random), random_values(&mut random));
        let expected = by_tenant(&job(&new));
        for (namespace, output) in by_tenant(&job(&old)).iter().filter(|(_, output)| !output.is_empty()) {
            let again =
                |values| tenantgate::render(&job(values).input(source("in", output)).tenant(*namespace));
            assert_eq!(&again(&old).unwrap().manifests, output, "{old}");
            if let Some(expected) = expected.get(namespace) {
                assert_eq!(&again(&new).unwrap().manifests, expected, "{old}\n{new}");
                compared += 1;
            }
        }
    }
    assert!(compared > 70, "only {compared} tenants");
}

#[test]
fn no_stated_listener_is_lost_in_silence() {
    let (mut random, mut losses) = (Rng::with_seed(22), 0);
    for _ in 0..120 {
        let old = random_values(&mut random);
        let new = edited(&old, &mut random);
        for (namespace, live) in by_tenant(&job(&old)).iter().filter(|(_, live)| !live.is_empty()) {
            let next = job(&new).state(source("live", live)).tenant(*namespace);
            let Ok(rendered) = tenantgate::render(&next) else { continue };
            // The values themselves name the Gateways and their classes.
            let gateways = Vec::from_iter(objects(&rendered.manifests).iter().map(with_class));
            let mut lost = &stated_listeners(live) - &stated_listeners(&rendered.manifests);
            lost.retain(|(gateway, _)| gateways.contains(gateway));
            let is_told = rendered.warnings.iter().any(|warning| warning.code == Code::ListenerDropped);
            assert!(lost.is_empty() || is_told, "{lost:?}: {old}\n{new}");
            losses += lost.len();
        }
    }
    assert!(losses > 40, "only {losses} losses");
}

#[test]
fn plan_predicts_render() {
    let (mut random, mut changed, mut refused) = (Rng::with_seed(23), 0, 0);
    for _ in 0..80 {
        let (old, new) = (random_values(&mut random), random_values(&mut random));
        // A change is laid over the old values, so those go first.
        let change = Change::new().values(source("none.yaml", "{tenantgate: null, publishing: null}"));
        let change = change.values(source("new.yaml", &new.to_string()));
        let plan = tenantgate::plan(&job(&old), &change).unwrap();
        let after = by_tenant(&job(&new));
        for (namespace, before) in by_tenant(&job(&old)) {
            let Some(after) = after.get(namespace) else {
                assert!(plan.findings.iter().any(|finding| finding.is_error()), "{old}\n{new}");
                refused += 1;
                continue;
            };
            let actual = actual_changes(&before, after);
            assert_eq!(planned_changes(&plan, namespace), actual, "{old}\n{new}");
            changed += actual.len();
        }
    }
    assert!(changed > 250 && refused > 5, "only {changed} changes and {refused} refusals");
}

#[test]
fn nothing_that_a_neighbour_creates_refuses_a_gateway_or_takes_its_stated_listeners() {
    let (mut random, mut compared) = (Rng::with_seed(24), 0);
    let tenants = TENANTS.map(|(namespace, domains)| (namespace.to_owned(), domains[0].to_owned()));
    for _ in 0..60 {
        let values = random_values(&mut random);
        let neighbour = pick(&mut random, &tenants[1..]);
        let gateway = format!("name: {},", pick(&mut random, &["web", "internal"]));
        let placed: String = (0..3).map(|n| mischief(&mut random, &tenants, neighbour, n)).collect();
        let placed = placed.replace("name: cozystack,", &gateway) + &namespace("a", "");
        for (namespace, old) in
            by_tenant(&job(&values)).iter().filter(|(namespace, _)| **namespace != neighbour.0)
        {
            let next = job(&values).state(source("state", &format!("{old}{placed}"))).tenant(*namespace);
            let new = tenantgate::render(&next).unwrap_or_else(|error| panic!("{error}\n{values}\n{placed}"));
            assert!(published(old).is_subset(&published(&new.manifests)), "{values}\n{placed}");
            compared += 1;
        }
    }
    assert!(compared > 70, "only {compared} tenants");
}
