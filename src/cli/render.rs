//! `render`: to stdout, or to a folder.

use anyhow::Result;

use super::args::{Inputs, RenderOptions};
use super::console::{Console, Status};
use super::folder;
use super::load::Loader;
use super::report_file::{reported, write_report};
use crate::targets::render::{Outcome, with_outcome};

pub fn render(inputs: &Inputs, options: &RenderOptions, console: &mut Console) -> Result<Status> {
    let mut loader = Loader::default();
    loader.set_aside(&options.output_dir);
    let input_is_optional = options.tenant.is_some() || options.output_dir.is_some();
    let mut job = loader.job(inputs, &options.job, input_is_optional, console)?;
    job.tenant.clone_from(&options.tenant);
    if let Some(path) = &options.output_dir {
        (job.writes_folder, job.earlier_output) = (true, folder::earlier_output(path)?);
        loader.require_unread(&job.earlier_output)?;
    }
    let report = options.job.report.as_deref();
    let finish = |outcome: Outcome| {
        write_report(report, outcome.findings.iter())?;
        console.findings(outcome.findings.iter());
        match &options.output_dir {
            Some(path) => folder::fill(path, &outcome, console)?,
            None => console.deliver(|out| outcome.write(out))?,
        }
        Ok(if outcome.is_refused() { Status::Refused } else { Status::Fine })
    };
    reported(report, with_outcome(&job, finish))?
}
