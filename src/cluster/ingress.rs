//! What an Ingress serves: its hosts, each with its paths and its Secret.

use indexmap::IndexMap;
use serde_json::json;

use super::ingress_spec::{IngressBackend, IngressPath, IngressSpec};
use super::object::Object;
use super::rules::PathType;
use crate::kubernetes::{Hostname, Kind, annotations};
use crate::platform::IngressMode;
use crate::policy::shim;
use crate::yaml::{Loc, Located, Node};

/// The characters that make a path a regular expression. A dot is far more often meant as a dot.
const SPECIAL: [char; 13] = ['^', '$', '*', '+', '?', '(', ')', '[', ']', '{', '}', '|', '\\'];

pub struct IngressHost<'o> {
    pub name: Located<Hostname>,
    /// Empty for a name that only an annotation gives.
    pub paths: Vec<HostPath<'o>>,
    /// None if the Ingress names no Secret for it.
    pub secret: Option<Located>,
}

#[derive(Clone, Copy)]
pub struct HostPath<'o> {
    /// As it is written.
    pub text: &'o str,
    /// The value of `pathType`.
    pub of_type: &'o str,
    pub backend: &'o IngressBackend,
    /// It stands for the `defaultBackend`, which gets the requests that no path takes.
    pub is_fallback: bool,
    pub at: Loc,
}

impl<'o> HostPath<'o> {
    fn new(written: &'o IngressPath) -> Self {
        let stated = written.path.get().or(written.path_type.get());
        Self {
            text: written.path.text().unwrap_or("/"),
            of_type: written.path_type.text().unwrap_or("ImplementationSpecific"),
            backend: &written.backend,
            is_fallback: false,
            at: stated.map_or(written.backend.written.blame(), |stated| stated.at),
        }
    }

    fn fallback(backend: &'o IngressBackend) -> Self {
        Self { text: "/", of_type: "Prefix", backend, is_fallback: true, at: backend.written.blame() }
    }

    pub fn has_special_characters(self) -> bool {
        self.text.contains(SPECIAL)
    }

    /// The closest match that a route can have for it. A prefix has no slash at its end.
    pub fn as_match(self) -> (PathType, &'o str) {
        if self.of_type == "Exact" {
            (PathType::Exact, self.text)
        } else {
            (PathType::Prefix, literal_prefix(self.text))
        }
    }
}

/// What every path begins with that `pattern` matches, with no slash at its end.
pub fn literal_prefix(pattern: &str) -> &str {
    let pattern = pattern.trim_start_matches("(?i)").trim_start_matches('^');
    pattern.split(SPECIAL).next().unwrap_or_default().trim_end_matches(['.', '/'])
}

impl IngressSpec {
    fn secret_for(&self, host: &Hostname) -> Option<Located> {
        let covers =
            |listed: &Located| Hostname::parse(&listed.value).is_some_and(|listed| listed.covers(host));
        let entry = self.tls.iter().find(|entry| entry.hosts.iter().any(covers));
        entry.or(self.tls.iter().find(|entry| entry.hosts.is_empty()))?.secret.get()
    }

    /// Where it takes requests whatever their hostname is, if it does.
    pub fn hostless_at(&self) -> Option<Loc> {
        let rule = self.rules.iter().find(|rule| rule.host.text().is_none()).map(|rule| &rule.written);
        let backend = self.default_backend.as_ref().filter(|_| self.rules.is_empty());
        rule.or(backend.map(|backend| &backend.written)).map(Node::blame)
    }
}

impl Object {
    /// None if this Ingress leaves its class to the cluster's default.
    pub fn ingress_class(&self) -> Option<&str> {
        let annotated =
            || self.content.whole()?.path("metadata.annotations").get(annotations::INGRESS_CLASS).as_str();
        self.body.ingress()?.class.text().or_else(annotated)
    }

    /// An annotation of ingress-nginx, by the part of its key after the slash.
    pub fn nginx_annotation(&self, name: &str) -> Option<Located> {
        let key = format!("{}{name}", annotations::OF_INGRESS_NGINX);
        let written = self.content.whole()?.path("metadata.annotations").get(&key);
        Some(Located::new(written.scalar_text()?.trim(), written.at))
            .filter(|stated| !stated.value.is_empty())
    }

    /// Whether it is an Ingress that serves a site. cert-manager's own come and go with their challenges.
    pub fn is_ingress_of_a_site(&self) -> bool {
        self.kind == Kind::Ingress && self.labels().solver.text() != Some("true")
    }

