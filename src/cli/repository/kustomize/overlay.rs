//! What a Flux Kustomization adds to the kustomization in its folder.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::build::patches;
use super::stage::{Staged, append, kustomization_in, stage_with};
use crate::cli::repository::hosts::Hosts;
use crate::cli::repository::manifest::{is_true, stated};
use crate::cli::repository::sources::{Files, clamped};
use crate::cli::repository::tree::normal;
use crate::cli::repository::walk::is_kustomization;
use crate::yaml::Node;

/// The fields of the spec that decide which objects are built, and under which names.
pub const FIELDS: [&str; 6] =
    ["sourceRef", "path", "targetNamespace", "namePrefix", "nameSuffix", "components"];

/// The build that kustomize-controller runs for `spec`. Its folder and its own file count as loaded.
pub fn stage_for_flux(files: &Files, spec: &Node, hosts: &Hosts) -> Staged {
    let path = stated(spec, "path").unwrap_or(".");
    let folder = clamped(path);
    let mut staged = stage_with(files, &folder, hosts, |written| {
        let mut kustomization = match written {
            Some(written) => written,
            None if files.is_folder(&folder) => json!({ "resources": everything_in(files, &folder) }),
            None => return Err(files.lack(&folder, "its path is", path)),
        };
        for (field, key) in
            [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")]
        {
            if let Some(text) = stated(spec, field) {
                kustomization[key] = text.into();
            }
        }
        let is_kept = |component: &&str| {
            !is_true(spec, "ignoreMissingComponents") || files.is_folder(&normal(&folder.join(component)))
        };
        let components = spec.get("components").items().iter().filter_map(Node::as_str).filter(is_kept);
        append(&mut kustomization, "components", components.map(Json::from));
        append(&mut kustomization, "patches", patches(spec));
        spec.get("images").items().iter().for_each(|image| set_image(&mut kustomization, image));
        if !spec.get("buildMetadata").items().is_empty() {
            kustomization["buildMetadata"] = spec.get("buildMetadata").to_json();
        }
        Ok(kustomization)
    });
    staged.loaded.extend(kustomization_in(files, &folder).map(|(_, entry)| entry.found.identity()));
    staged.loaded.extend(files.identity(&folder));
    staged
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
fn set_image(kustomization: &mut Json, image: &Node) {
    let mut listed = kustomization.get_mut("images").and_then(Json::as_array_mut).into_iter().flatten();
    let Some(same) =
        listed.find(|listed| listed.is_object() && listed["name"].as_str() == stated(image, "name"))
    else {
        return append(kustomization, "images", [image.to_json()]);
    };
    if let Some(name) = stated(image, "newName") {
        same["newName"] = name.into();
    }
    if stated(image, "newTag").or(stated(image, "digest")).is_some() {
        (same["newTag"], same["digest"]) = (stated(image, "newTag").into(), stated(image, "digest").into());
    }
}
