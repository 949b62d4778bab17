//! Putting users' text into messages without letting it become markup.

use std::borrow::Cow;
use std::fmt::Display;

/// A string that needs no allocation up to 24 bytes, which most names fit.
pub type Str = compact_str::CompactString;

/// Says how messages name a value of some type: `shown_as!(Port, |port| "port {}", port.number)`.
macro_rules! shown_as {
    ($type:ty, |$value:ident| $($format:tt)+) => {
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let $value = self;
                write!(f, $($format)+)
            }
        }
    };
}
pub(crate) use shown_as;

const LONGEST_QUOTE: usize = 256;

/// `text` in double quotes, escaped, and cut if it is longer than any valid name.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

/// Whether a terminal would act on `c`, or a reader be misled by it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// `text` on one line, with control and direction characters spelt as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    // The first test is only faster: it needs no decoding, and vectorises.
    let is_plain_ascii = text.bytes().fold(true, |all, b| all & matches!(b, b' '..=b'~'));
    if is_plain_ascii || !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut out = String::new();
    for c in text.chars() {
        if is_unprintable(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    Cow::Owned(out)
}

/// `text` with nothing that a CI runner would obey: `::` at the start of a line, `##[` or `##vso[`.
pub fn without_ci_commands(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (indent, content) = line.split_at(line.len() - line.trim_start().len());
        out.extend([indent, if content.starts_with("::") { "\\" } else { "" }, content]);
    }
    if out.contains("##") { out.replace("##[", "##\\[").replace("##vso[", "##vso\\[") } else { out }
}

/// `text` as one word of a POSIX shell command.
pub fn shell_word(text: &str) -> String {
    // `printable` has removed NUL, the one character that cannot be quoted.
    shlex::try_quote(&printable(text)).map(Cow::into_owned).unwrap_or_default()
}

/// `namespace/name`, or the name alone where there is no namespace.
pub fn qualified(namespace: &str, name: &str) -> impl Display {
    let slash = if namespace.is_empty() { "" } else { "/" };
    std::fmt::from_fn(move |f| write!(f, "{namespace:.253}{slash}{name:.253}"))
}

/// The items, joined with commas.
pub fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

/// Like [`join`] for a list that can be long: the first few and a count of the rest.
pub fn join_some<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let first = join(items.by_ref().take(6));
    match items.count() {
        0 => first,
        rest => format!("{first} and {rest} more"),
    }
}

/// "1 error", "2 errors".
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The candidate that `word` is most likely a slip of the hand for.
pub fn near_miss<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (distance, name) = ranked(word, candidates)?;
    (distance <= if name.len() > 6 { 2 } else { 1 }).then_some(name)
}

/// Whether one character was added, dropped, changed, or swapped with its neighbour. Names that differ only in
/// a digit, such as `web-1` and `web-2`, are two names and no slip.
pub fn is_one_slip_from(word: &str, other: &str) -> bool {
    let letters = |name| str::chars(name).filter(|c| !c.is_ascii_digit());
    let has_same_end = word.get(..1) == other.get(..1) || word.bytes().last() == other.bytes().last();
    word.len().abs_diff(other.len()) <= 1
        && word.len() <= LONGEST_QUOTE
        && has_same_end
        && !letters(word).eq(letters(other))
        && strsim::osa_distance(word, other) == 1
}

/// The candidate closest to `word`, if the two share more than they differ.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (distance, name) = ranked(word, candidates)?;
    (distance * 3 <= name.len().max(word.len()) * 2).then_some(name)
}

fn ranked<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<(usize, &'a str)> {
    // The distance is quadratic in the length, and nothing longer is a name.
    if word.len() > LONGEST_QUOTE {
        return None;
    }
    let lower = word.to_lowercase();
    candidates
        .into_iter()
        .filter(|name| *name != word && name.len() <= LONGEST_QUOTE)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}b"), "a\\u{1b}[2J\\n\\u{202e}b");
    }

    #[test]
    fn a_shell_word_cannot_run_anything() {
        assert_eq!(shell_word("tenant-a"), "tenant-a");
        assert_eq!(shell_word("$(reboot); x"), "'$(reboot); x'");
    }

    #[test]
    fn only_slips_are_near_misses() {
        assert_eq!(near_miss("classname", ["className", "enabled"]), Some("className"));
        assert_eq!(near_miss("hsot", ["host"]), Some("host"));
        assert_eq!(near_miss("port", ["host"]), None);
        for (word, is_a_slip) in
            [("shpo", true), ("hop", true), ("shops", true), ("shop", false), ("shop2", false)]
        {
            assert_eq!(is_one_slip_from(word, "shop"), is_a_slip, "{word}");
        }
    }
}
