//! One pass through the repository, from what the command line names down to the last unit.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail};

use super::named::{Content, Start};
use super::outcome::{Applied, Input, Outcome};
use crate::findings::{Code, Draft};
use crate::kubernetes::variables;
use crate::pipeline::{Cause, Fingerprint, Skipped, is_read_as_it_is};
use crate::repository::builds::{Builds, Output};
use crate::repository::catalog::{CRD, Catalog, served_by};
use crate::repository::manifest::{Manifest, Position};
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::reader::Reader;
use crate::repository::unit::{Builder, Choice, Recipe, Subject, Unit};
use crate::repository::walk::is_excluded;
use crate::text::join;
use crate::yaml::Loc;

/// A chart or a variable can make new objects without end.
const DEEPEST: usize = 100;
const MOST_UNITS: usize = 20_000;

/// One side of a plan, or the only one.
pub struct Side<'a> {
    pub readers: Vec<Box<dyn Reader + 'a>>,
    pub builds: &'a mut Builds,
    /// What the last round found.
    pub catalog: Catalog,
    /// The earlier side, if this is the later one.
    pub before: Option<&'a Outcome>,
}

pub struct Round<'r, 'a> {
    side: &'r mut Side<'a>,
    found: Outcome,
    /// The identity of the start that is being followed.
    start: PathBuf,
    /// The units above the present one, outermost first.
    above: Vec<Subject>,
    /// Each unit that has been followed, by its name and its spec.
    followed: HashSet<(String, Fingerprint)>,
    /// The file in which each unit was first seen.
    written_at: HashMap<String, Arc<str>>,
}

impl<'r, 'a> Round<'r, 'a> {
    pub fn new(side: &'r mut Side<'a>) -> Self {
        side.builds.start_round(&side.catalog.api_versions);
        let found = Outcome { catalog: side.catalog.emptied(), ..Outcome::default() };
        let (start, above, followed, written_at) = Default::default();
        Self { side, found, start, above, followed, written_at }
    }

    pub fn run(mut self, starts: &[Start], applied: &Applied) -> Result<Outcome> {
        for start in starts {
            self.start.clone_from(&start.identity);
            match &start.content {
                _ if applied.files.contains(&start.identity) => {
                    self.follow_those_leading_back(start, applied)?
                }
                Content::Skipped(skipped) => self.found.skipped.push(skipped.clone()),
                _ if start.is_left_to_a_unit(applied) => {
                    self.found.skipped.push(Skipped::new(&*start.position.file, Cause::Unlisted, []));
                }
                Content::File(source, manifests) => {
                    self.found.inputs.push(Input::AsWritten(source.clone()));
                    manifests.iter().try_for_each(|manifest| self.act_on(manifest, &start.position))?;
                }
                Content::Unit(unit) => self.build(unit, None)?,
            }
        }
        Ok(self.found)
    }

    /// A file that a unit applies is read through that unit, which may itself be found only in that file.
    fn follow_those_leading_back(&mut self, start: &Start, applied: &Applied) -> Result<()> {
        if !applied.leading_back.iter().any(|(identity, _)| *identity == start.identity) {
            return Ok(());
        }
        for object in start.objects(self.side.builds) {
            for unit in self.units_of(&object, &start.position) {
                if applied.leading_back.contains(&(start.identity.clone(), unit.subject.name.clone())) {
                    self.follow(&unit, &object)?;
                }
            }
        }
        Ok(())
    }

    fn is_judged(&self) -> bool {
        self.above.last().is_none_or(|unit| unit.is_judged)
    }

    fn units_of(&mut self, object: &Manifest, outer: &Position) -> Vec<Unit> {
        let (position, is_judged) = (object.position.as_ref().unwrap_or(outer), self.is_judged());
        let Side { readers, builds, catalog, .. } = self.side;
        let readers = readers.iter_mut().filter(|reader| is_judged || reader.spans_clusters());
        readers.flat_map(|reader| reader.units(object, position, catalog, builds)).collect()
    }

    fn act_on(&mut self, object: &Manifest, outer: &Position) -> Result<()> {
        if self.side.readers.iter().any(|reader| reader.looks_up(object.head())) {
            self.found.catalog.add(object);
        }
        // With those of releases, each release would have to be rendered again after the others.
        if object.is(CRD) && self.above.iter().all(|unit| unit.builder != Builder::Helm) {
            self.found.catalog.api_versions.extend(served_by(&object.node));
        }
        self.units_of(object, outer).iter().try_for_each(|unit| self.follow(unit, object))
    }

