//! Which parent a route must name: our Gateway, or that Gateway's set for an inheriting tenant.

use super::{Parent, Serving};
use crate::cluster::Object;
use crate::cluster::tenant_sets::gateway_and_tenant;
use crate::kubernetes::ParentId;

impl<'a> Serving<'a> {
    /// The one whose listener would serve the route, if that is another than the one `named`.
    pub fn right_parent(&self, route: &Object, named: ParentId) -> Option<&Parent<'_>> {
        let gateway = gateway_and_tenant(named).map_or(named, |(gateway, _)| gateway);
        let entry = self.entry_point(gateway)?;
        let design = entry.gateway()?.design()?;
        let mut listeners =
            route.route.hostnames.iter().flat_map(|name| entry.listeners_for(Some(&name.value)));
        let held = listeners.find(|held| {
            held.parent.design().is_some()
                && held.parent.id != named
                && held.listener.port == design.port_for_sites()
                && held.listener.takes(route.kind)
                && self.world.selects(&held.listener.namespaces, gateway, &route.namespace)
        })?;
        Some(held.parent)
    }
}

impl Parent<'_> {
    /// What a route writes to be served here, and never in plain text by accident.
    pub fn as_parent_ref(&self) -> String {
        let ParentId { namespace, name, .. } = self.id;
        match self.design().filter(|design| !design.class.is_edge) {
            _ if self.id != self.gateway => {
                format!("{{kind: ListenerSet, namespace: {namespace}, name: {name}}}")
            }
            Some(design) => {
                format!("{{namespace: {namespace}, name: {name}, port: {}}}", design.settings.ports.https)
            }
            None => format!("{{namespace: {namespace}, name: {name}}}"),
        }
    }
}
