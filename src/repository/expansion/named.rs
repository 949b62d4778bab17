//! Where the expansion starts: the files, kustomizations and charts that the command line names.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::atomic::AtomicUsize;

use anyhow::Result;

use super::outcome::Applied;
use crate::findings::Error;
use crate::pipeline::{Cause, Fingerprint, Skipped, Source};
use crate::repository::builds::Builds;
use crate::repository::catalog::CRD;
use crate::repository::envsubst::with_given;
use crate::repository::helm::{Chart, ChartPlace, Release};
use crate::repository::kustomize::Overlay;
use crate::repository::manifest::{Manifest, Position};
use crate::repository::obstacle::Obstacle;
use crate::repository::settings::Settings;
use crate::repository::sources::{Files, Folder};
use crate::repository::tree::{Found, Tree, normal};
use crate::repository::unit::{Build, Builder, Finish, Recipe, Subject, Unit};
use crate::repository::walk::CHART;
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
    /// The same for the `Chart.yaml` of each chart.
    pub charts: Vec<(Found, Found)>,
    /// From `-n`.
    pub namespace: String,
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
    /// A kustomization or a chart, which is built as it is written.
    Unit(Box<Unit>),
    Skipped(Skipped),
}

impl NamedFolders {
    /// `top` is the repository's, if the user has named it. `is_read` tells the kinds that a reader acts on.
    pub fn into_starts(
        self,
        top: Option<&Found>,
        tree: &Tree,
        builds: &mut Builds,
        is_read: fn(Head) -> bool,
        mut read: impl FnMut(&Found) -> Result<Result<Source, Skipped>>,
    ) -> Result<Vec<Start>> {
        let folder_of = |(file, named): &(Found, Found)| {
            let folders = tree.folders_down_to(named);
            let (own_top, innermost) = (folders.first().unwrap_or(named), folders.last().unwrap_or(named));
            let top = top.filter(|top| innermost.path.starts_with(&top.path)).unwrap_or(own_top);
            let path = innermost.path.join(file.path.strip_prefix(&named.path).unwrap_or(&file.path));
            let folder =
                path.parent().and_then(|folder| folder.strip_prefix(&top.path).ok()).unwrap_or(Path::new(""));
            Folder { files: Rc::new(Files::named(top)), path: folder.into() }
        };
        let staged = Vec::from_iter(
            self.kustomizations.iter().map(|one| builds.staged(&folder_of(one), &Overlay::default())),
        );
        let loaded: HashSet<PathBuf> = staged.iter().flat_map(|one| one.loaded.iter().cloned()).collect();
        let built_folders: HashSet<&Path> =
            self.kustomizations.iter().filter_map(|(file, _)| file.path.parent()).collect();
        let named_itself: HashSet<PathBuf> = self.files.iter().map(|(file, _)| file.identity()).collect();
        let mut starts = Vec::new();
        let mut add = |file: &Found, content| {
            let position = first_line(file);
            let is_named_itself = named_itself.contains(&file.identity());
            starts.push(Start { identity: file.identity(), position, content, is_named_itself });
        };
        for (file, source) in self.files {
            add(&file, as_file(source, is_read)?);
        }
        for (named @ (file, _), staged) in self.kustomizations.iter().zip(staged) {
            // One that includes itself is kept, so that its failure shows.
            let is_included = loaded.contains(&file.identity()) && !staged.loaded.contains(&file.identity());
            if !staged.is_component && !is_included {
                let build = Build::Kustomize(folder_of(named), Overlay::default());
                add(file, as_unit(file, Builder::Kustomize, Ok(build), &builds.settings));
            }
        }
        let is_in_a_built_folder =
            |file: &Found| file.path.ancestors().any(|folder| built_folders.contains(folder));
        for named @ (file, _) in self.charts.iter().filter(|(file, _)| !loaded.contains(&file.identity())) {
            if let Some(build) = with_its_defaults(folder_of(named), &self.namespace).transpose() {
                add(file, as_unit(file, Builder::Helm, build, &builds.settings));
            }
        }
        let is_taken =
            |file: &Found| loaded.contains(&file.identity()) || named_itself.contains(&file.identity());
        for file in self.in_folders.iter().filter(|file| !is_taken(file)) {
            let source = if is_in_a_built_folder(file) {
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

fn first_line(file: &Found) -> Position {
    Position::first_line(normal(&file.name).display().to_string().into())
}

/// A release with the chart's own name and values. None for a library, which makes no objects.
fn with_its_defaults(folder: Folder, namespace: &str) -> Result<Option<Build>, Obstacle> {
    let about = Chart::read(&folder)?.yaml(CHART)?;
    if about["type"] == "library" {
        return Ok(None);
    }
    let mut release = Release::new(
        &about["name"].as_str().unwrap_or_default().to_ascii_lowercase().replace('_', "-"),
        namespace,
    )?;
    release.add_options(true, false);
    Ok(Some(Build::Helm(ChartPlace::Local(folder).into(), release.into())))
}

fn as_unit(file: &Found, builder: Builder, build: Result<Build, Obstacle>, settings: &Settings) -> Content {
    let (position, given) = (first_line(file), settings.variables.clone());
    let finish = (!given.is_empty()).then(|| {
        let substituted =
            move |object: Manifest| Ok(Some(object.with_text(&with_given(&object.text, &given))?));
        Finish::each(&"with the given variables", substituted, None)
    });
    let statement = match &build {
        Ok(Build::Helm(source, _)) => source.local_content(),
        _ => Fingerprint::default(),
    };
    let recipe = build.map(|build| Recipe { finish, ..build.into() }).map_err(Into::into);
    let subject = Subject::new(&*position.file, &position, builder);
    Content::Unit(Unit { subject, recipe, statement, is_remote: false, uses: Vec::new() }.into())
}

/// The objects of `starts` themselves, before any unit is followed or any chart is rendered.
pub fn objects_of(starts: &[Start], builds: &mut Builds) -> Result<Vec<Manifest>> {
    loop {
        let objects = Vec::from_iter(starts.iter().flat_map(|start| start.objects(builds)));
        if !builds.run_all_but_charts()? {
            return Ok(objects);
        }
    }
}

impl Start {
    /// Whether a unit loads it, or applies the folder around it without it.
    pub fn is_left_to_a_unit(&self, applied: &Applied) -> bool {
        let reach = if self.is_named_itself { 1 } else { usize::MAX };
        self.identity.ancestors().take(reach).any(|path| applied.files.contains(path))
    }

    /// None of what is not built.
    pub fn objects(&self, builds: &mut Builds) -> Vec<Manifest> {
        match &self.content {
            Content::File(_, manifests) => manifests.clone(),
            Content::Unit(unit) => {
                let output = unit.recipe.as_ref().ok().and_then(|recipe| builds.output(recipe).ok());
                output.map(|output| output.manifests.to_vec()).unwrap_or_default()
            }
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
