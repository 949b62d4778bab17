//! What the API server would refuse in an object of the input, and what has no effect in it.

use std::collections::BTreeSet;

use crate::cluster::Author;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::yaml::Loc;

/// `found` holds the findings of the earlier steps.
pub fn check(cx: Context, decision: &Decision, found: &[Draft], drafts: &mut Vec<Draft>) {
    let errors = BTreeSet::from_iter(found.iter().filter(|draft| draft.is_error()).map(|draft| draft.at));
    let inventory = &cx.cluster.inventory;
    for object in
        inventory.inputs().chain(inventory.hooks.iter().copied()).filter(|object| !object.slips().is_empty())
    {
        let span = object.content.span();
        let is_refused_already =
            errors.range(span.hidden()..Loc { start: span.end, ..span }).next().is_some();
        // Neither of these is applied as it stands.
        let is_rewritten = object.is_request(cx.platform) || decision.after.is_from_a_snapshot(object);
        for slip in object
            .slips()
            .iter()
            .filter(|slip| slip.code != Code::InvalidObject || !is_refused_already && !is_rewritten)
        {
            let mut draft = slip
                .clone()
                .stops(Scope::ReportsOnly(Some(object.namespace.clone()).filter(|own| !own.is_empty())));
            draft.message = format!("{object} {}", slip.message);
            drafts.push(cx.blame(Author::Object(object), draft));
        }
    }
}
