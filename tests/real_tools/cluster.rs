//! A real etcd and kube-apiserver on loopback. No controller runs.

use std::fs::File;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};

use crate::support::build::{CERT_MANAGER, object};
use crate::support::{Folder, Outcome, PROGRAM, command, objects, repository, run};
use crate::tools::{Helm, crds, tool};

/// Cozystack serves Tenant from an aggregated API, for which this stands.
const TENANT_CRD: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: tenants.apps.cozystack.io}
spec:
  group: apps.cozystack.io
  names: {kind: Tenant, plural: tenants}
  scope: Namespaced
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

pub struct Server {
    process: Child,
    log: String,
}

impl Server {
    /// Runs `command` until the result is dropped, with its output in the file `log`.
    pub fn start(command: &mut Command, log: &str) -> Self {
        let file = File::create(log).unwrap();
        let process = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        Self {
            process: process.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}")),
            log: log.into(),
        }
    }

    /// What the server has printed so far.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.log).unwrap_or_default()).into()
    }
}

/// A loopback address with a port that is free just now.
pub fn free_address() -> SocketAddr {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap()
}

/// Asks again until `attempt` succeeds, since servers act on a change a moment later.
#[track_caller]
pub fn eventually<T>(attempt: impl FnMut() -> Result<T, String>) -> T {
    within(Duration::from_secs(60), Duration::from_millis(300), attempt)
}

/// Asks again after each `pause` until `attempt` succeeds, and fails the test after `limit`.
#[track_caller]
pub fn within<T>(limit: Duration, pause: Duration, mut attempt: impl FnMut() -> Result<T, String>) -> T {
    let deadline = Instant::now() + limit;
    loop {
        match attempt() {
            Ok(result) => return result,
            Err(reason) => assert!(Instant::now() < deadline, "still after {limit:?}: {reason}"),
        }
        std::thread::sleep(pause);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
        // The log is about to be deleted, and often tells why the test failed.
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            eprintln!("\nthe end of {}:", self.log);
            lines[lines.len().saturating_sub(15)..].iter().for_each(|line| eprintln!("  {line:.400}"));
        }
    }
}

pub struct Cluster {
    servers: Vec<Server>,
    /// Its contexts are `admin`, the current one, and `limited`, a user with no role.
    pub kubeconfig: String,
    folder: Folder,
}

impl Cluster {
    /// With no CRDs. `more` holds further arguments for the API server.
    pub fn empty(more: &str) -> Self {
        // Something else may take a port between its choice and its use.
        Self::start(more)
            .or_else(|_| Self::start(more))
            .unwrap_or_else(|log| panic!("the API server did not start:\n{log}"))
    }

    /// With the CRDs of Gateway API and cert-manager only.
    pub fn plain() -> Self {
        let cluster = Self::empty("");
        cluster.add_crds(&["gateway.networking.k8s.io", "cert-manager.io"]);
        cluster
    }

    /// As [`Self::plain`], with Envoy Gateway's newer release of Gateway API. That release has UDPRoutes,
    /// and serves every kind of route as `v1`.
    pub fn with_every_route_kind() -> Self {
        let cluster = Self::empty("");
        cluster.create_crds(&[crds("envoy-gateway").join("gatewayapi-crds.yaml")]);
        cluster.add_crds(&["cert-manager.io"]);
        cluster
    }

    /// With Cozystack's and Flux's as well.
    pub fn full() -> Self {
        let cluster = Self::plain();
        cluster.apply(TENANT_CRD);
        cluster.add_crds(&["gateway.cozystack.io", "helm.toolkit.fluxcd.io"]);
        cluster
    }

