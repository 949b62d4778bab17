//! The Applications that an ApplicationSet stands for.

use std::collections::{BTreeSet, HashSet};

use serde_json::{Value as Json, json};

use super::generators::{Generators, type_of};
use crate::pipeline::Fingerprint;
use crate::repository::manifest::{Manifest, stated};
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::unit::{Build, Choice, Recipe};
use crate::repository::values::{merged, read_values};
use crate::text::quote;

pub fn generated(set: &Manifest, generators: &mut Generators) -> Result<Recipe, Halt> {
    set.require_known(&["generators"])?;
    let spec = set.spec().to_json();
    let (mut applications, mut names) = (Vec::new(), HashSet::new());
    for entry in spec["generators"].as_array().into_iter().flatten() {
        let own =
            type_of(entry).map(|(_, settings)| without_empty(&settings["template"])).unwrap_or_default();
        let template =
            if own.is_null() { spec["template"].clone() } else { merged(spec["template"].clone(), &own) };
        let all = generators.parameters(entry)?;
        for filled in generators.filler.filled(&json!([template, spec["templatePatch"]]), &all)? {
            let application = application(set, &filled[0], filled[1].as_str().unwrap_or_default())?;
            if !names.insert(application.name().to_owned()) {
                return Err(Obstacle::fails(format!(
                    "it makes the Application {} twice",
                    quote(application.name())
                ))
                .into());
            }
            applications.push(application);
        }
    }
    let revisions = Choice {
        name: format!("a revision in the generators of the ApplicationSet {}", set.name()),
        value: Fingerprint::of(revisions_in(&spec["generators"])),
        is_followed: false,
    };
    Ok(Recipe { choices: vec![revisions], ..Build::Given(applications.into()).into() })
}

/// Each only once, so that a further generator for the same revision is no change.
fn revisions_in(value: &Json) -> BTreeSet<&str> {
    let inner = value
        .as_array()
        .into_iter()
        .flatten()
        .chain(value.as_object().into_iter().flat_map(|map| map.values()));
    inner.flat_map(revisions_in).chain(value["git"]["revision"].as_str()).collect()
}

/// A generator's template must state every required field, and states as empty those that it does not override.
fn without_empty(value: &Json) -> Json {
    let Json::Object(entries) = value else { return value.clone() };
    let stated = entries.iter().map(|(key, inner)| (key.clone(), without_empty(inner)));
    stated.filter(|(_, inner)| ![Json::Null, json!(""), json!({}), json!([])].contains(inner)).collect()
}

fn application(set: &Manifest, template: &Json, patch: &str) -> Result<Manifest, Obstacle> {
    let head = json!({ "apiVersion": set.head().api_version, "kind": "Application", "metadata": {} });
    let mut whole = merged(merged(head, template), &read_values(patch.as_bytes(), "its templatePatch")?);
    let metadata = whole.get_mut("metadata").and_then(Json::as_object_mut);
    let metadata = metadata.ok_or_else(|| Obstacle::fails("its template has no metadata"))?;
    metadata.extend(
        stated(&set.node, "metadata.namespace").map(|namespace| ("namespace".into(), namespace.into())),
    );
    Ok(Manifest::from_json(&whole)?.made_by(set))
}
