//! What one round has found, and what it could not read.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::work::Manifests;
use crate::cli::repository::catalog::Catalog;
use crate::cli::repository::manifest::{Manifest, Position};
use crate::cli::repository::obstacle::Obstacle;
use crate::findings::{Code, Draft, Scope};
use crate::pipeline::{Cause, Fingerprint, Job, Skipped, Source};
use crate::text::join_some;
use crate::yaml::Loc;

/// A Flux Kustomization, a HelmRelease, or a kustomization that the command line names.
pub struct Unit {
    /// As messages name it.
    pub name: String,
    pub position: Position,
    /// Of the finding if it cannot be expanded.
    pub code: Code,
}

/// What a unit makes.
pub struct Output {
    pub manifests: Manifests,
    /// The identities of the files that a Flux Kustomization has loaded.
    pub loaded: Rc<HashSet<PathBuf>>,
    /// The variables that are known to have no value.
    pub unset: BTreeSet<String>,
    /// What the repository sets the variables to that `--var` outranks.
    pub outranked: Fingerprint,
}

impl From<Manifests> for Output {
    fn from(manifests: Manifests) -> Self {
        Self { manifests, loaded: Rc::default(), unset: BTreeSet::new(), outranked: Fingerprint::default() }
    }
}

pub enum Input {
    AsWritten(Source),
    Made { manifest: Manifest, position: Position, is_applied_by_flux: bool },
}

pub struct Outcome {
    pub inputs: Vec<Input>,
    pub catalog: Catalog,
    /// By the name of their unit.
    pub outputs: HashMap<String, Rc<Output>>,
    pub loaded: HashSet<PathBuf>,
    pub skipped: Vec<Skipped>,
    pub settings: BTreeMap<String, Fingerprint>,
    /// The releases for whose chart a copy has stood in.
    pub stand_ins: HashSet<String>,
    /// Why a kustomization that the command line names cannot be built.
    pub broken: Option<String>,
    pub has_circle: bool,
    drafts: Vec<(Position, Draft)>,
}

impl Outcome {
    pub fn new(catalog: Catalog) -> Self {
        let (inputs, outputs, loaded, skipped, settings, stand_ins, broken, has_circle, drafts) =
            Default::default();
        Self { inputs, catalog, outputs, loaded, skipped, settings, stand_ins, broken, has_circle, drafts }
    }

    pub fn raise(&mut self, unit: &Unit, draft: Draft) {
        self.drafts.push((unit.position.clone(), draft.stops(Scope::ReportsOnly(None))));
    }

    /// The finding that `unit` is not expanded.
    pub fn finding(unit: &Unit, what: &str, obstacle: &Obstacle) -> Draft {
        let code = if obstacle.cause == Cause::Variable { Code::VariableUnresolved } else { unit.code };
        let draft = Draft::new(code, Loc::NOWHERE, format!("{} {what}: {}", unit.name, obstacle.why));
        match obstacle.options.is_empty() {
            true => draft.help(obstacle.help),
            false => draft.help(format!("pass {}", obstacle.options.join(" "))),
        }
    }

    pub fn raise_unset(&mut self, unit: &Unit, names: &BTreeSet<String>) {
        if !names.is_empty() {
            let message = format!(
                "{} uses {}, which nothing sets; Flux 2.9 and later refuse to apply it, and earlier ones write empty text",
                unit.name,
                join_some(names)
            );
            let help = "set it in postBuild, give it a default as in ${NAME:=text}, or write $${NAME} if it is not meant for Flux";
            self.raise(unit, Draft::new(Code::VariableUnresolved, Loc::NOWHERE, message).help(help));
        }
    }

    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        for input in &self.inputs {
            job.inputs.push(match input {
                Input::AsWritten(source) => source.clone(),
                Input::Made { manifest, position, is_applied_by_flux } => {
                    let mut source = position.source(&manifest.text)?;
                    source.is_final = *is_applied_by_flux && manifest.unknown.is_empty();
                    source
                }
            });
        }
        for (position, draft) in &self.drafts {
            job.gaps.drafts.push((position.source("")?, draft.clone()));
        }
        job.gaps.skipped.extend(self.skipped.iter().cloned());
        job.gaps.settings.extend(self.settings.clone());
        job.gaps.is_expanded = true;
        Ok(())
    }
}
