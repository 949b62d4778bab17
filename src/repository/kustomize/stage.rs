//! Gathering the files that a kustomization loads, and nothing from outside its source.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::build::{Build, StagedFile};
use super::fields::{Load, OF_KUSTOMIZATION, OF_PLUGIN, OF_PLUGIN_FOLDER, folded, for_each_text, is_remote};
use crate::pipeline::{Cause, Fingerprint};
use crate::repository::hosts::{Hosts, without_credentials};
use crate::repository::obstacle::Obstacle;
use crate::repository::sources::{Entry, Files};
use crate::repository::tree::normal;
use crate::repository::values::documents;
use crate::repository::walk::KUSTOMIZATIONS;
use crate::text::is_unprintable;
use crate::yaml::{Node, flatten};

/// How many kustomizations one may include, one within the other.
const DEEPEST: usize = 100;

pub struct Staged {
    /// With its fingerprint.
    pub build: Result<(Fingerprint, Arc<Build>), Obstacle>,
    /// The identity of each file that it loads, as far as it got. Its own file is there only if it includes itself.
    pub loaded: HashSet<PathBuf>,
    /// The remote resources that `--pull` does not allow, each by its name in messages and its address. It is
    /// built without them.
    pub left_out: Vec<(String, String, Obstacle)>,
    pub is_component: bool,
}

/// The kustomization in `folder`, as it is written.
pub fn stage(files: &Files, folder: &Path, hosts: &Hosts) -> Staged {
    stage_with(files, folder, hosts, |written| {
        written.ok_or_else(|| Obstacle::fails("it has no kustomization.yaml"))
    })
}

/// `edit` is given the kustomization in `folder`, if there is one, and returns the one to build.
pub fn stage_with(
    files: &Files,
    folder: &Path,
    hosts: &Hosts,
    edit: impl FnOnce(Option<Json>) -> Result<Json, Obstacle>,
) -> Staged {
    let (copies, loaded, left_out) = Default::default();
    let mut stager = Stager { files, hosts, copies, loaded, left_out, depth: 0, first_obstacle: None };
    let own = kustomization_in(files, folder);
    let root = own.as_ref().map(|(_, entry)| first_document(entry)).transpose().and_then(edit);
    let is_component = root.as_ref().is_ok_and(|root| root["kind"] == "Component");
    let build = root.and_then(|mut root| {
        let keeps_origins =
            root["buildMetadata"].as_array().is_some_and(|asked| asked.contains(&"originAnnotations".into()));
        if !keeps_origins {
            append(&mut root, "buildMetadata", ["originAnnotations".into()]);
        }
        let (path, entry) = own.unzip();
        let path = path.unwrap_or_else(|| folder.join(KUSTOMIZATIONS[0]));
        stager.kustomization(&path, entry.as_ref(), root, None);
        let build = Build { files: std::mem::take(&mut stager.copies), folder: folder.into(), keeps_origins };
        stager.first_obstacle.take().map_or_else(|| Ok((Fingerprint::of_value(&build), build.into())), Err)
    });
    Staged { build, loaded: stager.loaded, left_out: stager.left_out, is_component }
}

pub fn kustomization_in(files: &Files, folder: &Path) -> Option<(PathBuf, Entry)> {
    KUSTOMIZATIONS
        .iter()
        .map(|name| folder.join(name))
        .find_map(|path| Some((path.clone(), files.file(&path)?)))
}

/// Adds to a list of a kustomization, which must be a map.
pub fn append(kustomization: &mut Json, key: &str, items: impl IntoIterator<Item = Json>) {
    let present = kustomization[key].as_array().cloned().unwrap_or_default();
    kustomization[key] = present.into_iter().chain(items).collect();
}

struct Stager<'a> {
    files: &'a Files,
    hosts: &'a Hosts,
    /// Kustomizations and plugin configurations are written afresh, so kustomize sees only what was checked.
    copies: BTreeMap<PathBuf, StagedFile>,
    loaded: HashSet<PathBuf>,
    left_out: Vec<(String, String, Obstacle)>,
    depth: usize,
    /// The search goes on after it, so that `loaded` is as complete as it can be.
    first_obstacle: Option<Obstacle>,
}

