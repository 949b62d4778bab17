//! Whether a route's backend is there.

use super::existence::is_missing;
use crate::cluster::Object;
use crate::cluster::rules::Backend;
use crate::decide::context::Context;
use crate::kubernetes::Kind;

pub enum BackendState {
    Found,
    LacksPort {
        port: u16,
        has: Vec<u16>,
    },
    Missing,
    /// It is no Service, or a Service that may come from elsewhere.
    Unknown,
}

impl BackendState {
    pub fn of(cx: Context, route: &Object, backend: &Backend) -> Self {
        let (namespace, name) = (backend.namespace(&route.namespace), backend.name.as_str());
        if !backend.is_service() {
            return Self::Unknown;
        }
        let Some(service) = cx.cluster.inventory.get(Kind::Service, namespace, name) else {
            let is_missing = is_missing(cx, Kind::Service, namespace, name, route.is_input());
            return if is_missing { Self::Missing } else { Self::Unknown };
        };
        match (backend.port, service.body.service().and_then(|spec| spec.tcp_ports())) {
            (Some(port), Some(has)) if !has.contains(&port) => Self::LacksPort { port, has },
            _ => Self::Found,
        }
    }
}
