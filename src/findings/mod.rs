//! Errors and warnings: their catalogue, their drafts, and their final form.

mod catalogue;
mod draft;
mod error;
mod examples;
mod level;
mod locate;
mod refusals;
mod scope;
mod strictness;
mod written_line;

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;

use serde::Serialize;

pub use catalogue::Code;
pub use draft::Draft;
pub use error::Error;
pub use level::{Level, Severity};
pub use locate::{Excerpt, Locator};
pub use refusals::Refusals;
pub use scope::Scope;
pub use strictness::{Denial, Leniency, Strictness};
pub use written_line::MadeFrom;

use crate::text::{Str, printable};

/// One error or warning. `message` and `help` hold no control characters, save
/// the line feed before a command that ends `help`.
///
/// Two findings are equal if all of their public fields are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule that was broken.
    pub code: Code,
    /// [`Severity::Error`] also for a warning that was denied.
    pub severity: Severity,
    /// The tenant's namespace; none when the cause lies in what several tenants share.
    pub tenant: Option<String>,
    /// What is wrong, naming the values involved.
    pub message: String,
    /// What to do.
    pub help: String,
    /// The hostnames whose requests fail or go astray because of this, sorted. `*` stands for every name. It is empty
    /// for a finding that does not come from following a request.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hostnames: Vec<String>,
    /// The name of the [`Source`](crate::Source) that holds the cause.
    pub file: Option<String>,
    /// The line there, counted from 1.
    pub line: Option<usize>,
    /// The column there, in characters and counted from 1.
    pub column: Option<usize>,
    /// The chart template that Helm made the document from, if it said so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    #[serde(skip)]
    pub(crate) excerpt: Uncompared<Option<Excerpt>>,
    /// It is an error only because no option says otherwise.
    #[serde(skip)]
    pub(crate) can_be_a_warning: Uncompared<bool>,
    /// It is a warning, and the list of unread parts says the same.
    #[serde(skip)]
    pub(crate) repeats_unread: Uncompared<bool>,
}

/// A field that takes no part in `==`.
#[derive(Clone, Debug)]
pub(crate) struct Uncompared<T>(pub T);

impl<T> PartialEq for Uncompared<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Eq for Uncompared<T> {}

impl Finding {
    /// Whether this finding makes its command fail.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The file, unless it is `<stdin>` or an option such as `<--set>`.
    pub(crate) fn real_file(&self) -> Option<&str> {
        self.file.as_deref().filter(|file| !file.starts_with('<'))
    }

    /// `file:line`, as far as either is known.
    pub(crate) fn position(&self) -> Option<String> {
        let file = printable(self.file.as_ref()?);
        Some(self.line.map_or_else(|| file.to_string(), |line| format!("{file}:{line}")))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: {}", self.severity, self.code, self.message)?;
        if let Some(position) = self.position() {
            write!(f, "\n  --> {position}")?;
        }
        write!(f, "\n  help: {}", self.help)
    }
}

/// The findings of one run: errors first, then in the order of the files.
///
/// A [`Finding`] is made only when it is asked for, since looking up its line takes time and a
/// render prints only the first few warnings.
pub struct Findings<'a> {
    /// Sorted, so that the drafts with one cause stand together.
    drafts: Vec<&'a Draft>,
    /// For each finding, its severity and where its drafts are.
    causes: Vec<(Severity, Range<usize>)>,
    strictness: &'a Strictness,
    locator: Locator<'a>,
}

impl<'a> Findings<'a> {
    /// Drafts with one cause become one finding. With `only`, just those that concern that tenant are kept.
    pub fn new(
        drafts: impl IntoIterator<Item = &'a Draft>,
        strictness: &'a Strictness,
        locator: Locator<'a>,
        only: Option<&str>,
    ) -> Self {
        let mut drafts: Vec<_> =
            drafts.into_iter().filter(|draft| strictness.severity(draft).is_some()).collect();
        drafts.sort_by_key(|draft| draft.cause());
        let (mut causes, mut start) = (Vec::new(), 0);
        for same in drafts.chunk_by(|a, b| a.cause() == b.cause()) {
            if only.is_none_or(|tenant| concerns(same, tenant)) {
                let gravest = same.iter().filter_map(|draft| strictness.severity(draft)).min();
                causes.extend(gravest.map(|severity| (severity, start..start + same.len())));
            }
            start += same.len();
        }
        causes.sort_by_key(|(severity, range)| (*severity, drafts[range.start].at));
        Self { drafts, causes, strictness, locator }
    }

    pub fn has_error(&self) -> bool {
        self.causes.first().is_some_and(|(severity, _)| *severity == Severity::Error)
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Finding> {
        let causes = self.causes.iter();
        causes.map(|(severity, range)| {
            let drafts = &self.drafts[range.clone()];
            let is_forced = drafts.iter().any(|draft| self.strictness.is_forced_error(draft));
            let can_be_a_warning = Uncompared(*severity == Severity::Error && !is_forced);
            Finding { can_be_a_warning, ..merge(*severity, drafts, &self.locator) }
        })
    }

    pub fn to_vec(&self) -> Vec<Finding> {
        self.iter().collect()
    }
}

/// Whether drafts with one cause touch this tenant or all tenants, or blame this tenant.
fn concerns(drafts: &[&Draft], tenant: &str) -> bool {
    drafts[0].culprit.as_deref() == Some(tenant)
        || drafts.iter().any(|draft| draft.tenant().is_none_or(|touched| touched == tenant))
}

/// `drafts` is never empty, and all of them have one cause.
fn merge(severity: Severity, drafts: &[&Draft], locator: &Locator) -> Finding {
    let first = drafts[0];
    let touches_one = drafts.iter().all(|draft| draft.tenant() == first.tenant());
    let tenant = first.culprit.as_ref().or(first.tenant().filter(|_| touches_one));
    let mut help = printable(&first.help).into_owned();
    if let Some(command) = &first.command {
        help = format!("{help}\n{}", printable(command));
    }
    let position = locator.locate(first.at);
    let hostnames: BTreeSet<&Str> = drafts.iter().flat_map(|draft| &draft.hostnames).collect();
    Finding {
        code: first.code,
        severity,
        tenant: tenant.map(Str::to_string),
        message: printable(&first.message).into_owned(),
        help,
        hostnames: hostnames.into_iter().map(Str::to_string).collect(),
        file: position.as_ref().map(|position| position.file.into()),
        line: position.as_ref().map(|position| position.line),
        column: position.as_ref().map(|position| position.column),
        template: position.as_ref().and_then(|position| position.template).map(str::to_owned),
        excerpt: Uncompared(position.and_then(|position| position.excerpt)),
        can_be_a_warning: Uncompared(false),
        repeats_unread: Uncompared(first.repeats_unread && severity == Severity::Warning),
    }
}

/// A refusal for an error that leaves nothing else to judge.
pub fn refusal(draft: &Draft, file: crate::yaml::File) -> Error {
    Error::Refused(vec![merge(Severity::Error, &[draft], &Locator::new(&[file]))])
}
