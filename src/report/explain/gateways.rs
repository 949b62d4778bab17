//! Every Gateway, with its routes.

use super::model::Gateway;
use super::rows;
use crate::decide::Decision;
use crate::decide::serving::{EntryPoint, Parent};

/// With `tenant`, only what is in that namespace, or is used from there.
pub fn gateways(decision: &Decision, tenant: Option<&str>) -> Vec<Gateway> {
    let mut all = Vec::new();
    for entry in decision.after.entry_points() {
        let mut row = row(decision, entry);
        let other_tenant = tenant.filter(|tenant| *tenant != entry.id.namespace);
        row.routes.retain(|route| other_tenant.is_none_or(|tenant| route.namespace == tenant));
        if other_tenant.is_none() || !row.routes.is_empty() {
            all.push(row);
        }
    }
    all
}

fn row(decision: &Decision, entry: &EntryPoint) -> Gateway {
    let parents = || entry.parents.iter().filter(|parent| !parent.is_missing());
    let routes =
        parents().flat_map(|parent| parent.routes.iter().map(|route| rows::route(decision, parent, route)));
    Gateway {
        gateway: entry.id.to_string(),
        gateway_class_name: entry.class().map(str::to_owned),
        derived: entry.gateway().is_some_and(Parent::is_derived),
        listeners: entry
            .gateway()
            .into_iter()
            .flat_map(Parent::usable_listeners)
            .map(rows::listener)
            .collect(),
        listener_sets: parents()
            .filter(|parent| parent.id != entry.id)
            .map(|set| set.id.to_string())
            .collect(),
        routes: routes.collect(),
    }
}
