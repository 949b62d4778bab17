//! Installing the Helm 4 plugin, and its entry point.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::args::Command;
use super::console::{Console, Status};
use super::report_file::with_fresh_report;
use crate::report::formats::Terminal;
use crate::report::mask::Mask;
use crate::system::files::write_atomically;
use crate::system::program::{self, Stdin};
use crate::targets::helm_plugin::{self, EMPTY_OUTPUT, ENTRY_ARGUMENT, NAME};

const MANIFEST: &str = "plugin.yaml";

/// Renders, and answers any failure with a document that makes Helm fail and show it.
pub fn serve(arguments: Vec<OsString>) -> Status {
    let (mut out, mut err) = (Vec::new(), Vec::new());
    let mut console = Console {
        out: &mut out,
        err: &mut err,
        out_terminal: Terminal::NONE,
        err_terminal: Terminal::NONE,
        mask: Mask::default(),
        is_verbose: false,
    };
    let result = match super::parse(&arguments) {
        Ok(command) => with_fresh_report(command, |command| match command {
            Command::Render { inputs, options } if options.output_dir.is_none() => {
                super::render::render(&inputs, &options, &mut console)
            }
            _ => Err(anyhow!("as a post-renderer it only renders, to stdout")),
        }),
        Err(usage) => Err(anyhow!(
            "{}",
            usage.to_string().trim_start_matches("error: ").lines().next().unwrap_or_default()
        )),
    };
    if console.conclude(result) != Status::Fine {
        out = helm_plugin::refusal(&String::from_utf8_lossy(&err)).into_bytes();
        // Helm may still be writing, and would report the closed pipe instead.
        let _ = io::copy(&mut io::Read::take(io::stdin(), crate::yaml::INPUT_LIMIT as u64), &mut io::sink());
    } else if out.trim_ascii().is_empty() {
        out = EMPTY_OUTPUT.into();
    }
    let _ = io::stderr().write_all(&err);
    let mut stdout = io::stdout().lock();
    if stdout.write_all(&out).and_then(|()| stdout.flush()).is_ok() { Status::Fine } else { Status::Failed }
}

pub fn install(console: &mut Console) -> Result<Status> {
    let folder = plugin_folder()?;
    let executable =
        std::env::current_exe().and_then(fs::canonicalize).context("cannot find this program's own path")?;
    let link = folder.join(program_name());
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    if !fs::canonicalize(&link).is_ok_and(|target| target == executable) {
        remove_if_there(&link)?;
        #[cfg(unix)]
        let linked = std::os::unix::fs::symlink(&executable, &link);
        #[cfg(not(unix))]
        let linked = fs::copy(&executable, &link).map(drop);
        linked.with_context(|| format!("cannot write {}", link.display()))?;
    }
    write_atomically(&folder.join(MANIFEST), helm_plugin::manifest(&program_name()).as_bytes())?;
    console.note(&format!("installed into {}; Helm 4 now takes --post-renderer {NAME}", folder.display()));
    Ok(Status::Fine)
}

pub fn uninstall(console: &mut Console) -> Result<Status> {
    let folder = plugin_folder()?;
    if !folder.join(MANIFEST).exists() {
        console.note(&format!("nothing is installed in {}", folder.display()));
        return Ok(Status::Fine);
    }
    remove_if_there(&folder.join(program_name()))?;
    remove_if_there(&folder.join(MANIFEST))?;
    // It stays if someone put other files there.
    let _ = fs::remove_dir(&folder);
    console.note(&format!("removed from {}", folder.display()));
    Ok(Status::Fine)
}

fn program_name() -> String {
    format!("{NAME}{}", std::env::consts::EXE_SUFFIX)
}

fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(error).with_context(|| format!("cannot remove {}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Our folder among Helm's plugins. It is an error if it holds another plugin.
fn plugin_folder() -> Result<PathBuf> {
    let ask_helm = || {
        let mut helm = std::process::Command::new("helm");
        let answer =
            program::run(helm.args(["env", "HELM_PLUGINS"]), Stdin::Given(&[]), Duration::from_mins(1));
        Some(OsString::from(String::from_utf8_lossy(&answer.ok()?.ok()?).trim()))
    };
    let list = std::env::var_os("HELM_PLUGINS")
        .filter(|list| !list.is_empty())
        .or_else(ask_helm)
        .unwrap_or_default();
    let first = std::env::split_paths(&list).find(|path| !path.as_os_str().is_empty());
    let folder = first
        .context("cannot tell where Helm keeps plugins; put helm on the PATH, or set HELM_PLUGINS")?
        .join(NAME);
    if fs::read_to_string(folder.join(MANIFEST)).is_ok_and(|manifest| !manifest.contains(ENTRY_ARGUMENT)) {
        bail!("{} holds a plugin that tenantgate did not install; remove it yourself", folder.display());
    }
    Ok(folder)
}
