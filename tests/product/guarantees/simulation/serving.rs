//! Which requests reach which route, by the rules of Gateway API.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::Value as Json;

use super::cluster::Cluster;
use super::values::{EDGE_CLASS, OPERATORS_SECRET};
use super::{items, name_of, namespace_of, text};
use crate::support::id;

/// One hostname of one route. A wildcard stands for a name that nothing else mentions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub namespace: String,
    /// The route's [`id`].
    pub route: String,
    pub name: String,
    /// False if the route only matches the name, by a wildcard or by having no hostnames.
    pub is_listed: bool,
}

impl fmt::Display for Site {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} of {}", self.name, self.route)
    }
}

/// How the requests for a site arrive.
#[derive(Clone, Debug)]
pub struct Way {
    /// The Gateway's [`id`].
    pub gateway: String,
    pub is_at_edge: bool,
    pub is_on_a_set: bool,
    /// Whether the client speaks TLS, wherever that ends.
    pub is_secure: bool,
    /// Whether the listener is for HTTPS and has no hostname. Only one written by hand is like that.
    pub takes_any_name: bool,
    /// The name of its listener.
    pub listener: String,
    /// The [`id`] of each policy that applies.
    pub policies: BTreeSet<String>,
}

pub struct Served(pub BTreeMap<Site, Way>);

impl Served {
    /// Sends a request for each name of each route. A route with a wildcard, or without hostnames,
    /// also gets one for each of `other_names` that it matches.
    pub fn by(cluster: &Cluster, other_names: &BTreeSet<String>) -> Self {
        let is_run = |gateway: &&Json| {
            cluster
                .objects
                .contains_key(&format!("GatewayClass /{}", text(&gateway["spec"]["gatewayClassName"])))
        };
        let gateways: Vec<_> =
            cluster.all("Gateway").filter(is_run).map(|gateway| listeners(cluster, gateway)).collect();
        let mut served = BTreeMap::new();
        for route in cluster.routes() {
            for name in names_to_try(route, other_names) {
                let ways = gateways.iter().flat_map(|listeners| ways_in(cluster, listeners, route, name));
                if let Some(way) = ways.max_by_key(|way| way.is_secure) {
                    let site = Site {
                        namespace: namespace_of(route).to_owned(),
                        route: id(route),
                        name: name.to_owned(),
                        is_listed: items(&route["spec"]["hostnames"]).iter().any(|listed| listed == name),
                    };
                    served.insert(site, way);
                }
            }
        }
        Self(served)
    }

    /// Whether the site is served as well as it was. One that falls back to plain HTTP is not.
    pub fn keeps(&self, site: &Site, before: &Way) -> bool {
        self.0.get(site).is_some_and(|now| now.is_secure || !before.is_secure)
    }
}

fn names_to_try<'a>(route: &'a Json, other_names: &'a BTreeSet<String>) -> BTreeSet<&'a str> {
    let hostnames: Vec<&str> = items(&route["spec"]["hostnames"]).iter().map(text).collect();
    let is_matched = |name: &&str| hostnames.is_empty() || hostnames.iter().any(|own| matches(own, name));
    other_names.iter().map(String::as_str).filter(is_matched).chain(hostnames.clone()).collect()
}

struct Listener<'a> {
    gateway: &'a Json,
    /// The Gateway or ListenerSet that lists it.
    parent: &'a Json,
    spec: &'a Json,
    port: &'a Json,
    hostname: &'a str,
}

/// The Gateway's own listeners, and then those of the sets that it admits, the oldest set first.
fn listeners<'a>(cluster: &'a Cluster, gateway: &'a Json) -> Vec<Listener<'a>> {
    let allowed = &gateway["spec"]["allowedListeners"]["namespaces"];
    let is_admitted = |set: &&Json| {
        refers_to(&set["spec"]["parentRef"], set, gateway)
            && !allowed.is_null()
            && admits(cluster, allowed, gateway, set)
    };
    let mut parents: Vec<&Json> = cluster.all("ListenerSet").filter(is_admitted).collect();
    parents.sort_by_key(|set| text(&set["metadata"]["creationTimestamp"]));
    parents.insert(0, gateway);

    let mut listeners = Vec::new();
    for parent in parents {
        for spec in items(&parent["spec"]["listeners"]) {
            let (port, hostname) = (&spec["port"], text(&spec["hostname"]));
            listeners.push(Listener { gateway, parent, spec, port, hostname });
        }
    }
    listeners
}

/// On each port, only the listener that matches the name most closely sees the request. Of two
/// that match equally, the first does.
fn ways_in(cluster: &Cluster, listeners: &[Listener], route: &Json, name: &str) -> Vec<Way> {
    let mut matching: Vec<_> = listeners.iter().filter(|listener| matches(listener.hostname, name)).collect();
    matching.sort_by_key(|it| (it.port.as_u64(), it.hostname != name, Reverse(it.hostname.len())));
    matching.dedup_by_key(|listener| listener.port);

    let mut ways = Vec::new();
    for listener in matching.into_iter().filter(|listener| attaches(cluster, route, listener)) {
        let protocol = &listener.spec["protocol"];
        if protocol == "HTTPS" && !has_certificate(cluster, listener, name) {
            continue;
        }
        let takes_any_name = protocol == "HTTPS" && listener.hostname.is_empty();
        let is_at_edge = listener.gateway["spec"]["gatewayClassName"] == EDGE_CLASS;
        let is_on_a_set = listener.parent["kind"] == "ListenerSet";
        let is_secure = protocol != "HTTP" || is_at_edge;
        ways.push(Way {
            gateway: id(listener.gateway),
            is_at_edge,
            is_on_a_set,
            is_secure,
            takes_any_name,
            listener: text(&listener.spec["name"]).to_owned(),
            policies: policies(cluster, listener, route),
        });
    }
    ways
}

