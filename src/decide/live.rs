//! What our Gateway does in the cluster now, as far as the state shows it.

use super::attach::Parent;
use super::context::Context;
use super::design::Design;
use super::desired::{Desired, Gateway, Live};
use super::namespace_labels;
use crate::cluster::{Object, Origin};
use crate::kubernetes::{Kind, Listener, labels};

/// None unless the state holds the Gateway with its listeners.
pub fn judge<'a>(
    cx: Context<'a>,
    desired: &Desired,
    gateway: &Gateway<'a>,
    design: &Design,
) -> Option<Live<'a>> {
    let (inventory, id) = (&cx.cluster.inventory, gateway.request.id());
    let object = inventory.live(Kind::Gateway, id.namespace, id.name)?;
    let listeners = object.listeners();
    if listeners.is_empty() || !object.is_managed() || object.origin == Origin::Folder {
        return None;
    }
    let admits = |listener: &Listener, namespace: &str| {
        let live = inventory.live(Kind::Namespace, "", namespace);
        listener.namespaces.selects(|key| {
            let labelled = live.filter(|_| key != labels::NAMESPACE_NAME);
            labelled.map_or_else(
                || namespace_labels::after_render(cx, desired, design, namespace, key),
                |live| live.body.namespace()?.label(key),
            )
        })
    };
    let parent = Parent { id, listeners: &listeners, admits };
    let as_it_runs =
        |route: &'a Object| inventory.live(route.kind, &route.namespace, &route.name).unwrap_or(route);
    let verdicts = gateway
        .verdicts
        .iter()
        .map(|verdict| parent.verdict(as_it_runs(verdict.route)).or_else(|| parent.verdict(verdict.route)));
    let verdicts = verdicts.collect::<Option<_>>()?;
    Some(Live { object, listeners, verdicts })
}
