//! Unpacking a `.tgz` in memory.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, PathBuf};
use std::sync::Arc;

use flate2::read::GzDecoder;

use crate::repository::tree::normal;
use crate::yaml::INPUT_LIMIT;

/// The archive's plain files. Links, and names that lead out of it, are left out.
pub fn unpack(archive: &[u8]) -> io::Result<BTreeMap<PathBuf, Arc<[u8]>>> {
    let mut unzipped = GzDecoder::new(archive).take(INPUT_LIMIT as u64);
    let mut files = BTreeMap::new();
    for entry in tar::Archive::new(&mut unzipped).entries()? {
        let (mut entry, mut content) = (entry?, Vec::new());
        let path = normal(&entry.path()?);
        if entry.header().entry_type().is_file()
            && path.components().all(|part| matches!(part, Component::Normal(_)))
        {
            entry.read_to_end(&mut content)?;
            files.insert(path, content.into());
        }
    }
    // The checksum is at the very end, and shows an archive that was cut short.
    io::copy(&mut unzipped, &mut io::sink())?;
    if unzipped.limit() == 0 {
        return Err(io::Error::other("it unpacks to more than 256 MiB"));
    }
    Ok(files)
}
