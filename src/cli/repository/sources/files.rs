//! The files of one source. Whatever a repository's content names is read through this, so that it cannot
//! lead out of the source.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use walkdir::WalkDir;

use super::ignore::{self, Rule};
use crate::cli::repository::obstacle::Obstacle;
use crate::cli::repository::tree::{Found, normal};
use crate::cli::repository::walk::SOURCE_IGNORE;
use crate::pipeline::{Cause, Fingerprint};
use crate::text::quote;
use crate::yaml::INPUT_LIMIT;

/// One file of a source.
#[derive(Clone)]
pub struct Entry {
    pub found: Found,
    /// In place of what is on disk, for a file that a generator has merged or unpacked.
    pub content: Option<Arc<[u8]>>,
}

impl Entry {
    pub fn read(&self) -> Result<Arc<[u8]>, Obstacle> {
        let from_disk = || {
            if fs::metadata(&self.found.path)?.len() > INPUT_LIMIT as u64 {
                return Err(std::io::Error::other("it is over the limit of 256 MiB"));
            }
            fs::read(&self.found.path).map(Arc::from)
        };
        let content = self.content.clone().map_or_else(from_disk, Ok);
        content.map_err(|error| {
            Obstacle::fails(format!("{} cannot be read: {error}", self.found.name.display()))
        })
    }
}

pub struct Files {
    /// Tells it from the other sources of the same side of a plan.
    pub key: Fingerprint,
    place: Place,
}

enum Place {
    /// A folder that the user has named. Symbolic links within it are followed.
    Named(Found),
    /// A folder as source-controller packs it: without symbolic links, and without ignored files.
    Packed(Found, Ignored),
    Made(BTreeMap<PathBuf, Entry>),
}

struct Ignored {
    /// The source's own `spec.ignore`, which outranks the files.
    stated: Vec<Rule>,
    /// The rules of each folder's `.sourceignore`, after those of the folders above it.
    by_folder: RefCell<HashMap<PathBuf, Rc<[Rule]>>>,
    defaults: Vec<Rule>,
}

impl Ignored {
    fn has(&self, top: &Path, path: &Path, is_folder: bool) -> bool {
        let rules = [&self.rules_of(top, path.parent().unwrap_or(path))[..], &self.stated].concat();
        ignore::is_ignored(if rules.is_empty() { &self.defaults } else { &rules }, path, is_folder)
    }

    fn rules_of(&self, top: &Path, folder: &Path) -> Rc<[Rule]> {
        if let Some(rules) = self.by_folder.borrow().get(folder) {
            return rules.clone();
        }
        let file = top.join(folder).join(SOURCE_IGNORE);
        let text = (!file.is_symlink()).then(|| fs::read_to_string(file).ok()).flatten().unwrap_or_default();
        let above = folder.parent().map(|above| self.rules_of(top, above)).unwrap_or_default();
        let rules: Rc<[Rule]> = above.iter().cloned().chain(ignore::rules(&text, folder)).collect();
        self.by_folder.borrow_mut().insert(folder.into(), rules.clone());
        rules
    }
}

impl Files {
    /// The path of `top` must be a real one, here and in [`Self::packed`].
    pub fn named(top: &Found) -> Self {
        Self {
            key: Fingerprint::of([top.path.as_os_str().as_encoded_bytes()]),
            place: Place::Named(top.clone()),
        }
    }

    pub fn packed(top: &Found, ignore: &str) -> Self {
        let (stated, defaults) = (ignore::rules(ignore, Path::new("")), ignore::default_rules());
        Self {
            key: Fingerprint::of([top.path.as_os_str().as_encoded_bytes(), ignore.as_bytes()]),
            place: Place::Packed(top.clone(), Ignored { stated, by_folder: RefCell::default(), defaults }),
        }
    }

    pub fn made(key: Fingerprint, files: BTreeMap<PathBuf, Entry>) -> Self {
        Self { key, place: Place::Made(files) }
    }

    pub fn file(&self, path: &Path) -> Option<Entry> {
        match &self.place {
            Place::Made(files) => files.get(path).cloned(),
            _ => self
                .on_disk(path)
                .filter(|found| found.path.is_file())
                .map(|found| Entry { found, content: None }),
        }
    }

