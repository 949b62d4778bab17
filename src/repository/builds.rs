//! Building units. A run of kustomize or helm is first noted as due, and later made side by side with the others.
//!
//! Each round and both sides of a plan ask for mostly the same, so every result is kept by a fingerprint.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde_json::json;

use super::helm::{Capabilities, Chart, ChartPlace, ChartSource, Release, RemoteChart, Render};
use super::kustomize::{self, ChartFiles, Dialect, ListedChart, Overlay, Staged, Supplies};
use super::manifest::Manifests;
use super::memory::Memory;
use super::obstacle::{Failure, Halt, Obstacle};
use super::settings::Settings;
use super::sources::{Folder, Places};
use super::unit::{Build, Finished, Recipe};
use super::walk::CHART;
use crate::findings::Draft;
use crate::pipeline::{Cause, Fingerprint};
use crate::system::progress;

pub struct Builds {
    pub settings: Settings,
    /// Those of the side that is being read.
    pub places: Rc<Places>,
    memory: Memory,
    /// What a chart is told in this round, with its fingerprint.
    capabilities: (Fingerprint, Arc<Capabilities>),
    staged: HashMap<Fingerprint, Rc<Staged>>,
    charts: HashMap<Fingerprint, (Fingerprint, Arc<Chart>)>,
    finished: HashMap<(Fingerprint, Fingerprint), Finished>,
    kustomizations: Queue<Arc<kustomize::Build>, Manifests>,
    evaluations: Queue<Render, (Manifests, Vec<Draft>)>,
    downloads: Queue<RemoteChart, Arc<Chart>>,
    renders: Queue<Render, (Manifests, Vec<Draft>)>,
}

/// What a unit makes.
#[derive(Clone)]
pub struct Output {
    pub manifests: Manifests,
    pub warning: Option<Draft>,
    /// The findings about its patches. Each message goes on from the unit's name.
    pub of_patches: Vec<Draft>,
    /// The files that kustomize has built it from.
    pub staged: Option<Rc<Staged>>,
}

impl Builds {
    pub fn new(settings: Settings) -> Self {
        let (places, staged, charts, finished) = Default::default();
        let (kustomizations, evaluations, downloads, renders) =
            (Queue::new(), Queue::new(), Queue::new(), Queue::new());
        let memory = Memory::new(settings.cache.0.as_deref(), settings.timeout);
        let capabilities = (Fingerprint::default(), settings.capabilities(&BTreeSet::new()).into());
        Self {
            settings,
            places,
            memory,
            capabilities,
            staged,
            charts,
            finished,
            kustomizations,
            evaluations,
            downloads,
            renders,
        }
    }

    /// A new round notes afresh what is due. `api_versions` are those that the repository's CRDs add.
    pub fn start_round(&mut self, api_versions: &BTreeSet<String>) {
        let capabilities = self.settings.capabilities(api_versions);
        self.capabilities = (Fingerprint::of_value(&capabilities), capabilities.into());
        self.kustomizations.due.clear();
        self.evaluations.due.clear();
        self.downloads.due.clear();
        self.renders.due.clear();
    }

    pub fn output(&mut self, recipe: &Recipe) -> Result<Output, Halt> {
        let without_findings = |built| (built, Vec::new());
        let (key, built, staged) = match &recipe.build {
            Build::Given(objects) => {
                (Fingerprint::of_value(objects), Ok(without_findings(objects.clone())), None)
            }
            Build::Patched(objects, patches) => {
                let build = patches.applied_to(objects);
                let key = Fingerprint::of_value(&build);
                (key, self.kustomizations.result(key, build.into()).map(without_findings), None)
            }
            Build::Kustomize(folder, overlay) => {
                let staged = self.staged(folder, overlay);
                let (key, build) = staged.build.clone()?;
                (key, self.kustomizations.result(key, build).map(without_findings), Some(staged))
            }
            Build::Helm(source, release) => {
                let (chart, (of_capabilities, capabilities)) =
                    (self.chart(source)?, self.capabilities.clone());
                let key = Fingerprint::of_value(&(chart.0, release, of_capabilities));
                (
                    key,
                    self.renders.result(key, Render { chart, release: release.clone(), capabilities }),
                    None,
                )
            }
        };
        // A build may fail only for what was left out of it. The GitOps tool would not fail there.
        let left_out =
            staged.as_ref().and_then(|staged| staged.left_out.first()).map(|(.., obstacle)| obstacle);
        let (built, of_patches) = match (built, left_out.or(recipe.if_it_fails.as_ref())) {
            (Err(Halt::Blocked(_)), Some(truer)) => return Err(truer.clone().into()),
            (built, _) => built?,
        };
        let (manifests, warning) = match &recipe.finish {
            Some(finish) => {
                self.finished.entry((key, finish.key)).or_insert_with(|| (finish.apply)(&built)).clone()?
            }
            None => (built, None),
        };
        Ok(Output { manifests, warning, of_patches, staged })
    }

    pub fn staged(&mut self, folder: &Folder, overlay: &Overlay) -> Rc<Staged> {
        let key = Fingerprint::of_value(&(folder, overlay));
        if let Some(known) = self.staged.get(&key) {
            return known.clone();
        }
        let hosts = self.settings.hosts.clone();
        let charts = &mut |listed: &ListedChart| match overlay.dialect {
            Dialect::Flux => {
                Err(Obstacle::fails("its kustomization has helmCharts, which Flux does not render").into())
            }
            _ => self.listed_chart(listed),
        };
        let staged = Rc::new(overlay.stage(folder, Supplies { hosts: &hosts, charts }));
        if !matches!(staged.build, Err(Halt::Waits)) {
            self.staged.insert(key, staged.clone());
        }
        staged
    }

