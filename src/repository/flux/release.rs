//! A HelmRelease, as helm-controller installs it.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::chart::Wanted;
use super::release_values::gather;
use super::sources::Sources;
use crate::kubernetes::syntax;
use crate::repository::catalog::Catalog;
use crate::repository::helm::Release;
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::settings::{Settings, Use};
use crate::repository::unit::{Build, Choice, Recipe, Subject, Unit};
use crate::targets::flux::is_our_entry;
use crate::yaml::Node;

/// Helm's limit on a release's name.
const LONGEST_NAME: usize = 53;

/// The fields of the spec that decide what is installed.
const FIELDS: [&str; 7] =
    ["chart", "chartRef", "values", "valuesFrom", "releaseName", "targetNamespace", "postRenderers"];

pub fn unit(
    subject: Subject,
    object: &Manifest,
    catalog: &Catalog,
    sources: &mut Sources,
    settings: &Settings,
) -> Unit {
    let wanted = Wanted::of(object, catalog);
    let recipe = object.require_known(&FIELDS).and_then(|()| {
        let (release, namespace) = release(object, catalog, settings.purpose)?;
        let (source, is_copy) = wanted.source(sources)?;
        let name = format!("the version or the source of the chart of {}", subject.name);
        let choices = vec![Choice { name, value: wanted.choice(), is_followed: !is_copy }];
        Ok(Recipe {
            build: Build::Helm { source, release, namespace },
            if_it_fails: None,
            finish: None,
            choices,
        })
    });
    let statement = catalog.statement(object, "valuesFrom", wanted.choice());
    Unit { subject, recipe, statement, is_remote: wanted.is_remote() && wanted.copy(sources).is_none() }
}

/// The release, and its namespace.
fn release(object: &Manifest, catalog: &Catalog, purpose: Use) -> Result<(Arc<Release>, String), Obstacle> {
    let (spec, own) = (object.spec(), catalog.reference_to(object));
    let target = stated(spec, "targetNamespace");
    let name = match (stated(spec, "releaseName"), target) {
        (Some(name), _) => name.into(),
        (None, Some(target)) => format!("{target}-{}", own.name),
        (None, None) => own.name,
    };
    let namespace = target.map_or(own.namespace, str::to_owned);
    if !syntax::is_name(&name) || !syntax::is_label(&namespace) {
        return Err(Obstacle::fails("its name or its namespace is not valid"));
    }
    let is_set = |field| is_true(spec, field);
    let release = Release {
        name: shortened(name),
        values: gather(object, catalog)?,
        skips_schema: is_set("install.disableSchemaValidation") || is_set("upgrade.disableSchemaValidation"),
        skips_crds: is_set("install.skipCRDs") || stated(spec, "install.crds") == Some("Skip"),
        skips_hooks: is_set("install.disableHooks"),
        post_renderers: post_renderers(spec, purpose),
        post_renders_hooks: stated(spec, "postRenderStrategy") != Some("nohooks"),
        metadata: spec.get("commonMetadata").to_json(),
    };
    Ok((release.into(), namespace))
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
