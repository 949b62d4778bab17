//! Flux's controllers, with a chart repository on loopback.

use std::collections::HashMap;

use serde_json::{Value as Json, json};

use crate::applications::MATCHED;
use crate::cluster::{Cluster, Server, eventually, free_address};
use crate::requests::Answer;
use crate::support::build::{FIT, MODES, OWN_VALUES, SETS, object};
use crate::support::{Folder, PROGRAM, command, id, objects, repository, run};
use crate::tools::{Helm, bin, crds};
use crate::traefik::Traefik;
use crate::web::Web;

pub struct Flux<'a> {
    cluster: &'a Cluster,
    helm: Helm,
    controllers: Controllers,
    folder: Folder,
}

pub struct Controllers {
    servers: HashMap<&'static str, Server>,
    _folder: Folder,
}

impl Controllers {
    /// Runs these of Flux's controllers until the result is dropped.
    pub fn start(cluster: &Cluster, names: &[&'static str]) -> Self {
        cluster.create_crds(&Vec::from_iter(names.iter().map(|name| crds(name))));
        let folder = Folder::new();
        let (storage, artifacts) = (folder.write("storage/.keep", "").replace("/.keep", ""), free_address());
        let start = |&name: &&'static str| {
            let own = match name {
                "source-controller" => {
                    format!(
                        "--storage-path={storage} --storage-addr={artifacts} --storage-adv-addr={artifacts}"
                    )
                }
                _ => "--requeue-dependency=1s --feature-gates=ExternalArtifact=true".into(),
            };
            let arguments = format!(
                "--health-addr={} --metrics-addr={} --min-retry-delay=200ms --max-retry-delay=1s {own}",
                free_address(),
                free_address()
            );
            let mut controller = command(bin(name).join(name));
            controller
                .env_clear()
                .env("KUBECONFIG", &cluster.kubeconfig)
                .env("HOME", folder.path(""))
                .args(arguments.split_whitespace());
            (name, Server::start(&mut controller, &folder.path(&format!("{name}.log"))))
        };
        Self { servers: names.iter().map(start).collect(), _folder: folder }
    }

    fn helm_log(&self) -> String {
        self.servers["helm-controller"].log()
    }
}

impl<'a> Flux<'a> {
    pub fn start(cluster: &'a Cluster) -> Self {
        let (folder, helm) = (Folder::new(), Helm::new(4, None));
        let (charts, app) = (folder.path("charts"), folder.path("app"));
        helm.run(&format!("create {app}")).ok();
        helm.run(&format!("package charts/tenant-gateway charts/platform {app} -d {charts}")).ok();
        helm.run(&format!("repo index {charts}")).ok();
        let controllers = Controllers::start(cluster, &["source-controller", "helm-controller"]);
        let spec = format!("spec: {{interval: 1h, url: 'http://{}'}}", Web::serving(charts).address);
        cluster.apply(&object("source.toolkit.fluxcd.io/v1", "HelmRepository", "default/charts", &spec));
        Self { cluster, helm, controllers, folder }
    }

    fn template(&self, chart: &str, namespace: &str, values: &Json) -> String {
        let values = self.folder.write("chart-values.json", values.to_string());
        self.helm
            .run(&format!(
                "template {chart} {}/{chart}-0.1.0.tgz -n {namespace} -f {values}",
                self.folder.path("charts")
            ))
            .ok()
    }

    /// A HelmRelease with `values`, whose entry was compiled for `compiled_for`.
    pub fn compile(
        &self,
        chart: &str,
        namespace: &str,
        [values, compiled_for]: [&Json; 2],
        options: &[&str],
    ) -> String {
        let release = json!({
            "apiVersion": "helm.toolkit.fluxcd.io/v2",
            "kind": "HelmRelease",
            "metadata": { "name": chart, "namespace": namespace },
            "spec": {
                "interval": "1h",
                "chart": { "spec": { "chart": chart, "sourceRef": { "kind": "HelmRepository", "name": "charts", "namespace": "default" } } },
                // No controller makes a Certificate or a Deployment ready here.
                "install": { "disableWait": true },
                "upgrade": { "disableWait": true },
                "driftDetection": { "mode": "enabled" },
                "values": values,
            },
        });
        let file = self.folder.write("release.yaml", serde_yaml::to_string(&release).unwrap());
        run(
            command(PROGRAM).args(["flux", "--release", &file]).args(options),
            self.template(chart, namespace, compiled_for),
        )
        .ok();
        self.folder.read("release.yaml")
    }

    /// Applies a HelmRelease, and returns its Ready condition once the controller has acted on it.
    pub fn apply(&self, name: &str, namespace: &str, release: &str) -> Json {
        self.cluster.kubectl("apply --server-side -f -", release).ok();
        self.settled(name, namespace, |_| true)
    }

    fn release(&self, chart: &str, namespace: &str, values: [&Json; 2], options: &[&str]) -> Json {
        self.apply(chart, namespace, &self.compile(chart, namespace, values, options))
    }

