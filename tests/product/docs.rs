//! The examples of the README and the manual that need no other program.
#![cfg(unix)]

use crate::support::docs::{blocks, shell};
use crate::support::{Folder, repository, run};

fn pages() -> Vec<String> {
    let manual = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    manual.chain(["README.md".into(), "fixtures/README.md".into()]).collect()
}

/// A block is a script, or `$ ` commands with their output, in which `…` on a line stands for any lines.
#[test]
fn the_examples_run_and_print_what_is_shown() {
    let folder = Folder::new();
    assert!(blocks("README.md", "run").len() >= 3);
    for block in pages().iter().flat_map(|page| blocks(page, "run")) {
        let Some(transcript) = block.strip_prefix("$ ") else {
            run(&mut shell(&folder, &block), "").ok();
            continue;
        };
        for example in transcript.split("\n$ ") {
            let joined = example.replace("\\\n", "");
            let (command, shown) = joined.split_once('\n').unwrap_or((&joined, ""));
            let printed = run(&mut shell(&folder, &format!("exec 2>&1\n{command}")), "").stdout;
            let mut rest = printed.as_str();
            for part in format!("{}\n", shown.trim_end()).split("…\n") {
                rest = rest
                    .split_once(part)
                    .unwrap_or_else(|| panic!("`{command}` does not print\n{part}\nbut\n{printed}"))
                    .1;
            }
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
