//! How one object of the repository names another.

use std::fmt;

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

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.63} {:.253}/{:.253}", self.kind, self.namespace, self.name)
    }
}
