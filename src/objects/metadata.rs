//! Our labels and annotations, laid over what others put on an object.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::decide::Design;
use crate::fleet::{Kind, Object};
use crate::marks;
use crate::stream::{Located, Node};
use crate::text::Str;

/// The metadata that only the API server writes.
pub const SERVER_SET: [&str; 8] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "deletionGracePeriodSeconds",
    "managedFields",
    "selfLink",
];

#[derive(Serialize)]
pub struct Metadata<'a> {
    pub name: Str,
    namespace: &'a str,
    labels: BTreeMap<&'a str, Json>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<&'a str, Json>,
    /// What else the earlier object had, such as finalizers.
    #[serde(flatten)]
    others: Map<String, Json>,
}

/// A mark to set, or with none to remove.
type Mark = (&'static str, Option<String>);

pub(super) fn of_derived<'a>(
    kind: Kind,
    name: Str,
    design: &Design<'a>,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let request = design.request;
    let labels = vec![
        (marks::MANAGED_BY, Some(marks::US.into())),
        (marks::TENANT_GATEWAY, Some(request.name.to_string())),
    ];
    let annotations =
        if matches!(kind, Kind::Gateway | Kind::TenantGateway) { record(kind, design) } else { Vec::new() };
    metadata(&request.namespace, name, labels, annotations, earlier)
}

/// What was asked, so that the output can be rewritten under other values.
fn record(kind: Kind, design: &Design) -> Vec<Mark> {
    let request = design.request;
    let joined =
        |list: &Vec<Located>| list.iter().map(|entry| entry.value.as_str()).collect::<Vec<_>>().join(",");
    let carried = |key| (key, request.annotation(key).map(|text| text.value.into()));
    let is_gateway = kind == Kind::Gateway;
    vec![
        (marks::APEX, is_gateway.then(|| design.apex.to_string())),
        (marks::CERT_MODE, is_gateway.then(|| design.mode.name().into())),
        (marks::DEFAULTED_CLASS, (!design.class.is_pinned).then(|| design.class.name.to_string())),
        (marks::PASSTHROUGH, request.passthrough.as_ref().map(joined)),
        (marks::ATTACHED, request.attached.as_ref().map(joined)),
        carried(marks::HOSTNAMES),
        carried(marks::ATTACH_BY),
        carried(marks::ALLOW),
    ]
}

/// The copy of `source` for `namespace`.
pub fn replica(source: &Object, namespace: &str, earlier: Option<&Object>) -> Json {
    let mut secret = super::head(Kind::Secret);
    let labels = vec![(marks::REPLICA, Some("true".into()))];
    secret["metadata"] = json!(metadata(namespace, source.name.clone(), labels, Vec::new(), earlier));
    for field in ["type", "data", "stringData"].into_iter().filter(|field| !source.node.get(field).is_null())
    {
        secret[field] = without_nulls(source.node.get(field).to_json());
    }
    secret
}

fn metadata<'a>(
    namespace: &'a str,
    name: Str,
    labels: Vec<Mark>,
    mut annotations: Vec<Mark>,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let old = earlier.map_or(Node::absent(), |earlier| earlier.node.get("metadata"));
    let mut others = others_in(old, |key| {
        ["name", "namespace", "labels", "annotations"].contains(&key) || SERVER_SET.contains(&key)
    });
    if let Some(references) = others.get_mut("ownerReferences").and_then(Json::as_array_mut) {
        references.retain(|reference| reference["kind"] != Kind::TenantGateway.name());
    }
    others.retain(|_, value| *value != json!([]));
    annotations.extend(earlier.map(|_| (marks::LAST_APPLIED, None)));
    Metadata {
        name,
        namespace,
        labels: overlay(old.get("labels"), labels),
        annotations: overlay(old.get("annotations"), annotations),
        others,
    }
}

/// The entries of `map` that are not ours to settle.
pub(super) fn others_in(map: &Node, is_settled: impl Fn(&str) -> bool) -> Map<String, Json> {
    let others = map.entries().iter().filter(|entry| !is_settled(&entry.key) && !entry.node.is_null());
    others.map(|entry| (entry.key.to_string(), without_nulls(entry.node.to_json()))).collect()
}

fn overlay(old: &Node, ours: Vec<Mark>) -> BTreeMap<&str, Json> {
    let foreign = old.entries().iter().filter(|entry| !entry.node.is_null());
    let mut all: BTreeMap<&str, Json> =
        foreign.map(|entry| (entry.key.as_str(), entry.node.to_json())).collect();
    for (key, value) in ours {
        match value {
            Some(value) => all.insert(key, value.into()),
            None => all.remove(key),
        };
    }
    all
}

fn without_nulls(value: Json) -> Json {
    match value {
        Json::Object(map) => map
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, without_nulls(value)))
            .collect(),
        Json::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(without_nulls).collect(),
        scalar => scalar,
    }
}
