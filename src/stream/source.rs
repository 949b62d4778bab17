//! Named, decoded text, and positions in it.

use std::fmt;
use std::ops::Range;

use super::Entry;
use crate::Error;
use crate::text::{Str, quote};

/// The most bytes that one call reads. It also keeps offsets within `u32`.
pub const INPUT_LIMIT: usize = 256 << 20;

/// A named text: manifests, values or state.
#[derive(Clone)]
pub struct Source {
    name: String,
    text: String,
}

impl Source {
    /// Decodes `bytes`: UTF-8 with or without a byte order mark, or UTF-16 with one.
    /// Findings cite `name` as their file.
    ///
    /// # Errors
    ///
    /// [`Error::Unreadable`] for any other encoding, or for more than 256 MiB.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let name = name.into();
        match decode(bytes.into()) {
            Ok(text) => Ok(Self { name, text }),
            Err((line, reason)) => Err(Error::Unreadable { file: name, line, reason: reason.into() }),
        }
    }

    pub(crate) fn as_file(&self, id: u32) -> File<'_> {
        File { id, name: &self.name, text: &self.text }
    }
}

/// Leaves out the text, which may hold key material.
impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("name", &self.name).finish_non_exhaustive()
    }
}

type Undecodable = (Option<usize>, &'static str);

fn decode(bytes: Vec<u8>) -> Result<String, Undecodable> {
    if bytes.len() > INPUT_LIMIT {
        return Err((None, "the input is over the limit of 256 MiB"));
    }
    let mut text = match bytes.as_slice() {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes)?,
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let line = line_of(error.as_bytes(), error.utf8_error().valid_up_to());
            (Some(line), "the text is not valid UTF-8; save the file as UTF-8")
        })?,
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    match memchr::memchr(0, text.as_bytes()) {
        Some(at) => Err((
            Some(line_of(text.as_bytes(), at)),
            "the text holds a NUL byte, as UTF-16 without a byte order mark does; save the file as UTF-8",
        )),
        None => Ok(text),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Undecodable> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    text.ok()
        .filter(|_| rest.is_empty())
        .ok_or((None, "the text is not valid UTF-16; save the file as UTF-8"))
}

fn line_of(bytes: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &bytes[..offset.min(bytes.len())]).count()
}

/// A [`Source`] with the number that locations know it by.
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

    pub fn unreadable(&self, offset: usize, reason: impl Into<String>) -> Error {
        let line = Some(line_of(self.text.as_bytes(), offset));
        Error::Unreadable { file: self.name.into(), line, reason: reason.into() }
    }

    pub fn repeated_key(&self, entry: &Entry) -> Error {
        let reason = format!(
            "duplicate key {}: tools disagree on which one counts, so state it once \
             (and put a `<<` merge before the keys that override it)",
            quote(&entry.key)
        );
        self.unreadable(entry.key_at.start as usize, reason)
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

    /// The entries of a comma-joined list: trimmed, with empty ones dropped.
    pub fn split(&self) -> Vec<Self> {
        let entries = self.value.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        entries.map(|entry| Self::new(entry, self.at)).collect()
    }
}
