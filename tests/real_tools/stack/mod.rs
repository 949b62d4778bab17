//! A cluster in which certificates are really issued and requests are really served.
//!
//! ```text
//! client ──> Envoy or Traefik ──> the echo backend, or a solver Pod      (pods.rs)
//!                  ^ HTTP-01
//! cert-manager ──> Pebble ──> DNS <── cert-manager's RFC 2136 updates
//! ```
//!
//! The programs need ports 53, 80 and 443, so each test has a network of its own. Nothing
//! outside that network can be reached from it.

mod ca_issuer;
mod cert_manager;
mod dns;
mod envoy_gateway;
mod network;
mod pebble;
mod pods;
mod second_proxy;

use std::cell::RefCell;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use serde_json::json;

pub use self::ca_issuer::CaIssuer;
pub use self::cert_manager::{is_ready, start_renewal};
pub use self::dns::{Dns, UNRESOLVED_NAME};
pub use self::network::{POD_ADDRESS, run_inside};
use self::pebble::Pebble;
use self::pods::Pods;
pub use self::second_proxy::{ADDRESS as SECOND_ADDRESS, SecondProxy};
use crate::authority::Authority;
use crate::cluster::{Cluster, Server};
use crate::requests::backend::serve;
use crate::requests::probe::Probe;
use crate::requests::routes::route_to;
use crate::requests::watch::{self, Report};
use crate::requests::{Answer, Client, STANDARD_PORTS};
use crate::support::build::object;
use crate::support::{Folder, objects};
use crate::traefik;

/// The one GatewayClass. It has this name on both dataplanes, so that the same values work on both.
pub const CLASS: &str = "proxy";

#[derive(Clone, Copy, Debug)]
pub enum Dataplane {
    /// One Envoy serves all Gateways, so only one Gateway can have a listener without a hostname.
    EnvoyGateway,
    /// It has no ListenerSets.
    Traefik,
}

/// Makes two tests of the function `name(&Stack)`: `name::on_envoy_gateway` and `name::on_traefik`.
macro_rules! on_both_dataplanes {
    ($name:ident) => {
        mod $name {
            use crate::stack::{Dataplane, Stack};

            #[test]
            fn on_envoy_gateway() {
                Stack::run(Dataplane::EnvoyGateway, super::$name);
            }

            #[test]
            fn on_traefik() {
                Stack::run(Dataplane::Traefik, super::$name);
            }
        }
    };
}
pub(crate) use on_both_dataplanes;

/// An HTTPRoute to the echo backend, and the Service that it needs in its namespace.
/// `parent` is the inside of one parentRef. A request that it serves gets `Answer::route(id)`.
pub fn echo_route(id: &str, parent: &str, hostnames: &str, path: &str) -> String {
    let (namespace, _) = id.split_once('/').unwrap();
    let spec = "spec: {selector: {app: echo}, ports: [{name: http, port: 80}]}";
    object("v1", "Service", &format!("{namespace}/echo"), spec)
        + &route_to(json!([{ "name": "echo", "port": 80 }]), id, parent, hostnames, path)
}

pub struct Stack {
    /// It trusts Pebble and [`Self::authority`].
    pub client: Client,
    pub authority: Authority,
    pub pebble: Pebble,
    pub dns: Dns,
    probe: Probe,
    _pods: Pods,
    cert_manager: RefCell<Server>,
    _servers: [Server; 2],
    pub cluster: Arc<Cluster>,
    folder: Folder,
}

impl Stack {
    /// Starts a stack and runs `test` on it. This must be the whole body of the `#[test]` function,
    /// because that function is run a second time, inside the new network.
    pub fn run(dataplane: Dataplane, test: impl FnOnce(&Self)) {
        run_inside(|| test(&Self::start(dataplane)));
    }

