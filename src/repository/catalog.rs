//! The objects of the expanded repository that others refer to: sources, ConfigMaps, Secrets and CRDs.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::manifest::{Manifest, stated};
use super::placeholders::STEM;
use super::reference::Reference;
use crate::kubernetes::variables::is_encrypted;
use crate::pipeline::Fingerprint;
use crate::yaml::Node;

pub const CRD: (&str, &str) = ("apiextensions.k8s.io", "CustomResourceDefinition");

#[derive(Clone, Default)]
pub struct Catalog {
    /// Of the objects that state none.
    default_namespace: String,
    objects: BTreeMap<Reference, Manifest>,
    /// What the repository's own CRDs add to the cluster, as Helm's `--api-versions` takes it.
    pub api_versions: BTreeSet<String>,
}

impl Catalog {
    pub fn new(default_namespace: &str) -> Self {
        Self { default_namespace: default_namespace.into(), ..Self::default() }
    }

    pub fn emptied(&self) -> Self {
        Self::new(&self.default_namespace)
    }

    /// The first of a name counts. The command line's files come first, so one of them can stand in for an
    /// encrypted Secret.
    pub fn add(&mut self, manifest: &Manifest) {
        let first = self.objects.entry(self.reference_to(manifest)).or_insert_with(|| manifest.clone());
        if is_encrypted(&first.text) && !is_encrypted(&manifest.text) {
            *first = manifest.clone();
        }
    }

    pub fn reference_to(&self, manifest: &Manifest) -> Reference {
        let own = Reference::written(manifest.node.get("metadata"), &self.default_namespace);
        Reference { kind: manifest.head().kind.into(), ..own }
    }

    pub fn get(&self, reference: &Reference) -> Option<&Manifest> {
        self.objects.get(reference)
    }

    /// Empty if the repository lacks the object.
    pub fn spec_of(&self, reference: &Reference) -> &Node {
        self.get(reference).map_or(Node::absent(), Manifest::spec)
    }

    /// Each item of a list of references in the spec of `object`, after what it names and that object itself.
    pub fn named_in<'a>(
        &'a self,
        object: &'a Manifest,
        list: &str,
    ) -> impl Iterator<Item = (Reference, Option<&'a Manifest>, &'a Node)> {
        let namespace = self.reference_to(object).namespace;
        object.spec().path(list).items().iter().map(move |item| {
            let reference = Reference::written(item, &namespace);
            let named = self.get(&reference);
            (reference, named, item)
        })
    }

    /// Of `object`, of the objects that `list` names, and of its `source`.
    pub fn statement(&self, object: &Manifest, list: &str, source: Fingerprint) -> Fingerprint {
        let named = self.named_in(object, list).filter_map(|(_, named, _)| named);
        Fingerprint::of(named.chain([object]).map(|one| one.text.as_bytes()).chain([source.as_ref()]))
    }

    pub fn in_namespace(&self, kind: &str, namespace: &str) -> impl Iterator<Item = &Manifest> {
        let from_first = self
            .objects
            .range(Reference { kind: kind.into(), namespace: namespace.into(), name: String::new() }..);
        from_first
            .take_while(move |(id, _)| id.kind == kind && id.namespace == namespace)
            .map(|(_, object)| object)
    }

    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Manifest> {
        let first = Reference { kind: kind.into(), namespace: String::new(), name: String::new() };
        self.objects.range(first..).take_while(move |(id, _)| id.kind == kind).map(|(_, object)| object)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        (&self.objects, &self.api_versions) == (&other.objects, &other.api_versions)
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

/// The data of a ConfigMap or a Secret. A value is none if it is encrypted, holds a placeholder, or cannot be decoded.
pub fn data_of(holder: &Manifest) -> BTreeMap<&str, Option<String>> {
    let is_secret = holder.head().kind == "Secret";
    let mut data = BTreeMap::new();
    for (field, is_base64) in [("data", is_secret), ("stringData", false)] {
        for entry in holder.node.get(field).entries() {
            let written = entry.node.scalar_text().unwrap_or_default();
            let decoded = || String::from_utf8(STANDARD.decode(written.replace(['\n', '\r'], "")).ok()?).ok();
            let value = if is_base64 { decoded() } else { Some(written.into()) };
            data.insert(
                entry.key.as_str(),
                value.filter(|value| !is_encrypted(value) && !value.contains(STEM)),
            );
        }
    }
    data
}
