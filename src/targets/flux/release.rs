//! Keeping our entry in a HelmRelease file, and every other byte of that file.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::entry::{Compiled, MARKER};
use crate::findings::{Error, MadeFrom};
use crate::kubernetes::Kind;
use crate::pipeline::Source;
use crate::yaml::block::{
    Opener, Replacement, add_in_braces, block_end, dash_of, indented, is_flow, line_and_column,
};
use crate::yaml::{Entry, File, Head, Node, line_of, parse_all, to_document};

const FIELD: &str = "postRenderers";

/// One HelmRelease of a file.
pub struct Release<'a> {
    file: File<'a>,
    node: Node,
    /// Its position among the file's documents that are not empty.
    index: usize,
}

impl<'a> Release<'a> {
    /// The only HelmRelease, or the one with this name, or the one that has our entry.
    pub fn find(file: File<'a>, name: Option<&str>) -> Result<Self, Error> {
        let documents =
            parse_all(file)?.into_iter().enumerate().map(|(index, node)| Self { file, node, index });
        let mut releases: Vec<Self> = documents
            .filter(|release| Kind::of(Head::of(&release.node)) == Some(Kind::HelmRelease))
            .collect();
        releases.retain(|release| {
            name.is_none_or(|name| release.node.path("metadata.name").as_str() == Some(name))
        });
        if releases.len() > 1 && releases.iter().any(|release| release.ours().is_some()) {
            releases.retain(|release| release.ours().is_some());
        }
        if releases.len() > 1 {
            let message = format!("{} holds several HelmReleases; choose one with --release-name", file.name);
            return Err(Error::Usage(message));
        }
        let named = name.map(|name| format!(" named {name}")).unwrap_or_default();
        releases.pop().ok_or_else(|| Error::Usage(format!("{} holds no HelmRelease{named}", file.name)))
    }

    /// Where the release's objects go.
    pub fn namespace(&self) -> Option<String> {
        let stated = |path| self.node.path(path).stated();
        stated("spec.targetNamespace").or_else(|| stated("metadata.namespace")).map(|name| name.value.into())
    }

    fn entries(&self) -> &[Node] {
        self.node.get("spec").get(FIELD).items()
    }

    fn ours(&self) -> Option<usize> {
        self.entries()
            .iter()
            .position(|entry| entry.path("kustomize.patches").items().iter().any(is_our_patch))
    }

    /// The objects that our entry writes now, if the file has one.
    pub fn written_objects(&self) -> Result<Option<Source>, Error> {
        let Some(entry) = self.ours().and_then(|position| self.entries().get(position)) else {
            return Ok(None);
        };
        let mut objects = String::new();
        for patch in entry.path("kustomize.patches").items().iter().filter(|patch| is_our_patch(patch)) {
            let text = patch.get("patch").as_str().unwrap_or_default();
            let unreadable = |_| {
                self.file.unreadable(
                    patch.at.start as usize,
                    "this patch of tenantgate's is damaged; restore it, or remove it",
                )
            };
            for operation in
                parse_all(File { text, ..self.file }).map_err(unreadable)?.iter().flat_map(Node::items)
            {
                for object in operation.path("value.items").items() {
                    to_document(&mut objects, &object.to_json());
                }
            }
        }
        let line = line_of(self.file.text.as_bytes(), entry.at.start as usize);
        Ok(Some(Source::new(self.file.name, objects)?.made_from(MadeFrom { line, written: None })))
    }

    /// The whole file with our entry as `compiled` has it.
    pub fn updated(&self, compiled: &Compiled) -> Result<String, Error> {
        let position = self.ours();
        let old = position.and_then(|position| self.entries().get(position));
        if let Some(old) = old {
            self.check(old, position != Some(0) && compiled.reads_local_config)?;
        }
        if old.map(Node::to_json) == compiled.entry {
            return Ok(self.file.text.to_owned());
        }
        let (range, replacement) =
            self.replacement(position, compiled.entry.as_ref()).ok_or_else(|| self.too_unusual())?;
        let is_crlf = self.file.text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let mut text = self.file.text.to_owned();
        text.get(range.clone()).ok_or_else(|| self.too_unusual())?;
        text.replace_range(range, &if is_crlf { replacement.replace('\n', "\r\n") } else { replacement });
        self.verify(&text, position, compiled.entry.as_ref()).ok_or_else(|| self.too_unusual())?;
        Ok(text)
    }

    fn check(&self, entry: &Node, comes_too_late: bool) -> Result<(), Error> {
        let kustomize = entry.get("kustomize");
        let problem = if kustomize.entries().len() > 1
            || !kustomize.get("patches").items().iter().all(is_our_patch)
        {
            "tenantgate's entry also holds patches or images of yours, which would be lost; move them to an entry \
                 of their own"
        } else if comes_too_late {
            "an earlier entry would drop the Tenants, which are local config, before tenantgate's entry \
                 sees them; move tenantgate's entry to the top"
        } else {
            return Ok(());
        };
        Err(self.file.unreadable(entry.at.start as usize, problem).into())
    }

