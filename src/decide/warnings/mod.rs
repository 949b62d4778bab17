//! The warnings: what a cluster would accept and then fail at in silence.
//! They read what is desired and never change it.

mod classes;
mod gateways;
mod hostnames;
mod ignored_fields;
mod inputs;
mod issuance;
mod live;
mod losses;
mod other_parents;
mod routes;
mod secrets;

pub use classes::unready_reason;
pub use secrets::delete_secrets;

use super::context::Context;
use super::desired::Desired;
use crate::findings::Draft;

pub fn add(cx: Context, desired: &Desired, drafts: &mut Vec<Draft>) {
    inputs::check(cx, drafts);
    other_parents::check(cx, desired, drafts);
    if cx.platform.origin.is_none() {
        return;
    }
    classes::check(cx, desired, drafts);
    let of_names = || {
        let mut drafts = Vec::new();
        hostnames::check(cx, desired, &mut drafts);
        losses::check(cx, desired, &mut drafts);
        drafts
    };
    let ((), of_names) = cx.threads.both(|| routes::check(cx, desired, drafts), of_names);
    drafts.extend(of_names);
    live::check(cx, desired, drafts);
    secrets::check(cx, desired, drafts);
    issuance::check(cx, desired, drafts);
    drafts.extend(gateways::wrongly_labelled_namespaces(cx, desired));
    for (gateway, design) in desired.accepted() {
        let warnings = gateways::check(cx, desired, design);
        drafts.extend(
            warnings
                .into_iter()
                .chain(ignored_fields::check(cx, design))
                .map(|warning| gateway.request.about(warning)),
        );
    }
}
