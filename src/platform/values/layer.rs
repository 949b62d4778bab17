//! Recognising a source of values by its content.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::fields::{Reader, Stated, fields};
use crate::findings::{Code, Draft, Error};
use crate::text::{Str, quote};
use crate::yaml::{File, Head, Loc, Located, Node, Unreadable, parse_all};

/// The Secret in which Cozystack hands the channel to a namespace.
pub const CARRIER_SECRET: &str = "cozystack-values";
const SECRET_KEY: &str = "values.yaml";

fields! {
    /// What a ClusterValues says of the platform and the release.
    pub struct CarriedValues {
        values: Node = "values",
        namespace: Stated = "namespace",
    }
}

/// One source, reduced to the channel or to platform values.
#[derive(Clone, Debug)]
pub struct Layer {
    pub values: Node,
    /// The namespace that `_namespace` describes; none for the release's.
    pub namespace: Option<Str>,
    pub at: Loc,
    /// `--set list[i].key=…` changes one place in the list that earlier layers left. This is the way to
    /// that place, from the index on.
    pub within_list: Vec<Step>,
}

/// One part of the path in a `--set`.
#[derive(Clone, Debug)]
pub enum Step {
    Key(Located),
    Index(usize),
}

impl Layer {
    pub fn of(values: Node, at: Loc) -> Self {
        Self { values, namespace: None, at, within_list: Vec::new() }
    }

    /// The layers of a file that was given as values. An empty file is one empty layer.
    pub fn all_in(file: File, documents: &[Node]) -> Result<Vec<Self>, Error> {
        let objects = documents.iter().flat_map(|document| match Head::of(document).kind {
            "List" => document.get("items").items(),
            _ => std::slice::from_ref(document),
        });
        let mut layers = Vec::new();
        for object in objects {
            layers.extend(match object.entry("apiVersion").and(object.entry("kind")) {
                None => Some(Self::of(object.clone(), object.at.hidden())),
                Some(_) => Self::in_object(file, object)?,
            });
        }
        match (layers.is_empty(), documents.first()) {
            (false, _) => Ok(layers),
            (true, None) => Ok(vec![Self::of(Node::default(), file.loc(0..0))]),
            (true, Some(first)) => Err(Self::refusal_of(file, first)),
        }
    }

    /// The values in a Secret, a Package or a ClusterValues, if it holds any.
    pub fn in_object(file: File, object: &Node) -> Result<Option<Self>, Error> {
        let head = Head::of(object);
        let at = object.path("metadata.name").at.or(object.at).hidden();
        let stated = |values: &Node| (!values.is_null()).then(|| Self::of(values.clone(), at));
        Ok(match (head.group(), head.kind) {
            ("", "Secret") => secret_values(file, object)?.map(|values| Self {
                namespace: object.path("metadata.namespace").stated().map(|namespace| namespace.value),
                ..Self::of(values, at)
            }),
            ("cozystack.io", "Package") => object
                .path("spec.components")
                .entry("platform")
                .map(|platform| Self::of(platform.node.get("values").clone(), at)),
            ("tenantgate", "ClusterValues") => {
                stated(&Reader::default().field::<CarriedValues>(object, "spec").values)
            }
            _ => None,
        })
    }

    /// For an object that was given as values and holds none.
    pub fn refusal_of(file: File, object: &Node) -> Error {
        let kind = object.get("kind");
        let message =
            format!("this {} was given as values and holds none", quote(kind.as_str().unwrap_or("object")));
        let help = "give `_cluster:`, or `gateway:` and `publishing:`, or a Secret with values.yaml, \
            a Package with spec.components.platform, or a ClusterValues with spec.values";
        let draft = Draft::new(Code::InvalidValue, kind.blame(), message).help(help);
        crate::findings::refusal(&draft, file)
    }
}

fn secret_values(file: File, secret: &Node) -> Result<Option<Node>, Error> {
    let find = |field| secret.get(field).entry(SECRET_KEY);
    // The API server lets stringData win.
    let Some(entry) = find("stringData").or_else(|| find("data")) else { return Ok(None) };
    let unreadable = |reason: &str| {
        Error::from(
            file.unreadable(entry.key_at.start as usize, format!("the Secret's {SECRET_KEY} {reason}")),
        )
    };
    let written = entry.node.as_str().ok_or_else(|| unreadable("is not a string"))?;
    let text = match find("stringData") {
        Some(_) => written.to_owned(),
        None => {
            let bytes = STANDARD
                .decode(written.replace(['\r', '\n'], ""))
                .map_err(|_| unreadable("is not base64"))?;
            String::from_utf8(bytes).map_err(|_| unreadable("is not UTF-8"))?
        }
    };
    let text = text.strip_prefix('\u{feff}').unwrap_or(&text);
    let documents = parse_all(File { text, ..file }).map_err(|error| match error {
        Unreadable { line: Some(line), reason, .. } => {
            unreadable(&format!("is unreadable at its line {line}: {reason}"))
        }
        other => other.into(),
    })?;
    if documents.len() > 1 {
        return Err(unreadable("holds more than one document"));
    }
    // Findings get a true line where the text is a literal block, and never show a Secret's text.
    let line_starts = |text: &str, base: usize| -> Vec<usize> {
        memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| base + at + 1).collect()
    };
    let block = entry.key_at.end as usize..entry.node.at.end as usize;
    let block_text =
        file.text.get(block.clone()).filter(|text| text.trim_start_matches([':', ' ']).starts_with('|'));
    let outer =
        line_starts(block_text.filter(|_| find("stringData").is_some()).unwrap_or_default(), block.start);
    let inner = line_starts(text, 0);
    let relocate = |at: Loc| {
        let line = inner.partition_point(|&start| start <= at.start as usize);
        outer.get(line).map_or(entry.key_at.hidden(), |&start| file.loc(start..start))
    };
    Ok(Some(documents.first().unwrap_or(Node::absent()).relocated(&relocate)))
}
