//! Pebble, Let's Encrypt's ACME server for tests. It checks each challenge for real.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde_json::json;

use super::dns;
use crate::authority::Authority;
use crate::cluster::{Cluster, Server, eventually};
use crate::support::build::{CERT_MANAGER, object};
use crate::support::{Folder, command, run};
use crate::tools::{bin, tool};

const DIRECTORY: &str = "https://localhost:14000/dir";
const ROOT: &str = "https://localhost:15000/roots/0";

/// Turns on MutatingAdmissionPolicies, which [`Pebble::replace_every_acme_server`] needs.
pub const API_SERVER_ARGUMENTS: &str =
    "--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true";

pub struct Pebble {
    server: Server,
    folder: Folder,
}

impl Pebble {
    /// `authority` signs the certificate of Pebble's own HTTPS ports.
    pub(super) fn start(authority: &Authority) -> Self {
        let (folder, pair) = (Folder::new(), authority.sign(&["localhost"]));
        folder.write("authority.pem", &authority.root.certificate);
        let configuration = json!({ "pebble": {
            "listenAddress": "127.0.0.1:14000",
            "managementListenAddress": "127.0.0.1:15000",
            "certificate": folder.write("certificate.pem", pair.certificate),
            "privateKey": folder.write("key.pem", pair.key),
            "httpPort": 80,
            "tlsPort": 443,
            "retryAfter": { "authz": 1, "order": 1 },
            "keyAlgorithm": "ecdsa",
            "profiles": { "default": { "description": "90 days", "validityPeriod": 90 * 24 * 3600 } },
        } });
        let mut pebble = command(bin("pebble").join("pebble"));
        pebble.args([
            "-config",
            &folder.write("pebble.json", configuration.to_string()),
            "-dnsserver",
            dns::ADDRESS,
        ]);
        // By default Pebble sleeps, refuses requests and skips challenges, each at random.
        pebble.envs([
            ("PEBBLE_VA_NOSLEEP", "1"),
            ("PEBBLE_WFE_NONCEREJECT", "0"),
            ("PEBBLE_AUTHZREUSE", "0"),
        ]);
        Self { server: Server::start(&mut pebble, &folder.path("pebble.log")), folder }
    }

    /// The root of the certificates that Pebble issues, as PEM. It is new at each start.
    pub fn root(&self) -> String {
        let authority = self.folder.path("authority.pem");
        eventually(|| {
            let outcome = run(tool("curl").args(["--disable", "--fail", "--cacert", &authority, ROOT]), "");
            if outcome.status == 0 { Ok(outcome.stdout) } else { Err(outcome.stderr) }
        })
    }

    /// Makes the API server put Pebble into each ACME issuer as the issuer is written. Our Issuers
    /// name Let's Encrypt, and this way a test can install them with Helm as a user would.
    pub(super) fn replace_every_acme_server(&self, cluster: &Cluster) {
        let bundle = BASE64.encode(self.folder.read("authority.pem"));
        let patch = format!(
            "[JSONPatch{{op: 'add', path: '/spec/acme/server', value: '{DIRECTORY}'}}, \
              JSONPatch{{op: 'add', path: '/spec/acme/caBundle', value: '{bundle}'}}]"
        );
        let policy = json!({
            "matchConstraints": { "resourceRules": [{
                "apiGroups": ["cert-manager.io"],
                "apiVersions": ["v1"],
                "resources": ["issuers", "clusterissuers"],
                "operations": ["CREATE", "UPDATE"],
            }] },
            "matchConditions": [{ "name": "acme", "expression": "has(object.spec.acme)" }],
            "mutations": [{ "patchType": "JSONPatch", "jsonPatch": { "expression": patch } }],
            "reinvocationPolicy": "Never",
        });
        let version = "admissionregistration.k8s.io/v1beta1";
        cluster.apply(
            &(object(version, "MutatingAdmissionPolicy", "pebble", &format!("spec: {policy}"))
                + &object(version, "MutatingAdmissionPolicyBinding", "pebble", "spec: {policyName: pebble}")),
        );
        // The API server learns of a policy a moment later.
        let probes = acme_issuer("Issuer", "default/probe") + &acme_issuer("ClusterIssuer", "probe");
        eventually(|| {
            let outcome = cluster.kubectl("create --dry-run=server -o yaml -f -", &probes);
            let is_replaced = outcome.stdout.matches(DIRECTORY).count() == 2;
            is_replaced.then_some(()).ok_or(format!("the ACME server is not replaced: {outcome:?}"))
        });
    }

    /// Creates the ACME ClusterIssuer that the manual asks for, and returns the `--set` that names it.
    pub fn add_cluster_issuer(&self, cluster: &Cluster) -> &'static str {
        cluster.apply(&acme_issuer("ClusterIssuer", "shared-acme"));
        "tenantgate.issuerRef.name=shared-acme"
    }

    /// How many certificates Pebble has issued since it started.
    pub fn issued(&self) -> usize {
        self.server.log().matches("Issued certificate serial").count()
    }
}

/// An issuer whose HTTP-01 solver names no Gateway, so that each Certificate has to.
fn acme_issuer(kind: &str, id: &str) -> String {
    let acme = json!({
        "server": "https://replaced.invalid",
        "privateKeySecretRef": { "name": "shared-acme-account" },
        "solvers": [{ "http01": { "gatewayHTTPRoute": {} } }],
    });
    object(CERT_MANAGER, kind, id, &format!("spec: {{acme: {acme}}}"))
}
