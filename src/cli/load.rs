//! From options, the environment and the file system to a [`Job`].

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use glob::Pattern;

use super::args::{ChangeOptions, Inputs, JobOptions, ValuesOptions};
use super::console::Console;
use super::repository_options::RepositoryOptions;
use crate::pipeline::{Cause, Change, Fingerprint, Gaps, Job, Skipped, Source};
use crate::report::Unread;
use crate::repository::tree::{Found, Tree};
use crate::repository::walk::{self, CHART, Contents, Limits, SOURCE_IGNORE};
use crate::repository::{Expander, NamedFolders, Use, with_given};
use crate::text::{join, join_some};
use crate::yaml::{File, INPUT_LIMIT, OVER_THE_LIMIT};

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
    /// A report may be run on a repository that is not trusted, so it follows no link out of one.
    is_for_reports: bool,
    /// From `--var`.
    variables: BTreeMap<String, String>,
    expander: Option<Expander>,
    tree: Tree,
    /// Under `--base`, the side that is not being read. A path need only exist on one of the two.
    other_side: Option<Tree>,
    /// Under `--base`, what both sides get from stdin and from other pipes, which can be read only once.
    piped: BTreeMap<PathBuf, Vec<u8>>,
    files_read: Vec<PathBuf>,
}

pub fn values_paths(options: &ValuesOptions) -> Vec<PathBuf> {
    or_from_environment(&options.values, "TENANTGATE_VALUES")
}

