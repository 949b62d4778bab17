//! The findings alone.

use serde::Serialize;

use super::unread::Unread;
use crate::findings::{Error, Finding};
use crate::pipeline::{Job, Task, evaluate};

/// The result of [`check`](crate::check()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of the JSON form.
    pub version: u32,
    /// Errors first, then in the order of the files.
    pub findings: Vec<Finding>,
    /// The parts of the input that were not read, by cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unread: Vec<Unread>,
}

impl Check {
    pub(crate) fn of(findings: Vec<Finding>) -> Self {
        Self { version: super::VERSION, findings, unread: Vec::new() }
    }
}

pub fn check(job: &Job) -> Result<Check, Error> {
    evaluate(job, Task::Report, |evaluation| {
        let unread = Unread::by_cause(&evaluation.documents.skipped());
        Ok(Check { unread, ..Check::of(evaluation.findings()) })
    })
}
