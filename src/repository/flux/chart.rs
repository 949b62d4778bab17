//! Finding a HelmRelease's chart, as source-controller does.

use super::sources::{Sources, describe};
use crate::pipeline::{Cause, Fingerprint};
use crate::repository::catalog::Catalog;
use crate::repository::helm::{Chart, ChartPlace, ChartSource, RemoteChart, ValuesFiles};
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::reference::Reference;
use crate::repository::sources::{Folder, clamped};
use crate::repository::tree::Found;
use crate::repository::walk::CHART;
use crate::yaml::Node;

/// What a HelmRelease says about its chart, in its own spec or in the object that its `chartRef` names.
pub struct Wanted<'a> {
    /// A name or a path. Empty if the whole source is the chart.
    chart: &'a str,
    source: Reference,
    /// It has the version and the values files.
    spec: &'a Node,
    catalog: &'a Catalog,
}

impl<'a> Wanted<'a> {
    pub fn of(release: &'a Manifest, catalog: &'a Catalog) -> Self {
        let namespace = catalog.reference_to(release).namespace;
        let referred = Reference::written(release.spec().get("chartRef"), &namespace);
        let (spec, namespace) = match catalog.get(&referred) {
            Some(object) if referred.kind == "HelmChart" => (object.spec(), &referred.namespace),
            _ if !referred.name.is_empty() => {
                return Self { chart: "", source: referred, spec: Node::absent(), catalog };
            }
            _ => (release.spec().path("chart.spec"), &namespace),
        };
        let source = Reference::written(spec.get("sourceRef"), namespace);
        Self { chart: stated(spec, "chart").unwrap_or_default(), source, spec, catalog }
    }

    pub fn is_remote(&self) -> bool {
        ["HelmRepository", "OCIRepository"].contains(&self.source.kind.as_str())
    }

    /// Of what chooses the chart.
    pub fn choice(&self) -> Fingerprint {
        Fingerprint::of_value(&(
            &self.source,
            self.spec.get("version").to_json(),
            describe(&self.source, self.catalog),
        ))
    }

    /// Where the chart is, and whether that is a copy which stands in for the chosen one.
    pub fn source(&self, sources: &mut Sources) -> Result<(ChartSource, bool), Obstacle> {
        let (place, values_source, is_copy) = if let Some((folder, given)) = self.copy(sources) {
            if !Chart::is_at(&folder) {
                let why = format!("--chart names {}, which holds no chart", given.name.display());
                return Err(Obstacle::new(Cause::SourceElsewhere, why));
            }
            (ChartPlace::Local(folder), None, true)
        } else if self.is_remote() {
            (ChartPlace::Remote(self.remote()?), None, false)
        } else {
            let (folder, is_guessed) = self.in_source(sources)?;
            (ChartPlace::Local(folder.clone()), Some(folder.files), is_guessed)
        };
        let paths = self.spec.get("valuesFiles").items().iter().filter_map(Node::as_str);
        let values_files = ValuesFiles {
            paths: paths.map(str::to_owned).collect(),
            source: values_source,
            may_be_missing: is_true(self.spec, "ignoreMissingValuesFiles"),
        };
        Ok((ChartSource { place, values_files }, is_copy))
    }

    /// `--chart` takes the chart's name, and for a `chartRef` also the last part of the source's address.
    pub fn copy<'p>(&self, sources: &Sources<'p>) -> Option<(Folder, &'p Found)> {
        let url = stated(self.catalog.spec_of(&self.source), "url").unwrap_or_default();
        match self.chart {
            "" => sources.places.chart(&[
                &self.source.name,
                url.trim_end_matches('/').rsplit('/').next().unwrap_or_default(),
            ]),
            chart => sources.places.chart(&[chart]),
        }
    }

    fn remote(&self) -> Result<RemoteChart, Obstacle> {
        let Some(source) = self.catalog.get(&self.source) else {
            let name = if self.chart.is_empty() { &self.source.name } else { self.chart };
            let why = format!("its source {} is not in the repository", self.source);
            let obstacle = Obstacle::new(Cause::SourceElsewhere, why).for_lack_of(&self.source);
            return Err(obstacle.removed_by("--chart", &format!("{name}=DIR")));
        };
        source.require_known(&["url", "ref"])?;
        let spec = source.spec();
        let (url, is_insecure) = (stated(spec, "url").unwrap_or_default(), is_true(spec, "insecure"));
        if !self.chart.is_empty() {
            let version = self.spec.get("version").scalar_text().unwrap_or_default();
            return Ok(RemoteChart::new(url, self.chart, version, is_insecure));
        }
        let version = match (stated(spec, "ref.digest"), stated(spec, "ref.semver")) {
            (Some(digest), _) => format!("@{digest}"),
            (_, Some(range)) => range.into(),
            _ => format!(":{}", spec.path("ref.tag").scalar_text().unwrap_or("latest")),
        };
        Ok(RemoteChart { counts_every_tag: true, ..RemoteChart::at(url, &version, is_insecure) })
    }

    /// The chart's folder, and whether its source was only guessed to be this repository.
    fn in_source(&self, sources: &mut Sources) -> Result<(Folder, bool), Obstacle> {
        if self.chart.starts_with('/') {
            return Err(Obstacle::fails(
                "Flux refuses a chart's path that starts with a slash; start it with ./",
            ));
        }
        let (path, own) = (clamped(self.chart), sources.open(&self.source, self.catalog));
        let mut candidates = Vec::from_iter(own.clone().ok());
        // A source of another name is taken for this repository if the chart's path is there.
        if !self.chart.is_empty() && (own.is_err() || sources.is_this_repository(&self.source, self.catalog))
        {
            candidates.extend(
                sources.places.folders.iter().flat_map(|folder| sources.packed(folder, Node::absent())),
            );
        }
        match candidates.into_iter().map(|files| Folder { files, path: path.clone() }).find(Chart::is_at) {
            Some(folder) => Ok((folder, own.is_err())),
            None => Err(own?.lack(&path.join(CHART), "its chart is", self.chart)),
        }
    }
}