    /// Empty unless this is an Ingress. A host that is no hostname is left out.
    pub fn ingress_hosts(&self) -> Vec<IngressHost<'_>> {
        let Some(spec) = self.body.ingress() else { return Vec::new() };
        let mut hosts: IndexMap<Hostname, IngressHost> = IndexMap::new();
        let of_rules = spec.rules.iter().filter_map(|rule| Some((rule.host.get()?, Some(rule))));
        for (Located { value, at }, rule) in
            of_rules.chain(self.annotated_hosts(spec).into_iter().map(|name| (name, None)))
        {
            let Some(value) = Hostname::parse(&value) else { continue };
            let new = || IngressHost {
                secret: spec.secret_for(&value),
                name: Located { value: value.clone(), at },
                paths: Vec::new(),
            };
            let paths = &mut hosts.entry(value.clone()).or_insert_with(new).paths;
            if let Some(rule) = rule {
                paths.extend(
                    rule.http
                        .paths
                        .iter()
                        .map(HostPath::new)
                        .chain(spec.default_backend.iter().map(HostPath::fallback)),
                );
            }
        }
        for IngressHost { paths, .. } in hosts.values_mut() {
            let has_root =
                paths.iter().any(|path| !path.is_fallback && path.as_match() == (PathType::Prefix, ""));
            paths.retain(|path| !path.is_fallback || !has_root);
        }
        hosts.into_values().collect()
    }

    /// The names that ingress-nginx serves besides those of the rules.
    fn annotated_hosts(&self, spec: &IngressSpec) -> Vec<Located> {
        let mut names =
            self.annotation(annotations::SERVER_ALIAS).map(|joined| joined.split()).unwrap_or_default();
        if let Some(switch) =
            self.nginx_annotation("from-to-www-redirect").filter(|switch| is_on(&switch.value))
        {
            let hosts = spec.rules.iter().filter_map(|rule| rule.host.text());
            names.extend(hosts.map(|host| Located::new(&with_or_without_www(host), switch.at)));
        }
        names
    }

    /// The hostnames that an Ingress answers for, and those that it has a certificate ordered for.
    pub fn ingress_names(&self) -> Vec<Located> {
        let Some(spec) = self.body.ingress() else { return Vec::new() };
        let of_rules = spec.rules.iter().filter_map(|rule| rule.host.get());
        let of_tls = spec.tls.iter().flat_map(|entry| entry.hosts.iter().cloned());
        let mut by_name = IndexMap::new();
        for name in of_rules.chain(of_tls).chain(self.annotated_hosts(spec)) {
            by_name.entry(name.value.clone()).or_insert(name);
        }
        by_name.into_values().collect()
    }

    /// The Certificates that cert-manager's ingress-shim makes for this Ingress.
    pub fn shim_certificates(&self) -> Vec<Self> {
        let Some(spec) = self.body.ingress() else { return Vec::new() };
        let text = |key| self.annotation(key).map(|stated| stated.value);
        let (issuer, at) = if let Some(name) = self.annotation(shim::CLUSTER_ISSUER) {
            (json!({ "kind": Kind::ClusterIssuer, "name": name.value }), name.at)
        } else if let Some(name) = self.annotation(shim::ISSUER) {
            (
                json!({ "group": text(shim::ISSUER_GROUP), "kind": text(shim::ISSUER_KIND), "name": name.value }),
                name.at,
            )
        } else if let Some(switch) = self.annotation(shim::TLS_ACME).filter(|switch| is_on(&switch.value)) {
            (json!(null), switch.at)
        } else {
            return Vec::new();
        };
        let mut names_by_secret: IndexMap<&str, Vec<&str>> = IndexMap::new();
        for entry in spec.tls.iter().filter(|entry| !entry.hosts.is_empty()) {
            if let Some(secret) = entry.secret.text() {
                names_by_secret
                    .entry(secret)
                    .or_default()
                    .extend(entry.hosts.iter().map(|host| host.value.as_str()));
            }
        }
        let owner =
            json!({ "apiVersion": self.kind.head().api_version, "kind": self.kind, "name": self.name });
        let certificate = |(secret, names): (&str, Vec<&str>)| {
            let metadata = json!({
                "name": secret,
                "namespace": self.namespace,
                "labels": self.content.whole().map(|whole| whole.path("metadata.labels").to_json()),
                "annotations": { annotations::ALLOW: text(annotations::ALLOW) },
                "ownerReferences": [owner],
            });
            let spec = json!({ "secretName": secret, "dnsNames": names, "issuerRef": issuer });
            // Its routes and grants are numbered from 1.
            let number = usize::MAX;
            self.made_of_it(
                Kind::Certificate,
                &json!({ "metadata": metadata, "spec": spec }),
                at,
                number,
                true,
            )
        };
        names_by_secret.into_iter().map(certificate).collect()
    }

    /// The name of the Ingress that owns this Certificate. Kubernetes deletes the two together.
    pub fn owning_ingress(&self) -> Option<&str> {
        self.owners_of_kind(Kind::Ingress).find_map(|owner| owner.name.text())
    }

    /// The name of the Ingress that this route or ReferenceGrant was converted from, by this run or an earlier one.
    pub fn source_ingress(&self) -> Option<&str> {
        self.annotations().ingress.source.text()
    }

    /// The mode that its annotation gives an Ingress, or that a converted route records.
    pub fn annotated_ingress_mode(&self) -> Option<IngressMode> {
        self.annotations().ingress.mode.as_ref().map(|mode| mode.0.value)
    }
}

/// As Go reads a switch.
pub fn is_on(text: &str) -> bool {
    matches!(text.trim(), "1" | "t" | "T" | "true" | "True" | "TRUE")
}

pub fn is_off(text: &str) -> bool {
    matches!(text.trim(), "0" | "f" | "F" | "false" | "False" | "FALSE")
}

pub fn with_or_without_www(host: &str) -> String {
    host.strip_prefix("www.").map_or_else(|| format!("www.{host}"), str::to_owned)
}

/// Whether the name of a class or of a Gateway suggests that the public cannot reach it.
pub fn sounds_private(name: &str) -> bool {
    name.split(['-', '.']).any(|word| ["internal", "private", "tailscale", "vpn", "lan"].contains(&word))
}
