//! What the values say about the platform as a whole, as far as its Gateways tell.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value as Json, json};

use super::choices::Choices;
use super::domains::Names;
use super::gateway_entry::gateway_entry;
use crate::cluster::{Cluster, Object};
use crate::kubernetes::{Hostname, Kind, ParentId, Protocol, syntax};
use crate::platform::Ports;
use crate::policy::shim;
use crate::text::Str;

/// It stands in where nothing tells the platform's domain. The name is reserved, so nobody can own it.
pub const UNKNOWN_DOMAIN: &str = "example.invalid";

pub struct Layout<'a> {
    pub choices: &'a Choices,
    /// The Gateway that a new tenant would inherit.
    pub main: &'a Object,
    pub default_class: &'a str,
    /// None if no hostname was found.
    pub host: Option<Hostname>,
    /// The ClusterIssuer that the main Gateway's certificates come from now.
    pub present_issuer: Option<Str>,
    /// The classes whose listeners are not on 80 and 443.
    pub ports: BTreeMap<&'a str, Ports>,
    /// The entries of the registry, by namespace.
    pub entries: Map<String, Json>,
    pub gateway_count: usize,
}

impl<'a> Layout<'a> {
    /// `gateways` are sorted by namespace. None if there are none.
    pub fn infer(cluster: &Cluster, gateways: &[&'a Object], choices: &'a Choices) -> Option<Self> {
        let main = gateways.iter().copied().min_by_key(|gateway| Reverse(MainRank::of(cluster, gateway)))?;
        let of_publisher = Names::used_in(cluster, &main.namespace).common_parents();
        let of_routes = || Names::routed_through(cluster, main).common_parents().into_iter().next();
        let mut layout = Self {
            choices,
            main,
            default_class: choices.class.as_deref().unwrap_or(class_of(main)),
            host: choices.host.as_ref().or(of_publisher.first()).cloned().or_else(of_routes),
            present_issuer: present_issuer(cluster, main),
            ports: unusual_ports(gateways),
            entries: Map::new(),
            gateway_count: gateways.len(),
        };
        for in_namespace in gateways.chunk_by(|a, b| a.namespace == b.namespace) {
            let namespace = &in_namespace.first()?.namespace;
            let domains = match *namespace == main.namespace {
                true => layout.domains_of_publisher(&of_publisher),
                false => Names::used_in(cluster, namespace).outermost(),
            };
            // Once the namespace is registered, the allowlist also holds for a Gateway that is left out.
            let all_there = cluster.inventory.in_namespace(Kind::Gateway, namespace);
            layout.entries.insert(namespace.to_string(), layout.entry(in_namespace, &domains, all_there));
        }
        Some(layout)
    }

    /// A platform that has this Gateway and nothing else.
    pub fn of_one(gateway: &'a Object, choices: &'a Choices) -> Self {
        let used = Names::written_in(gateway).common_parents();
        let mut layout = Self {
            choices,
            main: gateway,
            default_class: choices.class.as_deref().unwrap_or(class_of(gateway)),
            host: choices.host.as_ref().or(used.first()).cloned(),
            present_issuer: None,
            ports: unusual_ports(&[gateway]),
            entries: Map::new(),
            gateway_count: 1,
        };
        let entry = layout.entry(&[gateway], &layout.domains_of_publisher(&used), &[gateway]);
        layout.entries.insert(gateway.namespace.to_string(), entry);
        layout
    }

    /// The platform's domain, and then each of `used` that lies outside it.
    fn domains_of_publisher(&self, used: &[Hostname]) -> Vec<Hostname> {
        let Some(host) = &self.host else { return Vec::new() };
        std::iter::once(host).chain(used.iter().filter(|domain| !domain.is_within(host))).cloned().collect()
    }

    /// The entry for the namespace of `gateways`. It allows the class of each Gateway of `all_there`.
    fn entry(&self, gateways: &[&Object], domains: &[Hostname], all_there: &[&Object]) -> Json {
        let mut entry = json!({});
        if let Some((host, further)) = domains.split_first() {
            entry["host"] = json!(host);
            if !further.is_empty() {
                entry["extraHosts"] = json!(further);
            }
        }
        let mut classes = BTreeSet::from_iter(all_there.iter().map(|gateway| class_of(gateway)));
        classes.retain(|class| *class != self.default_class && syntax::is_name(class));
        if !classes.is_empty() {
            entry["selectableClasses"] = json!(classes);
        }
        for gateway in gateways {
            let ports = self.ports.get(class_of(gateway)).copied().unwrap_or(Ports::STANDARD);
            entry["gateways"][gateway.name.as_str()] = gateway_entry(gateway, self.default_class, ports);
        }
        entry
    }
}

fn class_of(gateway: &Object) -> &str {
    gateway.body.class().and_then(|(_, class)| class.as_str()).unwrap_or_default()
}

/// How likely a Gateway is the one for ordinary, public sites. The fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MainRank {
    serves_web: bool,
    is_not_named_internal: bool,
    is_named_public: bool,
    routes: usize,
}

impl MainRank {
    fn of(cluster: &Cluster, gateway: &Object) -> Self {
        let words = || gateway.name.split(['-', '.']).chain(class_of(gateway).split(['-', '.']));
        let is_named = |hints: [&str; 2]| words().any(|word| hints.contains(&word));
        let is_for_web = |protocol| matches!(protocol, Protocol::Http | Protocol::Https);
        Self {
            serves_web: gateway.listeners().iter().any(|listener| is_for_web(listener.protocol)),
            is_not_named_internal: !is_named(["internal", "private"]),
            is_named_public: is_named(["external", "public"]),
            routes: cluster.routes_of(ParentId::gateway(&gateway.namespace, &gateway.name)).len(),
        }
    }
}

/// A class has another port than the standard one if all its listeners of that protocol agree on it.
fn unusual_ports<'a>(gateways: &[&'a Object]) -> BTreeMap<&'a str, Ports> {
    let mut listeners: BTreeMap<&str, Vec<_>> = BTreeMap::new();
    for gateway in gateways {
        listeners.entry(class_of(gateway)).or_default().extend(gateway.listeners());
    }
    let mut by_class = BTreeMap::new();
    for (class, listeners) in listeners {
        let port_for = |protocol| {
            let of_protocol = listeners.iter().filter(|listener| listener.protocol == protocol);
            let used = BTreeSet::from_iter(of_protocol.map(|listener| listener.port));
            used.first().copied().filter(|_| used.len() == 1).unwrap_or(Ports::STANDARD.default_for(protocol))
        };
        let ports = Ports { http: port_for(Protocol::Http), https: port_for(Protocol::Https) };
        if ports != Ports::STANDARD && ports.http != ports.https {
            by_class.insert(class, ports);
        }
    }
    by_class
}

fn present_issuer(cluster: &Cluster, gateway: &Object) -> Option<Str> {
    let certificates =
        gateway.listener_secrets().flat_map(|(holder, secret)| cluster.writers_of(holder, secret));
    let issuers = certificates.filter_map(|certificate| Some(&*certificate.body.certificate()?.issuer));
    let cluster_wide = issuers.filter(|issuer| issuer.kind.text() == Some(Kind::ClusterIssuer.name()));
    let named = gateway
        .annotation(shim::CLUSTER_ISSUER)
        .into_iter()
        .chain(cluster_wide.flat_map(|one| one.name.get()));
    named.map(|name| name.value).find(|name| syntax::is_name(name))
}
