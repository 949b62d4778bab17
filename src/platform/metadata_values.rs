//! Labels and annotations that the values put on a Gateway or on the redirects.

use serde_json::{Value as Json, json};

use super::forms::{StatedAnnotationKey, StatedLabelKey};
use crate::fields::{Field, Keyed, Reader, fields};
use crate::kubernetes::syntax;
use crate::text::Str;
use crate::yaml::{Located, Node, Value};

pub type Labels = Keyed<StatedLabelKey, LabelValue>;
pub type Annotations = Keyed<StatedAnnotationKey, Located>;

#[derive(Clone, Debug)]
pub struct LabelValue(Str);

impl Field for LabelValue {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        let text = Located::read(node, reader)?.value;
        if !syntax::is_label_value(&text) {
            let help = "use at most 63 letters, digits, -, _ and ., with a letter or digit at each end";
            return reader.wrong(node, "a label's value", help);
        }
        Some(Self(text))
    }

    fn schema() -> Json {
        Located::schema()
    }
}

fields! {
    pub struct StatedMetadata: Refuse {
        /// Labels for the object.
        labels: Labels = "labels",
        /// Annotations for the object.
        annotations: Annotations = "annotations",
    }
}

impl StatedMetadata {
    /// Sorted by key.
    pub fn labels(&self) -> impl Iterator<Item = (&str, &str)> {
        self.labels.0.iter().map(|(key, label)| (key.as_str(), label.value.0.as_str()))
    }

    /// Sorted by key.
    pub fn annotations(&self) -> impl Iterator<Item = (&str, &str)> {
        self.annotations.0.iter().map(|(key, text)| (key.as_str(), text.value.value.as_str()))
    }

    pub fn annotation(&self, key: &str) -> Option<&Located> {
        self.annotations.0.get(key).map(|text| &text.value)
    }

    pub fn is_empty(&self) -> bool {
        self.labels.0.is_empty() && self.annotations.0.is_empty()
    }
}

/// What each redirect gets. None if no redirect is written.
#[derive(Clone, Debug)]
pub struct RedirectValues(pub Option<StatedMetadata>);

impl Default for RedirectValues {
    fn default() -> Self {
        Self(Some(StatedMetadata::default()))
    }
}

impl Field for RedirectValues {
    fn read(node: &Node, reader: &mut Reader) -> Option<Self> {
        match node.value {
            Value::Bool(is_on) => Some(Self(is_on.value.then(StatedMetadata::default))),
            Value::Map(_) => Some(Self(Some(StatedMetadata::read(node, reader)?))),
            _ => reader.wrong(node, "a map or false", "write a map with labels and annotations, or false"),
        }
    }

    fn schema() -> Json {
        json!({ "anyOf": [{ "type": ["boolean", "null"] }, StatedMetadata::schema()] })
    }
}
