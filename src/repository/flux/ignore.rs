//! The files that source-controller leaves out of an artifact.
//!
//! The patterns are those of `.gitignore`, with one difference: each file is judged on its own, so a later
//! pattern can bring back a file whose folder is ignored.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use walkdir::WalkDir;

use crate::repository::walk::SOURCE_IGNORE;

/// What is left out if the source states no pattern at all.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml \
    .goreleaser.yml .sops.yaml .flux.yaml";

pub struct Ignored {
    top: PathBuf,
    /// The source's own `spec.ignore`, which outranks the files.
    stated: Rules,
    /// The rules of each folder's `.sourceignore`.
    by_folder: RefCell<HashMap<PathBuf, Rules>>,
    defaults: Rules,
    /// Whether any `.sourceignore` of the source has a rule.
    has_rules_somewhere: OnceCell<bool>,
    /// The folders of a sparse checkout. Empty if all are checked out.
    checked_out: Vec<PathBuf>,
}

impl Ignored {
    pub fn new(top: &Path, stated: &str, checked_out: Vec<PathBuf>) -> Self {
        let (defaults, stated) = (Rules::new(&DEFAULTS.replace(' ', "\n")), Rules::new(stated));
        Self {
            top: top.into(),
            stated,
            by_folder: RefCell::default(),
            defaults,
            has_rules_somewhere: OnceCell::new(),
            checked_out,
        }
    }

    pub fn has(&self, path: &Path) -> bool {
        let is_related = |folder: &PathBuf| path.starts_with(folder) || folder.starts_with(path);
        if !self.checked_out.is_empty() && !self.checked_out.iter().any(is_related) {
            return true;
        }
        let (is_folder, mut by_folder) = (self.top.join(path).is_dir(), self.by_folder.borrow_mut());
        let mut verdict = self.stated.ignore(path, is_folder);
        for folder in path.ancestors().skip(1) {
            let rules = by_folder.entry(folder.into()).or_insert_with(|| self.rules_in(folder));
            verdict = verdict.or_else(|| rules.ignore(path.strip_prefix(folder).ok()?, is_folder));
        }
        verdict.unwrap_or_else(|| self.defaults.ignore(path, is_folder) == Some(true) && !self.has_any_rule())
    }

    fn has_any_rule(&self) -> bool {
        let has_rules = |entry: walkdir::DirEntry| {
            let folder = entry.path().parent().and_then(|folder| folder.strip_prefix(&self.top).ok());
            entry.file_name() == SOURCE_IGNORE
                && folder.is_some_and(|folder| !self.rules_in(folder).0.is_empty())
        };
        let walk = WalkDir::new(&self.top).into_iter().filter_entry(|entry| entry.file_name() != ".git");
        !self.stated.0.is_empty() || *self.has_rules_somewhere.get_or_init(|| walk.flatten().any(has_rules))
    }

    fn rules_in(&self, folder: &Path) -> Rules {
        let file = self.top.join(folder).join(SOURCE_IGNORE);
        Rules::new(&if file.is_symlink() {
            String::new()
        } else {
            fs::read_to_string(file).unwrap_or_default()
        })
    }
}

/// A matcher for each line, since git would let the rule for the innermost folder decide, and not the last rule.
struct Rules(Vec<Gitignore>);

impl Rules {
    fn new(text: &str) -> Self {
        let rule = |line: &str| {
            // Unlike the matcher, Flux takes braces as they are.
            let line = line.replace("\\{", "{").replace("\\}", "}").replace('{', "\\{").replace('}', "\\}");
            GitignoreBuilder::new(".").add_line(None, &line).ok()?.build().ok()
        };
        Self(text.lines().filter_map(rule).filter(|rule| !rule.is_empty()).collect())
    }

    /// What the last rule that matches `path`, or a folder above it, says.
    fn ignore(&self, path: &Path, is_folder: bool) -> Option<bool> {
        let upwards = || path.ancestors().filter(|one| one.file_name().is_some());
        let mut matches = self
            .0
            .iter()
            .rev()
            .flat_map(|rule| upwards().map(|one| rule.matched(one, is_folder || one != path)));
        matches.find(|found| !found.is_none()).map(|found| found.is_ignore())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rule_that_matches_a_file_or_its_folder_decides() {
        let rules = Rules::new("# all\r\n/*\r\n!/apps/prod/\r\n*.md\r\n!keep\r\nold/\r\n{a,b}\r\n");
        for path in ["a.yaml", "apps/b.yaml", "apps/prod/d.md", "apps/prod/old/keep", "apps/prod/{a,b}"] {
            assert_eq!(rules.ignore(path.as_ref(), false), Some(true), "{path}");
        }
        for path in ["apps/prod/c.yaml", "apps/prod/old", "apps/keep", "apps/prod/a"] {
            assert_eq!(rules.ignore(path.as_ref(), false), Some(false), "{path}");
        }
    }
}
