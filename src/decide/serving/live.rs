//! What our Gateway does in the cluster now, as far as the state shows it.

use crate::cluster::{Object, Origin};
use crate::decide::attachment::Parent;
use crate::decide::context::Context;
use crate::decide::decision::{DecidedGateway, Decision, Live};
use crate::decide::tenancy::member_label_after_render;
use crate::kubernetes::{Kind, Listener, labels};

/// None unless the state holds the Gateway with its listeners.
pub fn live_gateway<'a>(
    cx: Context<'a>,
    decision: &Decision,
    gateway: &DecidedGateway<'a>,
) -> Option<Live<'a>> {
    let design = gateway.design.as_ref()?;
    let (inventory, id) = (&cx.cluster.inventory, gateway.request.id());
    let object = inventory.live(Kind::Gateway, id.namespace, id.name)?;
    let listeners = object.listeners();
    if listeners.is_empty() || !object.is_managed() || object.origin == Origin::Folder {
        return None;
    }
    let admits = |listener: &Listener, namespace: &str| {
        let live = inventory.live(Kind::Namespace, "", namespace);
        listener.namespaces.selects(|key| match live {
            Some(live) if key != labels::NAMESPACE_NAME => live.body.namespace()?.label(key),
            _ => member_label_after_render(cx, decision, design, namespace, key),
        })
    };
    let parent = Parent { id, listeners: &listeners, admits };
    let as_it_runs =
        |route: &'a Object| inventory.live(route.kind, &route.namespace, &route.name).unwrap_or(route);
    // A route that names this Gateway only in the input is judged as the input has it.
    let verdicts = gateway
        .verdicts
        .iter()
        .map(|verdict| parent.verdict(as_it_runs(verdict.route)).or_else(|| parent.verdict(verdict.route)));
    let verdicts = verdicts.collect::<Option<_>>()?;
    Some(Live { object, listeners, verdicts })
}
