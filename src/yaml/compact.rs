//! Writing YAML for people to edit: a map or a list stands on one line wherever it fits.

use serde_json::{Map, Value as Json};

use super::quoting::{write_quoted, write_string};

const LONGEST_LINE: usize = 100;

/// The entries of `map`, each on a line of its own that is indented by `indent` spaces.
pub fn to_compact(map: &Map<String, Json>, indent: usize) -> String {
    let mut out = String::new();
    for (key, value) in map {
        let start = format!("{:indent$}{}:", "", string(key));
        let line = format!("{start} {}\n", on_one_line(value));
        match value {
            _ if line.len() <= LONGEST_LINE => out += &line,
            Json::Object(inner) if !inner.is_empty() => {
                out += &format!("{start}\n{}", to_compact(inner, indent + 2));
            }
            Json::Array(items) if !items.is_empty() => {
                out += &format!("{start}\n");
                items.iter().for_each(|item| out += &list_item(item, indent));
            }
            _ => out += &line,
        }
    }
    out
}

fn list_item(item: &Json, indent: usize) -> String {
    let line = format!("{:indent$}- {}\n", "", on_one_line(item));
    match item {
        Json::Object(map) if line.len() > LONGEST_LINE && !map.is_empty() => {
            format!("{:indent$}- {}", "", to_compact(map, indent + 2).trim_start())
        }
        _ => line,
    }
}

fn on_one_line(value: &Json) -> String {
    let entry = |(key, value): (&String, &Json)| format!("{}: {}", string(key), on_one_line(value));
    match value {
        Json::String(text) => string(text),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(on_one_line)).join(", ")),
        Json::Object(map) => format!("{{{}}}", Vec::from_iter(map.iter().map(entry)).join(", ")),
        other => other.to_string(),
    }
}

/// Between brackets, a comma or a colon would end a string that has no quotes.
fn string(text: &str) -> String {
    let mut out = String::new();
    if text.contains([',', ':']) {
        write_quoted(&mut out, text)
    } else {
        write_string(&mut out, text)
    }
    out
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn another_parser_reads_back_what_was_written() {
        let texts = json!(["a,b", "a:b", "a #b", "*.x", "on", "80", "a\nb\n", "{x}", ""]);
        let long = "x".repeat(120);
        let value = json!({
            "short": { "a,b": texts, "empty": {} },
            "long": [{ "first": long, "second": [texts, long] }, long, {}, [long]],
            long.clone(): {},
        });
        let written = to_compact(value.as_object().unwrap(), 2);
        assert_eq!(serde_yaml::from_str::<Json>(&written).unwrap(), value, "{written}");
        assert!(
            written.starts_with("  short: {\"a,b\": [") && written.contains("\n  - first: x"),
            "{written}"
        );
    }
}
