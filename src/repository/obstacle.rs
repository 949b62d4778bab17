//! Why a unit cannot be expanded.

use std::collections::BTreeSet;

use super::reference::Reference;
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
    /// The object that the unit needs and the repository lacks, if that is the cause.
    pub missing: Option<Box<Reference>>,
}

impl Obstacle {
    pub fn new(cause: Cause, why: impl Into<String>) -> Self {
        Self { cause, why: why.into(), options: Vec::new(), help: cause.remedy(), missing: None }
    }

    /// The GitOps tool would fail there too.
    pub fn fails(why: impl Into<String>) -> Self {
        Self::new(Cause::Fails, why).help("mend that in the repository")
    }

    pub fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub fn for_lack_of(self, missing: &Reference) -> Self {
        Self { missing: Some(missing.clone().into()), ..self }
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

/// Why a run of a program has no result.
pub enum Failure {
    /// It stops one unit.
    OfUnit(Obstacle),
    /// The program could not be run to its end, which stops the command.
    OfMachine(anyhow::Error),
}

impl From<Obstacle> for Failure {
    fn from(obstacle: Obstacle) -> Self {
        Self::OfUnit(obstacle)
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::OfMachine(error)
    }
}
