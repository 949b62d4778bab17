//! One `helm template`, and what helm-controller does to its output.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use sha2::{Digest, Sha256};

use super::capabilities::{Capabilities, is_namespaced};
use super::chart::Chart;
use super::download::isolated;
use super::release_values::{ReleaseValues, gather, holders};
use crate::cli::cleanup::Scratch;
use crate::cli::program;
use crate::cli::repository::catalog::{CRD, Catalog, Reference};
use crate::cli::repository::hosts::Hosts;
use crate::cli::repository::kustomize::with_patches;
use crate::cli::repository::manifest::{Manifest, is_true, stated};
use crate::cli::repository::obstacle::{Halt, Obstacle};
use crate::kubernetes::{annotations, syntax};
use crate::pipeline::Fingerprint;
use crate::targets::flux::is_our_entry;
use crate::yaml::Node;

/// Helm's limit on a release's name.
const LONGEST_NAME: usize = 53;

/// The fields of the spec that decide what is installed.
const FIELDS: [&str; 8] = [
    "chart",
    "chartRef",
    "values",
    "valuesFrom",
    "releaseName",
    "targetNamespace",
    "postRenderers",
    "kubeConfig",
];

/// What becomes of the entry of `postRenderers` that `tenantgate flux` has written.
#[derive(Clone, Copy, PartialEq)]
pub enum OwnEntry {
    Applied,
    /// The reports judge what the entry was compiled from. It stays if a later entry may need its objects.
    LeftOutIfLast,
}

/// Everything that the objects of one release depend on.
pub struct Render {
    pub key: Fingerprint,
    name: String,
    namespace: String,
    chart: Arc<Chart>,
    values: ReleaseValues,
    capabilities: Arc<Capabilities>,
    spec: Node,
    own_entry: OwnEntry,
}

impl Render {
    /// The chart is asked for last, so that none is downloaded in vain.
    pub fn of(
        release: &Manifest,
        catalog: &Catalog,
        capabilities: &Arc<Capabilities>,
        own_entry: OwnEntry,
        chart: impl FnOnce() -> Result<Arc<Chart>, Halt>,
    ) -> Result<Self, Halt> {
        release.require_known(&FIELDS)?;
        let (spec, own) = (release.spec().clone(), catalog.reference_to(release));
        let target = stated(&spec, "targetNamespace");
        let name = match (stated(&spec, "releaseName"), target) {
            (Some(name), _) => name.into(),
            (None, Some(target)) => format!("{target}-{}", own.name),
            (None, None) => own.name,
        };
        let namespace = target.map_or(own.namespace, str::to_owned);
        if !syntax::is_name(&name) || !syntax::is_label(&namespace) {
            return Err(Obstacle::fails("its name or its namespace is not valid").into());
        }
        let (values, chart) = (gather(release, catalog)?, chart()?);
        let texts =
            Fingerprint::of([&name, &namespace, &values.merged.to_string(), &spec.to_json().to_string()]);
        let key = Fingerprint::of([texts, chart.key, capabilities.key]);
        Ok(Self {
            key,
            name: shortened(name),
            namespace,
            chart,
            values,
            capabilities: capabilities.clone(),
            spec,
            own_entry,
        })
    }

    /// The ConfigMaps and Secrets that `release` takes values from.
    pub fn holders(release: &Manifest, catalog: &Catalog) -> Vec<Reference> {
        holders(release, catalog).map(|(holder, _)| holder).collect()
    }

    /// Fails only if helm or kustomize cannot be run to its end.
    pub fn run(&self, timeout: Duration) -> Result<Result<Vec<Manifest>, Obstacle>> {
        let rendered = match self.template(timeout)? {
            Ok(rendered) => rendered,
            Err(obstacle) => return Ok(Err(obstacle)),
        };
        let (mut kept, mut patched): (Vec<_>, Vec<_>) =
            rendered.into_iter().partition(|one| !self.is_post_rendered(one));
        for entry in self.post_renderers() {
            patched = match with_patches(&patched, entry).run(&Hosts::default(), timeout)? {
                Ok(result) => with_templates(result, &patched),
                Err(obstacle) => {
                    return Ok(Err(self
                        .failure(&format!("one of its postRenderers cannot be applied: {}", obstacle.why))));
                }
            };
        }
        let finish = || {
            for manifest in patched {
                kept.push(manifest.with_common(self.spec.get("commonMetadata"))?);
            }
            kept.into_iter().map(|manifest| self.installed(manifest)).collect()
        };
        Ok(finish())
    }

