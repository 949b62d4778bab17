//! The main job, for the library and the command line alike.

use std::io::{self, Write};

use super::krm;
use super::stream::{Edits, tenant_manifests};
use crate::findings::{Error, Finding, Findings};
use crate::pipeline::{Evaluation, Job, Task, evaluate};

/// The result of [`render`](crate::render()).
#[derive(Clone)]
#[non_exhaustive]
pub struct Rendered {
    /// The rewritten stream. It holds whatever Secrets the input held.
    pub manifests: String,
    /// The warnings that were neither allowed nor denied.
    pub warnings: Vec<Finding>,
}

/// Leaves out the manifests, which may hold key material.
impl std::fmt::Debug for Rendered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rendered").field("warnings", &self.warnings).finish_non_exhaustive()
    }
}

/// A render that has been decided and not yet written.
pub struct Outcome<'a> {
    pub evaluation: &'a Evaluation<'a>,
    pub findings: Findings<'a>,
    /// With `--tenant`, all that there is to write.
    of_tenant: Option<String>,
}

/// Evaluates `job`, and lends the outcome to `finish`.
pub fn with_outcome<T>(job: &Job, finish: impl FnOnce(Outcome) -> T) -> Result<T, Error> {
    evaluate(job, Task::Render, |evaluation| {
        let of_tenant = job.tenant.as_ref().map(|tenant| tenant_manifests(evaluation, tenant)).transpose()?;
        let findings = evaluation.sorted(&evaluation.decision.drafts);
        Ok(finish(Outcome { evaluation, findings, of_tenant }))
    })
}

impl Outcome<'_> {
    pub fn is_refused(&self) -> bool {
        self.findings.has_error()
    }

    /// After a refusal this writes nothing, except to a KRM host, which expects its results.
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let edits = || (!self.is_refused()).then(|| Edits::new(self.evaluation));
        match (&self.of_tenant, &self.evaluation.documents.resource_list) {
            (None, Some(list)) => out.write_all(
                krm::answer(
                    self.evaluation.documents.file(list.at.file),
                    list,
                    edits().as_ref(),
                    &self.findings.to_vec(),
                )
                .as_bytes(),
            ),
            (Some(text), _) if !self.is_refused() => out.write_all(text.as_bytes()),
            _ => edits().map_or(Ok(()), |edits| edits.write(out)),
        }
    }

    pub fn into_rendered(self) -> Result<Rendered, Error> {
        if self.is_refused() {
            return Err(Error::Refused(self.findings.to_vec()));
        }
        let mut bytes = Vec::new();
        let written =
            self.write(&mut bytes).and_then(|()| String::from_utf8(bytes).map_err(io::Error::other));
        let manifests =
            written.map_err(|error| Error::Usage(format!("the output could not be written: {error}")))?;
        Ok(Rendered { manifests, warnings: self.findings.to_vec() })
    }
}
