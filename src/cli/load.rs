//! From options, the environment and the file system to a [`Job`].

use std::fs;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glob::Pattern;

use super::args::{ChangeOptions, ChartOptions, Inputs, JobOptions, ValuesOptions};
use super::console::Console;
use super::repository::walk::{self, Found};
use super::repository::{Expander, Tree, build_all};
use crate::pipeline::{Change, Gaps, Job, Source};
use crate::text::{count, join, join_some};
use crate::yaml::INPUT_LIMIT;

/// Nothing was named, and stdin is a terminal.
#[derive(Debug, thiserror::Error)]
#[error("no input")]
pub struct NoInput;

#[derive(Default)]
pub struct Loader {
    /// Files and folders that have another role, and are not manifests when a folder holds them.
    elsewhere: Vec<PathBuf>,
    has_read_stdin: bool,
    bytes_read: usize,
    expander: Option<Expander>,
    tree: Tree,
    /// Under `--base`, the side that is not being read. A path need only exist on one of the two.
    other_side: Option<Tree>,
    /// Under `--base`, what both sides get from stdin.
    stdin: Option<Vec<u8>>,
}

/// Wrappers around Helm tend to drop arguments, hence the environment.
fn or_from_environment(given: &[PathBuf], variable: &str) -> Vec<PathBuf> {
    match std::env::var_os(variable) {
        Some(list) if given.is_empty() => {
            std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
        }
        _ => given.to_vec(),
    }
}

impl Loader {
    pub fn expanding(charts: &ChartOptions) -> Self {
        Self { expander: Some(Expander::new(charts.named.clone())), ..Self::default() }
    }

    pub fn compare_with(&mut self, base: Tree) {
        self.other_side = Some(base);
    }

    pub fn change_sides(&mut self) {
        self.other_side.iter_mut().for_each(|other| std::mem::swap(other, &mut self.tree));
        (self.has_read_stdin, self.bytes_read) = (false, 0);
    }

    fn is_only_on_other_side(&self, path: &Path) -> bool {
        !self.tree.locate(path).exists()
            && self.other_side.as_ref().is_some_and(|other| other.locate(path).exists())
    }

