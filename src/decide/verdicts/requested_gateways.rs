//! The verdicts of the routes that name a Gateway of ours.

use crate::cluster::Object;
use crate::decide::attachment::Parent;
use crate::decide::context::Context;
use crate::decide::decision::{DecidedGateway, Decision, Verdict};
use crate::decide::tenancy::member_label_after_render;
use crate::kubernetes::Listener;

/// Empty if the Gateway is refused. Its own redirects get no verdict, since the render writes them afresh.
pub fn route_verdicts<'a>(
    cx: Context<'a>,
    decision: &Decision,
    gateway: &DecidedGateway<'a>,
) -> Vec<Verdict<'a>> {
    let Some(design) = &gateway.design else { return Vec::new() };
    let admits = |listener: &Listener, namespace: &str| {
        listener.namespaces.selects(|key| member_label_after_render(cx, decision, design, namespace, key))
    };
    let parent = Parent { id: gateway.request.id(), listeners: &design.listeners, admits };
    let is_its_redirect = |route: &Object| gateway.owned.iter().any(|owned| std::ptr::eq(*owned, route));
    let routes = cx.cluster.routes_of(parent.id);
    let mut verdicts = Vec::with_capacity(routes.len());
    verdicts.extend(
        routes.iter().filter(|route| !is_its_redirect(route)).filter_map(|route| parent.verdict(route)),
    );
    verdicts
}
