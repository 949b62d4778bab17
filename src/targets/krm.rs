//! The answer of a KRM function, for kustomize and kpt.

use std::borrow::Cow;

use serde_json::{Value as Json, json};

use super::stream::Edits;
use crate::findings::Finding;
use crate::manifests::Manifest;
use crate::yaml::block::{indented, item_lines};
use crate::yaml::{File, Node, edited, flatten, parse, to_yaml};

/// The file that a host writes an item to, in the present spelling and the older one.
const PATH_ANNOTATIONS: [&str; 2] = ["internal.config.kubernetes.io/path", "config.kubernetes.io/path"];

/// Without edits, which is after a refusal, the items go back as they
/// came: a host that writes them in place must lose nothing.
pub fn answer(file: File, list: &Node, edits: Option<&Edits>, findings: &[Finding]) -> String {
    let given = if list.get("items").is_list() { flatten(list) } else { Vec::new() };
    let (column, texts) = own_texts(file, list, given.len()).unwrap_or_default();
    let written = |item: &Json| indented(&[item], column);
    let mut pending =
        edits.iter().flat_map(|edits| edits.by_place.iter().map(move |edit| (edit, edits))).peekable();
    let mut items = String::new();
    for (index, item) in given.iter().enumerate() {
        let edit = pending.next_if(|((place, _), _)| place.item as usize == index);
        if edit.is_none_or(|((_, edit), _)| edit.keeps) {
            // Its own text keeps its comments, unless it needs an anchor from another item.
            let stands_alone =
                |text: &&&str| !text.contains('*') || parse(File { text, ..file }, 0..text.len()).is_ok();
            let change = edit.and_then(|((_, edit), _)| edit.change.as_deref());
            let text = texts.get(index).filter(stands_alone).and_then(|text| match change {
                Some(change) => edited(text, |list| list.items().to_vec(), &[(0, change)]).map(Cow::Owned),
                None => Some(Cow::Borrowed(*text)),
            });
            match text {
                Some(text) => items.extend([&*text, if text.ends_with('\n') { "" } else { "\n" }]),
                None => {
                    items += &written(
                        &change.iter().fold(item.to_kustomize_json(), |json, change| change.applied_to(json)),
                    )
                }
            }
        }
        if let Some(((_, edit), edits)) = edit {
            let inserted = edit.inserts.iter().flat_map(|insert| edits.expand(insert));
            items.extend(inserted.map(|object| written(&with_path(&object, item))));
        }
    }
    let appended =
        edits.iter().flat_map(|edits| edits.appended.iter().flat_map(|insert| edits.expand(insert)));
    items.extend(appended.map(|object| written(&with_path(&object, list.get("functionConfig")))));
    let head = to_yaml(&json!({ "apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList" }));
    let results = to_yaml(&json!({ "results": Vec::from_iter(findings.iter().map(result)) }));
    format!("{head}items:{}\n{items}{results}", if items.is_empty() { " []" } else { "" })
}

/// The column of the items' dashes and the text of each, if they are a plain block list.
fn own_texts<'a>(file: File<'a>, list: &Node, count: usize) -> Option<(usize, Vec<&'a str>)> {
    let items = list.entry("items")?;
    let is_plain = items.node.items().len() == count
        && items.node.items().iter().all(|item| item.entry("items").is_none());
    let (column, ranges) =
        item_lines(file.text, items.key_at.end as usize, &items.node).filter(|_| is_plain)?;
    Some((column, ranges.into_iter().map(|range| &file.text[range]).collect()))
}

/// Gives a new object a file of its own, in the folder of the item that it comes from.
fn with_path(object: &Manifest, source: &Node) -> Json {
    let mut object = json!(object);
    let text = |value: &Json| value.as_str().unwrap_or_default().to_lowercase();
    let names = [&object["metadata"]["namespace"], &object["kind"], &object["metadata"]["name"]].map(text);
    for key in PATH_ANNOTATIONS {
        let Some(beside) = source.path("metadata.annotations").get(key).as_str() else { continue };
        let folder = beside.rfind('/').map_or("", |slash| &beside[..=slash]);
        let annotations = &mut object["metadata"]["annotations"];
        if annotations.is_null() || annotations.is_object() && annotations[key].is_null() {
            annotations[key] = format!("{folder}{}.yaml", names.join("_")).into();
        }
    }
    object
}

fn result(finding: &Finding) -> Json {
    let mut tags = json!({ "code": finding.code });
    if let Some(tenant) = &finding.tenant {
        tags["tenant"] = tenant.as_str().into();
    }
    let message = format!("{}: {}; help: {}", finding.code, finding.message, finding.help);
    json!({ "message": message, "severity": finding.severity, "tags": tags })
}