    fn follow(&mut self, unit: &Unit, object: &Manifest) -> Result<()> {
        let subject = &unit.subject;
        if self.closes_circle(subject) {
            return Ok(());
        }
        if self.above.len() >= DEEPEST || self.followed.len() >= MOST_UNITS {
            // The unit's name may hold a value from a Secret, and there is no mask yet.
            let Position { file, line, .. } = &subject.position;
            bail!(
                "{file}:{line} is over the limit: Kustomizations, HelmReleases and Applications may nest {DEEPEST} deep, and number {MOST_UNITS}"
            );
        }
        if object.position.is_some() {
            self.warn_if_written_twice(subject);
        }
        let spec = Fingerprint::of_value(&object.spec().to_json());
        if !self.followed.insert((subject.name.clone(), spec)) {
            return Ok(());
        }
        self.build(unit, Some(object))?;
        self.found.built.extend(self.found.outputs.contains_key(&subject.name).then_some(spec));
        Ok(())
    }

    /// `object` asks for the unit, unless the command line does.
    fn build(&mut self, unit: &Unit, object: Option<&Manifest>) -> Result<()> {
        self.note_applied(&unit.subject, &unit.uses);
        let recipe = unit.recipe.as_ref().map_err(Halt::clone);
        match recipe.and_then(|recipe| Ok((recipe, self.side.builds.output(recipe)?))) {
            Ok((recipe, output)) => self.apply(&unit.subject, recipe, output),
            Err(Halt::Blocked(obstacle)) => self.pass_over(unit, object, obstacle),
            Err(Halt::Waits) => Ok(()),
        }
    }

