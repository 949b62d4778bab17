//! Running `kustomize build` on a private copy, and finding where each object is written.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::kubernetes::variables::is_encrypted;
use crate::pipeline::Source;
use crate::repository::hosts::{Hosts, stopped_request, without_credentials};
use crate::repository::manifest::{Manifest, Position, stated};
use crate::repository::memory::{Memory, Program};
use crate::repository::obstacle::{Failure, Obstacle};
use crate::repository::sources::Entry;
use crate::repository::tree::normal;
use crate::system::cleanup::Scratch;
use crate::system::program::{self, Stdin};
use crate::yaml::{Head, Node, split};

/// kustomize names the file of each object in this annotation, if it is asked to.
const ORIGIN: &str = "config.kubernetes.io/origin";

#[derive(Hash)]
pub struct StagedFile {
    /// As messages name it. None for one that the repository does not hold.
    name: Option<Arc<str>>,
    pub content: Arc<[u8]>,
    pub is_rewritten: bool,
}

impl StagedFile {
    pub fn copied(entry: &Entry, content: Arc<[u8]>) -> Self {
        Self { name: Some(entry.found.name.display().to_string().into()), content, is_rewritten: false }
    }

    pub fn of_a_chart(content: Arc<[u8]>) -> Self {
        Self { name: None, content, is_rewritten: false }
    }

    fn is_of_a_chart(&self) -> bool {
        self.name.is_none() && !self.is_rewritten
    }

    pub fn rewritten(entry: Option<&Entry>, text: &str) -> Self {
        let name = entry.map(|entry| entry.found.name.display().to_string().into());
        Self { name, content: text.as_bytes().into(), is_rewritten: true }
    }
}

/// Everything that one `kustomize build` depends on.
#[derive(Default, Hash)]
pub struct Build {
    pub(super) files: BTreeMap<PathBuf, StagedFile>,
    pub(super) folder: PathBuf,
    /// The user has asked for the origin annotation too.
    pub(super) keeps_origins: bool,
    pub(super) renders_charts: bool,
    pub(super) downloads: bool,
    /// A patch or an object holds a value that came from a Secret.
    pub(super) has_secret: bool,
}

impl Build {
    pub fn run(&self, hosts: &Hosts, memory: &Memory) -> Result<Vec<Manifest>, Failure> {
        // Plugins stay off, which is the default.
        let mut arguments = vec!["build", "--load-restrictor=LoadRestrictionsNone"];
        arguments.extend(self.renders_charts.then_some("--enable-helm"));
        let programs = &[Program::Kustomize, Program::Helm][..=usize::from(self.renders_charts)];
        let slot =
            memory.slot(programs, Some(&(self, &arguments)).filter(|_| !self.downloads && !self.has_secret));
        if let Some(output) = slot.get() {
            return Ok(self.traced(&output)?);
        }
        let scratch = Scratch::new()?;
        let top = scratch.path("source");
        self.files.iter().try_for_each(|(path, file)| scratch.write(top.join(path), &file.content))?;
        let mut kustomize = hosts.isolated("kustomize", &scratch);
        kustomize.args(&arguments).arg(top.join(&self.folder)).env("GIT_TERMINAL_PROMPT", "0");
        kustomize.env("GIT_ALLOW_PROTOCOL", if hosts.allow_all() { "https:http:ssh" } else { "" });
        let output = program::run(&kustomize, Stdin::Given(&[]), memory.timeout)?
            .map_err(|complaint| self.failure(&complaint.replace(&format!("{}/", top.display()), "")))?;
        let output = String::from_utf8_lossy(&output);
        let objects = self.traced(&output)?;
        if !objects.iter().any(Manifest::is_readable_secret)
            && !self.own_texts().any(|text| has_readable_secret(&text))
        {
            slot.keep(&output)?;
        }
        Ok(objects)
    }

