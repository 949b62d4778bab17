//! The files of one source. Whatever a repository's content names is read through this, so that it cannot
//! lead out of the source.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use globset::{GlobBuilder, GlobMatcher};
use walkdir::WalkDir;

use crate::pipeline::{Cause, Fingerprint};
use crate::repository::obstacle::Obstacle;
use crate::repository::tree::{Found, normal};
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

/// A folder of a source, or a chart's archive there.
#[derive(Clone, Hash)]
pub struct Folder {
    pub files: Rc<Files>,
    pub path: PathBuf,
}

pub struct Files {
    /// Tells it from all other sources, on both sides of a plan.
    key: Fingerprint,
    place: Place,
    /// What is known of each path on the disk. Every round asks for the same ones.
    presences: RefCell<HashMap<PathBuf, Presence>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Presence {
    /// It does not exist, or it lies outside the source.
    Unreachable,
    Ignored,
    Included,
}

impl Hash for Files {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.key.hash(hasher);
    }
}

/// Whether a GitOps tool leaves this path out of a source.
type IsIgnored = Box<dyn Fn(&Path) -> bool>;

enum Place {
    /// A folder that the user has named. Symbolic links within it are followed.
    Named(Found),
    /// A folder as a GitOps tool packs it: without symbolic links, and without ignored files.
    Packed(Found, IsIgnored),
    Made(BTreeMap<PathBuf, Entry>),
}

impl Files {
    /// The path of `top` must be a real one, here and in [`Self::packed`].
    pub fn named(top: &Found) -> Self {
        Self::new(Fingerprint::of_value(top), Place::Named(top.clone()))
    }

    pub fn packed(key: Fingerprint, top: &Found, is_ignored: IsIgnored) -> Self {
        Self::new(key, Place::Packed(top.clone(), is_ignored))
    }

    pub fn made(key: Fingerprint, files: BTreeMap<PathBuf, Entry>) -> Self {
        Self::new(key, Place::Made(files))
    }

    fn new(key: Fingerprint, place: Place) -> Self {
        Self { key, place, presences: RefCell::default() }
    }

    pub fn file(&self, path: &Path) -> Option<Entry> {
        if let Place::Made(files) = &self.place {
            return files.get(path).cloned();
        }
        self.on_disk(path).filter(|found| found.path.is_file()).map(|found| Entry { found, content: None })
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
            Place::Made(files) => return Self::below(files, folder).collect(),
            Place::Named(top) | Place::Packed(top, _) => &top.path,
        };
        let within =
            |entry: &walkdir::DirEntry| normal(entry.path().strip_prefix(top).unwrap_or(entry.path()));
        let walk = WalkDir::new(top.join(folder)).follow_links(true).into_iter();
        let entries =
            walk.filter_entry(|entry| self.presence(&within(entry)) != Presence::Unreachable).flatten();
        let paths = entries.filter(|entry| entry.depth() > 0).map(|entry| within(&entry));
        paths.filter_map(|path| Some((path.clone(), self.file(&path)?))).collect()
    }

    /// Why there is no file at `path`. `named` says who asks for it, as in "apps/kustomization.yaml names".
    pub fn lack(&self, path: &Path, named: &str, written: &str) -> Obstacle {
        let which = |why: &str| format!("{named} {}, which {why}", quote(written));
        let outside = || Obstacle::new(Cause::OutsideRepository, which("lies outside the repository"));
        if !is_within(path) {
            return outside();
        }
        if let Some(real) = self.real_path(path) {
            let why = if real != path {
                "is a symbolic link; Flux leaves those out"
            } else {
                "the source's ignore rules or its sparseCheckout leave out"
            };
            return Obstacle::fails(which(why));
        }
        if self.top().is_some_and(|top| top.path.join(path).exists()) {
            return outside();
        }
        Obstacle::fails(which("does not exist")).help(
            "mend the path; if the repository starts further up, say where with --source flux-system=DIR",
        )
    }

    fn below(files: &BTreeMap<PathBuf, Entry>, folder: &Path) -> impl Iterator<Item = (PathBuf, Entry)> {
        let within = files.range(folder.to_owned()..).take_while(move |(path, _)| path.starts_with(folder));
        within.filter(move |(path, _)| *path != folder).map(|(path, entry)| (path.clone(), entry.clone()))
    }

    /// None for a source that is made in memory.
    fn top(&self) -> Option<&Found> {
        match &self.place {
            Place::Named(top) | Place::Packed(top, _) => Some(top),
            Place::Made(_) => None,
        }
    }

    fn on_disk(&self, path: &Path) -> Option<Found> {
        self.top().filter(|_| self.presence(path) == Presence::Included).map(|top| top.join(path))
    }

    /// Where `path` leads on the disk, if it exists and stays within the source.
    fn real_path(&self, path: &Path) -> Option<PathBuf> {
        let top = &self.top().filter(|_| is_within(path))?.path;
        let real = fs::canonicalize(top.join(path)).ok()?;
        real.strip_prefix(top).ok().filter(|real| is_within(real)).map(Path::to_owned)
    }

    fn presence(&self, path: &Path) -> Presence {
        let look = || match (&self.place, self.real_path(path)) {
            (Place::Named(_), Some(_)) => Presence::Included,
            (Place::Packed(_, is_ignored), Some(real)) if real == path => {
                if is_ignored(path) {
                    Presence::Ignored
                } else {
                    Presence::Included
                }
            }
            _ => Presence::Unreachable,
        };
        *self.presences.borrow_mut().entry(path.into()).or_insert_with(look)
    }
}

/// Git's own folder is no part of the repository's content, and can hold a token.
fn is_within(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git")))
}

/// A path within a source: a leading slash, and any `..` too many, stay at its top.
pub fn clamped(path: &str) -> PathBuf {
    normal(Path::new(path)).components().filter(|part| matches!(part, Component::Normal(_))).collect()
}

/// For paths within a source. Unless `stays_in_a_folder`, a `*` also matches slashes.
pub fn matcher(pattern: &str, stays_in_a_folder: bool) -> Result<GlobMatcher, Obstacle> {
    let glob = GlobBuilder::new(pattern).literal_separator(stays_in_a_folder).empty_alternates(true).build();
    Ok(glob
        .map_err(|_| Obstacle::fails(format!("its pattern {} is not valid", quote(pattern))))?
        .compile_matcher())
}
