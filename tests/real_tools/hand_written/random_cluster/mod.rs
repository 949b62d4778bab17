//! Small hand-written clusters, made from a seed. Each has its own namespaces and its own domain, so that
//! one API server and one proxy can hold them all.
//!
//! Every choice has a usual outcome and some rare ones. Half of the seeds make no rare choice that is a fault.

mod further;

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::authority::Authority;
use crate::requests::Answer;
use crate::requests::routes::rules_to;
use crate::stack::{CLASS, CaIssuer};
use crate::support::build::{CERT_MANAGER, GATEWAY_API, object};

pub struct RandomCluster {
    /// The Gateway's namespace. The other one is this with `-apps`.
    pub namespace: String,
    /// What the Gateway and the routes refer to.
    pub supplies: String,
    pub routing: String,
    /// The Certificates that cert-manager must issue, as `Certificate namespace/name`.
    pub issuable: Vec<String>,
    pub sites: Vec<Site>,
    /// The hostnames of the HTTPS listeners.
    pub listener_names: Vec<String>,
}

/// What the author of a route expects to work.
#[derive(Clone, Debug)]
pub struct Site {
    /// None for a TCPRoute.
    pub hostname: Option<String>,
    pub port: u16,
    pub path: &'static str,
    pub expected: Answer,
    /// The TCPRoute or the policy that it depends on. A finding about those lists no hostname.
    pub depends_on: Option<String>,
}

impl Site {
    pub fn new(route: &str, hostname: &str, path: &'static str) -> Self {
        Self {
            hostname: Some(hostname.into()),
            port: 443,
            path,
            expected: Answer::route(route),
            depends_on: None,
        }
    }
}

struct Builder<'a> {
    cluster: RandomCluster,
    rng: Rng,
    has_faults: bool,
    authority: &'a Authority,
    domain: String,
    apps: String,
    uses_shim: bool,
}

impl RandomCluster {
    /// Only Envoy Gateway gets ListenerSets, and what is in `further.rs`.
    pub fn new(seed: u16, authority: &Authority, is_for_envoy_gateway: bool) -> Self {
        let (namespace, mut rng) = (format!("c{seed}"), Rng::with_seed(seed.into()));
        let cluster = Self {
            namespace: namespace.clone(),
            supplies: String::new(),
            routing: String::new(),
            issuable: Vec::new(),
            sites: Vec::new(),
            listener_names: Vec::new(),
        };
        let (has_faults, uses_shim) = (rng.bool(), rng.u8(..8) == 0);
        let (domain, apps) = (format!("{namespace}.example"), format!("{namespace}-apps"));
        let mut builder = Builder { cluster, rng, has_faults, authority, domain, apps, uses_shim };
        builder.add_services();
        let hostnames = builder.add_gateway(is_for_envoy_gateway);
        builder.add_redirect();
        builder.add_routes(hostnames);
        if is_for_envoy_gateway {
            builder.add_further_sites(seed);
        }
        builder.cluster
    }

    pub fn namespaces(&self) -> [String; 2] {
        [self.namespace.clone(), format!("{}-apps", self.namespace)]
    }
}

/// A hostname, with the ways for a route to reach its listener.
struct Served {
    hostname: String,
    parents: Vec<String>,
}