    fn own_texts(&self) -> impl Iterator<Item = Cow<'_, str>> {
        self.files
            .values()
            .filter(|file| !file.is_of_a_chart())
            .map(|file| String::from_utf8_lossy(&file.content))
    }

    fn failure(&self, complaint: &str) -> Obstacle {
        if let Some(obstacle) = stopped_request(complaint, "a remote resource") {
            obstacle
        } else if self.own_texts().any(|text| may_hold_secret(&text)) {
            Obstacle::fails(
                "kustomize fails on it, and its message is not shown since the files hold a Secret",
            )
            .help("run `kustomize build` on its folder to see the message")
        } else {
            // The message tells of each folder on the way, and ends with the cause.
            let cause = complaint.rsplit("accumulation err=").next().unwrap_or(complaint);
            Obstacle::fails(format!(
                "kustomize fails on it: {}",
                without_credentials(cause.trim_start_matches("Error: "))
            ))
        }
    }

    fn traced(&self, output: &str) -> Result<Vec<Manifest>, Obstacle> {
        let mut written: HashMap<PathBuf, Vec<(Node, Position)>> = HashMap::new();
        let mut trace = |manifest: Manifest| {
            let Some(origin) = manifest.node.path("metadata.annotations").get(ORIGIN).as_str() else {
                return Ok(manifest);
            };
            let origin: HashMap<String, Json> = serde_yaml::from_str(origin).unwrap_or_default();
            let path = origin.get("path").or(origin.get("configuredIn")).and_then(Json::as_str);
            let path =
                path.filter(|_| !origin.contains_key("repo")).map(|path| normal(&self.folder.join(path)));
            let position = path.and_then(|path| {
                let file = self.files.get(&path)?;
                let first_line = Position::first_line(file.name.clone()?);
                let objects = written.entry(path).or_insert_with(|| objects_in(file));
                Some(position_among(objects, &manifest).unwrap_or(first_line))
            });
            let manifest = Manifest { position, ..manifest };
            if self.keeps_origins { Ok(manifest) } else { manifest.with_text(&without_origin(&manifest)) }
        };
        Ok(Manifest::all_in(output)?.into_iter().map(&mut trace).collect::<Result<_, _>>()?)
    }
}

/// Errs on the side of yes. An encrypted Secret has nothing to give away.
fn may_hold_secret(text: &str) -> bool {
    split(text).map(|range| &text[range]).any(|document| {
        let has = |word: &str| {
            document.split(|c: char| !c.is_alphanumeric()).any(|one| one.eq_ignore_ascii_case(word))
        };
        has("secretGenerator")
            || has("Secret") && (has("data") || has("stringData")) && !is_encrypted(document)
    })
}

/// kustomize can copy a value out of a Secret that it does not print.
fn has_readable_secret(text: &str) -> bool {
    let has_one = || Manifest::all_in(text).map_or(true, |all| all.iter().any(Manifest::is_readable_secret));
    text.to_ascii_lowercase().contains("secretgenerator") || text.contains("Secret") && has_one()
}

fn objects_in(file: &StagedFile) -> Vec<(Node, Position)> {
    let source = Source::new(file.name.as_deref().unwrap_or_default(), &*file.content);
    let Some(source) = source.ok().filter(|_| !file.is_rewritten) else { return Vec::new() };
    Position::of_all_in(source.as_file(0))
}

/// kustomize may have changed the namespace, and added a prefix or a suffix to the name.
fn position_among(written: &[(Node, Position)], built: &Manifest) -> Option<Position> {
    let likeness = |(object, _): &&(Node, Position)| {
        let name = stated(object, "metadata.name").filter(|name| built.name().contains(name));
        (
            name.map(str::len),
            stated(object, "metadata.namespace") == stated(&built.node, "metadata.namespace"),
        )
    };
    let of_kind = written.iter().rev().filter(|(object, _)| Head::of(object).kind == built.head().kind);
    of_kind.max_by_key(likeness).map(|(_, position)| position.clone())
}

/// Cuts the annotation out of kustomize's text. Writing the object afresh could change which values are
/// quoted, and so what they become when variables are replaced.
fn without_origin(manifest: &Manifest) -> String {
    let is_alone = manifest.node.path("metadata.annotations").entries().len() == 1;
    let (indent, key) = if is_alone { (2, "annotations") } else { (4, ORIGIN) };
    let depth = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let (mut is_in_metadata, mut is_cut, mut text) = (false, false, String::new());
    for line in manifest.text.split_inclusive('\n') {
        if depth(line) == 0 && line != "\n" {
            is_in_metadata = line == "metadata:\n";
        }
        let is_the_key = || line.trim_start().strip_prefix(key).is_some_and(|rest| rest.starts_with(':'));
        is_cut = is_cut && depth(line) > indent || is_in_metadata && depth(line) == indent && is_the_key();
        text += if is_cut { "" } else { line };
    }
    text
}
