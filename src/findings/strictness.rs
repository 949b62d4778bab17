//! Which warnings are fatal, and which are silent.

use super::{Code, Draft, Error, Severity};

#[derive(Clone, Debug, Default)]
pub struct Strictness {
    pub denies_warnings: bool,
    pub denied: Vec<Code>,
    pub allowed: Vec<Code>,
}

/// What `--deny` takes.
#[derive(Clone, Copy, Debug)]
pub enum Denial {
    Warnings,
    One(Code),
}

impl Denial {
    pub const ALL_WARNINGS: &str = "warnings";
}

impl std::str::FromStr for Denial {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == Self::ALL_WARNINGS { Ok(Self::Warnings) } else { text.parse().map(Self::One) }
    }
}

impl Strictness {
    pub fn deny(&mut self, denial: Denial) {
        match denial {
            Denial::Warnings => self.denies_warnings = true,
            Denial::One(code) => self.denied.push(code),
        }
    }

    /// Both together, where `self` decides for each code that it names.
    pub fn over(&self, lower: &Self) -> Self {
        let denied = lower.denied.iter().filter(|code| !self.allowed.contains(code));
        Self {
            denies_warnings: self.denies_warnings || lower.denies_warnings,
            denied: self.denied.iter().chain(denied).copied().collect(),
            allowed: [&self.allowed[..], &lower.allowed].concat(),
        }
    }

    /// Whether a warning is silenced. `is_allowed_there` says that an object which it concerns allows it.
    pub fn silences(&self, code: Code, is_allowed_there: bool) -> bool {
        !self.denied.contains(&code) && (is_allowed_there || self.allowed.contains(&code))
    }

    /// None if the draft is silenced.
    pub fn severity(&self, draft: &Draft) -> Option<Severity> {
        if draft.is_error() || self.denied.contains(&draft.code) {
            Some(Severity::Error)
        } else if self.silences(draft.code, draft.is_allowed_there) {
            None
        } else if self.denies_warnings {
            Some(Severity::Error)
        } else {
            Some(Severity::Warning)
        }
    }
}
