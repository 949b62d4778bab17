//! What kustomize and helm have printed, kept in the folder of `--chart-cache`.
//!
//! An entry is named after a hash of everything that its program was given, and of the program's version. So a
//! change never finds an old entry, and none has to be invalidated.

use std::fs::{self, File};
use std::hash::Hash;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};

use crate::pipeline::Fingerprint;
use crate::system::program::{self, Stdin};

/// An entry that no run has used for this long is deleted.
const UNUSED_FOR: Duration = Duration::from_hours(30 * 24);

#[derive(Clone, Copy)]
pub enum Program {
    Kustomize,
    Helm,
}

pub struct Memory {
    folder: Option<PathBuf>,
    /// For each run of a program.
    pub timeout: Duration,
    /// What each program says of itself. None if it fails to.
    versions: [OnceLock<Option<Vec<u8>>>; 2],
    is_tidied: OnceLock<()>,
}

/// The place of one output, if it may be kept.
pub struct Slot<'a>(Option<(&'a Memory, PathBuf)>);

impl Memory {
    pub fn new(cache: Option<&Path>, timeout: Duration) -> Self {
        Self {
            folder: cache.map(|cache| cache.join("built")),
            timeout,
            versions: Default::default(),
            is_tidied: OnceLock::new(),
        }
    }

    /// `given` is all that decides what these programs print. It is none if their output must not be kept.
    pub fn slot(&self, programs: &[Program], given: Option<&impl Hash>) -> Slot<'_> {
        let file = || {
            let (folder, given) = self.folder.as_ref().zip(given)?;
            let versions: Vec<_> =
                programs.iter().map(|&program| self.version(program)).collect::<Option<_>>()?;
            Some((self, folder.join(Fingerprint::of_value(&(versions, given)).hex())))
        };
        Slot(file())
    }

    fn version(&self, program: Program) -> Option<&Vec<u8>> {
        let name = match program {
            Program::Kustomize => "kustomize",
            Program::Helm => "helm",
        };
        let ask =
            || program::run(Command::new(name).arg("version"), Stdin::Given(&[]), self.timeout).ok()?.ok();
        self.versions[program as usize].get_or_init(ask).as_ref()
    }

    /// A failure here loses nothing.
    fn tidy(&self) {
        let is_unused = |entry: &fs::DirEntry| {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).map(|time| time.elapsed());
            entry.file_name().len() == 64 && matches!(age, Ok(Ok(age)) if age > UNUSED_FOR)
        };
        for entry in self.folder.iter().flat_map(fs::read_dir).flatten().flatten().filter(is_unused) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

impl Slot<'_> {
    /// An entry starts with the checksum of the rest. A damaged one counts as missing.
    pub fn get(&self) -> Option<String> {
        let (_, file) = self.0.as_ref()?;
        let entry = fs::read_to_string(file).ok()?;
        let (checksum, output) = entry.split_once('\n')?;
        File::open(file).and_then(|file| file.set_modified(SystemTime::now())).ok();
        (checksum == Fingerprint::of([output]).hex()).then(|| output.into())
    }

    pub fn keep(&self, output: &str) -> Result<()> {
        let Some((memory, file)) = &self.0 else { return Ok(()) };
        let folder = file.with_file_name("");
        fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        memory.is_tidied.get_or_init(|| memory.tidy());
        let entry = format!("{}\n{output}", Fingerprint::of([output]).hex());
        // A link in its place must not be followed. Another run may have written it just now.
        fs::remove_file(file).ok();
        match File::create_new(file).and_then(|mut file| file.write_all(entry.as_bytes())) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            result => result.with_context(|| format!("cannot write {}", file.display())),
        }
    }
}
