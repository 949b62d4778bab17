//! Running the user's other programs: with a list of arguments, never through a shell.

use std::io::ErrorKind;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use subprocess::{Capture, Exec, ExitStatus, Redirection};

use super::cleanup::Running;

/// A year. The clock cannot count up to every `--timeout` that can be written.
const LONGEST_WAIT: Duration = Duration::from_hours(365 * 24);

/// What a program printed, or else its complaint on one line.
pub type Answer = Result<Vec<u8>, String>;

pub enum Stdin<'a> {
    /// The program asks the user nothing. It gets a process group, so that its own children end with it.
    Given(&'a [u8]),
    /// The program may prompt. It stays in our process group, where it can read the terminal.
    Terminal,
}

/// Fails if the program cannot be started, is killed, or is still running after `timeout`.
pub fn run(command: &Command, stdin: Stdin, timeout: Duration) -> Result<Answer> {
    let Capture { exit_status, stdout, stderr, .. } = capture(command, stdin, timeout)?;
    let name = command.get_program().to_string_lossy();
    Ok(if exit_status.success() { Ok(stdout) } else { Err(complaint(&name, &stderr)) })
}

/// Like [`run`], for a caller that needs stdout also after a failure.
pub fn capture(command: &Command, stdin: Stdin, timeout: Duration) -> Result<Capture> {
    let name = command.get_program().display();
    let failure = |error: std::io::Error| match error.kind() {
        ErrorKind::NotFound => anyhow!("cannot run {name}; is it on the PATH?"),
        ErrorKind::TimedOut => anyhow!("{name} gave no answer within --timeout"),
        _ => anyhow!("cannot run {name}: {error}"),
    };
    let (_running, job) = Running::start(as_exec(command, stdin)).map_err(failure)?;
    let output = job.capture_timeout(timeout.min(LONGEST_WAIT)).map_err(failure)?;
    if was_killed(output.exit_status) {
        bail!("{name} was killed ({})", output.exit_status);
    }
    Ok(output)
}

fn as_exec(command: &Command, stdin: Stdin) -> Exec {
    let mut exec = Exec::cmd(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        exec = if let Some(value) = value { exec.env(name, value) } else { exec.env_remove(name) };
    }
    if let Some(folder) = command.get_current_dir() {
        exec = exec.cwd(folder);
    }
    if let Stdin::Given(input) = stdin {
        let fed = exec.stdin(input.to_vec());
        #[cfg(unix)]
        let fed = subprocess::ExecExt::setpgid(fed);
        exec = fed;
    }
    exec.stdout(Redirection::Pipe).stderr(Redirection::Pipe)
}

/// A shell script reports the signal that ended its program as 128 plus its number. Git uses 129 itself.
fn was_killed(status: ExitStatus) -> bool {
    status.code().is_none_or(|code| (130..160).contains(&code))
}

fn complaint(name: &str, stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(stderr);
    // Helm ends with a hint that says nothing of the cause.
    let lines = Vec::from_iter(
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("Use --debug")),
    );
    // Warnings come first. The error is the last line, or all from where helm or kustomize says that it starts.
    let first =
        lines.iter().position(|line| line.starts_with("Error: ")).unwrap_or(lines.len().saturating_sub(1));
    match lines[first..].join(" ") {
        nothing if nothing.is_empty() => format!("{name} failed"),
        error => format!("{error:.1500}"),
    }
}
