//! Where the expansion starts: the files and kustomizations that the command line names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicUsize;

use anyhow::Result;

use crate::findings::Error;
use crate::pipeline::{Cause, Skipped, Source};
use crate::repository::builds::Builds;
use crate::repository::catalog::CRD;
use crate::repository::hosts::Hosts;
use crate::repository::kustomize::{Staged, stage};
use crate::repository::manifest::{Manifest, Position};
use crate::repository::sources::Files;
use crate::repository::tree::{Found, Tree, normal};
use crate::yaml::{Head, Reader};

pub struct NamedFolders {
    /// The first INPUT. The repository around it is the one that the GitOps tool follows.
    pub first: Found,
    /// The files that are named on their own.
    pub files: Vec<(Found, Source)>,
    /// The files of the named folders. Each is read only if no kustomization has it in its care.
    pub in_folders: Vec<Found>,
    /// Each with the named folder that holds it.
    pub kustomizations: Vec<(Found, Found)>,
}

pub struct Start {
    pub identity: PathBuf,
    /// Its first line.
    pub position: Position,
    pub content: Content,
    /// If not, it was found in a named folder.
    pub is_named_itself: bool,
}

pub enum Content {
    /// With those of its objects that the expansion acts on.
    File(Source, Vec<Manifest>),
    Kustomization(Staged),
    Skipped(Skipped),
}

impl NamedFolders {
    /// `top` is the repository's, if the user has named it. `is_read` tells the kinds that a reader acts on.
    pub fn into_starts(
        self,
        top: Option<&Found>,
        tree: &Tree,
        hosts: &Hosts,
        is_read: fn(Head) -> bool,
        mut read: impl FnMut(&Found) -> Result<Result<Source, Skipped>>,
    ) -> Result<Vec<Start>> {
        let stage_one = |(file, named): &(Found, Found)| {
            let folders = tree.folders_down_to(named);
            let (own_top, innermost) = (folders.first().unwrap_or(named), folders.last().unwrap_or(named));
            let top = top.filter(|top| innermost.path.starts_with(&top.path)).unwrap_or(own_top);
            let path = innermost.path.join(file.path.strip_prefix(&named.path).unwrap_or(&file.path));
            let folder =
                path.parent().and_then(|folder| folder.strip_prefix(&top.path).ok()).unwrap_or(Path::new(""));
            stage(&Files::named(top), folder, hosts)
        };
        let staged = Vec::from_iter(self.kustomizations.iter().map(stage_one));
        let loaded: HashSet<PathBuf> = staged.iter().flat_map(|one| one.loaded.iter().cloned()).collect();
        let built_folders: HashSet<&Path> =
            self.kustomizations.iter().filter_map(|(file, _)| file.path.parent()).collect();
        let named_itself: HashSet<PathBuf> = self.files.iter().map(|(file, _)| file.identity()).collect();
        let mut starts = Vec::new();
        let mut add = |file: &Found, content| {
            let position = Position::first_line(normal(&file.name).display().to_string().into());
            let is_named_itself = named_itself.contains(&file.identity());
            starts.push(Start { identity: file.identity(), position, content, is_named_itself });
        };
        for (file, source) in self.files {
            add(&file, as_file(source, is_read)?);
        }
        for ((file, _), staged) in self.kustomizations.iter().zip(staged) {
            // One that includes itself is kept, so that its failure shows.
            let is_included = loaded.contains(&file.identity()) && !staged.loaded.contains(&file.identity());
            if !staged.is_component && !is_included {
                add(file, Content::Kustomization(staged));
            }
        }
        let is_taken =
            |file: &Found| loaded.contains(&file.identity()) || named_itself.contains(&file.identity());
        for file in self.in_folders.iter().filter(|file| !is_taken(file)) {
            let source = if file.path.ancestors().any(|folder| built_folders.contains(folder)) {
                let content = std::fs::read(&file.path).unwrap_or_default();
                Err(Skipped::new(file.name.display().to_string(), Cause::Unlisted, content))
            } else {
                read(file)?
            };
            add(
                file,
                source.map_or_else(
                    |skipped| Ok(Content::Skipped(skipped)),
                    |source| as_file(source, is_read),
                )?,
            );
        }
        Ok(starts)
    }
}

/// The objects of `starts` themselves, before any unit is followed.
pub fn objects_of(starts: &[Start], builds: &mut Builds) -> Result<Vec<Manifest>> {
    loop {
        let objects = Vec::from_iter(starts.iter().flat_map(|start| start.objects(builds)));
        if !builds.run_kustomize()? {
            return Ok(objects);
        }
    }
}

impl Start {
    /// Whether a unit loads it, or applies the folder around it without it.
    pub fn is_left_to_a_unit(&self, loaded: &HashSet<PathBuf>) -> bool {
        let reach = if self.is_named_itself { 1 } else { usize::MAX };
        self.identity.ancestors().take(reach).any(|path| loaded.contains(path))
    }

    /// None of a kustomization that is not built.
    pub fn objects(&self, builds: &mut Builds) -> Vec<Manifest> {
        match &self.content {
            Content::File(_, manifests) => manifests.clone(),
            Content::Kustomization(staged) => builds.built(staged).unwrap_or_default().to_vec(),
            Content::Skipped(_) => Vec::new(),
        }
    }
}

fn as_file(source: Source, is_read: fn(Head) -> bool) -> Result<Content, Error> {
    let wanted = |head: Head| is_read(head) || (head.group(), head.kind) == CRD;
    let file = source.as_file(0);
    let read = Reader { file, wanted, nodes: &AtomicUsize::new(0) }.read(|item, all| {
        all.push(item.node.clone());
        Ok(())
    })?;
    let located = Position::of_all(read.items, file).into_iter();
    let manifests = located.map(|(node, position)| Manifest {
        position: Some(position),
        ..Manifest::new(&node.to_json().to_string(), node)
    });
    let manifests = manifests.collect();
    Ok(Content::File(source, manifests))
}
