//! One `helm template`, and what is done to its output before it is installed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value as Json;

use super::capabilities::{Capabilities, is_namespaced};
use super::chart::Chart;
use super::download::isolated;
use super::unused_patches;
use crate::findings::Draft;
use crate::kubernetes::annotations;
use crate::repository::catalog::CRD;
use crate::repository::hosts::Hosts;
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, Manifests, stated};
use crate::repository::obstacle::{Failure, Obstacle};
use crate::repository::secrets::Secrets;
use crate::system::cleanup::Scratch;
use crate::system::program::{self, Stdin};

/// How a chart is installed.
#[derive(Hash)]
pub struct Release {
    pub name: String,
    pub values: Values,
    pub skips_schema: bool,
    pub skips_crds: bool,
    pub skips_hooks: bool,
    pub post_renderers: Vec<Patches>,
    pub post_renders_hooks: bool,
    /// The `labels` and `annotations` that are added after the post-renderers.
    pub metadata: Json,
}

#[derive(Hash)]
pub struct Values {
    pub merged: Json,
    /// Assignments for `--set`, since Helm reads each number of a values file as a float. A Secret's must not be
    /// here, since any user can see a command line.
    pub integers: Vec<String>,
    /// Those that came from a Secret. A chart can put one into its complaint in any form, which no mask would find.
    pub secrets: Secrets,
}

/// Everything that the objects of one release depend on.
pub struct Render {
    pub chart: Arc<Chart>,
    pub release: Arc<Release>,
    pub namespace: String,
    pub capabilities: Arc<Capabilities>,
}

impl Render {
    /// The objects, and the findings about the release's patches.
    pub fn run(&self, timeout: Duration) -> Result<(Manifests, Vec<Draft>), Failure> {
        let mut drafts = Vec::new();
        let (mut patched, kept): (Vec<_>, Vec<_>) =
            self.template(timeout)?.into_iter().partition(|one| self.is_post_rendered(one));
        for patches in &self.release.post_renderers {
            let result = match patches.applied_to(&patched).run(&Hosts::default(), timeout) {
                Err(Failure::OfUnit(Obstacle { why, .. })) => {
                    return Err(self.failure(&format!("one of its post-renderers cannot be applied: {why}")));
                }
                result => with_templates(result?, &patched),
            };
            drafts.extend(unused_patches::findings(patches, [&patched, &result], timeout)?);
            patched = result;
        }
        let patched = patched.into_iter().map(|manifest| manifest.with_common(&self.release.metadata));
        let all = kept.into_iter().map(Ok).chain(patched).map(|manifest| self.installed(manifest?));
        Ok((all.collect::<Result<_, Obstacle>>()?, drafts))
    }

    fn template(&self, timeout: Duration) -> Result<Vec<Manifest>, Failure> {
        let (Self { chart, release, .. }, scratch) = (self, Scratch::new()?);
        for (path, content) in &chart.files {
            scratch.write(Path::new("chart").join(path), content)?;
        }
        let mut helm = isolated(&scratch, &Hosts::default());
        helm.args(["template", &release.name, "./chart", "--namespace", &self.namespace, "--skip-tests"]);
        helm.current_dir(scratch.path("")).args(&self.capabilities.0);
        helm.args(chart.own_api_versions().iter().map(|version| format!("--api-versions={version}")));
        helm.args(release.values.integers.iter().map(|assignment| format!("--set={assignment}")));
        helm.args(
            (release.skips_schema || chart.has_schema_elsewhere()).then_some("--skip-schema-validation"),
        );
        helm.args(release.skips_hooks.then_some("--no-hooks"));
        helm.args((!release.skips_crds).then_some("--include-crds"));
        // The values go through stdin, so that a Secret's are neither on disk nor on a command line.
        let values = release.values.merged.to_string();
        program::run(helm.arg("--values=-"), Stdin::Given(values.as_bytes()), timeout)?
            .and_then(|output| {
                Manifest::all_in(&String::from_utf8_lossy(&output)).map_err(|error| error.to_string())
            })
            .map_err(|why| self.failure(&format!("helm fails on it: {}", why.trim_start_matches("Error: "))))
    }

    fn failure(&self, why: &str) -> Failure {
        const HIDDEN: &str = "it fails, and the message is not shown since its values hold a Secret";
        let help = "mend the chart or its values; if the chart only asks for a kind or a version of the cluster, pass --api-versions or --kube-version";
        Obstacle::fails(if self.release.values.secrets.is_empty() { why } else { HIDDEN }).help(help).into()
    }

    /// Helm installs the `crds` folder as it is.
    fn is_post_rendered(&self, manifest: &Manifest) -> bool {
        let is_of_crds_folder =
            manifest.is(CRD) && manifest.template().is_none_or(|name| !name.contains("/templates/"));
        let is_hook = manifest.node.path("metadata.annotations").entry(annotations::HELM_HOOK).is_some();
        !is_of_crds_folder && (!is_hook || self.release.post_renders_hooks)
    }

    /// With the release's namespace, as the API server would store it.
    fn installed(&self, manifest: Manifest) -> Result<Manifest, Obstacle> {
        let manifest = Manifest { secrets: self.release.values.secrets.clone(), ..manifest };
        if stated(&manifest.node, "metadata.namespace").is_some() || !is_namespaced(manifest.head()) {
            return Ok(manifest);
        }
        Ok(manifest.with_metadata("namespace", &self.namespace.as_str().into())?)
    }
}

/// kustomize drops the comments that name each object's template.
fn with_templates(patched: Vec<Manifest>, original: &[Manifest]) -> Vec<Manifest> {
    let id = |manifest: &Manifest| format!("{} {}", manifest.head().kind, manifest.name());
    let templates: HashMap<_, _> =
        original.iter().filter_map(|one| Some((id(one), one.template()?))).collect();
    let marked = |one: Manifest| {
        let template = templates.get(&id(&one)).copied();
        one.marked_as_from(template)
    };
    patched.into_iter().map(marked).collect()
}
