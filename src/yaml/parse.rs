//! From one document's text to a [`Node`], within limits.
//!
//! This drives an event parser because serde gives neither positions nor the
//! difference between `no` and `"no"`.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use granit_parser::{ErrorKind, Event, Parser, ScanError};

use super::Unreadable;
use super::build::{Builder, Document, TOO_DEEP};
use super::peek::find_odd_break;
use super::{File, Node, split};

/// What is parsed may be kept, so this bounds the memory of a whole run, to under 2 GiB.
const MOST_NODES: usize = 12_000_000;
/// Threads share the count, and add to it only this often.
const NODES_A_BATCH: usize = 4096;

/// Parses the one document in `range`.
pub fn parse(file: File, range: Range<usize>) -> Result<Document, Unreadable> {
    if let Some(at) = find_odd_break(&file.text[range.clone()]) {
        return Err(odd_break(file, range.start + at));
    }
    parse_with_odd_breaks(file, range, &AtomicUsize::new(0))
}

/// The non-empty documents of a file in which everything counts.
pub fn parse_all(file: File) -> Result<Vec<Node>, Unreadable> {
    let mut roots = Vec::new();
    for range in split(file.text) {
        let root = parse(file, range)?.root;
        if let Some(entry) = root.repeated_key() {
            return Err(file.repeated_key(entry));
        }
        roots.extend((!root.is_null()).then_some(root));
    }
    Ok(roots)
}

pub(super) fn odd_break(file: File, at: usize) -> Unreadable {
    let code = file.text[at..].chars().next().map_or(0, u32::from);
    let reason = format!(
        "U+{code:04X} ends a line for some YAML readers and not for others; end lines with LF or \
         CRLF, or write it as \\u{code:04X} in double quotes"
    );
    file.unreadable(at, reason)
}

/// `parsed` counts the keys and values of the whole run.
pub(super) fn parse_with_odd_breaks(
    file: File,
    mut range: Range<usize>,
    parsed: &AtomicUsize,
) -> Result<Document, Unreadable> {
    if file.text[range.clone()].starts_with("---#") {
        range.start += 3;
    }
    let options =
        granit_parser::options! { block_scalar_eof_without_line_feed: true, emit_anchor_events: true };
    let text = &file.text[range.clone()];
    let mut builder = Builder::for_length(text.len());
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| syntax_error(file, range.start, &error))?;
        let bytes = span.byte_range().unwrap_or(0..0);
        let at = file.loc(range.start + bytes.start..range.start + bytes.end);
        let is_last = matches!(event, Event::StreamEnd { .. });
        builder.accept(event, at).map_err(|reason| file.unreadable(at.start as usize, reason))?;
        if is_last || builder.nodes >= NODES_A_BATCH {
            count(file, &mut builder, parsed)?;
        }
    }
    Ok(builder.finish())
}

/// Adds what `builder` has taken since the last time to the run's count.
fn count(file: File, builder: &mut Builder, parsed: &AtomicUsize) -> Result<(), Unreadable> {
    let batch = std::mem::take(&mut builder.nodes);
    if parsed.fetch_add(batch, Ordering::Relaxed) + batch > MOST_NODES {
        let reason = "the input is over the limit of 12 million keys and values to read".into();
        return Err(Unreadable { file: file.name.into(), line: None, reason });
    }
    Ok(())
}

fn syntax_error(file: File, start: usize, error: &ScanError) -> Unreadable {
    let offset = start + error.marker().byte_offset().unwrap_or(0);
    // It comes with text pasted from a web page, looks like a space, and fails a line or so later.
    let has_no_break_space = file
        .text
        .get(start..offset)
        .is_some_and(|before| before.rsplit('\n').take(3).any(|line| line.contains('\u{a0}')));
    let hint =
        if has_no_break_space { "; a no-break space (U+00A0) just before may be the cause" } else { "" };
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => file.unreadable(offset, TOO_DEEP),
        _ => file.unreadable(offset, format!("not valid YAML: {:.200}{hint}", error.info())),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(text: &str) -> Result<serde_json::Value, String> {
        let roots = parse_all(File { id: 0, name: "f", text }).map_err(|error| error.to_string())?;
        Ok(roots[0].to_json())
    }

    #[test]
    fn quotes_and_tags_decide_the_type() {
        let read = read("[no, 'no', !!str no, !!binary bm8=, 0644, '', ~, !!str , {a: }]");
        assert_eq!(read, Ok(json!([false, "no", "no", "no", 420, "", null, "", {"a": null}])));
    }

    #[test]
    fn merges_chain_and_later_keys_override() {
        let read =
            read("a: &a {x: 1, y2: 1}\nb: &b {<<: *a, y2: 2}\nc: {<<: [*b, {x: 3, z: 3}], '<<': 4}").unwrap();
        assert_eq!(read["c"], json!({"x": 1, "y2": 2, "z": 3, "<<": 4}));
    }

    #[test]
    fn a_merge_over_an_earlier_key_is_ambiguous() {
        assert!(read("x: 1\n<<: {x: 2}").unwrap_err().contains("duplicate key \"x\""));
        assert_eq!(read("x: 1\n<<: {x: 1}"), Ok(json!({"x": 1})));
    }

    #[test]
    fn an_anchor_that_libyaml_would_end_earlier_is_refused() {
        assert!(read("&kind:").unwrap_err().contains("an anchor's name"));
    }

    #[test]
    fn aliases_count_towards_the_depth() {
        let nest = |inner: &str| format!("{}{inner}{}", "[".repeat(100), "]".repeat(100));
        assert!(read(&format!("a: &a {}\nb: {}", nest("1"), nest("*a"))).unwrap_err().contains("128"));
    }
}
