//! One object of the expanded repository, and where it is written.

use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::obstacle::Obstacle;
use super::secrets::Secrets;
use crate::findings::{Error, MadeFrom};
use crate::kubernetes::{Kind, annotations, is_namespaced, variables};
use crate::pipeline::Source;
use crate::yaml::{File, Head, Node, Unreadable, flatten, parse, split, to_document};

/// Helm starts each document with this, and the name of its template.
const TEMPLATE_COMMENT: &str = "# Source: ";

#[derive(Clone, Debug)]
pub struct Position {
    pub file: Arc<str>,
    pub line: usize,
    /// The file's text, and the offset of the object's name in it.
    written: Option<(Arc<str>, usize)>,
}

impl Position {
    pub fn first_line(file: Arc<str>) -> Self {
        Self { file, line: 1, written: None }
    }

    /// For an object that is made from the one here, and is not that object itself.
    pub fn of_maker(&self) -> Self {
        Self { written: None, ..self.clone() }
    }

    /// Each of `objects`, which stand in `file`, with the position of its name.
    pub fn of_all(objects: Vec<Node>, file: File) -> Vec<(Node, Self)> {
        let (name, text): (Arc<str>, Arc<str>) = (file.name.into(), file.text.into());
        let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', file.text.as_bytes()));
        let locate = |object: Node| {
            let start = object.path("metadata.name").at.or(object.at).start as usize;
            let line = 1 + line_ends.partition_point(|&end| end < start);
            (object, Self { file: name.clone(), line, written: Some((text.clone(), start)) })
        };
        objects.into_iter().map(locate).collect()
    }

    /// The same for every object of a file that parses.
    pub fn of_all_in(file: File) -> Vec<(Node, Self)> {
        let roots = split(file.text).filter_map(|range| parse(file, range).ok());
        Self::of_all(
            roots.flat_map(|document| flatten(&document.root)).filter(|one| !one.is_null()).collect(),
            file,
        )
    }

    /// `text` as a source whose findings point into this object.
    pub fn source(&self, text: &str) -> Result<Source, Error> {
        Ok(Source::new(&*self.file, text)?
            .made_from(MadeFrom { line: self.line, written: self.written.clone() }))
    }
}

#[derive(Clone, Debug)]
pub struct Manifest {
    /// One YAML document.
    pub text: Arc<str>,
    pub node: Node,
    /// None for one that no file of the repository holds, such as a chart's.
    pub position: Option<Position>,
    /// The variables that are still in the text, because their values are unknown.
    pub unknown: BTreeSet<String>,
    /// The values from a Secret that may have been put into it.
    pub secrets: Secrets,
}

pub type Manifests = Arc<[Manifest]>;

/// Where it is written does not count.
impl Hash for Manifest {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (&self.text, &self.unknown, &self.secrets).hash(hasher);
    }
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.unknown, &self.secrets) == (&other.text, &other.unknown, &other.secrets)
    }
}

impl Manifest {
    /// The objects of a stream, with each List unpacked.
    pub fn all_in(stream: &str) -> Result<Vec<Self>, Unreadable> {
        let (file, mut all) = (File { id: 0, name: "its output", text: stream }, Vec::new());
        for range in split(stream) {
            let root = parse(file, range.clone())?.root;
            let objects = flatten(&root);
            // Writing such an object afresh would hide the repetition. One in a Service refuses nothing.
            let mut kinds = objects.iter().filter_map(|object| Kind::of(Head::of(object)));
            let is_read = kinds.any(|kind| kind != Kind::Service);
            if let Some(entry) = is_read.then(|| root.repeated_key()).flatten() {
                return Err(file.repeated_key(entry));
            }
            let whole = Self::new(&stream[range], root);
            for object in objects.into_iter().filter(|object| !object.is_null()) {
                let is_whole = object.at == whole.node.at;
                all.push(if is_whole {
                    whole.clone()
                } else {
                    Self { node: object, ..whole.clone() }.rewritten(|_| ())?
                });
            }
        }
        Ok(all)
    }

    pub fn from_json(object: &Json) -> Result<Self, Unreadable> {
        let mut text = String::new();
        to_document(&mut text, object);
        Self::new("", Node::absent().clone()).with_text(&text)
    }

    /// `self`, which `maker` has generated, and which may hold its variables and its secrets.
    pub fn made_by(self, maker: &Self) -> Self {
        Self { unknown: maker.unknown.clone(), secrets: maker.secrets.clone(), ..self }
    }

    /// With this namespace, if it needs one and states none.
    pub fn in_namespace(self, namespace: &str) -> Result<Self, Unreadable> {
        if namespace.is_empty()
            || stated(&self.node, "metadata.namespace").is_some()
            || !is_namespaced(self.head())
        {
            return Ok(self);
        }
        self.with_metadata("namespace", &namespace.into())
    }

