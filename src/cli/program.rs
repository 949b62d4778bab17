//! Running the user's other programs: with a list of arguments, never through a shell.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};

use super::cleanup::Running;

/// What a program printed, or else its complaint on one line.
pub type Answer = Result<Vec<u8>, String>;

/// Runs a program that asks the user nothing, with `input` on its stdin.
///
/// Fails if the program cannot be started, is killed, or is still running after `timeout`.
pub fn run(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Answer> {
    let output = run_to_end(command, input, timeout)?;
    Ok(answer(command, output))
}

/// Like [`run`], for a caller that needs stdout also after a failure.
pub fn run_to_end(command: &mut Command, input: &[u8], timeout: Duration) -> Result<Output> {
    let deadline = Instant::now().checked_add(timeout);
    output(command.stdin(Stdio::piped()), Running::in_background, input.to_vec(), deadline)
}

/// Like [`run`], for a program that may prompt the user.
pub fn run_with_terminal(command: &mut Command, deadline: Option<Instant>) -> Result<Answer> {
    let output = output(command.stdin(Stdio::inherit()), Running::in_foreground, Vec::new(), deadline)?;
    Ok(answer(command, output))
}

fn answer(command: &Command, Output { status, stdout, stderr }: Output) -> Answer {
    if status.success() {
        Ok(stdout)
    } else {
        Err(complaint(&command.get_program().to_string_lossy(), &stderr))
    }
}

fn output(
    command: &mut Command,
    start: fn(&mut Command) -> io::Result<Running>,
    input: Vec<u8>,
    deadline: Option<Instant>,
) -> Result<Output> {
    let name = command.get_program().display().to_string();
    let mut running =
        start(command.stdout(Stdio::piped()).stderr(Stdio::piped())).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("cannot run {name}; is it on the PATH?"),
            _ => anyhow!("cannot run {name}: {error}"),
        })?;
    let child = &mut running.child;
    if let Some(mut stdin) = child.stdin.take().filter(|_| !input.is_empty()) {
        // A program that fails may stop reading early, and its status then tells.
        std::thread::Builder::new().spawn(move || stdin.write_all(&input))?;
    }
    let pipes = [drain(child.stdout.take())?, drain(child.stderr.take())?];
    let [stdout, stderr] = pipes.map(|pipe| match deadline {
        Some(deadline) => pipe.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok(),
        None => pipe.recv().ok(),
    });
    let (Some(stdout), Some(stderr)) = (stdout, stderr) else {
        bail!("{name} gave no answer within --timeout");
    };
    let [stdout, stderr] =
        [stdout, stderr].map(|read| read.with_context(|| format!("cannot read from {name}")));
    let status = child.wait()?;
    if was_killed(status) {
        bail!("{name} was killed ({status})");
    }
    Ok(Output { status, stdout: stdout?, stderr: stderr? })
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

/// Reads a pipe to its end on a thread of its own, so that neither pipe can fill up and block the program.
fn drain(pipe: Option<impl Read + Send + 'static>) -> io::Result<mpsc::Receiver<io::Result<Vec<u8>>>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = pipe.map_or(Ok(0), |mut pipe| pipe.read_to_end(&mut bytes));
        // Nobody listens any more after a timeout.
        let _ = sender.send(read.map(|_| bytes));
    })?;
    Ok(receiver)
}
