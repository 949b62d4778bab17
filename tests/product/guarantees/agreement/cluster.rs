//! A small random cluster with few names, so that its objects often get in each other's way.

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tenantgate::Job;

use crate::source;
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};

pub const NAMES: [&str; 4] = ["example.org", "a.example.org", "b.example.org", "x.a.example.org"];
const WILDCARDS: [&str; 2] = ["*.example.org", "*.a.example.org"];
const LISTENERS: [&str; 4] = ["http", "https", "second", "raw"];

/// Beside the hand-written Gateways, the registry derives `net/own`, which `app` inherits.
/// Isolation is off, since it would refuse the hand-written objects for other names.
const VALUES: &str = "\
gateway: {className: envoy}
publishing: {ingressName: net}
tenantgate:
  gatewayName: own
  isolation: false
  tenantNamespaces: []
  challengeNamespaces: []
  issuerRef: {name: acme}
  tenants:
    net: {host: example.org, gateway: true}
    app: {host: a.example.org, parent: net}
";

/// With it, whatever is not in the input does not exist.
const SNAPSHOT: &str = "\
apiVersion: tenantgate/v1alpha1
kind: Snapshot
metadata: {name: cluster}
spec: {listed: [Service, Secret, Issuer, ClusterIssuer, ReferenceGrant]}
";

/// Each part is written from a seed of its own, so a change can replace some and keep the others.
#[derive(Clone)]
pub struct Cluster([u64; 16]);

impl Cluster {
    pub fn random(random: &mut Rng) -> Self {
        Self(std::array::from_fn(|_| random.u64(..)))
    }

    pub fn changed(&self, random: &mut Rng) -> Self {
        let mut changed = self.clone();
        for _ in 0..random.usize(1..4) {
            changed.0[random.usize(..self.0.len())] = random.u64(..);
        }
        changed
    }

    pub fn manifests(&self) -> String {
        let part = |(index, &seed): (usize, &u64)| {
            let mut writer = Writer(Rng::with_seed(seed));
            match index {
                0 => String::new(),
                1 => writer.gateway("public"),
                2 => writer.gateway("internal"),
                3 => writer.listener_set(),
                4 => writer.certificate("one"),
                5 => writer.certificate("two"),
                6 => writer.issuer(),
                7 => writer.backends(),
                _ => writer.route(index),
            }
        };
        self.0.iter().enumerate().map(part).collect()
    }

    pub fn job(&self) -> Job {
        let solver = if self.0[0].is_multiple_of(2) { "http01" } else { "dns01" };
        Job::new()
            .input(source("input.yaml", &self.manifests()))
            .values(source("values.yaml", VALUES))
            .set(format!("publishing.certificates.solver={solver}"))
            .state(source("snapshot.yaml", SNAPSHOT))
    }
}

struct Writer(Rng);

