//! Rendering over a copy of a folder that a release wrote.

use std::collections::BTreeMap;
use std::path::Path;

use crate::release::Release;
use crate::support::{Folder, Outcome};

/// The text of each file of a folder, by name.
pub type Files = BTreeMap<String, String>;

pub fn stored_files(release: Release, folder: &str) -> Files {
    files_in(release.path(folder))
}

fn files_in(folder: impl AsRef<Path>) -> Files {
    let entries = std::fs::read_dir(folder).unwrap().map(Result::unwrap);
    let read = |path| std::fs::read_to_string(path).unwrap();
    entries.map(|entry| (entry.file_name().into_string().unwrap(), read(entry.path()))).collect()
}

/// A temporary folder for `--output-dir`.
pub struct RenderedFolder(Folder);

impl RenderedFolder {
    pub fn holding(files: &Files) -> Self {
        let folder = Folder::new();
        for (name, text) in files {
            folder.write(name, text);
        }
        Self(folder)
    }

    pub fn render(&self, release: Release, options: &str, stdin: &str) -> Outcome {
        release.run(&format!("render {options} --output-dir {}", self.0.path("")), stdin)
    }

    pub fn files(&self) -> Files {
        files_in(self.0.path(""))
    }
}
