//! Stands in for the Pods, since no kubelet runs. Each Service that has a selector gets an endpoint:
//! the Service of an HTTP-01 challenge leads to a solver, and every other to the echo backend.

use std::collections::HashMap;
use std::io::BufReader;
use std::net::SocketAddr;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value as Json, json};

use super::network::POD_ADDRESS;
use crate::cluster::Cluster;
use crate::requests::backend::{serve, start_echo};
use crate::support::id;
use crate::tools::tool;

const SOLVER_LABEL: &str = "acme.cert-manager.io/http01-solver";

pub struct Pods {
    _watches: [Watch; 2],
}

impl Pods {
    pub fn start(cluster: &Arc<Cluster>) -> Self {
        let keys_by_token = Arc::new(Mutex::new(HashMap::<String, String>::new()));
        let keys = Arc::clone(&keys_by_token);
        let solver = serve(POD_ADDRESS, move |head| {
            let token = head.first()?.split(' ').nth(1)?.strip_prefix("/.well-known/acme-challenge/")?;
            keys.lock().unwrap().get(token).cloned()
        });
        let pods = Watch::start(cluster, &format!("pods -l {SOLVER_LABEL}"), move |_, pod| {
            keys_by_token.lock().unwrap().insert(argument(pod, "--token="), argument(pod, "--key="));
        });

        let echo = start_echo(POD_ADDRESS);
        let services = Watch::start(cluster, "services", move |cluster, service| {
            if service["spec"]["selector"].is_null() {
                return;
            }
            let backend = if service["metadata"]["labels"][SOLVER_LABEL].is_null() { echo } else { solver };
            let outcome = cluster.kubectl("create -f -", &endpoint_slice(service, backend).to_string());
            // A namespace that is being deleted refuses the slice, and the watch has to go on.
            if outcome.status != 0 {
                eprintln!("{} gets no endpoint: {}", id(service), outcome.stderr);
            }
        });
        Self { _watches: [pods, services] }
    }
}

/// The value of the solver Pod's argument that starts with `prefix`.
fn argument(pod: &Json, prefix: &str) -> String {
    let arguments = pod["spec"]["containers"][0]["args"].as_array().unwrap();
    arguments.iter().find_map(|argument| argument.as_str()?.strip_prefix(prefix)).unwrap().into()
}

/// Leads every port of `service` to `backend`. The Service owns the slice, so both go together.
pub fn endpoint_slice(service: &Json, backend: SocketAddr) -> Json {
    let (metadata, ports) = (&service["metadata"], service["spec"]["ports"].as_array().into_iter().flatten());
    let port = |port: &Json| {
        let name = port["name"].as_str().unwrap_or("");
        json!({ "name": name, "protocol": port["protocol"], "port": backend.port() })
    };
    json!({
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {
            "name": metadata["uid"],
            "namespace": metadata["namespace"],
            "labels": { "kubernetes.io/service-name": metadata["name"] },
            "ownerReferences": [{ "apiVersion": "v1", "kind": "Service", "name": metadata["name"], "uid": metadata["uid"] }],
        },
        "addressType": "IPv4",
        "endpoints": [{ "addresses": [backend.ip()], "conditions": { "ready": true, "serving": true, "terminating": false } }],
        "ports": Vec::from_iter(ports.map(port)),
    })
}

/// A `kubectl get --watch` over all namespaces, which runs until it is dropped.
struct Watch(Child);

impl Watch {
    fn start(
        cluster: &Arc<Cluster>,
        what: &str,
        on_added: impl Fn(&Cluster, &Json) + Send + 'static,
    ) -> Self {
        let arguments = format!("get {what} -A --watch --output-watch-events -o json");
        let mut kubectl = tool("kubectl");
        cluster.connect(&mut kubectl).args(arguments.split(' ')).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut process = kubectl.spawn().unwrap();
        let (output, cluster) = (BufReader::new(process.stdout.take().unwrap()), Arc::clone(cluster));
        std::thread::spawn(move || {
            let events =
                serde_json::Deserializer::from_reader(output).into_iter::<Json>().map_while(Result::ok);
            events
                .filter(|event| event["type"] == "ADDED")
                .for_each(|event| on_added(&cluster, &event["object"]));
        });
        Self(process)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
