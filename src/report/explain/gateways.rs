//! Every Gateway, with its routes.

use super::model::{Gateway, Route};
use super::rows;
use crate::decide::following::{Following, Holder, RoutedGateway};

/// With `tenant`, only what is in that namespace, or is used from there.
pub fn gateways(following: &Following, tenant: Option<&str>) -> Vec<Gateway> {
    let mut all = Vec::new();
    for gateway in following.gateways.iter() {
        let mut row = row(following, &gateway);
        let other_tenant = tenant.filter(|tenant| *tenant != gateway.id.namespace);
        row.routes.retain(|route| other_tenant.is_none_or(|tenant| route.namespace == tenant));
        if other_tenant.is_none() || !row.routes.is_empty() {
            all.push((gateway.id, row));
        }
    }
    all.sort_by_key(|(id, _)| *id);
    all.into_iter().map(|(_, row)| row).collect()
}

fn row(following: &Following, gateway: &RoutedGateway) -> Gateway {
    let (own, sets): (Vec<Holder>, Vec<Holder>) =
        gateway.holders.iter().partition(|holder| holder.id() == gateway.id);
    let mut routes = Vec::new();
    for holder in &gateway.holders {
        let ours = following.decision.gateway(holder.id());
        routes.extend(holder.verdicts().iter().enumerate().map(|(index, verdict)| Route {
            live: ours.and_then(|ours| rows::live(ours, index)),
            ..rows::route(verdict, holder.listeners())
        }));
    }
    Gateway {
        gateway: gateway.id.to_string(),
        gateway_class_name: gateway.class.map(str::to_owned),
        derived: own.iter().any(|holder| holder.is_derived()),
        listeners: own.iter().flat_map(|holder| holder.listeners()).map(rows::listener).collect(),
        listener_sets: sets.iter().map(|set| set.id().to_string()).collect(),
        routes,
    }
}
