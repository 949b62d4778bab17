//! The findings alone.

use serde::Serialize;

use super::coverage::Coverage;
use super::unread::Unread;
use crate::findings::{Error, Finding};
use crate::pipeline::{Job, Task, evaluate};

/// The result of [`check`](crate::check()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of the JSON form.
    pub version: u32,
    /// How many routes were judged.
    pub coverage: Coverage,
    /// Errors first, then in the order of the files.
    pub findings: Vec<Finding>,
    /// The parts of the input that were not read, by cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
}

pub fn check(job: &Job) -> Result<Check, Error> {
    evaluate(job, Task::Report, |evaluation| {
        let skipped = evaluation.skipped();
        let (coverage, unread) = (Coverage::of(evaluation, &skipped), Unread::by_cause(&skipped));
        Ok(Check { coverage, unread, version: super::VERSION, findings: evaluation.findings() })
    })
}
