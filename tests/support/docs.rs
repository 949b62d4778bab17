//! The code blocks of the README and the manual.

use std::process::Command;

use super::{Folder, PROGRAM, command, repository};

/// The fenced blocks of `page` that follow the line `<!-- test: TAG -->`.
pub fn blocks(page: &str, tag: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let body = |rest: &str| rest.split_once('\n').unwrap().1.split("```\n").next().unwrap().to_owned();
    text.split(&format!("<!-- test: {tag} -->\n")).skip(1).map(body).collect()
}

/// Bash in `folder`, which looks like a checkout, with tenantgate on the PATH.
pub fn shell(folder: &Folder, script: &str) -> Command {
    for name in ["charts", "fixtures"].into_iter().filter(|name| !std::fs::exists(folder.path(name)).unwrap())
    {
        assert!(
            command("cp").arg("-R").arg(repository(name)).arg(folder.path(name)).status().unwrap().success()
        );
    }
    let own = std::path::Path::new(PROGRAM).parent().unwrap().to_owned();
    let inherited = std::env::var_os("PATH").unwrap();
    let path = std::env::join_paths(std::iter::once(own).chain(std::env::split_paths(&inherited))).unwrap();
    let mut bash = command("bash");
    // `cargo run -q -- ARGS` is this very program.
    let script = format!("cargo() {{ shift 3; tenantgate \"$@\"; }}\n{script}");
    bash.current_dir(folder.path("")).env("PATH", path).args(["-euo", "pipefail", "-c", &script]);
    bash
}
