//! Random valid Gateways as people write them by hand, with routes and Namespaces around them.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use super::build::GATEWAY_API;

pub const NAMESPACES: [&str; 5] = ["network", "kube-system", "tenant-a", "cozy-b", "shop"];
const GATEWAYS: [&str; 5] = ["external", "internal", "cozystack", "web.v2", "on"];
const HOSTNAMES: [&str; 8] = [
    "example.org",
    "*.example.org",
    "shop.example.org",
    "*.shop.example.org",
    "a.b.example.org",
    "brand.example",
    "*.co.uk",
    "localhost",
];
const LISTENERS: [&str; 8] = ["http", "https", "https-apex", "web", "443", "no", "a.b", "tls-api"];
/// Texts that YAML would read as something else, unless they are quoted.
const TEXTS: [&str; 8] = ["plain", "true", "010", "a, b: c", "two\nlines\n", "", "{{ .Values }}", "*.x # y"];

pub fn random_cluster(seed: u64) -> Vec<Json> {
    let mut writer = Writer(Rng::with_seed(seed));
    let mut all = Vec::new();
    for name in NAMESPACES {
        let labels = json!({ "tier": writer.pick(&["public", "private"]) });
        all.push(json!({ "apiVersion": "v1", "kind": "Namespace", "metadata": { "name": name, "labels": labels } }));
    }
    let mut ids =
        Vec::from_iter((0..writer.0.usize(1..5)).map(|_| (writer.pick(&NAMESPACES), writer.pick(&GATEWAYS))));
    ids.sort();
    ids.dedup();
    all.extend(ids.iter().map(|&id| writer.gateway(id)));
    for index in 0..10 {
        let parent = writer.pick(&ids);
        all.push(writer.route(index, parent));
    }
    all.into_iter().map(without_nulls).collect()
}

fn without_nulls(mut value: Json) -> Json {
    match &mut value {
        Json::Object(map) => {
            map.retain(|_, inner| !inner.is_null());
            map.values_mut().for_each(|inner| *inner = without_nulls(inner.take()));
        }
        Json::Array(items) => items.iter_mut().for_each(|inner| *inner = without_nulls(inner.take())),
        _ => {}
    }
    value
}

