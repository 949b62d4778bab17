//! `flux`: to stdout, or into a HelmRelease file.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use similar::TextDiff;

use super::args::FluxOptions;
use super::console::{Console, Status};
use super::load::Loader;
use super::report_file::{reported, write_report};
use crate::pipeline::Job;
use crate::system::files::{lock_folder, write_atomically};
use crate::targets::flux::{Compiled, Release, compile};
use crate::text::{printable, without_ci_commands};
use crate::yaml::{File, to_yaml};

const BOM: &str = "\u{feff}";

pub fn flux(options: &FluxOptions, console: &mut Console) -> Result<Status> {
    let mut loader = Loader::default();
    loader.set_aside(&options.release);
    let job = loader.job(&options.inputs, &options.job, false, console)?;
    if let Some(path) = &options.release {
        let _lock = std::fs::canonicalize(path).ok().and_then(|file| lock_folder(file.parent()?));
        let bytes = loader.bytes(path).with_context(|| format!("cannot read {}", path.display()))?;
        let text = String::from_utf8(bytes)
            .ok()
            .with_context(|| format!("{} is not UTF-8; save it as UTF-8", path.display()))?;
        return update(path, &text, job, options, console);
    }
    let block = to_yaml(&json!({ "postRenderers": Vec::from_iter(compiled(&job, options, console)?.entry) }));
    console.deliver(|out| out.write_all(block.as_bytes())).map(|()| Status::Fine)
}

fn compiled(job: &Job, options: &FluxOptions, console: &mut Console) -> Result<Compiled> {
    let report = options.job.report.as_deref();
    let compiled = reported(report, compile(job))?;
    write_report(report, compiled.warnings.iter().cloned())?;
    console.findings(compiled.warnings.iter());
    Ok(compiled)
}

fn update(
    path: &Path,
    text: &str,
    mut job: Job,
    options: &FluxOptions,
    console: &mut Console,
) -> Result<Status> {
    let name = path.display().to_string();
    let (bom, old) = text.strip_prefix(BOM).map_or(("", text), |rest| (BOM, rest));
    let release = Release::find(File { id: 0, name: &name, text: old }, options.release_name.as_deref())?;
    if let Some((own, given)) =
        release.namespace().zip(options.job.namespace.as_ref()).filter(|(own, given)| own != *given)
    {
        bail!("-n says {given}, and the HelmRelease in {name} installs into {own}; leave -n out");
    }
    job.namespace = release.namespace().or(job.namespace);
    job.earlier_output.extend(release.written_objects()?);
    let new = release.updated(&compiled(&job, options, console)?)?;
    if new == old {
        console.note(&format!("{name} is up to date"));
    } else if options.check {
        // Without context lines, since the release's values around our entry may be secret.
        let diff =
            TextDiff::from_lines(old, &new).unified_diff().context_radius(0).header(&name, &name).to_string();
        let lines: String = diff.lines().map(|line| format!("{}\n", printable(line))).collect();
        console.show(without_ci_commands(&lines))?;
        console.note(&format!("error: the entry in {name} is stale; run this again without --check"));
        return Ok(Status::Refused);
    } else {
        // This catches an editor, and another run where the folder cannot be locked.
        if !std::fs::read(path).is_ok_and(|now| now == text.as_bytes()) {
            bail!("{name} changed while its entry was compiled; run this again");
        }
        write_atomically(path, format!("{bom}{new}").as_bytes())?;
        console.note(&format!("updated {name}"));
    }
    Ok(Status::Fine)
}
