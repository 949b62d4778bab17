//! From parser events to a [`Node`]: scalars typed, aliases and merges resolved, within limits.

use std::collections::{HashMap, HashSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use granit_parser::{Event, ScalarStyle, Tag};

use super::node::repeated;
use super::{Entry, Loc, Node, Value, split};

const DEEPEST: usize = 128;
/// Aliases may add this many times a document's length, and a little for short ones.
const ALIAS_FACTOR: usize = 10;
const ALIAS_ALLOWANCE: usize = 16 << 10;

pub struct Document {
    pub root: Node,
    pub has_repeated_key: bool,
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
pub struct Builder {
    open: Vec<Open>,
    /// The children of all open collections; a map's keys and values alternate.
    done: Vec<Node>,
    /// Where each `<<` key starts. A quoted `"<<"` is an ordinary key.
    merge_keys: HashSet<u32>,
    anchors: HashMap<usize, (Node, Extent)>,
    alias_budget: usize,
    /// Not yet added to the run's count.
    pub nodes: usize,
    has_repeated_key: bool,
}

type Step<T = ()> = Result<T, &'static str>;

pub const TOO_DEEP: &str = "nesting is over the limit of 128 levels";

impl Builder {
    pub fn for_length(length: usize) -> Self {
        // Room for a usual object saves growing both lists for each document.
        let (open, done) = (Vec::with_capacity(8), Vec::with_capacity(20));
        Self { open, done, alias_budget: length * ALIAS_FACTOR + ALIAS_ALLOWANCE, ..Self::default() }
    }

    pub fn finish(mut self) -> Document {
        let root = self.done.pop().unwrap_or_default();
        Document { root, has_repeated_key: self.has_repeated_key }
    }

    pub fn accept(&mut self, event: Event, at: Loc) -> Step {
        match event {
            Event::DocumentStart { .. } if !self.done.is_empty() => {
                Err("a document starts here without a `---` at the start of its own line")
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                if value == "<<" && (is_plain || tag.is_some()) {
                    self.merge_keys.insert(at.start);
                }
                let node = Node { at, value: typed(&value, is_plain, tag.as_deref())? };
                self.push(node, Extent { bytes: value.len() + 1, depth: 0 }, anchor_id)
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

    /// An `anchor` of 0 is none.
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
        return Ok(if is_plain { Value::unquoted(text) } else { Value::Text(text.into()) });
    };
    Ok(match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("null" | "bool" | "int" | "float") => Value::unquoted(text),
        // Kubernetes decodes it to a string, so it can spell a kind or a class.
        Some("binary") => {
            let bytes =
                STANDARD.decode(text.replace(split::BLANKS, "")).map_err(|_| "!!binary holds no base64")?;
            Value::Text(String::from_utf8_lossy(&bytes).into())
        }
        _ => Value::Text(text.into()),
    })
}
