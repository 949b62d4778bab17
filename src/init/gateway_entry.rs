//! A hand-written Gateway as its entry under `gateways`: all that it says, less the defaults.

use serde_json::{Map, Value as Json, json};

use crate::cluster::Object;
use crate::kubernetes::{Kind, Protocol, annotations, withheld};
use crate::manifests::without_nulls;
use crate::platform::Ports;
use crate::yaml::Node;

/// The labels and annotations by which a tool or a controller keeps track of an object. They would be wrong
/// once another tool applies the Gateway. A `*` at the end stands for any text.
const BOOKKEEPING: &[&str] = &[
    annotations::LAST_APPLIED,
    "app.kubernetes.io/instance",
    "app.kubernetes.io/managed-by",
    "applyset.kubernetes.io/*",
    "argocd.argoproj.io/installation-id",
    "argocd.argoproj.io/instance",
    "argocd.argoproj.io/tracking-id",
    "config.kubernetes.io/origin",
    "helm.sh/chart",
    "helm.toolkit.fluxcd.io/name",
    "helm.toolkit.fluxcd.io/namespace",
    "kapp.k14s.io/app",
    "kapp.k14s.io/association",
    "kapp.k14s.io/identity",
    "kapp.k14s.io/original*",
    "kustomize.toolkit.fluxcd.io/name",
    "kustomize.toolkit.fluxcd.io/namespace",
    "meta.helm.sh/*",
    "gateway.istio.io/controller-version",
    "networking.gke.io/addresses",
    "networking.gke.io/backend-services",
    "networking.gke.io/firewalls",
    "networking.gke.io/forwarding-rules",
    "networking.gke.io/health-checks",
    "networking.gke.io/last-reconcile-time",
    "networking.gke.io/lb-*",
    "networking.gke.io/ssl-certificates",
    "networking.gke.io/target-*",
    "networking.gke.io/url-maps",
];

fn is_bookkeeping(key: &str) -> bool {
    BOOKKEEPING
        .iter()
        .any(|listed| listed.strip_suffix('*').map_or(key == *listed, |start| key.starts_with(start)))
}

/// `ports` are those of the Gateway's class.
pub fn gateway_entry(gateway: &Object, default_class: &str, ports: Ports) -> Json {
    let mut whole = without_nulls(gateway.content.whole().map(Node::to_json).unwrap_or_default());
    let mut spec = whole["spec"].take();
    let mut entry = json!({ "derive": false, "gatewayClass": take(&mut spec, "gatewayClassName") });
    remove_default(&mut entry, "gatewayClass", default_class.into());
    for part in ["labels", "annotations"] {
        let mut stated = take(&mut whole["metadata"], part);
        stated.as_object_mut().into_iter().for_each(|all| all.retain(|key, _| !is_bookkeeping(key)));
        entry[part] = stated;
    }
    let mut listeners = Map::new();
    for listener in take(&mut spec, "listeners").as_array_mut().into_iter().flatten() {
        let name = take(listener, "name").as_str().unwrap_or_default().to_owned();
        listeners.insert(name, listener_entry(listener.take(), ports));
    }
    items(&mut spec, "addresses").for_each(|address| remove_default(address, "type", "IPAddress".into()));
    entry["spec"] = spec;
    entry["listeners"] = listeners.into();
    remove_empty(&mut entry);
    entry
}

/// The first setting of its entry that a snapshot has withheld.
pub fn withheld_setting(gateway: &Object) -> Option<String> {
    withheld::first_in(&gateway_entry(gateway, "", Ports::STANDARD))
}

/// A default of the values can differ from Gateway API's. Gateway API's is then written out.
fn listener_entry(mut written: Json, ports: Ports) -> Json {
    let protocol = Protocol::named(written["protocol"].as_str().unwrap_or_default());
    let mut entry = json!({});
    for key in ["hostname", "protocol", "port"] {
        entry[key] = take(&mut written, key);
    }
    remove_default(&mut entry, "protocol", Protocol::Https.name().into());
    if protocol.has_hostnames() {
        remove_default(&mut entry, "port", ports.default_for(protocol).into());
    }
    entry["tls"] = tls(take(&mut written, "tls"), protocol);
    entry["allowedRoutes"] =
        allowed_routes(take(&mut written, "allowedRoutes"), !entry["hostname"].is_null());
    // A render refuses any other field, and the Gateway is then left out.
    for (key, value) in written.as_object_mut().into_iter().flatten() {
        entry[key] = value.take();
    }
    remove_empty(&mut entry);
    entry
}

fn tls(written: Json, protocol: Protocol) -> Json {
    let mut tls = if written.is_null() { json!({}) } else { written };
    for reference in items(&mut tls, "certificateRefs") {
        remove_default(reference, "group", Kind::Secret.group().into());
        remove_default(reference, "kind", Kind::Secret.name().into());
    }
    let ends_tls = matches!(protocol, Protocol::Https | Protocol::Tls) && tls["mode"] != "Passthrough";
    if ends_tls && let Some(fields) = tls.as_object_mut() {
        // Without the list, the listener would get a Certificate of its own.
        fields.entry("certificateRefs").or_insert(json!([]));
    }
    remove_default(&mut tls, "mode", "Terminate".into());
    tls
}

fn allowed_routes(written: Json, has_hostname: bool) -> Json {
    let mut allowed = if written.is_null() { json!({}) } else { written };
    items(&mut allowed, "kinds").for_each(|kind| remove_default(kind, "group", Kind::Gateway.group().into()));
    remove_default(&mut allowed, "kinds", json!([]));
    let namespaces = allowed.as_object_mut().map(|fields| fields.entry("namespaces").or_insert(json!({})));
    if let Some(namespaces) = namespaces.and_then(Json::as_object_mut)
        && *namespaces.entry("from").or_insert("Same".into()) != "Selector"
    {
        // A selector means nothing beside `Same` or `All`.
        namespaces.shift_remove("selector");
    }
    // With a hostname, the default of the values is every namespace that may publish that name.
    if !has_hostname {
        remove_default(&mut allowed, "namespaces", json!({ "from": "Same" }));
    }
    allowed
}

/// Null if `map` has no such key, or is no map.
fn take(map: &mut Json, key: &str) -> Json {
    map.as_object_mut().and_then(|map| map.shift_remove(key)).unwrap_or_default()
}

fn items<'a>(map: &'a mut Json, key: &str) -> impl Iterator<Item = &'a mut Json> {
    map.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten()
}

fn remove_default(map: &mut Json, key: &str, default: Json) {
    if map.get(key) == Some(&default) {
        take(map, key);
    }
}

fn remove_empty(map: &mut Json) {
    if let Some(map) = map.as_object_mut() {
        map.retain(|_, value| !value.is_null() && *value != json!({}));
    }
}
