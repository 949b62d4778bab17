//! Standard output, standard error and the exit status.

use std::borrow::Borrow;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstream::stream::RawStream;
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};

use super::command_line;
use crate::findings::{Code, Error, Finding};
use crate::report::Unread;
use crate::report::formats::{self, Page, Terminal};
use crate::report::mask::Mask;
use crate::report::masked::Masked;
use crate::text::{printable, without_ci_commands};

/// A render prints every error and this many warnings; `check` and `--report` give the rest.
const MOST_WARNINGS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Fine = 0,
    Refused = 1,
    Failed = 2,
}

impl Status {
    pub fn of(findings: &[Finding]) -> Self {
        if findings.iter().any(Finding::is_error) { Self::Refused } else { Self::Fine }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub fn terminal(stream: impl RawStream + IsTerminal) -> Terminal {
    let columns = terminal_size::terminal_size().filter(|_| IsTerminal::is_terminal(&stream));
    Terminal {
        width: columns.map_or(Terminal::NONE.width, |(width, _)| usize::from(width.0).clamp(40, 120)),
        // Making the stream also switches a Windows console to ANSI, where it can.
        has_colour: AutoStream::auto(stream).current_choice() == ColorChoice::AlwaysAnsi,
    }
}

pub struct Console<'a> {
    pub out: &'a mut dyn Write,
    pub err: &'a mut dyn Write,
    pub out_terminal: Terminal,
    pub err_terminal: Terminal,
    /// Hides the values that came from a Secret. All that goes to stderr passes through it.
    pub mask: Mask,
    /// Each part that was not read is listed, with its warning.
    pub is_verbose: bool,
}

impl Console<'_> {
    /// Writes what another program will act on. Any failure counts, or it would act on a part.
    pub fn deliver(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(self.out).and_then(|()| self.out.flush()).context("cannot write to stdout")
    }

    /// Writes what a person reads, who may well close the pipe early.
    pub fn show(&mut self, text: impl AsRef<[u8]>) -> Result<()> {
        let written = self.out.write_all(text.as_ref()).and_then(|()| self.out.flush());
        let is_closed = written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if is_closed { Ok(()) } else { written.context("cannot write to stdout") }
    }

    pub fn note(&mut self, text: &str) {
        let text = text.to_owned().masked(&self.mask);
        self.complain(&without_ci_commands(&format!("{}\n", printable(&text))));
    }

    /// Says what was not read, and which option would read it.
    pub fn unread(&mut self, causes: &[Unread]) {
        let mut page = Page::new(self.err_terminal);
        let causes = causes.to_vec().masked(&self.mask);
        formats::unread(&mut page, &causes, self.is_verbose);
        if let Some(command) = command_line::that_reads(&causes) {
            page.line(formats::BOLD, "To read the rest, run:");
            page.line(formats::PLAIN, &format!("  {command}"));
        }
        self.complain(&page.finish());
    }

    /// Unless all are asked for, drops the warnings that only repeat the list of unread parts. Of those about
    /// variables that nothing sets it keeps one, since they mostly have one cause.
    pub fn fold(&self, findings: &mut Vec<Finding>) {
        if self.is_verbose {
            return;
        }
        findings.retain(|finding| !finding.repeats_unread.0);
        let is_about_a_variable = |one: &Finding| one.code == Code::VariableUnresolved && !one.is_error();
        let Some(first) = findings.iter().position(is_about_a_variable) else { return };
        let more = findings.extract_if(first + 1.., |one| is_about_a_variable(one)).count();
        if more > 0 {
            findings[first].message += &format!("; --verbose shows {more} more like this");
        }
    }

    /// The findings of a command whose stdout is taken. The errors must come first.
    pub fn findings(&mut self, mut findings: impl ExactSizeIterator<Item = impl Borrow<Finding>>) {
        let (total, mut errors, mut warnings) = (findings.len(), 0, 0);
        if total == 0 {
            return;
        }
        let mut page = Page::new(self.err_terminal);
        while warnings < MOST_WARNINGS
            && let Some(finding) = findings.next()
        {
            formats::findings(&mut page, [&finding.borrow().clone().masked(&self.mask)]);
            if finding.borrow().is_error() { errors += 1 } else { warnings += 1 }
        }
        formats::counts(&mut page, errors, total - errors);
        self.complain(&page.finish());
        if errors + warnings < total {
            self.note(&format!(
                "Only {MOST_WARNINGS} warnings are shown; `tenantgate check` and --report give them all."
            ));
        }
    }

    /// Reports a command's failure, if it failed.
    pub fn conclude(&mut self, result: Result<Status>) -> Status {
        result.unwrap_or_else(|error| match error.downcast_ref() {
            Some(Error::Refused(findings)) => {
                self.findings(findings.iter());
                Status::Refused
            }
            _ => {
                self.note(&format!("error: {error:#}"));
                Status::Failed
            }
        })
    }

    fn complain(&mut self, text: &str) {
        // There is nowhere to report a failure of stderr.
        let _ = self.err.write_all(text.as_bytes());
    }
}
