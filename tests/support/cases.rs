//! The folders of `fixtures/cases`, as `fixtures/README.md` describes them.

use std::fs;
use std::path::PathBuf;

use super::{Outcome, PROGRAM, command, repository, run};

pub struct Case {
    pub name: String,
    pub folder: PathBuf,
    pub input: String,
    pub arguments: Vec<String>,
}

pub fn all() -> Vec<Case> {
    let folders = fs::read_dir(repository("fixtures/cases")).unwrap().map(|entry| entry.unwrap().path());
    let mut cases: Vec<Case> = folders.map(Case::read).collect();
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(!cases.is_empty());
    cases
}

impl Case {
    fn read(folder: PathBuf) -> Self {
        let written = fs::read_to_string(folder.join("args")).unwrap_or_default();
        let mut arguments: Vec<String> = written.split_whitespace().map(str::to_owned).collect();
        let files =
            ["values", "state"].into_iter().filter(|role| folder.join(format!("{role}.yaml")).exists());
        arguments.extend(files.map(|role| format!("--{role}={role}.yaml")));
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        Self { name, input: fs::read_to_string(folder.join("input.yaml")).unwrap(), folder, arguments }
    }

    /// Runs `tenantgate` in the case's folder, with `first` and then the case's arguments.
    pub fn run(&self, first: &[&str], stdin: &str) -> Outcome {
        run(command(PROGRAM).current_dir(&self.folder).args(first).args(&self.arguments), stdin)
    }

    /// None for a case that is refused.
    pub fn expected(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("expected.yaml")).ok()
    }
}
