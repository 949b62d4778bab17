//! Replacing items of one list under `spec`, and leaving the document's other bytes alone.

use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

use super::block::{
    Opener, Replacement, add_in_braces, block_end, dash_of, indented, is_flow, line_and_column,
};
use super::{File, Node, parse};

/// `added` takes the place of the first of `removed`, or ends the list.
pub struct ListEdit {
    pub key: &'static str,
    /// Ascending indexes.
    pub removed: Vec<usize>,
    pub added: Vec<Json>,
}

impl ListEdit {
    pub fn applied_to(&self, mut object: Json) -> Json {
        let mut items = object["spec"][self.key].as_array().cloned().unwrap_or_default();
        let first = self.removed.first().map_or(items.len(), |&first| first.min(items.len()));
        let rest = (first..).zip(items.split_off(first)).filter(|(index, _)| !self.removed.contains(index));
        items.extend(self.added.iter().cloned().chain(rest.map(|(_, item)| item)));
        match object.as_object_mut().map(|object| object.entry("spec").or_insert(Json::Null)) {
            Some(spec) if spec.is_object() || spec.is_null() => spec[self.key] = items.into(),
            _ => {}
        }
        object
    }

    fn replacements(&self, text: &str, object: &Node) -> Option<Vec<Replacement>> {
        let spec = object.get("spec");
        let (entry, whole) = (spec.entry(self.key), json!({ self.key: self.added }));
        match entry {
            Some(entry) if !entry.node.items().is_empty() => self.among_items(text, &entry.node),
            Some(entry) if is_flow(text, spec) => {
                Some(vec![(entry.node.at.range(), json!(self.added).to_string())])
            }
            None if is_flow(text, spec) => Some(vec![add_in_braces(spec, self.key, &json!(self.added))]),
            _ => {
                let (line, column) =
                    line_and_column(text, entry.or(spec.entries().first())?.key_at.start as usize)?;
                let end = entry.map_or(line, |_| block_end(text, line, column, Opener::Key));
                Some(vec![(line..end, indented(&whole, column))])
            }
        }
    }

    fn among_items(&self, text: &str, list: &Node) -> Option<Vec<Replacement>> {
        let replacement = |(turn, &index): (usize, &usize)| {
            let item = list.items().get(index)?;
            Some(match (is_flow(text, list), turn) {
                (true, 0) => {
                    (item.at.range(), Vec::from_iter(self.added.iter().map(Json::to_string)).join(", "))
                }
                (true, _) => (
                    list.items().get(index.checked_sub(1)?)?.at.range().end..item.at.range().end,
                    String::new(),
                ),
                (false, _) => {
                    let (line, column) = dash_of(text, item)?;
                    let added = if turn == 0 { indented(&self.added, column) } else { String::new() };
                    (line..block_end(text, line, column, Opener::Dash), added)
                }
            })
        };
        self.removed.iter().enumerate().map(replacement).collect()
    }
}

/// One document with the edits made to those of its `objects` that they give the index of. The
/// result is parsed again, and is none unless it says just what it should: an anchor may be in the way.
pub fn edited(text: &str, objects: fn(&Node) -> Vec<Node>, edits: &[(usize, &ListEdit)]) -> Option<String> {
    let read = |text| Some(objects(&parse(File { id: 0, name: "", text }, 0..text.len()).ok()?.root));
    let before = read(text)?;
    let mut wanted: Vec<Json> = before.iter().map(Node::to_json).collect();
    let (mut result, mut copied, has_crlf) = (String::new(), 0, text.contains("\r\n"));
    for &(index, edit) in edits {
        let (object, json) = (before.get(index)?, wanted.get_mut(index)?);
        let old = json["spec"][edit.key].clone();
        *json = edit.applied_to(json.take());
        if json["spec"][edit.key] == old {
            continue;
        }
        for (range, new) in edit.replacements(text, object)? {
            result += text.get(copied..range.start)?;
            result += &if has_crlf { new.replace('\n', "\r\n") } else { new };
            copied = range.end;
        }
    }
    result += text.get(copied..)?;
    let is_right = read(&result)?.iter().map(Node::to_json).eq(wanted);
    (is_right && (copied == 0 || is_read_by_helm(&result))).then_some(result)
}

/// Helm's parser is a port of libyaml, and stricter than ours about tabs and empty keys.
fn is_read_by_helm(text: &str) -> bool {
    serde_yaml::from_str::<IgnoredAny>(text).is_ok()
}
