//! A random repository in which every request succeeds, and which knows where each name is given and used.

use fastrand::Rng;
use serde_json::{Value as Json, json};

use crate::support::build::{CERT_MANAGER, GATEWAY_API};

const GROUP: &str = "gateway.networking.k8s.io";
const ENVOY: &str = "gateway.envoyproxy.io/v1alpha1";

/// While the repository is written, these follow a name where it is given and where it is referred to.
const GIVEN: &str = "_GIVEN";
const USED: &str = "_USED";

#[derive(Debug)]
pub struct Mention {
    pub name: String,
    pub line: usize,
}

pub struct Repository {
    lines: Vec<String>,
    /// The names of objects, listeners and ports, and the Secrets that Certificates write.
    pub definitions: Vec<Mention>,
    pub references: Vec<Mention>,
}

impl Repository {
    pub fn random(random: &mut Rng) -> Self {
        let mut writer = Writer { random, objects: Vec::new(), names: 0 };
        writer.write_all();
        writer.random.shuffle(&mut writer.objects);
        let document = |object: &Json| format!("---\n{}", serde_yaml::to_string(object).unwrap());
        let text = String::from_iter(writer.objects.iter().map(document));
        let mentions = |mark: &str| {
            let of_line = |(index, line): (usize, &str)| {
                Some(Mention { name: line.strip_suffix(mark)?.rsplit(' ').next()?.into(), line: index + 1 })
            };
            Vec::from_iter(text.lines().enumerate().filter_map(of_line))
        };
        let lines = text.replace(GIVEN, "").replace(USED, "").lines().map(str::to_owned).collect();
        Self { lines, definitions: mentions(GIVEN), references: mentions(USED) }
    }

    /// The manifests, with `name` in place of each of these mentions.
    pub fn with(&self, mentions: &[&Mention], name: &str) -> String {
        let mut lines = self.lines.clone();
        for mention in mentions {
            lines[mention.line - 1] = lines[mention.line - 1].replace(&mention.name, name);
        }
        lines.join("\n") + "\n"
    }
}

struct Writer<'a> {
    random: &'a mut Rng,
    objects: Vec<Json>,
    names: u8,
}

/// Where routes attach: a parentRef without a section, and the name of a listener there.
struct Place {
    parent: Json,
    listener: String,
}

