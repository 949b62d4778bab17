//! The reader for Argo CD. It makes a unit of each source of an Application, and of each ApplicationSet.

mod application;
mod clusters;
mod directory;
mod generators;
mod git_generator;
mod helm;
mod kustomize;
mod parameters;
mod repositories;
mod set;
mod units;

use std::cell::{Cell, OnceCell};

use self::application::Application;
use self::clusters::Clusters;
use self::generators::Generators;
use self::repositories::Repositories;
use super::builds::Builds;
use super::catalog::Catalog;
use super::manifest::{Manifest, Position};
use super::reader::Reader;
use super::settings::Settings;
use super::sources::Places;
use super::unit::{Builder, Subject, Unit};
use crate::pipeline::{APPLICATION, APPLICATION_SET};
use crate::yaml::Head;

/// What the two sides of a plan share.
#[derive(Default)]
pub struct BothSides {
    /// The address of the only repository that the first Applications name.
    only_address: OnceCell<Option<String>>,
    has_met_the_cluster: Cell<bool>,
}

impl BothSides {
    /// Whether some Application deploys to the cluster that is judged.
    pub fn has_met_the_cluster(&self) -> bool {
        self.has_met_the_cluster.get()
    }
}

pub struct Argo<'a> {
    settings: &'a Settings,
    repositories: Repositories<'a>,
    both_sides: &'a BothSides,
}

impl<'a> Argo<'a> {
    pub fn new(settings: &'a Settings, places: &'a Places, both_sides: &'a BothSides) -> Self {
        Self { settings, repositories: Repositories::new(places, &both_sides.only_address), both_sides }
    }
}

pub fn reads(head: Head) -> bool {
    [APPLICATION, APPLICATION_SET].contains(&(head.group(), head.kind))
}

impl Reader for Argo<'_> {
    fn looks_up(&self, head: Head) -> bool {
        reads(head)
    }

    fn spans_clusters(&self) -> bool {
        true
    }

    fn units(
        &mut self,
        object: &Manifest,
        position: &Position,
        catalog: &Catalog,
        builds: &mut Builds,
    ) -> Vec<Unit> {
        if !reads(object.head()) {
            return Vec::new();
        }
        let (Self { settings, repositories, both_sides }, name) =
            (&*self, catalog.reference_to(object).to_string());
        repositories.learn_from(catalog);
        let clusters = Clusters::new(catalog, settings.cluster.as_deref());
        if object.is(APPLICATION_SET) {
            let recipe =
                set::generated(object, &mut Generators::new(object, repositories, &clusters, builds));
            return vec![Unit::stated_by(object, Subject::new(name, position, Builder::Kustomize), recipe)];
        }
        let place = clusters.place_of(object.spec().get("destination"));
        both_sides.has_met_the_cluster.update(|has_met| has_met || place == clusters::Place::Judged);
        Application { object, place, repositories, settings }.units(&name, position)
    }
}
