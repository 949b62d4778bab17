//! Writing files so that a reader sees the old content or the new, never a part.

use std::fs;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

pub const TEMPORARY_PREFIX: &str = ".tenantgate-";

/// Keeps other runs from changing the folder's files until the result is dropped. The folder is
/// locked because a file is replaced, not changed. None where the system cannot lock one.
pub fn lock_folder(folder: &Path) -> Option<fs::File> {
    fs::File::open(folder).ok().filter(|handle| handle.lock().is_ok())
}

pub fn write_atomically(path: &Path, content: &[u8]) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let existing = fs::metadata(path).ok();
        // A pipe or a device, such as /dev/stderr, must be written to and not replaced.
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            return fs::write(path, content);
        }
        let target = if existing.is_some() { fs::canonicalize(path)? } else { path.to_owned() };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file =
            builder.prefix(TEMPORARY_PREFIX).tempfile_in(target.parent().unwrap_or(Path::new(".")))?;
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
