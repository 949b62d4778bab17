//! What must not outlive this process: its temporary folders, and the programs that it started.
//!
//! Both go when their owner is dropped. A signal such as SIGTERM drops nothing, so a thread waits for one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result};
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
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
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

/// Ends `program`, and the process group that it leads, if it leads one. Both fail only if nothing is left to end.
fn end(program: &Process) {
    #[cfg(unix)]
    let _ = subprocess::unix::ProcessExt::send_signal_group(program, signal_hook::consts::SIGKILL);
    let _ = program.kill();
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
