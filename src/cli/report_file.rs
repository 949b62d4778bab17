//! The file of `--report`. It replaces only an earlier report or an empty file, and it is never left stale.

use std::ffi::OsString;
use std::fs;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::args::Command;
use super::console::Status;
use super::load::{state_paths, values_paths};
use crate::findings::{Error, Finding};
use crate::report::{VERSION, formats};
use crate::system::files::{is_own_output, is_same_file, write_atomically};

/// Runs `command` with `run`. Afterwards its report is this run's, or else there is none.
pub fn with_fresh_report(command: Command, run: impl FnOnce(Command) -> Result<Status>) -> Result<Status> {
    let Some((path, read)) = report_and_files_read(&command) else { return run(command) };
    if read.iter().any(|file| is_same_file(file, &path)) {
        bail!(
            "--report names {}, which this command reads; give the report a file of its own",
            path.display()
        );
    }
    if has_content(&path) {
        // This also protects the files that are read without being named, such as those of a folder.
        if !is_report(&path) {
            bail!(
                "--report would replace {}, which is no report; name another file, or remove it",
                path.display()
            );
        }
        // A run that is killed must not leave it either. An empty file keeps its permissions and its links.
        write_atomically(&path, b"")?;
    }
    let result = run(command);
    if result.as_ref().is_err_and(|error| !matches!(error.downcast_ref(), Some(Error::Refused(_)))) {
        remove(&path);
    }
    result
}

/// Removes the earlier report of a command line that cannot be parsed.
pub fn remove_stale_report(arguments: &[OsString]) {
    let after_option =
        arguments.windows(2).filter(|pair| pair[0] == "--report").map(|pair| Path::new(&pair[1]));
    let joined = arguments.iter().filter_map(|one| one.to_str()?.strip_prefix("--report=")).map(Path::new);
    after_option.chain(joined).filter(|path| has_content(path) && is_report(path)).for_each(remove);
}

/// Writes the file of `--report`, if one was asked for.
pub fn write_report(path: Option<&Path>, findings: impl Iterator<Item = Finding>) -> Result<()> {
    #[derive(Serialize)]
    struct Report {
        version: u32,
        findings: Vec<Finding>,
    }
    let Some(path) = path else { return Ok(()) };
    write_atomically(
        path,
        formats::json(&Report { version: VERSION, findings: findings.collect() })?.as_bytes(),
    )
}

/// Passes `result` on, after writing the report if it is a refusal.
pub fn reported<T>(path: Option<&Path>, result: Result<T, Error>) -> Result<T> {
    if let Err(Error::Refused(findings)) = &result {
        write_report(path, findings.iter().cloned())?;
    }
    Ok(result?)
}

fn report_and_files_read(command: &Command) -> Option<(PathBuf, Vec<PathBuf>)> {
    let (inputs, job, further): (_, _, Vec<&PathBuf>) = match command {
        Command::Render { inputs, options } => (inputs, &options.job, Vec::new()),
        Command::Flux(options) => (&options.inputs, &options.job, options.release.iter().collect()),
        Command::Check { report, .. } | Command::Explain { report, .. } => {
            (&report.inputs, &report.job, report.template.iter().collect())
        }
        Command::Plan { report, change, .. } => (
            &report.inputs,
            &report.job,
            change.to.iter().chain(&change.to_input).chain(&report.template).collect(),
        ),
        _ => return None,
    };
    let mut read = [values_paths(&job.values), state_paths(job)].concat();
    read.extend(inputs.paths.iter().chain(further).cloned());
    Some((job.report.clone()?, read))
}

/// Whether writing to `path` would replace anything.
fn has_content(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.len() > 0) && !is_own_output(path)
}

fn is_report(path: &Path) -> bool {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only the shape matters")]
    struct Shape {
        version: u32,
        findings: Vec<IgnoredAny>,
        coverage: Option<IgnoredAny>,
        unread: Option<IgnoredAny>,
    }
    fs::File::open(path).is_ok_and(|file| serde_json::from_reader::<_, Shape>(BufReader::new(file)).is_ok())
}

/// The command has failed already, so a further failure is not reported.
fn remove(path: &Path) {
    let is_only_a_report = path.is_file() && !is_own_output(path) && (!has_content(path) || is_report(path));
    if is_only_a_report {
        // The file that a link leads to is emptied, so that the link still works.
        let _ = if path.is_symlink() { fs::write(path, "") } else { fs::remove_file(path) };
    }
}
