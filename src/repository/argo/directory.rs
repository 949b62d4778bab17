//! A source that is a folder of plain manifests.

use super::application::Source;
use crate::pipeline::{self, Cause};
use crate::repository::manifest::{Manifest, Position, is_true, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Entry, Folder, matcher};
use crate::repository::unit::Build;

/// A file with this text is left out.
const SKIP: &str = "+argocd:skip-file-rendering";

pub fn build(source: &mut Source, Folder { files, path }: &Folder) -> Result<Build, Obstacle> {
    let options = source.spec.get("directory");
    let [include, exclude] = ["include", "exclude"]
        .map(|key| stated(options, key).map(|pattern| matcher(pattern, false)).transpose());
    let (include, exclude, mut objects) = (include?, exclude?, Vec::new());
    for (whole, entry) in files.under(path) {
        let within = whole.strip_prefix(path).unwrap_or(&whole);
        let is_taken = (is_true(options, "recurse") || within.components().count() == 1)
            && include.as_ref().is_none_or(|pattern| pattern.is_match(within))
            && exclude.as_ref().is_none_or(|pattern| !pattern.is_match(within));
        match within.extension().and_then(|extension| extension.to_str()).filter(|_| is_taken) {
            Some("jsonnet") => return Err(Obstacle::new(Cause::OtherTool, "it has Jsonnet files")),
            Some("yaml" | "yml" | "json") => {
                source.uses.push(entry.found.identity());
                objects.extend(objects_in(&entry)?);
            }
            _ => {}
        }
    }
    Ok(Build::Given(objects.into()))
}

/// None if the file is no manifest. Argo CD fails on a broken one only if it looks like one.
fn objects_in(entry: &Entry) -> Result<Vec<Manifest>, Obstacle> {
    let name = entry.found.name.display().to_string();
    let source =
        pipeline::Source::new(&name, &*entry.read()?).map_err(|error| Obstacle::fails(error.to_string()))?;
    let file = source.as_file(0);
    let all =
        Manifest::all_in(file.text).ok().filter(|all| all.iter().all(|one| !one.head().kind.is_empty()));
    let looks_like_one = || {
        ["apiVersion", "kind", "metadata"]
            .iter()
            .all(|key| file.text.contains(&format!("{key}:")) || file.text.contains(&format!("\"{key}\":")))
    };
    match all {
        _ if file.text.contains(SKIP) => Ok(Vec::new()),
        Some(all) => {
            let placed = all.into_iter().zip(Position::of_all_in(file));
            Ok(placed
                .map(|(object, (_, position))| Manifest { position: Some(position), ..object })
                .collect())
        }
        None if looks_like_one() => {
            Err(Obstacle::fails(format!("{name} is not valid YAML, or has a document without a kind")))
        }
        None => Ok(Vec::new()),
    }
}
