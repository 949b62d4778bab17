//! What a report did not read, by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::Serialize;

use crate::pipeline::{Cause, Skipped};
use crate::text::count;

/// The parts of the input that were not read for one cause. A fault in them does not show in the report.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Unread {
    /// Such as `needs-download`. It never changes.
    pub cause: &'static str,
    /// The cause, for people.
    pub why: &'static str,
    /// The files and objects, sorted.
    pub parts: Vec<String>,
    /// What would get them read, for people.
    pub help: &'static str,
    /// The options that would read them, such as `--pull ghcr.io`, as far as those can be named.
    pub options: Vec<String>,
}

impl Unread {
    pub(crate) fn by_cause<'a>(skipped: impl IntoIterator<Item = &'a Skipped>) -> Vec<Self> {
        let mut causes: BTreeMap<Cause, (BTreeSet<String>, BTreeSet<String>)> = BTreeMap::new();
        for part in skipped {
            let (parts, options) = causes.entry(part.cause).or_default();
            parts.insert(part.name.clone());
            options.extend(part.options.iter().cloned());
        }
        let group = |(cause, (parts, options)): (Cause, (BTreeSet<String>, BTreeSet<String>))| Self {
            cause: cause.name(),
            why: cause.reason(),
            parts: Vec::from_iter(parts),
            help: cause.remedy(),
            options: Vec::from_iter(options),
        };
        causes.into_iter().map(group).collect()
    }
}

/// One line, without the help.
impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.parts.first().map_or("", String::as_str);
        let rest =
            if self.parts.len() > 1 { format!(" and {} more", self.parts.len() - 1) } else { String::new() };
        write!(f, "{} ({}): {first}{rest}", count(self.parts.len(), "part"), self.why)
    }
}
