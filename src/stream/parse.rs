//! From one document's text to a [`Node`], within limits.
//!
//! This drives an event parser because serde gives neither positions nor the
//! difference between `no` and `"no"`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use granit_parser::{ErrorKind, Event, Parser, ScalarStyle, Tag};

use super::look::find_odd_break;
use super::node::repeated;
use super::{Entry, File, Loc, Node, Value, scalar, split};
use crate::Error;

const DEEPEST: usize = 128;
/// What is parsed may be kept, so this bounds the memory of a whole run, to under 2 GiB.
const MOST_NODES: usize = 12_000_000;
/// Threads share the count, and add to it only this often.
const NODES_A_BATCH: usize = 4096;
/// Aliases may add this many times a document's length, and a little for short ones.
const ALIAS_FACTOR: usize = 10;
const ALIAS_ALLOWANCE: usize = 16 << 10;

pub struct Document {
    pub root: Node,
    pub has_repeated_key: bool,
}

/// Parses the one document in `range`.
pub fn parse(file: File, range: Range<usize>) -> Result<Document, Error> {
    if let Some(at) = find_odd_break(&file.text[range.clone()]) {
        return Err(odd_break(file, range.start + at));
    }
    parse_with_odd_breaks(file, range, &AtomicUsize::new(0))
}

/// The non-empty documents of a file in which everything counts.
pub fn parse_all(file: File) -> Result<Vec<Node>, Error> {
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

pub(super) fn odd_break(file: File, at: usize) -> Error {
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
) -> Result<Document, Error> {
    if file.text[range.clone()].starts_with("---#") {
        range.start += 3;
    }
    let options =
        granit_parser::options! { block_scalar_eof_without_line_feed: true, emit_anchor_events: true };
    let text = &file.text[range.clone()];
    let mut builder =
        Builder { alias_budget: text.len() * ALIAS_FACTOR + ALIAS_ALLOWANCE, ..Builder::default() };
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| {
            let offset = range.start + error.marker().byte_offset().unwrap_or(0);
            match error.kind() {
                ErrorKind::RecursionLimitExceeded => file.unreadable(offset, TOO_DEEP),
                _ => file.unreadable(offset, format!("not valid YAML: {:.200}", error.info())),
            }
        })?;
        let bytes = span.byte_range().unwrap_or(0..0);
        let at = file.loc(range.start + bytes.start..range.start + bytes.end);
        let is_last = matches!(event, Event::StreamEnd { .. });
        builder.accept(event, at).map_err(|reason| file.unreadable(at.start as usize, reason))?;
        if is_last || builder.nodes >= NODES_A_BATCH {
            let batch = std::mem::take(&mut builder.nodes);
            if parsed.fetch_add(batch, Ordering::Relaxed) + batch > MOST_NODES {
                let reason = "the input is over the limit of 12 million keys and values to read".into();
                return Err(Error::Unreadable { file: file.name.into(), line: None, reason });
            }
        }
    }
    let root = builder.done.pop().unwrap_or_else(|| Node::absent().clone());
    Ok(Document { root, has_repeated_key: builder.has_repeated_key })
}

/// How much a node stands for once its aliases are expanded.
#[derive(Clone, Copy, Default)]
struct Extent {
    bytes: usize,
    depth: usize,
}

struct Open {
    at: Loc,
    anchor: usize,
    first_child: usize,
    extent: Extent,
}

#[derive(Default)]
struct Builder {
    open: Vec<Open>,
    /// The children of all open collections; a map's keys and values alternate.
    done: Vec<Node>,
    /// Where each `<<` key starts. A quoted `"<<"` is an ordinary key.
    merge_keys: HashSet<u32>,
    anchors: HashMap<usize, (Node, Extent)>,
    alias_budget: usize,
    /// Not yet added to the run's count.
    nodes: usize,
    has_repeated_key: bool,
}

type Step<T = ()> = Result<T, &'static str>;

const TOO_DEEP: &str = "nesting is over the limit of 128 levels";

