//! Gathering the files that a kustomization loads, and nothing from outside its source.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::build::{Build, StagedFile};
use super::charts::{ChartFiles, ListedChart, take_charts};
use super::fields::{Load, OF_KUSTOMIZATION, OF_PLUGIN, OF_PLUGIN_FOLDER, folded, for_each_text, is_remote};
use crate::pipeline::{Cause, Fingerprint};
use crate::repository::hosts::{Hosts, without_credentials};
use crate::repository::obstacle::{Halt, Obstacle};
use crate::repository::sources::{Entry, Files, Folder};
use crate::repository::tree::normal;
use crate::repository::values::{documents, merged};
use crate::repository::walk::{CHART, KUSTOMIZATIONS};
use crate::text::{is_unprintable, quote};
use crate::yaml::{Node, flatten};

/// How many kustomizations one may include, one within the other.
const DEEPEST: usize = 100;

pub struct Staged {
    /// With its fingerprint.
    pub build: Result<(Fingerprint, Arc<Build>), Halt>,
    /// The identity of each file that it loads, as far as it got. Its own file is there only if it includes itself.
    pub loaded: HashSet<PathBuf>,
    /// The remote resources and the charts that `--pull` does not allow, each with its name in messages and a fingerprint. It is
    /// built without them.
    pub left_out: Vec<(String, Fingerprint, Obstacle)>,
    pub is_component: bool,
}

/// What a kustomization may draw on, besides its source.
pub struct Supplies<'a> {
    pub hosts: &'a Hosts,
    pub charts: &'a mut dyn FnMut(&ListedChart) -> Result<ChartFiles, Halt>,
}

