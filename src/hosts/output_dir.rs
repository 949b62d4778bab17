//! What `--output-dir` is to hold: a file for each tenant, whatever the others do.

use std::collections::BTreeSet;

use crate::Error;
use crate::names::is_label;
use crate::render::Outcome;
use crate::rewrite::tenant_manifests;

/// The first line of each file. Only files that start with it are ever replaced or removed.
pub const HEADER: &str = "# Written by tenantgate. Edits here are overwritten.\n";

pub struct Layout<'a> {
    outcome: &'a Outcome<'a>,
    /// The namespaces whose file is written.
    pub written: BTreeSet<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn new(outcome: &'a Outcome<'a>) -> Self {
        let errors = || outcome.findings.iter().filter(|finding| finding.is_error());
        let refused: BTreeSet<&str> =
            errors().flat_map(|error| &error.touches).map(|namespace| namespace.as_str()).collect();
        let refuses_all = errors().any(|error| error.touches.is_empty());
        let requests = outcome
            .evaluation
            .decisions
            .accepted()
            .map(|(gateway, _)| gateway.request)
            .filter(|request| request.is_rendered);
        let mut layout = Self { outcome, written: BTreeSet::new() };
        let namespaces = requests.map(|request| request.namespace.as_str());
        layout.written = namespaces
            .filter(|name| !refuses_all && !refused.contains(name) && layout.is_in_scope(name))
            .collect();
        layout
    }

    /// A valid namespace is also a safe file name.
    fn is_in_scope(&self, namespace: &str) -> bool {
        is_label(namespace)
            && self.outcome.evaluation.reading.job.tenant.as_ref().is_none_or(|only| only == namespace)
    }

    pub fn content(&self, namespace: &str) -> Result<String, Error> {
        Ok(format!("{HEADER}{}", tenant_manifests(self.outcome.evaluation, namespace)?))
    }

    /// Whether the file that we once wrote for `namespace` is to go. After an error, none is.
    pub fn is_gone(&self, namespace: &str) -> bool {
        self.is_in_scope(namespace)
            && self.outcome.evaluation.cx.fleet.requests_in(namespace).is_empty()
            && !self.outcome.is_refused()
    }
}
