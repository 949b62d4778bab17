//! Expanding a repository as Flux would apply it.
//!
//! What one Kustomization builds can decide another's source, variables or values, in any order. So the
//! repository is gone through in rounds. Each round uses the objects that the round before it found, and
//! notes the programs that must run. The first round that finds nothing new gives the result.

mod named;
mod outcome;
mod round;
mod settings;
mod side;
mod work;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

pub use self::named::NamedFolders;
pub use self::settings::{Settings, Use};

use self::named::Start;
use self::outcome::Outcome;
use self::round::Round;
use self::side::Side;
use self::work::Work;
use super::catalog::Catalog;
use super::helm::Charts;
use super::manifest::{Manifest, stated};
use super::sources::{BOOTSTRAP, Sources, clamped};
use super::tree::{Found, Tree};
use crate::cli::console::Console;
use crate::pipeline::{FLUX_KUSTOMIZATION, Job, Skipped, Source};

/// Far more than the deepest nesting needs. Only variables that feed on themselves get here.
const MOST_ROUNDS: usize = 500;

/// Remembers what it has built, so that both sides of a plan share what is unchanged.
pub struct Expander {
    settings: Settings,
    work: Work,
    /// The earlier side of a plan, once it has been expanded.
    before: Option<Outcome>,
}

impl Expander {
    pub fn new(settings: Settings) -> Self {
        Self { settings, work: Work::default(), before: None }
    }

    /// Adds `named`, and all that Flux would make of it, to the job. A second call is the later side of a plan.
    /// `read` gives a file of a named folder, unless that holds no manifests.
    pub fn expand(
        &mut self,
        named: NamedFolders,
        read: impl FnMut(&Found) -> Result<Result<Source, Skipped>>,
        job: &mut Job,
        tree: &Tree,
        console: &mut Console,
    ) -> Result<()> {
        let given = |pairs: &[(String, PathBuf)]| {
            let real =
                |found: Found| Found { path: fs::canonicalize(&found.path).unwrap_or(found.path), ..found };
            Vec::from_iter(pairs.iter().map(|(name, folder)| (name.clone(), real(tree.find(folder)))))
        };
        let lacks_folder =
            |(_, folder): &&(String, PathBuf)| !folder.is_dir() && !tree.locate(folder).is_dir();
        if let Some((name, folder)) = self.settings.sources.iter().find(lacks_folder) {
            bail!("--source {name} names {}, which is no folder", folder.display());
        }
        let sources = given(&self.settings.sources);
        let top = sources.iter().rfind(|(name, _)| name == BOOTSTRAP).map(|(_, top)| top.clone());
        let folders: Vec<Found> = top.iter().cloned().chain(tree.folders_down_to(&named.first)).collect();
        let starts = named.into_starts(top.as_ref(), tree, &self.settings, read)?;
        let catalog = Catalog::new(job.namespace.as_deref().unwrap_or("default"));
        let first = named::objects_of(&starts, &mut self.work, &self.settings, console)?;
        let bootstrap =
            top.or_else(|| likeliest_top(&folders, &first)).unwrap_or_else(|| tree.find(".".as_ref()));
        let (sources, charts) =
            (Sources::new(bootstrap, sources), Charts::new(given(&self.settings.charts), folders));
        let side = Side::new(&self.settings, &mut self.work, catalog, sources, charts);
        let outcome = settle(side, &starts, self.before.as_ref(), console)?;
        if let Some(failure) = outcome.broken.as_ref().filter(|_| self.settings.purpose != Use::Comparison) {
            bail!("{failure}");
        }
        outcome.add_to(job)?;
        self.before = Some(outcome);
        Ok(())
    }
}

fn settle(
    mut side: Side,
    starts: &[Start],
    before: Option<&Outcome>,
    console: &mut Console,
) -> Result<Outcome> {
    // The files that a Flux Kustomization applies. They are not read again for being on the command line.
    let mut applied = HashSet::new();
    for _ in 0..MOST_ROUNDS {
        let outcome = Round::new(&mut side, before).run(starts, &applied)?;
        let has_found_more = side.learn(&outcome.catalog);
        // Charts wait until all else is known, or they would be fetched and rendered with the wrong values.
        if side.work.build(side.settings, console)? || has_found_more {
            continue;
        }
        let is_newly_applied =
            |start: &Start| start.is_left_to_flux(&outcome.loaded) && !start.is_left_to_flux(&applied);
        // A circle is seen only from outside, so the files that lead into it stay.
        if starts.iter().any(is_newly_applied) && !outcome.has_circle {
            applied.extend(outcome.loaded);
        } else if !side.work.fetch_and_render(side.settings, console)? {
            return Ok(outcome);
        }
    }
    bail!(
        "the repository does not settle: a Kustomization changes the variables or the source that it is built with"
    )
}

/// The bootstrap source is usually the whole repository, and may be an artifact of one of its `folders`. It is
/// the outermost one in which most paths of the first Kustomizations exist.
fn likeliest_top(folders: &[Found], manifests: &[Manifest]) -> Option<Found> {
    let is_of_bootstrap = |manifest: &&Manifest| {
        manifest.is(FLUX_KUSTOMIZATION) && stated(manifest.spec(), "sourceRef.name") == Some(BOOTSTRAP)
    };
    let paths = Vec::from_iter(
        manifests.iter().filter(is_of_bootstrap).filter_map(|one| stated(one.spec(), "path")).map(clamped),
    );
    folders
        .iter()
        .rev()
        .max_by_key(|folder| paths.iter().filter(|path| folder.path.join(path).is_dir()).count())
        .cloned()
}
