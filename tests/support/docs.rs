//! The code blocks of the README and the manual.

use std::process::Command;

use super::{Folder, Outcome, PROGRAM, command, repository};

/// The fenced blocks of `page` that follow the line `<!-- test: TAG -->`.
pub fn blocks(page: &str, tag: &str) -> Vec<String> {
    let text = std::fs::read_to_string(repository(page)).unwrap();
    let body = |rest: &str| rest.split_once('\n').unwrap().1.split("```\n").next().unwrap().to_owned();
    text.split(&format!("<!-- test: {tag} -->\n")).skip(1).map(body).collect()
}

/// Runs each `$ ` command of `transcript`, and compares what it prints. A `…` on a line stands for any lines.
pub fn assert_shown(transcript: &str, run: impl Fn(&str) -> Outcome) {
    for example in transcript.strip_prefix("$ ").unwrap().split("\n$ ") {
        let joined = example.replace("\\\n", "");
        let (command, shown) = joined.split_once('\n').unwrap_or((&joined, ""));
        let printed = run(&format!("exec 2>&1\n{command}")).stdout;
        let mut rest = printed.as_str();
        for part in format!("{}\n", shown.trim_end()).split("…\n") {
            rest = rest
                .split_once(part)
                .unwrap_or_else(|| panic!("`{command}` does not print\n{part}\nbut\n{printed}"))
                .1;
        }
    }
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
