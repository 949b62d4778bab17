//! The steps that every command shares, in order: values, fleet, decisions, checks.

use crate::decide::{self, Context, Decisions, Purpose};
use crate::findings::{self, Code, Draft, Finding, Locator};
use crate::fleet::{Fleet, Inventory, Kind, Object, Origin};
use crate::reading::Reading;
use crate::text::quote;
use crate::values::{self, Layer, Provided, Values};
use crate::{Error, checks};

/// The values and the fleet, which the decisions borrow.
pub struct Facts<'a> {
    pub reading: &'a Reading<'a>,
    pub values: Values,
    pub fleet: Fleet<'a>,
    /// The objects of the input that hold values.
    pub carriers: Vec<(&'a Object, Layer)>,
    drafts: Vec<Draft>,
}

/// Every command is a view of this.
pub struct Evaluation<'a> {
    pub reading: &'a Reading<'a>,
    pub cx: Context<'a>,
    pub decisions: Decisions<'a>,
    pub drafts: Vec<Draft>,
}

impl<'a> Facts<'a> {
    pub fn new(reading: &'a Reading<'a>) -> Result<Self, Error> {
        Self::up_to(reading, Origin::Input)
    }

    /// With the change that `plan` was given.
    pub fn changed(reading: &'a Reading<'a>) -> Result<Self, Error> {
        Self::up_to(reading, Origin::Change)
    }

    fn up_to(reading: &'a Reading<'a>, highest: Origin) -> Result<Self, Error> {
        let mut drafts = Vec::new();
        let inventory = Inventory::new(&reading.objects, highest);
        let carriers = reading.carriers(&inventory)?;
        let stream: Vec<Layer> = carriers.iter().map(|(_, layer)| layer.clone()).collect();
        let changed = reading.changed_values.iter().filter(|_| highest == Origin::Change);
        let overlays = reading.set_values.iter().chain(changed).collect();
        let values = values::select(
            &Provided { operator: &reading.operator_values, stream: &stream, overlays },
            &mut drafts,
        );
        for draft in &mut drafts {
            let before = carriers.partition_point(|(carrier, _)| carrier.node.at <= draft.at);
            let holder = carriers[..before].last().map(|(carrier, _)| carrier);
            if let Some(carrier) = holder.filter(|carrier| carrier.node.at.contains(draft.at)) {
                *draft = carrier.filter(draft.clone());
            }
        }
        let fleet = Fleet::new(inventory, &values, reading.release_namespace.as_deref(), &mut drafts);
        Ok(Self { reading, values, fleet, carriers, drafts })
    }

    pub fn evaluate(&'a self) -> Result<Evaluation<'a>, Error> {
        let reading = self.reading;
        let cx = Context {
            fleet: &self.fleet,
            values: &self.values,
            emit: reading.job.emit,
            purpose: reading.purpose,
        };
        let missing = self.values_missing();
        let mut drafts: Vec<Draft> = missing.iter().chain(&self.drafts).cloned().collect();
        let decisions = decide::decide(cx, &mut drafts)
            .map_err(|entry| reading.file(entry.key_at.file).repeated_key(&entry))?;
        if missing.is_some() {
            // Whatever else was found rests on defaults that may not be the platform's.
            drafts.retain(|draft| matches!(draft.code, Code::ValuesMissing | Code::NamespaceMissing));
        } else {
            checks::run(cx, &decisions, !reading.operator_values.is_empty(), &mut drafts);
        }
        drafts.retain(|draft| reading.purpose == Purpose::Report || !draft.is_about_state);
        Ok(Evaluation { reading, cx, decisions, drafts })
    }

    fn values_missing(&self) -> Option<Draft> {
        if self.values.origin.is_some() {
            return None;
        }
        let asks = |object: &Object| match object.kind {
            Kind::ClusterIssuer => object.is_ours() && object.is_input(),
            Kind::Tenant => {
                object.namespace.is_empty() && object.spec("gateway").is_true() && object.is_input()
            }
            _ => object.namespace.is_empty() && object.is_request_form() && object.is_input(),
        };
        let judged = self
            .fleet
            .requests
            .iter()
            .filter(|request| request.is_rendered || self.reading.purpose == Purpose::Report);
        let others = self.fleet.inventory.all().iter().copied().filter(|object| asks(object));
        let first = judged.map(|request| request.lead).chain(others).next()?;
        Some(Draft::new(
            Code::ValuesMissing,
            first.at,
            format!("{first} needs the platform's values, and there are none"),
        ))
    }
}

impl Evaluation<'_> {
    /// The findings, narrowed to the job's tenant if it names one.
    pub fn findings(&self) -> Vec<Finding> {
        self.finish(&self.drafts)
    }

    pub fn finish<'d>(&self, drafts: impl IntoIterator<Item = &'d Draft>) -> Vec<Finding> {
        let job = self.reading.job;
        let mut findings = findings::finish(drafts, &job.policy, &Locator::new(&self.reading.files));
        findings.retain(|finding| job.tenant.as_ref().is_none_or(|tenant| finding.concerns(tenant)));
        findings
    }

    /// The warnings, or a refusal with every finding.
    pub fn warnings(&self) -> Result<Vec<Finding>, Error> {
        let findings = self.findings();
        if findings.iter().any(Finding::is_error) { Err(Error::Refused(findings)) } else { Ok(findings) }
    }

    /// Fails if the job names a tenant that is nowhere, since a slip would pass as "no findings".
    pub fn check_tenant(&self) -> Result<(), Error> {
        let Some(tenant) = self.reading.job.tenant.as_deref() else { return Ok(()) };
        let tree = &self.cx.fleet.tree;
        if tree.get(tenant).is_some() || self.decisions.refusals.of(tenant).is_some() {
            return Ok(());
        }
        let near = crate::text::nearest(tenant, tree.tenants().map(|tenant| tenant.namespace.as_str()));
        let hint = near.map(|near| format!("; did you mean {near}?")).unwrap_or_default();
        Err(Error::Usage(format!("the input has no tenant with the namespace {}{hint}", quote(tenant))))
    }
}
