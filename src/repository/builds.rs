//! Building units. A run of kustomize or helm is first noted as due, and later made side by side with the others.
//!
//! Each round and both sides of a plan ask for mostly the same, so every result is kept by a fingerprint.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;

use super::helm::{Capabilities, Chart, ChartSource, RemoteChart, Render};
use super::kustomize::{self, Overlay, Staged};
use super::manifest::Manifests;
use super::obstacle::{Failure, Halt, Obstacle};
use super::settings::Settings;
use super::sources::Folder;
use super::unit::{Build, Finished, Recipe};
use crate::findings::Draft;
use crate::pipeline::Fingerprint;
use crate::system::progress;

pub struct Builds {
    pub settings: Settings,
    staged: HashMap<Fingerprint, Rc<Staged>>,
    charts: HashMap<Fingerprint, (Fingerprint, Arc<Chart>)>,
    finished: HashMap<(Fingerprint, Fingerprint), Finished>,
    kustomizations: Queue<Arc<kustomize::Build>, Manifests>,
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
        let (staged, charts, finished) = Default::default();
        let (kustomizations, downloads, renders) = (Queue::new(), Queue::new(), Queue::new());
        Self { settings, staged, charts, finished, kustomizations, downloads, renders }
    }

    pub fn output(&mut self, recipe: &Recipe, capabilities: &Arc<Capabilities>) -> Result<Output, Halt> {
        let (key, built, staged) = match &recipe.build {
            Build::Kustomize { source, overlay, namespace } => {
                let staged = self.staged(source, overlay, namespace);
                let (key, build) = staged.build.clone()?;
                (key, self.kustomizations.result(key, build).map(|built| (built, Vec::new())), Some(staged))
            }
            Build::Helm { source, release, namespace } => {
                let (of_chart, chart) = self.chart(source)?;
                let key = Fingerprint::of_value(&(of_chart, release, namespace, capabilities));
                let render = Render {
                    chart,
                    release: release.clone(),
                    namespace: namespace.clone(),
                    capabilities: capabilities.clone(),
                };
                (key, self.renders.result(key, render), None)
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

    pub fn staged(&mut self, source: &Folder, overlay: &Overlay, namespace: &Option<String>) -> Rc<Staged> {
        let stage = || overlay.stage(source, namespace.as_deref(), &self.settings.hosts).into();
        self.staged.entry(Fingerprint::of_value(&(source, overlay, namespace))).or_insert_with(stage).clone()
    }

    /// What a kustomization builds as it is written.
    pub fn built(&mut self, staged: &Staged) -> Result<Manifests, Halt> {
        let (key, build) = staged.build.clone()?;
        self.kustomizations.result(key, build)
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

    /// A new round notes afresh what is due.
    pub fn forget_due(&mut self) {
        self.kustomizations.due.clear();
        self.downloads.due.clear();
        self.renders.due.clear();
    }

    /// Returns whether any run was due.
    pub fn run_kustomize(&mut self) -> Result<bool> {
        let Settings { hosts, timeout, .. } = &self.settings;
        self.kustomizations.run("building kustomizations", |build| Ok(build.run(hosts, *timeout)?.into()))
    }

    /// Returns whether any run was due.
    pub fn run_helm(&mut self) -> Result<bool> {
        let Settings { hosts, timeout, cache, .. } = &self.settings;
        let has_downloaded = self.downloads.run("downloading charts", |remote| {
            let downloaded = remote.download(hosts, *timeout)?;
            cache.keep(&downloaded.exact, &downloaded.archive)?;
            Ok(downloaded.chart.into())
        })?;
        Ok(has_downloaded || self.renders.run("rendering releases", |render| render.run(*timeout))?)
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
