//! In a healthy repository, a change that misspells any one reference fails the plan at that line. So does one
//! that renames an object which is referred to, unless it renames the references too.

mod repository;

use fastrand::Rng;
use tenantgate::{Finding, Job};

use self::repository::{Mention, Repository};
use super::requested_seeds;
use crate::{findings, source};

fn job(text: &str) -> Job {
    Job::new().input(source("all.yaml", text))
}

/// The errors of a plan, which make it end with status 1.
fn errors(before: &str, after: &str) -> Vec<Finding> {
    let plan = tenantgate::plan_between(&job(before), &job(after)).unwrap();
    plan.findings.into_iter().filter(Finding::is_error).collect()
}

fn misspelt(random: &mut Rng, name: &str) -> String {
    let mut letters = Vec::from_iter(name.chars());
    // The last three letters of a name differ from each other.
    let place = letters.len() - random.usize(2..=3);
    match random.u8(..4) {
        0 => letters.swap(place, place + 1),
        1 => drop(letters.remove(place)),
        2 => letters.insert(place, letters[place]),
        _ => letters[place] = 'q',
    }
    String::from_iter(letters)
}

#[test]
fn a_plan_fails_at_each_reference_that_a_change_breaks() {
    let (mut faults, mut changes) = (Vec::new(), 0);
    for seed in requested_seeds().unwrap_or(0..12) {
        let mut random = Rng::with_seed(seed);
        let repository = Repository::random(&mut random);
        let before = repository.with(&[], "");
        assert_eq!(findings(&job(&before)), [], "seed {seed}:\n{before}");
        // The plan must point at one of `broken`. If that is empty, it must pass.
        let mut try_change = |changed: &[&Mention], name: &str, broken: &[&Mention]| {
            let found = errors(&before, &repository.with(changed, name));
            let is_pointed_at = |one: &&Mention| found.iter().any(|finding| finding.line == Some(one.line));
            if if broken.is_empty() { !found.is_empty() } else { !broken.iter().any(is_pointed_at) } {
                let found = Vec::from_iter(found.iter().map(Finding::to_string));
                faults.push(format!("seed {seed}: {changed:?} becomes {name}, and the plan has {found:#?}"));
                std::fs::write(format!("{}/references-{seed}.yaml", env!("CARGO_TARGET_TMPDIR")), &before)
                    .unwrap();
            }
            changes += 1;
        };
        for reference in &repository.references {
            try_change(&[reference], &misspelt(&mut random, &reference.name), &[reference]);
        }
        for definition in &repository.definitions {
            let mut mentions =
                Vec::from_iter(repository.references.iter().filter(|one| one.name == definition.name));
            let name = if random.bool() { "renamed".into() } else { format!("{}2", definition.name) };
            try_change(&[definition], &name, &mentions);
            mentions.push(definition);
            try_change(&mentions, &name, &[]);
        }
    }
    println!("{changes} changes");
    assert!(faults.is_empty(), "{} of {changes} changes:\n{}", faults.len(), faults.join("\n"));
    assert!(changes > 500, "only {changes} changes");
}