    /// The [identity](Found::identity) of a folder. A generated one has none.
    pub fn identity(&self, folder: &Path) -> Option<PathBuf> {
        self.on_disk(folder).map(|found| found.identity())
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        match &self.place {
            Place::Made(files) => Self::below(files, path).next().is_some(),
            _ => self.on_disk(path).is_some_and(|found| found.path.is_dir()) || !self.under(path).is_empty(),
        }
    }

    /// The files in `folder` and below it, by their paths in the source.
    pub fn under(&self, folder: &Path) -> BTreeMap<PathBuf, Entry> {
        let top = match &self.place {
            Place::Made(files) => {
                return Self::below(files, folder)
                    .map(|(path, entry)| (path.clone(), entry.clone()))
                    .collect();
            }
            Place::Named(top) | Place::Packed(top, _) => &top.path,
        };
        let within =
            |entry: &walkdir::DirEntry| normal(entry.path().strip_prefix(top).unwrap_or(entry.path()));
        let walk = WalkDir::new(top.join(folder)).follow_links(true).into_iter();
        let entries = walk.filter_entry(|entry| self.is_reachable(&within(entry))).flatten();
        let paths = entries.filter(|entry| entry.depth() > 0).map(|entry| within(&entry));
        paths.filter_map(|path| Some((path.clone(), self.file(&path)?))).collect()
    }

    /// Why there is no file at `path`. `named` says who asks for it, as in "apps/kustomization.yaml names".
    pub fn lack(&self, path: &Path, named: &str, written: &str) -> Obstacle {
        let real = match &self.place {
            Place::Named(top) | Place::Packed(top, _) if is_within(path) => {
                fs::canonicalize(top.path.join(path)).ok().map(|real| (real, top))
            }
            _ => None,
        };
        let subject = format!("{named} {}", quote(written));
        match real {
            Some((real, top))
                if real.starts_with(&top.path)
                    && is_within(real.strip_prefix(&top.path).unwrap_or(&real)) =>
            {
                let why = if real == top.path.join(path) {
                    "the source's ignore rules leave out"
                } else {
                    "is a symbolic link; Flux leaves those out"
                };
                Obstacle::fails(format!("{subject}, which {why}"))
            }
            None if is_within(path) => {
                let help = "mend the path; if the repository starts further up, say where with --source flux-system=DIR";
                Obstacle { help, ..Obstacle::fails(format!("{subject}, which does not exist")) }
            }
            _ => Obstacle::new(
                Cause::OutsideRepository,
                format!("{subject}, which lies outside the repository"),
            ),
        }
    }

    fn below<'f>(
        files: &'f BTreeMap<PathBuf, Entry>,
        folder: &Path,
    ) -> impl Iterator<Item = (&'f PathBuf, &'f Entry)> {
        let from_folder = files.range(folder.to_owned()..);
        from_folder
            .take_while(move |(path, _)| path.starts_with(folder))
            .filter(move |(path, _)| *path != folder)
    }

    fn on_disk(&self, path: &Path) -> Option<Found> {
        let found = match &self.place {
            _ if !self.is_reachable(path) => return None,
            Place::Packed(top, ignored) if ignored.has(&top.path, path, top.path.join(path).is_dir()) => {
                return None;
            }
            Place::Named(top) | Place::Packed(top, _) => top.join(path),
            Place::Made(_) => return None,
        };
        Some(found)
    }

    /// Whether `path` exists, and following it stays within the source.
    fn is_reachable(&self, path: &Path) -> bool {
        let real_path = |top: &Found| {
            let real = fs::canonicalize(top.path.join(path)).ok()?;
            Some(real.strip_prefix(&top.path).ok()?.to_owned())
        };
        is_within(path)
            && match &self.place {
                Place::Named(top) => real_path(top).is_some_and(|real| is_within(&real)),
                Place::Packed(top, _) => real_path(top).is_some_and(|real| real == path),
                Place::Made(_) => true,
            }
    }
}

/// Git's own folder is no part of the repository's content, and can hold a token.
fn is_within(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
}

/// A path as Flux takes it within a source: a leading slash, and any `..` too many, stay at its top.
pub fn clamped(path: &str) -> PathBuf {
    normal(Path::new(path)).components().filter(|part| matches!(part, Component::Normal(_))).collect()
}
