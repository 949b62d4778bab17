//! A certificate authority that a test makes for itself.

use serde_json::{Value as Json, json};

use crate::cluster::Cluster;
use crate::support::build::object;
use crate::support::{Folder, run};
use crate::tools::tool;

/// A certificate and its private key, both as PEM.
pub struct KeyPair {
    pub certificate: String,
    pub key: String,
}

impl KeyPair {
    /// The manifest of a TLS Secret `namespace/name` that holds this pair.
    pub fn secret(&self, id: &str) -> String {
        let data = json!({ "tls.crt": self.certificate, "tls.key": self.key });
        object("v1", "Secret", id, &format!("type: kubernetes.io/tls\nstringData: {data}"))
    }
}

pub struct Authority {
    pub root: KeyPair,
    folder: Folder,
}

impl Authority {
    pub fn new() -> Self {
        let folder = Folder::new();
        Self { root: create(&folder, "ca", "-subj /CN=test-ca"), folder }
    }

    /// Signs a new certificate for exactly these names.
    pub fn sign(&self, names: &[&str]) -> KeyPair {
        let arguments = format!(
            "-subj /O=test -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:{}",
            names.join(",DNS:")
        );
        create(&self.folder, "leaf", &arguments)
    }

    /// Does cert-manager's part for every Certificate of the cluster.
    pub fn issue_certificates(&self, cluster: &Cluster) {
        for certificate in cluster.list("certificates -A") {
            let text = |value: &Json| value.as_str().unwrap().to_owned();
            let secret =
                [&certificate["metadata"]["namespace"], &certificate["spec"]["secretName"]].map(text);
            let names = certificate["spec"]["dnsNames"].as_array().unwrap();
            let pair = self.sign(&Vec::from_iter(names.iter().filter_map(Json::as_str)));
            cluster.apply(&pair.secret(&secret.join("/")));
        }
    }
}

fn create(folder: &Folder, name: &str, more: &str) -> KeyPair {
    let arguments = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -keyout {name}.key -out {name}.crt {more}"
    );
    run(tool("openssl").current_dir(folder.path("")).args(arguments.split(' ')), "").ok();
    KeyPair { certificate: folder.read(&format!("{name}.crt")), key: folder.read(&format!("{name}.key")) }
}
