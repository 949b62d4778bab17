//! What `--output-dir` is to hold: a file for each tenant, whatever the others do.

use std::collections::BTreeSet;

use super::render::Outcome;
use super::stream::tenant_manifests;
use crate::findings::Error;
use crate::kubernetes::syntax::is_label;
use crate::pipeline::Evaluation;

/// The first line of each file. Only files that start with it are ever replaced or removed.
pub const HEADER: &str = "# Written by tenantgate. Edits here are overwritten.\n";

/// The second line of a registered tenant's file. The values alone can take such a file away.
pub const REGISTERED: &str = "# From the registry, tenantgate.tenants.\n";

pub struct Layout<'a> {
    evaluation: &'a Evaluation<'a>,
    is_refused: bool,
    /// The namespaces whose file is written.
    pub written: BTreeSet<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn new(outcome: &Outcome<'a>) -> Self {
        let (evaluation, decision) = (outcome.evaluation, &outcome.evaluation.decision);
        let rendered = decision.accepted().filter(|(gateway, _)| gateway.request.is_rendered);
        let namespaces = rendered.map(|(gateway, _)| gateway.request.namespace.as_str());
        let is_written = |name: &&str| decision.refusals.of(name).is_none() && is_in_scope(evaluation, name);
        Self {
            evaluation,
            is_refused: outcome.is_refused(),
            written: namespaces.filter(is_written).collect(),
        }
    }

    /// What the input lacks, if it does not speak of tenants at all, and the registry cannot stand in for it.
    pub fn lack(&self, would_remove_unregistered: impl FnOnce() -> bool) -> Option<&'static str> {
        let evaluation = self.evaluation;
        let has_tenant =
            evaluation.cx.cluster.inventory.inputs().any(|object| object.is_request(evaluation.cx.platform));
        if has_tenant
            || self.is_refused
            || !evaluation.cx.platform.registry.is_empty() && !would_remove_unregistered()
        {
            return None;
        }
        Some(if evaluation.documents.count == 0 { "is empty" } else { "holds no tenant" })
    }

    pub fn content(&self, namespace: &str) -> Result<String, Error> {
        let origin = self.evaluation.cx.platform.registry.get(namespace).map_or("", |_| REGISTERED);
        Ok(format!("{HEADER}{origin}{}", tenant_manifests(self.evaluation, namespace)?))
    }

    /// Whether the file that we once wrote for `namespace` is to go. After an error, none is.
    pub fn is_gone(&self, namespace: &str) -> bool {
        is_in_scope(self.evaluation, namespace)
            && self.evaluation.cx.cluster.requests.in_namespace(namespace).is_empty()
            && !self.is_refused
    }
}

/// A valid namespace is also a safe file name.
fn is_in_scope(evaluation: &Evaluation, namespace: &str) -> bool {
    is_label(namespace) && evaluation.documents.job.tenant.as_ref().is_none_or(|only| only == namespace)
}
