//! Hiding the values that came from a Secret, in a text that quotes them.
//!
//! A rule has quoted or cut a field by the time that its message exists. So the mask knows the whole fields that
//! hold a value, in each way that a message can spell them, and it also recognises the start of one that was cut.

use std::collections::BTreeMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, BuildError};

use crate::kubernetes::Hostname;
use crate::text::printable;

/// This many bytes at the start of a field identify it. No message cuts a field to fewer.
const RECOGNISED: usize = 48;

/// The ways in which a message, or the values that `init` prints, spell a text.
const SPELLINGS: [fn(&str) -> String; 6] = [
    str::to_owned,
    str::to_lowercase,
    escaped,
    |text| escaped(&escaped(text)),
    |text| printable(text).into_owned(),
    |text| text.replace('\'', "''"),
];

/// As it stands between double quotes.
fn escaped(text: &str) -> String {
    let quoted = format!("{text:?}");
    quoted[1..quoted.len() - 1].to_owned()
}

/// A text to look for, and the part of it to hide.
#[derive(Clone)]
pub struct Phrase {
    text: String,
    secret: Range<usize>,
    /// Tells one value from another, so that two masked names stay distinct.
    number: usize,
    is_field: bool,
}

impl Phrase {
    /// A value that is hidden wherever it stands, except within a hostname.
    pub fn anywhere(value: &str, number: usize) -> Self {
        Self { text: value.into(), secret: 0..value.len(), number, is_field: false }
    }

    /// A value that is hidden where this field of an object is quoted.
    pub fn in_field(field: &str, secret: Range<usize>, number: usize) -> Self {
        Self { text: field.into(), secret, number, is_field: true }
    }

    fn spelt(&self, spell: fn(&str) -> String) -> Self {
        let Range { start, end } = self.secret;
        let [before, secret, after] =
            [&self.text[..start], &self.text[start..end], &self.text[end..]].map(spell);
        Self { secret: before.len()..before.len() + secret.len(), text: before + &secret + &after, ..*self }
    }

    /// What to hide of `text`, in which this phrase seems to begin at `start`.
    fn secret_in(&self, text: &str, start: usize) -> Option<Range<usize>> {
        let alike = self.text.chars().zip(text[start..].chars()).take_while(|(own, other)| own == other);
        let length: usize = alike.map(|(own, _)| own.len_utf8()).sum();
        let whole_name = name_around(text, start..start + length);
        let is_something_else = if self.is_field {
            // The field `web` is not quoted by `website` or by `web-api`.
            self.text.chars().all(is_of_a_name) && whole_name.len() > self.text.len()
        } else {
            is_hostname(whole_name)
        };
        let secret = start + self.secret.start..start + self.secret.end.min(length);
        (!is_something_else && !secret.is_empty()).then_some(secret)
    }
}

fn is_of_a_name(c: char) -> bool {
    c.is_alphanumeric() || "-_.".contains(c)
}

/// `part` of `text`, with the rest of the name that it stands in. A sentence's full stop is no part of a name.
fn name_around(text: &str, part: Range<usize>) -> &str {
    let start = text[..part.start].trim_end_matches(is_of_a_name).len();
    let end = text.len() - text[part.end..].trim_start_matches(is_of_a_name).len();
    text[start..end].trim_matches('.')
}

/// Whether `text` is a name with a dot, written as Kubernetes wants a hostname.
pub fn is_hostname(text: &str) -> bool {
    Hostname::parse(text).is_some_and(|name| name.as_str() == text && name.parent().is_some())
}

/// The default one hides nothing.
#[derive(Clone, Default)]
pub struct Mask {
    /// Finds the starts of the phrases.
    starts: Option<AhoCorasick>,
    /// For each of those starts, the phrases that have it.
    phrases: Vec<Vec<Phrase>>,
}

impl Mask {
    pub fn new(phrases: &[Phrase]) -> Result<Self, BuildError> {
        if phrases.is_empty() {
            return Ok(Self::default());
        }
        let mut by_start: BTreeMap<String, Vec<Phrase>> = BTreeMap::new();
        for phrase in phrases {
            let mut spelt = Vec::from(SPELLINGS.map(|spell| phrase.spelt(spell)));
            spelt.dedup_by(|one, other| one.text == other.text);
            for one in spelt {
                let start = &one.text[..one.text.floor_char_boundary(RECOGNISED)];
                by_start.entry(start.into()).or_default().push(one);
            }
        }
        Ok(Self {
            starts: Some(AhoCorasick::new(by_start.keys())?),
            phrases: by_start.into_values().collect(),
        })
    }

    /// `text` with `MASKED-1` and so on in place of the values. None if it holds none.
    ///
    /// That word needs no escape in any format or in a shell, and no object can have it as its name.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        let mut secrets = Vec::new();
        for found in self.starts.as_ref()?.find_overlapping_iter(text) {
            for phrase in &self.phrases[found.pattern()] {
                secrets.extend(phrase.secret_in(text, found.start()).map(|secret| (secret, phrase.number)));
            }
        }
        if secrets.is_empty() {
            return None;
        }
        // Where values overlap, the first and longest one gives its number to all of them.
        secrets.sort_by_key(|(secret, _)| (secret.start, std::cmp::Reverse(secret.end)));
        let (mut masked, mut done) = (String::new(), 0);
        for (secret, number) in secrets {
            if secret.start >= done {
                masked += &format!("{}MASKED-{number}", &text[done..secret.start]);
            }
            done = done.max(secret.end);
        }
        Some(masked + &text[done..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::quote;

    fn masked(phrase: Phrase, text: &str) -> String {
        Mask::new(&[phrase]).unwrap().applied_to(text).unwrap_or(text.into())
    }

    #[test]
    fn a_value_is_hidden_however_it_was_quoted_or_cut() {
        let value = "pä\"ss\\w\u{7}ord'1";
        for text in [value.to_owned(), quote(value), quote(&quote(value)), printable(value).into()] {
            let masked = masked(Phrase::anywhere(value, 1), &text);
            assert_eq!(masked.trim_matches(['"', '\\']), "MASKED-1", "{text}");
        }
        let path = format!("/{}/{value}", "a".repeat(58));
        for length in 61..path.chars().count() {
            let masked =
                masked(Phrase::in_field(&path, 60..path.len(), 2), &format!("{path:.length$} is lost"));
            assert_eq!(masked, format!("{path:.60}MASKED-2 is lost"));
        }
    }

    #[test]
    fn other_names_and_hostnames_stay() {
        let text = "net/web, website, web-api, web.example.org and web.";
        assert_eq!(
            masked(Phrase::in_field("web", 0..3, 1), text),
            "net/MASKED-1, website, web-api, web.example.org and MASKED-1."
        );
        assert_eq!(
            masked(Phrase::anywhere("team4711", 1), "team4711-tls for https://a.team4711.example.org/"),
            "MASKED-1-tls for https://a.team4711.example.org/"
        );
    }
}
