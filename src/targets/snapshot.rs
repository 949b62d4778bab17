//! What a snapshot asks a cluster for, and what of the answer it keeps.

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use crate::cluster::specs::{ClassChoice, GatewayClassStatus, ServicePort, ServiceSpec};
use crate::cluster::{CertificateStatus, Condition};
use crate::fields::Field;
use crate::kubernetes::{Kind, ROUTE_KINDS, annotations, labels, syntax};
use crate::manifests::{SERVER_SET, head};
use crate::platform::Provider;
use crate::yaml::to_document;

pub struct Resource {
    pub kind: Kind,
    /// A `kubectl get` option that narrows the list.
    pub selector: Option<String>,
}

/// What is listed, in the order of the snapshot.
pub fn resources() -> Vec<Resource> {
    use Kind::*;
    let whole = [
        Service,
        Namespace,
        GatewayClass,
        ClusterIssuer,
        Tenant,
        TenantGateway,
        Gateway,
        ListenerSet,
        Issuer,
        Certificate,
    ];
    let whole = whole.into_iter().chain(ROUTE_KINDS.iter().map(|route| route.kind)).chain([ReferenceGrant]);
    let narrowed = |kind, selector: &str| Resource { kind, selector: Some(selector.into()) };
    let narrowed = [
        narrowed(Secret, "--field-selector=type=kubernetes.io/tls"),
        narrowed(HelmRelease, "--selector=apps.cozystack.io/application.kind=Gateway"),
    ];
    whole.map(|kind| Resource { kind, selector: None }).chain(narrowed).collect()
}

/// The names of the Secrets that matter and may be of another type than TLS. They are listed by name.
pub fn further_secret_names(listings: &[(Kind, Listing)]) -> BTreeSet<String> {
    credential_names(listings).into_iter().chain(unseen_listener_secrets(listings)).collect()
}

fn items_of(listings: &[(Kind, Listing)], wanted: Kind) -> impl Iterator<Item = &Json> {
    let of_kind = listings.iter().filter(move |(kind, _)| *kind == wanted);
    of_kind.flat_map(|(_, listing)| if let Listing::Listed(items) = listing { &items[..] } else { &[] })
}

/// The Secrets of hand-written and stated listeners that are not among the TLS Secrets. Some controllers also take
/// a certificate from an Opaque Secret, which must then not be reported as missing.
fn unseen_listener_secrets(listings: &[(Kind, Listing)]) -> Vec<String> {
    let identity = |secret: &Json| ["namespace", "name"].map(|key| secret["metadata"][key].to_string());
    let seen: BTreeSet<_> = items_of(listings, Kind::Secret).map(identity).collect();
    let list = |list| Json::as_array(list).into_iter().flatten();
    let mut unseen = indexmap::IndexSet::new();
    for parent in items_of(listings, Kind::Gateway).chain(items_of(listings, Kind::ListenerSet)) {
        let has_stated = parent["metadata"]["annotations"][annotations::STATED_LISTENERS].is_string();
        if parent["metadata"]["labels"][labels::MANAGED_BY].is_string() && !has_stated {
            continue;
        }
        for secret in list(&parent["spec"]["listeners"]).flat_map(|one| list(&one["tls"]["certificateRefs"]))
        {
            let namespace = secret.get("namespace").unwrap_or(&parent["metadata"]["namespace"]);
            if !seen.contains(&[namespace.to_string(), secret["name"].to_string()]) {
                unseen.extend(secret["name"].as_str().filter(|name| syntax::is_name(name)));
            }
        }
    }
    // Each name costs a request, and tenants can write Gateways.
    unseen.into_iter().take(50).map(str::to_owned).collect()
}

/// The Secrets that hold DNS credentials: the default ones, and those that the ClusterIssuers and our
/// Issuers refer to.
fn credential_names(listings: &[(Kind, Listing)]) -> BTreeSet<String> {
    let items = |kind| items_of(listings, kind);
    let is_managed = |issuer: &&Json| issuer["metadata"]["labels"][labels::MANAGED_BY].is_string();
    let issuers = items(Kind::ClusterIssuer).chain(items(Kind::Issuer).filter(is_managed));
    let solvers = issuers.filter_map(|issuer| issuer["spec"]["acme"]["solvers"].as_array()).flatten();
    let inside = |map| Json::as_object(map).into_iter().flat_map(Map::values);
    let references = solvers.flat_map(|solver| inside(&solver["dns01"])).flat_map(inside);
    let names = references
        .filter(|reference| reference["key"].is_string())
        .filter_map(|reference| reference["name"].as_str());
    // Each name costs a request, and tenants can write Issuers.
    let distinct: indexmap::IndexSet<&str> = names.filter(|name| syntax::is_name(name)).collect();
    Provider::default_secrets().into_iter().chain(distinct.into_iter().take(8)).map(str::to_owned).collect()
}

impl Resource {
    pub fn secrets_named(name: &str) -> Self {
        Self {
            kind: Kind::Secret,
            selector: Some(format!("--field-selector=metadata.name={name},type!=kubernetes.io/tls")),
        }
    }
}

/// What came of asking for one kind.
pub enum Listing {
    Listed(Vec<Json>),
    NotServed,
    /// With the reason.
    Unreadable(String),
}

