//! The steps that every command takes, in order: read, then decide.

use crate::decide::{Conversions, convert_ingresses, outdated_by};
use std::collections::HashSet;
use std::sync::LazyLock;
use std::sync::OnceLock;

use super::coverage::{self, Counts};
use super::documents::{Documents, Task};
use super::gaps::{Cause, Skipped};
use super::job::Job;
use crate::cluster::{Cluster, Inventory, Object, Origin, OtherKinds, Request};
use crate::decide::{Context, Decision, Emit, Fits, Purpose, decide, fit_routes};
use crate::findings::{Code, Draft, Error, Finding, Findings, Locator, Strictness};
use crate::kubernetes::{Kind, ParentId};
use crate::platform::{Layer, Platform, Provided, Retirement};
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
    let live_platform = values.live_platform(&inventory);
    let earlier =
        live_platform.as_ref().map(|platform| Cluster::new(inventory.clone(), platform, documents.purpose()));
    let cluster = values.fitted(values.without_gateways(values.cluster(inventory), is_in_earlier_output));
    let evaluation = values.decide(&cluster, earlier.as_ref(), None)?;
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

/// Whether an earlier run wrote the Gateway where this one writes, so that it goes unless something asks for it.
fn is_in_earlier_output(cluster: &Cluster, gateway: &Request) -> bool {
    cluster.inventory.in_earlier_output(&gateway.namespace, &gateway.name).is_some()
}

