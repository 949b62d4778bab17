//! The examples of the README and the manual that need no other program.
#![cfg(unix)]

use crate::support::docs::{assert_shown, blocks, shell};
use crate::support::{Folder, repository, run};

fn pages() -> Vec<String> {
    let mut pages = ["README.md", "CHANGELOG.md", "fixtures/README.md"].map(str::to_owned).to_vec();
    for folder in ["docs", "docs/concepts", "docs/guides", "docs/reference"] {
        let names = std::fs::read_dir(repository(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        pages.extend(
            names.map(|name| format!("{folder}/{}", name.display())).filter(|page| page.ends_with(".md")),
        );
    }
    pages
}

/// A block is a script, or `$ ` commands with their output.
#[test]
fn the_examples_run_and_print_what_is_shown() {
    assert!(blocks("README.md", "run").len() >= 3);
    for page in pages() {
        // A reader may start on any page, so none may need the files of another.
        let folder = Folder::new();
        for block in blocks(&page, "run") {
            if block.starts_with("$ ") {
                assert_shown(&block, |script| run(&mut shell(&folder, script), ""));
            } else {
                run(&mut shell(&folder, &block), "").ok();
            }
        }
    }
}

/// The anchors that GitHub gives the headings of a page.
fn anchors(text: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().replace(' ', "-").to_lowercase();
        kept.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
    };
    text.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(repository(&page)).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.starts_with("https://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target =
                if file.is_empty() { repository(&page) } else { repository(&page).with_file_name(file) };
            assert!(target.exists(), "{page} links to {link}");
            if !anchor.is_empty() {
                let anchors = anchors(&std::fs::read_to_string(target).unwrap());
                assert!(anchors.iter().any(|one| one == anchor), "{page} links to {link}");
            }
        }
    }
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    for page in pages().iter().filter(|page| page.starts_with("docs/")) {
        assert!(readme.contains(&format!("]({page})")), "{page} is not in the README");
    }
}

#[test]
fn the_table_of_versions_has_those_that_the_tests_install() {
    let [table, script] = ["docs/reference/versions.md", ".ci/install-tools"]
        .map(|file| std::fs::read_to_string(repository(file)).unwrap());
    for package in ["kubernetes-helm", "kubernetes-server", "kustomize", "helmfile", "traefik", "pre-commit"]
    {
        let pins = Vec::from_iter(
            script.split_whitespace().filter_map(|word| word.strip_prefix(&format!("{package}="))),
        );
        assert!(!pins.is_empty() && pins.iter().all(|version| table.contains(version)), "{package} {pins:?}");
    }
}