/// `edit` is given the kustomization in `folder`, if there is one, and returns the one to build.
pub fn stage(
    folder: &Folder,
    supplies: Supplies,
    has_secret: bool,
    edit: impl FnOnce(Option<Json>) -> Result<Json, Obstacle>,
) -> Staged {
    let (loaded, left_out) = Default::default();
    let build = Build { folder: folder.path.clone(), has_secret, ..Build::default() };
    let mut stager = Stager {
        files: &folder.files,
        supplies,
        build,
        loaded,
        left_out,
        has_remote_folder: false,
        depth: 0,
        first_halt: None,
    };
    let (path, entry) = kustomization_in(&folder.files, &folder.path).unzip();
    let root = entry.as_ref().map(first_document).transpose().and_then(edit);
    let is_component = root.as_ref().is_ok_and(|root| root["kind"] == "Component");
    match root {
        Ok(root) => {
            stager.root(&path.unwrap_or_else(|| folder.path.join(KUSTOMIZATIONS[0])), entry.as_ref(), root)
        }
        Err(obstacle) => stager.halt(obstacle),
    }
    let Stager { build, loaded, left_out, first_halt, .. } = stager;
    let build = first_halt.map_or_else(|| Ok((Fingerprint::of_value(&build), build.into())), Err);
    Staged { build, loaded, left_out, is_component }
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

struct Stager<'a, 's> {
    files: &'a Rc<Files>,
    supplies: Supplies<'s>,
    /// Its kustomizations and plugin configurations are written afresh, so kustomize sees only what was checked.
    build: Build,
    loaded: HashSet<PathBuf>,
    left_out: Vec<(String, Fingerprint, Obstacle)>,
    has_remote_folder: bool,
    depth: usize,
    /// The search goes on after it, so that `loaded` is as complete as it can be.
    first_halt: Option<Halt>,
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

impl Stager<'_, '_> {
    fn halt(&mut self, halt: impl Into<Halt>) {
        self.first_halt.get_or_insert(halt.into());
    }

    fn root(&mut self, path: &Path, entry: Option<&Entry>, mut root: Json) {
        self.build.keeps_origins =
            root["buildMetadata"].as_array().is_some_and(|asked| asked.contains(&"originAnnotations".into()));
        if !self.build.keeps_origins {
            append(&mut root, "buildMetadata", ["originAnnotations".into()]);
        }
        self.kustomization(path, entry, root, None);
        if self.build.renders_charts && self.has_remote_folder {
            let why = "it has both helmCharts and a remote git resource, which could make helm run with any options";
            self.halt(Obstacle::new(Cause::OutsideRepository, why));
        }
    }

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
            self.halt(Obstacle::new(Cause::OutsideRepository, why));
        }
        // It is marked first, so that one that includes itself is left for kustomize to refuse.
        self.build.files.insert(path.into(), StagedFile::rewritten(entry, ""));
        let left_out_before = self.left_out.len();
        self.follow_fields(&mut written, &OF_KUSTOMIZATION, referrer);
        self.add_charts(&mut written, referrer);
        if self.left_out.len() > left_out_before {
            self.let_patches_miss(&mut written, referrer.folder);
        }
        self.build.files.insert(path.into(), StagedFile::rewritten(entry, &written.to_string()));
    }

    /// Puts each of the `helmCharts` beside the kustomization, so that kustomize downloads none itself.
    fn add_charts(&mut self, kustomization: &mut Json, referrer: Referrer) {
        const HOME: &str = ".listed-charts";
        let folder = Folder { files: self.files.clone(), path: referrer.folder.into() };
        let listed = take_charts(kustomization, &folder, referrer.name).unwrap_or_else(|obstacle| {
            self.halt(obstacle);
            Vec::new()
        });
        for (index, chart) in listed.into_iter().enumerate() {
            self.loaded
                .extend(self.files.file(&chart.folder.path.join(CHART)).map(|entry| entry.found.identity()));
            let mut entry = chart.entry.clone();
            self.follow_fields(
                &mut entry,
                &[("valuesfile", Load::File), ("additionalvaluesfiles", Load::File)],
                referrer,
            );
            match (self.supplies.charts)(&chart) {
                Ok(ChartFiles { files, defaults }) => {
                    let place = referrer.folder.join(HOME).join(index.to_string());
                    self.build.files.extend(
                        files
                            .into_iter()
                            .map(|(path, content)| (place.join(path), StagedFile::of_a_chart(content))),
                    );
                    self.build.renders_charts = true;
                    entry["name"] = index.to_string().into();
                    append(kustomization, "helmCharts", [merged(defaults, &entry)]);
                    kustomization["helmGlobals"] = json!({ "chartHome": HOME });
                }
                Err(Halt::Blocked(obstacle)) if obstacle.cause != Cause::Fails => {
                    let values = ["valuesFile", "additionalValuesFiles"].map(|key| &entry[key]);
                    let paths = values.iter().flat_map(|value| {
                        value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice)
                    });
                    let files = paths.filter_map(|path| {
                        self.build.files.get(&normal(&referrer.folder.join(path.as_str()?)))
                    });
                    let content = Fingerprint::of_value(&(
                        &chart.repository,
                        &chart.version,
                        &entry,
                        Vec::from_iter(files),
                    ));
                    self.left_out.push((
                        format!("the chart {} of {}", quote(&chart.name), referrer.name),
                        content,
                        obstacle,
                    ));
                }
                Err(halt) => self.halt(halt),
            }
        }
    }

    fn follow_fields(&mut self, written: &mut Json, fields: &[(&str, Load)], referrer: Referrer) {
        for &(field, load) in fields {
            for_each_text(written, field, &mut |text| {
                self.follow(text, load, referrer).unwrap_or_else(|obstacle| {
                    self.halt(obstacle);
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
                self.build.files.insert(path, StagedFile::rewritten(Some(&entry), &checked));
            } else {
                self.build.files.entry(path).or_insert_with(|| StagedFile::copied(&entry, content));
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
        if configures.is_none() && self.build.files.get(path).is_some_and(|copy| copy.is_rewritten) {
            return Ok(());
        }
        if self.depth == DEEPEST
            || self.build.files.get(path).is_some_and(|copy| copy.is_rewritten && copy.content.is_empty())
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
                    "{} asks for a kustomize plugin, and none is run",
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
            self.supplies.hosts.require(url, &what)
        } else if self.supplies.hosts.allow_all() {
            Ok(())
        } else {
            let why = format!("{what} is a git repository, which can name any other host in turn");
            Err(Obstacle::new(Cause::NeedsDownload, why).removed_by("--pull", "*"))
        };
        let Err(obstacle) = allowed else {
            self.build.downloads = true;
            self.has_remote_folder |= !is_one_file;
            return Ok(Some(url.into()));
        };
        self.left_out.push((
            format!("the remote resources of {}", referrer.name),
            Fingerprint::of([url]),
            obstacle,
        ));
        Ok(None)
    }

    /// A patch without a `target` fails if its object is missing, as one of a remote resource now is.
    fn let_patches_miss(&self, kustomization: &mut Json, folder: &Path) {
        let patches = kustomization.get_mut("patches").and_then(Json::as_array_mut).into_iter().flatten();
        for patch in patches.filter(|patch| patch.is_object() && patch["target"].is_null()) {
            let in_file = || {
                self.build
                    .files
                    .get(&normal(&folder.join(patch["path"].as_str()?)))
                    .map(|copy| &copy.content[..])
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
        Some(_) => Err(Obstacle::fails(format!("{name} holds no YAML map"))),
        None => Ok(json!({})),
    }
}