    pub fn set_aside<'p>(&mut self, paths: impl IntoIterator<Item = &'p PathBuf>) {
        self.elsewhere
            .extend(paths.into_iter().filter_map(|path| fs::canonicalize(self.tree.locate(path)).ok()));
    }

    pub fn values(&mut self, options: &ValuesOptions) -> Result<Job> {
        let mut paths = or_from_environment(&options.values, "TENANTGATE_VALUES");
        paths.retain(|path| !self.is_only_on_other_side(path));
        self.set_aside(&paths);
        let job = options.set.iter().fold(Job::new(), Job::set);
        paths.iter().try_fold(job, |job, path| Ok(job.values(self.file(path)?)))
    }

    /// With `input_is_optional`, the state or the values' registry will do, and a terminal is not waited for.
    pub fn job(
        &mut self,
        inputs: &Inputs,
        options: &JobOptions,
        input_is_optional: bool,
        console: &mut Console,
    ) -> Result<Job> {
        let state = or_from_environment(&options.state, "TENANTGATE_STATE");
        let reads_stdin = inputs.paths.is_empty() && !io::stdin().is_terminal();
        let mut job = self.values(&options.values)?.emit(options.emit.into());
        job.ends_process = true;
        job.waits = options.wait_for_certificates;
        let has_other_sources = !state.is_empty() || !job.values.is_empty();
        if inputs.paths.is_empty() && !reads_stdin && !(input_is_optional && has_other_sources) {
            bail!(NoInput);
        }
        self.set_aside(&options.report);
        for path in &state {
            // A snapshot is seldom in git, and then serves both sides.
            let is_borrowed = self.is_only_on_other_side(path);
            let tree = self.other_side.as_ref().filter(|_| is_borrowed).unwrap_or(&self.tree);
            let found = Found { path: tree.locate(path), name: path.clone() };
            job.state.extend(self.manifests(&found, &inputs.exclude, &mut job.gaps)?);
        }
        self.set_aside(&state);
        job.namespace = options
            .namespace
            .clone()
            .or_else(|| std::env::var("TENANTGATE_NAMESPACE").ok())
            .filter(|name| !name.is_empty());
        let reads_stdin = reads_stdin && !(input_is_optional && self.has_read_stdin);
        self.inputs(&mut job, inputs, reads_stdin, console)?;
        options.deny.iter().for_each(|denial| job.strictness.deny(*denial));
        Ok(options.allow.iter().copied().fold(job, Job::allow))
    }

    pub fn inputs(
        &mut self,
        job: &mut Job,
        inputs: &Inputs,
        reads_stdin: bool,
        console: &mut Console,
    ) -> Result<()> {
        let (mut files, mut kustomizations, mut named) = (Vec::new(), Vec::new(), Vec::new());
        for path in inputs.paths.iter().map(PathBuf::as_path).chain(reads_stdin.then_some(Path::new("-"))) {
            let found = Found { path: self.tree.locate(path), name: path.into() };
            if self.is_only_on_other_side(path) {
                continue;
            } else if self.expander.is_some() && found.path.is_dir() {
                let contents = walk::contents(&found, &inputs.exclude, &self.elsewhere)?;
                files.extend(contents.manifests);
                kustomizations.extend(contents.kustomizations);
            } else {
                named.push(found);
            }
        }
        for found in named {
            job.inputs.extend(self.manifests(&found, &inputs.exclude, &mut job.gaps)?);
        }
        job.inputs.extend(build_all(&kustomizations, &mut files, &mut job.gaps)?);
        job.inputs.extend(self.those_with_objects(&files, &mut job.gaps)?);
        if job.inputs.is_empty()
            && !inputs.paths.is_empty()
            && self.other_side.is_none()
            && kustomizations.is_empty()
        {
            let skipped = if job.gaps.skipped.is_empty() {
                String::new()
            } else {
                format!(" holds manifests; skipped: {}", join_some(&job.gaps.skipped))
            };
            bail!(
                "no *.yaml, *.yml or *.json file in {}{skipped}",
                join(inputs.paths.iter().map(|path| path.display()))
            );
        }
        if let Some(expander) = &mut self.expander {
            expander.expand(job, &self.tree, console)?;
        }
        if !job.gaps.skipped.is_empty() && self.tree.moved.is_none() {
            console.note(&format!(
                "skipped {} of the input: {}",
                count(job.gaps.skipped.len(), "part"),
                join_some(&job.gaps.skipped)
            ));
        }
        Ok(())
    }

    pub fn change(&mut self, options: &ChangeOptions) -> Result<Change> {
        let values = options.to.iter().map(|path| self.file(path)).collect::<Result<_>>()?;
        let mut inputs = Vec::new();
        for path in &options.to_input {
            inputs.extend(self.manifests(
                &Found { path: path.clone(), name: path.clone() },
                &[],
                &mut Gaps::default(),
            )?);
        }
        let change = Change { values, sets: options.to_set.clone(), inputs, moves: options.moves.clone() };
        self.set_aside(&options.to);
        Ok(change)
    }

    /// A file, or the manifests of a folder.
    fn manifests(&mut self, found: &Found, excluded: &[Pattern], gaps: &mut Gaps) -> Result<Vec<Source>> {
        if !found.path.is_dir() {
            return Ok(vec![self.read(found)?]);
        }
        let contents = walk::contents(found, excluded, &self.elsewhere)?;
        gaps.skipped.extend(contents.kustomizations.iter().map(|file| file.name.display().to_string()));
        gaps.skipped
            .extend(contents.charts.iter().map(|chart| format!("the chart {}", chart.name.display())));
        self.those_with_objects(&contents.manifests, gaps)
    }

    fn those_with_objects(&mut self, files: &[Found], gaps: &mut Gaps) -> Result<Vec<Source>> {
        let sources = files.iter().map(|file| self.read(file)).collect::<Result<Vec<_>>>()?;
        let (others, sources): (Vec<_>, _) = sources.into_iter().partition(walk::is_no_manifest);
        gaps.skipped.extend(others.iter().map(|source| source.as_file(0).name.to_owned()));
        Ok(sources)
    }

    fn file(&mut self, path: &Path) -> Result<Source> {
        self.read(&Found { path: self.tree.locate(path), name: path.into() })
    }

    fn read(&mut self, file: &Found) -> Result<Source> {
        let name =
            if file.name == Path::new("-") { "<stdin>".into() } else { file.name.display().to_string() };
        Ok(Source::new(&name, self.bytes(&file.path).with_context(|| format!("cannot read {name}"))?)?)
    }

    /// Stops at the limit, so that an endless stream cannot fill the memory.
    pub fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        let room = INPUT_LIMIT - self.bytes_read;
        let mut bytes = Vec::new();
        if path != "-" {
            let file = fs::File::open(path)?;
            bytes.reserve_exact(
                usize::try_from(file.metadata()?.len()).map_or(room, |length| length.min(room)) + 1,
            );
            file.take(room as u64 + 1).read_to_end(&mut bytes)?;
        } else if std::mem::replace(&mut self.has_read_stdin, true) {
            bail!("it is needed twice; name a file for one of the two");
        } else if let Some(earlier) = self.stdin.take() {
            bytes = earlier;
        } else {
            io::stdin().lock().take(room as u64 + 1).read_to_end(&mut bytes)?;
            self.stdin = self.other_side.as_ref().map(|_| bytes.clone());
        }
        if bytes.len() > room {
            bail!("the input is over the limit of 256 MiB");
        }
        self.bytes_read += bytes.len();
        Ok(bytes)
    }
}
