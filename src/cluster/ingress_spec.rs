//! The fields of an Ingress.

use std::collections::HashSet;

use super::references::{Need, Reference};
use crate::fields::{Port, SAME_MAP, Stated, fields};
use crate::kubernetes::Kind;
use crate::yaml::{Located, Node};

fields! {
    pub struct IngressSpec {
        class: Stated = "ingressClassName",
        default_backend: Option<IngressBackend> = "defaultBackend",
        tls: Vec<IngressTls> = "tls",
        rules: Vec<IngressRule> = "rules",
    }

    pub struct IngressTls {
        hosts: Vec<Located> = "hosts",
        secret: Stated = "secretName",
    }

    pub struct IngressRule {
        written: Node = SAME_MAP,
        host: Stated = "host",
        http: IngressPaths = "http",
    }

    pub struct IngressPaths {
        paths: Vec<IngressPath> = "paths",
    }

    pub struct IngressPath {
        path: Stated = "path",
        path_type: Stated = "pathType",
        backend: IngressBackend = "backend",
    }

    pub struct IngressBackend {
        written: Node = SAME_MAP,
        service: IngressService = "service",
    }

    pub struct IngressService {
        name: Stated = "name",
        port: IngressPort = "port",
    }

    pub struct IngressPort {
        number: Option<Port> = "number",
        name: Stated = "name",
    }
}

impl IngressBackend {
    /// None unless it is a Service. AWS's controller has a port name that stands for an annotation instead.
    pub fn as_reference(&self) -> Option<Reference> {
        let (name, port_name) = (self.service.name.get()?, &self.service.port.name);
        if port_name.text() == Some("use-annotation") {
            return None;
        }
        let mut reference = Reference::to_section(Need::Backend, Kind::Service, name, port_name.get());
        reference.port = self.service.port.number.map(|port| port.0);
        reference.port_at = self.written.path("service.port").blame().or(reference.at);
        Some(reference)
    }
}

impl IngressSpec {
    /// Each backend once, however many paths have it.
    pub fn backends(&self) -> Vec<&IngressBackend> {
        let of_paths = self.rules.iter().flat_map(|rule| &rule.http.paths).map(|path| &path.backend);
        let mut seen = HashSet::new();
        let is_new = |backend: &&IngressBackend| seen.insert(backend.written.to_json().to_string());
        of_paths.chain(&self.default_backend).filter(is_new).collect()
    }

    /// Those to its Services and its Secrets.
    pub fn references(&self) -> Vec<Reference> {
        let secrets = self.tls.iter().filter_map(|entry| entry.secret.get());
        let backends = self.backends().into_iter().filter_map(IngressBackend::as_reference);
        backends.chain(secrets.map(|name| Reference::to(Need::Certificate, Kind::Secret, name))).collect()
    }
}
