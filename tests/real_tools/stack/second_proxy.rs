//! Traefik beside the stack's Envoy, as the proxy that sites move away from or to.

use std::net::Ipv4Addr;

use super::Stack;
use crate::cluster::Server;
use crate::requests::{Client, STANDARD_PORTS};
use crate::support::Folder;
use crate::support::build::object;
use crate::traefik;

/// Envoy listens on every address. Both programs share their ports, and the closer match gets a connection.
pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(127, 0, 0, 2);

/// It serves the GatewayClass `traefik`, and the Ingresses of the class `nginx` with ingress-nginx's annotations.
pub struct SecondProxy {
    pub client: Client,
    _server: Server,
    _folder: Folder,
}

impl SecondProxy {
    pub fn start(stack: &Stack) -> Self {
        let class = object(
            "networking.k8s.io/v1",
            "IngressClass",
            "nginx",
            "spec: {controller: k8s.io/ingress-nginx}",
        );
        stack.cluster.apply(&class);
        let arguments = "--entrypoints.web.reuseport --entrypoints.websecure.reuseport \
            --providers.kubernetesingressnginx.httpentrypoint=web --providers.kubernetesingressnginx.httpsentrypoint=websecure \
            --providers.kubernetesingressnginx.throttleduration=300ms";
        let folder = Folder::new();
        let _server = traefik::launch(&stack.cluster, &folder, ADDRESS, STANDARD_PORTS, arguments);
        Self { client: Client::new(ADDRESS, STANDARD_PORTS, &stack.roots()), _server, _folder: folder }
    }
}
