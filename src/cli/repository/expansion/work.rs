//! The runs of kustomize and helm: those that are due, and the results of those that are done.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};

use anyhow::Result;

use super::settings::Settings;
use crate::cli::console::Console;
use crate::cli::repository::helm::{Chart, RemoteChart, Render};
use crate::cli::repository::kustomize::Build;
use crate::cli::repository::manifest::Manifest;
use crate::cli::repository::obstacle::{Halt, Obstacle};
use crate::pipeline::Fingerprint;

pub type Manifests = Arc<[Manifest]>;

#[derive(Default)]
pub struct Work {
    builds: Queue<Fingerprint, Arc<Build>, Manifests>,
    downloads: Queue<RemoteChart, RemoteChart, Arc<Chart>>,
    renders: Queue<Fingerprint, Render, Manifests>,
}

impl Work {
    pub fn built(&mut self, build: &Arc<Build>) -> Result<Manifests, Halt> {
        self.builds.result(build.key, build.clone())
    }

    pub fn rendered(&mut self, render: Render) -> Result<Manifests, Halt> {
        self.renders.result(render.key, render)
    }

    pub fn downloaded(&mut self, remote: &RemoteChart, settings: &Settings) -> Result<Arc<Chart>, Halt> {
        if !self.downloads.done.contains_key(remote) {
            match settings.cache.get(remote) {
                Some(chart) => drop(self.downloads.done.insert(remote.clone(), Ok(chart.into()))),
                None => settings.hosts.require(&remote.repository, &remote.shown())?,
            }
        }
        self.downloads.result(remote.clone(), remote.clone())
    }

    /// A new round notes afresh what is due.
    pub fn forget_due(&mut self) {
        self.builds.due.clear();
        self.downloads.due.clear();
        self.renders.due.clear();
    }

    /// Returns whether any was due.
    pub fn build(&mut self, settings: &Settings, console: &mut Console) -> Result<bool> {
        self.builds.run("building kustomizations", console, |build| {
            Ok(build.run(&settings.hosts, settings.timeout)?.map(Arc::from))
        })
    }

    /// Returns whether any was due.
    pub fn fetch_and_render(&mut self, settings: &Settings, console: &mut Console) -> Result<bool> {
        let has_fetched = self.downloads.run("downloading charts", console, |remote| {
            let downloaded = remote.download(&settings.hosts, settings.timeout)?;
            downloaded.iter().try_for_each(|one| settings.cache.keep(&one.exact, &one.archive))?;
            Ok(downloaded.map(|one| one.chart.into()))
        })?;
        Ok(has_fetched
            || self.renders.run("rendering releases", console, |render| {
                Ok(render.run(settings.timeout)?.map(Arc::from))
            })?)
    }
}

struct Queue<Key, Task, Product> {
    due: BTreeMap<Key, Task>,
    done: HashMap<Key, Result<Product, Obstacle>>,
}

impl<Key, Task, Product> Default for Queue<Key, Task, Product> {
    fn default() -> Self {
        Self { due: BTreeMap::new(), done: HashMap::new() }
    }
}

impl<Key: Clone + Ord + Hash + Sync, Task: Sync, Product: Clone + Send> Queue<Key, Task, Product> {
    fn result(&mut self, key: Key, task: Task) -> Result<Product, Halt> {
        if let Some(result) = self.done.get(&key) {
            return Ok(result.clone()?);
        }
        self.due.insert(key, task);
        Err(Halt::Waits)
    }

    /// Runs the due tasks side by side. After an error, no further one is started.
    fn run(
        &mut self,
        doing: &str,
        console: &mut Console,
        work: impl Fn(&Task) -> Result<Result<Product, Obstacle>> + Sync,
    ) -> Result<bool> {
        let due = Vec::from_iter(std::mem::take(&mut self.due));
        let (next, has_failed, (sender, results)) =
            (AtomicUsize::new(0), AtomicBool::new(false), mpsc::channel());
        let take_turns = |sender: mpsc::Sender<_>| {
            while let Some((key, task)) = due.get(next.fetch_add(1, Ordering::Relaxed)) {
                if has_failed.load(Ordering::Relaxed) || sender.send((key, work(task))).is_err() {
                    break;
                }
            }
        };
        let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get() + 1).min(due.len());
        std::thread::scope(|scope| {
            for sender in vec![sender; workers] {
                std::thread::Builder::new().spawn_scoped(scope, || take_turns(sender))?;
            }
            for finished in 0..due.len() {
                console.progress(&format!("{doing}: {finished} of {}", due.len()));
                let (key, result) = results.recv()?;
                self.done
                    .insert(key.clone(), result.inspect_err(|_| has_failed.store(true, Ordering::Relaxed))?);
            }
            Ok(!due.is_empty())
        })
    }
}
