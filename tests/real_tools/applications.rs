//! The chart that `helm create` makes, through the filter.

use serde_json::{Value as Json, json};

use crate::cluster::{Cluster, eventually};
use crate::requests::Answer;
use crate::requests::routes::rules_to;
use crate::support::build::{FIT, OWN_VALUES, SETS};
use crate::support::{Folder, Outcome, PROGRAM, command, objects, run};
use crate::tools::Helm;
use crate::traefik::Traefik;

/// The platform of [`OWN_VALUES`], and applications' releases on it.
pub struct Platform<'a> {
    cluster: &'a Cluster,
    pub helm: Helm,
    folder: Folder,
}

/// The chart's Service has no endpoints, so a route that matches answers with this, and none with 404.
pub const MATCHED: Answer = Answer::Status(500);

impl<'a> Platform<'a> {
    pub fn new(cluster: &'a Cluster, major: u8) -> Self {
        if cluster.list("clusterissuers --field-selector metadata.name=corp-ca").is_empty() {
            cluster.add_issuers(&["corp-ca"]);
        }
        let platform = Self { cluster, helm: cluster.helm(major), folder: Folder::new() };
        platform.helm.run(&format!("create {}", platform.folder.path("app"))).ok();
        platform
    }

    /// Installs or upgrades the platform with `--set SET`.
    pub fn configure(&self, set: &str) {
        self.try_to_configure(set).ok();
    }

    /// As [`Self::configure`], with a second values file that holds `values`.
    pub fn configure_with(&self, values: &str, set: &str) {
        self.upgrade(values, set).ok();
    }

    /// As [`Self::configure`], for an upgrade that may be refused.
    pub fn try_to_configure(&self, set: &str) -> Outcome {
        self.upgrade("{}", set)
    }

    fn upgrade(&self, more: &str, set: &str) -> Outcome {
        let (values, more) =
            (self.folder.write("values.yaml", OWN_VALUES), self.folder.write("more.yaml", more));
        let resolved =
            run(command(PROGRAM).args(["values", "-f", &values, "-f", &more, "--set", set]), "").ok();
        self.folder.write("resolved.yaml", resolved);
        let chart =
            format!("platform charts/platform -f {values} -f {more} --set {set},createNamespaces=true");
        self.helm.run(&format!("upgrade --install {chart} --post-renderer tenantgate"))
    }

    /// Runs a line of the shell with the filter's settings in the environment.
    pub fn shell(&self, namespace: &str, line: &str) -> Outcome {
        let mut shell = command("sh");
        self.helm.configure(&mut shell).args(["-c", line]).env("CHART", self.folder.path("app"));
        run(
            shell
                .env("TENANTGATE_VALUES", self.folder.path("resolved.yaml"))
                .env("TENANTGATE_NAMESPACE", namespace),
            "",
        )
    }

    /// Installs or upgrades an application. Its route serves `/headers`, and calls itself `namespace/release`.
    pub fn install(&self, namespace: &str, release: &str, hostname: &str) {
        self.install_annotated(namespace, release, hostname, json!({}));
    }

    /// As [`Self::install`], with more annotations on the route.
    pub fn install_annotated(&self, namespace: &str, release: &str, hostname: &str, mut annotations: Json) {
        annotations["tenantgate/fit"] = "true".into();
        // The chart writes the backends itself.
        let rules = rules_to(json!([]), &format!("{namespace}/{release}"), "/headers");
        let route = json!({ "httpRoute": { "enabled": true, "hostnames": [hostname], "rules": rules, "annotations": annotations } });
        let values = self.folder.write("app.yaml", route.to_string());
        self.shell(namespace, &format!("helm upgrade --install {release} \"$CHART\" -n {namespace} -f {values} --post-renderer tenantgate")).ok();
    }

    /// How many objects of these kinds the applications' releases have brought.
    pub fn count(&self, kinds: &str) -> usize {
        self.cluster.list(&format!("{kinds} -A -l tenantgate/for-route")).len()
    }
}