    /// A Namespace that a tool creates if it does not exist, so it may have further labels.
    pub fn implied_namespace(name: &str, labels: &Json) -> Result<Self, Unreadable> {
        let metadata =
            json!({ "name": name, "labels": labels, "annotations": { annotations::IMPLIED: "true" } });
        Self::from_json(&json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": metadata }))
    }

    /// Whether it is a Secret with a value that is not encrypted.
    pub fn is_readable_secret(&self) -> bool {
        let mut values = ["data", "stringData"].into_iter().flat_map(|field| self.node.get(field).entries());
        self.head().kind == "Secret"
            && values.any(|entry| !entry.node.as_str().is_some_and(variables::is_encrypted))
    }

    pub fn new(text: &str, node: Node) -> Self {
        Self {
            text: text.into(),
            node,
            position: None,
            unknown: BTreeSet::new(),
            secrets: Secrets::default(),
        }
    }

    /// The same object with another text.
    pub fn with_text(&self, text: &str) -> Result<Self, Unreadable> {
        let file = File { id: 0, name: "the result", text };
        let range = split(text).find(|range| !crate::yaml::is_empty(&text[range.clone()]));
        Ok(Self { text: text.into(), node: parse(file, range.unwrap_or_default())?.root, ..self.clone() })
    }

    /// Sets `metadata.<key>`. Where `value` is a map, it is merged into the one that is there.
    pub fn with_metadata(&self, key: &str, value: &Json) -> Result<Self, Unreadable> {
        self.rewritten(|object| {
            let Some(metadata) = object.get_mut("metadata").and_then(Json::as_object_mut) else { return };
            match (metadata.get_mut(key).and_then(Json::as_object_mut), value.as_object()) {
                (Some(present), Some(more)) => present.extend(more.clone()),
                _ => drop(metadata.insert(key.into(), value.clone())),
            }
        })
    }

    /// With the `labels` and `annotations` of `metadata` added.
    pub fn with_common(self, metadata: &Json) -> Result<Self, Unreadable> {
        let is_stated = |key: &&str| metadata[key].as_object().is_some_and(|entries| !entries.is_empty());
        let mut stated = ["labels", "annotations"].into_iter().filter(is_stated);
        stated.try_fold(self, |manifest, key| manifest.with_metadata(key, &metadata[key]))
    }

    pub fn rewritten(&self, edit: impl FnOnce(&mut Json)) -> Result<Self, Unreadable> {
        let (mut json, mut text) = (self.node.to_json(), String::new());
        edit(&mut json);
        to_document(&mut text, &json);
        Ok(self.with_text(&text)?.marked_as_from(self.template()))
    }

    /// The chart's template that made it.
    pub fn template(&self) -> Option<&str> {
        self.text.lines().find_map(|line| line.strip_prefix(TEMPLATE_COMMENT))
    }

    pub fn marked_as_from(self, template: Option<&str>) -> Self {
        let Some(template) = template else { return self };
        Self { text: format!("{}{TEMPLATE_COMMENT}{template}\n", self.text).into(), ..self }
    }

    pub fn head(&self) -> Head<'_> {
        Head::of(&self.node)
    }

    pub fn is(&self, (group, kind): (&str, &str)) -> bool {
        self.head().kind == kind && self.head().group() == group
    }

    pub fn name(&self) -> &str {
        stated(&self.node, "metadata.name").unwrap_or_default()
    }

    pub fn spec(&self) -> &Node {
        self.node.get("spec")
    }

    /// Fails if the name, the namespace or one of these fields of the spec holds an unknown variable.
    pub fn require_known(&self, fields: &[&str]) -> Result<(), Obstacle> {
        if self.unknown.is_empty() {
            return Ok(());
        }
        let identity = ["metadata.name", "metadata.namespace"].map(|path| self.node.path(path));
        self.require_known_in(identity.into_iter().chain(fields.iter().map(|field| self.spec().path(field))))
    }

    pub fn require_known_in<'n>(&self, parts: impl IntoIterator<Item = &'n Node>) -> Result<(), Obstacle> {
        let text: String = parts.into_iter().map(|part| part.to_json().to_string()).collect();
        let names: BTreeSet<&str> =
            variables::names_in(&text).filter(|name| self.unknown.contains(*name)).collect();
        if names.is_empty() { Ok(()) } else { Err(Obstacle::unknown_variables(&names)) }
    }
}

/// The string at `path`, unless it is missing or empty.
pub fn stated<'n>(node: &'n Node, path: &str) -> Option<&'n str> {
    node.path(path).as_str().filter(|text| !text.is_empty())
}

pub fn is_true(node: &Node, path: &str) -> bool {
    node.path(path).to_json() == true
}

impl From<Unreadable> for Obstacle {
    fn from(unreadable: Unreadable) -> Self {
        Self::fails(unreadable.to_string())
    }
}
