//! Writing files so that a reader sees the old content or the new, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use same_file::Handle;

const TEMPORARY_PREFIX: &str = ".tenantgate-";
const TEMPORARY_SUFFIX: &str = ".partial";

/// Whether a file of this name is what an interrupted [`write_atomically`] leaves.
pub fn is_partial(name: &str) -> bool {
    name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX)
}

/// Whether both paths lead to one file or folder, through any kind of link.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    handle(one).is_some_and(|one| Some(one) == handle(other))
}

/// Whether our stdout or stderr is redirected to this file.
pub fn is_own_output(path: &Path) -> bool {
    own_output(path).is_some()
}

fn own_output(path: &Path) -> Option<Box<dyn Write>> {
    let file = Some(handle(path)?);
    if file == Handle::stdout().ok() {
        Some(Box::new(io::stdout()))
    } else if file == Handle::stderr().ok() {
        Some(Box::new(io::stderr()))
    } else {
        None
    }
}

/// None for a pipe or a device, since opening one may block.
fn handle(path: &Path) -> Option<Handle> {
    if path.is_file() || path.is_dir() { Handle::from_path(path).ok() } else { None }
}

/// Keeps other runs from changing the folder's files until the result is dropped. The folder is
/// locked because a file is replaced, not changed. None where the system cannot lock one.
pub fn lock_folder(folder: &Path) -> Option<fs::File> {
    fs::File::open(folder).ok().filter(|handle| handle.lock().is_ok())
}

pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> io::Result<()> {
        // /dev/stderr may lead to a log, which must not be replaced.
        if let Some(mut stream) = own_output(path) {
            return stream.write_all(content);
        }
        let existing = fs::metadata(path).ok();
        // A pipe or a device must be written to and not replaced.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fs::write(path, content);
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder
            .prefix(TEMPORARY_PREFIX)
            .suffix(TEMPORARY_SUFFIX)
            .tempfile_in(target.parent().unwrap_or(Path::new(".")))?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        file.write_all(content)?;
        file.as_file().sync_data()?;
        file.persist(target)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