pub const SITES: [(&str, &str); 2] =
    [("team-pay", "www.pay.corp.example"), ("team-refunds", "shop.refunds.pay.corp.example")];

fn is_served_and_follows_a_move(major: u8) {
    let cluster = Cluster::plain();
    let (traefik, platform) = (Traefik::start(&cluster, [8000, 8443]), Platform::new(&cluster, major));
    let settings = format!("{FIT},tenantgate.classes.edge-tunnel.ports.http=8000");
    platform.configure(&settings);
    SITES.iter().for_each(|(namespace, hostname)| platform.install(namespace, "app", hostname));
    platform.configure(&settings);
    traefik.issue_certificates();
    for (_, hostname) in SITES {
        traefik.expect(&format!("https://{hostname}/headers"), MATCHED);
        traefik.expect(&format!("https://{hostname}/other"), Answer::Status(404));
        traefik.expect(
            &format!("http://{hostname}/headers"),
            Answer::Redirect(format!("https://{hostname}/headers")),
        );
    }

    let state = platform.folder.write("state.yaml", cluster.tenantgate(&["snapshot"], "").ok());
    let plan =
        platform.shell("", &format!("tenantgate plan --state {state} --move team-pay=edge-tunnel -o json"));
    let plan = objects(&plan.stdout).remove(0);
    let refit = plan["notes"].as_array().unwrap().iter().find(|note| note["topic"] == "refit").unwrap();
    platform.configure(&format!("{settings},tenantgate.tenants.team-pay.gatewayClass=edge-tunnel"));
    for ((namespace, hostname), upgrade) in SITES.iter().zip(refit["commands"].as_array().unwrap()) {
        traefik.expect(&format!("http://{hostname}/headers"), Answer::Status(404));
        // The API server learns of the platform's new policy a moment later.
        eventually(|| match platform.shell(namespace, upgrade.as_str().unwrap()) {
            outcome if outcome.status == 0 => Ok(()),
            outcome => Err(outcome.stderr),
        });
    }
    SITES.iter().for_each(|(_, hostname)| traefik.expect(&format!("http://{hostname}/headers"), MATCHED));
}

#[test]
fn a_stock_chart_is_served_under_helm_3() {
    is_served_and_follows_a_move(3);
}

#[test]
fn a_stock_chart_is_served_under_helm_4() {
    is_served_and_follows_a_move(4);
}

#[test]
fn releases_bring_and_take_their_sets_and_the_gateway_stays_as_it_is() {
    for major in [3, 4] {
        let cluster = Cluster::plain();
        let platform = Platform::new(&cluster, major);
        let settings = format!("{SETS},tenantgate.isolation=true,admissionPolicy=Deny");
        platform.configure(&settings);
        let gateways = || {
            Vec::from_iter(
                cluster.list("gateways -A").iter().map(|gateway| gateway["metadata"]["generation"].clone()),
            )
        };
        let before = gateways();
        assert_eq!(before.len(), 2);
        SITES.iter().for_each(|(namespace, hostname)| platform.install(namespace, "app", hostname));
        platform.install("team-refunds", "app", "new.refunds.pay.corp.example");
        assert_eq!(["listenersets", "certificates", "httproutes"].map(|kind| platform.count(kind)), [2; 3]);
        assert!(json!(cluster.list("listenersets -A")).to_string().contains("new.refunds"));

        let state = platform.folder.write("state.yaml", cluster.tenantgate(&["snapshot"], "").ok());
        let report =
            objects(&platform.shell("", &format!("tenantgate explain --state {state} -o json")).ok())
                .remove(0);
        let rows = report["routes"].as_array().unwrap();
        assert!(
            rows.len() == 2
                && rows.iter().all(|row| row["reason"] == "Accepted" && row["parentKind"] == "ListenerSet"),
            "{report}"
        );

        platform.configure(&settings);
        for (left, (namespace, _)) in [3, 0].into_iter().zip(SITES) {
            platform.helm.run(&format!("uninstall app -n {namespace}")).ok();
            assert_eq!(platform.count("listenersets,certificates,httproutes"), left);
        }
        assert_eq!(gateways(), before);
    }
}
