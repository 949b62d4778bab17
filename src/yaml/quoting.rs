//! Writing a string so that it reads the same under YAML 1.1 and 1.2.

use std::fmt::Write;

use crate::text::is_unprintable;

/// Whether a `|` block keeps `text` exactly.
pub fn is_literal(text: &str) -> bool {
    text.ends_with('\n')
        && !text.ends_with("\n\n")
        && !text.starts_with([' ', '\n'])
        && !text.contains(" \n")
        && !text.contains(|c| c != '\n' && is_unprintable(c))
}

pub fn write_string(out: &mut String, text: &str) {
    if is_plain(text) { out.push_str(text) } else { write_quoted(out, text) }
}

pub fn write_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            '\n' => out.push_str("\\n"),
            c if is_unprintable(c) => {
                let _ = write!(out, "\\u{:04X}", u32::from(c));
            }
            c => out.push(c),
        }
    }
    out.push('"');
}

/// For each byte, whether it needs no quotes inside a word.
const IS_PLAIN: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] =
            byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'.' | b'/' | b'_' | b':' | b',' | b'~');
        byte += 1;
    }
    table
};

/// Whatever starts with a letter and is no boolean or null cannot be a number or a date either.
fn is_plain(text: &str) -> bool {
    const RETYPED: [&str; 9] = ["y", "n", "no", "on", "off", "yes", "true", "null", "false"];
    text.starts_with(|c: char| {
        c.is_ascii_alphabetic() || c == '/' || c == '_' && text.contains(char::is_alphabetic)
    }) && text.bytes().all(|b| IS_PLAIN[usize::from(b)])
        && !text.ends_with(':')
        && (text.len() > 5 || !RETYPED.iter().any(|word| word.eq_ignore_ascii_case(text)))
}
