//! The generator `git`, which gives parameters for folders or for files of a repository.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value as Json, json};

use super::parameters::{Filler, Parameters, normalized};
use super::repositories::{Repositories, fixed_folder};
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Files, clamped, matcher};
use crate::repository::values::{documents, merged};

pub fn parameters(
    generator: &Json,
    repositories: &Repositories,
    filler: &Filler,
) -> Result<Vec<Parameters>, Obstacle> {
    let files = repositories.open(generator["repoURL"].as_str().unwrap_or_default())?;
    let prefix = generator["pathParamPrefix"].as_str().filter(|prefix| !prefix.is_empty());
    let about = |folder: &str, file: Option<&str>| of_path(folder, file, prefix, filler);
    if let Some(patterns) = generator["directories"].as_array().filter(|patterns| !patterns.is_empty()) {
        return Ok(matching(&files, patterns, true)?.iter().map(|folder| about(folder, None)).collect());
    }
    let mut all = Vec::new();
    for path in matching(&files, generator["files"].as_array().map_or(&[], Vec::as_slice), false)? {
        let Some(entry) = files.file(Path::new(&path)) else { continue };
        let content = documents(&entry.read()?, &path)?.first().map_or(json!({}), |root| root.to_json());
        let (folder, file) = path.rsplit_once('/').unwrap_or((".", &path));
        for object in content.as_array().map_or(std::slice::from_ref(&content), Vec::as_slice) {
            if !object.is_object() {
                return Err(Obstacle::fails(format!("{path} holds neither a map nor a list of maps")));
            }
            all.push(merged(filler.shaped(object.clone()), &about(folder, Some(file))));
        }
    }
    Ok(all)
}

/// In a pattern for files, a `*` also matches slashes, as it does for git. In one for folders, not even `**` does.
fn matching(files: &Files, patterns: &[Json], wants_folders: bool) -> Result<BTreeSet<String>, Obstacle> {
    let (mut included, mut excluded) = (BTreeSet::new(), BTreeSet::new());
    for item in patterns {
        let pattern = item["path"].as_str().unwrap_or_default().replace("**", "*");
        let start = clamped(fixed_folder(&pattern).unwrap_or_default());
        let (matches, below) = (matcher(&pattern, wants_folders)?, files.under(&start));
        let paths = below.keys().chain(files.file(&start).map(|_| &start));
        let is_hidden = |path: &&Path| path.iter().any(|part| part.as_encoded_bytes().starts_with(b"."));
        let candidates = match wants_folders {
            true => Vec::from_iter(
                paths.flat_map(|path| path.ancestors().skip(1)).filter(|path| !is_hidden(path)),
            ),
            false => Vec::from_iter(paths.map(|path| path.as_path())),
        };
        let found =
            candidates.into_iter().filter(|path| path.file_name().is_some() && matches.is_match(path));
        let found =
            found.map(|path| Vec::from_iter(path.iter().map(|part| part.to_string_lossy())).join("/"));
        if item["exclude"] == true { &mut excluded } else { &mut included }.extend(found);
    }
    Ok(&included - &excluded)
}

fn of_path(folder: &str, file: Option<&str>, prefix: Option<&str>, filler: &Filler) -> Parameters {
    let segments = Vec::from_iter(folder.split('/'));
    let basename = segments.last().copied().unwrap_or_default();
    let mut names = json!({ "basename": basename, "basenameNormalized": normalized(basename) });
    if let Some(file) = file {
        (names["filename"], names["filenameNormalized"]) = (file.into(), normalized(file).into());
    }
    let parameters = if filler.uses_go() {
        json!({ "path": merged(names, &json!({ "path": folder, "segments": segments })) })
    } else {
        let numbered =
            segments.iter().enumerate().map(|(index, segment)| (format!("path[{index}]"), *segment));
        merged(
            filler.shaped(json!({ "path": names })),
            &Json::from_iter(numbered.chain([("path".into(), folder)])),
        )
    };
    match prefix {
        Some(prefix) => filler.shaped(json!({ prefix: parameters })),
        None => parameters,
    }
}