struct Writer(Rng);

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    /// `value`, or null for a field that is left out.
    fn maybe(&mut self, value: impl Into<Json>) -> Json {
        if self.0.bool() { value.into() } else { Json::Null }
    }

    fn maybe_one_of(&mut self, choices: &[impl Clone + Into<Json>]) -> Json {
        let value = self.pick(choices);
        self.maybe(value)
    }

    fn gateway(&mut self, (namespace, name): (&str, &str)) -> Json {
        let annotations = json!({
            "external-dns.alpha.kubernetes.io/target": self.maybe_one_of(&TEXTS),
            "cert-manager.io/cluster-issuer": self.maybe("letsencrypt"),
            "cert-manager.io/alt-names": self.maybe("alt.example,shop.example.org"),
        });
        let addresses = json!([{ "type": self.maybe("IPAddress"), "value": "2001:db8::1" }, { "type": "Hostname", "value": "lb.example" }]);
        let infrastructure = json!({ "annotations": { "service.beta.kubernetes.io/lb": self.pick(&TEXTS) }, "labels": { "size": "1" } });
        json!({
            "apiVersion": GATEWAY_API,
            "kind": "Gateway",
            "metadata": {
                "name": name,
                "namespace": namespace,
                "labels": self.maybe(json!({ "exposure": "no" })),
                "annotations": self.maybe(annotations),
            },
            "spec": {
                "gatewayClassName": self.pick(&["envoy", "cilium", "gke-l7-rilb"]),
                "addresses": self.maybe(addresses),
                "infrastructure": self.maybe(infrastructure),
                "allowedListeners": self.maybe(json!({ "namespaces": { "from": "All" } })),
                "listeners": self.listeners(namespace),
            },
        })
    }

    /// No two of them conflict.
    fn listeners(&mut self, namespace: &str) -> Vec<Json> {
        let mut ports = [80, 443, 8000, 8443, 22];
        if self.0.bool() {
            self.0.shuffle(&mut ports);
        }
        let places = [
            ("HTTP", ports[0]),
            ("HTTPS", ports[1]),
            ("HTTPS", ports[1]),
            ("TLS", ports[1]),
            ("HTTP", ports[2]),
            ("HTTPS", ports[3]),
            ("TCP", ports[4]),
            ("UDP", ports[1]),
            ("example.org/QUIC", 9000),
        ];
        let (mut names, mut taken, mut listeners) = (LISTENERS, HashSet::new(), Vec::new());
        self.0.shuffle(&mut names);
        for name in &names[..self.0.usize(1..7)] {
            let (protocol, port) = self.pick(&places);
            let has_hostnames = ["HTTP", "HTTPS", "TLS"].contains(&protocol);
            let hostname = if has_hostnames { self.maybe_one_of(&HOSTNAMES) } else { Json::Null };
            if taken.insert((port, protocol == "UDP", hostname.to_string())) {
                let (tls, allowed) = (self.tls(protocol, namespace), self.allowed_routes(protocol));
                listeners.push(json!({
                    "name": name, "port": port, "protocol": protocol, "hostname": hostname,
                    "tls": tls, "allowedRoutes": self.maybe(allowed),
                }));
            }
        }
        listeners
    }

    fn tls(&mut self, protocol: &str, namespace: &str) -> Json {
        let options = json!({ "example.org/option": self.pick(&TEXTS) });
        let mut reference = |name: &str| {
            let namespace = self.maybe_one_of(&[namespace, "certificates"]);
            json!({ "name": name, "kind": self.maybe("Secret"), "group": self.maybe(""), "namespace": namespace })
        };
        let of_another_kind = json!({ "name": "vault", "kind": "Key", "group": "example.org" });
        let references = [
            json!([reference("external-https-tls")]),
            json!([reference("rsa"), reference("ecdsa")]),
            json!([of_another_kind]),
        ];
        let references = self.pick(&references);
        match (protocol, self.0.u8(..5)) {
            ("TLS", 0..3) => json!({ "mode": "Passthrough" }),
            ("HTTPS", 0) => Json::Null,
            ("HTTPS" | "TLS", 3) => json!({ "mode": self.maybe("Terminate"), "options": options }),
            ("HTTPS" | "TLS", _) => {
                json!({ "mode": self.maybe("Terminate"), "certificateRefs": references, "options": self.maybe(options) })
            }
            _ => Json::Null,
        }
    }

    fn allowed_routes(&mut self, protocol: &str) -> Json {
        let by_name = json!({ "key": "kubernetes.io/metadata.name", "operator": self.pick(&["In", "NotIn"]), "values": ["shop", "tenant-a"] });
        let selectors = [
            json!({ "matchLabels": { "tier": "public" } }),
            json!({ "matchExpressions": [by_name, { "key": "tier", "operator": "Exists" }] }),
            json!({}),
        ];
        let namespaces = [
            json!({ "from": "All" }),
            json!({ "from": "All" }),
            json!({ "from": self.maybe("Same") }),
            json!({ "from": "Selector", "selector": self.pick(&selectors) }),
        ];
        let kind = match protocol {
            "HTTP" | "HTTPS" => self.pick(&["HTTPRoute", "GRPCRoute"]),
            "TLS" => self.pick(&["TLSRoute", "TCPRoute"]),
            "UDP" => "UDPRoute",
            _ => "TCPRoute",
        };
        let kinds = json!([{ "kind": kind, "group": self.maybe("gateway.networking.k8s.io") }]);
        json!({ "namespaces": self.pick(&namespaces), "kinds": self.maybe(kinds) })
    }

    fn route(&mut self, index: usize, (namespace, name): (&str, &str)) -> Json {
        let mut parent = json!({ "name": name, "namespace": namespace });
        match self.0.u8(..6) {
            0 => parent["sectionName"] = self.pick(&LISTENERS).into(),
            1 => parent["port"] = self.pick(&[80, 443]).into(),
            _ => {}
        }
        let (hostnames, elsewhere) = (json!([self.pick(&HOSTNAMES)]), self.pick(&NAMESPACES));
        json!({
            "apiVersion": GATEWAY_API,
            "kind": self.pick(&["HTTPRoute", "HTTPRoute", "GRPCRoute", "TLSRoute"]),
            "metadata": { "name": format!("route-{index}"), "namespace": self.pick(&[namespace, elsewhere]) },
            "spec": { "parentRefs": [parent], "hostnames": self.maybe(hostnames) },
        })
    }
}
