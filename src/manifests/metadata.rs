//! Our labels and annotations, laid over what others put on an object.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::cluster::Object;
use crate::cluster::specs::ALLOWED_LISTENERS;
use crate::decide::{BroughtSet, Design, Wanted};
use crate::kubernetes::{Kind, annotations, labels, withheld};
use crate::platform::{Platform, StatedMetadata};
use crate::text::Str;
use crate::yaml::{Entry, Located, Node};

const INFRASTRUCTURE: &str = "infrastructure";

/// The metadata that only the API server writes.
const SERVER_SET: [&str; 8] = [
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

/// The labels and the annotations to set or remove on one object, in order.
#[derive(Default)]
struct Settings<'a> {
    labels: Vec<Setting<'a>>,
    annotations: Vec<Setting<'a>>,
}

impl<'a> Settings<'a> {
    /// Removes what earlier values gave the object. Whatever is set after this stays.
    fn without_stale(earlier: Option<&'a Object>) -> Self {
        let mut settings = Self::default();
        for given in earlier.into_iter().flat_map(Object::given_by_values) {
            match given.strip_prefix(annotations::IN_LABELS) {
                Some(key) => settings.labels.push((key, None)),
                None => settings.annotations.push((given, None)),
            }
        }
        settings.annotations.extend(earlier.map(|_| (annotations::STATED, None)));
        settings
    }

    /// Sets what the values state, and records it together with the stated `fields` of the spec.
    fn add_stated(&mut self, stated: &'a StatedMetadata, fields: &Node) {
        let set = |(key, value): (&'a str, &str)| (key, Some(value.to_owned()));
        self.labels.extend(stated.labels().map(set));
        self.annotations.extend(stated.annotations().map(set));
        let record = stated.annotations().map(|(key, _)| key.to_owned());
        let record = record.chain(stated.labels().map(|(key, _)| format!("{}{key}", annotations::IN_LABELS)));
        let record = record.chain(fields.entries().iter().map(|field| in_spec(&field.key)));
        self.annotations.push((annotations::STATED, Some(record.collect::<Vec<_>>().join(","))));
    }

    fn of_redirect(platform: &'a Platform, earlier: Option<&'a Object>) -> Self {
        let mut settings = Self::without_stale(earlier);
        if let Some(stated) = platform.redirect.as_ref().filter(|stated| !stated.is_empty()) {
            settings.add_stated(stated, Node::absent());
        }
        settings
    }

    fn of_gateway(design: &Design<'a>, earlier: Option<&'a Object>) -> Self {
        let (mut settings, of_class) = (Self::without_stale(earlier), &design.settings.annotations);
        let fields = class_fields(design).map(|(key, _)| in_spec(key));
        let given = of_class.keys().map(Str::to_string).chain(fields).collect::<Vec<_>>().join(",");
        settings
            .annotations
            .extend(of_class.iter().map(|(key, value)| (key.as_str(), Some(value.to_string()))));
        settings.annotations.push((annotations::FROM_CLASS, (!given.is_empty()).then_some(given)));
        settings.annotations.extend(record(Kind::Gateway, design));
        let allow_was_stated =
            earlier.is_some_and(|one| one.given_by_values().any(|key| key == annotations::ALLOW));
        settings.annotations.extend(allow_was_stated.then_some((annotations::ALLOW, None)));
        if let Some(stated) = design.request.stated {
            settings.add_stated(&stated.metadata, &stated.spec);
        }
        settings
    }
}

fn in_spec(field: &str) -> String {
    format!("{}{field}", annotations::IN_SPEC)
}

/// The fields of the Gateway's spec that its class's settings give.
fn class_fields(design: &Design) -> impl Iterator<Item = (&'static str, Json)> {
    let sets = || json!({ "namespaces": { "from": "Selector", "selector": design.member_selector() } });
    let infrastructure = design.settings.infrastructure.iter().map(|node| (INFRASTRUCTURE, node.to_json()));
    infrastructure.chain(design.settings.has_listener_sets.then(|| (ALLOWED_LISTENERS, sets())))
}

/// Those, and over them the fields that the Gateway's own entry states. The two `infrastructure` maps are merged.
pub(super) fn fields_from_values(design: &Design) -> Map<String, Json> {
    let mut fields: Map<_, _> = class_fields(design).map(|(key, value)| (key.into(), value)).collect();
    for Entry { key, node, .. } in design.request.stated.iter().flat_map(|stated| stated.spec.entries()) {
        let of_class = design.settings.infrastructure.as_ref().filter(|_| key == INFRASTRUCTURE);
        let merged = of_class.map_or(node.clone(), |of_class| of_class.merged(node, &|_, own| own.clone()));
        fields.insert(key.to_string(), without_nulls(merged.to_json()));
    }
    fill_in_address_types(&mut fields);
    fields
}

/// Writes out the type that the API server would give each address of a Gateway's spec.
pub fn fill_in_address_types(spec: &mut Map<String, Json>) {
    let addresses = spec.get_mut("addresses").and_then(Json::as_array_mut).into_iter().flatten();
    for address in addresses.filter_map(Json::as_object_mut) {
        address.entry("type").or_insert("IPAddress".into());
    }
}

/// Tells cert-manager's solver where to attach a challenge, so that one issuer can serve every tenant.
pub(super) fn solver_parent(parent: Option<(Kind, &str)>) -> Vec<Setting<'static>> {
    vec![
        (annotations::SOLVER_PARENT_NAME, parent.map(|(_, name)| name.into())),
        (annotations::SOLVER_PARENT_KIND, parent.map(|(kind, _)| kind.name().into())),
    ]
}

