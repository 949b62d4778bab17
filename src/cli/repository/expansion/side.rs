//! One side of a plan, or the only one: how each of its Kustomizations and HelmReleases is expanded.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::json;

use super::outcome::Output;
use super::settings::{Settings, Use};
use super::work::{Manifests, Work};
use crate::cli::repository::catalog::{Catalog, Reference};
use crate::cli::repository::envsubst::with_given;
use crate::cli::repository::helm::{Capabilities, Charts, OwnEntry, Render};
use crate::cli::repository::kustomize::{FIELDS, Staged, stage_for_flux};
use crate::cli::repository::manifest::Manifest;
use crate::cli::repository::obstacle::{Halt, Obstacle};
use crate::cli::repository::sources::{Sources, describe};
use crate::cli::repository::variables::Variables;
use crate::kubernetes::Kind;
use crate::pipeline::{Cause, Fingerprint, HELM_RELEASE};

pub struct Side<'a> {
    pub settings: &'a Settings,
    pub work: &'a mut Work,
    /// What the last round found.
    pub catalog: Catalog,
    sources: Sources,
    charts: Charts,
    capabilities: Arc<Capabilities>,
    /// Each round asks for these again, so they are kept, by the source and the Kustomization.
    staged: HashMap<Fingerprint, Rc<Staged>>,
    applied: HashMap<(Fingerprint, Variables), Result<Rc<Output>, Obstacle>>,
}

impl<'a> Side<'a> {
    pub fn new(
        settings: &'a Settings,
        work: &'a mut Work,
        catalog: Catalog,
        sources: Sources,
        charts: Charts,
    ) -> Self {
        let capabilities = capabilities(settings, &catalog);
        Self {
            settings,
            work,
            catalog,
            sources,
            charts,
            capabilities,
            staged: HashMap::new(),
            applied: HashMap::new(),
        }
    }

    /// Returns whether `found` differs from what was known.
    pub fn learn(&mut self, found: &Catalog) -> bool {
        let is_new = found.fingerprint() != self.catalog.fingerprint();
        if is_new {
            (self.catalog, self.capabilities) = (found.clone(), capabilities(self.settings, found));
        }
        is_new
    }

    /// The source of a Kustomization, or of a HelmRelease's chart.
    pub fn source_of(&self, object: &Manifest) -> Reference {
        if object.is(HELM_RELEASE) {
            return Charts::source_of(object, &self.catalog);
        }
        Reference::written(object.spec().get("sourceRef"), &self.catalog.reference_to(object).namespace)
    }

    /// The files that `kustomization` is built from, and what tells that build from all others.
    pub fn staged(&mut self, kustomization: &Manifest) -> Result<(Fingerprint, Rc<Staged>), Obstacle> {
        require_this_cluster(kustomization)?;
        kustomization.require_known(&FIELDS)?;
        let files = self.sources.open(&self.source_of(kustomization), &self.catalog)?;
        let key = Fingerprint::of([files.key.as_ref(), kustomization.text.as_bytes()]);
        let stage = || stage_for_flux(&files, kustomization.spec(), &self.settings.hosts).into();
        Ok((key, self.staged.entry(key).or_insert_with(stage).clone()))
    }

    /// What kustomize-controller applies for `kustomization`.
    pub fn applied(&mut self, kustomization: &Manifest) -> Result<Rc<Output>, Halt> {
        let (key, staged) = self.staged(kustomization)?;
        let built =
            self.work.built(&staged.build.clone()?).map_err(|halt| blame(halt, kustomization, &staged))?;
        let variables = Variables::of(kustomization, &self.catalog, &self.settings.variables)?;
        let (id, is_judged) =
            (self.catalog.reference_to(kustomization), self.settings.purpose != Use::Printing);
        let post_build = |(_, variables): &(Fingerprint, Variables)| {
            let (mut manifests, mut unset) = (Vec::new(), BTreeSet::new());
            for manifest in built.iter() {
                let mut manifest = variables
                    .applied_to(manifest, &mut unset)?
                    .with_common(kustomization.spec().get("commonMetadata"))?;
                manifest.has_secret |= kustomization.has_secret;
                // Flux labels everything that it applies. That matters only where a listener's selector can see it.
                if is_judged && Kind::of(manifest.head()) == Some(Kind::Namespace) {
                    let labels = json!({ "kustomize.toolkit.fluxcd.io/name": id.name, "kustomize.toolkit.fluxcd.io/namespace": id.namespace });
                    manifest = manifest.with_metadata("labels", &labels)?;
                }
                manifests.push(manifest);
            }
            let loaded: HashSet<PathBuf> = staged.loaded.clone();
            Ok(Output {
                manifests: manifests.into(),
                loaded: loaded.into(),
                unset,
                outranked: variables.outranked,
            }
            .into())
        };
        Ok(self.applied.entry((key, variables)).or_insert_with_key(post_build).clone()?)
    }

