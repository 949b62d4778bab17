//! The fields through which kustomize loads a file, a folder or an address.

use serde_json::Value as Json;

/// What kustomize does with the file that a field names.
#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// It takes objects from a file, a folder or an address.
    Resources,
    /// It runs the built-in generators or transformers that are configured there, or in the field itself.
    Plugins,
    File,
    /// The field may hold the patch itself.
    FileOrPatch,
    /// The field may start with `key=`.
    FileWithKey,
}

/// The fields that name files, in lower case.
pub const OF_KUSTOMIZATION: [(&str, Load); 19] = [
    ("resources", Load::Resources),
    ("bases", Load::Resources),
    ("components", Load::Resources),
    ("generators", Load::Plugins),
    ("transformers", Load::Plugins),
    ("validators", Load::Plugins),
    ("crds", Load::File),
    ("configurations", Load::File),
    ("openapi.path", Load::File),
    ("patches.path", Load::File),
    ("patchesjson6902.path", Load::File),
    ("patchesstrategicmerge", Load::FileOrPatch),
    ("replacements.path", Load::File),
    ("configmapgenerator.files", Load::FileWithKey),
    ("configmapgenerator.envs", Load::File),
    ("configmapgenerator.env", Load::File),
    ("secretgenerator.files", Load::FileWithKey),
    ("secretgenerator.envs", Load::File),
    ("secretgenerator.env", Load::File),
];
pub const OF_PLUGIN: [(&str, Load); 7] = [
    ("path", Load::File),
    ("paths", Load::FileOrPatch),
    ("replacements.path", Load::File),
    ("files", Load::FileWithKey),
    ("envs", Load::File),
    ("env", Load::File),
    ("targetfilepath", Load::File),
];
/// All that a folder of plugin configurations may state. A patch there could make one load any file.
pub const OF_PLUGIN_FOLDER: [&str; 7] =
    ["apiversion", "kind", "metadata", "resources", "nameprefix", "namesuffix", "namespace"];

/// The other fields of a kustomization.
pub const FURTHER_OF_KUSTOMIZATION: &str = "apiversion kind metadata namespace nameprefix namesuffix commonlabels labels \
    commonannotations images imagetags replicas vars sortoptions generatoroptions buildmetadata helmcharts helmglobals \
    helmchartinflationgenerator";

/// Go matches the keys of a struct whatever their case.
pub fn folded(key: &str) -> String {
    key.to_uppercase().to_lowercase()
}

/// Replaces each string at `field`, a path of keys that passes through lists. None removes the string.
pub fn for_each_text(value: &mut Json, field: &str, replace: &mut dyn FnMut(&str) -> Option<String>) {
    match value {
        Json::Array(items) => {
            items.iter_mut().for_each(|item| for_each_text(item, field, replace));
            items.retain(|item| !item.is_null());
        }
        Json::Object(entries) => {
            let (key, rest) = field.split_once('.').unwrap_or((field, ""));
            for (_, inner) in entries.iter_mut().filter(|(written, _)| folded(written) == key) {
                for_each_text(inner, rest, replace);
            }
        }
        Json::String(text) if field.is_empty() && !text.is_empty() => *value = replace(text).into(),
        _ => {}
    }
}

pub fn is_remote(target: &str) -> bool {
    let lower = target.to_lowercase();
    let has_user = lower.split('/').next().is_some_and(|first| first.contains('@') && first.contains(':'));
    lower.contains("://")
        || has_user
        || ["git::", "git@", "github.com"].iter().any(|start| lower.starts_with(start))
}
