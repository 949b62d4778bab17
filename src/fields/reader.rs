//! Collects what is wrong with a document while its fields are read.

use std::borrow::Cow;

use super::{Field, SAME_MAP};
use crate::findings::{Code, Draft};
use crate::kubernetes::variables;
use crate::text::{Str, join, near_miss, nearest, quote};
use crate::yaml::{Located, Node};

/// One document's errors are reported up to this many, so that a huge list gives a short message.
const MOST_ERRORS: usize = 20;

/// What a key means that its struct does not declare. Without this, such keys are someone else's.
#[derive(Clone, Copy, PartialEq)]
pub enum UnknownKeys {
    /// One that looks like a slip for a declared key gets a warning.
    WarnOfSlips,
    Refuse,
}

#[derive(Default)]
pub struct Reader {
    path: Vec<Str>,
    /// For a Secret, whose values no message may show.
    hides_values: bool,
    pub drafts: Vec<Draft>,
    /// The name of each `${variable}` in a field that was read.
    pub variables: Vec<Located>,
}

impl Reader {
    pub fn new(hides_values: bool) -> Self {
        Self { hides_values, ..Self::default() }
    }

    /// The field `key` of `map`, or its default if it is missing or has a wrong type.
    pub fn field<T: Field + Default>(&mut self, map: &Node, key: &'static str) -> T {
        if key == SAME_MAP {
            return T::read(map, self).unwrap_or_default();
        }
        self.under(Str::const_new(key), map.get(key)).unwrap_or_default()
    }

    /// Reads `node`, the value of `key`. None if it is null or has a wrong type.
    pub fn under<T: Field>(&mut self, key: Str, node: &Node) -> Option<T> {
        if node.is_null() {
            return None;
        }
        self.variables.extend(variables::written_in(node));
        self.path.push(key);
        let value = T::read(node, self);
        self.path.pop();
        value
    }

    pub fn expect_map(&mut self, node: &Node) -> Option<()> {
        node.is_map()
            .then_some(())
            .or_else(|| self.wrong(node, "a map", "write a YAML map of keys and values"))
    }

    /// Records that `node` is not `wanted`. Always gives none.
    pub fn wrong<T>(&mut self, node: &Node, wanted: &str, help: impl Into<Cow<'static, str>>) -> Option<T> {
        if self.drafts.iter().filter(|draft| draft.is_error()).count() < MOST_ERRORS {
            let (found, at) = match self.hides_values {
                true => ("another type".into(), node.at.hidden()),
                false => (node.describe(), node.blame()),
            };
            let message = format!("{} holds {found} where {wanted} belongs", self.path.join("."));
            self.drafts.push(Draft::new(Code::InvalidValue, at, message).help(help));
        }
        None
    }

    pub fn unknown_keys(&mut self, map: &Node, keys: &[&'static str], meaning: UnknownKeys) {
        let unknown = map.entries().iter().filter(|entry| !keys.contains(&entry.key.as_str()));
        for entry in unknown.take(MOST_ERRORS * 10) {
            let keys = || keys.iter().copied();
            // Tenant and TenantGateway name the class field differently.
            let is_class = |key: &str| key.starts_with("gatewayClass") || key == "className";
            let class_field = || keys().find(|key| is_class(key) && is_class(&entry.key));
            let (key, path) = (quote(&entry.key), self.path.join("."));
            if meaning == UnknownKeys::Refuse {
                let known = format!("the keys there are {}", join(keys()));
                let help = nearest(&entry.key, keys()).map_or(known, |near| format!("did you mean {near}?"));
                let message = format!("{path} has no key {key}");
                self.drafts.push(Draft::new(Code::InvalidValue, entry.key_at, message).help(help));
            } else if let Some(meant) = near_miss(&entry.key, keys()).or_else(class_field) {
                let message = format!("the key {key} in {path} is not read");
                let help = format!("did you mean {meant}?");
                self.drafts.push(Draft::new(Code::UnknownKey, entry.key_at, message).help(help));
            }
        }
    }
}
