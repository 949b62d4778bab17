//! One pass through the repository, from what the command line names down to the last release.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::named::{Content, Start};
use super::outcome::{Input, Outcome, Output, Unit};
use super::side::Side;
use crate::cli::repository::catalog::{CRD, served_by};
use crate::cli::repository::helm::{Charts, Render};
use crate::cli::repository::kustomize::Staged;
use crate::cli::repository::manifest::{Manifest, Position};
use crate::cli::repository::obstacle::{Halt, Obstacle};
use crate::cli::repository::sources::describe;
use crate::cli::repository::walk::is_excluded;
use crate::findings::{Code, Draft};
use crate::kubernetes::variables;
use crate::pipeline::{Cause, FLUX_KUSTOMIZATION, Fingerprint, HELM_RELEASE, Skipped, is_read_as_it_is};
use crate::text::join;
use crate::yaml::Loc;

/// A chart or a variable can make new objects without end.
const DEEPEST: usize = 100;
const MOST_UNITS: usize = 20_000;

pub struct Round<'r, 'a> {
    side: &'r mut Side<'a>,
    /// The earlier side of a plan.
    before: Option<&'r Outcome>,
    found: Outcome,
    /// The names of the units above the present one, outermost first.
    above: Vec<String>,
    /// Each unit that has been followed, by its name and its spec.
    followed: HashSet<(String, Fingerprint)>,
    /// The file in which each unit was first seen.
    written_at: HashMap<String, Arc<str>>,
}

impl<'r, 'a> Round<'r, 'a> {
    pub fn new(side: &'r mut Side<'a>, before: Option<&'r Outcome>) -> Self {
        side.work.forget_due();
        let found = Outcome::new(side.catalog.emptied());
        Self { side, before, found, above: Vec::new(), followed: HashSet::new(), written_at: HashMap::new() }
    }

    /// `applied` are the files that a Flux Kustomization is known to load.
    pub fn run(mut self, starts: &[Start], applied: &HashSet<PathBuf>) -> Result<Outcome> {
        for start in starts {
            match &start.content {
                _ if applied.contains(&start.identity) => self.follow_only_those_that_apply(start)?,
                Content::Skipped(skipped) => self.found.skipped.push(skipped.clone()),
                _ if start.is_left_to_flux(applied) => {
                    self.found.skipped.push(Skipped::new(&*start.position.file, Cause::Unlisted, []));
                }
                Content::File(source, manifests) => {
                    self.found.inputs.push(Input::AsWritten(source.clone()));
                    manifests.iter().try_for_each(|manifest| self.act_on(manifest, &start.position))?;
                }
                Content::Kustomization(staged) => self.named_kustomization(&start.position, staged)?,
            }
        }
        Ok(self.found)
    }

    /// The Kustomization that `flux bootstrap` writes applies the very folder that holds it. That folder is
    /// then read through the Kustomization, which must still be found in it.
    fn follow_only_those_that_apply(&mut self, start: &Start) -> Result<()> {
        let manifests = start.objects(self.side.work);
        for written in manifests.iter().filter(|manifest| manifest.is(FLUX_KUSTOMIZATION)) {
            if self.side.staged(written).is_ok_and(|(_, staged)| staged.loaded.contains(&start.identity)) {
                self.act_on(written, &start.position)?;
            }
        }
        Ok(())
    }

    fn named_kustomization(&mut self, position: &Position, staged: &Staged) -> Result<()> {
        // Version 2 gave this code to a remote base.
        let unit = Unit {
            name: position.file.to_string(),
            position: position.clone(),
            code: Code::ReleaseNotExpanded,
        };
        let built = self.side.built(staged).map(|manifests| Rc::new(manifests.into()));
        self.count_left_out(&unit, staged);
        if let Err(Halt::Blocked(obstacle)) = &built
            && staged.left_out.is_empty()
        {
            // Flux may yet turn out to apply this folder, with patches that mend it.
            self.found.broken.get_or_insert(format!("cannot build {}: {}", unit.name, obstacle.why));
            self.found.skipped.push(skipped(&unit, obstacle, Fingerprint::of([&obstacle.why]), true));
            let unit = Unit { code: Code::KustomizationNotExpanded, ..unit };
            self.found.raise(&unit, Outcome::finding(&unit, "is not built", obstacle).enforced());
            return self.keep_earlier_output(&unit);
        }
        built.map_or(Ok(()), |output| self.take(&unit, output))
    }

