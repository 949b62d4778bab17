//! One `helm template`, and what is done to its output before it is installed.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value as Json;

use super::capabilities::Capabilities;
use super::chart::Chart;
use super::unused_patches;
use super::values::Values;
use crate::findings::Draft;
use crate::kubernetes::{annotations, syntax};
use crate::pipeline::Fingerprint;
use crate::repository::catalog::CRD;
use crate::repository::hosts::Hosts;
use crate::repository::kustomize::Patches;
use crate::repository::manifest::{Manifest, Manifests};
use crate::repository::memory::{Memory, Program};
use crate::repository::obstacle::{Failure, Obstacle};
use crate::system::cleanup::Scratch;
use crate::system::program::{self, Stdin};

const SKIP_SCHEMA: &str = "--skip-schema-validation";

/// How a chart is installed.
#[derive(Default, Hash)]
pub struct Release {
    pub name: String,
    /// The one that the chart is told, and the one for its objects that state none.
    pub namespace: String,
    pub destination: String,
    pub values: Values,
    /// Further options of `helm template`, such as `--no-hooks`.
    pub options: Vec<String>,
    pub post_renderers: Vec<Patches>,
    pub post_renders_hooks: bool,
    pub reports_unused_patches: bool,
    /// The `labels` and `annotations` that are added after the post-renderers.
    pub metadata: Json,
}

impl Release {
    /// Fails for a name or a namespace that helm would refuse, or take for an option.
    pub fn new(name: &str, namespace: &str) -> Result<Self, Obstacle> {
        if !syntax::is_name(name) || !syntax::is_label(namespace) {
            return Err(Obstacle::fails("its name or its namespace is not valid"));
        }
        Ok(Self {
            name: name.into(),
            namespace: namespace.into(),
            destination: namespace.into(),
            ..Self::default()
        })
    }

    pub fn add_options(&mut self, includes_crds: bool, skips_schema: bool) {
        let switches = [(includes_crds, "--include-crds"), (skips_schema, SKIP_SCHEMA)];
        self.options
            .extend(switches.into_iter().filter(|(is_on, _)| *is_on).map(|(_, option)| option.into()));
    }
}

/// Everything that the objects of one release depend on.
pub struct Render {
    /// With the fingerprint of its files.
    pub chart: (Fingerprint, Arc<Chart>),
    pub release: Arc<Release>,
    pub capabilities: Arc<Capabilities>,
}

impl Render {
    /// The objects, and the findings about the release's patches.
    pub fn run(&self, memory: &Memory) -> Result<(Manifests, Vec<Draft>), Failure> {
        let mut drafts = Vec::new();
        let (mut patched, kept): (Vec<_>, Vec<_>) =
            self.template(memory)?.into_iter().partition(|one| self.is_post_rendered(one));
        for patches in &self.release.post_renderers {
            self.mark_secrets(&mut patched);
            let mut result = match patches.applied_to(&patched).run(&Hosts::default(), memory) {
                Err(Failure::OfUnit(Obstacle { why, .. })) => {
                    return Err(self.failure(&format!("one of its post-renderers cannot be applied: {why}")));
                }
                result => with_templates(result?, &patched),
            };
            if self.release.reports_unused_patches {
                self.mark_secrets(&mut result);
                drafts.extend(unused_patches::findings(patches, [&patched, &result], memory)?);
            }
            patched = result;
        }
        let patched = patched.into_iter().map(|manifest| manifest.with_common(&self.release.metadata));
        let installed = kept.into_iter().map(Ok).chain(patched).map(|manifest| {
            self.release.values.placeholders.restored(manifest?.in_namespace(&self.release.destination)?)
        });
        let mut all = installed.collect::<Result<Vec<_>, Obstacle>>()?;
        self.mark_secrets(&mut all);
        Ok((all.into(), drafts))
    }

    fn mark_secrets(&self, objects: &mut [Manifest]) {
        objects.iter_mut().for_each(|object| object.secrets = self.release.values.secrets.clone());
    }

    fn template(&self, memory: &Memory) -> Result<Vec<Manifest>, Failure> {
        let Self { chart: (of_chart, chart), release, .. } = self;
        let failure =
            |why: String| self.failure(&format!("helm fails on it: {}", why.trim_start_matches("Error: ")));
        let (arguments, values) = (self.arguments(), release.values.merged(chart)?.to_string());
        let given = (of_chart, &arguments, &values);
        let slot = memory.slot(&[Program::Helm], Some(&given).filter(|_| release.values.secrets.is_empty()));
        if let Some(Ok(objects)) = slot.get().map(|output| Manifest::all_in(&output)) {
            return Ok(objects);
        }
        let scratch = Scratch::new()?;
        for (path, content) in &chart.files {
            scratch.write(Path::new("chart").join(path), content)?;
        }
        let mut helm = Hosts::default().isolated("helm", &scratch);
        helm.current_dir(scratch.path("")).args(&arguments);
        helm.args(chart.own_api_versions().iter().map(|version| format!("--api-versions={version}")));
        helm.args(chart.has_schema_elsewhere().then_some(SKIP_SCHEMA));
        // The values go through stdin, so that a Secret's are neither on disk nor on a command line.
        let output =
            program::run(&helm, Stdin::Given(values.as_bytes()), memory.timeout)?.map_err(failure)?;
        let output = String::from_utf8_lossy(&output);
        let objects = Manifest::all_in(&output).map_err(|error| failure(error.to_string()))?;
        if !objects.iter().any(Manifest::is_readable_secret) {
            slot.keep(&output)?;
        }
        Ok(objects)
    }

    fn arguments(&self) -> Vec<String> {
        let Release { name, namespace, values, options, .. } = &*self.release;
        let usual = ["template", name, "./chart", "--namespace", namespace, "--skip-tests", "--values=-"];
        // A schema would refuse a placeholder in place of a number.
        let schema = (!values.placeholders.is_empty()).then_some(SKIP_SCHEMA);
        let integers = values.integers.iter().map(|assignment| format!("--set={assignment}"));
        let usual = usual.into_iter().chain(schema).map(str::to_owned);
        usual.chain(self.capabilities.options()).chain(integers).chain(options.iter().cloned()).collect()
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
