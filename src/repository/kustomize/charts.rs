//! The `helmCharts` of a kustomization.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::fields::folded;
use crate::kubernetes::syntax;
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::Folder;
use crate::repository::tree::normal;

/// The fields of an entry that are passed on to kustomize. The others say where the chart is.
const PASSED_ON: [&str; 12] = [
    "releaseName",
    "nameTemplate",
    "namespace",
    "valuesFile",
    "additionalValuesFiles",
    "valuesInline",
    "valuesMerge",
    "includeCRDs",
    "skipHooks",
    "skipTests",
    "apiVersions",
    "kubeVersion",
];

pub struct ListedChart {
    pub name: String,
    /// These two are empty for a chart of the repository.
    pub repository: String,
    pub version: String,
    /// Where kustomize looks for it before it downloads it.
    pub folder: Folder,
    pub(super) entry: Json,
}

pub struct ChartFiles {
    pub files: BTreeMap<PathBuf, Arc<[u8]>>,
    /// Fields for its entry, which the kustomization outranks.
    pub defaults: Json,
}

/// Takes every field about charts out of the kustomization in `folder`, which messages call `name`.
pub(super) fn take_charts(
    kustomization: &mut Json,
    folder: &Folder,
    name: &str,
) -> Result<Vec<ListedChart>, Obstacle> {
    let [listed, globals, older] =
        ["helmCharts", "helmGlobals", "helmChartInflationGenerator"].map(|key| take(kustomization, key));
    if !older.is_null() {
        return Err(Obstacle::fails(format!(
            "{name} has a helmChartInflationGenerator; write helmCharts instead"
        )));
    }
    let home =
        folder.path.join(globals["chartHome"].as_str().filter(|home| !home.is_empty()).unwrap_or("charts"));
    let read = |mut written: Json| {
        let [chart, repository, version] =
            ["name", "repo", "version"].map(|key| match take(&mut written, key) {
                Json::String(text) => text,
                Json::Number(number) => number.to_string(),
                _ => String::new(),
            });
        let fields = PASSED_ON.iter().map(|&key| (key.to_owned(), take(&mut written, key)));
        let entry = Json::from(Map::from_iter(fields.filter(|(_, value)| !value.is_null())));
        // kustomize would hand a release's name that starts with a hyphen to helm as an option.
        if entry["releaseName"]
            .as_str()
            .is_some_and(|release| !release.is_empty() && !syntax::is_name(release))
        {
            return Err(Obstacle::fails(format!("{name} has a releaseName that is not valid")));
        }
        let versioned = if repository.is_empty() || version.is_empty() {
            String::new()
        } else {
            format!("{chart}-{version}")
        };
        let folder = Folder { files: folder.files.clone(), path: normal(&home.join(versioned).join(&chart)) };
        Ok(ListedChart { name: chart, repository, version, folder, entry })
    };
    listed.as_array().into_iter().flatten().cloned().map(read).collect()
}

/// Removes the key in any spelling, and returns its last value.
fn take(map: &mut Json, wanted: &str) -> Json {
    let mut last = Json::Null;
    if let Some(entries) = map.as_object_mut() {
        entries.retain(|key, value| {
            let is_it = folded(key) == folded(wanted);
            if is_it {
                last = value.take();
            }
            !is_it
        });
    }
    last
}