    fn settled(&self, name: &str, namespace: &str, is_done: impl Fn(&Json) -> bool) -> Json {
        eventually(|| {
            let release = objects(
                &self.cluster.kubectl(&format!("get helmrelease {name} -n {namespace} -o json"), "").ok(),
            )
            .remove(0);
            let conditions = release["status"]["conditions"].as_array().cloned().unwrap_or_default();
            let ready =
                conditions.into_iter().find(|condition| condition["type"] == "Ready").unwrap_or_default();
            let has_acted = ready["reason"]
                .as_str()
                .is_some_and(|reason| reason.starts_with("Install") || reason.starts_with("Upgrade"));
            let is_settled = has_acted
                && ready["observedGeneration"] == release["metadata"]["generation"]
                && is_done(&release["status"]);
            if is_settled {
                Ok(ready)
            } else {
                Err(format!("{}\n{}", release["status"], self.controllers.helm_log()))
            }
        })
    }

    /// Has the controller compare the release with the cluster, and returns whether it has ever seen drift.
    fn finds_drift(&self, name: &str, namespace: &str) -> bool {
        let token = fastrand::u64(..).to_string();
        self.cluster.kubectl(&format!("annotate --overwrite helmrelease {name} -n {namespace} reconcile.fluxcd.io/requestedAt={token}"), "").ok();
        self.settled(name, namespace, |status| status["lastHandledReconcileAt"] == *token);
        self.controllers.helm_log().contains("detected changes in cluster state")
    }

    fn live(&self) -> Vec<(String, Json)> {
        specs(self.cluster.list("gateways,listenersets,issuers,certificates,httproutes -A"))
    }
}

fn specs(objects: Vec<Json>) -> Vec<(String, Json)> {
    let mut specs: Vec<_> = objects.iter().map(|object| (id(object), object["spec"].clone())).collect();
    specs.sort_by(|a, b| a.0.cmp(&b.0));
    specs
}

#[track_caller]
pub fn assert_ready(condition: Json) {
    assert_eq!(condition["status"], "True", "{condition}");
}

#[test]
fn an_entry_gives_the_filters_objects_in_every_mode_and_a_stale_one_changes_nothing() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["tenant-acme"]);
    let flux = Flux::start(&cluster);
    let (chart, namespace) = ("tenant-gateway", "tenant-acme");
    let platform = flux.folder.write("platform.yaml", "gateway: {edgeTerminatedClasses: [edge-tunnel]}");
    let values = json!({ "apex": "acme.example.org", "hostnames": ["www.acme.example.org"] });
    for (mode, set) in MODES {
        let options = ["-f", &platform, "--set", set];
        assert_ready(flux.release(chart, namespace, [&values; 2], &options));
        let filtered = run(command(PROGRAM).args(options), flux.template(chart, namespace, &values)).ok();
        assert_eq!(flux.live(), specs(objects(&filtered)), "{mode}");
        assert!(!flux.finds_drift(chart, namespace), "{mode}");
    }

    cluster
        .kubectl(
            r#"patch gateway cozystack -n tenant-acme --type=merge -p {"spec":{"gatewayClassName":"other"}}"#,
            "",
        )
        .ok();
    assert!(flux.finds_drift(chart, namespace));

    let before = flux.live();
    let stale =
        flux.release(chart, namespace, [&json!({ "apex": "new.example.org" }), &values], &["-f", &platform]);
    assert!(stale["status"] == "False" && stale["message"].as_str().unwrap().contains("test"), "{stale}");
    assert_eq!(flux.live(), before);
}

#[test]
fn a_fitted_application_is_served_and_can_bring_its_set() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["team-pay", "team-refunds", "team-web"]);
    let (flux, traefik) = (Flux::start(&cluster), Traefik::start(&cluster, [8000, 8443]));
    let name = "shop.refunds.pay.corp.example";
    let mut platform = objects(OWN_VALUES).remove(0);
    platform["tenantgate"]["tenants"]["team-refunds"]["hostnames"] = json!([name]);
    assert_ready(flux.release("platform", "default", [&platform; 2], &[]));

    let values = flux.folder.write("platform.yaml", OWN_VALUES);
    let app = json!({ "httpRoute": { "enabled": true, "hostnames": [name], "annotations": { "tenantgate/fit": "true" } } });
    assert_ready(flux.release("app", "team-refunds", [&app; 2], &["-f", &values, "--set", FIT]));
    traefik.issue_certificates();
    traefik.expect(&format!("https://{name}/headers"), MATCHED);
    traefik.expect(&format!("http://{name}/headers"), Answer::Redirect(format!("https://{name}/headers")));

    assert_ready(flux.release("app", "team-refunds", [&app; 2], &["-f", &values, "--set", SETS]));
    assert_eq!(cluster.list("listenersets,certificates,httproutes -n team-refunds").len(), 4);
    let annotations = &cluster.list("httproutes -n team-refunds --field-selector metadata.name=app")[0]["metadata"]
        ["annotations"];
    assert!(!annotations.to_string().contains("config.kubernetes.io"), "{annotations}");
    assert!(!flux.finds_drift("app", "team-refunds") && !flux.finds_drift("platform", "default"));
}

#[test]
fn an_entry_gives_the_stated_listeners_and_gateways() {
    let cluster = Cluster::plain();
    cluster.add_namespaces(&["team-pay"]);
    let flux = Flux::start(&cluster);
    let read = |file: &str| {
        objects(&std::fs::read_to_string(repository("fixtures/cases/stated-listeners").join(file)).unwrap())
    };
    assert_ready(flux.release("platform", "default", [&read("values.yaml")[0]; 2], &[]));
    assert_eq!(flux.live(), specs(read("expected.yaml")));
    assert!(!flux.finds_drift("platform", "default"));
}
