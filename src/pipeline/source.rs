//! A named text that a job is given, and its decoding.

use std::borrow::Cow;
use std::fmt;

use encoding_rs::UTF_8;

use crate::findings::{Error, MadeFrom};
use crate::yaml::{File, INPUT_LIMIT, OVER_THE_LIMIT, line_of};

/// A named text: manifests, values or state.
#[derive(Clone)]
pub struct Source {
    name: String,
    text: String,
    /// If a program made the text, what it was made from in the file `name`.
    pub(crate) made_from: Option<MadeFrom>,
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
        let (name, bytes) = (name.into(), bytes.into());
        let unreadable =
            |line, reason: &str| Error::Unreadable { file: name.clone(), line, reason: reason.into() };
        if bytes.len() > INPUT_LIMIT {
            return Err(unreadable(None, OVER_THE_LIMIT));
        }
        let (text, encoding, has_bad_bytes) = UTF_8.decode(&bytes);
        let line_with = |character: char| text.find(character).map(|at| line_of(text.as_bytes(), at));
        if has_bad_bytes {
            let reason = format!("the text is not valid {}; save the file as UTF-8", encoding.name());
            return Err(unreadable(line_with(char::REPLACEMENT_CHARACTER), &reason));
        }
        if let Some(line) = line_with('\0') {
            let reason =
                "the text holds a NUL byte, as UTF-16 without a byte order mark does; save the file as UTF-8";
            return Err(unreadable(Some(line), reason));
        }
        let mut text = match text {
            Cow::Owned(text) => text,
            // The bytes are UTF-8 already, so a large input is not held twice.
            Cow::Borrowed(_) => {
                String::from_utf8(bytes).map_err(|error| unreadable(None, &error.to_string()))?
            }
        };
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        Ok(Self { name, text, made_from: None, is_final: false })
    }

    /// Makes the findings in the text point into the file that it was made from.
    pub(crate) fn made_from(self, made_from: MadeFrom) -> Self {
        Self { made_from: Some(made_from), ..self }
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
