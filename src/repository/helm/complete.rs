//! From where a chart lies to the files that helm is given: with its dependencies, and with its default values.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::chart::{Chart, Dependency};
use super::download::RemoteChart;
use crate::pipeline::Fingerprint;
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::sources::{Files, Folder, clamped};
use crate::repository::tree::normal;
use crate::repository::values::{merged, read_values};
use crate::repository::walk::CHART;
use crate::text::quote;

/// Gives a chart from the cache, or has it downloaded.
type Downloads<'a> = &'a mut dyn FnMut(&RemoteChart) -> Result<Arc<Chart>, Halt>;

#[derive(Hash)]
pub struct ChartSource {
    pub place: ChartPlace,
    pub values_files: ValuesFiles,
}

#[derive(Hash)]
pub enum ChartPlace {
    Remote(RemoteChart),
    Local(Folder),
}

/// The files that are merged to take the place of the chart's `values.yaml`.
#[derive(Default, Hash)]
pub struct ValuesFiles {
    pub paths: Vec<String>,
    /// The source that has them. None if the chart has them.
    pub source: Option<Rc<Files>>,
    pub may_be_missing: bool,
}

impl From<ChartPlace> for ChartSource {
    fn from(place: ChartPlace) -> Self {
        Self { place, values_files: ValuesFiles::default() }
    }
}

impl ChartSource {
    /// The [identity](crate::repository::tree::Found::identity) of its `Chart.yaml`, if it lies in a folder.
    pub fn identity(&self) -> Option<PathBuf> {
        let ChartPlace::Local(Folder { files, path }) = &self.place else { return None };
        Some(files.file(&path.join(CHART))?.found.identity())
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.place, ChartPlace::Remote(_))
    }

    /// Of its files, if they lie in a folder.
    pub fn local_content(&self) -> Fingerprint {
        let ChartPlace::Local(folder) = &self.place else { return Fingerprint::default() };
        Fingerprint::of_value(&Chart::read(folder).ok())
    }

    pub fn complete(&self, downloads: Downloads) -> Result<Chart, Halt> {
        let mut chart = match &self.place {
            ChartPlace::Remote(remote) => Arc::unwrap_or_clone(downloads(remote)?),
            ChartPlace::Local(folder) => with_dependencies(folder, downloads)?,
        };
        let ValuesFiles { paths, source, may_be_missing } = &self.values_files;
        let mut values = None;
        for path in paths {
            let content = match source {
                Some(source) => source.file(&clamped(path)).map(|entry| entry.read()).transpose()?,
                None => chart.files.get(&clamped(path)).cloned(),
            };
            let shown = format!("its values file {}", quote(path));
            if let Some(content) = content {
                values = Some(merged(values.unwrap_or(json!({})), &read_values(&content, &shown)?));
            } else if !may_be_missing {
                return Err(Obstacle::fails(format!("{shown} does not exist")).into());
            }
        }
        chart.files.extend(values.map(|values| ("values.yaml".into(), values.to_string().as_bytes().into())));
        Ok(chart)
    }
}

fn with_dependencies(folder: &Folder, downloads: Downloads) -> Result<Chart, Halt> {
    let mut chart = Chart::read(folder)?;
    let missing = chart.missing_dependencies()?;
    // All are asked for before any is missed, so that they are downloaded in one round.
    let found = Vec::from_iter(missing.iter().map(|one| dependency(one, folder, downloads)));
    for (dependency, found) in missing.iter().zip(found) {
        let place = Path::new("charts").join(clamped(&dependency.name));
        chart.files.extend(found?.files.iter().map(|(path, content)| (place.join(path), content.clone())));
    }
    Ok(chart)
}

fn dependency(dependency: &Dependency, chart: &Folder, downloads: Downloads) -> Result<Arc<Chart>, Halt> {
    let Dependency { name, version, repository } = dependency;
    let written = match repository.strip_prefix("file://") {
        Some(path) => path.into(),
        None if repository.is_empty() => format!("charts/{name}"),
        None => return downloads(&RemoteChart::new(repository, name, version, false)),
    };
    let folder = Folder { files: chart.files.clone(), path: normal(&chart.path.join(&written)) };
    if !Chart::is_at(&folder) {
        return Err(folder.files.lack(&folder.path.join(CHART), "its chart depends on", &written).into());
    }
    Ok(Chart::read(&folder)?.into())
}