pub fn state_paths(options: &JobOptions) -> Vec<PathBuf> {
    or_from_environment(&options.state, "TENANTGATE_STATE")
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
    /// With `expansion`, it reads what a GitOps tool would apply from `inputs`.
    pub fn for_repository(
        options: &RepositoryOptions,
        expansion: Option<Use>,
        inputs: &Inputs,
        console: &mut Console,
    ) -> Result<Self> {
        console.is_verbose = options.verbose;
        if let Some(option) = options.needing_expansion().filter(|_| expansion.is_none()) {
            bail!("{option} has no effect without --expand");
        }
        Ok(Self {
            is_for_reports: true,
            variables: options.variables.iter().cloned().collect(),
            expander: expansion.map(|purpose| Expander::new(options.settings(purpose, &inputs.exclude))),
            ..Self::default()
        })
    }

    /// Reads `base` until [`Self::change_sides`], and the working tree after it.
    pub fn start_at(&mut self, base: Tree) {
        self.other_side = Some(std::mem::replace(&mut self.tree, base));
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

    /// Fails if one of the files of `--output-dir`, which a render replaces or removes, has been read in another role.
    pub fn require_unread(&self, output: &[Source]) -> Result<()> {
        let real =
            |path: &Path| fs::canonicalize(if path == "-" { "/dev/stdin".as_ref() } else { path }).ok();
        let output: BTreeSet<PathBuf> =
            output.iter().filter_map(|file| real(file.as_file(0).name.as_ref())).collect();
        if output.is_empty() {
            return Ok(());
        }
        match self.files_read.iter().filter_map(|path| real(path)).find(|file| output.contains(file)) {
            Some(file) => bail!(
                "--output-dir would replace {}, which this command also reads; do not pass the folder's files as \
                 input, values or state, since they count as live anyway",
                file.display()
            ),
            None => Ok(()),
        }
    }

    pub fn values(&mut self, options: &ValuesOptions) -> Result<Job> {
        let mut paths = values_paths(options);
        paths.retain(|path| !self.is_only_on_other_side(path));
        self.set_aside(&paths);
        let mut job = options.set.iter().fold(Job::new(), Job::set);
        job.has_values_from_environment = options.values.is_empty() && !paths.is_empty();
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
        let state = state_paths(options);
        let reads_stdin = inputs.paths.is_empty() && !io::stdin().is_terminal();
        let mut job = self.values(&options.values)?.emit(options.emit);
        job.ends_process = !cfg!(fuzzing);
        job.waits = options.wait_for_certificates;
        job.retired.clone_from(&options.retire);
        job.strictness.warned.clone_from(&options.warn);
        let has_other_sources = !state.is_empty() || !job.values.is_empty();
        if inputs.paths.is_empty() && !reads_stdin && !(input_is_optional && has_other_sources) {
            bail!(NoInput);
        }
        self.set_aside(&options.report);
        for path in &state {
            // A snapshot is seldom in git, and then serves both sides.
            let is_borrowed = self.is_only_on_other_side(path);
            let tree = self.other_side.as_ref().filter(|_| is_borrowed).unwrap_or(&self.tree);
            job.state.extend(self.manifests(&tree.find(path), &inputs.exclude, &mut job.gaps)?);
        }
        self.set_aside(&state);
        let namespace = options.namespace.clone().or_else(|| std::env::var("TENANTGATE_NAMESPACE").ok());
        job.namespace = namespace.filter(|name| !name.is_empty());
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
        let paths = inputs.paths.iter().map(PathBuf::as_path).chain(reads_stdin.then_some(Path::new("-")));
        let named = Vec::from_iter(
            paths.filter(|path| !self.is_only_on_other_side(path)).map(|path| self.tree.find(path)),
        );
        job.gaps.is_of_a_repository =
            self.expander.is_some() || named.iter().any(|found| found.path.is_dir());
        let is_empty = if self.expander.is_some() {
            self.expand(&named, job, &inputs.exclude, console)?
        } else {
            for found in &named {
                job.inputs.extend(self.manifests(found, &inputs.exclude, &mut job.gaps)?);
            }
            job.inputs.is_empty()
        };
        if is_empty && !inputs.paths.is_empty() && self.other_side.is_none() {
            let skipped = match join_some(job.gaps.skipped.iter().map(|part| &part.name)) {
                none if none.is_empty() => none,
                names => format!(" holds manifests; skipped: {names}"),
            };
            bail!(
                "no *.yaml, *.yml or *.json file in {}{skipped}",
                join(inputs.paths.iter().map(|path| path.display()))
            );
        }
        // The reports add what they skip themselves, and say it all at the end.
        if !self.is_for_reports {
            console.unread(&Unread::by_cause(&job.gaps.skipped));
        }
        Ok(())
    }

    /// Returns whether there was nothing to read.
    fn expand(
        &mut self,
        named: &[Found],
        job: &mut Job,
        excluded: &[Pattern],
        console: &mut Console,
    ) -> Result<bool> {
        let first = named.first().filter(|found| found.name != Path::new("-")).cloned();
        let first = first.unwrap_or_else(|| self.tree.find(".".as_ref()));
        let (files, in_folders, kustomizations, charts) = Default::default();
        let namespace = job.namespace.as_deref().unwrap_or("default").into();
        let mut all = NamedFolders { first, files, in_folders, kustomizations, charts, namespace };
        for found in named {
            if found.path.is_dir() {
                let contents = self.contents(found, excluded, &mut job.gaps)?;
                all.in_folders.extend(contents.manifests);
                all.charts
                    .extend(contents.charts.iter().map(|chart| (chart.join(CHART.as_ref()), found.clone())));
                all.kustomizations
                    .extend(contents.kustomizations.into_iter().map(|file| (file, found.clone())));
            } else if walk::is_kustomization(&found.path) && found.path.is_file() {
                all.kustomizations.push((found.clone(), self.tree.find(&found.name.with_file_name("."))));
            } else {
                all.files.push((found.clone(), self.read(found)?));
            }
        }
        let (has_units, tree) = (!all.kustomizations.is_empty() || !all.charts.is_empty(), self.tree.clone());
        if let Some(mut expander) = self.expander.take() {
            console.mask = expander.expand(all, |file| self.read_if_manifest(file), job, &tree)?;
            self.expander = Some(expander);
        }
        Ok(job.inputs.is_empty() && !has_units)
    }

    pub fn change(&mut self, options: &ChangeOptions) -> Result<Change> {
        let values = options.to.iter().map(|path| self.file(path)).collect::<Result<_>>()?;
        let mut inputs = Vec::new();
        for path in &options.to_input {
            inputs.extend(self.manifests(&self.tree.find(path), &[], &mut Gaps::default())?);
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
        let (contents, mut sources) = (self.contents(found, excluded, gaps)?, Vec::new());
        for file in &contents.kustomizations {
            let content = fs::read(&file.path).unwrap_or_default();
            gaps.skipped.push(Skipped::new(file.name.display().to_string(), Cause::NeedsExpand, content));
        }
        let charts = contents.charts.iter().map(|chart| format!("the chart {}", chart.name.display()));
        gaps.skipped.extend(charts.map(|chart| Skipped::new(chart, Cause::NeedsExpand, [])));
        for file in &contents.manifests {
            match self.read_if_manifest(file)? {
                Ok(source) => sources.push(source),
                Err(skipped) => gaps.skipped.push(skipped),
            }
        }
        Ok(sources)
    }

    fn contents(&self, folder: &Found, excluded: &[Pattern], gaps: &mut Gaps) -> Result<Contents> {
        let above = self.tree.folders_down_to(folder);
        let top = above.first().filter(|_| self.is_for_reports).map(|top| top.path.as_path());
        let contents = walk::contents(folder, Limits { excluded, elsewhere: &self.elsewhere, top })?;
        for link in &contents.links_out {
            let target = fs::read_link(&link.path).unwrap_or_default().into_os_string();
            let name = format!("the link {}", link.name.display());
            gaps.skipped.push(Skipped::new(name, Cause::OutsideRepository, target.as_encoded_bytes()));
        }
        // They decide what Flux sees of this folder, and are not applied to what the command line names.
        let ignore_files =
            above.iter().map(|one| one.join(SOURCE_IGNORE.as_ref())).chain(contents.ignore_files.clone());
        let rules =
            ignore_files.filter(|file| !file.path.is_symlink()).filter_map(|file| fs::read(file.path).ok());
        gaps.settings.insert(
            format!("the {SOURCE_IGNORE} rules for {}", folder.name.display()),
            Fingerprint::of(rules),
        );
        Ok(contents)
    }

    fn read_if_manifest(&mut self, file: &Found) -> Result<Result<Source, Skipped>> {
        let (name, bytes) = self.named_bytes(file)?;
        if self.is_for_reports && walk::is_stray(&name, &bytes) {
            return Ok(Err(Skipped::new(name, Cause::NoManifest, bytes)));
        }
        let source = self.decoded(name, bytes)?;
        let File { name, text, .. } = source.as_file(0);
        Ok(if walk::is_no_manifest(&source) {
            Err(Skipped::new(name, Cause::NoManifest, text))
        } else {
            Ok(source)
        })
    }

    fn file(&mut self, path: &Path) -> Result<Source> {
        self.read(&self.tree.find(path))
    }

    fn read(&mut self, file: &Found) -> Result<Source> {
        let (name, bytes) = self.named_bytes(file)?;
        self.decoded(name, bytes)
    }

    fn named_bytes(&mut self, file: &Found) -> Result<(String, Vec<u8>)> {
        let name =
            if file.name == Path::new("-") { "<stdin>".into() } else { file.name.display().to_string() };
        let bytes = self.bytes(&file.path).with_context(|| format!("cannot read {name}"))?;
        Ok((name, bytes))
    }

    fn decoded(&self, name: String, bytes: Vec<u8>) -> Result<Source> {
        let source = Source::new(&name, bytes)?;
        if self.variables.is_empty() {
            return Ok(source);
        }
        Ok(Source::new(name, with_given(source.as_file(0).text, &self.variables))?)
    }

    /// Stops at the limit, so that an endless stream cannot fill the memory.
    pub fn bytes(&mut self, path: &Path) -> Result<Vec<u8>> {
        let room = INPUT_LIMIT - self.bytes_read;
        let mut bytes = Vec::new();
        let is_stdin = path == "-";
        if is_stdin && std::mem::replace(&mut self.has_read_stdin, true) {
            bail!("it is needed twice; name a file for one of the two");
        }
        if let Some(earlier) = self.piped.get(path) {
            bytes.clone_from(earlier);
        } else if is_stdin {
            io::stdin().lock().take(room as u64 + 1).read_to_end(&mut bytes)?;
        } else {
            let file = fs::File::open(path)?;
            bytes.reserve_exact(
                usize::try_from(file.metadata()?.len()).map_or(room, |length| length.min(room)) + 1,
            );
            file.take(room as u64 + 1).read_to_end(&mut bytes)?;
        }
        if self.other_side.is_some() && (is_stdin || !path.is_file()) {
            self.piped.insert(path.into(), bytes.clone());
        }
        self.files_read.push(path.into());
        if bytes.len() > room {
            bail!(OVER_THE_LIMIT);
        }
        self.bytes_read += bytes.len();
        Ok(bytes)
    }
}
