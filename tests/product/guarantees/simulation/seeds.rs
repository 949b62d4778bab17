//! Runs a property on a range of seeds, and reports each seed that breaks it.
//!
//! `SEEDS=0..5000 cargo test --test product guarantees -- --nocapture` runs more seeds than usual.

use std::collections::BTreeMap;
use std::ops::Range;

use super::applications::Application;

/// How a property was broken.
pub struct Fault {
    pub reason: String,
    /// The input of the render that is at fault. It holds the values and the state.
    pub input: String,
}

/// How often each outcome came up.
#[derive(Debug, Default)]
pub struct Tally(BTreeMap<&'static str, u64>);

impl Tally {
    pub fn count(&mut self, outcome: &'static str) {
        *self.0.entry(outcome).or_default() += 1;
    }

    /// A property that never meets an outcome proves nothing about that outcome.
    #[track_caller]
    pub fn assert_common(&self, outcome: &str, percent_of_seeds: u64) {
        let count = self.0.get(outcome).copied().unwrap_or_default();
        assert!(count * 100 >= self.0["seeds"] * percent_of_seeds, "too few are {outcome:?}: {self:#?}");
    }
}

pub trait Scenario: Clone {
    const NAME: &str;

    fn random(seed: u64) -> Self;

    /// The applications. One that is not needed to break the property is emptied before the report.
    fn applications(&mut self) -> Vec<&mut Application>;

    fn check(&self, tally: &mut Tally) -> Result<(), Fault>;
}

pub fn check_all<S: Scenario>(usual_seeds: Range<u64>) -> Tally {
    let (mut tally, mut broken) = (Tally::default(), Vec::new());
    for seed in requested_seeds().unwrap_or(usual_seeds) {
        tally.count("seeds");
        let scenario = S::random(seed);
        if let Err(fault) = scenario.check(&mut tally) {
            let fault = smallest(scenario, fault);
            let path = format!("{}/{}-{seed}.yaml", env!("CARGO_TARGET_TMPDIR"), S::NAME);
            std::fs::write(&path, fault.input).unwrap();
            println!("seed {seed}: {}\n  tenantgate render {path}", fault.reason);
            broken.push(seed);
        }
    }
    println!("{tally:#?}");
    assert!(broken.is_empty(), "these seeds break the property: {broken:?}");
    tally
}

pub fn requested_seeds() -> Option<Range<u64>> {
    let seeds = std::env::var("SEEDS").ok()?;
    let (start, end) = seeds.split_once("..").expect("SEEDS is a range, such as 0..5000");
    Some(start.parse().unwrap()..end.parse().unwrap())
}

fn smallest<S: Scenario>(mut scenario: S, mut fault: Fault) -> Fault {
    for index in 0..scenario.applications().len() {
        let mut smaller = scenario.clone();
        smaller.applications()[index].clear();
        if let Err(smaller_fault) = smaller.check(&mut Tally::default()) {
            (scenario, fault) = (smaller, smaller_fault);
        }
    }
    fault
}
