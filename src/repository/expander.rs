//! Expanding what the command line names, with a reader for each GitOps tool.

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::{Result, bail};

use super::argo::{self, Argo};
use super::builds::Builds;
use super::catalog::Catalog;
use super::expansion::{NamedFolders, Outcome, Side, objects_of, settle};
use super::flux::{self, Flux};
use super::git;
use super::masking::mask_for;
use super::settings::{Settings, Use};
use super::sources::{Places, address};
use super::tree::{Found, Tree};
use crate::pipeline::{Job, Skipped, Source};
use crate::report::mask::Mask;
use crate::text::quote;

/// Remembers what it has built, so that both sides of a plan share what is unchanged.
pub struct Expander {
    builds: Builds,
    /// The earlier side of a plan, once it has been expanded.
    before: Option<Outcome>,
    /// What the readers take for this repository on the earlier side holds on the later one. Otherwise a change
    /// that misspells the source would only lead to another guess.
    flux_guess: flux::Guess,
    argo: argo::BothSides,
}

impl Expander {
    pub fn new(settings: Settings) -> Self {
        Self {
            builds: Builds::new(settings),
            before: None,
            flux_guess: Default::default(),
            argo: Default::default(),
        }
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
        let places = Rc::new(places(&settings, &named.first, tree)?);
        self.builds.places = places.clone();
        let catalog = Catalog::new(&named.namespace);
        let is_read = |head: crate::yaml::Head| flux::reads(head) || argo::reads(head);
        let starts =
            named.into_starts(places.source(&[flux::BOOTSTRAP]), tree, &mut self.builds, is_read, read)?;
        let flux = Flux::new(&settings, &places, &objects_of(&starts, &mut self.builds)?, &self.flux_guess);
        let readers = vec![Box::new(flux) as _, Box::new(Argo::new(&settings, &places, &self.argo)) as _];
        let outcome = settle(
            Side { readers, builds: &mut self.builds, catalog, before: self.before.as_ref() },
            &starts,
        )?;
        let is_last_side = settings.purpose != Use::Comparison || self.before.is_some();
        if let Some(name) =
            settings.cluster.as_ref().filter(|_| is_last_side && !self.argo.has_met_the_cluster())
        {
            bail!(
                "--cluster names {}, and no Application that was read deploys to such a cluster",
                quote(name)
            );
        }
        outcome.add_to(job)?;
        let mask = mask_for(&Vec::from_iter(self.before.iter().chain([&outcome]).flat_map(Outcome::made)))?;
        self.before = Some(outcome);
        Ok(mask)
    }
}

fn places(settings: &Settings, first: &Found, tree: &Tree) -> Result<Places> {
    let lacks_folder = |(_, folder): &&(String, PathBuf)| !folder.is_dir() && !tree.locate(folder).is_dir();
    if let Some((name, folder)) = settings.sources.iter().find(lacks_folder) {
        bail!("--source {name} names {}, which is no folder", folder.display());
    }
    let (sources, charts) = (real_folders(&settings.sources, tree), real_folders(&settings.charts, tree));
    let folders = tree.folders_down_to(first);
    // The earlier side of a plan is a copy without remotes, so the working tree is asked.
    let remotes =
        folders.first().map(|top| git::remotes(&top.identity(), settings.timeout)).unwrap_or_default();
    let mut places =
        Places { folders, sources, charts, remotes: remotes.iter().map(|url| address(url)).collect() };
    let top = places.source(&[flux::BOOTSTRAP]).cloned();
    places.folders.splice(..0, top);
    Ok(places)
}

fn real_folders(given: &[(String, PathBuf)], tree: &Tree) -> Vec<(String, Found)> {
    let real = |found: Found| Found { path: fs::canonicalize(&found.path).unwrap_or(found.path), ..found };
    given.iter().map(|(name, folder)| (name.clone(), real(tree.find(folder)))).collect()
}
