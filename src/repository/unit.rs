//! The unit: a source, a way to build it, and a target namespace. It belongs to no GitOps tool.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::Arc;

use super::helm::{ChartSource, Release};
use super::kustomize::{Overlay, Patches};
use super::manifest::{Manifest, Manifests, Position};
use super::obstacle::{Halt, Obstacle};
use super::sources::Folder;
use crate::findings::Draft;
use crate::pipeline::Fingerprint;

pub struct Unit {
    pub subject: Subject,
    pub recipe: Result<Recipe, Halt>,
    /// Of all that the repository says about it, so that a plan can tell that an unbuilt one has changed.
    pub statement: Fingerprint,
    /// Its source is in no folder that a change to the repository could alter.
    pub is_remote: bool,
    /// The identities of the files and charts that it uses, besides those that kustomize loads. They are not read
    /// again for lying in a named folder, even if the unit cannot be built.
    pub uses: Vec<PathBuf>,
}

impl Unit {
    /// One that is all said in `object`.
    pub fn stated_by(object: &Manifest, subject: Subject, recipe: Result<Recipe, Halt>) -> Self {
        Self {
            subject,
            recipe,
            statement: Fingerprint::of([&*object.text]),
            is_remote: false,
            uses: Vec::new(),
        }
    }
}

/// What is known of a unit even if it cannot be built.
#[derive(Clone)]
pub struct Subject {
    /// As messages name it. It is the same on both sides of a plan.
    pub name: String,
    pub position: Position,
    pub builder: Builder,
    /// The tool is done with the variables in all that comes of this unit, so a `${…}` that is left stays text.
    pub settles_variables: bool,
    /// Two such units that apply each other would never settle in the cluster.
    pub forbids_circles: bool,
    /// If not, it deploys to another cluster, and is built only to find further units.
    pub is_judged: bool,
}

impl Subject {
    pub fn new(name: impl Into<String>, position: &Position, builder: Builder) -> Self {
        let (name, position) = (name.into(), position.clone());
        Self { name, position, builder, settles_variables: false, forbids_circles: false, is_judged: true }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Builder {
    Kustomize,
    Helm,
}

pub struct Recipe {
    pub build: Build,
    /// What to report if the program fails, where the reader knows that its message would mislead or leak.
    pub if_it_fails: Option<Obstacle>,
    pub finish: Option<Finish>,
    pub choices: Vec<Choice>,
}

impl From<Build> for Recipe {
    fn from(build: Build) -> Self {
        Self { build, if_it_fails: None, finish: None, choices: Vec::new() }
    }
}

pub enum Build {
    /// The reader has read or generated the objects itself.
    Given(Manifests),
    Patched(Manifests, Patches),
    Kustomize(Folder, Overlay),
    Helm(ChartSource, Arc<Release>),
}

/// What the tool does to the built objects before it applies them.
pub struct Finish {
    /// Of all that `apply` depends on, apart from its argument.
    pub key: Fingerprint,
    pub apply: Box<Apply>,
}

impl Finish {
    /// `change` gives what becomes of one object, and `key` is all that it depends on. `more` is added afterwards.
    pub fn each(
        key: &impl Hash,
        change: impl Fn(Manifest) -> Result<Option<Manifest>, Obstacle> + 'static,
        more: Option<Manifest>,
    ) -> Self {
        let key = Fingerprint::of_value(&(key, &more));
        let apply = move |built: &[Manifest]| {
            let changed = built.iter().cloned().filter_map(|object| change(object).transpose());
            Ok((changed.chain(more.clone().map(Ok)).collect::<Result<_, _>>()?, None))
        };
        Self { key, apply: Box::new(apply) }
    }
}

type Apply = dyn Fn(&[Manifest]) -> Finished;

/// The objects, and perhaps a warning about them.
pub type Finished = Result<(Manifests, Option<Draft>), Obstacle>;

/// A setting of a unit, such as its chart's version. A plan names one that changes and is not followed.
#[derive(Clone)]
pub struct Choice {
    pub name: String,
    pub value: Fingerprint,
    /// The build shows its effect. It does not if a copy stands in for what was chosen.
    pub is_followed: bool,
}
