//! A parsed document that remembers where each value stood.

use std::collections::HashSet;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::scalar::{self, Boolean, Scalar};
use super::{File, Loc, Located, Unreadable};
use crate::text::{Str, quote};

#[derive(Clone, Debug)]
pub struct Node {
    pub at: Loc,
    pub value: Value,
}

/// Collections are shared, so that an alias costs no copy.
#[derive(Clone, Debug)]
pub enum Value {
    Null,
    Bool(&'static Boolean),
    /// As it was written.
    Number(Box<str>),
    Text(Str),
    List(Arc<[Node]>),
    /// May hold a key twice; the last one counts, as it does for Helm.
    Map(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: Str,
    pub key_at: Loc,
    pub node: Node,
}

impl File<'_> {
    pub fn repeated_key(&self, entry: &Entry) -> Unreadable {
        let reason = format!(
            "duplicate key {}: tools disagree on which one counts, so state it once \
             (and put a `<<` merge before the keys that override it)",
            quote(&entry.key)
        );
        self.unreadable(entry.key_at.start as usize, reason)
    }
}

static ABSENT: Node = Node { at: Loc::NOWHERE, value: Value::Null };

impl Default for Node {
    fn default() -> Self {
        ABSENT.clone()
    }
}

impl Value {
    /// What `text` is when it is written without quotes.
    pub fn unquoted(text: &str) -> Self {
        match scalar::resolve(text) {
            Scalar::Null => Self::Null,
            Scalar::Bool(boolean) => Self::Bool(boolean),
            Scalar::Number => Self::Number(text.into()),
            Scalar::Text => Self::Text(text.into()),
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl Node {
    pub fn absent() -> &'static Self {
        &ABSENT
    }

    /// A map with one entry.
    pub fn map_of(key: Located, node: Self, at: Loc) -> Self {
        Self { at, value: Value::Map([Entry { key: key.value, key_at: key.at, node }].into()) }
    }

    pub fn text(text: &str, at: Loc) -> Self {
        Self { at, value: Value::Text(text.into()) }
    }

    /// `json`, with every part of it standing at one place.
    pub fn from_json(json: &Json, at: Loc) -> Self {
        let entry = |(key, value): (&String, &Json)| Entry {
            key: key.into(),
            key_at: at,
            node: Self::from_json(value, at),
        };
        let value = match json {
            Json::String(text) => Value::Text(text.into()),
            Json::Array(items) => Value::List(items.iter().map(|item| Self::from_json(item, at)).collect()),
            Json::Object(fields) => Value::Map(fields.iter().map(entry).collect()),
            scalar => Value::unquoted(&scalar.to_string()),
        };
        Self { at, value }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }

    /// The value of `key`; a null from nowhere if there is none.
    pub fn get(&self, key: &str) -> &Self {
        self.entry(key).map_or(&ABSENT, |entry| &entry.node)
    }

    /// The value at a path of keys joined with dots.
    pub fn path(&self, path: &str) -> &Self {
        path.split('.').fold(self, Self::get)
    }

    /// Every value at such a path. A list is no step of the path: each of its items is followed.
    pub fn all_at(&self, path: &str) -> Vec<&Self> {
        let mut found = Vec::new();
        self.add_all_at(path, &mut found);
        found
    }

    fn add_all_at<'n>(&'n self, path: &str, found: &mut Vec<&'n Self>) {
        match &self.value {
            Value::Null => {}
            Value::List(items) => items.iter().for_each(|item| item.add_all_at(path, found)),
            _ if path.is_empty() => found.push(self),
            _ => {
                let (key, rest) = path.split_once('.').unwrap_or((path, ""));
                self.get(key).add_all_at(rest, found);
            }
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    pub fn as_str(&self) -> Option<&str> {
        self.value.as_str()
    }

    pub fn as_whole<T: TryFrom<u64>>(&self) -> Option<T> {
        match &self.value {
            Value::Number(text) => scalar::number(text)?.as_u64()?.try_into().ok(),
            _ => None,
        }
    }

    pub fn located(&self) -> Option<Located> {
        self.as_str().map(|text| Located::new(text, self.at))
    }

    /// Like [`Self::located`], but an empty string counts as not stated.
    pub fn stated(&self) -> Option<Located> {
        self.located().filter(|text| !text.value.is_empty())
    }

    /// A scalar as it was written.
    pub fn scalar_text(&self) -> Option<&str> {
        match &self.value {
            Value::Bool(boolean) => Some(boolean.written),
            Value::Number(text) => Some(text),
            value => value.as_str(),
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            _ => &[],
        }
    }

    /// Empty unless this is a map.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Map(entries) => entries,
            _ => &[],
        }
    }

    /// Where a finding about this value points. A collection is not shown: it may hold anything.
    pub fn blame(&self) -> Loc {
        if self.is_map() || self.is_list() { self.at.hidden() } else { self.at }
    }

    /// The value for a message: a scalar in full, a collection by its type and first key.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Null => "null".into(),
            Value::Bool(boolean) => format!("the boolean {}", boolean.written),
            Value::Number(text) => format!("the number {text:.64}"),
            Value::Text(text) => format!("the string {}", quote(text)),
            Value::List(_) => "a list".into(),
            Value::Map(entries) => match entries.first() {
                Some(entry) => format!("a map with the key {}", quote(&entry.key)),
                None => "an empty map".into(),
            },
        }
    }

