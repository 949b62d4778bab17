//! Why a Kustomization or a HelmRelease cannot be expanded.

use std::collections::BTreeSet;

use crate::kubernetes::variables;
use crate::pipeline::Cause;
use crate::text::shell_word;

#[derive(Clone, Debug)]
pub struct Obstacle {
    pub cause: Cause,
    /// It completes "… is not expanded: ".
    pub why: String,
    /// The options that would remove it.
    pub options: Vec<String>,
    /// What to do if there is no such option.
    pub help: &'static str,
}

impl Obstacle {
    pub fn new(cause: Cause, why: impl Into<String>) -> Self {
        Self { cause, why: why.into(), options: Vec::new(), help: cause.remedy() }
    }

    /// Flux would fail there too.
    pub fn fails(why: impl Into<String>) -> Self {
        Self { help: "mend that in the repository", ..Self::new(Cause::Fails, why) }
    }

    pub fn unknown_variables(names: &BTreeSet<&str>) -> Self {
        let options = names.iter().map(|name| variables::option_for(name)).collect();
        Self { options, ..Self::new(Cause::Variable, variables::are_unknown(names)) }
    }

    /// `value` comes from the repository, so it is quoted for the shell.
    pub fn removed_by(mut self, option: &str, value: &str) -> Self {
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=".contains(c));
        self.options
            .push(format!("{option} {:.300}", if is_plain { value.into() } else { shell_word(value) }));
        self
    }
}

/// Why there is no result yet.
#[derive(Clone, Debug)]
pub enum Halt {
    /// A program must run first. That has been noted, and a later round goes on.
    Waits,
    Blocked(Obstacle),
}

impl From<Obstacle> for Halt {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(obstacle)
    }
}