impl Writer<'_> {
    /// A new name, as it is given and as it is used. No two names are one edit apart.
    fn name(&mut self, stem: &str) -> (String, String) {
        let [first, second] = [self.names / 16, self.names % 16].map(|n| char::from(b'a' + n));
        self.names += 1;
        let name = format!("{stem}-{first}{first}{second}{second}xyz");
        (format!("{name}{GIVEN}"), format!("{name}{USED}"))
    }

    /// Returns the name to refer to it by.
    fn add(&mut self, api_version: &str, kind: &str, namespace: &str, spec: Json) -> String {
        let (given, used) = self.name(&kind.to_lowercase());
        let mut object = json!({ "apiVersion": api_version, "kind": kind, "metadata": { "name": given } });
        if !namespace.is_empty() {
            object["metadata"]["namespace"] = namespace.into();
        }
        if !spec.is_null() {
            object["spec"] = spec;
        }
        self.objects.push(object);
        used
    }

    fn write_all(&mut self) {
        let class =
            self.add(GATEWAY_API, "GatewayClass", "", json!({ "controllerName": "example.org/gateways" }));
        let gateway = self.add(GATEWAY_API, "Gateway", "network", Json::Null);
        let (index, parent) =
            (self.objects.len() - 1, json!({ "name": gateway, "namespace": format!("network{USED}") }));
        let mut listeners = Vec::new();
        let mut place = |writer: &mut Self, listener: Json| {
            let (listener, name) = writer.listener(listener);
            listeners.push(listener);
            Place { parent: parent.clone(), listener: name }
        };
        let plain = place(self, json!({ "port": 80, "protocol": "HTTP" }));
        for domain in ["one.example", "two.example"].iter().take(self.random.usize(1..=2)) {
            let hostname = format!("www.{domain}");
            let secure = self.https_listener(("Gateway", "network"), &hostname, &plain);
            let secure = place(self, secure);
            self.add_web_route(&secure, &hostname);
            if self.random.bool() {
                let target = json!({ "group": GROUP, "kind": "Gateway", "name": gateway, "sectionName": secure.listener });
                self.add_policy("network", target);
            }
        }
        if self.random.bool() {
            let port = place(self, json!({ "port": 22, "protocol": "TCP" }));
            self.add_route("TCPRoute", &port, None, json!({}));
        }
        if self.random.bool() {
            let passing = place(
                self,
                json!({ "port": 443, "protocol": "TLS", "hostname": "db.example", "tls": { "mode": "Passthrough" } }),
            );
            self.add_route("TLSRoute", &passing, Some("db.example"), json!({}));
        }
        if self.random.bool() {
            let secure = self.https_listener(("ListenerSet", "payments"), "www.set.example", &plain);
            let (listener, name) = self.listener(secure);
            let set = self.add(
                GATEWAY_API,
                "ListenerSet",
                "payments",
                json!({ "parentRef": parent, "listeners": [listener] }),
            );
            let parent =
                json!({ "kind": "ListenerSet", "name": set, "namespace": format!("payments{USED}") });
            self.add_web_route(&Place { parent, listener: name }, "www.set.example");
        }
        let mut spec = json!({ "gatewayClassName": class, "allowedListeners": { "namespaces": { "from": "All" } }, "listeners": listeners });
        if self.random.bool() {
            let mut ca = self.target(("Gateway", "network"), "ConfigMap", Json::Null);
            (ca["group"], ca["kind"]) = ("".into(), "ConfigMap".into());
            spec["tls"] =
                json!({ "frontend": { "default": { "validation": { "caCertificateRefs": [ca] } } } });
        }
        self.objects[index]["spec"] = spec;
    }

    fn listener(&mut self, mut listener: Json) -> (Json, String) {
        let (given, used) = self.name("listener");
        (listener["name"], listener["allowedRoutes"]) =
            (given.into(), json!({ "namespaces": { "from": "All" } }));
        (listener, used)
    }

    /// `from` is the kind and the namespace of the object that has the listener.
    fn https_listener(&mut self, from: (&str, &str), hostname: &str, plain: &Place) -> Json {
        let secret = if self.random.u8(..4) == 0 {
            self.target(from, "Secret", Json::Null)
        } else {
            let (kind, namespace) =
                if self.random.bool() { ("Issuer", from.1) } else { ("ClusterIssuer", "") };
            let parent = self.parent_ref(plain);
            let by_route = json!({ "acme": { "server": "ca.example", "solvers": [{ "http01": { "gatewayHTTPRoute": { "parentRefs": [parent] } } }] } });
            let spec = if self.random.bool() { by_route } else { json!({ "selfSigned": {} }) };
            let (issuer, (given, used)) = (self.add(CERT_MANAGER, kind, namespace, spec), self.name("tls"));
            let spec = json!({ "secretName": given, "dnsNames": [hostname], "issuerRef": { "kind": kind, "name": issuer } });
            self.add(CERT_MANAGER, "Certificate", from.1, spec);
            json!({ "name": used })
        };
        json!({ "port": 443, "protocol": "HTTPS", "hostname": hostname, "tls": { "certificateRefs": [secret] } })
    }

    fn parent_ref(&mut self, place: &Place) -> Json {
        let mut parent = place.parent.clone();
        parent["sectionName"] = place.listener.as_str().into();
        parent
    }

    /// Adds an object of the core group, beside the referrer or in a namespace that grants it. Returns the reference.
    fn target(&mut self, (from_kind, from_namespace): (&str, &str), kind: &str, spec: Json) -> Json {
        if self.random.u8(..4) > 0 {
            return json!({ "name": self.add("v1", kind, from_namespace, spec) });
        }
        let group = if from_kind == "SecurityPolicy" { "gateway.envoyproxy.io" } else { GROUP };
        let from = json!({ "group": group, "kind": from_kind, "namespace": from_namespace });
        self.add(
            GATEWAY_API,
            "ReferenceGrant",
            "supplies",
            json!({ "from": [from], "to": [{ "group": "", "kind": kind }] }),
        );
        json!({ "name": self.add("v1", kind, "supplies", spec), "namespace": format!("supplies{USED}") })
    }

    fn backend(&mut self, from: (&str, &str)) -> Json {
        let (given, used) = self.name("port");
        let mut backend = self.target(from, "Service", json!({ "ports": [{ "name": given, "port": 80 }] }));
        backend["port"] = 80.into();
        if from.0 == "HTTPRoute" && backend["namespace"].is_null() && self.random.u8(..3) == 0 {
            let ca = json!({ "group": "", "kind": "ConfigMap", "name": self.add("v1", "ConfigMap", from.1, Json::Null) });
            let target =
                json!({ "group": "", "kind": "Service", "name": backend["name"], "sectionName": used });
            let spec = json!({ "targetRefs": [target], "validation": { "hostname": "a.example", "caCertificateRefs": [ca] } });
            self.add(GATEWAY_API, "BackendTLSPolicy", from.1, spec);
        }
        backend
    }

    fn add_web_route(&mut self, place: &Place, hostname: &str) {
        let kind = if self.random.u8(..4) == 0 { "GRPCRoute" } else { "HTTPRoute" };
        let filter = match self.random.u8(..3) {
            0 => {
                json!({ "type": "RequestMirror", "requestMirror": { "backendRef": self.backend((kind, "apps")) } })
            }
            1 if kind == "HTTPRoute" => {
                json!({ "type": "ExternalAuth", "externalAuth": { "protocol": "HTTP", "http": {}, "backendRef": self.backend((kind, "apps")) } })
            }
            _ => {
                let name = self.add("traefik.io/v1alpha1", "Middleware", "apps", json!({}));
                json!({ "type": "ExtensionRef", "extensionRef": { "group": "traefik.io", "kind": "Middleware", "name": name } })
            }
        };
        let route = self.add_route(kind, place, Some(hostname), json!({ "filters": [filter] }));
        if self.random.bool() {
            self.add_policy("apps", json!({ "group": GROUP, "kind": kind, "name": route }));
        }
    }

    fn add_route(&mut self, kind: &str, place: &Place, hostname: Option<&str>, mut rule: Json) -> String {
        rule["backendRefs"] = (0..self.random.u8(1..=2)).map(|_| self.backend((kind, "apps"))).collect();
        let mut spec = json!({ "parentRefs": [self.parent_ref(place)], "rules": [rule] });
        if let Some(hostname) = hostname {
            spec["hostnames"] = json!([hostname]);
        }
        self.add(GATEWAY_API, kind, "apps", spec)
    }

    fn add_policy(&mut self, namespace: &str, target: Json) {
        let (mut spec, from) = (json!({ "targetRefs": [target] }), ("SecurityPolicy", namespace));
        if self.random.bool() {
            spec["basicAuth"] = json!({ "users": self.target(from, "Secret", Json::Null) });
        } else {
            spec["extAuth"] = json!({ "http": { "backendRefs": [self.backend(from)] } });
        }
        self.add(ENVOY, "SecurityPolicy", namespace, spec);
    }
}
