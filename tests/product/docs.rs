//! The examples of the README and the manual that need no other program.
#![cfg(unix)]

use crate::support::docs::{assert_shown, blocks, shell};
use crate::support::{Folder, repository, run};

fn pages() -> Vec<String> {
    let manual = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    manual.chain(["README.md".into(), "fixtures/README.md".into()]).collect()
}

/// A block is a script, or `$ ` commands with their output.
#[test]
fn the_examples_run_and_print_what_is_shown() {
    let folder = Folder::new();
    assert!(blocks("README.md", "run").len() >= 3);
    for block in pages().iter().flat_map(|page| blocks(page, "run")) {
        if block.starts_with("$ ") {
            assert_shown(&block, |script| run(&mut shell(&folder, script), ""));
        } else {
            run(&mut shell(&folder, &block), "").ok();
        }
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    for page in pages() {
        let text = std::fs::read_to_string(repository(&page)).unwrap();
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.starts_with("https://")) {
            assert!(repository(&page).with_file_name(target).exists(), "{page} links to {target}");
        }
    }
}
