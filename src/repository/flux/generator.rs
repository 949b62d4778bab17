//! The `copy` rules of an ArtifactGenerator, which work much like `cp -r`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::repository::manifest::stated;
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Entry, Files, clamped, unpack};
use crate::repository::values::{merged, read_values};
use crate::text::quote;
use crate::yaml::Node;

pub type Artifact = BTreeMap<PathBuf, Entry>;

/// The alias and the path of a rule's `from`, which is written `@alias/path`.
pub fn origin_of(rule: &Node) -> (&str, &str) {
    stated(rule, "from").and_then(|from| from.strip_prefix('@')?.split_once('/')).unwrap_or_default()
}

/// Adds what one rule copies from `source` to `artifact`.
pub fn copy(rule: &Node, source: &Files, artifact: &mut Artifact) -> Result<(), Obstacle> {
    let (_, from) = origin_of(rule);
    let to = stated(rule, "to").unwrap_or_default();
    let target = clamped(to.trim_start_matches("@artifact"));
    let is_folder =
        to.ends_with('/') || artifact.keys().any(|path| path.starts_with(&target) && *path != target);
    let (base, selected) = select(from, source, &target, is_folder);
    if selected.is_empty() {
        let why = format!("its ArtifactGenerator copies {}, which matches no file", quote(from));
        return Err(Obstacle::fails(why));
    }
    let excluded = patterns(rule.get("exclude"));
    for (path, destination, entry) in selected {
        let is_excluded = |one: &Path| {
            let spellings =
                [one, one.strip_prefix(&base).unwrap_or(one), one.file_name().unwrap_or_default().as_ref()];
            excluded.iter().any(|pattern| spellings.iter().any(|spelling| matches(pattern, spelling)))
        };
        let is_selected_part = |one: &&Path| *one == path || one.starts_with(&base) && *one != base;
        if path.ancestors().take_while(is_selected_part).any(is_excluded) {
            continue;
        }
        match (stated(rule, "strategy"), artifact.get(&destination)) {
            (Some("Extract"), _) => extract(&entry, &target, artifact)?,
            (Some("Merge"), Some(earlier)) => {
                let values =
                    |entry: &Entry| read_values(&entry.read()?, &entry.found.name.display().to_string());
                let content = merged(values(earlier)?, &values(&entry)?).to_string();
                artifact.insert(destination, Entry { content: Some(content.as_bytes().into()), ..entry });
            }
            _ => drop(artifact.insert(destination, entry)),
        }
    }
    Ok(())
}

/// The folder that `from` starts in, and each file that it selects with its path and its destination.
fn select(
    from: &str,
    source: &Files,
    target: &Path,
    is_folder: bool,
) -> (PathBuf, Vec<(PathBuf, PathBuf, Entry)>) {
    let whole = clamped(from);
    let base: PathBuf =
        whole.iter().take_while(|part| !part.to_string_lossy().contains(['*', '?', '['])).collect();
    let name = Path::new(whole.file_name().unwrap_or_default());
    if let Some(file) = source.file(&whole) {
        let destination = if is_folder { target.join(name) } else { target.into() };
        return (PathBuf::new(), vec![(whole.clone(), destination, file)]);
    }
    // A folder is copied with its name, `folder/**` without it, and any other match with its whole path.
    let dropped = match whole.parent() {
        Some(above) if base == whole || name == "**" && above == base => above,
        _ => Path::new(""),
    };
    let pattern = Pattern::new(&whole.to_string_lossy()).unwrap_or_default();
    let is_selected = |path: &Path| base == whole || path.ancestors().any(|one| matches(&pattern, one));
    let files = source.under(&base).into_iter().filter(|(path, _)| is_selected(path));
    let selected = files
        .map(|(path, entry)| (path.clone(), target.join(path.strip_prefix(dropped).unwrap_or(&path)), entry));
    (base.clone(), selected.collect())
}

fn extract(archive: &Entry, target: &Path, artifact: &mut Artifact) -> Result<(), Obstacle> {
    let name = archive.found.name.display().to_string();
    if name.ends_with(".tgz") || name.ends_with(".tar.gz") {
        let files = unpack(&archive.read()?)
            .map_err(|error| Obstacle::fails(format!("{name} cannot be unpacked: {error}")))?;
        let entry = |content| Entry { content: Some(content), found: archive.found.clone() };
        artifact.extend(files.into_iter().map(|(path, content)| (target.join(path), entry(content))));
    }
    Ok(())
}

fn patterns(list: &Node) -> Vec<Pattern> {
    list.items().iter().filter_map(|item| Pattern::new(item.as_str()?).ok()).collect()
}

fn matches(pattern: &Pattern, path: &Path) -> bool {
    pattern.matches_path_with(path, MatchOptions { require_literal_separator: true, ..MatchOptions::new() })
}
