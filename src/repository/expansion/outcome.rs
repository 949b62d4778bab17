//! What one round has found, and what it could not read.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;

use crate::findings::{Draft, Scope};
use crate::pipeline::{Fingerprint, Job, Skipped, Source};
use crate::repository::builds::Output;
use crate::repository::catalog::Catalog;
use crate::repository::manifest::{Manifest, Position};
use crate::repository::unit::Choice;

pub enum Input {
    AsWritten(Source),
    /// One of a unit's objects. `is_final` if no `${…}` in it will be replaced any more.
    Made {
        manifest: Manifest,
        position: Position,
        is_final: bool,
    },
}

/// What the command line names, and a unit applies too. It is read only through that unit.
#[derive(Default)]
pub struct Applied {
    /// The identities of files and folders.
    pub files: HashSet<PathBuf>,
    /// Each file that holds a unit which leads back to that file, as the one from `flux bootstrap` does. With the
    /// name of that unit.
    pub leading_back: HashSet<(PathBuf, String)>,
}

#[derive(Default)]
pub struct Outcome {
    pub inputs: Vec<Input>,
    pub catalog: Catalog,
    /// By the name of their unit.
    pub outputs: HashMap<String, Output>,
    pub applied: Applied,
    /// The `spec` of each object that has such an output, on this side of a plan or on the earlier one.
    pub built: Vec<Fingerprint>,
    pub skipped: Vec<Skipped>,
    /// By their name.
    pub choices: BTreeMap<String, Choice>,
    pub drafts: Vec<(Position, Draft)>,
}

impl Outcome {
    /// The objects that the units have made.
    pub fn made(&self) -> impl Iterator<Item = &Manifest> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Made { manifest, .. } => Some(manifest),
            Input::AsWritten(_) => None,
        })
    }

    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        for input in &self.inputs {
            job.inputs.push(match input {
                Input::AsWritten(source) => source.clone(),
                Input::Made { manifest, position, is_final } => {
                    let mut source = position.source(&manifest.text)?;
                    source.is_final = *is_final;
                    source
                }
            });
        }
        for (position, draft) in &self.drafts {
            job.gaps.drafts.push((position.source("")?, draft.clone().stops(Scope::ReportsOnly(None))));
        }
        job.gaps.skipped.extend(self.skipped.iter().cloned());
        job.gaps.settings.extend(self.choices.iter().map(|(name, choice)| (name.clone(), choice.value)));
        job.gaps.built.extend(&self.built);
        job.gaps.is_expanded = true;
        Ok(())
    }
}
