//! Finding the files that a `sourceRef` stands for.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value as Json;

use super::generator::{self, Artifact};
use super::ignore::Ignored;
use super::operator;
use crate::pipeline::{Cause, FLUX_INSTANCE, FLUX_KUSTOMIZATION, Fingerprint};
use crate::repository::catalog::Catalog;
use crate::repository::manifest::{Manifest, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::reference::Reference;
use crate::repository::sources::{Files, Places, address, clamped};
use crate::repository::tree::Found;
use crate::yaml::Node;

/// The name that `flux bootstrap` gives to the source of this repository, and to its namespace.
pub const BOOTSTRAP: &str = "flux-system";

/// How many sources one may be made from, one within the other.
const DEEPEST: usize = 8;

type Opened = Result<Rc<Files>, Obstacle>;

/// The name of the source that all Kustomizations on the command line share, if their paths exist here. If the
/// repository defines no such source, it is taken for the repository itself.
pub type Guess = OnceCell<Option<String>>;

/// The sources of one side of a plan.
pub struct Sources<'a> {
    pub places: &'a Places,
    /// The folder that the bootstrap source holds.
    top: Option<&'a Found>,
    guessed: Option<&'a str>,
    opened: HashMap<Fingerprint, Opened>,
}

/// Of what a source object says about where its content comes from.
pub fn describe(source: &Reference, catalog: &Catalog) -> Fingerprint {
    let entries = catalog.spec_of(source).entries().iter();
    let deciding =
        entries.filter(|entry| !["interval", "timeout", "ignore", "sparseCheckout"].contains(&&*entry.key));
    Fingerprint::of(deciding.map(|entry| format!("{}: {}", entry.key, entry.node.to_json())))
}

/// The repository's own source is usually the whole repository, and may be an artifact of one of its `folders`. It
/// is the outermost one in which most of its `paths` exist.
fn likeliest_top<'a>(folders: &'a [Found], paths: &[&str]) -> Option<&'a Found> {
    let existing =
        |folder: &&Found| paths.iter().filter(|path| folder.path.join(clamped(path)).is_dir()).count();
    folders.iter().rev().max_by_key(existing)
}

/// The name of each Kustomization's source, with its path there.
fn paths_in(objects: &[Manifest]) -> impl Iterator<Item = (&str, &str)> {
    let specs = objects.iter().filter(|one| one.is(FLUX_KUSTOMIZATION)).map(Manifest::spec);
    specs.filter_map(|spec| Some((stated(spec, "sourceRef.name")?, stated(spec, "path").unwrap_or_default())))
}

fn shared_source(places: &Places, first: &[Manifest]) -> Option<String> {
    let (names, paths): (Vec<&str>, Vec<&str>) = paths_in(first).unzip();
    let top = likeliest_top(&places.folders, &paths)?;
    let exists = |path: &&str| clamped(path) != Path::new("") && top.path.join(clamped(path)).is_dir();
    names
        .first()
        .filter(|one| names.iter().all(|name| name == *one) && paths.iter().all(exists))
        .map(|&name| name.into())
}

impl<'a> Sources<'a> {
    /// `first` are the objects that the command line names.
    pub fn new(places: &'a Places, first: &[Manifest], guess: &'a Guess) -> Self {
        let guessed = guess.get_or_init(|| shared_source(places, first)).as_deref();
        let own = paths_in(first)
            .filter(|&(name, _)| name == BOOTSTRAP || Some(name) == guessed)
            .map(|(_, path)| path);
        let synced = first
            .iter()
            .filter(|one| one.is(FLUX_INSTANCE))
            .filter_map(|one| stated(one.spec(), "sync.path"));
        let top = places
            .source(&[BOOTSTRAP])
            .or_else(|| likeliest_top(&places.folders, &Vec::from_iter(own.chain(synced))));
        Self { places, top, guessed, opened: HashMap::new() }
    }

    pub fn open(&mut self, source: &Reference, catalog: &Catalog) -> Opened {
        self.open_within(source, catalog, 0)
    }

    pub fn is_this_repository(&self, source: &Reference, catalog: &Catalog) -> bool {
        self.folder_of(source, catalog).zip(self.top).is_some_and(|(folder, top)| folder.path == top.path)
    }

    /// `folder` as source-controller packs it for a source with this `spec`.
    pub fn packed(&mut self, folder: &Found, spec: &Node) -> Opened {
        let ignore = stated(spec, "ignore").unwrap_or_default();
        let sparse =
            Vec::from_iter(spec.get("sparseCheckout").items().iter().filter_map(Node::as_str).map(clamped));
        let key = Fingerprint::of_value(&(folder, ignore, &sparse));
        let pack = || {
            let ignored = Ignored::new(&folder.path, ignore, sparse);
            Ok(Files::packed(key, folder, Box::new(move |path| ignored.has(path))).into())
        };
        self.opened.entry(key).or_insert_with(pack).clone()
    }

