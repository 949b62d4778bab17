//! The reader for Flux. It makes a unit of each Kustomization and HelmRelease, as Flux's controllers read them.

mod chart;
mod generator;
mod ignore;
mod kustomization;
mod release;
mod release_values;
mod sources;
mod variables;

pub use self::sources::BOOTSTRAP;

use self::sources::Sources;
use super::catalog::Catalog;
use super::manifest::{Manifest, Position};
use super::obstacle::Obstacle;
use super::settings::Settings;
use super::sources::Places;
use super::unit::{Builder, Reader, Subject, Unit};
use crate::pipeline::{Cause, FLUX_KUSTOMIZATION, HELM_RELEASE};
use crate::yaml::Head;

const SOURCE_GROUPS: [&str; 2] = ["source.toolkit.fluxcd.io", "source.extensions.fluxcd.io"];

pub struct Flux<'a> {
    settings: &'a Settings,
    sources: Sources<'a>,
}

impl<'a> Flux<'a> {
    /// `first` are the objects that the command line names.
    pub fn new(settings: &'a Settings, places: &'a Places, first: &[Manifest]) -> Self {
        Self { settings, sources: Sources::new(places, first) }
    }
}

/// Whether an object of this kind is a unit, or one that a unit may refer to.
pub fn reads(head: Head) -> bool {
    builder_of(head).is_some() || is_referred_to(head)
}

fn builder_of(head: Head) -> Option<Builder> {
    match (head.group(), head.kind) {
        FLUX_KUSTOMIZATION => Some(Builder::Kustomize),
        HELM_RELEASE => Some(Builder::Helm),
        _ => None,
    }
}

fn is_referred_to(head: Head) -> bool {
    SOURCE_GROUPS.contains(&head.group())
        || head.api_version == "v1" && ["ConfigMap", "Secret"].contains(&head.kind)
}

impl Reader for Flux<'_> {
    fn looks_up(&self, head: Head) -> bool {
        is_referred_to(head)
    }

    fn unit(&mut self, object: &Manifest, position: &Position, catalog: &Catalog) -> Option<Unit> {
        let builder = builder_of(object.head())?;
        let name = catalog.reference_to(object).to_string();
        let subject = Subject {
            name,
            position: position.clone(),
            builder,
            settles_variables: builder == Builder::Kustomize,
        };
        let mut unit = match builder {
            Builder::Kustomize => {
                kustomization::unit(subject, object, catalog, &mut self.sources, self.settings)
            }
            Builder::Helm => release::unit(subject, object, catalog, &mut self.sources, self.settings),
        };
        if !object.spec().get("kubeConfig").is_null() {
            unit.recipe = Err(Obstacle::new(Cause::OtherCluster, "its kubeConfig names another cluster"));
        }
        Some(unit)
    }
}
