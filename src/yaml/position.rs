//! Files, and positions in them.

use std::ops::Range;

use crate::text::Str;

/// The most bytes that one call reads. It also keeps offsets within `u32`.
pub const INPUT_LIMIT: usize = 256 << 20;
pub const OVER_THE_LIMIT: &str = "the input is over the limit of 256 MiB";

/// A file that is not YAML objects, or passes a limit.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {reason}")]
pub struct Unreadable {
    pub file: String,
    pub line: Option<usize>,
    pub reason: String,
}

pub fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}

/// A named text, with the number that locations know it by.
#[derive(Clone, Copy)]
pub struct File<'a> {
    pub id: u32,
    pub name: &'a str,
    pub text: &'a str,
}

impl File<'_> {
    pub fn loc(&self, range: Range<usize>) -> Loc {
        Loc { file: self.id, start: range.start as u32, end: range.end as u32 }
    }

    pub fn unreadable(&self, offset: usize, reason: impl Into<String>) -> Unreadable {
        let line = Some(line_of(self.text.as_bytes(), offset));
        Unreadable { file: self.name.into(), line, reason: reason.into() }
    }
}

/// A byte range of a file. Lines are counted only once there is a finding.
/// An empty range gives a line whose text is never shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loc {
    pub file: u32,
    pub start: u32,
    pub end: u32,
}

impl Loc {
    /// Where a default comes from.
    pub const NOWHERE: Self = Self { file: u32::MAX, start: 0, end: 0 };

    pub fn or(self, other: Self) -> Self {
        if self == Self::NOWHERE { other } else { self }
    }

    /// The same line, not to be shown.
    pub fn hidden(self) -> Self {
        Self { end: self.start, ..self }
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && (self.start..self.end).contains(&other.start)
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A value and where it was written.
#[derive(Clone, Debug)]
pub struct Located<T = Str> {
    pub value: T,
    pub at: Loc,
}

impl Located {
    pub fn new(text: &str, at: Loc) -> Self {
        Self { value: text.into(), at }
    }

    /// The opposite of [`Self::split`].
    pub fn join(entries: &[Self]) -> String {
        entries.iter().map(|entry| entry.value.as_str()).collect::<Vec<_>>().join(",")
    }

    /// The entries of a comma-joined list: trimmed, with empty ones dropped.
    pub fn split(&self) -> Vec<Self> {
        let entries = self.value.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        entries.map(|entry| Self::new(entry, self.at)).collect()
    }
}