    /// What a kustomization that the command line names builds, with the variables of `--var`.
    pub fn built(&mut self, staged: &Staged) -> Result<Manifests, Halt> {
        let built = self.work.built(&staged.build.clone()?)?;
        if self.settings.variables.is_empty() {
            return Ok(built);
        }
        let replaced = built
            .iter()
            .map(|manifest| manifest.with_text(&with_given(&manifest.text, &self.settings.variables)));
        Ok(replaced.collect::<Result<_, _>>().map_err(Obstacle::from)?)
    }

    /// What helm-controller installs for `release`, and whether a copy has stood in for its chart.
    pub fn installed(&mut self, release: &Manifest) -> Result<(Manifests, bool), Halt> {
        require_this_cluster(release)?;
        let own_entry =
            if self.settings.purpose == Use::Printing { OwnEntry::Applied } else { OwnEntry::LeftOutIfLast };
        let mut has_stand_in = false;
        let render = Render::of(release, &self.catalog, &self.capabilities, own_entry, || {
            let mut downloads = |remote: &_| self.work.downloaded(remote, self.settings);
            let (chart, stands_in) =
                self.charts.of(release, &self.catalog, &mut self.sources, &mut downloads)?;
            has_stand_in = stands_in;
            Ok(chart)
        })?;
        Ok((self.work.rendered(render)?, has_stand_in))
    }

    /// What the repository says about a Kustomization, and about the source and the variables that it names.
    pub fn describe_kustomization(&self, kustomization: &Manifest) -> Fingerprint {
        let namespace = self.catalog.reference_to(kustomization).namespace;
        let holders = kustomization.spec().path("postBuild.substituteFrom").items().iter();
        let source = Fingerprint::of([describe(&self.source_of(kustomization), &self.catalog)]);
        self.describe(
            kustomization,
            holders.map(|item| Reference::written(item, &namespace)).collect(),
            source,
        )
    }

    /// The same for a HelmRelease, its chart and its values.
    pub fn describe_release(&self, release: &Manifest) -> Fingerprint {
        self.describe(
            release,
            Render::holders(release, &self.catalog),
            Charts::choice(release, &self.catalog),
        )
    }

    pub fn has_remote_chart(&self, release: &Manifest) -> bool {
        self.charts.is_remote(release, &self.catalog)
    }

    fn describe(&self, object: &Manifest, holders: Vec<Reference>, source: Fingerprint) -> Fingerprint {
        let holders = holders.iter().filter_map(|holder| self.catalog.get(holder));
        Fingerprint::of(holders.chain([object]).map(|one| one.text.as_bytes()).chain([source.as_ref()]))
    }
}

fn capabilities(settings: &Settings, catalog: &Catalog) -> Arc<Capabilities> {
    Capabilities::new(
        settings.kube_version.as_deref(),
        catalog.api_versions.iter().chain(&settings.api_versions),
    )
    .into()
}

fn require_this_cluster(object: &Manifest) -> Result<(), Obstacle> {
    match object.spec().get("kubeConfig").is_null() {
        true => Ok(()),
        false => Err(Obstacle::new(Cause::OtherCluster, "its kubeConfig names another cluster")),
    }
}

/// A build may fail only for what was left out of it, or for a variable in a patch. Flux would not fail there.
fn blame(halt: Halt, kustomization: &Manifest, staged: &Staged) -> Halt {
    let Halt::Blocked(failure) = halt else { return halt };
    if let Some((.., left_out)) = staged.left_out.first() {
        return left_out.clone().into();
    }
    match kustomization.require_known(&["patches", "images"]) {
        Err(unknown) => unknown.into(),
        Ok(()) if kustomization.has_secret => Obstacle::fails(
            "kustomize fails on it, and its message is not shown since a variable came from a Secret",
        )
        .into(),
        Ok(()) => failure.into(),
    }
}
