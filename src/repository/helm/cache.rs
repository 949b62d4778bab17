//! The folder of `--chart-cache`, which keeps exact versions of downloaded charts.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::chart::Chart;
use super::download::RemoteChart;
use crate::pipeline::Fingerprint;
use crate::system::cleanup::uninterrupted;
use crate::system::files::write_atomically;

#[derive(Clone, Default)]
pub struct Cache(pub Option<PathBuf>);

impl Cache {
    /// A damaged file counts as missing, so that the next download replaces it.
    pub fn get(&self, remote: &RemoteChart) -> Option<Chart> {
        Chart::unpacked(&fs::read(self.file(remote)?).ok()?).ok()
    }

    pub fn keep(&self, remote: &RemoteChart, archive: &[u8]) -> Result<()> {
        let Some((folder, file)) = self.0.as_ref().zip(self.file(remote)) else { return Ok(()) };
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        // A link in its place must not be followed.
        fs::remove_file(&file).ok();
        uninterrupted(|| write_atomically(&file, archive))
    }

    /// The name has a hash of the address, so that no repository can stand in for another's chart.
    fn file(&self, remote: &RemoteChart) -> Option<PathBuf> {
        let folder = self.0.as_ref().filter(|_| remote.is_exact())?;
        let hash = Fingerprint::of([&remote.repository, &remote.name, &remote.version]);
        let label = format!("{:.80}-{:.80}", remote.name, remote.version)
            .replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
        Some(folder.join(format!("{}-{:.24}.tgz", label.trim_start_matches('.'), hash.hex())))
    }
}
