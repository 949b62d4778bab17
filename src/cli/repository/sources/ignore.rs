//! The files that source-controller leaves out of an artifact.
//!
//! The patterns are those of `.gitignore`, with one difference: each file is judged on its own, so a later
//! pattern can bring back a file whose folder is ignored.

use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

/// What is left out if the source states no pattern at all.
const DEFAULTS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml \
    .goreleaser.yml .sops.yaml .flux.yaml";

#[derive(Clone)]
pub struct Rule {
    /// The folder of the file that states it.
    folder: PathBuf,
    pattern: Pattern,
    is_for_folders: bool,
    brings_back: bool,
}

pub fn rules(text: &str, folder: &Path) -> Vec<Rule> {
    let rule = |line: &str| {
        let pattern = line.trim_start_matches('!').trim_end_matches('/');
        let anywhere = if pattern.contains('/') { "" } else { "**/" };
        Some(Rule {
            folder: folder.into(),
            pattern: Pattern::new(&format!("{anywhere}{}", pattern.trim_start_matches('/'))).ok()?,
            is_for_folders: line.ends_with('/'),
            brings_back: line.starts_with('!'),
        })
    };
    text.lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .filter_map(rule)
        .collect()
}

pub fn default_rules() -> Vec<Rule> {
    rules(&DEFAULTS.replace(' ', "\n"), Path::new(""))
}

/// The last rule that matches `path`, or a folder above it, decides.
pub fn is_ignored(rules: &[Rule], path: &Path, is_folder: bool) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let matches = |rule: &&Rule| {
        let within = path.strip_prefix(&rule.folder).unwrap_or(Path::new(""));
        let candidates = within.ancestors().skip(usize::from(rule.is_for_folders && !is_folder));
        candidates
            .filter(|one| one.file_name().is_some())
            .any(|one| rule.pattern.matches_path_with(one, options))
    };
    rules.iter().rfind(matches).is_some_and(|rule| !rule.brings_back)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_rule_brings_back_a_file_of_an_ignored_folder() {
        let rules = rules("# all\r\n/*\r\n!/apps/prod/\r\n*.md\r\nold/\r\n", Path::new(""));
        let ignored = |path: &str| is_ignored(&rules, path.as_ref(), false);
        assert_eq!(
            [
                "a.yaml",
                "apps/b.yaml",
                "apps/prod/c.yaml",
                "apps/prod/d.md",
                "apps/prod/old/e",
                "apps/prod/old"
            ]
            .map(ignored),
            [true, true, false, true, true, false]
        );
    }
}