    fn act_on(&mut self, manifest: &Manifest, outer: &Position) -> Result<()> {
        self.found.catalog.add(manifest);
        // With those of releases, each release would have to be rendered again after the others.
        if manifest.is(CRD) && !self.above.iter().any(|name| name.starts_with(HELM_RELEASE.1)) {
            self.found.catalog.api_versions.extend(served_by(&manifest.node));
        }
        let is_release = manifest.is(HELM_RELEASE);
        if !is_release && !manifest.is(FLUX_KUSTOMIZATION) {
            return Ok(());
        }
        let unit = Unit {
            name: self.side.catalog.reference_to(manifest).to_string(),
            position: manifest.position.as_ref().unwrap_or(outer).clone(),
            code: if is_release { Code::ReleaseNotExpanded } else { Code::KustomizationNotExpanded },
        };
        if let Some(first) = self.above.iter().position(|name| *name == unit.name) {
            // One that applies itself is usual. Flux keeps itself up to date that way.
            if first + 1 < self.above.len() {
                self.found.has_circle = true;
                let message = format!("these apply each other in a circle: {}", join(&self.above[first..]));
                let help = "remove one of them from the folder or the chart of the other";
                self.found.raise(&unit, Draft::new(unit.code, Loc::NOWHERE, message).help(help).enforced());
            }
            return Ok(());
        }
        if self.above.len() >= DEEPEST || self.followed.len() >= MOST_UNITS {
            bail!(
                "{} is over the limit: Kustomizations and HelmReleases may nest {DEEPEST} deep, and number {MOST_UNITS}",
                unit.name
            );
        }
        let first = self.written_at.entry(unit.name.clone()).or_insert_with(|| unit.position.file.clone());
        if !is_release && *first != unit.position.file {
            let message = format!(
                "{} is also written in {first}, so the input may hold several clusters, and the report may be wrong",
                unit.name
            );
            let help = "name one cluster's folder at a time";
            self.found.raise(&unit, Draft::new(unit.code, Loc::NOWHERE, message).help(help));
        }
        if !self
            .followed
            .insert((unit.name.clone(), Fingerprint::of([manifest.spec().to_json().to_string()])))
        {
            return Ok(());
        }
        if is_release { self.release(&unit, manifest) } else { self.kustomization(&unit, manifest) }
    }

    fn kustomization(&mut self, unit: &Unit, kustomization: &Manifest) -> Result<()> {
        match self.side.applied(kustomization) {
            Ok(output) => {
                let source = self.side.source_of(kustomization);
                let setting = Fingerprint::of([describe(&source, &self.side.catalog)]);
                self.found.settings.insert(format!("the address or the revision of {source}"), setting);
                if let Ok((_, staged)) = self.side.staged(kustomization) {
                    self.count_left_out(unit, &staged);
                }
                let outranked = format!("a variable of {} that --var outranks", unit.name);
                self.found.settings.insert(outranked, output.outranked);
                self.found.raise_unset(unit, &output.unset);
                self.take(unit, output)
            }
            Err(Halt::Waits) => Ok(()),
            Err(Halt::Blocked(obstacle)) => {
                let obstacle = self.true_cause(unit, kustomization, obstacle);
                let (content, is_elsewhere) = (
                    self.side.describe_kustomization(kustomization),
                    obstacle.cause == Cause::SourceElsewhere,
                );
                self.pass_over(unit, &obstacle, skipped(unit, &obstacle, content, !is_elsewhere))
            }
        }
    }

    fn release(&mut self, unit: &Unit, release: &Manifest) -> Result<()> {
        let choice = format!("the version or the source of the chart of {}", unit.name);
        match self.side.installed(release) {
            Ok((manifests, has_stand_in)) => {
                let was_stand_in = self.before.is_some_and(|before| before.stand_ins.contains(&unit.name));
                // A chart that was really read shows what its version changes, so only the earlier side records it.
                if has_stand_in || was_stand_in || self.before.is_none() {
                    self.found.settings.insert(choice, Charts::choice(release, &self.side.catalog));
                }
                self.found.stand_ins.extend(has_stand_in.then(|| unit.name.clone()));
                self.take(unit, Rc::new(manifests.into()))
            }
            Err(Halt::Waits) => Ok(()),
            Err(Halt::Blocked(_)) if is_read_as_it_is(&release.node) && !self.was_built(unit) => Ok(()),
            Err(Halt::Blocked(obstacle)) => {
                let obstacle = self.true_cause(unit, release, obstacle);
                let is_elsewhere =
                    obstacle.cause == Cause::SourceElsewhere || self.side.has_remote_chart(release);
                self.pass_over(
                    unit,
                    &obstacle,
                    skipped(unit, &obstacle, self.side.describe_release(release), !is_elsewhere),
                )
            }
        }
    }