impl Builder<'_> {
    /// True once in so many times, in a cluster that has faults.
    fn slips(&mut self, once_in: u8) -> bool {
        self.has_faults && self.rng.u8(..once_in) == 0
    }

    fn pick<T>(&mut self, choices: impl Into<Vec<T>>) -> T {
        self.rng.choice(choices.into()).unwrap()
    }

    fn add_services(&mut self) {
        for namespace in self.cluster.namespaces() {
            // The API server has too few addresses to give each Service one.
            let spec = "spec: {clusterIP: None, selector: {app: echo}, ports: [{name: http, port: 80}]}";
            self.cluster.supplies += &object("v1", "Service", &format!("{namespace}/echo"), spec);
        }
    }

    fn add_gateway(&mut self, has_listener_sets: bool) -> Vec<Served> {
        let (domain, namespace) = (self.domain.clone(), self.cluster.namespace.clone());
        let gateway = |pin: &str| format!("name: front, namespace: {namespace}, {pin}");
        let pins =
            |section: &str| ["", "port: 443", &format!("sectionName: {section}")].map(gateway).to_vec();
        let from = if self.slips(12) { "Same" } else { "All" };
        let allowed = json!({ "namespaces": { "from": from } });
        let wildcard = format!("*.{domain}");
        let mut listeners = vec![
            json!({ "name": "http", "port": 80, "protocol": "HTTP", "hostname": wildcard, "allowedRoutes": allowed }),
            self.https_listener("https", &wildcard, ("Gateway", &namespace), &allowed),
        ];
        let on_wildcard = ["www", "api", "*"].map(|label| format!("{label}.{domain}"));
        let mut served = Vec::from(on_wildcard.map(|hostname| Served { hostname, parents: pins("https") }));
        if self.rng.bool() {
            listeners.push(self.https_listener("apex", &domain, ("Gateway", &namespace), &allowed));
            served.push(Served { hostname: domain.clone(), parents: pins("apex") });
        }
        let shop = format!("shop.{domain}");
        match self.rng.u8(..3) {
            0 => {
                listeners.push(self.https_listener("shop", &shop, ("Gateway", &namespace), &allowed));
                served.push(Served { hostname: shop, parents: pins("shop") });
            }
            1 if has_listener_sets && !self.uses_shim => {
                let apps = self.apps.clone();
                let listener = self.https_listener("shop", &shop, ("ListenerSet", &apps), &allowed);
                let spec = json!({ "parentRef": { "name": "front", "namespace": namespace }, "listeners": [listener] });
                self.cluster.routing +=
                    &object(GATEWAY_API, "ListenerSet", &format!("{apps}/own"), &format!("spec: {spec}"));
                served.push(Served {
                    hostname: shop,
                    parents: vec![format!("kind: ListenerSet, name: own, namespace: {apps}")],
                });
            }
            _ => {}
        }
        let mut spec = json!({ "gatewayClassName": CLASS, "listeners": listeners });
        if has_listener_sets {
            spec["allowedListeners"] = json!({ "namespaces": { "from": "All" } });
        }
        let shim = format!(
            ", annotations: {{cert-manager.io/cluster-issuer: {}, cert-manager.io/private-key-algorithm: ECDSA}}",
            CaIssuer::NAME
        );
        let id = format!("{namespace}/front{}", if self.uses_shim { &shim } else { "" });
        self.cluster.routing += &object(GATEWAY_API, "Gateway", &id, &format!("spec: {spec}"));
        served
    }

    /// `holder` is the kind and the namespace of the object that has the listener.
    fn https_listener(&mut self, name: &str, hostname: &str, holder: (&str, &str), allowed: &Json) -> Json {
        let (secret, mut namespace) = (format!("{name}-tls"), holder.1.to_owned());
        if self.uses_shim {
            self.cluster.issuable.push(format!("Certificate {namespace}/{secret}"));
        } else {
            if self.rng.u8(..4) == 0 {
                namespace = self.other_namespace(holder.1);
                self.add_grant(holder, "Secret", &namespace, &secret);
            }
            self.add_secret(&namespace, &secret, hostname);
        }
        self.cluster.listener_names.push(hostname.into());
        let tls = json!({ "certificateRefs": [{ "name": secret, "namespace": namespace }] });
        json!({ "name": name, "port": 443, "protocol": "HTTPS", "hostname": hostname, "tls": tls, "allowedRoutes": allowed })
    }

    fn add_secret(&mut self, namespace: &str, secret: &str, hostname: &str) {
        let id = format!("{namespace}/{secret}");
        if self.slips(16) {
            return;
        }
        // Nothing tells `check` what a bought certificate is for, so it also has the name that a route may slip into.
        if self.rng.u8(..3) == 0 {
            let deep = format!("eu.www.{}", self.domain);
            self.cluster.supplies += &self.authority.sign(&[hostname, &deep]).secret(&id);
            return;
        }
        let issuer = if self.slips(14) {
            self.pick([
                json!({ "name": CaIssuer::NAME }),
                json!({ "name": "no-ca", "kind": "ClusterIssuer" }),
            ])
        } else {
            self.cluster.issuable.push(format!("Certificate {id}"));
            json!({ "name": CaIssuer::NAME, "kind": "ClusterIssuer" })
        };
        let name = if self.slips(14) { format!("old.{}", self.domain) } else { hostname.into() };
        let spec = json!({ "secretName": secret, "dnsNames": [name], "issuerRef": issuer, "privateKey": { "algorithm": "ECDSA" } });
        self.cluster.supplies += &object(CERT_MANAGER, "Certificate", &id, &format!("spec: {spec}"));
    }

    fn other_namespace(&self, own: &str) -> String {
        self.cluster.namespaces().into_iter().find(|namespace| namespace != own).unwrap()
    }

    /// `from` is a kind and a namespace.
    fn add_grant(&mut self, from: (&str, &str), kind: &str, namespace: &str, name: &str) {
        let mut spec = json!({
            "from": [{ "group": "gateway.networking.k8s.io", "kind": from.0, "namespace": from.1 }],
            "to": [{ "group": "", "kind": kind, "name": name }],
        });
        if self.slips(3) {
            let wrong = self.pick([
                ("/from/0/kind", "TLSRoute"),
                ("/from/0/namespace", "default"),
                ("/to/0/name", "other"),
            ]);
            *spec.pointer_mut(wrong.0).unwrap() = wrong.1.into();
        }
        let id = format!("{namespace}/grant-{}", self.rng.u32(..));
        self.cluster.supplies +=
            &object("gateway.networking.k8s.io/v1beta1", "ReferenceGrant", &id, &format!("spec: {spec}"));
    }

    fn add_redirect(&mut self) {
        if self.rng.u8(..4) > 0 {
            let pin = if self.slips(8) { "" } else { "sectionName: http" };
            let rule = redirect(json!({ "scheme": "https" }), "PathPrefix", "/");
            let spec = format!("spec: {{parentRefs: [{{name: front, {pin}}}], rules: [{rule}]}}");
            let id = format!("{}/to-https", self.cluster.namespace);
            self.cluster.routing += &object(GATEWAY_API, "HTTPRoute", &id, &spec);
        }
    }

    fn add_routes(&mut self, mut served: Vec<Served>) {
        self.rng.shuffle(&mut served);
        served.truncate(self.rng.usize(1..=3));
        for (index, Served { hostname, parents }) in served.iter().enumerate() {
            let mut hostnames = vec![hostname.clone()];
            if self.slips(10) {
                let further = self.pick(["eu.www.", "", "shop."]);
                hostnames.push(format!("{further}{}", self.domain));
                hostnames.dedup();
            }
            let mut parent = self.pick(parents.clone());
            if self.slips(12) {
                let section = self.pick(["https", "tls"]);
                parent =
                    format!("name: front, namespace: {}, sectionName: {section}", self.cluster.namespace);
            }
            self.add_route(&format!("app-{index}"), &parent, &hostnames, "/");
            if self.rng.u8(..4) == 0 {
                let path = if self.slips(2) { "/" } else { "/blog" };
                self.add_route(&format!("blog-{index}"), &parent, &hostnames[..1], path);
            }
        }
    }

    /// For a route of this kind in this namespace.
    fn backend(&mut self, kind: &str, namespace: &str) -> Json {
        let mut backend = json!({ "name": "echo", "port": 80 });
        if self.rng.u8(..4) == 0 {
            let other = self.other_namespace(namespace);
            self.add_grant((kind, namespace), "Service", &other, "echo");
            backend["namespace"] = other.into();
        }
        if self.slips(8) {
            let (key, wrong) = self.pick([("name", json!("eccho")), ("port", json!(8080))]);
            backend[key] = wrong;
        }
        backend
    }

    fn add_route(&mut self, name: &str, parent: &str, hostnames: &[String], path: &'static str) {
        let namespace = self.pick(self.cluster.namespaces());
        let id = format!("{namespace}/{name}");
        let backend = self.backend("HTTPRoute", &namespace);
        let mut rules = rules_to(json!([backend]), &id, path).as_array().unwrap().clone();
        let moved = format!("{}/start", path.trim_end_matches('/'));
        let to_start = json!({ "path": { "type": "ReplaceFullPath", "replaceFullPath": moved } });
        if self.slips(10) {
            let to = self.pick([json!({ "scheme": "https" }), to_start]);
            rules.insert(0, redirect(to, "PathPrefix", path));
        } else if self.rng.u8(..5) == 0 {
            rules.insert(0, redirect(to_start, "Exact", path));
        }
        let spec = format!(
            "spec: {{parentRefs: [{{{parent}}}], hostnames: {}, rules: {}}}",
            json!(hostnames),
            json!(rules)
        );
        self.cluster.routing += &object(GATEWAY_API, "HTTPRoute", &id, &spec);
        self.cluster.sites.extend(hostnames.iter().map(|hostname| Site::new(&id, hostname, path)));
    }
}

fn redirect(mut to: Json, path_type: &str, path: &str) -> Json {
    to["statusCode"] = 301.into();
    json!({
        "matches": [{ "path": { "type": path_type, "value": path } }],
        "filters": [{ "type": "RequestRedirect", "requestRedirect": to }],
    })
}
