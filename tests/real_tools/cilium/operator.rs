//! Cilium's operator against an API server. It writes every status, and the configuration of Cilium's proxy.
//! No request can be sent, because the agent that runs that proxy needs a node.

use std::time::Duration;

use serde_json::Value as Json;

use crate::authority::Authority;
use crate::cluster::{Cluster, Server, eventually, within};
use crate::hand_written::verdicts::{condition, items, text};
use crate::stack::run_inside;
use crate::support::build::{GATEWAY_API, object};
use crate::support::{Folder, command, id};
use crate::tools::bin;

const SETTINGS: [(&str, &str); 6] = [
    ("enable-gateway-api", "true"),
    ("enable-envoy-config", "true"),
    ("kube-proxy-replacement", "true"),
    ("enable-ipv6", "false"),
    ("identity-allocation-mode", "crd"),
    ("ipam", "kubernetes"),
];

pub struct Cilium {
    pub authority: Authority,
    _operator: Server,
    pub cluster: Cluster,
    _folder: Folder,
}

impl Cilium {
    /// Runs `test` with the class `cilium` installed. This must be the whole body of the `#[test]` function.
    pub fn run(test: impl FnOnce(&Self)) {
        run_inside(|| test(&Self::start()));
    }

    fn start() -> Self {
        let (cluster, folder) = (Cluster::with_every_route_kind(), Folder::new());
        cluster.add_namespaces(&["cilium-secrets"]);
        cluster.apply(&object(
            GATEWAY_API,
            "GatewayClass",
            "cilium",
            "spec: {controllerName: io.cilium/gateway-controller}",
        ));
        for (name, value) in SETTINGS {
            folder.write(&format!("settings/{name}"), value);
        }
        let mut operator = command(bin("cilium-operator").join("cilium-operator"));
        operator.args(["--k8s-namespace=kube-system", "--enable-gops=false"]);
        operator.args([
            "--k8s-kubeconfig-path",
            &cluster.kubeconfig,
            "--config-dir",
            &folder.path("settings"),
        ]);
        let _operator = Server::start(&mut operator, &folder.path("operator.log"));
        within(Duration::from_secs(180), Duration::from_secs(2), || {
            let is_accepted =
                condition(&cluster.list("gatewayclasses")[0]["status"], "Accepted")["status"] == "True";
            is_accepted.then_some(()).ok_or("the class is not accepted".into())
        });
        Self { authority: Authority::new(), _operator, cluster, _folder: folder }
    }

    /// Each fault in the status of a listener or a route, as `Kind namespace/name: reason`. Fails while the operator
    /// has not yet judged all of them as they now stand.
    pub fn faults(&self) -> Result<Vec<String>, String> {
        let mut faults = Vec::new();
        for object in self.cluster.list("gateways,listenersets,httproutes,grpcroutes,tlsroutes -A") {
            let (spec, status) = (&object["spec"], &object["status"]);
            let parts = [items(&status["listeners"]), items(&status["parents"])].concat();
            let is_judged = |part: &Json| {
                items(&part["conditions"])
                    .iter()
                    .any(|one| one["observedGeneration"] == object["metadata"]["generation"])
            };
            if parts.len() != items(&spec["listeners"]).len() + items(&spec["parentRefs"]).len()
                || !parts.iter().all(is_judged)
            {
                return Err(format!("{} is not judged: {status}", id(&object)));
            }
            for one in parts.iter().flat_map(|part| items(&part["conditions"])) {
                // No Gateway is programmed, since none gets an address.
                let good = if one["type"] == "Conflicted" { "False" } else { "True" };
                if one["type"] != "Programmed" && one["status"] != good {
                    faults.push(format!("{}: {}", id(&object), text(&one["reason"])));
                }
            }
        }
        faults.dedup();
        Ok(faults)
    }

    /// Waits until the statuses have exactly these faults.
    #[track_caller]
    pub fn expect_faults(&self, expected: &[&str]) {
        eventually(|| {
            let faults = self.faults()?;
            (faults == expected).then_some(()).ok_or(format!("the faults are {faults:#?}"))
        });
    }

    /// The configuration that the proxy gets for the Gateway in this namespace.
    pub fn proxy_of(&self, namespace: &str) -> Proxy {
        let all = self.cluster.list(&format!("ciliumenvoyconfigs -n {namespace}"));
        Proxy(all.iter().flat_map(|one| items(&one["spec"]["resources"])).cloned().collect())
    }

    /// Waits until the proxy of the Gateway in this namespace has a configuration that `is_right` for `hostname`.
    #[track_caller]
    pub fn expect(&self, namespace: &str, hostname: &str, is_right: fn(&Proxy, &str) -> bool) {
        eventually(|| {
            let proxy = self.proxy_of(namespace);
            is_right(&proxy, hostname).then_some(()).ok_or(format!("{hostname} in {}", Json::from(proxy.0)))
        });
    }
}

/// Envoy's listeners, route tables and clusters.
pub struct Proxy(Vec<Json>);

impl Proxy {
    /// The filter chains that ask for this name, or for its wildcard, in the TLS handshake.
    pub fn chains_for(&self, hostname: &str) -> Vec<&Json> {
        let wildcard = format!("*.{}", hostname.split_once('.').unwrap().1);
        let matches = |chain: &&Json| {
            items(&chain["filterChainMatch"]["serverNames"])
                .iter()
                .any(|name| name == hostname || *name == wildcard)
        };
        self.0.iter().flat_map(|listener| items(&listener["filterChains"])).filter(matches).collect()
    }

    fn forwards(&self, is_plain: bool, hostname: &str) -> bool {
        let tables = self.0.iter().filter(|one| (one["name"] == "listener-insecure") == is_plain);
        let mut hosts = tables.flat_map(|one| items(&one["virtualHosts"]));
        hosts.any(|host| {
            items(&host["domains"]).iter().any(|domain| domain == hostname)
                && items(&host["routes"]).iter().any(|route| route["route"]["cluster"].is_string())
        })
    }

    pub fn serves_plain(&self, hostname: &str) -> bool {
        self.forwards(true, hostname)
    }

    /// And not in plain text.
    pub fn serves_https(&self, hostname: &str) -> bool {
        let ends_tls = self.chains_for(hostname).iter().any(|chain| chain["transportSocket"].is_object());
        ends_tls && self.forwards(false, hostname) && !self.serves_plain(hostname)
    }

    pub fn passes_through(&self, hostname: &str) -> bool {
        let passes = |chain: &&Json| {
            chain["transportSocket"].is_null() && chain["filters"][0]["typedConfig"]["cluster"].is_string()
        };
        self.chains_for(hostname).iter().any(passes)
    }
}
