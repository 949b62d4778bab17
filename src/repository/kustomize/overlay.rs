//! What a GitOps tool adds to a kustomization.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};

use super::build::{Build, StagedFile};
use super::stage::{Staged, append, kustomization_in, stage_with};
use crate::repository::hosts::Hosts;
use crate::repository::manifest::Manifest;
use crate::repository::sources::{Files, Folder};
use crate::repository::walk::{KUSTOMIZATIONS, is_kustomization};
use crate::yaml::Node;

#[derive(Hash)]
pub struct Overlay {
    /// Fields of a kustomization, such as `namePrefix`, that take the place of the folder's own.
    pub replaced: Vec<(&'static str, Json)>,
    pub components: Vec<String>,
    pub patches: Patches,
}

impl Overlay {
    /// The build of `folder` with this overlay. The folder and its own kustomization count as loaded.
    pub fn stage(&self, folder: &Folder, namespace: Option<&str>, hosts: &Hosts) -> Staged {
        let Folder { files, path } = folder;
        let mut staged = stage_with(files, path, hosts, |written| {
            let mut kustomization =
                written.unwrap_or_else(|| json!({ "resources": everything_in(files, path) }));
            if let Some(namespace) = namespace {
                kustomization["namespace"] = namespace.into();
            }
            for (field, value) in &self.replaced {
                kustomization[field] = value.clone();
            }
            append(&mut kustomization, "components", self.components.iter().map(|path| json!(path)));
            self.patches.add_to(&mut kustomization);
            Ok(kustomization)
        });
        staged.loaded.extend(kustomization_in(files, path).map(|(_, entry)| entry.found.identity()));
        staged.loaded.extend(files.identity(path));
        staged
    }
}

/// Patches and images, in kustomize's own notation.
#[derive(Hash)]
pub struct Patches {
    patches: Vec<Json>,
    images: Vec<Json>,
}

impl Patches {
    /// Nothing else of a patch is passed on, since a `path` would load a file.
    pub fn new(patches: &Node, images: &Node) -> Self {
        let inline = |item: &Node| json!({ "patch": item.get("patch").to_json(), "target": item.get("target").to_json() });
        Self {
            patches: patches.items().iter().map(inline).collect(),
            images: images.items().iter().map(Node::to_json).collect(),
        }
    }

    /// The build that applies them to a chart's output.
    pub fn applied_to(&self, manifests: &[Manifest]) -> Build {
        const RESOURCES: &str = "helm-output.yaml";
        let stream: String = manifests.iter().map(|manifest| format!("---\n{}\n", manifest.text)).collect();
        let kustomization =
            json!({ "resources": [RESOURCES], "patches": self.patches, "images": self.images });
        let files = [(RESOURCES, stream), (KUSTOMIZATIONS[0], kustomization.to_string())];
        let files = files.map(|(name, text)| (name.into(), StagedFile::rewritten(None, &text)));
        Build { files: files.into(), folder: PathBuf::new(), keeps_origins: true }
    }

    /// The target of each patch that has one. kustomize itself refuses any other patch that matches nothing.
    pub fn targets(&self) -> Vec<&Json> {
        self.patches.iter().map(|patch| &patch["target"]).filter(|target| target.is_object()).collect()
    }

    /// Patches that only mark what each of the targets matches, with an annotation that is the target's index.
    pub fn marking(targets: &[&Json]) -> Self {
        let marking = |(index, target): (usize, &&Json)| {
            let metadata = json!({ "name": "any", "annotations": { Self::mark(index): "yes" } });
            json!({ "target": target, "patch": json!({ "apiVersion": "v1", "kind": "Any", "metadata": metadata }).to_string() })
        };
        Self { patches: targets.iter().enumerate().map(marking).collect(), images: Vec::new() }
    }

    pub fn mark(index: usize) -> String {
        format!("tenantgate/matched-by-{index}")
    }

    fn add_to(&self, kustomization: &mut Json) {
        append(kustomization, "patches", self.patches.iter().cloned());
        self.images.iter().for_each(|image| set_image(kustomization, image));
    }
}

/// For a folder without a kustomization: its YAML files, and the folders below it that have one.
fn everything_in(files: &Files, folder: &Path) -> Vec<String> {
    let paths = files.under(folder).into_keys();
    let paths: Vec<_> = paths.filter_map(|path| Some(path.strip_prefix(folder).ok()?.to_owned())).collect();
    let built: BTreeSet<&Path> =
        paths.iter().filter(|path| is_kustomization(path)).filter_map(|path| path.parent()).collect();
    let mut resources = BTreeSet::new();
    for path in &paths {
        let is_yaml = path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml");
        let outermost = path.ancestors().filter(|above| built.contains(above)).last();
        resources.extend(outermost.or(is_yaml.then_some(path)));
    }
    resources.into_iter().map(|path| format!("./{}", path.display())).collect()
}

/// An image that the folder's kustomization lists too is changed there, and not a second time.
fn set_image(kustomization: &mut Json, image: &Json) {
    let stated = |key: &str| image[key].as_str().filter(|text| !text.is_empty());
    let mut listed = kustomization.get_mut("images").and_then(Json::as_array_mut).into_iter().flatten();
    let Some(same) = listed.find(|listed| listed.is_object() && listed["name"].as_str() == stated("name"))
    else {
        return append(kustomization, "images", [image.clone()]);
    };
    if let Some(name) = stated("newName") {
        same["newName"] = name.into();
    }
    if stated("newTag").or(stated("digest")).is_some() {
        (same["newTag"], same["digest"]) = (stated("newTag").into(), stated("digest").into());
    }
}
