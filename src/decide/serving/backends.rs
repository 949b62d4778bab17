//! Whether a route's backend is there.

use super::world::{Presence, World};
use crate::cluster::rules::Backend;
use crate::cluster::{Object, Role};
use crate::kubernetes::{Kind, Protocol};

pub enum BackendState {
    Found,
    LacksPort {
        port: u16,
        /// TCP or UDP.
        protocol: Protocol,
        has: Vec<u16>,
    },
    Missing,
    /// It is no Service, or a Service that may come from elsewhere.
    Unknown,
}

impl<'a> World<'a> {
    /// The backends of every route that names a Gateway or a ListenerSet.
    pub fn backends(&self) -> impl Iterator<Item = (&'a Object, &'a Backend)> + use<'a> {
        let routes = self.cx.cluster.inventory.routes();
        routes.flat_map(|route| judged_backends(route).iter().map(move |backend| (route, backend)))
    }

    pub fn backend_state(&self, route: &Object, backend: &Backend) -> BackendState {
        if !backend.is_service() {
            return BackendState::Unknown;
        }
        let protocol = if Protocol::Udp.carries(route.kind) { Protocol::Udp } else { Protocol::Tcp };
        let found =
            self.find(Kind::Service, backend.namespace(&route.namespace), &backend.name, route.is_input());
        match found {
            Presence::Absent => BackendState::Missing,
            Presence::Unknown => BackendState::Unknown,
            Presence::Present(service) => {
                match (backend.port, service.body.service().and_then(|spec| spec.ports_of(protocol))) {
                    (Some(port), Some(has)) if !has.contains(&port) => {
                        BackendState::LacksPort { port, protocol, has }
                    }
                    _ => BackendState::Found,
                }
            }
        }
    }
}

/// A render reads none. A challenge's are left out, since its route and its Service come and go while a
/// snapshot is taken.
pub fn judged_backends(route: &Object) -> &[Backend] {
    if route.route.parents.is_empty() || route.route.role == Role::Challenge {
        &[]
    } else {
        route.route.backends()
    }
}
