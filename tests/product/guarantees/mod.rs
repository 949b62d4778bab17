//! Guarantees, on seeded random platforms.

mod agreement;
mod crowd;
mod everyday;
mod long_list;
mod moves;
mod neighbours;
mod no_options;
mod references;
mod shared_release;
mod simulation;
mod slips;
mod stated;

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tenantgate::Job;

pub use self::simulation::seeds::requested_seeds;
use crate::properties::Platform;
use crate::support::{each, id, objects};

fn pick<'a, T>(random: &mut Rng, choices: &'a [T]) -> &'a T {
    &choices[random.usize(..choices.len())]
}

/// Each listener's hostname and each Certificate, with its Gateway's namespace.
fn published(stream: &str) -> BTreeSet<(String, String)> {
    let mut published = BTreeSet::new();
    for object in objects(stream) {
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or_default();
        let items = match object["kind"].as_str().unwrap() {
            "Gateway" => each(&object["spec"]["listeners"], "hostname")
                .into_iter()
                .map(|name| format!("{}: {name}", id(&object)))
                .collect(),
            "Certificate" => vec![id(&object)],
            _ => Vec::new(),
        };
        published.extend(items.into_iter().map(|item| (namespace.to_owned(), item)));
    }
    published
}

/// What each tenant that is not refused gets.
fn by_tenant(job: &Job, platform: &Platform) -> BTreeMap<String, String> {
    let one = |(namespace, _): &(String, String)| {
        Some((namespace.clone(), tenantgate::render(&job.clone().tenant(namespace)).ok()?.manifests))
    };
    platform.tenants.iter().filter_map(one).collect()
}