    fn was_built(&self, unit: &Unit) -> bool {
        self.before.is_some_and(|before| before.outputs.contains_key(&unit.name))
    }

    fn is_applied_by_flux(&self) -> bool {
        self.above.iter().any(|name| name.starts_with(FLUX_KUSTOMIZATION.1))
    }

    /// `obstacle`, corrected by what else is known about `object`.
    fn true_cause(&self, unit: &Unit, object: &Manifest, obstacle: Obstacle) -> Obstacle {
        let catalog = &self.side.catalog;
        let is_removed = |holder| {
            catalog.get(holder).is_none()
                && self.before.is_some_and(|before| before.catalog.get(holder).is_some())
        };
        let names: BTreeSet<&str> = variables::names_in(&object.text).collect();
        match obstacle.cause {
            // Nothing has replaced its variables, and they may be why it fails.
            Cause::Fails if !self.is_applied_by_flux() && !names.is_empty() && !self.was_built(unit) => {
                Obstacle::unknown_variables(&names)
            }
            Cause::ValuesElsewhere if Render::holders(object, catalog).iter().any(is_removed) => {
                Obstacle::fails(obstacle.why)
            }
            Cause::SourceElsewhere
                if self.was_built(unit) && catalog.get(&self.side.source_of(object)).is_none() =>
            {
                let why = format!(
                    "its source {} is defined nowhere in the repository",
                    self.side.source_of(object)
                );
                let help = "correct the name or add the source; if another tool makes it, name a copy with --source or --chart";
                Obstacle { help, ..Obstacle::fails(why) }
            }
            _ => obstacle,
        }
    }

    fn take(&mut self, unit: &Unit, output: Rc<Output>) -> Result<()> {
        self.found.outputs.insert(unit.name.clone(), output.clone());
        self.found.loaded.extend(output.loaded.iter().cloned());
        self.above.push(unit.name.clone());
        for manifest in output.manifests.iter() {
            let position = manifest.position.as_ref().unwrap_or(&unit.position);
            if !is_excluded(Path::new(&*position.file), &self.side.settings.excluded) {
                let is_applied_by_flux = self.is_applied_by_flux();
                self.found.inputs.push(Input::Made {
                    manifest: manifest.clone(),
                    position: position.clone(),
                    is_applied_by_flux,
                });
                self.act_on(manifest, position)?;
            }
        }
        self.above.pop();
        Ok(())
    }

    fn pass_over(&mut self, unit: &Unit, obstacle: &Obstacle, skipped: Skipped) -> Result<()> {
        self.found.skipped.push(skipped);
        if obstacle.cause == Cause::OtherCluster {
            return Ok(());
        }
        let draft = match self.was_built(unit)
            && [Cause::Fails, Cause::OutsideRepository].contains(&obstacle.cause)
        {
            true => {
                Outcome::finding(unit, "builds before this change, and fails after it", obstacle).enforced()
            }
            false => Outcome::finding(unit, "is not expanded", obstacle),
        };
        self.found.raise(unit, draft);
        self.keep_earlier_output(unit)
    }

    /// Flux leaves the objects of a failing unit as they are, so a plan must not show them as deleted.
    fn keep_earlier_output(&mut self, unit: &Unit) -> Result<()> {
        let earlier = self.before.and_then(|before| before.outputs.get(&unit.name));
        earlier.map_or(Ok(()), |output| self.take(unit, output.clone()))
    }

    fn count_left_out(&mut self, unit: &Unit, staged: &Staged) {
        for (name, url, obstacle) in &staged.left_out {
            self.found.skipped.push(Skipped {
                name: name.clone(),
                ..skipped(unit, obstacle, Fingerprint::of([url]), false)
            });
            self.found.raise(unit, Outcome::finding(unit, "is not built in full", obstacle));
        }
    }
}

fn skipped(unit: &Unit, obstacle: &Obstacle, content: Fingerprint, draws_on_more: bool) -> Skipped {
    Skipped {
        name: unit.name.clone(),
        cause: obstacle.cause,
        options: obstacle.options.clone(),
        content,
        draws_on_more,
    }
}