/// Why the snapshot must not be used, if a render from it would drop listeners.
pub fn fatal_gap(listings: &[(Kind, Listing)]) -> Option<String> {
    let knows_tenants = items_of(listings, Kind::Tenant).next().is_some();
    listings.iter().find_map(|(kind, listing)| match listing {
        Listing::Unreadable(reason)
            if kind.as_route().is_some_and(|route| route.is_in_cozystack)
                || *kind == Kind::Namespace && !knows_tenants =>
        {
            Some(format!("cannot list {kind}s, and a render without them would drop listeners: {reason}"))
        }
        _ => None,
    })
}

pub fn to_yaml(listings: Vec<(Kind, Listing)>, secret_names: &BTreeSet<String>) -> String {
    let count =
        |(_, listing): &(Kind, Listing)| if let Listing::Listed(items) = listing { items.len() } else { 0 };
    let mut left: usize = listings.iter().map(count).sum();
    let kinds = |test: fn(&Listing) -> bool| -> Vec<Kind> {
        listings.iter().filter(|(_, listing)| test(listing)).map(|(kind, _)| *kind).collect()
    };
    let mut opening = head(Kind::Snapshot);
    opening["metadata"] = json!({ "name": "cluster" });
    opening["spec"] = json!({
        "objects": left,
        "services": items_of(&listings, Kind::Service).count(),
        "listed": kinds(|listing| matches!(listing, Listing::Listed(_))),
        "notServed": kinds(|listing| matches!(listing, Listing::NotServed)),
        "unreadable": kinds(|listing| matches!(listing, Listing::Unreadable(_))),
        "secretNames": secret_names,
    });
    let mut text = String::new();
    to_document(&mut text, &opening);
    for (kind, listing) in listings {
        let Listing::Listed(mut items) = listing else { continue };
        items.sort_by_cached_key(|item| {
            ["namespace", "name"].map(|key| item["metadata"][key].as_str().map(str::to_owned))
        });
        for mut object in items.iter().map(|item| pruned(kind, item)) {
            left -= 1;
            // The last object ends with its kind, so that it does not count unless it is whole.
            if let Some(last) = object.as_object_mut().filter(|_| left == 0) {
                last.shift_remove("kind");
                last.insert("kind".into(), json!(kind));
            }
            to_document(&mut text, &object);
        }
    }
    text
}

/// Secrets, Services and HelmReleases are rebuilt from the few fields that are read, since any other may be secret.
fn pruned(kind: Kind, item: &Json) -> Json {
    let mut object = head(kind);
    if let Some(version) = item["apiVersion"].as_str() {
        object["apiVersion"] = version.into();
    }
    object["metadata"] = metadata(kind, &item["metadata"]).into();
    let (field, mut value) = match kind {
        Kind::Namespace => return object,
        Kind::Secret => ("type", item["type"].clone()),
        Kind::Service => ("spec", read_with_list::<ServiceSpec, ServicePort>(&item["spec"], "ports").into()),
        Kind::HelmRelease => ("spec", json!({ "values": read_by::<ClassChoice>(&item["spec"]["values"]) })),
        _ => ("spec", item["spec"].clone()),
    };
    // A DNS webhook's configuration is free-form, and often holds an API key.
    for solver in value.pointer_mut("/acme/solvers").and_then(Json::as_array_mut).into_iter().flatten() {
        if let Some(webhook) = solver.pointer_mut("/dns01/webhook").and_then(Json::as_object_mut) {
            webhook.shift_remove("config");
        }
    }
    if !value.is_null() {
        object[field] = value;
    }
    let status = match kind {
        Kind::GatewayClass => read_by::<GatewayClassStatus>(&item["status"]),
        // Without the conditions' messages, in which an issuer may quote anything.
        Kind::Certificate => read_with_list::<CertificateStatus, Condition>(&item["status"], "conditions"),
        _ => Map::new(),
    };
    if !status.is_empty() {
        object["status"] = status.into();
    }
    object
}

/// The entries of `map` that `Fields` reads.
fn read_by<Fields: Field>(map: &Json) -> Map<String, Json> {
    only(map, |key| Fields::keys().contains(&key))
}

/// The same, and of each item under `list`, the entries that `Item` reads.
fn read_with_list<Fields: Field, Item: Field>(map: &Json, list: &str) -> Map<String, Json> {
    let mut kept = read_by::<Fields>(map);
    for item in kept.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
        *item = read_by::<Item>(item).into();
    }
    kept
}

fn metadata(kind: Kind, written: &Json) -> Map<String, Json> {
    if kind == Kind::Service {
        return only(written, |key| ["name", "namespace"].contains(&key));
    }
    // Of two ListenerSets or two routes that conflict, the older wins.
    let is_age = |key: &str| (kind == Kind::ListenerSet || kind.is_route()) && key == "creationTimestamp";
    // A Certificate's condition says which generation it speaks of.
    let is_generation = |key: &str| kind == Kind::Certificate && key == "generation";
    let mut metadata = only(written, |key| {
        is_age(key) || is_generation(key) || !SERVER_SET.contains(&key) && key != "annotations"
    });
    // Left on, the hook annotation would make the other commands pass a live object by.
    let annotations = only(&written["annotations"], |key| match kind {
        Kind::Secret | Kind::HelmRelease | Kind::Issuer | Kind::ClusterIssuer => {
            key == annotations::ALLOW || key.starts_with("meta.helm.sh/")
        }
        _ => key != annotations::LAST_APPLIED && key != annotations::HELM_HOOK,
    });
    if !annotations.is_empty() {
        metadata.insert("annotations".into(), annotations.into());
    }
    metadata
}

fn only(map: &Json, keep: impl Fn(&str) -> bool) -> Map<String, Json> {
    let kept = map.as_object().into_iter().flatten().filter(|(key, _)| keep(key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}
