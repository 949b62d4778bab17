//! The steps that every command takes, in order: read, then decide.

use std::sync::OnceLock;

use super::documents::{Documents, Task};
use super::job::Job;
use crate::cluster::{Cluster, Inventory, Object, Origin};
use crate::decide::{Context, Decision, Fits, decide, fit_routes};
use crate::findings::{Draft, Error, Finding, Findings, Locator, Strictness};
use crate::platform::{Layer, Platform, Provided};
use crate::text::quote;

/// Every command is a view of this.
pub struct Evaluation<'a> {
    pub documents: &'a Documents<'a>,
    /// The objects of the input that hold values.
    pub carriers: &'a [(&'a Object, Layer)],
    pub cx: Context<'a>,
    pub decision: Decision<'a>,
}

/// Reads and decides `job`, and lends the result to `view`.
pub fn evaluate<T>(
    job: &Job,
    task: Task,
    view: impl FnOnce(&Evaluation) -> Result<T, Error>,
) -> Result<T, Error> {
    let documents = Documents::read(job, task)?;
    let (values, inventory) = Values::read(&documents, Origin::Input)?;
    let cluster = values.fitted(values.cluster(inventory));
    let evaluation = values.decide(&cluster)?;
    evaluation.check_tenant()?;
    let result = view(&evaluation);
    if job.ends_process {
        std::mem::forget(evaluation);
        std::mem::forget(cluster);
        std::mem::forget(values);
        std::mem::forget(documents);
    }
    result
}

/// The platform, which both the cluster and the evaluation borrow.
pub(super) struct Values<'a> {
    pub documents: &'a Documents<'a>,
    carriers: Vec<(&'a Object, Layer)>,
    pub platform: Platform,
    strictness: Strictness,
    fits: OnceLock<Fits>,
}

impl<'a> Values<'a> {
    /// Leaves out whatever comes from beyond `highest`. The inventory is needed to find the carriers.
    pub fn read(documents: &'a Documents<'a>, highest: Origin) -> Result<(Self, Inventory<'a>), Error> {
        let inventory = Inventory::new(&documents.objects, highest);
        let carriers = documents.carriers(&inventory)?;
        let stream: Vec<Layer> = carriers.iter().map(|(_, layer)| layer.clone()).collect();
        let changed = documents.changed_values.iter().filter(|_| highest == Origin::Change);
        let overlays = documents.set_values.iter().chain(changed).collect();
        let provided = Provided { operator: &documents.operator_values, stream: &stream, overlays };
        let mut platform = Platform::read(&provided, documents.release_namespace.as_deref());
        for draft in &mut platform.drafts {
            let before = carriers.partition_point(|(carrier, _)| carrier.content.span() <= draft.at);
            let holder = carriers[..before].last().map(|(carrier, _)| carrier);
            if let Some(carrier) = holder.filter(|carrier| carrier.content.span().contains(draft.at)) {
                *draft = carrier.apply_allow(draft.clone());
            }
        }
        let mut strictness = documents.job.strictness.over(&platform.strictness);
        let denials = inventory
            .carriers()
            .filter_map(|carrier| carrier.body.cluster_values())
            .flat_map(|spec| &spec.deny);
        denials.for_each(|denial| strictness.deny(denial.0.value));
        Ok((Self { documents, carriers, platform, strictness, fits: OnceLock::new() }, inventory))
    }

    pub fn cluster(&'a self, inventory: Inventory<'a>) -> Cluster<'a> {
        Cluster::new(inventory, &self.platform, self.documents.purpose())
    }

    fn context<'c>(&'c self, cluster: &'c Cluster<'c>, fits: &'c Fits) -> Context<'c> {
        let Self { documents, platform, strictness, .. } = self;
        Context {
            platform,
            cluster,
            fits,
            emit: documents.job.emit,
            purpose: documents.purpose(),
            threads: documents.threads,
            strictness,
        }
    }

    /// `cluster` with its routes as the output has them.
    pub fn fitted(&'a self, mut cluster: Cluster<'a>) -> Cluster<'a> {
        let fits = self.fits.get_or_init(|| fit_routes(self.context(&cluster, &Fits::default())));
        if !fits.routes.is_empty() {
            cluster.replace_routes(|route| Some(&fits.of(route)?.route));
        }
        cluster
    }

    pub fn decide(&'a self, cluster: &'a Cluster<'a>) -> Result<Evaluation<'a>, Error> {
        let Self { documents, carriers, .. } = self;
        let cx = self.context(cluster, self.fits.get_or_init(Fits::default));
        let mut decision =
            decide(cx).map_err(|entry| documents.file(entry.key_at.file).repeated_key(&entry))?;
        decision.drafts.extend(documents.unexpanded.iter().cloned());
        Ok(Evaluation { documents, carriers, cx, decision })
    }
}

impl Evaluation<'_> {
    /// The findings, narrowed to the job's tenant if it names one.
    pub fn findings(&self) -> Vec<Finding> {
        self.finish(&self.decision.drafts)
    }

    pub fn finish<'d>(&'d self, drafts: impl IntoIterator<Item = &'d Draft>) -> Vec<Finding> {
        self.sorted(drafts).to_vec()
    }

    /// Like [`Self::finish`], without looking up any line yet.
    pub fn sorted<'d>(&'d self, drafts: impl IntoIterator<Item = &'d Draft>) -> Findings<'d> {
        let documents = self.documents;
        let locator = Locator::new(&documents.files).with_made_files(documents.made_from.clone());
        Findings::new(drafts, self.cx.strictness, locator, documents.job.tenant.as_deref())
    }

    /// The warnings, or a refusal with every finding.
    pub fn warnings(&self) -> Result<Vec<Finding>, Error> {
        let findings = self.findings();
        if findings.iter().any(Finding::is_error) { Err(Error::Refused(findings)) } else { Ok(findings) }
    }

    /// Fails if the job names a tenant that is nowhere, since a slip would pass as "no findings".
    pub(super) fn check_tenant(&self) -> Result<(), Error> {
        let Some(tenant) = self.documents.job.tenant.as_deref() else { return Ok(()) };
        let tree = &self.cx.cluster.tree;
        if tree.get(tenant).is_some() || self.decision.refusals.of(tenant).is_some() {
            return Ok(());
        }
        let near = crate::text::nearest(tenant, tree.tenants().map(|tenant| tenant.namespace.as_str()));
        let hint = near.map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        Err(Error::Usage(format!("the input has no tenant with the namespace {}{hint}", quote(tenant))))
    }
}
