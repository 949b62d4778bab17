//! How many routes a report has judged.

use serde::Serialize;

use crate::pipeline::{Evaluation, Skipped};
use crate::text::count;

/// How many of the routes that were read got a verdict. The parts that were not read may hold more routes.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// In the input and the state, less the redirects that tenantgate writes.
    pub routes: usize,
    /// Those of them that hold no unknown value, and whose Gateways are all known.
    pub judged: usize,
    /// The same in a sentence, with the reasons. Only the report of a repository has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl Coverage {
    pub(crate) fn of(evaluation: &Evaluation, skipped: &[Skipped]) -> Self {
        let counts = evaluation.coverage();
        let mut summary = format!("{} of {} judged", counts.judged, count(counts.all(), "route"));
        match counts.ingresses {
            0 => {}
            1 => summary += ", and 1 Ingress",
            many => summary += &format!(", and {many} Ingresses"),
        }
        let reasons = [
            (counts.on_unread_gateway, ["is", "are"], "on a Gateway that was not read"),
            (counts.withheld, ["depends", "depend"], "on an unknown value"),
            (counts.duplicates, ["has", "have"], "the name of another"),
        ];
        for (number, verbs, reason) in reasons.into_iter().filter(|(number, ..)| *number > 0) {
            summary += &format!("; {number} {} {reason}", verbs[usize::from(number > 1)]);
        }
        let unread = skipped.iter().filter(|part| part.may_hide_routes()).map(|part| &part.name);
        let unread = std::collections::HashSet::<_>::from_iter(unread).len();
        if unread > 0 {
            summary += &format!(". {} of the input may hold more", count(unread, "unread part"));
        }
        let summary = evaluation.documents.job.gaps.is_of_a_repository.then_some(summary + ".");
        Self { routes: counts.all(), judged: counts.judged, summary }
    }
}
