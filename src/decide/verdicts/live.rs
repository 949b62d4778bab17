//! The verdicts of a Gateway's routes on the listeners that it has in the cluster now.

use crate::cluster::{Object, Role};
use crate::decide::attachment::Parent;
use crate::decide::context::Context;
use crate::decide::decision::{DecidedGateway, Live};
use crate::decide::sites::Served;
use crate::kubernetes::{Kind, Listener};

/// None unless the state holds our Gateway with its listeners.
pub fn live_gateway<'a>(
    cx: Context<'a>,
    now: &Served<'a>,
    after: &Served<'a>,
    gateway: &DecidedGateway<'a>,
) -> Option<Live<'a>> {
    let (inventory, id) = (&cx.cluster.inventory, gateway.request.id());
    let object = inventory.live(Kind::Gateway, id.namespace, id.name)?;
    let listeners = object.listeners();
    if gateway.design.is_none() || listeners.is_empty() || !object.is_managed() || !object.is_live() {
        return None;
    }
    let admits = |listener: &Listener, namespace: &str| now.selects(&listener.namespaces, id, namespace);
    let parent = Parent { id, listeners: &listeners, admits };
    let as_it_runs =
        |route: &'a Object| inventory.live(route.kind, &route.namespace, &route.name).unwrap_or(route);
    // A route that names this Gateway only in the input is judged as the input has it.
    let verdicts = gateway
        .verdicts
        .iter()
        .map(|verdict| parent.verdict(as_it_runs(verdict.route)).or_else(|| parent.verdict(verdict.route)));
    let verdicts = verdicts.collect::<Option<_>>()?;

    let gains_a_name = |route: &&'a Object| {
        after.sites(route).iter().filter(|next| next.parent == id && next.is_surely_covered).any(|next| {
            let served = [*route, as_it_runs(route)].map(|route| now.sites_for(route, next.name.as_ref()));
            !served.iter().flatten().any(|site| site.gateway == id && (site.is_secure || !next.is_secure))
        })
    };
    let routes = gateway.verdicts.iter().map(|verdict| verdict.route);
    let unserved = routes.filter(|route| route.route.role != Role::Challenge).filter(gains_a_name).collect();
    Some(Live { object, listeners, verdicts, unserved })
}
