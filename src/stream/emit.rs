//! Writing YAML that reads the same under 1.1 and 1.2.
//!
//! serde_yaml leaves `on`, `no` and `1_000` bare, which Kubernetes would retype.

use std::fmt::Write;

use serde_json::Value as Json;

use crate::text::is_unprintable;

/// A key longer than 1024 characters needs the explicit `?` form; escapes grow one up to sixfold.
const LONGEST_SIMPLE_KEY: usize = 160;

/// `value` in block style, ending with a line feed.
pub fn to_yaml(value: &Json) -> String {
    let mut out = String::new();
    write_block(&mut out, value, 0);
    out
}

/// Appends `value` as a document with its `---` line.
pub fn to_document(out: &mut String, value: &Json) {
    out.push_str("---\n");
    write_block(out, value, 0);
}

/// Starts where the cursor is; any further lines are indented by `indent`.
fn write_block(out: &mut String, value: &Json, indent: usize) {
    match value {
        Json::Object(map) if !map.is_empty() => {
            for (index, (key, value)) in map.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                write_key(out, key, indent);
                write_value(out, value, indent);
            }
        }
        Json::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                pad(out, if index == 0 { 0 } else { indent });
                out.push_str("- ");
                write_block(out, item, indent + 2);
            }
        }
        Json::String(text) if is_literal(text) => {
            out.push_str("|\n");
            for line in text.split_inclusive('\n') {
                pad(out, if line == "\n" { 0 } else { indent.max(2) });
                out.push_str(line);
            }
        }
        Json::String(text) => {
            write_string(out, text);
            out.push('\n');
        }
        other => {
            let _ = writeln!(out, "{other}");
        }
    }
}

fn write_key(out: &mut String, key: &str, indent: usize) {
    if key.len() > LONGEST_SIMPLE_KEY {
        out.push_str("? ");
        write_string(out, key);
        out.push('\n');
        pad(out, indent);
    } else {
        write_string(out, key);
    }
    out.push(':');
}

fn write_value(out: &mut String, value: &Json, indent: usize) {
    let nested = match value {
        Json::Object(map) if !map.is_empty() => indent + 2,
        Json::Array(items) if !items.is_empty() => indent,
        _ => {
            out.push(' ');
            return write_block(out, value, indent + 2);
        }
    };
    out.push('\n');
    pad(out, nested);
    write_block(out, value, nested);
}

fn pad(out: &mut String, width: usize) {
    out.extend(std::iter::repeat_n(' ', width));
}

/// Whether a `|` block keeps `text` exactly.
fn is_literal(text: &str) -> bool {
    text.ends_with('\n')
        && !text.ends_with("\n\n")
        && !text.starts_with([' ', '\n'])
        && !text.contains(" \n")
        && !text.contains(|c| c != '\n' && is_unprintable(c))
}

fn write_string(out: &mut String, text: &str) {
    if is_plain(text) {
        return out.push_str(text);
    }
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

/// Whatever starts with a letter and is no boolean or null cannot be a number or a date either.
fn is_plain(text: &str) -> bool {
    const RETYPED: [&str; 9] = ["y", "n", "no", "on", "off", "yes", "true", "null", "false"];
    text.starts_with(|c: char| {
        c.is_ascii_alphabetic() || c == '/' || c == '_' && text.contains(char::is_alphabetic)
    }) && text
        .bytes()
        .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'.' | b'/' | b'_' | b':' | b',' | b'~'))
        && !text.ends_with(':')
        && (text.len() > 5 || !RETYPED.iter().any(|word| word.eq_ignore_ascii_case(text)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_yaml_1_1_would_retype_is_quoted() {
        for text in
            ["on", "No", "y", "null", "~", "", "1_000", "2024-01-01", "12:30", "0x1f", ".inf", "<<", "="]
        {
            assert_eq!(to_yaml(&json!(text)), format!("\"{text}\"\n"));
        }
    }

    #[test]
    fn another_parser_reads_back_what_was_written() {
        let texts = [
            "a: b",
            "a #b",
            "*.x",
            "a\nb\n",
            " a\n",
            "a\n\n",
            "\n",
            "a\n\n b\n",
            "\u{85}\u{2028}\t\"\\",
            "---\n",
        ];
        let value = json!({"list": [texts, [], {}, [[1, 2.5]], {"a": texts[3], "b": null}], "k".repeat(2000): {"on": true}});
        assert_eq!(serde_yaml::from_str::<Json>(&to_yaml(&value)).unwrap(), value);
    }
}
