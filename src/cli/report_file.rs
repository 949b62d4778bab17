//! The file of `--report`.

use std::path::Path;

use anyhow::Result;

use crate::findings::{Error, Finding};
use crate::report::Check;
use crate::report::formats;
use crate::system::files::write_atomically;

/// Writes the file of `--report`, if one was asked for.
pub fn write_report(path: Option<&Path>, findings: impl Iterator<Item = Finding>) -> Result<()> {
    match path {
        Some(path) => write_atomically(path, formats::json(&Check::of(findings.collect()))?.as_bytes()),
        None => Ok(()),
    }
}

/// Passes `result` on, after writing the report if it is a refusal.
pub fn reported<T>(path: Option<&Path>, result: Result<T, Error>) -> Result<T> {
    if let Err(Error::Refused(findings)) = &result {
        write_report(path, findings.iter().cloned())?;
    }
    Ok(result?)
}
