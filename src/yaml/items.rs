//! The objects of a stream: documents and the items of lists, parsed only where needed.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Unreadable;
use super::long_list;
use super::parse::{odd_break, parse_with_odd_breaks};
use super::peek::{Peek, find_odd_break, peek};
use super::{Entry, File, Head, Node, Value, split};
use crate::text::quote;
use crate::threads::{Threads, append};

/// Where an object stands in the input; the order is that of the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: u32,
    /// The offset of its document.
    pub document: u32,
    /// Its index among the objects of that document.
    pub item: u32,
}

pub struct Item<'a> {
    pub node: &'a Node,
    pub place: Place,
    /// The whole document: the node itself, or the list around it.
    pub root: &'a Node,
    pub repeated_key: Option<&'a Entry>,
}

/// From this size on, a List is read an item at a time.
const LONG_LIST: usize = 1 << 16;

/// Reads the objects whose head is `wanted`.
pub struct Reader<'a, Wanted> {
    pub file: File<'a>,
    pub wanted: Wanted,
    /// The keys and values parsed so far, in all files.
    pub nodes: &'a AtomicUsize,
}

pub struct Items<T> {
    /// In the order of the file.
    pub items: Vec<T>,
    /// How many documents are more than comments.
    pub documents: usize,
}

impl<Wanted: Fn(Head) -> bool + Sync> Reader<'_, Wanted> {
    /// `convert` adds what it makes of each object. The result is the same with any number of threads.
    pub fn read<T: Send>(
        &self,
        convert: impl Fn(Item, &mut Vec<T>) -> Result<(), Unreadable> + Sync,
    ) -> Result<Items<T>, Unreadable> {
        let (ranges, documents) = (Vec::from_iter(split(self.file.text)), AtomicUsize::new(0));
        let items = Threads::for_length(self.file.text.len()).try_collect(&ranges, |_, range, items| {
            if self.read_document(range.clone(), &convert, items)? {
                documents.fetch_add(1, Ordering::Relaxed);
            }
            Ok(())
        })?;
        Ok(Items { items, documents: documents.into_inner() })
    }

    /// None if the document is no long List, or has anything that takes a look at the whole.
    fn long_list<T: Send>(
        &self,
        range: Range<usize>,
        convert: &(impl Fn(Item, &mut Vec<T>) -> Result<(), Unreadable> + Sync),
    ) -> Option<Vec<T>> {
        let list = long_list::cut(self.file, range.clone())?;
        // The List's keys and values are counted apart, since it may yet be read again as a whole.
        let counted = self.nodes.load(Ordering::Relaxed);
        let nodes = AtomicUsize::new(counted);
        let read_item = |index: usize, piece: &Range<usize>, converted: &mut Vec<T>| {
            let document = parse_with_odd_breaks(self.file, piece.clone(), &nodes).ok()?;
            let [node] = document.root.items() else { return None };
            let head = Head::of(node);
            if document.has_repeated_key || node.entry("items").is_some() || matches!(head.kind, "" | "List")
            {
                return None;
            }
            if (self.wanted)(head) {
                let place = Place { file: self.file.id, document: range.start as u32, item: index as u32 };
                convert(Item { node, place, root: &list.head, repeated_key: None }, converted).ok()?;
            }
            Some(())
        };
        let all = Threads::for_length(range.len())
            .try_collect(&list.items, |index, piece, converted| read_item(index, piece, converted).ok_or(()))
            .ok()?;
        self.nodes.fetch_add(nodes.into_inner() - counted, Ordering::Relaxed);
        Some(all)
    }

    /// Adds the objects of one document to `items`. Returns whether the document is more than comments.
    fn read_document<T: Send>(
        &self,
        range: Range<usize>,
        convert: &(impl Fn(Item, &mut Vec<T>) -> Result<(), Unreadable> + Sync),
        items: &mut Vec<T>,
    ) -> Result<bool, Unreadable> {
        let text = &self.file.text[range.clone()];
        match find_odd_break(text) {
            None if text.len() >= LONG_LIST
                && let Some(of_list) = self.long_list(range.clone(), convert) =>
            {
                append(items, of_list);
                Ok(true)
            }
            None => self.document(self.file, range, &mut |item| convert(item, items)),
            Some(_) if self.is_unwanted_either_way(text) => Ok(true),
            Some(at) => Err(odd_break(self.file, range.start + at)),
        }
    }

    /// Whether a document holds nothing wanted, whether or not its odd line breaks count as such.
    fn is_unwanted_either_way(&self, text: &str) -> bool {
        let broken = text.replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
        [text, &broken].into_iter().all(|text| {
            let file = File { text, ..self.file };
            split(text).all(|range| self.document(file, range, &mut |_| Err(file.unreadable(0, ""))).is_ok())
        })
    }

    /// Returns whether the document is more than comments.
    fn document(
        &self,
        file: File,
        range: Range<usize>,
        visit: &mut impl FnMut(Item) -> Result<(), Unreadable>,
    ) -> Result<bool, Unreadable> {
        let wanted = &self.wanted;
        let peeked = peek(&file.text[range.clone()]);
        match peeked {
            Peek::Empty => return Ok(false),
            Peek::Certain(head) if !wanted(head) => return Ok(true),
            _ => {}
        }
        let document = match (parse_with_odd_breaks(file, range.clone(), self.nodes), peeked) {
            (Err(_), Peek::Likely(head)) if !wanted(head) => return Ok(true),
            (parsed, _) => parsed?,
        };
        let root = &document.root;
        if root.is_null() {
            return Ok(false);
        }
        let items = flatten(root);
        // A list that holds nothing wanted is never unpacked, so its items are not our concern.
        let unpacked = if items.iter().any(|item| wanted(Head::of(item))) { &items[..] } else { &[] };
        let is_typeless =
            |node: &&Node| !node.is_null() && node.entry("apiVersion").or(node.entry("kind")).is_none();
        if let Some(node) = std::iter::once(root).chain(unpacked).find(is_typeless) {
            return Err(no_object(file, node));
        }
        if let Some(entry) = document.has_repeated_key.then(|| ambiguous_head(root, wanted)).flatten() {
            return Err(file.repeated_key(entry));
        }
        for (index, node) in items.iter().enumerate().filter(|(_, node)| wanted(Head::of(node))) {
            let place = Place { file: file.id, document: range.start as u32, item: index as u32 };
            let repeated_key = document.has_repeated_key.then(|| node.repeated_key()).flatten();
            visit(Item { node, place, root, repeated_key })?;
        }
        Ok(true)
    }
}

