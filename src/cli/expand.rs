//! `expand`: a repository's manifests, with its kustomizations built and its HelmReleases rendered.

use std::collections::BTreeMap;

use anyhow::Result;

use super::args::ExpandOptions;
use super::console::{Console, Status};
use super::load::{Loader, NoInput};
use crate::findings::Code;
use crate::pipeline::{Job, Task, evaluate};
use crate::threads::Threads;
use crate::yaml::{Edit, splice};

pub fn expand(options: &ExpandOptions, console: &mut Console) -> Result<Status> {
    if options.inputs.paths.is_empty() {
        return Err(NoInput.into());
    }
    let mut job = Job { namespace: options.namespace.clone(), ..Job::new() };
    Loader::expanding(&options.charts).inputs(&mut job, &options.inputs, false, console)?;
    let sources = std::mem::take(&mut job.inputs);
    let findings = evaluate(&job, Task::Report, |evaluation| {
        Ok(evaluation
            .finish(evaluation.decision.drafts.iter().filter(|draft| draft.code == Code::ReleaseNotExpanded)))
    })?;
    console.findings(findings.iter());
    let files: Vec<_> = sources.iter().zip(0..).map(|(source, id)| source.as_file(id)).collect();
    let edits: BTreeMap<_, Edit<()>> = BTreeMap::new();
    console
        .deliver(|out| splice(out, &files, &edits, &[], Threads::default(), |()| Vec::<()>::new()))
        .map(|()| Status::Fine)
}
