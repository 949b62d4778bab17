//! Running the user's other programs: with a list of arguments, never through a shell.

use std::io::{self, ErrorKind, Write};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use subprocess::{Capture, Exec, ExitStatus, Job, Redirection};

use super::cleanup::Running;
use crate::yaml::INPUT_LIMIT;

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

/// Fails if the program cannot be started, is killed, prints more than we could read, or is still running after `timeout`.
pub fn run(command: &Command, stdin: Stdin, timeout: Duration) -> Result<Answer> {
    let Capture { exit_status, stdout, stderr, .. } = capture(command, stdin, timeout)?;
    let name = command.get_program().to_string_lossy();
    Ok(if exit_status.success() { Ok(stdout) } else { Err(complaint(&name, &stderr)) })
}

/// Like [`run`], for a caller that needs stdout also after a failure.
pub fn capture(command: &Command, stdin: Stdin, timeout: Duration) -> Result<Capture> {
    let name = command.get_program().display();
    let failure = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => anyhow!("cannot run {name}; is it on the PATH?"),
        ErrorKind::TimedOut => anyhow!("{name} gave no answer within --timeout"),
        ErrorKind::FileTooLarge => {
            anyhow!("what {name} prints is over the limit of {} MiB", INPUT_LIMIT >> 20)
        }
        _ => anyhow!("cannot run {name}: {error}"),
    };
    let (_running, job) = Running::start(as_exec(command, stdin)).map_err(failure)?;
    let output = finish(job, timeout.min(LONGEST_WAIT)).map_err(failure)?;
    if was_killed(output.exit_status) {
        bail!("{name} was killed ({})", output.exit_status);
    }
    Ok(output)
}

fn finish(mut job: Job, timeout: Duration) -> io::Result<Capture> {
    let started = Instant::now();
    let (mut stdout, mut stderr) = (Printed::default(), Printed::default());
    job.communicate()?.limit_time(timeout).read_to(&mut stdout, &mut stderr)?;
    let exit_status =
        job.wait_timeout(timeout.saturating_sub(started.elapsed()))?.ok_or(ErrorKind::TimedOut)?;
    Ok(Capture { stdout: stdout.take(), stderr: stderr.take(), exit_status })
}

/// How many bytes the running programs have printed. They share the limit, since one runs on each core.
static PRINTED: AtomicUsize = AtomicUsize::new(0);

/// What a running program has printed to one stream. It counts towards [`PRINTED`].
#[derive(Default)]
struct Printed(Vec<u8>);

impl Printed {
    fn take(&mut self) -> Vec<u8> {
        PRINTED.fetch_sub(self.0.len(), Ordering::Relaxed);
        std::mem::take(&mut self.0)
    }
}

impl Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.extend_from_slice(bytes);
        let total = PRINTED.fetch_add(bytes.len(), Ordering::Relaxed) + bytes.len();
        if total > INPUT_LIMIT { Err(ErrorKind::FileTooLarge.into()) } else { Ok(bytes.len()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Printed {
    fn drop(&mut self) {
        self.take();
    }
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
