//! A unit for each source of an Application, as Argo CD's repository server would build it.

use std::path::PathBuf;

use serde_json::json;

use super::application::{Application, Source};
use super::clusters::Place;
use super::{directory, helm, kustomize};
use crate::pipeline::{Cause, Fingerprint};
use crate::repository::envsubst::with_given;
use crate::repository::manifest::{Manifest, Position, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::settings::Use;
use crate::repository::sources::{Folder, address, clamped};
use crate::repository::unit::{Build, Builder, Choice, Finish, Recipe, Subject, Unit};
use crate::repository::walk::{CHART, KUSTOMIZATIONS};
use crate::text::near_miss;
use crate::yaml::Node;

impl<'a> Application<'a> {
    pub fn units(&'a self, name: &str, position: &Position) -> Vec<Unit> {
        let sources = self.sources();
        // One that has only a `ref` lends its files to the others.
        let makes_objects = |(_, source): &(usize, &Node)| {
            ["path", "chart"].iter().any(|key| stated(source, key).is_some())
                || stated(source, "ref").is_none()
        };
        let unit = |(index, source): (usize, &Node)| {
            let name =
                if sources.len() > 1 { format!("source {} of {name}", index + 1) } else { name.into() };
            self.unit(source, name, position)
        };
        sources.iter().enumerate().filter(makes_objects).map(unit).collect()
    }

    fn unit(&'a self, written: &Node, name: String, position: &Position) -> Unit {
        let mut source = Source { application: self, spec: written.clone(), folder: None, uses: Vec::new() };
        let build = self
            .object
            .require_known(&["destination", "source", "sources"])
            .and_then(|()| build(&mut source));
        let is_a_chart = matches!(build, Ok(Build::Helm(..)))
            || !written.get("helm").is_null()
            || stated(written, "chart").is_some();
        let builder = if is_a_chart { Builder::Helm } else { Builder::Kustomize };
        let statement = Fingerprint::of_value(&(&self.object.text, build.as_ref().ok().map(content_of)));
        let revision = (
            address(stated(written, "repoURL").unwrap_or_default()),
            written.get("targetRevision").to_json(),
        );
        let choice = Choice {
            name: format!("the address or the revision of {name}"),
            value: Fingerprint::of_value(&revision),
            is_followed: matches!(&build, Ok(Build::Helm(chart, _)) if chart.is_remote()),
        };
        let is_remote = choice.is_followed;
        let recipe = match self.place {
            Place::Elsewhere => {
                source.uses.extend(source.folder.iter().flat_map(files_that_name));
                Err(Obstacle::new(Cause::OtherCluster, "its destination is another cluster"))
            }
            _ => build.and_then(|build| {
                Ok(Recipe {
                    finish: Some(self.finish()?),
                    choices: vec![choice, self.standing()],
                    ..build.into()
                })
            }),
        };
        let subject =
            Subject { is_judged: self.place == Place::Judged, ..Subject::new(name, position, builder) };
        Unit { subject, recipe: recipe.map_err(Into::into), statement, is_remote, uses: source.uses }
    }

    /// Whether Argo CD accepts the Application depends on these, and on settings that are not read.
    fn standing(&self) -> Choice {
        let value = ["spec.project", "metadata.namespace"].map(|path| stated(&self.object.node, path));
        Choice {
            name: format!("the project or the namespace of the Application {}", self.object.name()),
            value: Fingerprint::of_value(&value),
            is_followed: false,
        }
    }

    /// Gives each object the destination's namespace, and adds that Namespace if Argo CD creates it.
    fn finish(&self) -> Result<Finish, Obstacle> {
        let (policy, namespace) = (self.object.spec().get("syncPolicy"), self.namespace().to_owned());
        let creates_one = policy
            .get("syncOptions")
            .items()
            .iter()
            .any(|option| option.as_str() == Some("CreateNamespace=true"));
        let labels = Some(policy.path("managedNamespaceMetadata.labels"))
            .filter(|labels| labels.is_map())
            .map_or(json!({}), Node::to_json);
        let is_seen = creates_one && !namespace.is_empty() && self.settings.purpose != Use::Printing;
        let created = is_seen.then(|| Manifest::implied_namespace(&namespace, &labels)).transpose()?;
        let (given, secrets) = (self.settings.variables.clone(), self.object.secrets.clone());
        let key = Fingerprint::of_value(&(&namespace, &secrets));
        let apply = move |mut object: Manifest| {
            if object.node.path("metadata.annotations").get("argocd.argoproj.io/hook").as_str()
                == Some("Skip")
            {
                return Ok(None);
            }
            if !given.is_empty() {
                object = object.with_text(&with_given(&object.text, &given))?;
            }
            object.secrets.add_all(&secrets);
            Ok(Some(object.in_namespace(&namespace)?))
        };
        Ok(Finish::each(&key, apply, created))
    }
}

/// Of what a release is given, so that a plan sees a change to one that cannot be rendered.
fn content_of(build: &Build) -> Option<Fingerprint> {
    let Build::Helm(chart, release) = build else { return None };
    Some(Fingerprint::of_value(&(release, chart.local_content())))
}

/// Those by which a folder would be read if the command line named one above it. The top is nobody's alone.
fn files_that_name(Folder { files, path }: &Folder) -> Vec<PathBuf> {
    let all = path.file_name().map(|_| files.under(path)).unwrap_or_default();
    all.values().map(|entry| entry.found.identity()).collect()
}

/// The API server drops a key that it does not know, so the source would be built without that setting.
fn require_spelling(source: &Node) -> Result<(), Obstacle> {
    const KEYS: [(&str, &[&str]); 3] = [
        ("helm", &["valueFiles", "values", "valuesObject", "parameters", "releaseName"]),
        ("kustomize", &["namePrefix", "nameSuffix", "namespace", "patches", "components"]),
        ("directory", &["recurse", "include", "exclude"]),
    ];
    for (section, known) in KEYS {
        for entry in source.get(section).entries().iter().filter(|entry| !known.contains(&&*entry.key)) {
            if let Some(meant) = near_miss(&entry.key, known.iter().copied()) {
                let why = format!("it has {section}.{}, and Argo CD calls that field {meant}", entry.key);
                return Err(Obstacle::fails(why));
            }
        }
    }
    Ok(())
}

fn build(source: &mut Source) -> Result<Build, Obstacle> {
    require_spelling(&source.spec)?;
    let url = stated(&source.spec, "repoURL").unwrap_or_default();
    if stated(&source.spec, "chart").is_some() || url.starts_with("oci://") {
        return helm::build(source);
    }
    let path = stated(&source.spec, "path").unwrap_or(".").to_owned();
    let folder = Folder { files: source.application.repositories.open(url)?, path: clamped(&path) };
    if !folder.files.is_folder(&folder.path) {
        return Err(folder.files.lack(&folder.path, "its path is", &path).help("mend the path"));
    }
    source.folder = Some(folder.clone());
    source.take_overrides(&folder)?;
    let has = |name: &str| folder.files.file(&folder.path.join(name)).is_some();
    let stated_types = Vec::from_iter(
        ["plugin", "helm", "kustomize", "directory"].into_iter().filter(|key| source.spec.get(key).is_map()),
    );
    match stated_types[..] {
        ["plugin"] => Err(Obstacle::new(Cause::OtherTool, "a plugin builds it")),
        ["kustomize"] => Ok(kustomize::build(source, folder)),
        [] if KUSTOMIZATIONS.into_iter().any(has) => Ok(kustomize::build(source, folder)),
        ["helm"] => helm::build(source),
        [] if has(CHART) => helm::build(source),
        [] | ["directory"] => directory::build(source, &folder),
        _ => Err(Obstacle::fails(format!(
            "its source states both {} and {}",
            stated_types[0], stated_types[1]
        ))),
    }
}