    /// The first entry, at any depth, that repeats a key of its map.
    pub fn repeated_key(&self) -> Option<&Entry> {
        let children = self.items().iter().chain(self.entries().iter().map(|entry| &entry.node));
        repeated(self.entries()).or_else(|| children.into_iter().find_map(Self::repeated_key))
    }

    /// `over` laid over this as Helm merges values: maps key by key, with a null removing its key.
    /// `leaf` gives the result wherever `over` is no map.
    pub fn merged(&self, over: &Self, leaf: &impl Fn(&Self, &Self) -> Self) -> Self {
        if !over.is_map() {
            return leaf(self, over);
        }
        let mut entries: IndexMap<&Str, Entry> =
            self.entries().iter().map(|entry| (&entry.key, entry.clone())).collect();
        for entry in over.entries() {
            let node =
                entries.get(&entry.key).map_or(&ABSENT, |earlier| &earlier.node).merged(&entry.node, leaf);
            entries.insert(&entry.key, Entry { node, ..entry.clone() });
        }
        Self {
            at: over.at,
            value: Value::Map(entries.into_values().filter(|entry| !entry.node.is_null()).collect()),
        }
    }

    /// A copy of this map without `key`.
    pub fn without(&self, key: &str) -> Self {
        let others = self.entries().iter().filter(|entry| entry.key != key);
        Self { at: self.at, value: Value::Map(others.cloned().collect()) }
    }

    /// A copy with every location replaced.
    pub fn relocated(&self, relocate: &impl Fn(Loc) -> Loc) -> Self {
        let entry = |entry: &Entry| Entry {
            key: entry.key.clone(),
            key_at: relocate(entry.key_at),
            node: entry.node.relocated(relocate),
        };
        let value = match &self.value {
            Value::List(items) => Value::List(items.iter().map(|item| item.relocated(relocate)).collect()),
            Value::Map(entries) => Value::Map(entries.iter().map(entry).collect()),
            scalar => scalar.clone(),
        };
        Self { at: relocate(self.at), value }
    }

    /// As Kubernetes reads it.
    pub fn to_json(&self) -> Json {
        self.to_json_with(&|boolean| boolean.value.into())
    }

    /// As kustomize reads it: by YAML 1.2, where `on` and `no` are strings.
    pub fn to_kustomize_json(&self) -> Json {
        self.to_json_with(&|boolean| match boolean.written.len() {
            ..4 => boolean.written.into(),
            _ => boolean.value.into(),
        })
    }

    fn to_json_with(&self, boolean: &impl Fn(&Boolean) -> Json) -> Json {
        match &self.value {
            Value::Null => Json::Null,
            Value::Bool(value) => boolean(value),
            Value::Number(text) => scalar::number(text).map_or_else(|| Json::from(&**text), Json::Number),
            Value::Text(text) => text.as_str().into(),
            Value::List(items) => items.iter().map(|item| item.to_json_with(boolean)).collect(),
            Value::Map(entries) => {
                entries.iter().map(|entry| (entry.key.as_str(), entry.node.to_json_with(boolean))).collect()
            }
        }
    }
}

pub(super) fn repeated(entries: &[Entry]) -> Option<&Entry> {
    if entries.len() <= 16 {
        let repeats =
            |&(i, entry): &(usize, &Entry)| entries[..i].iter().any(|earlier| earlier.key == entry.key);
        return entries.iter().enumerate().find(repeats).map(|(_, entry)| entry);
    }
    let mut seen = HashSet::new();
    entries.iter().find(|entry| !seen.insert(&entry.key))
}