/// The platform, which both the cluster and the evaluation borrow.
pub(super) struct Values<'a> {
    pub documents: &'a Documents<'a>,
    carriers: Vec<(&'a Object, Layer)>,
    pub platform: Platform,
    strictness: Strictness,
    waits: bool,
    retired: Vec<Retirement>,
    conversions: OnceLock<Conversions>,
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
        if documents.job.emit == Emit::TenantGateway {
            platform.leave_objects_to_cozystack();
        }
        for draft in &mut platform.drafts {
            if draft.code == Code::ValuesIgnored {
                let is_seldom_meant = documents.job.has_values_from_environment
                    || inventory.asker_for_registry().is_some_and(Object::is_input);
                *draft = draft.clone().harms_or_warns(is_seldom_meant);
            }
            let before = carriers.partition_point(|(carrier, _)| carrier.content.span() <= draft.at);
            let holder = carriers[..before].last().map(|(carrier, _)| carrier);
            if let Some(carrier) = holder.filter(|carrier| carrier.content.span().contains(draft.at)) {
                *draft = carrier.apply_allow(draft.clone());
            }
        }
        let mut strictness = documents.job.strictness.over(&platform.strictness);
        strictness.is_for_report = documents.purpose() == Purpose::Report;
        let mut waits = documents.job.waits;
        for spec in inventory.carriers().filter_map(|carrier| carrier.body.cluster_values()) {
            spec.deny.iter().for_each(|denial| strictness.deny(denial.0.value));
            strictness.warned.extend(spec.warn.iter().map(|code| code.0.value));
            waits = waits.or(spec.waits);
        }
        let mut retired = documents.job.retirements()?;
        retired.extend(platform.retired.iter().map(|name| name.value.clone()));
        let (waits, conversions, fits) = (waits.unwrap_or(true), OnceLock::new(), OnceLock::new());
        Ok((Self { documents, carriers, platform, strictness, waits, retired, conversions, fits }, inventory))
    }

    /// The platform as it runs now, if a chart has looked its values up. What is wrong with them is not reported.
    fn live_platform(&self, inventory: &Inventory) -> Option<Platform> {
        let mut specs = inventory.carriers().filter_map(|carrier| carrier.body.cluster_values());
        let values = &specs.find(|spec| spec.live_values.is_map())?.live_values;
        let provided =
            Provided { operator: &[Layer::of(values.clone(), values.at)], stream: &[], overlays: Vec::new() };
        Some(Platform::read(&provided, self.documents.release_namespace.as_deref()))
    }

    /// `cluster`, without the live Gateways that nothing asks for any more and that `is_pruned` picks.
    /// Left in, each would count as a request of its own, and so seem to stay.
    pub fn without_gateways(
        &'a self,
        cluster: Cluster<'a>,
        is_pruned: impl Fn(&Cluster, &Request) -> bool,
    ) -> Cluster<'a> {
        let only_live = cluster.requests.all.iter().filter(|request| request.asked_by.is_state());
        let pruned: HashSet<_> =
            only_live.filter(|request| is_pruned(&cluster, request)).map(Request::id).collect();
        if pruned.is_empty() {
            return cluster;
        }
        let mut inventory = cluster.inventory.clone();
        inventory.prune(|object| {
            matches!(object.kind, Kind::Gateway | Kind::TenantGateway)
                && pruned.contains(&ParentId::gateway(&object.namespace, &object.name))
        });
        self.cluster(inventory)
    }

    pub fn cluster(&'a self, inventory: Inventory<'a>) -> Cluster<'a> {
        Cluster::new(inventory, &self.platform, self.documents.purpose())
    }

    fn context<'c>(&'c self, cluster: &'c Cluster<'c>, fits: &'c Fits) -> Context<'c> {
        static NO_CONVERSIONS: LazyLock<Conversions> = LazyLock::new(Conversions::default);
        let Self { documents, platform, strictness, .. } = self;
        Context {
            platform,
            cluster,
            earlier: None,
            other_kinds: &documents.other_kinds,
            earlier_other_kinds: None,
            left_out: &documents.unresolved.kinds,
            conversions: self.conversions.get().unwrap_or_else(|| &NO_CONVERSIONS),
            fits,
            waits: self.waits,
            retired: &self.retired,
            reading: documents.reading,
            emit: documents.job.emit,
            purpose: documents.purpose(),
            threads: documents.threads,
            strictness,
        }
    }

    /// `cluster` with its routes as the output has them.
    pub fn fitted(&'a self, mut cluster: Cluster<'a>) -> Cluster<'a> {
        if !cluster.inventory.of_kind(Kind::Ingress).is_empty() {
            let no_fits = Fits::default();
            let cx = self.context(&cluster, &no_fits);
            let conversions = self.conversions.get_or_init(|| convert_ingresses(cx));
            let is_outdated = outdated_by(cx, conversions);
            cluster.add_converted(conversions.objects(), is_outdated);
        }
        let fits = self.fits.get_or_init(|| fit_routes(self.context(&cluster, &Fits::default())));
        if !fits.routes.is_empty() {
            cluster.replace_routes(|route| Some(&fits.of(route)?.route));
        }
        cluster
    }

    /// `earlier` is the cluster under the values that it runs with now, if those are known. A plan also has
    /// the other kinds from before its change.
    pub fn decide(
        &'a self,
        cluster: &'a Cluster<'a>,
        earlier: Option<&'a Cluster<'a>>,
        earlier_other_kinds: Option<&'a OtherKinds<'a>>,
    ) -> Result<Evaluation<'a>, Error> {
        let Self { documents, carriers, .. } = self;
        let cx = Context {
            earlier,
            earlier_other_kinds,
            ..self.context(cluster, self.fits.get_or_init(Fits::default))
        };
        let mut decision =
            decide(cx).map_err(|entry| documents.file(entry.key_at.file).repeated_key(&entry))?;
        decision.drafts.retain(|draft| !documents.unresolved.may_cause(draft));
        decision.drafts.extend(documents.unexpanded.iter().chain(&documents.unresolved.drafts).cloned());
        let mistyped = documents.mistyped.iter().filter(|(origin, _)| *origin <= cluster.inventory.highest());
        decision.drafts.extend(mistyped.map(|(_, draft)| draft.clone()));
        let mut evaluation = Evaluation { documents, carriers, cx, decision };
        if cx.strictness.denied.contains(&Code::Unread) {
            evaluation
                .decision
                .drafts
                .extend(coverage::denied(&evaluation.skipped(), &evaluation.coverage()));
        }
        Ok(evaluation)
    }
}

impl Evaluation<'_> {
    /// What of the input was not read, or was read and left out.
    pub fn skipped(&self) -> Vec<Skipped> {
        let files = &self.documents.files;
        let duplicate = |object: &Object| {
            let name = format!("{object} in {}", self.documents.file(object.place.file).name);
            Skipped::new(name, Cause::Duplicate, object.text_in(files))
        };
        self.documents
            .skipped()
            .into_iter()
            .chain(coverage::outranked(self.cx, files).map(duplicate))
            .collect()
    }

    pub fn coverage(&self) -> Counts {
        Counts::of(self.cx, &self.decision, self.documents)
    }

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