    fn start(more: &str) -> Result<Self, String> {
        let folder = Folder::new();
        let [client, peer, secure] = [(); 3]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|socket| socket.local_addr().unwrap());
        let key = folder.path("key");
        run(tool("openssl").args(["genrsa", "-out", &key, "2048"]), "").ok();
        let tokens = folder.write("tokens", "admin,admin,1,system:masters\nlimited,limited,2\n");
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{ "name": "test", "cluster": { "server": format!("https://{secure}"), "insecure-skip-tls-verify": true } }],
            "users": (["admin", "limited"].map(|name| json!({ "name": name, "user": { "token": name } }))),
            "contexts": (["admin", "limited"].map(|name| json!({ "name": name, "context": { "cluster": "test", "user": name } }))),
            "current-context": "admin",
        });
        let mut cluster = Self {
            servers: Vec::new(),
            kubeconfig: folder.write("kubeconfig", kubeconfig.to_string()),
            folder,
        };
        let (data, certificates) = (cluster.folder.path("etcd"), cluster.folder.path("certificates"));
        let etcd = cluster.spawn("etcd", &format!(
            "--data-dir={data} --listen-client-urls=http://{client} --advertise-client-urls=http://{client} \
             --listen-peer-urls=http://{peer} --initial-advertise-peer-urls=http://{peer} --initial-cluster=default=http://{peer}"
        ));
        let api_server = cluster.spawn("kube-apiserver", &format!(
            "--etcd-servers=http://{client} --bind-address=127.0.0.1 --secure-port={} --cert-dir={certificates} \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file={tokens} --authorization-mode=RBAC \
             --service-account-key-file={key} --service-account-signing-key-file={key} --service-account-issuer=https://test.invalid {more}",
            secure.port()
        ));
        cluster.servers = vec![api_server, etcd];
        let deadline = Instant::now() + Duration::from_secs(120);
        while cluster.kubectl("get --raw=/readyz --request-timeout=5s", "").status != 0 {
            if Instant::now() > deadline
                || cluster.servers.iter_mut().any(|server| server.process.try_wait().unwrap().is_some())
            {
                return Err(cluster.folder.read("etcd.log") + &cluster.folder.read("kube-apiserver.log"));
            }
            std::thread::sleep(Duration::from_millis(300));
        }
        Ok(cluster)
    }

    fn spawn(&self, name: &str, arguments: &str) -> Server {
        Server::start(
            tool(name).args(arguments.split_whitespace()),
            &self.folder.path(&format!("{name}.log")),
        )
    }

    /// Runs these of Kubernetes' controllers, separated by commas, until the result is dropped.
    pub fn run_controller(&self, names: &str) -> Server {
        let arguments = format!(
            "--kubeconfig={} --controllers={names} --leader-elect=false --secure-port=0",
            self.kubeconfig
        );
        self.spawn("kube-controller-manager", &arguments)
    }

    /// Creates the CRDs of these API groups, from the folder `TENANTGATE_CRDS`.
    pub fn add_crds(&self, groups: &[&str]) {
        let folder =
            std::env::var_os("TENANTGATE_CRDS").map_or_else(|| repository("target/crds"), Into::into);
        let entries = std::fs::read_dir(&folder).unwrap_or_else(|_| {
            panic!("no CRDs in {}; run .ci/fetch-crds, or set TENANTGATE_CRDS", folder.display())
        });
        let is_wanted = |path: &PathBuf| {
            groups.iter().any(|group| path.file_name().unwrap().to_str().unwrap().starts_with(group))
        };
        self.create_crds(&Vec::from_iter(entries.map(|entry| entry.unwrap().path()).filter(is_wanted)));
    }

    /// Creates the CRDs in these files and folders, and waits until the API server serves them.
    pub fn create_crds(&self, paths: &[PathBuf]) {
        let mut kubectl = tool("kubectl");
        self.connect(&mut kubectl).arg("create");
        for path in paths {
            kubectl.arg("-f").arg(path);
        }
        run(&mut kubectl, "").ok();
        self.kubectl("wait --for=condition=Established --timeout=120s crd --all", "").ok();
    }

    /// `arguments` are split at spaces.
    pub fn kubectl(&self, arguments: &str, stdin: &str) -> Outcome {
        run(self.connect(&mut tool("kubectl")).args(arguments.split_whitespace()), stdin)
    }

    pub fn tenantgate(&self, arguments: &[&str], stdin: &str) -> Outcome {
        run(
            self.connect(&mut command(PROGRAM)).env("PATH", crate::tools::bin("common")).args(arguments),
            stdin,
        )
    }

    pub fn connect<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        command.env("KUBECONFIG", &self.kubeconfig).env("KUBECACHEDIR", self.folder.path("cache"))
    }

    pub fn helm(&self, major: u8) -> Helm {
        Helm::new(major, Some(&self.kubeconfig))
    }

    pub fn apply(&self, manifests: &str) {
        self.kubectl("apply -f -", manifests).ok();
    }

    pub fn add_namespaces(&self, names: &[&str]) {
        self.apply(&names.iter().map(|name| object("v1", "Namespace", name, "")).collect::<String>());
    }

    /// Creates ClusterIssuers of these names. The charts refuse values that name one which does not exist.
    pub fn add_issuers(&self, names: &[&str]) {
        let issuer = |name: &&str| object(CERT_MANAGER, "ClusterIssuer", name, "spec: {selfSigned: {}}");
        self.apply(&String::from_iter(names.iter().map(issuer)));
    }

    /// The items of `kubectl get ARGUMENTS`.
    pub fn list(&self, arguments: &str) -> Vec<Json> {
        objects(&self.kubectl(&format!("get {arguments} -o json"), "").ok())[0]["items"]
            .as_array()
            .unwrap()
            .clone()
    }
}
