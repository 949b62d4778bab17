//! With no option, status 0 means that no site breaks and none is exposed.

mod folder;
mod harm;
mod options;
mod plans;
mod policies;

use tenantgate::{Error, Finding, Job};

use crate::source;
use crate::support::repository;

const DNS01: &str = "publishing.certificates.solver=dns01";

/// A file of `fixtures/harm`.
fn stored(path: &str) -> String {
    std::fs::read_to_string(repository("fixtures/harm").join(path)).unwrap()
}

/// Two teams that each serve one name, with the snapshot of their cluster.
fn teams() -> Job {
    Job::new()
        .values(source("values.yaml", &stored("teams/values.yaml")))
        .state(source("snapshot.yaml", &stored("teams/snapshot.yaml")))
}

/// The one error that refuses a render.
#[track_caller]
fn the_refusal(job: &Job) -> Finding {
    let Err(Error::Refused(mut errors)) = tenantgate::render(job) else { panic!("it is not refused") };
    errors.retain(Finding::is_error);
    assert_eq!(errors.len(), 1, "{errors:#?}");
    errors.remove(0)
}

/// The job with the `--retire` that the finding's help ends with.
#[track_caller]
fn retiring(job: Job, finding: &Finding) -> Job {
    let names = finding.help.rsplit_once("\n--retire ").unwrap().1;
    names.trim_matches('\'').split(',').fold(job, Job::retire)
}
