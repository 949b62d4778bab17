//! What the values say about the platform as a whole, as far as its Gateways tell.

use crate::cluster::ingress::sounds_private;
use crate::kubernetes::Selector;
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

/// The namespace of the platform itself, where no Gateway shows which that is.
const NEW_NAMESPACE: &str = "gateway-system";
const NEW_GATEWAY: &str = "web";

pub struct Layout<'a> {
    pub choices: &'a Choices,
    /// The name of the Gateway that a new tenant would inherit.
    pub gateway_name: &'a str,
    /// The platform's own namespace.
    pub publisher: &'a str,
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
    /// Whether the entries ask for a Gateway that does not exist yet.
    pub adds_gateway: bool,
}

impl<'a> Layout<'a> {
    /// `gateways` and `ingresses` are sorted by namespace. None if nothing tells the class of the Gateways.
    pub fn infer(
        cluster: &Cluster<'a>,
        gateways: &[&'a Object],
        ingresses: &[&Object],
        choices: &'a Choices,
    ) -> Option<Self> {
        let main = gateways.iter().copied().min_by_key(|gateway| Reverse(MainRank::of(cluster, gateway)));
        // The platform's namespace may publish every tenant's names, so an ordinary team must not become that.
        let is_alone =
            |main: &Object| gateways.iter().chain(ingresses).all(|other| other.namespace == main.namespace);
        let shared = main.filter(|main| admits_other_namespaces(main) || is_alone(main));
        let (publisher, all_names) =
            (shared.map_or(NEW_NAMESPACE, |main| &main.namespace), Names::anywhere(cluster));
        let of_publisher = all_names.most_used_first(Names::used_in(cluster, publisher).common_parents());
        let only_class = || match cluster.inventory.of_kind(Kind::GatewayClass) {
            [only] => Some(only.name.as_str()),
            _ => None,
        };
        let mut layout = Self {
            choices,
            gateway_name: main.map_or(NEW_GATEWAY, |main| &main.name),
            publisher,
            default_class: choices.class.as_deref().or(main.map(class_of)).or_else(only_class)?,
            host: choices
                .host
                .as_ref()
                .or(of_publisher.first())
                .cloned()
                .or_else(|| all_names.common_parents().into_iter().next()),
            present_issuer: main.and_then(|main| present_issuer(cluster, main)),
            ports: unusual_ports(gateways),
            entries: Map::new(),
            gateway_count: gateways.len(),
            adds_gateway: false,
        };
        let domains_of = |layout: &Self, namespace: &str| match namespace == publisher {
            true => layout.domains_of_publisher(&of_publisher),
            false => Names::used_in(cluster, namespace).outermost(),
        };
        for in_namespace in gateways.chunk_by(|a, b| a.namespace == b.namespace) {
            let namespace = &in_namespace.first()?.namespace;
            // Once the namespace is registered, the allowlist also holds for a Gateway that is left out.
            let all_there = cluster.inventory.in_namespace(Kind::Gateway, namespace);
            let entry = layout.entry(in_namespace, &domains_of(&layout, namespace), all_there);
            layout.entries.insert(namespace.to_string(), entry);
        }
        let mut last_users: BTreeMap<Hostname, &str> = BTreeMap::new();
        for in_namespace in ingresses.chunk_by(|a, b| a.namespace == b.namespace) {
            let namespace = in_namespace.first()?.namespace.as_str();
            if !layout.entries.contains_key(publisher) {
                let mut entry = layout.entry(&[], &domains_of(&layout, publisher), &[]);
                (entry["gateway"], layout.adds_gateway) = (true.into(), true);
                layout.entries.insert(publisher.into(), entry);
            }
            let domains = domains_of(&layout, namespace);
            if !layout.entries.contains_key(namespace) && !domains.is_empty() {
                let mut entry =
                    layout.entry(&[], &domains, cluster.inventory.in_namespace(Kind::Gateway, namespace));
                // Only a parent and its child may have the same domain.
                let sharing = domains.iter().find_map(|domain| last_users.get(domain));
                entry["parent"] = sharing.copied().unwrap_or(publisher).into();
                for domain in domains {
                    last_users.insert(domain, namespace);
                }
                layout.entries.insert(namespace.into(), entry);
            }
        }
        Some(layout)
    }

    /// A platform that has this Gateway and nothing else.
    pub fn of_one(gateway: &'a Object, choices: &'a Choices) -> Self {
        let used = Names::written_in(gateway).common_parents();
        let mut layout = Self {
            choices,
            gateway_name: &gateway.name,
            publisher: &gateway.namespace,
            default_class: choices.class.as_deref().unwrap_or(class_of(gateway)),
            host: choices.host.as_ref().or(used.first()).cloned(),
            present_issuer: None,
            ports: unusual_ports(&[gateway]),
            entries: Map::new(),
            gateway_count: 1,
            adds_gateway: false,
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

fn admits_other_namespaces(gateway: &Object) -> bool {
    let is_open = |selector: &Selector| {
        selector.listed_names().is_none_or(|listed| listed.iter().any(|one| *one != gateway.namespace))
    };
    gateway.listeners().iter().any(|listener| is_open(&listener.namespaces))
        || gateway.set_namespaces().is_some_and(|selector| is_open(&selector))
}

/// How likely a Gateway is the one for ordinary, public sites. The fields count in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MainRank {
    serves_web: bool,
    is_not_named_internal: bool,
    is_shared: bool,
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
            is_shared: admits_other_namespaces(gateway),
            is_not_named_internal: !sounds_private(&gateway.name) && !sounds_private(class_of(gateway)),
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