    fn template(&self, timeout: Duration) -> Result<Result<Vec<Manifest>, Obstacle>> {
        let scratch = Scratch::new()?;
        self.chart
            .files
            .iter()
            .try_for_each(|(path, content)| scratch.write(Path::new("chart").join(path), content))?;
        let mut helm = isolated(&scratch, &Hosts::default());
        // The values go through stdin, so that a Secret's are neither on disk nor on a command line.
        helm.args([
            "template",
            &self.name,
            "./chart",
            "--namespace",
            &self.namespace,
            "--skip-tests",
            "--values=-",
        ]);
        helm.current_dir(scratch.path("")).args(&self.capabilities.arguments);
        helm.args(self.chart.own_api_versions().iter().map(|version| format!("--api-versions={version}")));
        helm.args(self.values.integers.iter().map(|assignment| format!("--set={assignment}")));
        let is_set = |field: &str| is_true(&self.spec, field);
        let skips_schema = is_set("install.disableSchemaValidation")
            || is_set("upgrade.disableSchemaValidation")
            || self.chart.has_schema_elsewhere();
        let skips_crds = is_set("install.skipCRDs") || stated(&self.spec, "install.crds") == Some("Skip");
        helm.args(skips_schema.then_some("--skip-schema-validation"));
        helm.args(is_set("install.disableHooks").then_some("--no-hooks"));
        helm.args((!skips_crds).then_some("--include-crds"));
        let answer = program::run(&mut helm, self.values.merged.to_string().as_bytes(), timeout)?;
        let manifests = answer.and_then(|output| {
            Manifest::all_in(&String::from_utf8_lossy(&output)).map_err(|error| error.to_string())
        });
        Ok(manifests
            .map_err(|why| self.failure(&format!("helm fails on it: {}", why.trim_start_matches("Error: ")))))
    }

    fn failure(&self, why: &str) -> Obstacle {
        const HIDDEN: &str = "it fails, and the message is not shown since its values hold a Secret";
        let help = "mend the chart or its values; if the chart only asks for a kind or a version of the cluster, pass --api-versions or --kube-version";
        Obstacle { help, ..Obstacle::fails(if self.values.has_secret { HIDDEN } else { why }) }
    }

    fn post_renderers(&self) -> impl Iterator<Item = &Node> {
        let entries = self.spec.get("postRenderers").items();
        let entries = match entries.split_last() {
            Some((last, others)) if self.own_entry == OwnEntry::LeftOutIfLast && is_our_entry(last) => others,
            _ => entries,
        };
        entries.iter().map(|entry| entry.get("kustomize")).filter(|kustomize| kustomize.is_map())
    }

    /// Helm installs the `crds` folder as it is.
    fn is_post_rendered(&self, manifest: &Manifest) -> bool {
        let is_of_crds_folder =
            manifest.is(CRD) && manifest.template().is_none_or(|name| !name.contains("/templates/"));
        let is_hook = manifest.node.path("metadata.annotations").entry(annotations::HELM_HOOK).is_some();
        !(is_of_crds_folder || is_hook && stated(&self.spec, "postRenderStrategy") == Some("nohooks"))
    }

    /// With the release's namespace, as the API server would store it.
    fn installed(&self, manifest: Manifest) -> Result<Manifest, Obstacle> {
        let manifest = Manifest { has_secret: self.values.has_secret, ..manifest };
        if stated(&manifest.node, "metadata.namespace").is_some() || !is_namespaced(manifest.head()) {
            return Ok(manifest);
        }
        Ok(manifest.with_metadata("namespace", &self.namespace.as_str().into())?)
    }
}

/// As Flux shortens a name that is too long for Helm.
fn shortened(name: String) -> String {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let hash: String = Sha256::digest(&name).iter().take(6).map(|byte| format!("{byte:02x}")).collect();
    format!("{name:.40}-{hash}")
}

/// kustomize drops the comments that name each object's template.
fn with_templates(patched: Vec<Manifest>, original: &[Manifest]) -> Vec<Manifest> {
    let id = |manifest: &Manifest| format!("{} {}", manifest.head().kind, manifest.name());
    let templates: HashMap<_, _> =
        original.iter().filter_map(|one| Some((id(one), one.template()?))).collect();
    patched
        .into_iter()
        .map(|one| {
            let template = templates.get(&id(&one)).copied();
            one.marked_as_from(template)
        })
        .collect()
}