impl Builder {
    fn accept(&mut self, event: Event, at: Loc) -> Step {
        match event {
            Event::DocumentStart { .. } if !self.done.is_empty() => {
                Err("a document starts here without a `---` at the start of its own line")
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                if value == "<<" && (is_plain || tag.is_some()) {
                    self.merge_keys.insert(at.start);
                }
                let extent = Extent { bytes: value.len() + 1, depth: 0 };
                self.push(Node { at, value: typed(&value, is_plain, tag.as_deref())? }, extent, anchor_id)
            }
            // Kubernetes' parser ends the name there, and reads the rest as content.
            Event::Anchor { name, .. }
                if name.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)) =>
            {
                Err("an anchor's name may hold only letters, digits, - and _")
            }
            Event::Alias { anchor_id, .. } => {
                let (node, extent) =
                    self.anchors.get(&anchor_id).ok_or("an alias refers to its own parent")?;
                let left = self.alias_budget.checked_sub(extent.bytes);
                self.alias_budget =
                    left.ok_or("aliases expand past the limit of ten times the document's size")?;
                self.push(Node { at, value: node.value.clone() }, *extent, 0)
            }
            Event::SequenceStart { anchor_id: anchor, .. }
            | Event::MappingStart { anchor_id: anchor, .. } => {
                self.open.push(Open { at, anchor, first_child: self.done.len(), extent: Extent::default() });
                if self.open.len() > DEEPEST { Err(TOO_DEEP) } else { Ok(()) }
            }
            Event::SequenceEnd { .. } => {
                self.close(at, |this, first| Ok(Value::List(this.done.drain(first..).collect())))
            }
            Event::MappingEnd { .. } => self.close(at, Self::take_map),
            _ => Ok(()),
        }
    }

    fn close(&mut self, end: Loc, take: impl FnOnce(&mut Self, usize) -> Step<Value>) -> Step {
        let open = self.open.pop().ok_or("a collection ends that never began")?;
        let node = Node {
            at: Loc { end: end.end.max(open.at.start), ..open.at },
            value: take(self, open.first_child)?,
        };
        self.push(node, Extent { bytes: open.extent.bytes + 1, depth: open.extent.depth + 1 }, open.anchor)
    }

    fn push(&mut self, node: Node, extent: Extent, anchor: usize) -> Step {
        // An anchor costs a table entry of about two more nodes.
        self.nodes += if anchor == 0 { 1 } else { 3 };
        if self.open.len() + extent.depth > DEEPEST {
            return Err(TOO_DEEP);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), extent));
        }
        if let Some(parent) = self.open.last_mut() {
            parent.extent.bytes += extent.bytes;
            parent.extent.depth = parent.extent.depth.max(extent.depth);
        }
        self.done.push(node);
        Ok(())
    }

    fn take_map(&mut self, first: usize) -> Step<Value> {
        let mut entries = Vec::with_capacity((self.done.len() - first) / 2);
        let mut children = self.done.drain(first..);
        let mut has_merge = false;
        while let (Some(key), Some(node)) = (children.next(), children.next()) {
            let key_at = key.at;
            let key = match key.value {
                Value::Text(text) => text,
                Value::Null => "null".into(),
                _ => key
                    .scalar_text()
                    .ok_or("a key is a list or a map, as an unrendered {{ template }} is")?
                    .into(),
            };
            has_merge |= key == "<<";
            entries.push(Entry { key, key_at, node });
        }
        drop(children);
        if has_merge {
            entries = self.merge(entries)?;
        }
        self.has_repeated_key |= repeated(&entries).is_some();
        Ok(Value::Map(entries.into()))
    }

    /// Expands `<<`. A key before the merge wins by the standard and loses in
    /// Kubernetes' parser, so a conflict there is kept as a repeated key.
    fn merge(&self, written: Vec<Entry>) -> Step<Vec<Entry>> {
        let is_merge = |entry: &Entry| entry.key == "<<" && self.merge_keys.contains(&entry.key_at.start);
        let own = written.iter().enumerate().filter(|(_, entry)| !is_merge(entry));
        let position: HashMap<&str, usize> = own.map(|(index, entry)| (entry.key.as_str(), index)).collect();
        let mut entries = Vec::new();
        for (index, entry) in written.iter().enumerate() {
            if !is_merge(entry) {
                entries.push(entry.clone());
                continue;
            }
            let maps =
                if entry.node.is_list() { entry.node.items() } else { std::slice::from_ref(&entry.node) };
            let mut taken = HashMap::new();
            for (rank, map) in maps.iter().enumerate() {
                if !map.is_map() {
                    return Err("`<<` merges something that is not a map");
                }
                for merged in map.entries() {
                    let is_first = *taken.entry(&merged.key).or_insert(rank) == rank;
                    let is_overridden = position.get(merged.key.as_str()).is_some_and(|&own| {
                        own > index || written[own].node.to_json() == merged.node.to_json()
                    });
                    if is_first && !is_overridden {
                        entries.push(merged.clone());
                    }
                }
            }
        }
        Ok(entries)
    }
}

fn typed(text: &str, is_plain: bool, tag: Option<&Tag>) -> Step<Value> {
    let Some(tag) = tag else {
        return Ok(if is_plain { scalar::resolve(text) } else { Value::Text(text.into()) });
    };
    Ok(match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("null" | "bool" | "int" | "float") => scalar::resolve(text),
        // Kubernetes decodes it to a string, so it can spell a kind or a class.
        Some("binary") => {
            let bytes =
                STANDARD.decode(text.replace(split::BLANKS, "")).map_err(|_| "!!binary holds no base64")?;
            Value::Text(String::from_utf8_lossy(&bytes).into())
        }
        _ => Value::Text(text.into()),
    })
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
