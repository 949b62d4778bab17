//! The unit: a source, a way to build it, and a target namespace. It belongs to no GitOps tool.

use std::sync::Arc;

use super::catalog::Catalog;
use super::helm::{ChartSource, Release};
use super::kustomize::Overlay;
use super::manifest::{Manifest, Manifests, Position};
use super::obstacle::Obstacle;
use super::sources::Folder;
use crate::findings::Draft;
use crate::pipeline::Fingerprint;
use crate::yaml::Head;

/// Knows the objects of one GitOps tool, on one side of a plan.
pub trait Reader {
    /// Whether its units refer to objects of this kind, which the catalog must then hold.
    fn looks_up(&self, head: Head) -> bool;

    /// The unit that `object` asks for, if it is this tool's. `catalog` has what the last round found.
    fn unit(&mut self, object: &Manifest, position: &Position, catalog: &Catalog) -> Option<Unit>;
}

pub struct Unit {
    pub subject: Subject,
    pub recipe: Result<Recipe, Obstacle>,
    /// Of all that the repository says about it, so that a plan can tell that an unbuilt one has changed.
    pub statement: Fingerprint,
    /// Its source is in no folder that a change to the repository could alter.
    pub is_remote: bool,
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

pub enum Build {
    /// Without a `namespace`, each object keeps its own.
    Kustomize {
        source: Folder,
        overlay: Overlay,
        namespace: Option<String>,
    },
    Helm {
        source: ChartSource,
        release: Arc<Release>,
        namespace: String,
    },
}

/// What the tool does to the built objects before it applies them.
pub struct Finish {
    /// Of all that `apply` depends on, apart from its argument.
    pub key: Fingerprint,
    pub apply: Box<Apply>,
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
