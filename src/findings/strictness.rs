//! Which findings are errors, which are warnings, and which are silent.

use super::{Code, Draft, Error, Level, Severity};

#[derive(Clone, Debug, Default)]
pub struct Strictness {
    pub denies_warnings: bool,
    pub denied: Vec<Code>,
    pub warned: Vec<Leniency>,
    pub allowed: Vec<Code>,
    /// Whether the command is a report, which every fault stops.
    pub is_for_report: bool,
}

/// What `--warn` takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Leniency {
    All,
    One(Code),
}

impl Leniency {
    pub const ALL: &str = "all";
}

impl std::str::FromStr for Leniency {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text == Self::ALL {
            Ok(Self::All)
        } else {
            text.parse::<Code>()?.if_it_can_be_waived().map(Self::One)
        }
    }
}

impl Code {
    /// Fails for a code that no option can make a warning, or silence.
    pub(crate) fn if_it_can_be_waived(self) -> Result<Self, Error> {
        if self.level() == Level::Error {
            return Err(Error::Usage(format!(
                "{self} is always an error, so it can be neither allowed nor made a warning"
            )));
        }
        Ok(self)
    }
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
        let is_named =
            |code: Code| self.allowed.contains(&code) || self.warned.contains(&Leniency::One(code));
        let denied = lower.denied.iter().filter(|code| !is_named(**code));
        let allowed = lower.allowed.iter().filter(|code| !is_named(**code));
        Self {
            denies_warnings: self.denies_warnings || lower.denies_warnings,
            denied: self.denied.iter().chain(denied).copied().collect(),
            warned: [&self.warned[..], &lower.warned].concat(),
            allowed: self.allowed.iter().chain(allowed).copied().collect(),
            is_for_report: self.is_for_report,
        }
    }

    /// Whether a finding is silenced. `is_allowed_there` says that an object which it concerns allows it.
    pub fn silences(&self, code: Code, is_allowed_there: bool) -> bool {
        !self.denied.contains(&code) && (is_allowed_there || self.allowed.contains(&code))
    }

    /// None if the draft is silenced.
    pub fn severity(&self, draft: &Draft) -> Option<Severity> {
        if self.is_forced_error(draft) {
            return Some(Severity::Error);
        }
        if self.silences(draft.code, draft.is_allowed_there) {
            return None;
        }
        let stops_command = draft.level == Level::Harm || draft.level == Level::Fault && self.is_for_report;
        let is_warned =
            self.warned.contains(&Leniency::All) || self.warned.contains(&Leniency::One(draft.code));
        Some(if stops_command && !is_warned { Severity::Error } else { Severity::Warning })
    }

    /// Whether it is an error that `--warn` does not change.
    pub fn is_forced_error(&self, draft: &Draft) -> bool {
        draft.is_error()
            || self.denied.contains(&draft.code)
            || self.denies_warnings && !self.silences(draft.code, draft.is_allowed_there)
    }
}