    fn note_applied<'p>(&mut self, unit: &Subject, files: impl IntoIterator<Item = &'p PathBuf>) {
        let applied = &mut self.found.applied;
        for file in files {
            applied.files.insert(file.clone());
            if *file == self.start {
                applied
                    .leading_back
                    .extend(self.above.iter().chain([unit]).map(|one| (file.clone(), one.name.clone())));
            }
        }
    }

    fn closes_circle(&mut self, unit: &Subject) -> bool {
        let Some(first) = self.above.iter().position(|above| above.name == unit.name) else { return false };
        let circle = &self.above[first..];
        // One that applies itself is usual. A GitOps tool keeps itself up to date that way.
        if circle.len() > 1 && circle.iter().all(|one| one.forbids_circles) {
            let message =
                format!("these apply each other in a circle: {}", join(circle.iter().map(|one| &one.name)));
            let draft = Draft::new(code_of(unit), Loc::NOWHERE, message);
            self.raise(
                unit,
                draft.help("remove one of them from the folder or the chart of the other").enforced(),
            );
        }
        true
    }

    fn warn_if_written_twice(&mut self, unit: &Subject) {
        let first = self.written_at.entry(unit.name.clone()).or_insert_with(|| unit.position.file.clone());
        if unit.builder == Builder::Kustomize && *first != unit.position.file {
            let message = format!(
                "{} is also written in {first}, so the input may hold several clusters, and the report may be wrong",
                unit.name
            );
            self.raise(
                unit,
                Draft::new(code_of(unit), Loc::NOWHERE, message).help("name one cluster's folder at a time"),
            );
        }
    }

    fn apply(&mut self, unit: &Subject, recipe: &Recipe, output: Output) -> Result<()> {
        // A choice that both sides of a plan follow shows in the plan itself, so the later side leaves it out.
        let is_followed_twice = |choice: &&Choice| {
            let earlier = self.side.before.and_then(|before| before.choices.get(&choice.name));
            choice.is_followed && earlier.is_some_and(|earlier| earlier.is_followed)
        };
        let choices = recipe.choices.iter().filter(|choice| !is_followed_twice(choice));
        self.found.choices.extend(choices.map(|choice| (choice.name.clone(), choice.clone())));
        for (name, content, obstacle) in output.staged.iter().flat_map(|staged| &staged.left_out) {
            self.count_unread(name, obstacle, *content, false);
            self.raise(unit, finding(unit, "is not built in full", obstacle));
        }
        if let Some(warning) = &output.warning {
            self.raise(unit, warning.clone());
        }
        for mut draft in output.of_patches.iter().cloned() {
            draft.message = format!("{} {}", unit.name, draft.message);
            self.raise(unit, draft);
        }
        self.take(unit, output)
    }

    fn take(&mut self, unit: &Subject, output: Output) -> Result<()> {
        self.found.outputs.insert(unit.name.clone(), output.clone());
        self.note_applied(unit, output.staged.iter().flat_map(|staged| &staged.loaded));
        self.above.push(unit.clone());
        for manifest in output.manifests.iter() {
            let position = &manifest.position.clone().unwrap_or_else(|| unit.position.of_maker());
            if !is_excluded(Path::new(&*position.file), &self.side.builds.settings.excluded) {
                let is_final = self.are_variables_settled() && manifest.unknown.is_empty();
                let input =
                    || Input::Made { manifest: manifest.clone(), position: position.clone(), is_final };
                self.found.inputs.extend(unit.is_judged.then(input));
                self.act_on(manifest, position)?;
            }
        }
        self.above.pop();
        Ok(())
    }

    fn are_variables_settled(&self) -> bool {
        self.above.iter().any(|unit| unit.settles_variables)
    }

    /// What `unit` has made on the earlier side of a plan.
    fn earlier_output(&self, unit: &Subject) -> Option<&'a Output> {
        self.side.before?.outputs.get(&unit.name)
    }

    fn pass_over(&mut self, unit: &Unit, object: Option<&Manifest>, obstacle: Obstacle) -> Result<()> {
        let (subject, was_built) = (&unit.subject, self.earlier_output(&unit.subject).is_some());
        if object.is_some_and(|object| is_read_as_it_is(&object.node)) && !was_built {
            return Ok(());
        }
        let obstacle = self.true_cause(object.map_or("", |object| &object.text), obstacle, was_built);
        let content = Fingerprint::of_value(&(unit.statement, &obstacle.why));
        let is_elsewhere = unit.is_remote || obstacle.cause == Cause::SourceElsewhere;
        self.count_unread(&subject.name, &obstacle, content, !is_elsewhere);
        let draft = match obstacle.cause {
            Cause::OtherCluster => return Ok(()),
            Cause::Fails | Cause::OutsideRepository if was_built => {
                finding(subject, "builds before this change, and fails after it", &obstacle).enforced()
            }
            _ => finding(subject, "is not expanded", &obstacle),
        };
        self.raise(subject, draft);
        self.keep_earlier_output(subject)
    }

    /// `obstacle`, corrected by what else is known about the object with this `text`.
    fn true_cause(&self, text: &str, obstacle: Obstacle, was_built: bool) -> Obstacle {
        let was_there =
            |missing| self.side.before.is_some_and(|before| before.catalog.get(missing).is_some());
        let names: BTreeSet<&str> =
            variables::names_in(text).filter(|name| !name.starts_with("ARGOCD_")).collect();
        match (obstacle.cause, obstacle.missing.as_deref()) {
            // Nothing has replaced its variables, and they may be why it fails.
            (Cause::Fails, _) if !self.are_variables_settled() && !names.is_empty() && !was_built => {
                Obstacle::unknown_variables(&names)
            }
            (Cause::ValuesElsewhere, Some(holder)) if was_there(holder) => Obstacle::fails(&obstacle.why),
            (Cause::SourceElsewhere, Some(source)) if was_built => {
                let help = "correct the name or add the source; if another tool makes it, name a copy with --source or --chart";
                Obstacle::fails(format!("its source {source} is defined nowhere in the repository"))
                    .help(help)
            }
            _ => obstacle,
        }
    }

    /// The objects of a failing unit stay in the cluster, so a plan must not show them as deleted.
    fn keep_earlier_output(&mut self, unit: &Subject) -> Result<()> {
        self.earlier_output(unit).map_or(Ok(()), |output| self.take(unit, output.clone()))
    }

    fn count_unread(&mut self, name: &str, obstacle: &Obstacle, content: Fingerprint, draws_on_more: bool) {
        let (cause, options) = (obstacle.cause, obstacle.options.clone());
        self.found.skipped.push(Skipped { name: name.into(), cause, options, content, draws_on_more });
    }

    fn raise(&mut self, unit: &Subject, draft: Draft) {
        self.found.drafts.push((unit.position.clone(), draft));
    }
}

fn code_of(unit: &Subject) -> Code {
    match unit.builder {
        Builder::Kustomize => Code::KustomizationNotExpanded,
        Builder::Helm => Code::ReleaseNotExpanded,
    }
}

/// The finding that `unit` is not expanded.
fn finding(unit: &Subject, what: &str, obstacle: &Obstacle) -> Draft {
    let code = if obstacle.cause == Cause::Variable { Code::VariableUnresolved } else { code_of(unit) };
    let draft = Draft::new(code, Loc::NOWHERE, format!("{} {what}: {}", unit.name, obstacle.why));
    // The list of unread parts has no room for why one fails.
    let draft = draft.repeats_unread_if(
        ![Cause::Fails, Cause::DownloadFails, Cause::OutsideRepository].contains(&obstacle.cause),
    );
    if obstacle.options.is_empty() {
        draft.help(obstacle.help)
    } else {
        draft.help(format!("pass {}", obstacle.options.join(" ")))
    }
}
