//! Finding the files that a `sourceRef` stands for.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::files::{Files, clamped};
use super::generator::{self, Artifact};
use crate::cli::repository::catalog::{Catalog, Reference};
use crate::cli::repository::manifest::{Manifest, stated};
use crate::cli::repository::obstacle::Obstacle;
use crate::cli::repository::tree::Found;
use crate::pipeline::{Cause, Fingerprint};
use crate::yaml::Node;

/// The name that `flux bootstrap` gives to the source of this repository, and to its namespace.
pub const BOOTSTRAP: &str = "flux-system";

/// How many sources one may be made from, one within the other.
const DEEPEST: usize = 8;

/// The sources of one side of a plan.
pub struct Sources {
    /// The folder that the bootstrap source holds.
    top: Found,
    /// From `--source`, by `NAME` or `NAMESPACE/NAME`.
    given: Vec<(String, Found)>,
    opened: HashMap<Fingerprint, Result<Rc<Files>, Obstacle>>,
}

/// What a source object says about where its content comes from. Empty if the repository lacks it.
pub fn describe(source: &Reference, catalog: &Catalog) -> String {
    let spec = catalog.get(source).map_or(Node::absent(), Manifest::spec);
    let deciding =
        spec.entries().iter().filter(|entry| !["interval", "timeout", "ignore"].contains(&&*entry.key));
    deciding.map(|entry| format!("{}: {}\n", entry.key, entry.node.to_json())).collect()
}

impl Sources {
    pub fn new(top: Found, given: Vec<(String, Found)>) -> Self {
        Self { top, given, opened: HashMap::new() }
    }

    pub fn open(&mut self, source: &Reference, catalog: &Catalog) -> Result<Rc<Files>, Obstacle> {
        self.open_within(source, catalog, 0)
    }

    pub fn is_this_repository(&self, source: &Reference, catalog: &Catalog) -> bool {
        self.folder_of(source, catalog).is_some_and(|folder| folder.path == self.top.path)
    }

    /// A folder as a source without an object of its own would hold it.
    pub fn open_folder(&mut self, folder: &Found) -> Result<Rc<Files>, Obstacle> {
        self.keep(Files::packed(folder, ""))
    }

    fn open_within(
        &mut self,
        source: &Reference,
        catalog: &Catalog,
        depth: usize,
    ) -> Result<Rc<Files>, Obstacle> {
        if depth > DEEPEST {
            return Err(Obstacle::fails(format!("its source {source} is made from itself")));
        }
        if let Some(folder) = self.folder_of(source, catalog) {
            let spec = catalog.get(source).map_or(Node::absent(), Manifest::spec);
            let own = self.keep(Files::packed(&folder, stated(spec, "ignore").unwrap_or_default()))?;
            return self.with_included(own, spec.get("include").items(), source, catalog, depth);
        }
        let generators = catalog.in_namespace("ArtifactGenerator", &source.namespace);
        for generator in generators.filter(|_| source.kind == "ExternalArtifact") {
            let artifacts = generator.spec().get("artifacts").items();
            if let Some(artifact) =
                artifacts.iter().find(|artifact| stated(artifact, "name") == Some(&source.name))
            {
                generator.require_known_in([artifact, generator.spec().get("sources")])?;
                return self.generated(artifact, generator, catalog, depth);
            }
        }
        Err(Obstacle::new(Cause::SourceElsewhere, format!("its source {source} is not this repository"))
            .removed_by("--source", &format!("{}=DIR", source.name)))
    }

    fn folder_of(&self, source: &Reference, catalog: &Catalog) -> Option<Found> {
        let spellings = [format!("{}/{}", source.namespace, source.name), source.name.clone()];
        let given =
            spellings.iter().find_map(|spelling| self.given.iter().rfind(|(name, _)| name == spelling));
        let address = |source: &Reference| {
            let spec = catalog.get(source)?.spec();
            Some((stated(spec, "url")?.trim_end_matches(".git"), spec.get("ref").to_json()))
        };
        let bootstrap = Reference { namespace: BOOTSTRAP.into(), name: BOOTSTRAP.into(), ..source.clone() };
        let is_this_repository = source.name == BOOTSTRAP && source.kind != "ExternalArtifact"
            || address(source).is_some_and(|own| Some(own) == address(&bootstrap));
        given.map(|(_, folder)| folder).or(is_this_repository.then_some(&self.top)).cloned()
    }

    /// A GitRepository with the content of the others that its `include` lists.
    fn with_included(
        &mut self,
        own: Rc<Files>,
        items: &[Node],
        source: &Reference,
        catalog: &Catalog,
        depth: usize,
    ) -> Result<Rc<Files>, Obstacle> {
        items.iter().try_fold(own, |files, item| {
            let other = Reference {
                kind: source.kind.clone(),
                ..Reference::written(item.get("repository"), &source.namespace)
            };
            let included = self.open_within(&other, catalog, depth + 1)?;
            let key =
                Fingerprint::of([files.key, included.key, Fingerprint::of([item.to_json().to_string()])]);
            self.make(key, || {
                let from = clamped(stated(item, "fromPath").unwrap_or_default());
                let to = clamped(stated(item, "toPath").unwrap_or(&other.name));
                let moved = |path: &Path| to.join(path.strip_prefix(&from).unwrap_or(path));
                let added = included.under(&from).into_iter().map(|(path, entry)| (moved(&path), entry));
                Ok(files.under(Path::new("")).into_iter().chain(added).collect())
            })
        })
    }

    fn generated(
        &mut self,
        artifact: &Node,
        generator: &Manifest,
        catalog: &Catalog,
        depth: usize,
    ) -> Result<Rc<Files>, Obstacle> {
        let (namespace, mut rules) = (catalog.reference_to(generator).namespace, Vec::new());
        for rule in artifact.get("copy").items() {
            let (alias, _) = generator::origin_of(rule);
            let source = generator
                .spec()
                .get("sources")
                .items()
                .iter()
                .find(|source| stated(source, "alias") == Some(alias));
            let source = source.ok_or_else(|| {
                Obstacle::fails("its ArtifactGenerator copies from an alias that it does not list")
            })?;
            rules
                .push((rule, self.open_within(&Reference::written(source, &namespace), catalog, depth + 1)?));
        }
        let of_rules = Fingerprint::of([artifact.to_json().to_string()]);
        self.make(Fingerprint::of(rules.iter().map(|(_, files)| files.key).chain([of_rules])), || {
            let mut files = Artifact::new();
            rules.iter().try_for_each(|(rule, source)| generator::copy(rule, source, &mut files))?;
            Ok(files)
        })
    }

    fn keep(&mut self, files: Files) -> Result<Rc<Files>, Obstacle> {
        self.opened.entry(files.key).or_insert_with(|| Ok(files.into())).clone()
    }

    fn make(
        &mut self,
        key: Fingerprint,
        files: impl FnOnce() -> Result<Artifact, Obstacle>,
    ) -> Result<Rc<Files>, Obstacle> {
        self.opened.entry(key).or_insert_with(|| Ok(Files::made(key, files()?).into())).clone()
    }
}
