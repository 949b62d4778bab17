//! The reader for Flux. It makes a unit of each Kustomization and HelmRelease, as Flux's controllers read them, and
//! of each FluxInstance and ResourceSet of Flux Operator.

mod chart;
mod generator;
mod ignore;
mod kustomization;
mod operator;
mod release;
mod release_values;
mod sources;
mod variables;

pub use self::sources::{BOOTSTRAP, Guess};

use self::sources::Sources;
use super::builds::Builds;
use super::catalog::Catalog;
use super::manifest::{Manifest, Position};
use super::obstacle::Obstacle;
use super::reader::Reader;
use super::settings::Settings;
use super::sources::Places;
use super::unit::{Builder, Subject, Unit};
use crate::pipeline::{Cause, FLUX_INSTANCE, FLUX_KUSTOMIZATION, HELM_RELEASE, RESOURCE_SET};
use crate::yaml::Head;

const GROUPS_REFERRED_TO: [&str; 3] =
    ["source.toolkit.fluxcd.io", "source.extensions.fluxcd.io", FLUX_INSTANCE.0];

pub struct Flux<'a> {
    settings: &'a Settings,
    sources: Sources<'a>,
}

impl<'a> Flux<'a> {
    /// `first` are the objects that the command line names.
    pub fn new(settings: &'a Settings, places: &'a Places, first: &[Manifest], guess: &'a Guess) -> Self {
        Self { settings, sources: Sources::new(places, first, guess) }
    }
}

/// Whether an object of this kind is a unit, or one that a unit may refer to.
pub fn reads(head: Head) -> bool {
    [FLUX_KUSTOMIZATION, HELM_RELEASE].contains(&(head.group(), head.kind)) || is_referred_to(head)
}

fn is_referred_to(head: Head) -> bool {
    GROUPS_REFERRED_TO.contains(&head.group())
        || head.api_version == "v1" && ["ConfigMap", "Secret"].contains(&head.kind)
}

impl Reader for Flux<'_> {
    fn looks_up(&self, head: Head) -> bool {
        is_referred_to(head)
    }

    fn spans_clusters(&self) -> bool {
        false
    }

    fn units(
        &mut self,
        object: &Manifest,
        position: &Position,
        catalog: &Catalog,
        builds: &mut Builds,
    ) -> Vec<Unit> {
        let subject = |builder| Subject::new(catalog.reference_to(object).to_string(), position, builder);
        let (Self { settings, sources }, head) = (self, object.head());
        let mut unit = match (head.group(), head.kind) {
            FLUX_KUSTOMIZATION => {
                let subject =
                    Subject { settles_variables: true, forbids_circles: true, ..subject(Builder::Kustomize) };
                kustomization::unit(subject, object, catalog, sources, settings)
            }
            HELM_RELEASE => release::unit(
                Subject { forbids_circles: true, ..subject(Builder::Helm) },
                object,
                catalog,
                sources,
                settings,
            ),
            FLUX_INSTANCE => {
                Unit::stated_by(object, subject(Builder::Kustomize), operator::synced(object, catalog))
            }
            RESOURCE_SET => Unit::stated_by(
                object,
                subject(Builder::Kustomize),
                operator::generated(object, catalog, builds),
            ),
            _ => return Vec::new(),
        };
        if !object.spec().get("kubeConfig").is_null() {
            unit.recipe =
                Err(Obstacle::new(Cause::OtherCluster, "its kubeConfig names another cluster").into());
        }
        vec![unit]
    }
}
