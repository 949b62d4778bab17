//! `expand`: the objects that Flux or Argo CD would apply from a repository.

use std::collections::BTreeMap;

use anyhow::Result;

use super::args::ExpandOptions;
use super::console::{Console, Status};
use super::load::{Loader, NoInput};
use crate::findings::{Code, Error, Finding};
use crate::pipeline::{Job, Task, evaluate};
use crate::report::Unread;
use crate::repository::Use;
use crate::threads::Threads;
use crate::yaml::{Edit, splice};

pub fn expand(options: &ExpandOptions, console: &mut Console) -> Result<Status> {
    if options.inputs.paths.is_empty() {
        return Err(NoInput.into());
    }
    let mut job = Job { namespace: options.namespace.clone(), ..Job::new() };
    let mut loader =
        Loader::for_repository(&options.repository, Some(Use::Printing), &options.inputs, console)?;
    loader.inputs(&mut job, &options.inputs, false, console)?;
    let (mut findings, unread) = evaluate(&job, Task::Report, |evaluation| {
        let drafts = evaluation.decision.drafts.iter();
        let of_expansion =
            drafts.filter(|draft| draft.code.is_of_expansion() || draft.code == Code::VariableUnresolved);
        Ok((evaluation.finish(of_expansion), Unread::by_cause(&job.gaps.skipped)))
    })?;
    if findings.iter().any(Finding::is_error) {
        return Err(Error::Refused(findings).into());
    }
    console.fold(&mut findings);
    console.findings(findings.iter());
    console.unread(&unread);
    let files: Vec<_> = job.inputs.iter().zip(0..).map(|(source, id)| source.as_file(id)).collect();
    let edits: BTreeMap<_, Edit<()>> = BTreeMap::new();
    console
        .deliver(|out| splice(out, &files, &edits, &[], Threads::default(), |()| Vec::<()>::new()))
        .map(|()| Status::Fine)
}
