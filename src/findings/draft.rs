//! A finding as a rule states it: before strictness, merging and line numbers.

use std::borrow::Cow;

use super::{Code, Level, Scope};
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
    /// The list of unread parts says the same.
    pub repeats_unread: bool,
    pub level: Level,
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
            repeats_unread: false,
            level: if code.level() == Level::Harm { Level::Fault } else { code.level() },
            subject: None,
            hostnames: Box::default(),
        }
    }

    /// For a code that can also be an error.
    pub fn warning(code: Code, at: Loc, message: impl Into<String>) -> Self {
        Self::new(code, at, message).only_warns_if(true)
    }

    /// Replaces the catalogue's general advice.
    pub fn help(self, help: impl Into<Cow<'static, str>>) -> Self {
        Self { help: help.into(), ..self }
    }

    /// Puts a likely correction ahead of the help.
    pub fn did_you_mean(self, meant: &str) -> Self {
        let help = format!(
            "did you mean {meant}? If not, {}",
            self.help.trim_start_matches("correct the reference, or ")
        );
        self.help(help)
    }

    /// A command to end the help with. Names in it must be quoted for the shell.
    pub fn command(self, command: String) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    pub fn repeats_unread_if(self, repeats_unread: bool) -> Self {
        Self { repeats_unread, ..self }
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

    /// Makes it an error that nothing can allow, as under isolation.
    pub fn enforced(self) -> Self {
        Self { level: Level::Error, ..self }
    }

    /// Makes it refuse a render, if its code can.
    pub fn harms_if(self, does_harm: bool) -> Self {
        Self { level: if does_harm { self.level.max(self.code.level()) } else { self.level }, ..self }
    }

    /// For a finding that rests on a guess, or that is about no request.
    pub fn only_warns_if(self, only_warns: bool) -> Self {
        Self { level: if only_warns { Level::Warning } else { self.level }, ..self }
    }

    /// It refuses a render, or else it stops nothing at all.
    pub fn harms_or_warns(self, does_harm: bool) -> Self {
        self.harms_if(does_harm).only_warns_if(!does_harm)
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
        self.level == Level::Error
    }
}
