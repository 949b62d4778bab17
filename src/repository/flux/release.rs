//! A HelmRelease, as helm-controller installs it.

use serde_json::json;
use sha2::{Digest, Sha256};

use super::chart::Wanted;
use super::release_values::gather;
use super::sources::Sources;
use crate::kubernetes::Kind;
use crate::pipeline::Fingerprint;
use crate::repository::catalog::Catalog;
use crate::repository::helm::Release;
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::settings::{Settings, Use};
use crate::repository::unit::{Build, Choice, Finish, Recipe, Subject, Unit};
use crate::targets::flux::is_our_entry;
use crate::yaml::Node;

/// Helm's limit on a release's name.
const LONGEST_NAME: usize = 53;

/// The fields of the spec that decide what is installed, and for which no placeholder can stand.
const FIELDS: [&str; 5] = ["chart", "chartRef", "valuesFrom", "releaseName", "targetNamespace"];

pub fn unit(
    subject: Subject,
    object: &Manifest,
    catalog: &Catalog,
    sources: &mut Sources,
    settings: &Settings,
) -> Unit {
    let wanted = Wanted::of(object, catalog);
    let chart = object.require_known(&FIELDS).and_then(|()| wanted.source(sources));
    let uses = Vec::from_iter(chart.as_ref().ok().and_then(|(source, _)| source.identity()));
    let mut statement = catalog.statement(object, "valuesFrom", wanted.choice());
    let recipe = chart.and_then(|(source, is_copy)| {
        let release = release(object, catalog, settings.purpose)
            .inspect_err(|_| statement = Fingerprint::of([statement, source.local_content()]))?;
        let name = format!("the version or the source of the chart of {}", subject.name);
        Ok(Recipe {
            if_it_fails: release
                .values
                .placeholders
                .obstacle()
                .or(object.require_known(&["postRenderers"]).err()),
            finish: (settings.purpose != Use::Printing)
                .then(|| labelled(object, catalog, &release.namespace))
                .transpose()?,
            choices: vec![Choice { name, value: wanted.choice(), is_followed: !is_copy }],
            build: Build::Helm(source, release.into()),
        })
    });
    let is_remote = wanted.is_remote() && wanted.copy(sources).is_none();
    Unit { subject, recipe: recipe.map_err(Into::into), statement, is_remote, uses }
}

fn release(object: &Manifest, catalog: &Catalog, purpose: Use) -> Result<Release, Obstacle> {
    let (spec, own) = (object.spec(), catalog.reference_to(object));
    let target = stated(spec, "targetNamespace");
    let name = match (stated(spec, "releaseName"), target) {
        (Some(name), _) => name.into(),
        (None, Some(target)) => format!("{target}-{}", own.name),
        (None, None) => own.name,
    };
    let is_set = |field| is_true(spec, field);
    let mut release = Release {
        values: gather(object, catalog, purpose)?,
        options: Vec::from_iter(is_set("install.disableHooks").then(|| "--no-hooks".into())),
        post_renderers: post_renderers(spec, purpose),
        post_renders_hooks: stated(spec, "postRenderStrategy") != Some("nohooks"),
        reports_unused_patches: purpose != Use::Printing,
        metadata: spec.get("commonMetadata").to_json(),
        ..Release::new(&shortened(name), target.unwrap_or(&own.namespace))?
    };
    release.add_options(
        !is_set("install.skipCRDs") && stated(spec, "install.crds") != Some("Skip"),
        is_set("install.disableSchemaValidation") || is_set("upgrade.disableSchemaValidation"),
    );
    Ok(release)
}

/// Flux and Helm label all that they install. That matters only where a listener's selector can see it.
fn labelled(object: &Manifest, catalog: &Catalog, namespace: &str) -> Result<Finish, Obstacle> {
    let own = catalog.reference_to(object);
    let labels = json!({
        "app.kubernetes.io/managed-by": "Helm",
        "helm.toolkit.fluxcd.io/name": own.name,
        "helm.toolkit.fluxcd.io/namespace": own.namespace,
    });
    let creates_one = is_true(object.spec(), "install.createNamespace")
        && stated(object.spec(), "targetNamespace").is_some();
    let created = creates_one
        .then(|| Manifest::implied_namespace(namespace, &json!({ "name": namespace })))
        .transpose()?;
    let with_labels = move |made: Manifest| {
        Ok(Some(if Kind::of(made.head()) == Some(Kind::Namespace) {
            made.with_metadata("labels", &labels)?
        } else {
            made
        }))
    };
    Ok(Finish::each(&own, with_labels, created))
}

/// The reports judge what the entry of `tenantgate flux` was compiled from, so they leave that entry out. It stays
/// if a later entry may need its objects.
fn post_renderers(spec: &Node, purpose: Use) -> Vec<Patches> {
    let entries = spec.get("postRenderers").items();
    let entries = match entries.split_last() {
        Some((last, others)) if purpose != Use::Printing && is_our_entry(last) => others,
        _ => entries,
    };
    let of_kustomize = entries.iter().map(|entry| entry.get("kustomize")).filter(|entry| entry.is_map());
    of_kustomize.map(|entry| Patches::new(entry.get("patches"), entry.get("images"))).collect()
}

/// As Flux shortens a name that is too long for Helm.
fn shortened(name: String) -> String {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash: String = Sha256::digest(&name).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    format!("{name:.40}-{hash}")
}
