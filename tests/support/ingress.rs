//! Ingresses, written as an application's chart would.

use std::fmt;

use serde_json::{Value as Json, json};

/// It prints as one document.
#[derive(Clone)]
pub struct Ingress(pub Json);

impl Ingress {
    /// `id` is `namespace/name`. It has the class nginx, and no rule yet.
    pub fn new(id: &str) -> Self {
        let (namespace, name) = id.split_once('/').unwrap();
        Self(json!({
            "apiVersion": "networking.k8s.io/v1",
            "kind": "Ingress",
            "metadata": { "name": name, "namespace": namespace },
            "spec": { "ingressClassName": "nginx", "rules": [] },
        }))
    }

    /// It sends all of `host` to the Service that is named like it, and has a Secret of its own.
    pub fn site(id: &str, host: &str) -> Self {
        let (_, name) = id.split_once('/').unwrap();
        Self::new(id).path(host, "Prefix", "/", name).tls(&format!("{name}-tls"))
    }

    /// Sends the path to port 80 of `service`.
    pub fn path(mut self, host: &str, of_type: &str, path: &str, service: &str) -> Self {
        let backend = json!({ "service": { "name": service, "port": { "number": 80 } } });
        let path = json!({ "path": path, "pathType": of_type, "backend": backend });
        let rules = self.0["spec"]["rules"].as_array_mut().unwrap();
        match rules.iter_mut().find(|rule| rule["host"] == host) {
            Some(rule) => rule["http"]["paths"].as_array_mut().unwrap().push(path),
            None => rules.push(json!({ "host": host, "http": { "paths": [path] } })),
        }
        self
    }

    /// One Secret for all the hosts that it has so far.
    pub fn tls(self, secret: &str) -> Self {
        let hosts = Json::from(super::each(&self.0["spec"]["rules"], "host"));
        self.spec("tls", json!([{ "hosts": hosts, "secretName": secret }]))
    }

    pub fn spec(mut self, key: &str, value: Json) -> Self {
        self.0["spec"][key] = value;
        self
    }

    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][key] = value.into();
        self
    }

    /// With an annotation of ingress-nginx.
    pub fn nginx(self, name: &str, value: &str) -> Self {
        self.annotated(&format!("nginx.ingress.kubernetes.io/{name}"), value)
    }

    /// ingress-shim orders its certificates from this ClusterIssuer.
    pub fn issued_by(self, issuer: &str) -> Self {
        self.annotated("cert-manager.io/cluster-issuer", issuer)
    }
}

impl fmt::Display for Ingress {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "---\n{}", serde_yaml::to_string(&self.0).unwrap())
    }
}
