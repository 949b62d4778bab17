//! Policies, GRPCRoutes, TCPRoutes, listeners without a hostname, and routes with several parentRefs.

use serde_json::json;

use super::{Builder, Site};
use crate::requests::Answer;
use crate::requests::routes::{route_to, rules_to};
use crate::stack::CLASS;
use crate::support::build::{GATEWAY_API, object};

impl Builder<'_> {
    pub(super) fn add_further_sites(&mut self, seed: u16) {
        if self.rng.u8(..3) == 0 {
            self.add_protected_site();
        }
        if self.rng.u8(..4) == 0 {
            self.add_grpc_route();
        }
        if self.rng.u8(..3) == 0 {
            self.add_inner_gateway(10000 + seed, 20000 + seed);
        }
    }

    /// `name`, or now and then a slip for it.
    fn spelt(&mut self, name: &str) -> String {
        if self.slips(4) { format!("{name}x") } else { name.into() }
    }

    fn on_wildcard(&self) -> String {
        format!("name: front, namespace: {}, sectionName: https", self.cluster.namespace)
    }

    fn add_protected_site(&mut self) {
        let (namespace, hostname) = (self.cluster.namespace.clone(), format!("admin.{}", self.domain));
        let (route, policy) = (format!("{namespace}/admin"), format!("{namespace}/login"));
        let users = "stringData: {.htpasswd: 'admin:{SHA}0DPiKuNIrrVmD8IUCuw1hQxNqZc='}";
        self.cluster.supplies += &object("v1", "Secret", &format!("{namespace}/users"), users);
        let target =
            json!({ "group": "gateway.networking.k8s.io", "kind": "HTTPRoute", "name": self.spelt("admin") });
        let spec =
            json!({ "targetRefs": [target], "basicAuth": { "users": { "name": self.spelt("users") } } });
        self.cluster.routing +=
            &route_to(json!([{ "name": "echo", "port": 80 }]), &route, &self.on_wildcard(), &hostname, "/");
        self.cluster.routing +=
            &object("gateway.envoyproxy.io/v1alpha1", "SecurityPolicy", &policy, &format!("spec: {spec}"));
        let site = Site::new(&route, &hostname, "/");
        self.cluster.sites.push(Site { expected: Answer::Status(401), depends_on: Some(policy), ..site });
    }

    fn add_grpc_route(&mut self) {
        let (namespace, hostname) = (self.pick(self.cluster.namespaces()), format!("rpc.{}", self.domain));
        let (id, backend) = (format!("{namespace}/rpc"), self.backend("GRPCRoute", &namespace));
        let spec = format!(
            "spec: {{parentRefs: [{{{}}}], hostnames: [{hostname}], rules: [{{backendRefs: [{backend}]}}]}}",
            self.on_wildcard()
        );
        self.cluster.routing += &object(GATEWAY_API, "GRPCRoute", &id, &spec);
        // The request reaches the backend, which speaks no HTTP/2.
        self.cluster.sites.push(Site { expected: Answer::Status(502), ..Site::new(&id, &hostname, "/") });
    }

    /// A second Gateway, whose listeners have no hostnames. So each needs a port that no other cluster has.
    fn add_inner_gateway(&mut self, https: u16, tcp: u16) {
        let (namespace, hostname) = (self.cluster.namespace.clone(), format!("both.{}", self.domain));
        self.add_secret(&namespace, "inner-tls", &hostname);
        let listeners = json!([
            { "name": "any", "port": https, "protocol": "HTTPS", "tls": { "certificateRefs": [{ "name": "inner-tls" }] } },
            { "name": "raw", "port": tcp, "protocol": "TCP" },
        ]);
        let spec = format!("spec: {{gatewayClassName: {CLASS}, listeners: {listeners}}}");
        self.cluster.routing += &object(GATEWAY_API, "Gateway", &format!("{namespace}/inner"), &spec);

        let id = format!("{namespace}/both");
        let parents = [("front", "https"), ("inner", "any")]
            .map(|(name, section)| json!({ "name": name, "sectionName": self.spelt(section) }));
        let rules = rules_to(json!([self.backend("HTTPRoute", &namespace)]), &id, "/");
        let spec = json!({ "parentRefs": parents, "hostnames": [hostname], "rules": rules });
        self.cluster.routing += &object(GATEWAY_API, "HTTPRoute", &id, &format!("spec: {spec}"));
        self.cluster.sites.extend([443, https].map(|port| Site { port, ..Site::new(&id, &hostname, "/") }));

        let id = format!("{namespace}/raw");
        let parent = json!({ "name": "inner", "sectionName": self.spelt("raw") });
        let spec = json!({ "parentRefs": [parent], "rules": [{ "backendRefs": [self.backend("TCPRoute", &namespace)] }] });
        self.cluster.routing += &object(GATEWAY_API, "TCPRoute", &id, &format!("spec: {spec}"));
        // A TCPRoute cannot tell the backend its name.
        self.cluster.sites.push(Site {
            hostname: None,
            port: tcp,
            path: "/",
            expected: Answer::route(""),
            depends_on: Some(id),
        });
    }
}