    fn too_unusual(&self) -> Error {
        let reason = "spec.postRenderers cannot be edited without changing something else; write spec and \
                      that list out, without aliases";
        self.file.unreadable(self.node.at.start as usize, reason).into()
    }

    /// A new entry goes first, so that it sees the chart's own output and the user's entries see ours.
    fn replacement(&self, position: Option<usize>, entry: Option<&Json>) -> Option<Replacement> {
        let spec = self.node.get("spec");
        let list = json!(Vec::from_iter(entry));
        let Some(field) = spec.entry(FIELD) else { return self.add_field(spec, &list) };
        let start = field.node.at.start as usize;
        if is_flow(self.file.text, &field.node) && !self.entries().is_empty() || is_flow(self.file.text, spec)
        {
            return Some(match (position, entry) {
                (Some(position), Some(entry)) => {
                    (self.entries().get(position)?.at.range(), entry.to_string())
                }
                (None, Some(entry)) if !self.entries().is_empty() => {
                    (start + 1..start + 1, format!("{entry}, "))
                }
                _ => {
                    let others =
                        self.entries().iter().enumerate().filter(|(index, _)| Some(*index) != position);
                    let entries = entry.cloned().into_iter().chain(others.map(|(_, other)| other.to_json()));
                    (field.node.at.range(), Json::from_iter(entries).to_string())
                }
            });
        }
        if self.entries().is_empty() || entry.is_none() && self.entries().len() == 1 {
            return self.replace_field(field, &list);
        }
        let (line, column) = dash_of(self.file.text, self.entries().get(position.unwrap_or(0))?)?;
        let end =
            if position.is_some() { block_end(self.file.text, line, column, Opener::Dash) } else { line };
        Some((line..end, entry.map(|_| indented(&list, column)).unwrap_or_default()))
    }

    fn add_field(&self, spec: &Node, list: &Json) -> Option<Replacement> {
        if is_flow(self.file.text, spec) {
            return Some(add_in_braces(spec, FIELD, list));
        }
        // Ahead of the first key, since where a block scalar at the end of `spec` stops is easily misjudged.
        let (_, column) = line_and_column(self.file.text, spec.at.start as usize)?;
        let key_end = self.node.entry("spec")?.key_at.end as usize;
        let below = key_end + self.file.text.get(key_end..)?.find('\n')? + 1;
        Some((below..below, indented(&json!({ FIELD: list }), column)))
    }

    /// For a field that is empty, or about to be. A comment on its line stays.
    fn replace_field(&self, field: &Entry, list: &Json) -> Option<Replacement> {
        let (line, column) = line_and_column(self.file.text, field.key_at.start as usize)?;
        let written = self.file.text.get(line..)?.lines().next()?;
        let comment = written.find(" #").map_or("", |start| &written[start..]);
        let text = indented(&json!({ FIELD: list }), column).replacen('\n', &format!("{comment}\n"), 1);
        Some((line..block_end(self.file.text, line, column, Opener::Key), text))
    }

    /// Has a second parser confirm that the edit changed our entry and nothing else.
    fn verify(&self, text: &str, position: Option<usize>, entry: Option<&Json>) -> Option<()> {
        let mut expected = documents(self.file.text)?;
        let spec = expected.get_mut(self.index)?.get_mut("spec")?.as_mapping_mut()?;
        let list = spec.entry(FIELD.into()).or_insert(serde_yaml::Value::Null);
        let mut entries = list.as_sequence().cloned().unwrap_or_default();
        let old = position.map_or(0..0, |at| at..at + 1);
        entries.get(old.clone())?;
        entries.splice(old, entry.and_then(|entry| serde_yaml::to_value(entry).ok()));
        *list = entries.into();
        (documents(text)? == expected).then_some(())
    }
}

fn documents(text: &str) -> Option<Vec<serde_yaml::Value>> {
    // Collecting stops at the first error, after which the iterator would never end.
    let all: Result<Vec<_>, _> =
        serde_yaml::Deserializer::from_str(text).map(serde_yaml::Value::deserialize).collect();
    Some(all.ok()?.into_iter().filter(|document| !document.is_null()).collect())
}

/// Whether an item of `postRenderers` does nothing but what the filter would.
pub fn is_our_entry(entry: &Node) -> bool {
    entry.path("kustomize.images").items().is_empty()
        && entry.path("kustomize.patches").items().iter().all(is_our_patch)
}

fn is_our_patch(patch: &Node) -> bool {
    patch.get("patch").as_str().is_some_and(|text| text.starts_with(MARKER))
}
