//! What must not outlive this process: its temporary folders, and the programs that it started.
//!
//! Both go when their owner is dropped. A signal such as SIGTERM drops nothing, so a thread waits for one.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};

struct Leftovers {
    is_watched: bool,
    folders: BTreeSet<PathBuf>,
    /// Each leads a process group, which holds whatever it has started in turn.
    programs: BTreeSet<u32>,
}

/// After a signal this stays locked, so no other thread makes anything new.
static LEFTOVERS: Mutex<Leftovers> =
    Mutex::new(Leftovers { is_watched: false, folders: BTreeSet::new(), programs: BTreeSet::new() });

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
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    let watch = move || {
        let Some(signal) = signals.forever().next() else { return };
        let leftovers = leftovers();
        leftovers.programs.iter().copied().for_each(end_group);
        for folder in &leftovers.folders {
            // A program that is being ended may write one more file, so a second try can be needed.
            let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_dir_all(folder));
        }
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    };
    std::thread::Builder::new().spawn(watch).map(drop)
}

#[cfg(unix)]
fn end_group(leader: u32) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(leader) = i32::try_from(leader).ok().and_then(Pid::from_raw) {
        // It fails only if the group has ended already.
        let _ = kill_process_group(leader, Signal::KILL);
    }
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

/// A program that is ended, together with its own children, when this is dropped.
pub struct Running {
    pub child: Child,
    leads_group: bool,
}

impl Running {
    /// Starts a program that asks the user nothing.
    pub fn in_background(command: &mut Command) -> io::Result<Self> {
        let mut leftovers = watched_leftovers()?;
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        let child = command.spawn()?;
        leftovers.programs.insert(child.id());
        Ok(Self { child, leads_group: true })
    }

    /// Starts a program that may prompt. It stays in our process group, where it can read the terminal.
    pub fn in_foreground(command: &mut Command) -> io::Result<Self> {
        Ok(Self { child: command.spawn()?, leads_group: false })
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        leftovers().programs.remove(&self.child.id());
        if matches!(self.child.try_wait(), Ok(Some(_))) {
            return;
        }
        if self.leads_group {
            #[cfg(unix)]
            end_group(self.child.id());
        }
        // Both fail only if it has ended already.
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
