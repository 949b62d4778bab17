//! Sorting a folder's files by what they are.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use glob::Pattern;
use walkdir::WalkDir;

use super::tree::{Found, normal};
use crate::pipeline::Source;
use crate::yaml::parse_all;

pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
pub const CHART: &str = "Chart.yaml";
pub const SOURCE_IGNORE: &str = ".sourceignore";

/// What a walk leaves out, besides hidden entries such as `.github`.
#[derive(Clone, Copy, Default)]
pub struct Limits<'a> {
    /// From `--exclude`.
    pub excluded: &'a [Pattern],
    /// The real paths of files and folders that have another role.
    pub elsewhere: &'a [PathBuf],
    /// If there is one, a symbolic link is followed only to what lies within this real folder.
    pub top: Option<&'a Path>,
}

#[derive(Default)]
pub struct Contents {
    pub manifests: Vec<Found>,
    pub kustomizations: Vec<Found>,
    pub charts: Vec<Found>,
    pub ignore_files: Vec<Found>,
    /// The symbolic links that lead out of the repository.
    pub links_out: Vec<Found>,
}

pub fn is_excluded(name: &Path, excluded: &[Pattern]) -> bool {
    let spellings = [normal(name), name.file_name().unwrap_or_default().into()];
    excluded.iter().any(|glob| spellings.iter().any(|path| glob.matches_path(path)))
}

pub fn contents(folder: &Found, limits: Limits) -> Result<Contents> {
    let mut contents = Contents::default();
    if folder.path.join(CHART).is_file() {
        return Ok(Contents { charts: vec![folder.clone()], ..contents });
    }
    let mut entries =
        WalkDir::new(&folder.path).min_depth(1).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let path = entry.as_ref().map_or_else(|error| error.path(), |entry| Some(entry.path()));
        let path = path.unwrap_or(&folder.path);
        let within = path.strip_prefix(&folder.path).unwrap_or(path);
        let found = Found { path: path.into(), name: folder.name.join(within) };
        let real = fs::canonicalize(path).ok();
        let is_folder = path.is_dir();
        let is_left_out = within.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
            || is_excluded(&found.name, limits.excluded)
            || is_excluded(within, limits.excluded)
            || real.as_ref().is_some_and(|real| limits.elsewhere.contains(real));
        let leads_out = limits.top.zip(real).is_some_and(|(top, real)| !real.starts_with(top));
        let would_be_read = !is_left_out && (is_folder || is_kustomization(path) || is_manifest(path));
        let entry = match entry {
            // Such as a symbolic link that leads nowhere.
            Err(_) if !would_be_read => continue,
            entry => entry.with_context(|| format!("cannot read {}", found.name.display()))?,
        };
        let is_chart = is_folder && found.path.join(CHART).is_file();
        if is_folder && (!would_be_read || leads_out || is_chart) {
            entries.skip_current_dir();
        }
        if entry.file_name() == SOURCE_IGNORE && !leads_out {
            contents.ignore_files.push(found);
        } else if !would_be_read {
            continue;
        } else if leads_out {
            contents.links_out.push(found);
        } else if is_chart {
            contents.charts.push(found);
        } else if !entry.file_type().is_file() {
            continue;
        } else if is_kustomization(&found.path) {
            contents.kustomizations.push(found);
        } else {
            contents.manifests.push(found);
        }
    }
    Ok(contents)
}

pub fn is_kustomization(path: &Path) -> bool {
    KUSTOMIZATIONS.iter().any(|name| path.ends_with(name))
}

fn is_manifest(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whether it has documents, and none of them an `apiVersion` or a `kind`.
pub fn is_no_manifest(source: &Source) -> bool {
    let file = source.as_file(0);
    let is_plainly_one =
        file.text.lines().any(|line| line.starts_with("kind: ") || line.starts_with("apiVersion: "));
    !is_plainly_one
        && parse_all(file).is_ok_and(|documents| {
            let mut documents = documents.iter().filter(|document| !document.is_null()).peekable();
            documents.peek().is_some()
                && documents.all(|document| document.entry("kind").or(document.entry("apiVersion")).is_none())
        })
}

/// Whether a file that cannot be read was never meant as a manifest, or is a template for one.
pub fn is_stray(name: &str, bytes: &[u8]) -> bool {
    let has = |text: &str| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    let is_unreadable =
        || Source::new(name, bytes).map_or(true, |source| parse_all(source.as_file(0)).is_err());
    // A manifest in UTF-16 has a NUL after each letter.
    let may_be_one = has("apiVersion") || has("a\0p\0i\0V\0");
    (!may_be_one || has("{{") || has("{%")) && is_unreadable()
}