/// The file whose fields are being followed.
#[derive(Clone, Copy)]
struct Referrer<'a> {
    name: &'a str,
    /// What its paths start from.
    folder: &'a Path,
    /// If its resources are plugin configurations, the folder of the kustomization that runs them.
    configures: Option<&'a Path>,
}

impl Stager<'_> {
    fn kustomization(
        &mut self,
        path: &Path,
        entry: Option<&Entry>,
        mut written: Json,
        configures: Option<&Path>,
    ) {
        let name = entry.map_or("its spec".into(), |entry| entry.found.name.display().to_string());
        let referrer = Referrer { name: &name, folder: path.parent().unwrap_or(path), configures };
        let does_more = |key: &String| !OF_PLUGIN_FOLDER.contains(&folded(key).as_str());
        if configures.is_some() && written.as_object().is_some_and(|fields| fields.keys().any(does_more)) {
            let why = format!(
                "{name} changes the configuration of a generator or a transformer, which could make that load any file"
            );
            self.first_obstacle.get_or_insert(Obstacle::new(Cause::OutsideRepository, why));
        }
        // It is marked first, so that one that includes itself is left for kustomize to refuse.
        self.copies.insert(path.into(), StagedFile::rewritten(entry, ""));
        let left_out_before = self.left_out.len();
        self.follow_fields(&mut written, &OF_KUSTOMIZATION, referrer);
        if self.left_out.len() > left_out_before {
            self.let_patches_miss(&mut written, referrer.folder);
        }
        self.copies.insert(path.into(), StagedFile::rewritten(entry, &written.to_string()));
    }

    fn follow_fields(&mut self, written: &mut Json, fields: &[(&str, Load)], referrer: Referrer) {
        for &(field, load) in fields {
            for_each_text(written, field, &mut |text| {
                self.follow(text, load, referrer).unwrap_or_else(|obstacle| {
                    self.first_obstacle.get_or_insert(obstacle);
                    None
                })
            });
        }
    }

    /// Copies what `text` names. Returns what to write in its place; none to leave it out.
    fn follow(&mut self, text: &str, load: Load, referrer: Referrer) -> Result<Option<String>, Obstacle> {
        let is_inline = text.contains('\n') || text.starts_with('{');
        let (key, target) = match (load, text.split_once('=')) {
            (Load::Plugins, _) if is_inline => {
                return self
                    .plugins(text.as_bytes(), Referrer { configures: Some(referrer.folder), ..referrer })
                    .map(Some);
            }
            // kustomize takes it for a path if it is no object, so it must be one.
            (Load::FileOrPatch, _) if is_inline => return inline_patch(text, referrer.name).map(Some),
            (Load::FileWithKey, Some((key, _))) => text.split_at(key.len() + 1),
            _ => ("", text),
        };
        if is_remote(target) {
            return self.remote(target, load, referrer);
        }
        let path = normal(&referrer.folder.join(target));
        let configures = if load == Load::Plugins { Some(referrer.folder) } else { referrer.configures };
        let takes_folder = [Load::Resources, Load::Plugins].contains(&load);
        if let Some(entry) = self.files.file(&path).filter(|_| !target.contains(is_unprintable)) {
            self.loaded.insert(entry.found.identity());
            let content = entry.read()?;
            if takes_folder && configures.is_some() {
                let name = entry.found.name.display().to_string();
                let checked = self.plugins(&content, Referrer { name: &name, configures, ..referrer })?;
                self.copies.insert(path, StagedFile::rewritten(Some(&entry), &checked));
            } else {
                self.copies.entry(path).or_insert_with(|| StagedFile::copied(&entry, content));
            }
        } else if let Some((file, entry)) = kustomization_in(self.files, &path).filter(|_| takes_folder) {
            self.loaded.insert(entry.found.identity());
            self.included(&file, &entry, configures)?;
        } else if takes_folder && self.files.is_folder(&path) {
            return Err(Obstacle::fails(format!(
                "{} names the folder {target:?}, which has no kustomization.yaml",
                referrer.name
            )));
        } else {
            return Err(self.files.lack(&path, &format!("{} names", referrer.name), target));
        }
        // With the dot, kustomize cannot take it for an address.
        Ok(Some(format!("{key}./{target}")))
    }

    fn included(&mut self, path: &Path, entry: &Entry, configures: Option<&Path>) -> Result<(), Obstacle> {
        // The paths in a plugin's configuration start from whichever kustomization runs it, so each is checked.
        if configures.is_none() && self.copies.get(path).is_some_and(|copy| copy.is_rewritten) {
            return Ok(());
        }
        if self.depth == DEEPEST
            || self.copies.get(path).is_some_and(|copy| copy.is_rewritten && copy.content.is_empty())
        {
            return Err(Obstacle::fails(format!(
                "{} is included in a circle, or too deep",
                entry.found.name.display()
            )));
        }
        let written = first_document(entry)?;
        self.depth += 1;
        self.kustomization(path, Some(entry), written, configures);
        self.depth -= 1;
        Ok(())
    }

    /// The configurations in `content`, after their own files have been copied.
    fn plugins(&mut self, content: &[u8], referrer: Referrer) -> Result<String, Obstacle> {
        let referrer =
            Referrer { folder: referrer.configures.unwrap_or(referrer.folder), configures: None, ..referrer };
        let mut checked = String::new();
        for document in documents(content, referrer.name)?.iter().flat_map(flatten) {
            let mut plugin = document.to_kustomize_json();
            if plugin["apiVersion"] != "builtin" || plugin["kind"] == "HelmChartInflationGenerator" {
                return Err(Obstacle::fails(format!(
                    "{} asks for a kustomize plugin, and Flux runs none",
                    referrer.name
                )));
            }
            self.follow_fields(&mut plugin, &OF_PLUGIN, referrer);
            checked += &format!("---\n{plugin}\n");
        }
        Ok(checked)
    }

    fn remote(&mut self, url: &str, load: Load, referrer: Referrer) -> Result<Option<String>, Obstacle> {
        let what = format!("a resource of {}", referrer.name);
        if load != Load::Resources || referrer.configures.is_some() || url.to_lowercase().contains("file:") {
            let why =
                format!("{} takes {} from outside the repository", referrer.name, without_credentials(url));
            return Err(Obstacle::new(Cause::OutsideRepository, why));
        }
        let is_one_file =
            url.starts_with("http") && [".yaml", ".yml", ".json"].iter().any(|end| url.ends_with(end));
        let allowed = if is_one_file {
            self.hosts.require(url, &what)
        } else if self.hosts.allow_all() {
            Ok(())
        } else {
            let why = format!("{what} is a git repository, which can name any other host in turn");
            Err(Obstacle::new(Cause::NeedsDownload, why).removed_by("--pull", "*"))
        };
        let Err(obstacle) = allowed else { return Ok(Some(url.into())) };
        self.left_out.push((format!("the remote resources of {}", referrer.name), url.into(), obstacle));
        Ok(None)
    }

    /// A patch without a `target` fails if its object is missing, as one of a remote resource now is.
    fn let_patches_miss(&self, kustomization: &mut Json, folder: &Path) {
        let patches = kustomization.get_mut("patches").and_then(Json::as_array_mut).into_iter().flatten();
        for patch in patches.filter(|patch| patch.is_object() && patch["target"].is_null()) {
            let in_file = || {
                self.copies.get(&normal(&folder.join(patch["path"].as_str()?))).map(|copy| &copy.content[..])
            };
            let content = patch["patch"].as_str().map(str::as_bytes).or_else(in_file).unwrap_or_default();
            if let Ok([object]) = documents(content, "").as_deref() {
                patch["target"] = json!({ "kind": object.get("kind").as_str(), "name": object.path("metadata.name").as_str() });
            }
        }
    }
}

fn inline_patch(text: &str, name: &str) -> Result<String, Obstacle> {
    let objects = documents(text.as_bytes(), name)?;
    let is_object =
        |node: &Node| node.get("kind").as_str().is_some() && node.path("metadata.name").as_str().is_some();
    if objects.is_empty() || !objects.iter().all(is_object) {
        return Err(Obstacle::fails(format!("{name} has a patch without a kind and a name")));
    }
    Ok(objects.iter().map(|object| format!("---\n{}\n", object.to_kustomize_json())).collect())
}

fn first_document(entry: &Entry) -> Result<Json, Obstacle> {
    let name = entry.found.name.display().to_string();
    match documents(&entry.read()?, &name)?.first() {
        Some(root) if root.is_map() => Ok(root.to_json()),
        _ => Err(Obstacle::fails(format!("{name} is empty, or holds no YAML map"))),
    }
}
