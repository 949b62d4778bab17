//! How grave a finding is.

use std::fmt;

use serde::Serialize;

/// Whether a finding makes its command fail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// A render writes nothing, and a report ends with status 1.
    Error,
    /// The command succeeds.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

/// Which commands a finding stops when no option is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Warning,
    /// A request would fail, reach the wrong route or be exposed. It stops the reports.
    Fault,
    /// A fault that the output itself would cause. It stops a render too.
    Harm,
    /// There is no right output. It stops every command, whatever the options.
    Error,
}

impl Level {
    pub fn stopped_commands(self) -> &'static [&'static str] {
        match self {
            Self::Warning => &[],
            Self::Fault => &["check", "explain", "plan"],
            Self::Harm | Self::Error => &["check", "explain", "plan", "render", "flux"],
        }
    }
}
