//! What an Application's `kustomize` options add to a kustomization.

use serde_json::{Value as Json, json};

use super::application::Source;
use crate::repository::kustomize::{Dialect, Overlay, Patches};
use crate::repository::manifest::{is_true, stated};
use crate::repository::sources::Folder;
use crate::repository::unit::Build;
use crate::yaml::Node;

pub fn build(source: &Source, folder: Folder) -> Build {
    let options = source.spec.get("kustomize");
    let map = |key: &str, takes_variables: bool| {
        let value = |text: &str| if takes_variables { source.with_environment(text) } else { text.into() };
        let entries = options.get(key).entries().iter();
        let entries =
            entries.map(|entry| (entry.key.as_str(), value(entry.node.scalar_text().unwrap_or_default())));
        Some(Json::from_iter(entries)).filter(|map| *map != json!({}))
    };
    let mut overlay = Overlay {
        dialect: Dialect::Argo,
        has_secret: !source.application.object.secrets.is_empty(),
        ..Overlay::default()
    };
    for field in ["namePrefix", "nameSuffix", "namespace"] {
        overlay.replaced.extend(stated(options, field).map(|text| (field, text.into())));
    }
    let annotations = map("commonAnnotations", is_true(options, "commonAnnotationsEnvsubst"));
    overlay.replaced.extend(annotations.map(|all| ("commonAnnotations", all)));
    if let Some(pairs) = map("commonLabels", true) {
        let (selectors, templates) =
            (!is_true(options, "labelWithoutSelector"), is_true(options, "labelIncludeTemplates"));
        overlay.added.push((
            "labels",
            json!({ "pairs": pairs, "includeSelectors": selectors, "includeTemplates": templates }),
        ));
    }
    for replica in options.get("replicas").items() {
        let count = replica.get("count").scalar_text().and_then(|count| count.parse::<u32>().ok());
        overlay.added.push(("replicas", json!({ "name": stated(replica, "name"), "count": count })));
    }
    overlay.add_components(&folder, options.get("components"), is_true(options, "ignoreMissingComponents"));
    let images = options.get("images").items().iter().filter_map(Node::as_str);
    overlay.patches = Patches {
        patches: options.get("patches").items().iter().map(Node::to_json).collect(),
        images: images.map(|written| image(&source.with_environment(written))).collect(),
    };
    Build::Kustomize(folder, overlay)
}

/// From `old=new:tag@digest`, of which each part but one name is optional.
fn image(written: &str) -> Json {
    let (old, new) = written.split_once('=').map_or((None, written), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').map_or((new, None), |(new, digest)| (new, Some(digest)));
    let (new, tag) = new
        .rsplit_once(':')
        .filter(|(_, tag)| !tag.contains('/'))
        .map_or((new, None), |(new, tag)| (new, Some(tag)));
    json!({ "name": old.unwrap_or(new), "newName": old.map(|_| new), "newTag": tag, "digest": digest })
}
