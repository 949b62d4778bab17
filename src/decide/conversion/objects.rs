//! The routes and the ReferenceGrants that an Ingress is converted into.

use serde_json::{Map, Value as Json, json};

use crate::cluster::Object;
use crate::decide::applications::is_served_by_set;
use crate::decide::context::{Context, Purpose};
use crate::decide::design::Design;
use crate::decide::names;
use crate::ingress::HostRules;
use crate::kubernetes::{Kind, annotations};
use crate::platform::IngressMode;
use crate::yaml::{Entry, Node};

/// Gateway API's limit on a route.
const RULES_PER_ROUTE: usize = 16;
/// The annotations of ours that an Ingress passes on to its routes.
const PASSED_ON: [&str; 4] =
    [annotations::ALLOW, annotations::GATEWAY, annotations::LISTENER_SET, annotations::TLS_SECRET];

/// For each host, its grant and then its routes.
pub fn of(
    cx: Context,
    ingress: &Object,
    mode: IngressMode,
    hosts: &[HostRules],
    designs: &[&Design],
) -> Vec<Object> {
    let metadata = ingress.content.whole().map_or(Node::absent(), |whole| whole.get("metadata"));
    let mut objects = Vec::new();
    for host in hosts {
        let mut add = |kind: Kind, index: usize, annotations: Json, spec: Json| {
            let name = names::converted_route(&ingress.name, &host.name.value, index);
            let mut json = json!({ "apiVersion": kind.head().api_version, "kind": kind, "metadata": { "name": name, "namespace": ingress.namespace } });
            if !metadata.get("labels").entries().is_empty() {
                json["metadata"]["labels"] = metadata.get("labels").to_json();
            }
            (json["metadata"]["annotations"], json["spec"]) = (annotations, spec);
            objects.push(ingress.made_of_it(
                kind,
                &json,
                host.name.at,
                objects.len() + 1,
                cx.purpose == Purpose::Report,
            ));
        };
        if let Some(spec) = grant(ingress, host, designs).filter(|_| mode != IngressMode::Replace) {
            add(Kind::ReferenceGrant, 0, json!({ annotations::FROM_INGRESS: ingress.name }), spec);
        }
        let of_routes = route_annotations(ingress, metadata.get("annotations"), mode, host);
        for (index, rules) in host.rules.chunks(RULES_PER_ROUTE).enumerate() {
            let spec = json!({ "parentRefs": parents(host, designs), "hostnames": [host.name.value], "rules": rules });
            add(host.kind, index, of_routes.clone(), spec);
        }
    }
    objects
}

/// Fitting writes those of the other kinds.
fn parents(host: &HostRules, designs: &[&Design]) -> Vec<Json> {
    let parent = |design: &&Design| {
        let (id, port) = (design.request.id(), design.settings.ports.https);
        json!({ "group": Kind::Gateway.group(), "kind": Kind::Gateway, "name": id.name, "namespace": id.namespace, "port": port })
    };
    designs.iter().filter(|_| host.kind == Kind::TlsRoute).map(parent).collect()
}

/// It lets the Gateways of other namespaces serve the host with the Ingress's Secret. None if none needs to.
fn grant(ingress: &Object, host: &HostRules, designs: &[&Design]) -> Option<Json> {
    let name = &host.name.value;
    let borrows = |design: &&&Design| {
        design.has_listener_per_hostname()
            && design.can_earn_listener(name)
            && !is_served_by_set(design, ingress, name)
    };
    let namespaces = indexmap::IndexSet::<_>::from_iter(
        designs.iter().filter(borrows).map(|design| &design.request.namespace),
    );
    let others = namespaces.into_iter().filter(|namespace| **namespace != ingress.namespace);
    let from = Vec::from_iter(others.map(
        |namespace| json!({ "group": Kind::Gateway.group(), "kind": Kind::Gateway, "namespace": namespace }),
    ));
    let to = json!({ "group": "", "kind": Kind::Secret, "name": host.secret.as_ref()? });
    (!from.is_empty()).then(|| json!({ "from": from, "to": [to] }))
}

/// Whether the routes get this annotation of their Ingress. external-dns's `target` is the old proxy's address.
pub fn is_passed_on(key: &str) -> bool {
    let is_for_dns = |start: &&str| key.strip_prefix(start).is_some_and(|name| name != "target");
    PASSED_ON.contains(&key) || annotations::OF_EXTERNAL_DNS.iter().any(is_for_dns)
}

fn route_annotations(ingress: &Object, written: &Node, mode: IngressMode, host: &HostRules) -> Json {
    let is_kept = |entry: &&Entry| {
        let is_for_fitting = entry.key.starts_with(annotations::PREFIX) && entry.key != annotations::ALLOW;
        is_passed_on(&entry.key)
            && entry.node.as_str() != Some(annotations::HIDDEN_BY_US)
            && !(is_for_fitting && host.kind == Kind::TlsRoute)
    };
    let mut all: Map<_, _> = written
        .entries()
        .iter()
        .filter(is_kept)
        .map(|entry| (entry.key.to_string(), entry.node.to_json()))
        .collect();
    let mut set = |key: &str, value: &str| all.insert(key.into(), value.into());
    set(annotations::FROM_INGRESS, &ingress.name);
    if host.serves_plain_http {
        set(annotations::PLAIN_HTTP, "true");
    }
    if mode != IngressMode::Replace {
        set(annotations::INGRESS_MODE, mode.name());
        if let Some(secret) = &host.secret {
            set(annotations::INGRESS_SECRET, secret);
        }
    }
    if mode == IngressMode::Beside {
        for key in annotations::DNS_CONTROLLER {
            set(key, annotations::HIDDEN_BY_US);
        }
    }
    all.sort_keys();
    all.into()
}
