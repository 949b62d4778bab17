//! The objects of the expanded repository that others refer to: sources, ConfigMaps, Secrets and CRDs.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::manifest::{Manifest, stated};
use crate::pipeline::Fingerprint;
use crate::yaml::{Head, Node};

const SOURCE_GROUPS: [&str; 2] = ["source.toolkit.fluxcd.io", "source.extensions.fluxcd.io"];
pub const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");

/// SOPS leaves the keys readable, and starts each value with this.
const ENCRYPTED: &str = "ENC[AES256_GCM,";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl Reference {
    /// What a `sourceRef`, or an item of `valuesFrom`, names when it stands in `namespace`.
    pub fn written(node: &Node, namespace: &str) -> Self {
        let text = |key| stated(node, key).unwrap_or_default().to_owned();
        let namespace = stated(node, "namespace").unwrap_or(namespace).into();
        Self { kind: text("kind"), namespace, name: text("name") }
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.63} {:.253}/{:.253}", self.kind, self.namespace, self.name)
    }
}

#[derive(Clone)]
pub struct Catalog {
    /// Of the objects that state none.
    default_namespace: String,
    objects: BTreeMap<Reference, Manifest>,
    /// What the repository's own CRDs add to the cluster, as Helm's `--api-versions` takes it.
    pub api_versions: BTreeSet<String>,
}

impl Catalog {
    pub fn new(default_namespace: &str) -> Self {
        Self {
            default_namespace: default_namespace.into(),
            objects: BTreeMap::new(),
            api_versions: BTreeSet::new(),
        }
    }

    pub fn emptied(&self) -> Self {
        Self::new(&self.default_namespace)
    }

    pub fn takes(head: Head) -> bool {
        SOURCE_GROUPS.contains(&head.group())
            || head.api_version == "v1" && ["ConfigMap", "Secret"].contains(&head.kind)
    }

    /// The first of a name counts. The command line's files come first, so one of them can stand in for an
    /// encrypted Secret.
    pub fn add(&mut self, manifest: &Manifest) {
        if Self::takes(manifest.head()) {
            let first = self.objects.entry(self.reference_to(manifest)).or_insert_with(|| manifest.clone());
            if is_encrypted(&first.text) && !is_encrypted(&manifest.text) {
                *first = manifest.clone();
            }
        }
    }

    pub fn reference_to(&self, manifest: &Manifest) -> Reference {
        let own = Reference::written(manifest.node.get("metadata"), &self.default_namespace);
        Reference { kind: manifest.head().kind.into(), ..own }
    }

    pub fn get(&self, reference: &Reference) -> Option<&Manifest> {
        self.objects.get(reference)
    }

    pub fn in_namespace(&self, kind: &str, namespace: &str) -> impl Iterator<Item = &Manifest> {
        let first = Reference { kind: kind.into(), namespace: namespace.into(), name: String::new() };
        let from_first = self.objects.range(first..);
        from_first
            .take_while(move |(id, _)| id.kind == kind && id.namespace == namespace)
            .map(|(_, object)| object)
    }

    pub fn fingerprint(&self) -> Fingerprint {
        let objects = self
            .objects
            .values()
            .flat_map(|object| object.unknown.iter().map(String::as_str).chain([&*object.text]));
        Fingerprint::of(objects.chain(self.api_versions.iter().map(String::as_str)))
    }
}

/// What a CRD adds to the cluster, as `group/version` and `group/version/Kind`.
pub fn served_by(crd: &Node) -> Vec<String> {
    let text = |path| stated(crd, path).unwrap_or_default();
    let served =
        crd.path("spec.versions").items().iter().filter(|version| version.get("served").to_json() != false);
    let versions =
        served.filter_map(|version| Some(format!("{}/{}", text("spec.group"), stated(version, "name")?)));
    versions.flat_map(|version| [format!("{version}/{}", text("spec.names.kind")), version]).collect()
}

pub fn is_encrypted(text: &str) -> bool {
    text.contains(ENCRYPTED)
}

/// The data of a ConfigMap or a Secret. A value is none if it is encrypted, or cannot be decoded.
pub fn data_of(holder: &Manifest) -> BTreeMap<&str, Option<String>> {
    let is_secret = holder.head().kind == "Secret";
    let mut data = BTreeMap::new();
    for (field, is_base64) in [("data", is_secret), ("stringData", false)] {
        for entry in holder.node.get(field).entries() {
            let written = entry.node.scalar_text().unwrap_or_default();
            let decoded = || String::from_utf8(STANDARD.decode(written.replace(['\n', '\r'], "")).ok()?).ok();
            let value = if is_base64 { decoded() } else { Some(written.into()) };
            data.insert(entry.key.as_str(), value.filter(|value| !is_encrypted(value)));
        }
    }
    data
}
