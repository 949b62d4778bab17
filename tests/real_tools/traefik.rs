//! A real Traefik as the Gateway controller and proxy of a test's cluster, on a loopback address
//! of its own. This starts much faster than a [`crate::stack::Stack`], because cert-manager does
//! not run: a test CA signs what the Certificates ask for.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use serde_json::{Value as Json, json};

use crate::authority::Authority;
use crate::cluster::{Cluster, Server, eventually, free_address};
use crate::requests::backend::start_echo;
use crate::requests::probe::Probe;
use crate::requests::routes::{route_to, rules_to};
use crate::requests::{Answer, Client, Ports};
use crate::support::build::{GATEWAY_API, object};
use crate::support::{Folder, id};
use crate::tools::tool;

/// The classes that Traefik serves. To it, the edge class is one more.
pub const CLASSES: [&str; 2] = ["traefik", "edge-tunnel"];

/// The `rules` of a route that sends `path` to the backend, which then names the route as `id`.
pub fn rules(id: &str, path: &str) -> Json {
    rules_to(backend("echo"), id, path)
}

/// EndpointSlices refuse loopback addresses, so the backends are in Traefik's own file.
pub fn backend(name: &str) -> Json {
    json!([{ "group": "traefik.io", "kind": "TraefikService", "name": format!("{name}@file"), "port": 80 }])
}

/// An HTTPRoute with [`rules`]. `parent` is the inside of one parentRef.
pub fn served_route(id: &str, parent: &str, hostnames: &str, path: &str) -> String {
    route_to(backend("echo"), id, parent, hostnames, path)
}

/// The manifest of a GatewayClass that Traefik serves.
pub fn gateway_class(name: &str) -> String {
    object(GATEWAY_API, "GatewayClass", name, "spec: {controllerName: traefik.io/gateway-controller}")
}

/// Runs Traefik for `cluster` until the result is dropped. `more` holds further arguments. It also reads
/// each file in `folder`'s subfolder `dynamic`.
pub fn launch(
    cluster: &Cluster,
    folder: &Folder,
    address: Ipv4Addr,
    [http, https]: Ports,
    more: &str,
) -> Server {
    // No client trusts it. Without one, Traefik makes a new RSA key after every change.
    let fallback = Authority::new().sign(&["fallback.invalid"]);
    let fallback = json!({ "certFile": fallback.certificate, "keyFile": fallback.key });
    folder.write(
        "dynamic/tls.yaml",
        json!({ "tls": { "stores": { "default": { "defaultCertificate": fallback } } } }).to_string(),
    );
    let dynamic = folder.path("dynamic");
    let arguments = format!(
        "--providers.file.directory={dynamic} --providers.kubernetesgateway --providers.providersthrottleduration=100ms \
         --global.checknewversion=false --global.sendanonymoususage=false \
         --entrypoints.web.address={address}:{http} --entrypoints.websecure.address={address}:{https} {more}"
    );
    Server::start(
        cluster.connect(&mut tool("traefik")).args(arguments.split_whitespace()),
        &folder.path("traefik.log"),
    )
}

pub struct Traefik<'a> {
    pub client: Client,
    cluster: &'a Cluster,
    authority: Authority,
    /// Where the backend named `tls` listens once [`Self::start_tls_backend`] is called.
    tls_backend: SocketAddr,
    probe: Probe,
    _server: Server,
    folder: Folder,
}

impl<'a> Traefik<'a> {
    pub fn start(cluster: &'a Cluster, ports: Ports) -> Self {
        let (folder, address, tls_backend) = (Folder::new(), own_address(ports), free_address());
        let echo = format!("http://{}", start_echo(Ipv4Addr::LOCALHOST));
        let backends = json!({
            "http": { "services": { "echo": { "loadBalancer": { "servers": [{ "url": echo }] } } } },
            "tcp": { "services": { "tls": { "loadBalancer": { "servers": [{ "address": tls_backend }] } } } },
        });
        folder.write("dynamic/backends.yaml", backends.to_string());
        let _server = launch(cluster, &folder, address, ports, "");
        cluster.apply(&CLASSES.map(gateway_class).concat());
        let probe = Probe::install(cluster, "traefik", ports[0], served_route);
        let authority = Authority::new();
        let client = Client::new(address, ports, &authority.root.certificate);
        Self { client, cluster, authority, tls_backend, probe, _server, folder }
    }

    /// Creates or replaces the TLS Secret `namespace/name` with a new certificate for `names`.
    pub fn write_secret(&self, id: &str, names: &[&str]) {
        self.cluster.apply(&self.authority.sign(names).secret(id));
    }

    pub fn issue_certificates(&self) {
        self.authority.issue_certificates(self.cluster);
    }

    /// Starts the backend named `tls`. It ends TLS itself, with a certificate that no Secret holds.
    pub fn start_tls_backend(&self, name: &str) -> Server {
        let pair = self.authority.sign(&[name]);
        let both = self.folder.write("backend.pem", pair.certificate + &pair.key);
        let arguments = ["s_server", "-www", "-accept", &self.tls_backend.to_string(), "-cert", &both];
        Server::start(tool("openssl").args(arguments), &self.folder.path("backend.log"))
    }

    /// Waits until `url` gets this answer.
    #[track_caller]
    pub fn expect(&self, url: &str, expected: Answer) {
        self.client.expect(url, expected);
    }

    /// Waits until Traefik serves everything applied so far.
    #[track_caller]
    pub fn settle(&self) {
        self.probe.settle(self.cluster, &self.client);
    }

    /// The `Accepted` reason that Traefik gives each route of these kinds on its first parent, by [`id`].
    pub fn verdicts(&self, kinds: &str) -> Vec<(String, String)> {
        self.settle();
        let verdict = |route: &Json| {
            let conditions = route["status"]["parents"][0]["conditions"].as_array();
            let accepted = conditions.into_iter().flatten().find(|condition| condition["type"] == "Accepted");
            let reason = accepted.and_then(|accepted| accepted["reason"].as_str());
            reason.map(|reason| (id(route), reason.into())).ok_or(format!("{} has no verdict", id(route)))
        };
        eventually(|| self.cluster.list(&format!("{kinds} -A")).iter().map(verdict).collect())
    }
}

/// A listener needs an entry point on exactly its port, so each Traefik has its own address in 127/8.
fn own_address(ports: Ports) -> Ipv4Addr {
    let address = Ipv4Addr::new(127, fastrand::u8(1..), fastrand::u8(..), fastrand::u8(1..255));
    for port in ports {
        TcpListener::bind((address, port)).unwrap_or_else(|error| {
            panic!("cannot listen on {address}:{port}: {error}; see the tests in docs/architecture.md")
        });
    }
    address
}
