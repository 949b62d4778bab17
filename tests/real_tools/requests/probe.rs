//! A Gateway and a route of the test's own, which show when the proxy has caught up with the cluster.

use std::cell::Cell;

use serde_json::Value as Json;

use super::{Answer, Client};
use crate::cluster::{Cluster, eventually};
use crate::support::build::{GATEWAY_API, object};
use crate::support::id;

const PROBE: &str = "kube-public/probe";

/// Writes a route to the echo backend from its `namespace/name`, parent, hostnames and path.
type WriteRoute = fn(&str, &str, &str, &str) -> String;

pub struct Probe {
    write_route: WriteRoute,
    uses: Cell<usize>,
}

impl Probe {
    pub fn install(cluster: &Cluster, class: &str, port: u16, write_route: WriteRoute) -> Self {
        let spec = format!(
            "spec: {{gatewayClassName: {class}, listeners: [{{name: http, port: {port}, protocol: HTTP, hostname: probe.invalid}}]}}"
        );
        cluster.apply(&object(GATEWAY_API, "Gateway", PROBE, &spec));
        Self { write_route, uses: Cell::new(0) }
    }

    /// Waits until the controller has seen every Gateway, and the proxy serves a route that is newer
    /// than everything applied so far. Only then does an answer that stays the same prove anything.
    #[track_caller]
    pub fn settle(&self, cluster: &Cluster, client: &Client) {
        eventually(|| {
            let is_seen = |gateway: &Json| {
                gateway["status"]["conditions"][0]["observedGeneration"] == gateway["metadata"]["generation"]
            };
            let gateways = cluster.list("gateways -A");
            let unseen = gateways.iter().find(|gateway| !is_seen(gateway));
            unseen.map_or(Ok(()), |unseen| Err(format!("the controller has not seen {}", id(unseen))))
        });
        let path = format!("/probe{}", self.uses.replace(self.uses.get() + 1));
        cluster.apply(&(self.write_route)(PROBE, "name: probe", "", &path));
        client.expect(&format!("http://probe.invalid{path}"), Answer::route(PROBE));
    }
}
