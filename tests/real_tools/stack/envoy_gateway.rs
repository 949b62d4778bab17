//! Envoy Gateway, which reads the cluster and runs one real Envoy as a process beside itself.

use serde_json::json;

use super::CLASS;
use crate::cluster::{Cluster, Server};
use crate::support::build::{GATEWAY_API, object};
use crate::support::{Folder, command, run};
use crate::tools::{bin, crds};

const NAMESPACE: &str = "envoy-gateway-system";
const API_VERSION: &str = "gateway.envoyproxy.io/v1alpha1";

/// Envoy Gateway looks for Envoy under this version, and tries to download it if it is not there.
const ENVOY_VERSION: &str = "1.40.2";

/// Envoy Gateway reads its own key from `/certs`, which a test must not create on the machine. So it
/// runs under a root of its own, which has that folder and a link to everything in the real root.
const WITH_CERTS: &str = r#"
mkdir "$ROOT" && mount -t tmpfs root "$ROOT" && cd "$ROOT"
mkdir .real && mount --rbind / .real
for path in /*; do [ "$path" = /certs ] || ln -s ".real$path" .; done
ln -s "$CERTS" certs
exec unshare --root=. "$@"
"#;

/// Creates Envoy Gateway's release of the Gateway API CRDs and the class, and starts the controller.
pub fn start(cluster: &Cluster, folder: &Folder) -> Server {
    let needed = [
        "gatewayapi-crds.yaml",
        "gateway.envoyproxy.io_envoyproxies.yaml",
        "gateway.envoyproxy.io_clienttrafficpolicies.yaml",
        "gateway.envoyproxy.io_securitypolicies.yaml",
    ];
    cluster.create_crds(&needed.map(|file| crds("envoy-gateway").join(file)));
    cluster.add_namespaces(&[NAMESPACE]);
    cluster.apply(&gateway_class());

    let [config, data, state, runtime] = ["config", "data", "state", "runtime"].map(|name| folder.path(name));
    let envoy_folder = format!("{data}/envoy-versions/{ENVOY_VERSION}/bin");
    std::fs::create_dir_all(&envoy_folder).unwrap();
    std::os::unix::fs::symlink(bin("envoy").join("envoy"), format!("{envoy_folder}/envoy")).unwrap();
    let program = bin("envoy-gateway").join("envoy-gateway");
    run(command(&program).args(["certgen", "--local", "--config-home", &config]), "").ok();

    let configuration = json!({
        "apiVersion": API_VERSION,
        "kind": "EnvoyGateway",
        "gateway": { "controllerName": "gateway.envoyproxy.io/gatewayclass-controller" },
        "logging": { "level": { "default": "warn" } },
        "provider": { "type": "Custom", "custom": {
            "resource": { "type": "Kubernetes", "kubernetes": { "leaderElection": { "disable": true } } },
            "infrastructure": {
                "type": "Host",
                "host": { "configHome": config, "dataHome": data, "stateHome": state, "runtimeDir": runtime },
            },
        } },
    });
    let mut unshare = command("unshare");
    cluster
        .connect(&mut unshare)
        .args(["--mount", "sh", "-ec", WITH_CERTS, "sh"])
        .arg(program)
        .args(["server", "--config-path", &folder.write("envoy-gateway.yaml", configuration.to_string())])
        .env("ROOT", folder.path("root"))
        .env("CERTS", format!("{config}/certs/envoy-gateway"))
        .env("ENVOY_VERSION", ENVOY_VERSION);
    Server::start(&mut unshare, &folder.path("envoy-gateway.log"))
}

fn gateway_class() -> String {
    let proxy = json!({
        // Otherwise each Gateway gets its own Envoy, and they would all listen on the same ports.
        "mergeGateways": true,
        "concurrency": 1,
        // Hot restart uses shared memory, which the Envoys of two tests would have in common.
        "extraArgs": ["--disable-hot-restart"],
        "telemetry": { "accessLog": { "disable": true } },
    });
    let class = json!({
        "controllerName": "gateway.envoyproxy.io/gatewayclass-controller",
        "parametersRef": { "group": "gateway.envoyproxy.io", "kind": "EnvoyProxy", "name": CLASS, "namespace": NAMESPACE },
    });
    object(API_VERSION, "EnvoyProxy", &format!("{NAMESPACE}/{CLASS}"), &format!("spec: {proxy}"))
        + &object(GATEWAY_API, "GatewayClass", CLASS, &format!("spec: {class}"))
}