    fn start(dataplane: Dataplane) -> Self {
        let (folder, authority) = (Folder::new(), Authority::new());
        let dns = Dns::start();
        let pebble = Pebble::start(&authority);
        let cluster = Arc::new(Cluster::empty(pebble::API_SERVER_ARGUMENTS));
        cert_manager::prepare(&cluster);
        let proxy = match dataplane {
            Dataplane::EnvoyGateway => envoy_gateway::start(&cluster, &folder),
            Dataplane::Traefik => {
                cluster.add_crds(&["gateway.networking.k8s.io"]);
                cluster.apply(&traefik::gateway_class(CLASS));
                traefik::launch(&cluster, &folder, Ipv4Addr::LOCALHOST, STANDARD_PORTS, "")
            }
        };
        // Solver routes stay without the garbage collector, and a Pod is refused without a ServiceAccount.
        let controllers = cluster
            .run_controller("garbage-collector-controller,namespace-controller,serviceaccount-controller");
        let cert_manager = RefCell::new(cert_manager::start(&cluster, &folder, &["--enable-gateway-api"]));
        let _servers = [proxy, controllers];
        let _pods = Pods::start(&cluster);
        let probe = Probe::install(&cluster, CLASS, STANDARD_PORTS[0], echo_route);
        pebble.replace_every_acme_server(&cluster);
        let roots = pebble.root() + &authority.root.certificate;
        let client = Client::new(Ipv4Addr::LOCALHOST, STANDARD_PORTS, &roots);
        let stack =
            Self { client, authority, pebble, dns, probe, _pods, cert_manager, _servers, cluster, folder };
        stack.settle();
        stack
    }

    /// The authorities that the clients trust, as PEM.
    fn roots(&self) -> String {
        self.pebble.root() + &self.authority.root.certificate
    }

    /// Runs `test` on a cluster that has no Gateway of the stack's own.
    pub fn without_probe(&self, test: impl FnOnce()) {
        self.cluster.kubectl("delete gateway,httproute probe -n kube-public", "").ok();
        test();
        Probe::install(&self.cluster, CLASS, STANDARD_PORTS[0], echo_route);
    }

    /// A client that sends every request to this port of the proxy, and trusts [`Self::authority`].
    pub fn client_at(&self, port: u16) -> Client {
        Client::new(Ipv4Addr::LOCALHOST, [port; 2], &self.authority.root.certificate)
    }

    /// Waits until the proxy serves everything applied so far.
    #[track_caller]
    pub fn settle(&self) {
        self.probe.settle(&self.cluster, &self.client);
    }

    /// Creates the Service `namespace/name`, whose port 80 leads to a server of the test's on [`POD_ADDRESS`].
    pub fn add_service(&self, id: &str, backend: SocketAddr) {
        self.add_service_of("TCP", id, backend);
    }

    /// Creates the Service `namespace/name`, and a server behind its port 80 that answers `Answer::route(id)`.
    /// A route that cannot set a header is known by this backend.
    pub fn add_named_backend(&self, id: &str) {
        let answer = format!("route {id}");
        self.add_service(id, serve(POD_ADDRESS, move |_| Some(answer.clone())));
    }

    /// As [`Self::add_service`], for a port of this protocol.
    pub fn add_service_of(&self, protocol: &str, id: &str, backend: SocketAddr) {
        let service =
            object("v1", "Service", id, &format!("spec: {{ports: [{{port: 80, protocol: {protocol}}}]}}"));
        let created = objects(&self.cluster.kubectl("create -o json -f -", &service).ok()).remove(0);
        self.cluster.apply(&pods::endpoint_slice(&created, backend).to_string());
    }

    /// Leads the Service `namespace/name`, which has no selector, to a server of the test's on [`POD_ADDRESS`].
    pub fn add_endpoint(&self, id: &str, backend: SocketAddr) {
        let (namespace, name) = id.split_once('/').unwrap();
        let service =
            &self.cluster.list(&format!("services -n {namespace} --field-selector metadata.name={name}"))[0];
        self.cluster.apply(&pods::endpoint_slice(service, backend).to_string());
    }

    /// Has cert-manager renew the Certificates that `kubectl get certificates SELECTION` lists, and waits for that.
    #[track_caller]
    pub fn renew_certificates(&self, selection: &str) {
        cert_manager::renew(&self.cluster, selection);
    }

    pub fn restart_cert_manager(&self, arguments: &[&str]) {
        self.cert_manager.replace(cert_manager::start(&self.cluster, &self.folder, arguments));
    }

    /// Waits until cert-manager has issued every Certificate as it now stands. There must be one.
    #[track_caller]
    pub fn wait_for_certificates(&self) {
        cert_manager::wait_for_certificates(&self.cluster);
    }

    /// Requests each URL from before `change` until the proxy serves what `change` applied.
    #[track_caller]
    pub fn requests_during(&self, sites: &[(&str, Answer)], change: impl FnOnce()) -> Report {
        watch::during(&self.client, sites, || {
            change();
            self.settle();
        })
    }
}
