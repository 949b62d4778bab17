//! What must not outlive this process: its temporary folders, and the programs that it started.
//!
//! Both go when their owner is dropped. A signal such as SIGTERM drops nothing, so a thread waits for one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
#[cfg(unix)]
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use subprocess::{Exec, Job, Process};

struct Leftovers {
    is_watched: bool,
    folders: BTreeSet<PathBuf>,
    /// By their process id.
    programs: BTreeMap<u32, Process>,
}

/// After a signal this stays locked, so no other thread makes anything new.
static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { is_watched: false, folders: BTreeSet::new(), programs: BTreeMap::new() });

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watched_leftovers() -> io::Result<MutexGuard<'static, Leftovers>> {
    let mut leftovers = leftovers();
    if !std::mem::replace(&mut leftovers.is_watched, true) {
        #[cfg(unix)]
        watch_for_signals()?;
    }
    Ok(leftovers)
}

#[cfg(unix)]
fn watch_for_signals() -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let fatal = [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = signal_hook::iterator::Signals::new(fatal)?;
    let watch = move || {
        let Some(signal) = signals.forever().next() else { return };
        let leftovers = leftovers();
        leftovers.programs.values().for_each(end);
        for folder in &leftovers.folders {
            // A program that is being ended may write one more file, so a second try can be needed.
            let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

/// Whether whoever started us has made us ignore `signal`, as `nohup` does. Only Linux tells that to safe code.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let bits =
        status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    bits.is_some_and(|bits| (bits >> (signal - 1)) & 1 == 1)
}

/// Ends `program` and what it has started. Each step fails only if nothing is left to end.
fn end(program: &Process) {
    #[cfg(unix)]
    if let Some(id) = i32::try_from(program.pid()).ok().and_then(Pid::from_raw) {
        // A program that may prompt leads no group. The group of any other may outlive its leader.
        if program.exit_status().is_none() {
            end_with_descendants(id);
        }
        let _ = kill_process_group(id, Signal::KILL);
    }
    let _ = program.kill();
}

/// Only Linux lists the children of a process.
#[cfg(unix)]
fn end_with_descendants(id: Pid) {
    // A stopped process starts no further children, and keeps those that it has.
    let _ = kill_process(id, Signal::STOP);
    for thread in fs::read_dir(format!("/proc/{}/task", id.as_raw_nonzero())).into_iter().flatten().flatten()
    {
        let children = fs::read_to_string(thread.path().join("children")).unwrap_or_default();
        children
            .split(' ')
            .filter_map(|child| Pid::from_raw(child.parse().ok()?))
            .for_each(end_with_descendants);
    }
    let _ = kill_process(id, Signal::KILL);
}

/// Lets `work` finish before a signal ends the process.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = leftovers();
    work()
}

/// A temporary folder that only its owner can read.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Result<Self> {
        let make = || -> io::Result<Self> {
            let mut leftovers = watched_leftovers()?;
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = fs::canonicalize(builder.prefix("tenantgate-").tempdir()?.keep())?;
            leftovers.folders.insert(folder.clone());
            Ok(Self(folder))
        };
        make().context("cannot make a temporary folder")
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.path(name);
        let write = || {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(&path, content)
        };
        uninterrupted(write).context("cannot write a temporary file")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut leftovers = leftovers();
        // Nothing more can be done about a folder that will not go.
        let _ = fs::remove_dir_all(&self.0);
        leftovers.folders.remove(&self.0);
    }
}

/// A program that is ended when this is dropped.
pub struct Running(u32);

impl Running {
    pub fn start(program: Exec) -> io::Result<(Self, Job)> {
        let mut leftovers = watched_leftovers()?;
        let job = program.start()?;
        leftovers.programs.extend(job.processes.iter().map(|process| (process.pid(), process.clone())));
        Ok((Self(job.pid()), job))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        leftovers().programs.remove(&self.0).inspect(end);
    }
}
