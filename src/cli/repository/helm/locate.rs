//! Finding a HelmRelease's chart, and completing it as source-controller does.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::chart::{Chart, Dependency};
use super::download::RemoteChart;
use crate::cli::repository::catalog::{Catalog, Reference};
use crate::cli::repository::manifest::{Manifest, is_true, stated};
use crate::cli::repository::obstacle::{Halt, Obstacle};
use crate::cli::repository::sources::{Files, Sources, clamped, describe};
use crate::cli::repository::tree::{Found, normal};
use crate::cli::repository::values::{merged, read_values};
use crate::pipeline::{Cause, Fingerprint};
use crate::text::quote;
use crate::yaml::Node;

/// Gives a chart from the cache, or has it downloaded.
pub type Downloads<'a> = &'a mut dyn FnMut(&RemoteChart) -> Result<Arc<Chart>, Halt>;

/// None if there is no chart at a path.
type Read = Result<Option<Arc<Chart>>, Obstacle>;

/// The charts of one side of a plan.
pub struct Charts {
    /// From `--chart`.
    given: Vec<(String, Found)>,
    /// Where a chart's path may start if its source is not known: the repository's top, and the folders below it.
    fallbacks: Vec<Found>,
    read: HashMap<(Fingerprint, PathBuf), Read>,
    completed: HashMap<Fingerprint, Arc<Chart>>,
}

/// What a HelmRelease says about its chart, in its own spec or in the object that its `chartRef` names.
struct Wanted<'a> {
    /// A name or a path. Empty if the whole source is the chart.
    chart: &'a str,
    source: Reference,
    /// It has the version and the values files.
    spec: &'a Node,
}

impl<'a> Wanted<'a> {
    fn of(release: &'a Manifest, catalog: &'a Catalog) -> Self {
        let namespace = catalog.reference_to(release).namespace;
        let referred = Reference::written(release.spec().get("chartRef"), &namespace);
        let (spec, namespace) = match catalog.get(&referred) {
            Some(object) if referred.kind == "HelmChart" => (object.spec(), &referred.namespace),
            _ if !referred.name.is_empty() => {
                return Self { chart: "", source: referred, spec: Node::absent() };
            }
            _ => (release.spec().path("chart.spec"), &namespace),
        };
        Self {
            chart: stated(spec, "chart").unwrap_or_default(),
            source: Reference::written(spec.get("sourceRef"), namespace),
            spec,
        }
    }

    fn is_remote(&self) -> bool {
        ["HelmRepository", "OCIRepository"].contains(&self.source.kind.as_str())
    }

    fn remote(&self, catalog: &Catalog) -> Result<RemoteChart, Obstacle> {
        let Some(source) = catalog.get(&self.source) else {
            let name = if self.chart.is_empty() { &self.source.name } else { self.chart };
            let why = format!("its source {} is not in the repository", self.source);
            return Err(
                Obstacle::new(Cause::SourceElsewhere, why).removed_by("--chart", &format!("{name}=DIR"))
            );
        };
        source.require_known(&["url", "ref"])?;
        let spec = source.spec();
        let (url, is_insecure) = (stated(spec, "url").unwrap_or_default(), is_true(spec, "insecure"));
        if !self.chart.is_empty() {
            let version = self.spec.get("version").scalar_text().filter(|version| !version.is_empty());
            return Ok(RemoteChart::new(url, self.chart, version.unwrap_or("*"), is_insecure));
        }
        let version = match (stated(spec, "ref.digest"), stated(spec, "ref.semver")) {
            (Some(digest), _) => format!("@{digest}"),
            (_, Some(range)) => range.into(),
            _ => format!(":{}", spec.path("ref.tag").scalar_text().unwrap_or("latest")),
        };
        let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
        Ok(RemoteChart::new(repository, name, &version, is_insecure))
    }
}

