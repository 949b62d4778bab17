//! Hand-written Gateways that the registry takes over, and those that it hands back.

use serde_json::Value as Json;

use crate::cluster::Object;
use crate::decide::DecidedGateway;
use crate::kubernetes::{Kind, ParentId};
use crate::manifests::fill_in_address_types;
use crate::pipeline::{Evaluation, Sides};
use crate::text::join;

pub const HANDED_BACK: &str = "it is written by hand from now on";

/// The Gateway of this name, unless a request stands for it on this side of the plan.
pub fn hand_written<'a>(side: &Evaluation<'a>, id: ParentId) -> Option<&'a Object> {
    let cluster = side.cx.cluster;
    cluster.inventory.get(Kind::Gateway, id.namespace, id.name).filter(|_| cluster.has_handwritten(id))
}

/// Whether the other side of the plan has this Gateway as a hand-written one, on the same class. Its tenant
/// then lands where it did, since a Gateway that derives nothing has no use for its mode.
pub fn only_changes_hands(sides: Sides, gateway: &DecidedGateway) -> bool {
    let Some(design) = gateway.design.as_deref().filter(|design| !design.request.derives()) else {
        return false;
    };
    let mut written =
        [sides.before, sides.after].into_iter().flat_map(|side| hand_written(side, design.request.id()));
    written
        .any(|written| written.body.class().and_then(|(_, class)| class.as_str()) == Some(&design.class.name))
}

/// What changes when `derived` takes the place of `written`.
pub fn why(written: &Object, derived: &Json, listeners_differ: bool) -> String {
    let whole = written.content.whole().map(|whole| whole.to_json()).unwrap_or_default();
    let mut was = whole["spec"].as_object().cloned().unwrap_or_default();
    fill_in_address_types(&mut was);
    let is = derived["spec"].as_object().cloned().unwrap_or_default();
    // A render keeps the further fields of a Gateway in its input.
    let gone = was.keys().filter(|key| !is.contains_key(*key) && !written.is_input());
    let differs =
        |key: &&String| if *key == "listeners" { listeners_differ } else { was.get(*key) != is.get(*key) };
    let mut changed = Vec::from_iter(is.keys().filter(differs).chain(gone).cloned());
    for part in ["labels", "annotations"] {
        let mut stated = derived["metadata"][part].as_object().into_iter().flatten();
        let is_another =
            |(key, value): (&String, &Json)| whole["metadata"][part].get(key).is_some_and(|was| was != value);
        changed.extend(stated.any(is_another).then(|| part.to_owned()));
    }
    if changed.is_empty() {
        return "it is taken over, and only gets tenantgate's labels and annotations".into();
    }
    format!("it is taken over, which changes {}", join(changed))
}