/// Those for the route, for its listener, for that listener's parent, and for the Gateway.
fn policies(cluster: &Cluster, listener: &Listener, route: &Json) -> BTreeSet<String> {
    let applies = |policy: &&Json| {
        items(&policy["spec"]["targetRefs"]).iter().any(|target| match target.get("sectionName") {
            Some(section) => refers_to(target, policy, listener.parent) && *section == listener.spec["name"],
            None => [route, listener.parent, listener.gateway]
                .iter()
                .any(|object| refers_to(target, policy, object)),
        })
    };
    cluster.all("SecurityPolicy").filter(applies).map(id).collect()
}

fn attaches(cluster: &Cluster, route: &Json, listener: &Listener) -> bool {
    let names_listener = |reference: &Json| {
        refers_to(reference, route, listener.parent)
            && reference.get("sectionName").is_none_or(|section| *section == listener.spec["name"])
            && reference.get("port").is_none_or(|port| port == listener.port)
    };
    let allowed = &listener.spec["allowedRoutes"];
    let kinds = items(&allowed["kinds"]);
    items(&route["spec"]["parentRefs"]).iter().any(names_listener)
        && (route["kind"] == "TLSRoute") == (listener.spec["protocol"] == "TLS")
        && (kinds.is_empty() || kinds.iter().any(|kind| kind["kind"] == route["kind"]))
        && admits(cluster, &allowed["namespaces"], listener.parent, route)
}

fn refers_to(reference: &Json, from: &Json, parent: &Json) -> bool {
    reference["name"] == name_of(parent)
        && reference["namespace"].as_str().unwrap_or(namespace_of(from)) == namespace_of(parent)
        && parent["kind"] == reference["kind"].as_str().unwrap_or("Gateway")
}

/// Whether the `namespaces` rule of `parent` lets `object` attach.
fn admits(cluster: &Cluster, rule: &Json, parent: &Json, object: &Json) -> bool {
    let label = |key: &str| cluster.label(namespace_of(object), key);
    let selector = &rule["selector"];
    match rule["from"].as_str().unwrap_or("Same") {
        "All" => true,
        "Same" => namespace_of(object) == namespace_of(parent),
        "Selector" => {
            let mut labels = selector["matchLabels"].as_object().into_iter().flatten();
            let holds = |expression: &Json| {
                assert_eq!(expression["operator"], "In", "the model knows no other operator");
                items(&expression["values"]).iter().any(|value| value == label(text(&expression["key"])))
            };
            labels.all(|(key, value)| value == label(key))
                && items(&selector["matchExpressions"]).iter().all(holds)
        }
        _ => false,
    }
}

/// Whether the listener's Secret exists, may be used, and holds a certificate for the name.
fn has_certificate(cluster: &Cluster, listener: &Listener, name: &str) -> bool {
    let reference = &listener.spec["tls"]["certificateRefs"][0];
    let namespace = reference["namespace"].as_str().unwrap_or(namespace_of(listener.parent));
    let secret = format!("Secret {namespace}/{}", text(&reference["name"]));

    let grants_it = |grant: &Json| {
        let (from, to) = (&grant["spec"]["from"][0], &grant["spec"]["to"][0]);
        namespace_of(grant) == namespace
            && from["kind"] == listener.parent["kind"]
            && from["namespace"] == namespace_of(listener.parent)
            && to["name"] == reference["name"]
    };
    if namespace != namespace_of(listener.parent) && !cluster.all("ReferenceGrant").any(grants_it) {
        return false;
    }
    let is_in =
        |names: Option<&Vec<String>>| names.into_iter().flatten().any(|certified| covers(certified, name));
    if reference["name"] != OPERATORS_SECRET {
        return is_in(cluster.certified_names.get(&secret));
    }
    cluster.objects.contains_key(&secret)
        && (is_in(Some(&operators_names(listener.gateway)))
            || is_in(cluster.former_names.get(&id(listener.gateway))))
}

/// The operator's Secret is taken to hold each domain of a Gateway that uses it, and its wildcard.
pub fn operators_names(gateway: &Json) -> Vec<String> {
    let uses_it = |listener: &&Json| listener["tls"]["certificateRefs"][0]["name"] == OPERATORS_SECRET;
    let hostnames =
        items(&gateway["spec"]["listeners"]).iter().filter(uses_it).map(|it| text(&it["hostname"]));
    hostnames.flat_map(|name| [name, name.trim_start_matches("*.")]).map(str::to_owned).collect()
}

/// A wildcard of Gateway API spans any number of labels, and no hostname at all matches every name.
pub fn matches(hostname: &str, name: &str) -> bool {
    match hostname.strip_prefix('*') {
        Some(suffix) => name.ends_with(suffix),
        None => hostname.is_empty() || hostname == name,
    }
}

/// A wildcard of a certificate spans one label.
fn covers(certified: &str, name: &str) -> bool {
    match certified.strip_prefix("*.") {
        Some(domain) => name.split_once('.').is_some_and(|(_, rest)| rest == domain),
        None => certified == name,
    }
}