/// A chart, and where the paths of its dependencies and values files start.
struct Origin {
    chart: Arc<Chart>,
    /// None for a downloaded one.
    within: Option<(Rc<Files>, PathBuf)>,
    /// If not, they are paths within the chart.
    has_values_files_in_source: bool,
}

impl Charts {
    pub fn new(given: Vec<(String, Found)>, fallbacks: Vec<Found>) -> Self {
        Self { given, fallbacks, read: HashMap::new(), completed: HashMap::new() }
    }

    /// Whether the chart of `release` is in no folder that a change to the repository could alter.
    pub fn is_remote(&self, release: &Manifest, catalog: &Catalog) -> bool {
        let wanted = Wanted::of(release, catalog);
        wanted.is_remote() && self.given_for(&wanted, catalog).is_none()
    }

    pub fn source_of(release: &Manifest, catalog: &Catalog) -> Reference {
        Wanted::of(release, catalog).source
    }

    /// What chooses the chart of `release`.
    pub fn choice(release: &Manifest, catalog: &Catalog) -> Fingerprint {
        let Wanted { source, spec, .. } = Wanted::of(release, catalog);
        Fingerprint::of([
            source.to_string(),
            spec.get("version").to_json().to_string(),
            describe(&source, catalog),
        ])
    }

    /// The chart, and whether it is a copy that stands in for the one that the release chooses.
    pub fn of(
        &mut self,
        release: &Manifest,
        catalog: &Catalog,
        sources: &mut Sources,
        downloads: Downloads,
    ) -> Result<(Arc<Chart>, bool), Halt> {
        let wanted = Wanted::of(release, catalog);
        let (origin, stands_in) = if let Some(folder) = self.given_for(&wanted, catalog) {
            (self.given(&folder)?, true)
        } else if wanted.is_remote() {
            let chart = downloads(&wanted.remote(catalog)?)?;
            (Origin { chart, within: None, has_values_files_in_source: false }, false)
        } else {
            self.in_source(&wanted, catalog, sources)?
        };
        let place = origin.within.as_ref().map(|(files, path)| (files.key, path));
        let key = Fingerprint::of([format!("{:?} {place:?} {}", origin.chart.key, wanted.spec.to_json())]);
        if !self.completed.contains_key(&key) {
            let chart = self.complete(&origin, wanted.spec, downloads)?;
            self.completed.insert(key, chart);
        }
        Ok((self.completed.get(&key).unwrap_or(&origin.chart).clone(), stands_in))
    }

    /// `--chart` takes the chart's name, and for a `chartRef` also the last part of the source's address.
    fn given_for(&self, wanted: &Wanted, catalog: &Catalog) -> Option<Found> {
        let url =
            catalog.get(&wanted.source).and_then(|source| stated(source.spec(), "url")).unwrap_or_default();
        let names = match wanted.chart {
            "" => [&wanted.source.name, url.trim_end_matches('/').rsplit('/').next().unwrap_or_default()],
            chart => [chart; 2],
        };
        let given = names.iter().find_map(|name| self.given.iter().rfind(|(given, _)| given == name));
        given.map(|(_, folder)| folder.clone())
    }

    fn given(&mut self, folder: &Found) -> Result<Origin, Obstacle> {
        // Within the repository, a `file://` dependency may lie beside the chart.
        let top = self.fallbacks.first().filter(|top| folder.path.starts_with(&top.path)).cloned();
        let around_archive =
            || Found { path: folder.path.with_file_name(""), name: folder.name.with_file_name("") };
        let top =
            top.unwrap_or_else(|| if folder.path.is_file() { around_archive() } else { folder.clone() });
        let (files, path) =
            (Rc::new(Files::named(&top)), folder.path.strip_prefix(&top.path).unwrap_or(&folder.path));
        let lacking = || {
            Obstacle::new(
                Cause::SourceElsewhere,
                format!("--chart names {}, which holds no chart", folder.name.display()),
            )
        };
        let chart = self.read(&files, path)?.ok_or_else(lacking)?;
        Ok(Origin { chart, within: Some((files, path.into())), has_values_files_in_source: false })
    }

