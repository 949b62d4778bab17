//! Where things start and end in block-style text, for editing it in place.

use std::ops::Range;

use serde_json::Value as Json;

use super::node::Node;

/// A part of a text, and what takes its place.
pub type Replacement = (Range<usize>, String);

/// The start of the line that holds `offset`, and the column of `offset` in bytes.
pub fn line_and_column(text: &str, offset: usize) -> Option<(usize, usize)> {
    let line = text.get(..offset)?.rfind('\n').map_or(0, |at| at + 1);
    Some((line, offset - line))
}

/// Whether `node` is written in brackets or braces.
pub fn is_flow(text: &str, node: &Node) -> bool {
    let text = text.get(node.at.start as usize..).unwrap_or_default();
    node.is_list() && text.starts_with('[') || node.is_map() && text.starts_with('{')
}

/// Puts a new entry first in a map that is written in braces.
pub fn add_in_braces(map: &Node, key: &str, value: &Json) -> Replacement {
    let (inside, comma) = (map.at.start as usize + 1, if map.entries().is_empty() { "" } else { ", " });
    (inside..inside, format!("\"{key}\": {value}{comma}"))
}

/// The line and column of the dash before an item of a block list. Comments may stand between the two.
pub fn dash_of(text: &str, item: &Node) -> Option<(usize, usize)> {
    let mut end = item.at.start as usize;
    loop {
        let (line, _) = line_and_column(text, end)?;
        let content = text[line..end].trim_start();
        if content.starts_with('-') {
            return Some((line, end - content.len() - line));
        }
        end = line.checked_sub(1)?;
    }
}

/// What a block starts with.
#[derive(Clone, Copy, PartialEq)]
pub enum Opener {
    Dash,
    /// The dashes of its list may stand in its own column.
    Key,
}

/// The end of the last line that belongs to what starts at `column` of `line`. A comment after
/// that belongs to it only if it is indented further.
pub fn block_end(text: &str, line: usize, column: usize, opener: Opener) -> usize {
    let (mut end, mut offset) = (line, line);
    for text in text[line..].split_inclusive('\n') {
        let content = text.trim_start();
        let indent = text.len() - content.len();
        offset += text.len();
        if content.is_empty() || content.starts_with('#') && indent <= column {
            continue;
        }
        let is_own_item =
            opener == Opener::Key && indent == column && content.split_whitespace().next() == Some("-");
        if end > line && indent <= column && !is_own_item {
            break;
        }
        end = offset;
    }
    end
}

/// The column of a block list's dashes, and each item's lines with the comments above it.
pub fn item_lines(text: &str, key_end: usize, list: &Node) -> Option<(usize, Vec<Range<usize>>)> {
    let (_, column) = dash_of(text, list.items().first().filter(|_| !is_flow(text, list))?)?;
    let mut start = key_end + text.get(key_end..)?.find('\n')? + 1;
    let lines = |item| {
        let end = block_end(text, dash_of(text, item)?.0, column, Opener::Dash);
        (start < end).then(|| std::mem::replace(&mut start, end)..end)
    };
    Some((column, list.items().iter().map(lines).collect::<Option<_>>()?))
}

/// `value` in block style, with each line moved to the right by `column`.
pub fn indented(value: &impl serde::Serialize, column: usize) -> String {
    super::to_yaml(value).lines().map(|line| format!("{}{line}\n", " ".repeat(column))).collect()
}
