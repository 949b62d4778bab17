//! How one object of the repository names another.

use crate::text::shown_as;
use crate::yaml::Node;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Reference {
    /// What a map with a `kind` and a `name` names when it stands in `namespace`.
    pub fn written(node: &Node, namespace: &str) -> Self {
        let text = |key| node.get(key).as_str().filter(|text| !text.is_empty());
        Self {
            kind: text("kind").unwrap_or_default().into(),
            namespace: text("namespace").unwrap_or(namespace).into(),
            name: text("name").unwrap_or_default().into(),
        }
    }
}

shown_as!(Reference, |id| "{:.63} {:.253}/{:.253}", id.kind, id.namespace, id.name);
