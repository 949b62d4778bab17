//! The reports as data. Each serialises to the JSON of `-o json`, whose fields are never renamed.

mod changes;
mod explain;
pub mod explanation;
mod notes;
mod plan;
pub mod planned;
mod replica_changes;
mod trace;

use serde::Serialize;

pub use explain::explain;
pub use explanation::Explanation;
pub use plan::plan;
pub use planned::Plan;

use crate::decide::Purpose;
use crate::evaluation::Facts;
use crate::reading::Reading;
use crate::{Error, Finding, Job};

const VERSION: u32 = 1;

/// The result of [`check`](crate::check()).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// The version of the JSON form.
    pub version: u32,
    /// Errors first, then in the order of the files.
    pub findings: Vec<Finding>,
}

impl Check {
    pub(crate) fn of(findings: Vec<Finding>) -> Self {
        Self { version: VERSION, findings }
    }
}

pub fn check(job: &Job) -> Result<Check, Error> {
    let reading = Reading::new(job, Purpose::Report)?;
    let facts = Facts::new(&reading)?;
    let evaluation = facts.evaluate()?;
    evaluation.check_tenant()?;
    Ok(Check::of(evaluation.findings()))
}
