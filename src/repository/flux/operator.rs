//! The objects that Flux Operator makes of a FluxInstance and of a ResourceSet.

use std::collections::HashSet;

use serde_json::{Value as Json, json};

use crate::pipeline::Cause;
use crate::repository::builds::Builds;
use crate::repository::catalog::Catalog;
use crate::repository::go_templates::{self, Syntax};
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, Manifests, stated};
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::reference::Reference;
use crate::repository::unit::{Build, Recipe};
use crate::yaml::Node;

const SYNTAX: Syntax = Syntax { opening: "<<", closing: ">>", data: Some("inputs") };
const PROVIDER: &str = "ResourceSetInputProvider";

/// With the value `disabled`, it leaves an object out.
const SWITCH: &str = "fluxcd.controlplane.io/reconcile";

/// The source that an instance syncs from. None if it syncs nothing.
pub fn source_of(instance: &Manifest, catalog: &Catalog) -> Option<Reference> {
    let (sync, namespace) = (instance.spec().get("sync"), catalog.reference_to(instance).namespace);
    let name = stated(sync, "name").unwrap_or(&namespace).to_owned();
    Some(Reference { kind: stated(sync, "kind")?.into(), namespace, name })
}

/// That source, and the Kustomization that applies it.
pub fn synced(instance: &Manifest, catalog: &Catalog) -> Result<Recipe, Halt> {
    let Some(Reference { kind, namespace, name }) = source_of(instance, catalog) else {
        return Ok(Build::Given(Manifests::default()).into());
    };
    let (sync, metadata) =
        (instance.spec().get("sync").to_json(), json!({ "name": name, "namespace": namespace }));
    let of_source = json!({ "interval": "1m0s", "url": sync["url"], "ref": { if kind == "GitRepository" { "name" } else { "tag" }: sync["ref"] } });
    let of_sync = json!({ "interval": "10m0s", "path": sync["path"], "prune": true, "sourceRef": { "kind": kind, "name": name } });
    let objects = [
        json!({ "apiVersion": "source.toolkit.fluxcd.io/v1", "kind": kind, "metadata": metadata, "spec": of_source }),
        json!({ "apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization", "metadata": metadata, "spec": of_sync }),
    ];
    let objects = objects
        .iter()
        .map(|object| Ok(Manifest::from_json(object)?.made_by(instance)))
        .collect::<Result<_, Obstacle>>()?;
    // Most patches are for Flux's controllers. One of those without a target would fail here.
    let mut patches = Patches::new(instance.spec().path("kustomize.patches"), Node::absent());
    let is_for_these =
        |text: &str| ["Kustomization", &kind].iter().any(|kind| text.contains(&format!("kind: {kind}")));
    patches
        .patches
        .retain(|patch| patch["target"].is_object() || patch["patch"].as_str().is_some_and(is_for_these));
    Ok(if patches.patches.is_empty() { Build::Given(objects) } else { Build::Patched(objects, patches) }
        .into())
}

pub fn generated(set: &Manifest, catalog: &Catalog, builds: &mut Builds) -> Result<Recipe, Halt> {
    let (spec, inputs) = (set.spec(), inputs(set, catalog)?);
    let as_yaml = |resource: &Node| serde_yaml::to_string(&resource.to_json()).unwrap_or_default();
    let templates = spec
        .get("resources")
        .items()
        .iter()
        .map(as_yaml)
        .chain(stated(spec, "resourcesTemplate").map(str::to_owned));
    let templates = Vec::from_iter(templates);
    let all = Vec::from_iter(
        templates.iter().flat_map(|text| inputs.iter().map(move |input| (text.as_str(), input))),
    );
    let texts = go_templates::evaluate(builds, SYNTAX, &all, &set.secrets)?;

    let (mut objects, mut seen, common) = (Vec::new(), HashSet::new(), spec.get("commonMetadata").to_json());
    for text in texts {
        for object in Manifest::all_in(&text)
            .map_err(|_| Obstacle::fails("one of its templates gives no valid YAML"))?
        {
            let is_left_out =
                object.node.path("metadata.annotations").get(SWITCH).as_str() == Some("disabled");
            if !is_left_out
                && seen.insert((object.head().api_version.to_owned(), catalog.reference_to(&object)))
            {
                objects.push(object.with_common(&common).map_err(Obstacle::from)?.made_by(set));
            }
        }
    }
    Ok(Build::Given(objects.into()).into())
}

/// A set without any is generated once.
fn inputs(set: &Manifest, catalog: &Catalog) -> Result<Vec<Json>, Obstacle> {
    let (spec, namespace) = (set.spec(), catalog.reference_to(set).namespace);
    let unknown = |why: &str| Obstacle::new(Cause::OtherTool, why);
    if stated(spec, "inputStrategy.name").is_some_and(|name| name != "Flatten") {
        return Err(unknown("it permutes its inputs"));
    }
    let provided_by = |provider: &Manifest, input: &Node| {
        let (head, Reference { namespace, name, .. }) = (provider.head(), catalog.reference_to(provider));
        let mut input = if input.is_map() { input.to_json() } else { json!({}) };
        input["provider"] = json!({ "apiVersion": head.api_version, "kind": head.kind, "name": name, "namespace": namespace });
        input
    };
    let mut inputs = Vec::from_iter(spec.get("inputs").items().iter().map(|input| provided_by(set, input)));
    for item in spec.get("inputsFrom").items() {
        let provider =
            catalog.get(&Reference { kind: PROVIDER.into(), ..Reference::written(item, &namespace) });
        let provider = provider.filter(|provider| stated(provider.spec(), "type") == Some("Static"));
        let provider = provider.ok_or_else(|| unknown("its inputs come from outside the repository"))?;
        inputs.push(provided_by(provider, provider.spec().get("defaultValues")));
    }
    // The operator makes each input's id from the cluster's own identifiers.
    let needs_id = set.text.contains("inputs.id") && inputs.iter().any(|input| input["id"].is_null());
    if needs_id {
        return Err(unknown("it uses inputs.id, which only the cluster knows"));
    }
    Ok(if inputs.is_empty() { vec![json!({})] } else { inputs })
}
