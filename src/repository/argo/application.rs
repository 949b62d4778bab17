//! An Application, and one of its sources.

use std::path::PathBuf;

use serde_json::Value as Json;

use super::clusters::Place;
use super::repositories::Repositories;
use crate::repository::manifest::{Manifest, stated};
use crate::repository::obstacle::Obstacle;
use crate::repository::settings::Settings;
use crate::repository::sources::{Folder, clamped};
use crate::repository::values::{merged, read_values};
use crate::text::quote;
use crate::yaml::Node;

pub struct Application<'a> {
    pub object: &'a Manifest,
    pub place: Place,
    pub repositories: &'a Repositories<'a>,
    pub settings: &'a Settings,
}

/// One source of an Application, on its way to a build.
pub struct Source<'a> {
    pub application: &'a Application<'a>,
    /// With what the repository's `.argocd-source.yaml` files override.
    pub spec: Node,
    /// None for a chart in a registry.
    pub folder: Option<Folder>,
    /// The identities of the files that it uses.
    pub uses: Vec<PathBuf>,
}

impl Application<'_> {
    pub fn sources(&self) -> &[Node] {
        let spec = self.object.spec();
        Some(spec.get("sources").items())
            .filter(|all| !all.is_empty())
            .unwrap_or(std::slice::from_ref(spec.get("source")))
    }

    /// Empty if the destination states none.
    pub fn namespace(&self) -> &str {
        stated(self.object.spec(), "destination.namespace").unwrap_or_default()
    }
}

impl Source<'_> {
    pub fn take_overrides(&mut self, Folder { files, path }: &Folder) -> Result<(), Obstacle> {
        for name in
            [".argocd-source.yaml".into(), format!(".argocd-source-{}.yaml", self.application.object.name())]
        {
            let Some(entry) = files.file(&path.join(clamped(&name))) else { continue };
            let mut overrides = read_values(&entry.read()?, &quote(&name))?;
            if let Json::Object(fields) = &mut overrides {
                fields
                    .retain(|key, _| !["repoURL", "path", "chart", "targetRevision"].contains(&key.as_str()));
            }
            self.spec = Manifest::from_json(&merged(self.spec.to_json(), &overrides))?.node;
        }
        Ok(())
    }

    /// `text` with the variables of Argo CD's build environment replaced. Any other becomes empty text.
    pub fn with_environment(&self, mut text: &str) -> String {
        let Application { object, .. } = self.application;
        let value = |name: &str| match name.strip_prefix("ARGOCD_APP_") {
            Some("NAME") => object.name(),
            Some("NAMESPACE") => self.application.namespace(),
            Some("PROJECT_NAME") => stated(object.spec(), "project").unwrap_or_default(),
            Some("SOURCE_REPO_URL") => stated(&self.spec, "repoURL").unwrap_or_default(),
            Some("SOURCE_PATH") => stated(&self.spec, "path").unwrap_or_default(),
            Some("SOURCE_TARGET_REVISION") => stated(&self.spec, "targetRevision").unwrap_or_default(),
            // The commit is not known, and must not make the two sides of a plan differ.
            Some("REVISION" | "REVISION_SHORT" | "REVISION_SHORT_8") => "abcdef0",
            _ => "",
        };
        let mut out = String::new();
        while let Some((plain, rest)) = text.split_once('$') {
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
            let (replacement, after) = match rest.strip_prefix('{').and_then(|inner| inner.split_once('}')) {
                Some((name, after)) => (value(name), after),
                None if end == 0 => ("$", rest.strip_prefix('$').unwrap_or(rest)),
                None => (value(&rest[..end]), &rest[end..]),
            };
            out.extend([plain, replacement]);
            text = after;
        }
        out + text
    }
}
