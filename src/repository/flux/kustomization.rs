//! A Flux Kustomization, as kustomize-controller builds and applies it.

use std::collections::BTreeSet;

use serde_json::json;

use super::sources::{Sources, describe};
use super::variables::Variables;
use crate::findings::{Code, Draft};
use crate::kubernetes::Kind;
use crate::pipeline::Fingerprint;
use crate::repository::catalog::Catalog;
use crate::repository::kustomize::{Dialect, Overlay, Patches};
use crate::repository::manifest::{Manifest, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::reference::Reference;
use crate::repository::settings::{Settings, Use};
use crate::repository::sources::{Folder, clamped};
use crate::repository::unit::{Build, Choice, Finish, Recipe, Subject, Unit};
use crate::text::join_some;
use crate::yaml::Loc;

/// The fields of the spec that decide which objects are built, and under which names.
const FIELDS: [&str; 6] = ["sourceRef", "path", "targetNamespace", "namePrefix", "nameSuffix", "components"];

pub fn unit(
    subject: Subject,
    object: &Manifest,
    catalog: &Catalog,
    sources: &mut Sources,
    settings: &Settings,
) -> Unit {
    let (id, spec) = (catalog.reference_to(object), object.spec());
    let source = Reference::written(spec.get("sourceRef"), &id.namespace);
    let of_source = describe(&source, catalog);
    let recipe = object.require_known(&FIELDS).and_then(|()| {
        let path = stated(spec, "path").unwrap_or(".");
        let folder = Folder { files: sources.open(&source, catalog)?, path: clamped(path) };
        if !folder.files.is_folder(&folder.path) {
            return Err(folder.files.lack(&folder.path, "its path is", path));
        }
        let variables = Variables::of(object, catalog, settings)?;
        let choices = [
            (format!("the address or the revision of {source}"), of_source),
            (format!("a variable of {id} that --var outranks"), variables.outranked),
        ];
        let overlay = overlay(object, &folder);
        Ok(Recipe {
            build: Build::Kustomize(folder, overlay),
            if_it_fails: cause_of_failure(object),
            finish: Some(post_build(object, id, variables, settings.purpose)),
            choices: choices.map(|(name, value)| Choice { name, value, is_followed: false }).into(),
        })
    });
    let statement = catalog.statement(object, "postBuild.substituteFrom", of_source);
    Unit { subject, recipe: recipe.map_err(Into::into), statement, is_remote: false, uses: Vec::new() }
}

fn overlay(object: &Manifest, folder: &Folder) -> Overlay {
    let spec = object.spec();
    let is_stated =
        |(field, _): &(&str, &str)| stated(spec, field).is_some() || !spec.get(field).items().is_empty();
    let fields = [
        ("targetNamespace", "namespace"),
        ("namePrefix", "namePrefix"),
        ("nameSuffix", "nameSuffix"),
        ("buildMetadata", "buildMetadata"),
    ];
    let mut overlay = Overlay {
        dialect: Dialect::Flux,
        replaced: fields
            .into_iter()
            .filter(is_stated)
            .map(|(field, own)| (own, spec.get(field).to_json()))
            .collect(),
        added: Vec::new(),
        patches: Patches::new(spec.get("patches"), spec.get("images")),
        has_secret: !object.secrets.is_empty(),
    };
    overlay.add_components(folder, spec.get("components"), is_true(spec, "ignoreMissingComponents"));
    overlay
}

/// Whether a label or an annotation tells Flux not to apply the object.
fn is_passed_by(object: &Manifest) -> bool {
    let has = |(key, value): (&str, &str)| {
        let written =
            ["metadata.labels", "metadata.annotations"].map(|path| object.node.path(path).get(key).as_str());
        written.into_iter().flatten().any(|written| written.eq_ignore_ascii_case(value))
    };
    [("kustomize.toolkit.fluxcd.io/ssa", "ignore"), ("kustomize.toolkit.fluxcd.io/reconcile", "disabled")]
        .into_iter()
        .any(has)
}

/// kustomize may fail for a variable in a patch, where Flux would not, and its message may quote a variable's value.
fn cause_of_failure(object: &Manifest) -> Option<Obstacle> {
    let hidden = "kustomize fails on it, and its message is not shown since a variable came from a Secret";
    let has_secret = !object.secrets.is_empty();
    object.require_known(&["patches", "images"]).err().or(has_secret.then(|| Obstacle::fails(hidden)))
}

/// Replaces the variables, and adds the metadata.
fn post_build(object: &Manifest, id: Reference, variables: Variables, purpose: Use) -> Finish {
    let (common, secrets) = (object.spec().get("commonMetadata").to_json(), object.secrets.clone());
    let key = Fingerprint::of_value(&(&id, &variables, &common, &secrets));
    let labels = json!({ "kustomize.toolkit.fluxcd.io/name": id.name, "kustomize.toolkit.fluxcd.io/namespace": id.namespace });
    let apply = move |built: &[Manifest]| {
        let (mut manifests, mut unset) = (Vec::new(), BTreeSet::new());
        for manifest in built.iter().filter(|manifest| !is_passed_by(manifest)) {
            let mut manifest = variables.applied_to(manifest, &mut unset)?.with_common(&common)?;
            manifest.secrets.add_all(&secrets);
            // Flux labels everything that it applies. That matters only where a listener's selector can see it.
            if purpose != Use::Printing && Kind::of(manifest.head()) == Some(Kind::Namespace) {
                manifest = manifest.with_metadata("labels", &labels)?;
            }
            manifests.push(manifest);
        }
        Ok((manifests.into(), (!unset.is_empty()).then(|| unset_warning(&id, &unset))))
    };
    Finish { key, apply: Box::new(apply) }
}

fn unset_warning(id: &Reference, names: &BTreeSet<String>) -> Draft {
    let message = format!(
        "{id} uses {}, which nothing sets; Flux 2.9 and later refuse to apply it, and earlier ones write empty text",
        join_some(names)
    );
    let help = "set it in postBuild, give it a default as in ${NAME:=text}, or write $${NAME} if it is not meant for Flux; \
                if a webhook adds variables, pass --substitute-all";
    Draft::new(Code::VariableUnresolved, Loc::NOWHERE, message).help(help)
}
