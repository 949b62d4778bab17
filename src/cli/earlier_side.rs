//! Making sure that `plan --base` has two sides. A tree that is compared with itself has no changes, whatever was done to it.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::args::ReportOptions;
use super::console::Console;
use super::load::values_paths;
use crate::pipeline::{Job, Source};
use crate::repository::git::Base;
use crate::text::join_some;

/// Fails unless `before` was read from another place than `after`. Names the inputs that were not.
pub fn require(
    base: &Base,
    options: &ReportOptions,
    [before, after]: [&Job; 2],
    console: &mut Console,
) -> Result<()> {
    let (inputs, values) = (&options.inputs.paths, values_paths(&options.job.values));
    let named = Vec::from_iter(inputs.iter().chain(&values));
    let has_two_sides = |path: &&PathBuf| base.tree.leads_elsewhere(path);
    // At a revision, a path that is missing is new. In a folder, it is more likely that the layouts differ.
    let is_missing = |path: &&PathBuf| !has_two_sides(path) || !base.tree.locate(path).exists();
    if base.is_folder()
        && named.iter().all(is_missing)
        && let Some(path) = named.iter().copied().find(has_two_sides)
    {
        bail!(
            "no input has an earlier side: {} does not exist. Run plan in the folder that --base is the earlier \
             version of; if all of the input is new, run check instead",
            base.tree.locate(path).display()
        );
    }

    let (compared, mut shared): (Vec<&PathBuf>, Vec<&PathBuf>) = inputs.iter().partition(has_two_sides);
    let stdin = PathBuf::from("-");
    if inputs.is_empty() && texts(&after.inputs).iter().any(|text| !text.trim().is_empty()) {
        shared.push(&stdin);
    }
    let compares_values = if shared.is_empty() {
        values.iter().any(|path| has_two_sides(&path))
    } else {
        // The change may lie in the shared input, unless the values show one.
        texts(&before.values) != texts(&after.values)
    };
    if compared.is_empty() && !compares_values {
        let same = if shared.is_empty() { "all that is named".into() } else { shown(&shared) };
        bail!(
            "no input has an earlier side, so {same} would be compared with itself. Run plan inside the repository, \
             and name its files or folders. Pass with --state what is meant to be the same on both sides"
        );
    }
    if !shared.is_empty() {
        console.note(&format!(
            "note: --base has no earlier side of {}, so a change there does not show",
            shown(&shared)
        ));
    }
    Ok(())
}

fn texts(sources: &[Source]) -> Vec<&str> {
    sources.iter().map(|source| source.as_file(0).text).collect()
}

fn shown(paths: &[&PathBuf]) -> String {
    join_some(
        paths.iter().map(|path| if *path == Path::new("-") { Path::new("stdin") } else { path }.display()),
    )
}
