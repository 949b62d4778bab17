//! Our labels and annotations, laid over what others put on an object.

use serde_json::{Map, Value as Json, json};

use crate::decide::Design;
use crate::fleet::{Kind, Object};
use crate::marks;
use crate::stream::{Located, Node};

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

/// A mark to set, or with none to remove.
type Mark = (&'static str, Option<String>);

pub(super) fn of_derived(kind: Kind, name: &str, design: &Design, earlier: Option<&Object>) -> Json {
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
    secret["metadata"] =
        metadata(namespace, &source.name, vec![(marks::REPLICA, Some("true".into()))], Vec::new(), earlier);
    for field in ["type", "data", "stringData"].into_iter().filter(|field| !source.node.get(field).is_null())
    {
        secret[field] = without_nulls(source.node.get(field).to_json());
    }
    secret
}

fn metadata(
    namespace: &str,
    name: &str,
    labels: Vec<Mark>,
    mut annotations: Vec<Mark>,
    earlier: Option<&Object>,
) -> Json {
    let old = earlier.map_or(Node::absent(), |earlier| earlier.node.get("metadata"));
    let mut out = json!({ "name": name, "namespace": namespace });
    annotations.push((marks::LAST_APPLIED, None));
    for (field, ours) in [("labels", labels), ("annotations", annotations)] {
        let all = overlay(old.get(field), ours);
        if !all.is_empty() {
            out[field] = all.into();
        }
    }
    let is_settled = |key: &str| {
        ["name", "namespace", "labels", "annotations"].contains(&key) || SERVER_SET.contains(&key)
    };
    for entry in old.entries().iter().filter(|entry| !is_settled(&entry.key) && !entry.node.is_null()) {
        let mut value = without_nulls(entry.node.to_json());
        if let ("ownerReferences", Some(references)) = (entry.key.as_str(), value.as_array_mut()) {
            references.retain(|reference| reference["kind"] != Kind::TenantGateway.name());
        }
        if value != json!([]) {
            out[entry.key.as_str()] = value;
        }
    }
    out
}

fn overlay(old: &Node, ours: Vec<Mark>) -> Map<String, Json> {
    let foreign = old
        .entries()
        .iter()
        .filter(|entry| !entry.node.is_null() && ours.iter().all(|(key, _)| *key != entry.key));
    let mut all: Map<String, Json> =
        foreign.map(|entry| (entry.key.to_string(), entry.node.to_json())).collect();
    all.extend(ours.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into()))));
    all.sort_keys();
    all
}

pub(super) fn without_nulls(value: Json) -> Json {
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
