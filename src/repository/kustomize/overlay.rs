//! What a GitOps tool adds to a kustomization.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::build::{Build, StagedFile};
use super::fields::{FURTHER_OF_KUSTOMIZATION, OF_KUSTOMIZATION, folded};
use super::stage::{Staged, Supplies, append, kustomization_in, stage};
use crate::repository::manifest::Manifest;
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Files, Folder};
use crate::repository::tree::normal;
use crate::repository::values::merged;
use crate::repository::walk::{KUSTOMIZATIONS, is_kustomization};
use crate::yaml::Node;

/// Who builds a folder.
#[derive(Clone, Copy, Default, PartialEq, Hash)]
pub enum Dialect {
    /// Nobody is known to. The command line names it.
    #[default]
    AsWritten,
    Argo,
    /// It needs no kustomization, drops the fields that it does not know, and renders no charts.
    Flux,
}

#[derive(Default, Hash)]
pub struct Overlay {
    pub dialect: Dialect,
    /// Fields of a kustomization, such as `namePrefix`, that are merged over the folder's own.
    pub replaced: Vec<(&'static str, Json)>,
    /// Items that are added to the folder's own lists, such as `components`.
    pub added: Vec<(&'static str, Json)>,
    pub patches: Patches,
    /// Some of it came from a Secret.
    pub has_secret: bool,
}

impl Overlay {
    /// The build of `folder` with this overlay.
    pub fn stage(&self, folder: &Folder, supplies: Supplies) -> Staged {
        let Folder { files, path } = folder;
        let mut staged = stage(folder, supplies, self.has_secret, |written| {
            let mut kustomization = match (written, self.dialect) {
                (Some(written), Dialect::Flux) => as_flux_reads(written),
                (None, Dialect::Flux) => json!({ "resources": everything_in(files, path) }),
                (Some(written), _) if written != json!({}) => written,
                _ => return Err(Obstacle::fails("its kustomization.yaml is missing or empty")),
            };
            for (field, value) in &self.replaced {
                kustomization[field] = merged(kustomization[field].take(), value);
            }
            self.added.iter().for_each(|(list, item)| append(&mut kustomization, list, [item.clone()]));
            self.patches.add_to(&mut kustomization);
            Ok(kustomization)
        });
        if self.dialect != Dialect::AsWritten {
            staged.loaded.extend(kustomization_in(files, path).map(|(_, entry)| entry.found.identity()));
        }
        // What Flux leaves out of a folder is not applied. With Argo CD, a subfolder is often an Application of its own.
        staged.loaded.extend(files.identity(path).filter(|_| self.dialect == Dialect::Flux));
        staged
    }

    /// Adds each of these components, less those that are missing and may be.
    pub fn add_components(&mut self, folder: &Folder, components: &Node, may_be_missing: bool) {
        let is_kept = |component: &&str| {
            !may_be_missing || folder.files.is_folder(&normal(&folder.path.join(component)))
        };
        let kept = components.items().iter().filter_map(Node::as_str).filter(is_kept);
        self.added.extend(kept.map(|component| ("components", component.into())));
    }
}

fn as_flux_reads(mut kustomization: Json) -> Json {
    let loading = OF_KUSTOMIZATION.iter().filter_map(|(field, _)| field.split('.').next());
    let known = Vec::from_iter(loading.chain(FURTHER_OF_KUSTOMIZATION.split_whitespace()));
    if let Some(fields) = kustomization.as_object_mut() {
        fields.retain(|key, _| known.contains(&folded(key).as_str()));
    }
    kustomization
}

/// Patches and images, in kustomize's own notation.
#[derive(Clone, Default, Hash)]
pub struct Patches {
    pub patches: Vec<Json>,
    pub images: Vec<Json>,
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
        let has_secret = manifests.iter().any(|manifest| !manifest.secrets.is_empty());
        Build { files: files.into(), keeps_origins: true, has_secret, ..Build::default() }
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