impl Writer {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())].clone()
    }

    /// `usual`, and now and then `slip`.
    fn mostly<T>(&mut self, usual: T, slip: T) -> T {
        if self.0.u8(..8) == 0 { slip } else { usual }
    }

    fn hostname(&mut self) -> &'static str {
        if self.0.u8(..3) == 0 { self.pick(&WILDCARDS) } else { self.pick(&NAMES) }
    }

    fn listeners(&mut self) -> Json {
        let mut listener = |name: &str| {
            let (protocol, port) = match name {
                "http" => ("HTTP", 80),
                "https" => ("HTTPS", 443),
                "second" => self.pick(&[("HTTPS", 443), ("HTTPS", 8443), ("TLS", 443), ("HTTP", 8080)]),
                _ => self.pick(&[("TCP", 5432), ("TCP", 5432), ("UDP", 5432), ("TCP", 1883), ("TCP", 8443)]),
            };
            let from = self.mostly("All", "Same");
            let mut listener = json!({ "name": name, "port": port, "protocol": protocol, "allowedRoutes": { "namespaces": { "from": from } } });
            if name == "second" || name == "https" && self.0.bool() {
                listener["hostname"] = self.hostname().into();
            }
            if protocol == "HTTPS" {
                let secret = self.pick(&["one", "two"]);
                listener["tls"] = json!({ "certificateRefs": [{ "name": self.mostly(secret, "none") }] });
            } else if protocol == "TLS" {
                listener["tls"] = json!({ "mode": "Passthrough" });
            }
            listener
        };
        LISTENERS.map(&mut listener).into()
    }

    fn gateway(&mut self, name: &str) -> String {
        let (class, sets) = (self.mostly("envoy", "istio"), self.mostly("All", "None"));
        let spec = json!({ "gatewayClassName": class, "allowedListeners": { "namespaces": { "from": sets } }, "listeners": self.listeners() });
        object(GATEWAY_API, "Gateway", &format!("net/{name}"), &format!("spec: {spec}"))
    }

    fn listener_set(&mut self) -> String {
        let spec = json!({ "parentRef": { "name": "public" }, "listeners": [self.listeners()[2]] });
        object(GATEWAY_API, "ListenerSet", "net/set", &format!("spec: {spec}"))
    }

    fn certificate(&mut self, name: &str) -> String {
        let all = ["example.org"].into_iter().chain(WILDCARDS);
        let names = Vec::from_iter(all.filter(|_| self.0.u8(..6) > 0).chain(["other.example"]));
        let issuer = json!({ "kind": "ClusterIssuer", "name": self.mostly("acme", "none") });
        let spec = json!({ "secretName": self.mostly(name, "one"), "dnsNames": names, "issuerRef": issuer });
        object(CERT_MANAGER, "Certificate", &format!("net/{name}"), &format!("spec: {spec}"))
    }

    fn issuer(&mut self) -> String {
        let solver = self.mostly("dns01: {rfc2136: {}}", "http01: {gatewayHTTPRoute: {}}");
        object(
            CERT_MANAGER,
            "ClusterIssuer",
            "acme",
            &format!("spec: {{acme: {{server: ca.example, solvers: [{{{solver}}}]}}}}"),
        )
    }

    fn backends(&mut self) -> String {
        let mut service = |namespace: &str| {
            let port = self.mostly(80, 81);
            let spec = format!("spec: {{ports: [{{port: {port}}}, {{port: 80, protocol: UDP}}]}}");
            object("v1", "Service", &format!("{namespace}/web"), &spec)
        };
        service("net") + &service("app")
    }

    fn route(&mut self, index: usize) -> String {
        let kind = self.pick(&[
            "HTTPRoute",
            "HTTPRoute",
            "HTTPRoute",
            "GRPCRoute",
            "TLSRoute",
            "TCPRoute",
            "UDPRoute",
        ]);
        let has_hostnames = !["TCPRoute", "UDPRoute"].contains(&kind);
        let mut parent = || {
            let name = self.pick(&["public", "public", "internal", "own", "set"]);
            let kind = if name == "set" { "ListenerSet" } else { "Gateway" };
            let mut parent = json!({ "kind": kind, "namespace": "net", "name": name });
            match self.0.u8(..5) {
                0 => parent["sectionName"] = self.pick(&LISTENERS).into(),
                1 | 2 if has_hostnames => parent["port"] = 443.into(),
                _ => {}
            }
            parent
        };
        let mut parents = vec![parent(), parent()];
        parents.dedup();
        let backend = self.mostly(
            json!({ "name": "web", "port": 80 }),
            json!({ "name": "web", "namespace": "store", "port": 80 }),
        );
        let mut rule = json!({ "backendRefs": [backend] });
        if kind == "HTTPRoute" {
            let redirect = json!({ "filters": [{ "type": "RequestRedirect", "requestRedirect": { "scheme": "https" } }] });
            rule = self.mostly(rule, redirect);
            rule["matches"] = json!([{ "path": { "value": self.pick(&["/", "/api"]) } }]);
        }
        let mut spec = json!({ "parentRefs": parents, "rules": [rule] });
        if has_hostnames && self.0.u8(..6) > 0 {
            spec["hostnames"] = json!([self.hostname()]);
        }
        // A route keeps its namespace and its name through a change, unless it gets another kind.
        let namespace = if index.is_multiple_of(3) { "app" } else { "net" };
        object(GATEWAY_API, kind, &format!("{namespace}/r{index}"), &format!("spec: {spec}"))
    }
}
