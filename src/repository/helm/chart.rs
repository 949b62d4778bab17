//! A chart's files, in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value as Json;

use crate::repository::catalog::{CRD, served_by};
use crate::repository::manifest::Manifest;
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Entry, Folder, unpack};
use crate::repository::values::read_values;
use crate::repository::walk::CHART;

pub type Contents = BTreeMap<PathBuf, Arc<[u8]>>;

/// How many charts may be packed one within the other.
const DEEPEST: usize = 8;

#[derive(Clone, Hash)]
pub struct Chart {
    pub files: Contents,
}

/// A chart that another one needs, and does not hold in its `charts` folder.
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub repository: String,
}

impl Chart {
    /// Whether `folder` is a chart's folder or a file, which is taken for a `.tgz`.
    pub fn is_at(Folder { files, path }: &Folder) -> bool {
        files.file(path).or_else(|| files.file(&path.join(CHART))).is_some()
    }

    pub fn read(Folder { files, path }: &Folder) -> Result<Self, Obstacle> {
        if let Some(archive) = files.file(path) {
            return Self::unpacked(&archive.read()?);
        }
        let read = |(whole, entry): (PathBuf, Entry)| {
            Ok((whole.strip_prefix(path).unwrap_or(&whole).into(), entry.read()?))
        };
        Ok(Self { files: files.under(path).into_iter().map(read).collect::<Result<_, Obstacle>>()? })
    }

    pub fn unpacked(archive: &[u8]) -> Result<Self, Obstacle> {
        let files = unpack(archive)
            .map_err(|error| Obstacle::fails(format!("its chart cannot be unpacked: {error}")))?;
        // The first part of each path is the chart's name. Helm applies `.helmignore` to folders only.
        let files =
            files.into_iter().map(|(path, content)| (PathBuf::from_iter(path.iter().skip(1)), content));
        let files: Contents =
            files.filter(|(path, _)| path.file_name().is_some() && path != ".helmignore").collect();
        if !files.contains_key(Path::new(CHART)) {
            return Err(Obstacle::fails("its chart's archive holds no Chart.yaml"));
        }
        Ok(Self { files })
    }

    /// An empty map if the chart has no such file.
    pub fn yaml(&self, name: &str) -> Result<Json, Obstacle> {
        read_values(
            self.files.get(Path::new(name)).map_or(&[], |content| content),
            &format!("its chart's {name}"),
        )
    }

    pub fn missing_dependencies(&self) -> Result<Vec<Dependency>, Obstacle> {
        let lists =
            ["Chart.lock", CHART, "requirements.lock", "requirements.yaml"].map(|name| self.yaml(name));
        let lists = lists.into_iter().collect::<Result<Vec<_>, _>>()?;
        let listed = lists.iter().find_map(|list| list["dependencies"].as_array()).into_iter().flatten();
        let text = |item: &Json, key| item[key].as_str().unwrap_or_default().to_owned();
        let dependencies = listed.map(|item| Dependency {
            name: text(item, "name"),
            version: text(item, "version"),
            repository: text(item, "repository"),
        });
        let present = Vec::from_iter(
            self.subcharts().filter_map(|subchart| Some(text(&subchart.yaml(CHART).ok()?, "name"))),
        );
        Ok(dependencies.filter(|dependency| !present.contains(&dependency.name)).collect())
    }

    /// The charts directly in `charts`. One that is a folder comes with its `Chart.yaml` alone.
    fn subcharts(&self) -> impl Iterator<Item = Self> {
        self.files.iter().filter(|(path, _)| path.starts_with("charts")).filter_map(|(path, content)| {
            match path.components().count() {
                2 => Self::unpacked(content).ok(),
                3 if path.ends_with(CHART) => Some(Self { files: [(CHART.into(), content.clone())].into() }),
                _ => None,
            }
        })
    }

    /// What its `crds` folder adds to the cluster. Helm installs those before it renders the rest.
    pub fn own_api_versions(&self) -> Vec<String> {
        let files = self.files.iter().filter(|(path, _)| path.starts_with("crds"));
        let objects = files
            .flat_map(|(_, content)| Manifest::all_in(&String::from_utf8_lossy(content)).unwrap_or_default());
        objects.filter(|object| object.is(CRD)).flat_map(|crd| served_by(&crd.node)).collect()
    }

    /// Whether Helm would load a part of a values schema from another file or from an address.
    pub fn has_schema_elsewhere(&self) -> bool {
        has_schema_elsewhere(&self.files, 0)
    }
}

/// What cannot be checked counts as yes.
fn has_schema_elsewhere(files: &Contents, depth: usize) -> bool {
    files.iter().any(|(path, content)| {
        if path.ends_with("values.schema.json") {
            return serde_json::from_slice(content).map_or(true, |schema| refers_elsewhere(&schema));
        }
        path.extension().is_some_and(|extension| extension == "tgz")
            && (depth == DEEPEST
                || unpack(content).map_or(true, |inner| has_schema_elsewhere(&inner, depth + 1)))
    })
}

fn refers_elsewhere(schema: &Json) -> bool {
    let is_elsewhere = |(key, value): (&String, &Json)| match (key.as_str(), value.as_str()) {
        ("$ref" | "$dynamicRef" | "$recursiveRef", Some(target)) => !target.starts_with('#'),
        ("$schema", Some(target)) => !["http://json-schema.org/", "https://json-schema.org/"]
            .iter()
            .any(|start| target.starts_with(start)),
        _ => refers_elsewhere(value),
    };
    schema.as_object().is_some_and(|entries| entries.iter().any(is_elsewhere))
        || schema.as_array().is_some_and(|items| items.iter().any(refers_elsewhere))
}
