//! A finding as a rule states it: before strictness, merging and line numbers.

use std::borrow::Cow;

use super::{Code, Scope, Severity};
use crate::text::Str;
use crate::yaml::Loc;

#[derive(Clone, Debug)]
pub struct Draft {
    pub code: Code,
    pub at: Loc,
    pub message: String,
    pub help: Cow<'static, str>,
    pub command: Option<Box<str>>,
    pub scope: Scope,
    /// The tenant to name, when the cause lies with another than the one touched.
    pub culprit: Option<Str>,
    /// An object that it concerns lists the code in `tenantgate/allow`.
    pub is_allowed_there: bool,
    /// A warning that is an error here, as under isolation. Nothing can then allow it.
    is_enforced: bool,
    subject: Option<Box<str>>,
    /// The hostnames whose requests fail or go astray because of this. `*` stands for every name.
    pub hostnames: Box<[Str]>,
}

impl Draft {
    pub fn new(code: Code, at: Loc, message: impl Into<String>) -> Self {
        let mut message = message.into();
        // A fleet can have one for each of its routes.
        message.shrink_to_fit();
        Self {
            code,
            at,
            message,
            help: code.help().into(),
            command: None,
            scope: Scope::Everyone,
            culprit: None,
            is_allowed_there: false,
            is_enforced: false,
            subject: None,
            hostnames: Box::default(),
        }
    }

    /// Replaces the catalogue's general advice.
    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Puts a likely correction ahead of the help.
    pub fn did_you_mean(self, meant: &str) -> Self {
        let help = format!("did you mean {meant}? Otherwise {}", self.help);
        self.help(help)
    }

    /// A command to end the help with. Names in it must be quoted for the shell.
    pub fn command(self, command: String) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    pub fn moved_to(self, at: Loc) -> Self {
        Self { at, ..self }
    }

    pub fn stops(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// The namespace that it touches; none for all of them.
    pub fn tenant(&self) -> Option<&Str> {
        self.scope.namespace()
    }

    /// Records the hostnames whose requests fail or go astray because of this.
    pub fn breaks<'n>(self, hostnames: impl IntoIterator<Item = &'n str>) -> Self {
        Self { hostnames: hostnames.into_iter().map(Str::from).collect(), ..self }
    }

    pub fn enforced(self) -> Self {
        Self { is_enforced: true, ..self }
    }

    pub fn culprit(self, namespace: &str) -> Self {
        Self { culprit: Some(namespace.into()), ..self }
    }

    /// Identifies the cause where the message cannot, because it also cites
    /// what may change while the cause stays, such as the allowed set.
    pub fn subject(self, subject: String) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn cause(&self) -> (Code, &str) {
        (self.code, self.subject.as_deref().unwrap_or(&self.message))
    }

    pub fn is_error(&self) -> bool {
        self.is_enforced || self.code.severity() == Severity::Error
    }
}
