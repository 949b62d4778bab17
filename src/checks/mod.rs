//! The warnings: what a cluster would accept and then fail at in silence.
//! They read the decisions and never change them.

mod certificates;
mod classes;
mod gateways;
mod inputs;
mod routes;

pub use certificates::delete_secrets;
pub use classes::class_fault;

use crate::decide::{Context, Decisions};
use crate::findings::Draft;

pub fn run(cx: Context, decisions: &Decisions, has_operator_values: bool, drafts: &mut Vec<Draft>) {
    inputs::check(cx, has_operator_values, drafts);
    if cx.values.origin.is_none() {
        return;
    }
    classes::check(cx, decisions, drafts);
    routes::check(cx, decisions, drafts);
    certificates::check(cx, decisions, drafts);
    for (gateway, design) in decisions.accepted() {
        let warnings = gateways::check(cx, design, &decisions.labels);
        drafts.extend(warnings.into_iter().map(|warning| gateway.request.own(warning)));
    }
}
