//! Expanding what the command line names, with a reader for each GitOps tool.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, bail};

use super::builds::Builds;
use super::catalog::Catalog;
use super::expansion::{NamedFolders, Outcome, Side, objects_of, settle};
use super::flux::{self, Flux};
use super::masking::mask_for;
use super::settings::{Settings, Use};
use super::sources::Places;
use super::tree::{Found, Tree};
use crate::pipeline::{Job, Skipped, Source};
use crate::report::mask::Mask;

/// Remembers what it has built, so that both sides of a plan share what is unchanged.
pub struct Expander {
    builds: Builds,
    /// The earlier side of a plan, once it has been expanded.
    before: Option<Outcome>,
}

impl Expander {
    pub fn new(settings: Settings) -> Self {
        Self { builds: Builds::new(settings), before: None }
    }

    /// Adds `named`, and all that its units make, to the job. A second call is the later side of a plan.
    /// `read` gives a file of a named folder, unless that holds no manifests.
    ///
    /// Returns the mask for the values that came from a Secret, on either side.
    pub fn expand(
        &mut self,
        named: NamedFolders,
        read: impl FnMut(&Found) -> Result<Result<Source, Skipped>>,
        job: &mut Job,
        tree: &Tree,
    ) -> Result<Mask> {
        let settings = self.builds.settings.clone();
        let lacks_folder =
            |(_, folder): &&(String, PathBuf)| !folder.is_dir() && !tree.locate(folder).is_dir();
        if let Some((name, folder)) = settings.sources.iter().find(lacks_folder) {
            bail!("--source {name} names {}, which is no folder", folder.display());
        }
        let (sources, charts) = (real_folders(&settings.sources, tree), real_folders(&settings.charts, tree));
        let mut places = Places { folders: tree.folders_down_to(&named.first), sources, charts };
        let top = places.source(&[flux::BOOTSTRAP]).cloned();
        places.folders.splice(..0, top.clone());

        let starts = named.into_starts(top.as_ref(), tree, &settings.hosts, flux::reads, read)?;
        let flux = Flux::new(&settings, &places, &objects_of(&starts, &mut self.builds)?);
        let side = Side {
            readers: vec![Box::new(flux)],
            builds: &mut self.builds,
            catalog: Catalog::new(job.namespace.as_deref().unwrap_or("default")),
            before: self.before.as_ref(),
        };
        let outcome = settle(side, &starts)?;
        if let Some(failure) = outcome.broken.as_ref().filter(|_| settings.purpose != Use::Comparison) {
            bail!("{failure}");
        }
        outcome.add_to(job)?;
        let mask = mask_for(&Vec::from_iter(self.before.iter().chain([&outcome]).flat_map(Outcome::made)))?;
        self.before = Some(outcome);
        Ok(mask)
    }
}

fn real_folders(given: &[(String, PathBuf)], tree: &Tree) -> Vec<(String, Found)> {
    let real = |found: Found| Found { path: fs::canonicalize(&found.path).unwrap_or(found.path), ..found };
    given.iter().map(|(name, folder)| (name.clone(), real(tree.find(folder)))).collect()
}