fn no_object(file: File, root: &Node) -> Unreadable {
    let line = file.text[root.at.start as usize..].lines().next().unwrap_or_default();
    let hint = if line.starts_with("Error:") {
        format!("; it looks like the failure of the command before this one: {}", quote(line))
    } else if ["_cluster", "gateway", "publishing", "tenantgate"].iter().any(|key| root.entry(key).is_some())
    {
        "; it looks like a values file, which is given with -f".into()
    } else {
        String::new()
    };
    file.unreadable(root.at.start as usize, format!("this document has neither apiVersion nor kind{hint}"))
}

/// A repeated key that leaves open whether there is something wanted in `node`.
fn ambiguous_head<'a>(node: &'a Node, wanted: &impl Fn(Head) -> bool) -> Option<&'a Entry> {
    let all = |key: &'static str| node.entries().iter().filter(move |entry| entry.key == key);
    // A few are enough: more of them make the head ambiguous by their number.
    let texts = |key| all(key).filter_map(|entry| entry.node.as_str()).take(8).chain([""]);
    let any_is_wanted = all("kind").chain(all("apiVersion")).count() > 8
        || texts("kind")
            .any(|kind| texts("apiVersion").any(|api_version| wanted(Head { api_version, kind })));
    let head = all("kind").nth(1).or_else(|| all("apiVersion").nth(1));
    head.filter(|_| any_is_wanted || node.entry("items").is_some())
        .or_else(|| all("items").nth(1))
        .or_else(|| node.get("items").items().iter().find_map(|item| ambiguous_head(item, wanted)))
}

/// The objects that kubectl makes of `node`: it unpacks `items` whatever the kind says.
pub fn flatten(node: &Node) -> Vec<Node> {
    let (head, items) = (Head::of(node), node.get("items"));
    if !(items.is_list() || head.kind == "List" && items.is_null()) {
        return vec![node.clone()];
    }
    // The items of a typed list, as the API server returns it, state no type of their own.
    let with_head = |item: &Node| {
        let kind = head.kind.strip_suffix("List").unwrap_or(head.kind);
        if Head::of(item) != (Head { api_version: "", kind: "" }) || kind.is_empty() || !item.is_map() {
            return item.clone();
        }
        let entry = |key: &str, text: &str| Entry {
            key: key.into(),
            key_at: item.at.hidden(),
            node: Node::text(text, item.at.hidden()),
        };
        let rest =
            item.entries().iter().filter(|entry| entry.key != "apiVersion" && entry.key != "kind").cloned();
        let entries = [entry("apiVersion", head.api_version), entry("kind", kind)].into_iter().chain(rest);
        Node { at: item.at, value: Value::Map(entries.collect()) }
    };
    items.items().iter().flat_map(|item| flatten(&with_head(item))).collect()
}
