//! Finding the files that a `sourceRef` stands for.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::generator::{self, Artifact};
use super::ignore::Ignored;
use crate::pipeline::{Cause, FLUX_KUSTOMIZATION, Fingerprint};
use crate::repository::catalog::Catalog;
use crate::repository::manifest::{Manifest, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::reference::Reference;
use crate::repository::sources::{Files, Places, clamped};
use crate::repository::tree::Found;
use crate::yaml::Node;

/// The name that `flux bootstrap` gives to the source of this repository, and to its namespace.
pub const BOOTSTRAP: &str = "flux-system";

/// How many sources one may be made from, one within the other.
const DEEPEST: usize = 8;

type Opened = Result<Rc<Files>, Obstacle>;

/// The sources of one side of a plan.
pub struct Sources<'a> {
    pub places: &'a Places,
    /// The folder that the bootstrap source holds.
    top: Option<&'a Found>,
    opened: HashMap<Fingerprint, Opened>,
}

/// Of what a source object says about where its content comes from.
pub fn describe(source: &Reference, catalog: &Catalog) -> Fingerprint {
    let entries = catalog.spec_of(source).entries().iter();
    let deciding = entries.filter(|entry| !["interval", "timeout", "ignore"].contains(&&*entry.key));
    Fingerprint::of(deciding.map(|entry| format!("{}: {}", entry.key, entry.node.to_json())))
}

/// The bootstrap source is usually the whole repository, and may be an artifact of one of its `folders`. It is
/// the outermost one in which most paths of the `first` Kustomizations exist.
fn likeliest_top<'a>(folders: &'a [Found], first: &[Manifest]) -> Option<&'a Found> {
    let is_of_bootstrap = |one: &&Manifest| {
        one.is(FLUX_KUSTOMIZATION) && stated(one.spec(), "sourceRef.name") == Some(BOOTSTRAP)
    };
    let paths =
        Vec::from_iter(first.iter().filter(is_of_bootstrap).filter_map(|one| stated(one.spec(), "path")));
    let existing =
        |folder: &&Found| paths.iter().filter(|path| folder.path.join(clamped(path)).is_dir()).count();
    folders.iter().rev().max_by_key(existing)
}

impl<'a> Sources<'a> {
    /// `first` are the objects that the command line names.
    pub fn new(places: &'a Places, first: &[Manifest]) -> Self {
        let top = places.source(&[BOOTSTRAP]).or_else(|| likeliest_top(&places.folders, first));
        Self { places, top, opened: HashMap::new() }
    }

    pub fn open(&mut self, source: &Reference, catalog: &Catalog) -> Opened {
        self.open_within(source, catalog, 0)
    }

    pub fn is_this_repository(&self, source: &Reference, catalog: &Catalog) -> bool {
        self.folder_of(source, catalog).zip(self.top).is_some_and(|(folder, top)| folder.path == top.path)
    }

    /// `folder` as source-controller packs it for a source with this `spec.ignore`.
    pub fn packed(&mut self, folder: &Found, ignore: &str) -> Opened {
        let key = Fingerprint::of_value(&(folder, ignore));
        let pack = || {
            let ignored = Ignored::new(&folder.path, ignore);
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
            let mut files = self.packed(folder, stated(spec, "ignore").unwrap_or_default())?;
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
        let address = |source: &Reference| {
            let spec = catalog.spec_of(source);
            Some((stated(spec, "url")?.trim_end_matches(".git"), spec.get("ref").to_json()))
        };
        let bootstrap = Reference { namespace: BOOTSTRAP.into(), name: BOOTSTRAP.into(), ..source.clone() };
        let is_this_repository = source.name == BOOTSTRAP && source.kind != "ExternalArtifact"
            || address(source).is_some_and(|own| Some(own) == address(&bootstrap));
        let given = self.places.source(&[&format!("{}/{}", source.namespace, source.name), &source.name]);
        given.or(self.top.filter(|_| is_this_repository))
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
