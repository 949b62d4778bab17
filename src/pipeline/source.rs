//! A named text that a job is given, and its decoding.

use std::fmt;

use crate::findings::Error;
use crate::yaml::{File, INPUT_LIMIT, line_of};

/// A named text: manifests, values or state.
#[derive(Clone)]
pub struct Source {
    name: String,
    text: String,
    /// If a program made the text, the line of the file `name` that it was made from.
    line: Option<usize>,
    /// A Flux Kustomization applies this very text, so a `${…}` in it will not be replaced.
    pub(crate) is_final: bool,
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
            Ok(text) => Ok(Self { name, text, line: None, is_final: false }),
            Err((line, reason)) => Err(Error::Unreadable { file: name, line, reason: reason.into() }),
        }
    }

    /// Makes every finding in the text point at this line of `file`.
    pub(crate) fn standing_at(self, file: &str, line: usize) -> Self {
        Self { name: file.into(), line: Some(line), ..self }
    }

    pub(crate) fn line(&self) -> Option<usize> {
        self.line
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