    fn in_source(
        &mut self,
        wanted: &Wanted,
        catalog: &Catalog,
        sources: &mut Sources,
    ) -> Result<(Origin, bool), Obstacle> {
        if wanted.chart.starts_with('/') {
            return Err(Obstacle::fails(
                "Flux refuses a chart's path that starts with a slash; start it with ./",
            ));
        }
        let (path, own) = (clamped(wanted.chart), sources.open(&wanted.source, catalog));
        let mut candidates = Vec::from_iter(own.clone().ok());
        // A source of another name is taken for this repository if the chart's path is there.
        if !wanted.chart.is_empty() && (own.is_err() || sources.is_this_repository(&wanted.source, catalog)) {
            candidates.extend(self.fallbacks.iter().flat_map(|folder| sources.open_folder(folder)));
        }
        for files in candidates {
            if let Some(chart) = self.read(&files, &path)? {
                return Ok((
                    Origin { chart, within: Some((files, path)), has_values_files_in_source: true },
                    own.is_err(),
                ));
            }
        }
        Err(own?.lack(&path.join("Chart.yaml"), "its chart is", wanted.chart))
    }

    fn read(&mut self, files: &Files, path: &Path) -> Read {
        self.read
            .entry((files.key, path.into()))
            .or_insert_with(|| Ok(Chart::at(files, path)?.map(Arc::new)))
            .clone()
    }

    /// Adds the dependencies that the chart lacks, and puts the `valuesFiles` in the place of its values.
    fn complete(&mut self, origin: &Origin, spec: &Node, downloads: Downloads) -> Result<Arc<Chart>, Halt> {
        let mut files = origin.chart.files.clone();
        if let Some((source, path)) = &origin.within {
            // All are asked for before any is missed, so that they are downloaded in one round.
            let dependencies = origin.chart.missing_dependencies()?;
            let found =
                Vec::from_iter(dependencies.iter().map(|one| self.dependency(one, source, path, downloads)));
            for (dependency, chart) in dependencies.iter().zip(found) {
                let folder = Path::new("charts").join(clamped(&dependency.name));
                files.extend(chart?.files.iter().map(|(path, content)| (folder.join(path), content.clone())));
            }
        }
        let mut values = None;
        for name in spec.get("valuesFiles").items().iter().filter_map(Node::as_str) {
            let content = match origin.within.as_ref().filter(|_| origin.has_values_files_in_source) {
                Some((source, _)) => source.file(&clamped(name)).map(|entry| entry.read()).transpose()?,
                None => origin.chart.files.get(&clamped(name)).cloned(),
            };
            let shown = format!("its values file {}", quote(name));
            match content {
                Some(content) => {
                    values = Some(merged(values.unwrap_or(json!({})), &read_values(&content, &shown)?))
                }
                None if is_true(spec, "ignoreMissingValuesFiles") => {}
                None => return Err(Obstacle::fails(format!("{shown} does not exist")).into()),
            }
        }
        files.extend(values.map(|values| ("values.yaml".into(), values.to_string().as_bytes().into())));
        Ok(Chart::new(files).into())
    }

    fn dependency(
        &mut self,
        dependency: &Dependency,
        source: &Files,
        chart: &Path,
        downloads: Downloads,
    ) -> Result<Arc<Chart>, Halt> {
        let Dependency { name, version, repository } = dependency;
        let written = match repository.strip_prefix("file://") {
            Some(path) => path.into(),
            None if repository.is_empty() => format!("charts/{name}"),
            None => {
                return downloads(&RemoteChart::new(
                    repository,
                    name,
                    if version.is_empty() { "*" } else { version },
                    false,
                ));
            }
        };
        let path = normal(&chart.join(&written));
        Ok(self
            .read(source, &path)?
            .ok_or_else(|| source.lack(&path.join("Chart.yaml"), "its chart depends on", &written))?)
    }
}
