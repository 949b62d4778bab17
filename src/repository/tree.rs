//! Where the paths of the command line lead, and where the repository around them ends.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::system::files::is_same_file;

/// A file or folder: where it is, and what the command line would call it.
#[derive(Clone, Debug, Hash)]
pub struct Found {
    pub path: PathBuf,
    pub name: PathBuf,
}

impl Found {
    pub fn join(&self, within: &Path) -> Self {
        Self { path: self.path.join(within), name: normal(&self.name.join(within)) }
    }

    /// The same for a file however the command line spells it, and on both sides of a plan.
    pub fn identity(&self) -> PathBuf {
        absolute(&self.name)
    }
}

/// The working tree, or the earlier side of `plan --base`.
#[derive(Clone, Default)]
pub struct Tree {
    /// A folder of the working tree, and the copy that paths within it lead to. None for the working tree.
    pub moved: Option<(PathBuf, PathBuf)>,
}

impl Tree {
    pub fn find(&self, name: &Path) -> Found {
        Found { path: self.locate(name), name: name.into() }
    }

    pub fn locate(&self, path: &Path) -> PathBuf {
        let Some((from, to)) = self.moved.as_ref().filter(|_| path != "-") else { return path.into() };
        let whole = absolute(path);
        let real = fs::canonicalize(&whole).unwrap_or_else(|_| whole.clone());
        match whole.strip_prefix(from).or_else(|_| real.strip_prefix(from)) {
            Ok(within) => to.join(within),
            // What lies outside is the same on both sides.
            Err(_) => path.into(),
        }
    }

    /// Whether `path` stands for another file or folder here than in the working tree. A link may lead to the same.
    pub fn leads_elsewhere(&self, path: &Path) -> bool {
        let here = self.locate(path);
        here != path && !is_same_file(&here, path)
    }

    /// The folders from the top of the repository down to `input`, by their real paths. Nothing that the
    /// repository holds may lead above the first.
    ///
    /// The top is git's. Without git it is the outermost of these: `input` itself, the working directory if that
    /// holds `input`, and the folder above a nearby `clusters`.
    pub fn folders_down_to(&self, input: &Found) -> Vec<Found> {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| absolute(path));
        let up = |found: &Found| {
            Some(Found { path: found.path.parent()?.into(), name: normal(&found.name.join("..")) })
        };
        let input = Found { path: real(&input.path), name: normal(&input.name) };
        let innermost = if input.path.is_dir() { Some(input) } else { up(&input) };
        let mut folders: Vec<Found> = std::iter::successors(innermost, up).collect();
        let (here, copy) = (real(&self.locate(".".as_ref())), self.moved.as_ref().map(|(_, copy)| copy));
        let first = |is_top: &dyn Fn(&PathBuf) -> bool| folders.iter().position(|found| is_top(&found.path));
        let top = first(&|folder| folder.join(".git").exists() || Some(folder) == copy).or_else(|| {
            let above_clusters = first(&|folder| folder.ends_with("clusters"))
                .filter(|&depth| depth <= 2)
                .map(|depth| depth + 1);
            first(&|folder| *folder == here).max(above_clusters)
        });
        folders.truncate(top.unwrap_or(0) + 1);
        folders.reverse();
        folders
    }
}

fn absolute(path: &Path) -> PathBuf {
    normal(&std::path::absolute(Path::new(".").join(path)).unwrap_or_else(|_| path.into()))
}

/// `path` without `.`, and without each `..` that follows a name.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            part => normal.push(part),
        }
    }
    normal
}