pub(super) fn of_wanted<'a>(
    platform: &'a Platform,
    design: &Design<'a>,
    wanted: &Wanted<'a>,
    name: Str,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let request = design.request;
    let mut settings = match wanted {
        Wanted::Gateway => Settings::of_gateway(design, earlier),
        Wanted::Redirect(_) => Settings::of_redirect(platform, earlier),
        _ => Settings::default(),
    };
    if let Wanted::Certificate(certificate) = wanted {
        settings.annotations =
            solver_parent(certificate.directs_challenges.then_some((Kind::Gateway, &request.name)));
    } else if let Wanted::Kept(live) = wanted {
        let as_it_is = |(key, _): Setting<'static>| (key, live.annotation(key).map(|text| text.value.into()));
        settings.annotations.extend(solver_parent(None).into_iter().map(as_it_is));
    }
    settings.labels.extend(ownership(&request.name, false));
    metadata(wanted.namespace(&request.namespace), name, settings.labels, settings.annotations, earlier)
}

pub(super) fn of_tenant_gateway<'a>(design: &Design<'a>, earlier: Option<&'a Object>) -> Metadata<'a> {
    let (request, annotations) = (design.request, record(Kind::TenantGateway, design));
    metadata(&request.namespace, request.name.clone(), ownership(&request.name, false), annotations, earlier)
}

/// The labels of an object that belongs to the Gateway itself, or to one of its routes.
fn ownership(gateway: &str, is_for_route: bool) -> Vec<Setting<'static>> {
    vec![
        (labels::MANAGED_BY, Some(labels::US.into())),
        (labels::TENANT_GATEWAY, Some(gateway.into())),
        (labels::FOR_ROUTE, is_for_route.then(|| "true".into())),
    ]
}

pub(super) fn of_set_part<'a>(
    platform: &'a Platform,
    kind: Kind,
    set: &'a BroughtSet,
    name: Str,
    gateway: &str,
    earlier: Option<&'a Object>,
) -> Metadata<'a> {
    let Settings { mut labels, mut annotations } =
        if kind == Kind::REDIRECT { Settings::of_redirect(platform, earlier) } else { Settings::default() };
    labels.extend(ownership(gateway, true));
    if kind == Kind::REDIRECT {
        let is_ours = |key| {
            earlier
                .and_then(|one| one.annotation(key))
                .is_some_and(|by| by.value == annotations::HIDDEN_BY_US)
        };
        let keys =
            annotations::DNS_CONTROLLER.into_iter().filter(|key| set.is_hidden_from_dns || is_ours(key));
        // What the values state comes later, and so outranks this.
        annotations.splice(
            ..0,
            keys.map(|key| (key, set.is_hidden_from_dns.then(|| annotations::HIDDEN_BY_US.into()))),
        );
    }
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
    let carried = |pick| request.annotation(pick).map(|text| text.value.to_string());
    // The registry states its class afresh in every render, so that is no pin of the request.
    let is_asked_for = design.class.is_pinned && request.class_author().entry().is_none();
    let is_gateway = kind == Kind::Gateway;
    let waiting = design.waiting.as_ref().filter(|_| is_gateway);
    let listed = |entries: &mut dyn Iterator<Item = String>| {
        Some(entries.collect::<Vec<_>>().join(",")).filter(|joined| is_gateway && !joined.is_empty())
    };
    let mut stated_listeners = design.stated_listener_names().map(str::to_owned);
    vec![
        (annotations::APEX, is_gateway.then(|| design.apex.to_string())),
        (annotations::CERT_MODE, is_gateway.then(|| design.mode.name().into())),
        (annotations::WAITING_FOR, waiting.map(|waiting| waiting.annotation(&request.namespace))),
        (annotations::DEFAULTED_CLASS, (!is_asked_for).then(|| design.class.name.to_string())),
        (annotations::PASSTHROUGH, request.passthrough.as_deref().map(Located::join)),
        (annotations::PASSTHROUGH_LISTENERS, listed(&mut request.own_ports.iter().map(ToString::to_string))),
        (annotations::STATED_LISTENERS, listed(&mut stated_listeners)),
        (annotations::ATTACHED, request.attached.as_deref().map(Located::join)),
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
    // An entry that a snapshot withholds is someone else's, and applying the output leaves it in place.
    let is_known = |entry: &&Entry| !entry.node.is_null() && entry.node.as_str() != Some(withheld::MARK);
    let foreign = old.entries().iter().filter(is_known);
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

pub fn without_nulls(value: Json) -> Json {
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
