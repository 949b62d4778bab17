//! Our labels and annotations, laid over what others put on an object.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::cluster::Object;
use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::decide::{BroughtSet, Design, Wanted};
use crate::kubernetes::{Kind, annotations, labels};
use crate::text::Str;
use crate::yaml::{Located, Node};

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
    pub namespace: &'a str,
    labels: BTreeMap<&'a str, Json>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    annotations: BTreeMap<&'a str, Json>,
    /// What else the earlier object had, such as finalizers.
    #[serde(flatten)]
    others: Map<String, Json>,
}

/// A label or annotation to set, or with none to remove.
pub(super) type Setting<'a> = (&'a str, Option<String>);

/// The fields of the Gateway's spec that its class's settings give.
pub(super) fn class_fields(design: &Design) -> impl Iterator<Item = (&'static str, Json)> {
    let sets = || json!({ "namespaces": { "from": "Selector", "selector": design.member_selector() } });
    let infrastructure = design.settings.infrastructure.iter().map(|node| ("infrastructure", node.to_json()));
    infrastructure.chain(design.settings.has_listener_sets.then(|| (ALLOWED_LISTENERS, sets())))
}

fn class_annotations<'a>(design: &Design<'a>, earlier: Option<&'a Object>) -> Vec<Setting<'a>> {
    let stale = earlier.into_iter().flat_map(Object::given_by_class).map(|key| (key, None));
    let annotations = &design.settings.annotations;
    let fields = class_fields(design).map(|(key, _)| format!("{}{key}", annotations::IN_SPEC));
    let record = annotations.keys().map(Str::to_string).chain(fields).collect::<Vec<_>>().join(",");
    let stated = annotations.iter().map(|(key, value)| (key.as_str(), Some(value.to_string())));
    stale.chain(stated).chain([(annotations::FROM_CLASS, (!record.is_empty()).then_some(record))]).collect()
}

/// Tells cert-manager's solver where to attach a challenge, so that one issuer can serve every tenant.
pub(super) fn solver_parent(parent: Option<(Kind, &str)>) -> Vec<Setting<'static>> {
    vec![
        (annotations::SOLVER_PARENT_NAME, parent.map(|(_, name)| name.into())),
        (annotations::SOLVER_PARENT_KIND, parent.map(|(kind, _)| kind.name().into())),
    ]
}

pub(super) fn of_wanted<'a>(
    design: &Design<'a>,
    wanted: &Wanted<'a>,
    name: Str,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let request = design.request;
    let annotations = match wanted {
        Wanted::Gateway => [class_annotations(design, earlier), record(Kind::Gateway, design)].concat(),
        Wanted::Certificate(certificate) => {
            solver_parent(certificate.directs_challenges.then_some((Kind::Gateway, &request.name)))
        }
        Wanted::Kept(live) => {
            let written =
                live.content.whole().map_or(Node::absent(), |whole| whole.path("metadata.annotations"));
            let as_it_is = |(key, _): Setting<'static>| (key, written.get(key).as_str().map(str::to_owned));
            solver_parent(None).into_iter().map(as_it_is).collect()
        }
        _ => Vec::new(),
    };
    metadata(wanted.namespace(&request.namespace), name, gateway_labels(&request.name), annotations, earlier)
}

pub(super) fn of_tenant_gateway<'a>(design: &Design<'a>, earlier: Option<&'a Object>) -> Metadata<'a> {
    let (request, annotations) = (design.request, record(Kind::TenantGateway, design));
    metadata(&request.namespace, request.name.clone(), gateway_labels(&request.name), annotations, earlier)
}

/// The labels of an object that belongs to the Gateway itself, and not to a route.
fn gateway_labels(gateway: &str) -> Vec<Setting<'static>> {
    let mut labels = ownership(gateway);
    labels.push((labels::FOR_ROUTE, None));
    labels
}

fn ownership(gateway: &str) -> Vec<Setting<'static>> {
    vec![(labels::MANAGED_BY, Some(labels::US.into())), (labels::TENANT_GATEWAY, Some(gateway.into()))]
}

pub(super) fn of_set_part<'a>(
    kind: Kind,
    set: &'a BroughtSet,
    name: Str,
    gateway: &str,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let (mut labels, mut annotations) = (ownership(gateway), Vec::new());
    labels.push((labels::FOR_ROUTE, Some("true".into())));
    if kind == Kind::Certificate {
        annotations = solver_parent(Some((Kind::ListenerSet, &set.name)));
        // Some controllers program no listener of a set while one lacks its Secret, and so no challenge.
        annotations.push((annotations::TEMPORARY_CERTIFICATE, Some("true".into())));
    }
    metadata(&set.namespace, name, labels, annotations, earlier)
}

/// What was asked, so that the output can be rewritten under other values.
fn record(kind: Kind, design: &Design) -> Vec<Setting<'static>> {
    let request = design.request;
    let joined =
        |list: &Vec<Located>| list.iter().map(|entry| entry.value.as_str()).collect::<Vec<_>>().join(",");
    let carried = |pick| request.annotation(pick).map(|text| text.value.to_string());
    // The registry states its class afresh in every render, so that is no pin of the request.
    let is_asked_for = design.class.is_pinned && request.class_author().entry().is_none();
    let is_gateway = kind == Kind::Gateway;
    let waiting = design.waiting.as_ref().filter(|_| is_gateway);
    vec![
        (annotations::APEX, is_gateway.then(|| design.apex.to_string())),
        (annotations::CERT_MODE, is_gateway.then(|| design.mode.name().into())),
        (annotations::WAITING_FOR, waiting.map(|waiting| waiting.annotation(&request.namespace))),
        (annotations::DEFAULTED_CLASS, (!is_asked_for).then(|| design.class.name.to_string())),
        (annotations::PASSTHROUGH, request.passthrough.as_ref().map(joined)),
        (annotations::ATTACHED, request.attached.as_ref().map(joined)),
        (annotations::HOSTNAMES, carried(|all| &all.hostnames)),
        (annotations::ATTACH_BY, carried(|all| &all.attach_by)),
        (annotations::ALLOW, carried(|all| &all.allow)),
    ]
}

pub(super) fn metadata<'a>(
    namespace: &'a str,
    name: Str,
    labels: Vec<Setting<'a>>,
    mut annotations: Vec<Setting<'a>>,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let old = earlier
        .and_then(|earlier| earlier.content.whole())
        .map_or(Node::absent(), |whole| whole.get("metadata"));
    let mut others = others_in(old, |key| {
        ["name", "namespace", "labels", "annotations"].contains(&key) || SERVER_SET.contains(&key)
    });
    if let Some(references) = others.get_mut("ownerReferences").and_then(Json::as_array_mut) {
        references.retain(|reference| reference["kind"] != Kind::TenantGateway.name());
    }
    others.retain(|_, value| *value != json!([]));
    annotations.extend(earlier.map(|_| (annotations::LAST_APPLIED, None)));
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

fn overlay<'a>(old: &'a Node, ours: Vec<Setting<'a>>) -> BTreeMap<&'a str, Json> {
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