    fn open_within(&mut self, source: &Reference, catalog: &Catalog, depth: usize) -> Opened {
        if depth > DEEPEST {
            return Err(Obstacle::fails(format!("its source {source} is made from itself")));
        }
        if let Some(folder) = self.folder_of(source, catalog) {
            let spec = catalog.spec_of(source);
            let mut files = self.packed(folder, spec)?;
            for item in spec.get("include").items() {
                let other = Reference {
                    kind: source.kind.clone(),
                    ..Reference::written(item.get("repository"), &source.namespace)
                };
                let included = self.open_within(&other, catalog, depth + 1)?;
                files = self.with_included(&files, &included, item)?;
            }
            return Ok(files);
        }
        let generators = catalog.in_namespace("ArtifactGenerator", &source.namespace);
        for generator in generators.filter(|_| source.kind == "ExternalArtifact") {
            let mut artifacts = generator.spec().get("artifacts").items().iter();
            if let Some(artifact) = artifacts.find(|artifact| stated(artifact, "name") == Some(&source.name))
            {
                generator.require_known_in([artifact, generator.spec().get("sources")])?;
                return self.generated(artifact, generator, catalog, depth);
            }
        }
        let obstacle =
            Obstacle::new(Cause::SourceElsewhere, format!("its source {source} is not this repository"))
                .removed_by("--source", &format!("{}=DIR", source.name));
        Err(if catalog.get(source).is_some() { obstacle } else { obstacle.for_lack_of(source) })
    }

    fn folder_of(&self, source: &Reference, catalog: &Catalog) -> Option<&'a Found> {
        let given = self.places.source(&[&format!("{}/{}", source.namespace, source.name), &source.name]);
        given.or(self.top.filter(|_| source.kind != "ExternalArtifact" && self.is_own(source, catalog)))
    }

    fn is_own(&self, source: &Reference, catalog: &Catalog) -> bool {
        let mut synced = Vec::from_iter(
            catalog.of_kind(FLUX_INSTANCE.1).filter_map(|one| operator::source_of(one, catalog)),
        );
        if source.name == BOOTSTRAP || synced.contains(source) {
            return true;
        }
        let revision = |source: &Reference| {
            let spec = catalog.spec_of(source);
            Some((address(stated(spec, "url")?), spec.get("ref").to_json()))
        };
        let Some((url, of_ref)) = revision(source) else { return Some(source.name.as_str()) == self.guessed };
        synced.push(Reference { namespace: BOOTSTRAP.into(), name: BOOTSTRAP.into(), ..source.clone() });
        // If the source that Flux syncs from is known, another revision of it is not the working tree.
        match synced.iter().filter_map(revision).find(|(own, _)| *own == url) {
            Some((_, own)) => own == of_ref || branch(&own).is_some_and(|own| Some(own) == branch(&of_ref)),
            None => self.places.remotes.contains(&url) && (of_ref.is_null() || branch(&of_ref).is_some()),
        }
    }

    /// A GitRepository's `own` files, with those that one `item` of its `include` adds.
    fn with_included(&mut self, own: &Files, included: &Files, item: &Node) -> Opened {
        self.make(Fingerprint::of_value(&(own, included, item.to_json())), || {
            let from = clamped(stated(item, "fromPath").unwrap_or_default());
            let to = clamped(stated(item, "toPath").or(stated(item, "repository.name")).unwrap_or_default());
            let moved = |path: &Path| to.join(path.strip_prefix(&from).unwrap_or(path));
            let added = included.under(&from).into_iter().map(|(path, entry)| (moved(&path), entry));
            Ok(own.under(Path::new("")).into_iter().chain(added).collect())
        })
    }

    fn generated(
        &mut self,
        artifact: &Node,
        generator: &Manifest,
        catalog: &Catalog,
        depth: usize,
    ) -> Opened {
        let (rules, mut opened) = (artifact.get("copy").items(), Vec::new());
        for rule in rules {
            let (alias, _) = generator::origin_of(rule);
            let (source, ..) = catalog
                .named_in(generator, "sources")
                .find(|(.., item)| stated(item, "alias") == Some(alias))
                .ok_or_else(|| {
                    Obstacle::fails("its ArtifactGenerator copies from an alias that it does not list")
                })?;
            opened.push(self.open_within(&source, catalog, depth + 1)?);
        }
        self.make(Fingerprint::of_value(&(&opened, artifact.to_json())), || {
            let mut files = Artifact::new();
            rules
                .iter()
                .zip(&opened)
                .try_for_each(|(rule, source)| generator::copy(rule, source, &mut files))?;
            Ok(files)
        })
    }

    fn make(&mut self, key: Fingerprint, files: impl FnOnce() -> Result<Artifact, Obstacle>) -> Opened {
        self.opened.entry(key).or_insert_with(|| Ok(Files::made(key, files()?).into())).clone()
    }
}

/// None if the `ref` of a GitRepository names a tag or a commit.
fn branch(of_ref: &Json) -> Option<&str> {
    let is_pinned = ["tag", "semver", "commit"].iter().any(|key| !of_ref[key].is_null());
    let by_name = of_ref["name"].as_str().map(|name| name.strip_prefix("refs/heads/"));
    by_name.unwrap_or(of_ref["branch"].as_str()).filter(|_| !is_pinned)
}
