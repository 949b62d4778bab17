//! The "before" of `plan --base`: another folder, or a revision copied out of git.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};

use super::tree::{Tree, normal};
use crate::system::cleanup::Scratch;
use crate::system::program::{self, Stdin};
use crate::text::quote;

/// The modes by which git marks two kinds of entry.
const SUBMODULE: &str = "160000";
const SYMBOLIC_LINK: &str = "120000";

pub struct Base {
    pub tree: Tree,
    /// Holds the files of a revision, which last as long as it does.
    copy: Option<Scratch>,
}

impl Base {
    pub fn is_folder(&self) -> bool {
        self.copy.is_none()
    }
}

/// `inputs` are the paths of the command line.
pub fn base(name: &OsStr, inputs: &[PathBuf], timeout: Duration) -> Result<Base> {
    let (here, shown) = (Git { folder: ".".into(), timeout }, quote(&name.to_string_lossy()));
    if Path::new(name).is_dir() {
        if matches!(here.commit(name), Ok(Some(_))) {
            let name = name.display();
            bail!(
                "--base {shown} is both a folder and a git revision; write ./{name} for the folder, or \
                 {name}~0 for the revision"
            );
        }
        return Ok(Base { tree: in_folder(&fs::canonicalize(name)?, inputs)?, copy: None });
    }
    let top = here
        .answer(&here.command(["rev-parse", "--show-toplevel"]))?
        .map_err(|why| anyhow!("--base {shown} is no folder, and git cannot read this one: {why}"))?;
    let commit = here.commit(name)?.with_context(|| {
        format!("--base {shown} is neither a folder nor a git revision; a shallow clone must fetch it first")
    })?;
    let scratch = Scratch::new()?;
    let (top, copy) = (fs::canonicalize(top)?, scratch.path("tree"));
    let tree = Tree { moved: Some((top.clone(), copy.clone())) };
    Git { folder: top, timeout }
        .copy_out(&commit, &copy, &scratch.path("index"), &tree)
        .with_context(|| format!("cannot read {shown} from git"))?;
    Ok(Base { tree, copy: Some(scratch) })
}

/// The URLs of the remotes of the working tree at `top`. There are none without git.
pub fn remotes(top: &Path, timeout: Duration) -> Vec<String> {
    let git = Git { folder: top.into(), timeout };
    let listed = top
        .join(".git")
        .exists()
        .then(|| git.answer(&git.command(["config", "--get-regexp", r"^remote\..*\.url$"])));
    let listed = listed.and_then(|answer| answer.ok()?.ok()).unwrap_or_default();
    listed.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
}

/// `folder` is the earlier version of the working directory. If it lacks the inputs there, it may be the earlier
/// version of the repository around an absolute one.
fn in_folder(folder: &Path, inputs: &[PathBuf]) -> Result<Tree> {
    let in_place_of = |present: PathBuf| Tree { moved: Some((present, folder.into())) };
    let has_an_input =
        |tree: &Tree| inputs.iter().any(|input| tree.leads_elsewhere(input) && tree.locate(input).exists());
    let of_working_directory = in_place_of(std::env::current_dir()?);
    if has_an_input(&of_working_directory) {
        return Ok(of_working_directory);
    }
    let absolute =
        inputs.iter().filter(|input| input.is_absolute()).filter_map(|input| fs::canonicalize(input).ok());
    let tops = absolute.filter_map(|input| Some(input.ancestors().find(|above| is_top(above))?.to_owned()));
    Ok(tops.map(in_place_of).find(has_an_input).unwrap_or(of_working_directory))
}

/// Whether `folder` is the top of a git working tree, or of a repository in Flux's usual layout.
fn is_top(folder: &Path) -> bool {
    folder.join(".git").exists() || folder.join("clusters").is_dir()
}

/// A repository, or one of its submodules.
struct Git {
    folder: PathBuf,
    timeout: Duration,
}

impl Git {
    fn commit(&self, revision: &OsStr) -> Result<Option<String>> {
        let mut revision = revision.to_owned();
        revision.push("^{commit}");
        let mut verify = self.command(["rev-parse", "--verify", "--quiet", "--end-of-options"]);
        Ok(self.answer(verify.arg(revision))?.ok())
    }

    /// Writes the files of `commit` into `copy`. An `index` of its own leaves the repository as it is.
    fn copy_out(&self, commit: &str, copy: &Path, index: &Path, tree: &Tree) -> Result<()> {
        // The marker shows where the repository ends.
        fs::create_dir_all(copy.join(".git"))?;
        let mut prefix = OsString::from("--prefix=");
        prefix.push(copy.join(""));
        let run = |command: &mut Command| {
            self.answer(command.env("GIT_INDEX_FILE", index))?.map_err(anyhow::Error::msg)
        };
        run(&mut self.command(["read-tree", commit]))?;
        run(self.command(["checkout-index", "--all"]).arg(prefix))?;
        for entry in run(&mut self.command(["ls-files", "--stage", "-z"]))?.split('\0') {
            let Some((details, path)) = entry.split_once('\t') else { continue };
            match Vec::from_iter(details.split(' '))[..] {
                [SUBMODULE, commit, _] => self.copy_submodule(path, commit, &copy.join(path), index, tree)?,
                [SYMBOLIC_LINK, ..] => repoint(&self.folder.join(path), &copy.join(path), tree)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn copy_submodule(&self, path: &str, commit: &str, copy: &Path, index: &Path, tree: &Tree) -> Result<()> {
        let submodule = Self { folder: self.folder.join(path), timeout: self.timeout };
        if submodule.folder.join(".git").exists() {
            if submodule.commit(commit.as_ref())?.is_some() {
                return submodule.copy_out(commit, copy, index, tree);
            }
        } else if self.answer(&self.command(["rev-parse", &format!(":0:{path}")]))? == Ok(commit.into()) {
            // It is not checked out and has not moved, so it is empty on both sides.
            return Ok(());
        }
        bail!(
            "there the submodule {} is at commit {commit:.12}, which this clone does not have; fetch it with \
             `git submodule update --init`, or give --base a folder that holds that revision",
            quote(path)
        )
    }

    fn command<const N: usize>(&self, arguments: [&str; N]) -> Command {
        let mut git = Command::new("git");
        let settings = [
            "core.splitIndex=false",
            "core.fsmonitor=false",
            "core.sparseCheckout=false",
            "core.hooksPath=/dev/null",
            "submodule.recurse=false",
        ];
        git.args(settings.into_iter().flat_map(|setting| ["-c", setting])).args(arguments);
        // A hook is given the outer repository in these, which would hide a submodule.
        if self.folder.join(".git").is_file() {
            git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
        }
        git.current_dir(&self.folder);
        git
    }

    fn answer(&self, command: &Command) -> Result<Result<String, String>> {
        let answer = program::run(command, Stdin::Given(&[]), self.timeout)?;
        Ok(answer.map(|bytes| String::from_utf8_lossy(&bytes).trim_end_matches(['\n', '\r']).into()))
    }
}

/// Makes the `copy` of a symbolic link lead where `original` would have: within the repository to the
/// copied file, and elsewhere to the same file as before.
fn repoint(original: &Path, copy: &Path, tree: &Tree) -> Result<()> {
    // Where the system has no symbolic links, git has written a plain file.
    let Ok(written) = fs::read_link(copy) else { return Ok(()) };
    let target = tree.locate(&normal(&original.with_file_name("").join(&written)));
    if target != normal(&copy.with_file_name("").join(&written)) {
        fs::remove_file(copy)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, copy)?;
    }
    Ok(())
}