    fn listed_chart(&mut self, listed: &ListedChart) -> Result<ChartFiles, Halt> {
        let ListedChart { name, repository, version, folder, .. } = listed;
        let place = match self.places.chart(&[name]) {
            _ if Chart::is_at(folder) => ChartPlace::Local(folder.clone()),
            Some((copy, _)) => ChartPlace::Local(copy),
            None if repository.is_empty() => {
                return Err(folder.files.lack(&folder.path.join(CHART), "it lists the chart", name).into());
            }
            None => ChartPlace::Remote(RemoteChart::new(repository, name, version, false)),
        };
        let mut chart = Arc::unwrap_or_clone(self.chart(&place.into())?.1);
        // kustomize cannot tell helm to skip a schema, and it needs the default values as a file.
        if chart.has_schema_elsewhere() {
            chart.files.retain(|path, _| !path.ends_with("values.schema.json"));
        }
        if chart.has_schema_elsewhere() {
            let why = "a chart that it lists depends on one whose values schema refers to another file or to an address";
            return Err(Obstacle::new(Cause::OutsideRepository, why).into());
        }
        chart.files.entry("values.yaml".into()).or_insert_with(|| b"{}"[..].into());
        let Capabilities { kube_version, api_versions } = self.settings.capabilities(&BTreeSet::new());
        Ok(ChartFiles {
            files: chart.files,
            defaults: json!({ "apiVersions": api_versions, "kubeVersion": kube_version }),
        })
    }

    /// Renders a chart that only evaluates templates. It does not wait until all else is known, as a release does.
    pub fn evaluated(&mut self, chart: Chart, release: Release) -> Result<Manifests, Halt> {
        let chart = (Fingerprint::of_value(&chart), Arc::new(chart));
        let key = Fingerprint::of_value(&(chart.0, &release));
        let render = Render { chart, release: release.into(), capabilities: self.capabilities.1.clone() };
        Ok(self.evaluations.result(key, render)?.0)
    }

    /// The complete chart, with the fingerprint of its files.
    fn chart(&mut self, source: &ChartSource) -> Result<(Fingerprint, Arc<Chart>), Halt> {
        let key = Fingerprint::of_value(source);
        if let Some(known) = self.charts.get(&key) {
            return Ok(known.clone());
        }
        let chart = source.complete(&mut |remote| self.downloaded(remote))?;
        Ok(self.charts.entry(key).or_insert((Fingerprint::of_value(&chart), chart.into())).clone())
    }

    fn downloaded(&mut self, remote: &RemoteChart) -> Result<Arc<Chart>, Halt> {
        let key = Fingerprint::of_value(remote);
        if !self.downloads.done.contains_key(&key) {
            match self.settings.cache.get(remote) {
                Some(chart) => drop(self.downloads.done.insert(key, Ok(chart.into()))),
                None => self.settings.hosts.require(&remote.repository, &remote.shown())?,
            }
        }
        self.downloads.result(key, remote.clone())
    }

    /// Runs all that is due but charts. Returns whether there was any.
    pub fn run_all_but_charts(&mut self) -> Result<bool> {
        let (hosts, memory) = (&self.settings.hosts, &self.memory);
        let has_built = self
            .kustomizations
            .run("building kustomizations", |build| Ok(build.run(hosts, memory)?.into()))?;
        Ok(self.evaluations.run("evaluating templates", |render| render.run(memory))? || has_built)
    }

    /// Returns whether any run was due.
    pub fn run_charts(&mut self) -> Result<bool> {
        let Settings { hosts, timeout, cache, .. } = &self.settings;
        let has_downloaded = self.downloads.run("downloading charts", |remote| {
            let downloaded = remote.download(hosts, *timeout)?;
            cache.keep(&downloaded.exact, &downloaded.archive)?;
            Ok(downloaded.chart.into())
        })?;
        Ok(has_downloaded || self.renders.run("rendering releases", |render| render.run(&self.memory))?)
    }
}

struct Queue<Task, Product> {
    due: BTreeMap<Fingerprint, Task>,
    done: HashMap<Fingerprint, Result<Product, Obstacle>>,
}

impl<Task: Send, Product: Clone + Send> Queue<Task, Product> {
    fn new() -> Self {
        Self { due: BTreeMap::new(), done: HashMap::new() }
    }

    fn result(&mut self, key: Fingerprint, task: Task) -> Result<Product, Halt> {
        if let Some(result) = self.done.get(&key) {
            return Ok(result.clone()?);
        }
        self.due.insert(key, task);
        Err(Halt::Waits)
    }

    /// Runs the due tasks side by side, and returns whether there were any.
    fn run(&mut self, doing: &str, work: impl Fn(Task) -> Result<Product, Failure> + Sync) -> Result<bool> {
        if self.due.is_empty() {
            return Ok(false);
        }
        let due = Vec::from_iter(std::mem::take(&mut self.due));
        let progress = progress::line(&format!("{doing}: {{pos}} of {{len}}..."), due.len())?;
        let run_one = |(key, task)| {
            let result = match work(task) {
                Ok(product) => Ok(product),
                Err(Failure::OfUnit(obstacle)) => Err(obstacle),
                Err(Failure::OfMachine(error)) => return Err(error),
            };
            progress.inc(1);
            Ok((key, result))
        };
        // A thread mostly waits for its program, so there is one more than there are cores.
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get() + 1).min(due.len());
        let pool = ThreadPoolBuilder::new().num_threads(threads).build()?;
        let results: Result<Vec<_>> =
            pool.install(|| due.into_par_iter().with_max_len(1).map(run_one).collect());
        self.done.extend(results?);
        Ok(true)
    }
}
