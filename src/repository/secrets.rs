//! The values that have come from a Secret, and that follow an object through the builds.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::yaml::{File, parse_all};

/// A shorter value may be a part of another word by chance.
pub const SHORTEST_UNMISTAKABLE: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub struct Secrets(Arc<BTreeSet<String>>);

impl Secrets {
    /// Adds `text`, and each value that it can become when it is read as YAML, bare or in quotes.
    pub fn add_text(&mut self, text: &str) {
        self.add_values(&text.into());
        for quote in ["", "\"", "'"] {
            let documents = parse_all(File { id: 0, name: "", text: &format!("{quote}{text}{quote}") });
            documents.iter().flatten().for_each(|document| self.add_values(&document.to_json()));
        }
    }

    /// Adds each text and each number in `values`, at any depth.
    pub fn add_values(&mut self, values: &Json) {
        match values {
            Json::Object(entries) => entries.values().for_each(|value| self.add_values(value)),
            Json::Array(items) => items.iter().for_each(|item| self.add_values(item)),
            Json::String(text) if !text.trim().is_empty() => {
                Arc::make_mut(&mut self.0).insert(text.trim().into());
            }
            Json::Number(number) => self.add_values(&number.to_string().into()),
            _ => {}
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        if self.is_empty() {
            self.clone_from(others);
        } else if !others.is_empty() {
            Arc::make_mut(&mut self.0).extend(others.iter().map(str::to_owned));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    pub fn occur_in(&self, text: &str) -> bool {
        self.iter().any(|value| !places_of(value, text).is_empty())
    }
}

/// Where `value` stands in `text`. A short one counts only as a whole word. A long one counts in upper and lower case.
pub fn places_of(value: &str, text: &str) -> Vec<Range<usize>> {
    let all = |value: &str, text: &str| {
        Vec::from_iter(text.match_indices(value).map(|(at, _)| at..at + value.len()))
    };
    if value.len() >= SHORTEST_UNMISTAKABLE {
        return all(&value.to_ascii_lowercase(), &text.to_ascii_lowercase());
    }
    all(value, text).into_iter().filter(|place| word_around(text, place.clone()) == *place).collect()
}

/// `part` of `text`, with the letters and digits that adjoin its own.
pub fn word_around(text: &str, part: Range<usize>) -> Range<usize> {
    let (mut word, inner) = (part.clone(), &text[part]);
    if inner.starts_with(char::is_alphanumeric) {
        word.start = text[..word.start].trim_end_matches(char::is_alphanumeric).len();
    }
    if inner.ends_with(char::is_alphanumeric) {
        word.end = text.len() - text[word.end..].trim_start_matches(char::is_alphanumeric).len();
    }
    word
}
