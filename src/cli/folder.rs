//! The folder of `--output-dir`.

use std::fs;
use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::console::Console;
use crate::pipeline::Source;
use crate::system::files::{is_partial, lock_folder, write_atomically};
use crate::targets::folder::{HEADER, Layout, REGISTERED};
use crate::targets::render::Outcome;

/// The files that earlier runs wrote, which tell what each Gateway serves now.
pub fn earlier_output(folder: &Path) -> Result<Vec<Source>> {
    let read = |path: PathBuf| {
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Source::new(path.display().to_string(), bytes)?)
    };
    entries(folder).unwrap_or_default().into_iter().filter(|path| is_ours(path)).map(read).collect()
}

pub fn fill(folder: &Path, outcome: &Outcome, console: &mut Console) -> Result<()> {
    let layout = Layout::new(outcome);
    // Such input is a slip or a failed command, and would remove every tenant's file.
    let needs_input = |path: &PathBuf| {
        let is_gone =
            path.file_stem().and_then(|name| name.to_str()).is_some_and(|name| layout.is_gone(name));
        is_gone && is_ours(path) && !has_line(path, 1, REGISTERED)
    };
    if let Some(lack) = layout.lack(|| entries(folder).unwrap_or_default().iter().any(needs_input)) {
        bail!("the input {lack}, so {} is left as it is", folder.display());
    }
    let path_of = |namespace: &str| folder.join(format!("{namespace}.yaml"));
    for path in layout.written.iter().map(|namespace| path_of(namespace)) {
        if path.symlink_metadata().is_ok() && !is_ours(&path) {
            bail!("{} was not written by tenantgate and would be replaced; move it away", path.display());
        }
    }
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let _lock = lock_folder(folder);
    for namespace in &layout.written {
        let (path, content) = (path_of(namespace), layout.content(namespace)?);
        if !fs::read(&path).is_ok_and(|old| old == content.as_bytes()) {
            write_atomically(&path, content.as_bytes())?;
        }
    }
    for path in entries(folder).with_context(|| format!("cannot read {}", folder.display()))? {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let is_gone =
            name.strip_suffix(".yaml").is_some_and(|namespace| layout.is_gone(namespace)) && is_ours(&path);
        if is_gone || is_partial(name) && path.is_file() {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            let why =
                if is_gone { "its tenant has no Gateway any more" } else { "an interrupted run left it" };
            console.note(&format!("removed {}: {why}", path.display()));
        }
    }
    Ok(())
}

fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn is_ours(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml")
        && path.is_file()
        && has_line(path, 0, HEADER)
}

/// Git may have changed the line's ending.
fn has_line(path: &Path, index: usize, expected: &str) -> bool {
    let line = || io::BufReader::new(fs::File::open(path).ok()?).lines().nth(index)?.ok();
    line().is_some_and(|line| line == expected.trim_end())
}
