//! The generators of an ApplicationSet.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use super::clusters::{Cluster, Clusters};
use super::git_generator;
use super::parameters::{Filler, Parameters, flattened, normalized};
use super::repositories::Repositories;
use crate::kubernetes::Operator;
use crate::pipeline::Cause;
use crate::repository::builds::Builds;
use crate::repository::manifest::Manifest;
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::values::{documents, merged};
use crate::text::quote;

/// A matrix of matrices could otherwise fill the memory.
const MOST_APPLICATIONS: usize = 20_000;

pub struct Generators<'a> {
    pub filler: Filler<'a>,
    set: &'a Manifest,
    repositories: &'a Repositories<'a>,
    clusters: &'a Clusters<'a>,
}

/// The name of an entry's generator, and its settings.
pub fn type_of(entry: &Json) -> Option<(&str, &Json)> {
    let mut fields = entry.as_object()?.iter();
    fields
        .find(|(key, settings)| *key != "selector" && !settings.is_null())
        .map(|(key, settings)| (key.as_str(), settings))
}

fn items(list: &Json) -> &[Json] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Generators<'a> {
    pub fn new(
        set: &'a Manifest,
        repositories: &'a Repositories<'a>,
        clusters: &'a Clusters<'a>,
        builds: &'a mut Builds,
    ) -> Self {
        Self { filler: Filler::new(set, builds), set, repositories, clusters }
    }

    /// What one entry of a list of generators gives.
    pub fn parameters(&mut self, entry: &Json) -> Result<Vec<Parameters>, Halt> {
        let (name, settings) =
            type_of(entry).ok_or_else(|| Obstacle::fails("one of its generators is empty"))?;
        let mut all = match name {
            "list" => self.list(settings)?,
            "git" => self.with_values(
                settings,
                git_generator::parameters(settings, self.repositories, &self.filler)?,
            )?,
            "clusters" => self.clusters(settings)?,
            "matrix" => self.matrix(settings)?,
            "merge" => self.merge(settings)?,
            _ => {
                return Err(Obstacle::new(
                    Cause::OtherTool,
                    format!("its generator {} asks another service", quote(name)),
                )
                .into());
            }
        };
        all.retain(|parameters| selects(&entry["selector"], &flattened(parameters).into()));
        Ok(all)
    }

    fn list(&self, settings: &Json) -> Result<Vec<Parameters>, Obstacle> {
        let as_yaml =
            documents(settings["elementsYaml"].as_str().unwrap_or_default().as_bytes(), "its elementsYaml")?;
        let as_yaml = as_yaml.first().map(|list| list.to_json()).unwrap_or_default();
        let shaped = |element: &Json| match element.is_object() {
            true => Ok(self.filler.shaped(element.clone())),
            false => Err(Obstacle::fails("an element of its list is no map")),
        };
        items(&settings["elements"]).iter().chain(items(&as_yaml)).map(shaped).collect()
    }

    /// A generator's `values` are templates themselves.
    fn with_values(&mut self, settings: &Json, all: Vec<Parameters>) -> Result<Vec<Parameters>, Halt> {
        if !settings["values"].is_object() {
            return Ok(all);
        }
        let values = self.filler.filled(&json!({ "values": settings["values"] }), &all)?;
        Ok(all
            .into_iter()
            .zip(values)
            .map(|(one, values)| merged(one, &self.filler.shaped(values)))
            .collect())
    }

    fn clusters(&mut self, settings: &Json) -> Result<Vec<Parameters>, Halt> {
        let selector = &settings["selector"];
        let selects_some = selector["matchLabels"].as_object().is_some_and(|labels| !labels.is_empty())
            || !items(&selector["matchExpressions"]).is_empty();
        let uses_metadata =
            ["metadata.labels", "metadata.annotations"].iter().any(|key| self.set.text.contains(key));
        if (selects_some || uses_metadata)
            && self.clusters.judged().is_some_and(|cluster| cluster.secret.is_none())
        {
            let why = "it goes by the labels or annotations of the cluster's Secret, which is not in the repository or is encrypted";
            return Err(Obstacle::new(Cause::ValuesElsewhere, why).into());
        }
        let of_cluster = |Cluster { name, server, project, secret }: &Cluster| {
            let [labels, annotations] = ["metadata.labels", "metadata.annotations"].map(|path| {
                secret
                    .map(|secret| secret.node.path(path))
                    .filter(|map| map.is_map())
                    .map_or(json!({}), |map| map.to_json())
            });
            let is_selected =
                selects(selector, &labels) && (secret.is_some() || !selects_some && !uses_metadata);
            let metadata = json!({ "labels": labels, "annotations": annotations });
            let all = json!({ "name": name, "nameNormalized": normalized(name), "server": server, "project": project, "metadata": metadata });
            is_selected.then(|| self.filler.shaped(all))
        };
        let all = self.clusters.all.iter().filter_map(of_cluster).collect();
        let all = self.with_values(settings, all)?;
        Ok(if settings["flatList"] == true { vec![json!({ "clusters": all })] } else { all })
    }

    /// The second generator may use the parameters of the first, which outrank its own.
    fn matrix(&mut self, settings: &Json) -> Result<Vec<Parameters>, Halt> {
        let [first, second] = items(&settings["generators"]) else {
            return Err(Obstacle::fails("a matrix needs exactly two generators").into());
        };
        let (outer, mut second) = (self.parameters(first)?, second.clone());
        // Its `values` are filled in later, with its own parameters.
        let name = type_of(&second).map(|(name, _)| name.to_owned()).unwrap_or_default();
        let values =
            second.pointer_mut(&format!("/{name}/values")).filter(|_| self.filler.uses_go()).map(Json::take);
        let mut entries = self.filler.filled(&second, &outer)?;
        if let Some(values) = values {
            entries.iter_mut().for_each(|entry| entry[&name]["values"] = values.clone());
        }
        let mut all = Vec::new();
        // Each is asked before any is waited for, so that their templates are evaluated in one round.
        for (inner, outer) in
            Vec::from_iter(entries.iter().map(|entry| self.parameters(entry))).into_iter().zip(&outer)
        {
            all.extend(inner?.into_iter().map(|inner| merged(inner, outer)));
            if all.len() > MOST_APPLICATIONS {
                return Err(
                    Obstacle::fails(format!("a matrix gives over {MOST_APPLICATIONS} Applications")).into()
                );
            }
        }
        Ok(all)
    }

    /// Each later generator overrides those parameters of the first that have the same merge keys.
    fn merge(&mut self, settings: &Json) -> Result<Vec<Parameters>, Halt> {
        let (keys, generators) = (items(&settings["mergeKeys"]), items(&settings["generators"]));
        if keys.is_empty() || generators.len() < 2 {
            return Err(Obstacle::fails("a merge needs mergeKeys, and at least two generators").into());
        }
        let key_of = |one: &Parameters| {
            Json::from_iter(keys.iter().map(|key| one[key.as_str().unwrap_or_default()].clone())).to_string()
        };
        let mut base: Option<BTreeMap<String, Parameters>> = None;
        for entry in generators {
            let all = self.parameters(entry)?;
            let (count, by_key) =
                (all.len(), BTreeMap::from_iter(all.into_iter().map(|one| (key_of(&one), one))));
            if by_key.len() < count {
                return Err(Obstacle::fails("a generator of its merge gives the same mergeKeys twice").into());
            }
            for (key, one) in base.get_or_insert_with(|| by_key.clone()) {
                if let Some(over) = by_key.get(key) {
                    *one = merged(one.take(), over);
                }
            }
        }
        Ok(base.unwrap_or_default().into_values().collect())
    }
}

/// A selector that is left out selects everything.
fn selects(selector: &Json, labels: &Json) -> bool {
    let meets = |expression: &Json| {
        let value = &labels[expression["key"].as_str().unwrap_or_default()];
        match expression["operator"].as_str().and_then(Operator::named) {
            Some(Operator::In) => items(&expression["values"]).contains(value),
            Some(Operator::NotIn) => !items(&expression["values"]).contains(value),
            Some(Operator::Exists) => !value.is_null(),
            Some(Operator::DoesNotExist) => value.is_null(),
            None => false,
        }
    };
    selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).iter().all(meets)
}
