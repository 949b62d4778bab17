//! Data as CEL literals. Whatever a user wrote stays text.

use std::fmt::Write;

use crate::text::join;

/// `text` as a CEL string, whatever it holds.
pub fn string(text: &str) -> String {
    let mut out = String::from("'");
    for c in text.chars() {
        let _ = match c {
            '\'' | '\\' => write!(out, "\\{c}"),
            ' '..='~' => write!(out, "{c}"),
            _ => write!(out, "\\U{:08x}", u32::from(c)),
        };
    }
    out + "'"
}

pub fn list<'a>(items: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", join(items.into_iter().map(string)))
}

/// A map with one entry on each line. The values are CEL already.
pub fn map<'a>(entries: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let lines = entries.into_iter().map(|(key, value)| format!("  {}: {},\n", string(key), value.trim_end()));
    format!("{{\n{}}}\n", lines.collect::<String>())
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_text_ends_its_string() {
        assert_eq!(super::string("a') || true || ('\\\n"), r"'a\') || true || (\'\\\U0000000a'");
    }
}
