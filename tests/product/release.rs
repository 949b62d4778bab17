//! A Helm release of the platform, in a cluster that is only a list of objects.

use serde_json::{Value as Json, json};
use tenantgate::{Error, Finding, Job, Rendered};

use crate::support::build::*;
use crate::support::{id, objects};
use crate::{codes, source};

pub const GATEWAY: &str = "team-pay/web";

/// team-pay owns a Gateway, and team-shop inherits it.
pub const VALUES: &str = "\
gateway: {className: traefik, tenantSelectableClasses: [tunnel], edgeTerminatedClasses: [tunnel]}
publishing: {host: example.org, ingressName: certs}
tenantgate:
  gatewayName: web
  tenantNamespaces: ['team-*']
  issuerRef: {name: ca}
  tenants:
    team-pay: {host: pay.example.org, gateway: true}
    team-shop: {host: shop.pay.example.org, parent: team-pay}
";

/// A route to the HTTPS port of [`GATEWAY`].
pub fn site(id: &str, hostnames: &str) -> String {
    team_route(id, hostnames).replace("namespace: team-pay}]", "namespace: team-pay, port: 443}]")
}

/// The bare apex, a name below it, and the inheriting tenant's name.
pub fn three_sites() -> String {
    site("team-pay/home", "pay.example.org")
        + &site("team-pay/www", "www.pay.example.org")
        + &site("team-shop/shop", "shop.pay.example.org")
}

#[derive(Clone)]
pub struct Release {
    /// What the release has in the cluster.
    pub objects: Vec<Json>,
    /// What others have put there.
    pub others: String,
    /// Further fields of the carrier's spec.
    pub carried: Json,
}

impl Release {
    /// Installs under these settings, and issues every Certificate.
    #[track_caller]
    pub fn install(set: &str, others: &str) -> Self {
        let mut release = Self { objects: Vec::new(), others: others.into(), carried: json!({}) };
        release.upgrade(set);
        release.issue(|_| true);
        release
    }

    /// Values and state, for a report or for `--output-dir`.
    pub fn without_carrier(&self, set: &str) -> Job {
        Job::new().values(source("values.yaml", VALUES)).set(set).state(source("state.yaml", &self.state()))
    }

    pub fn state(&self) -> String {
        self.objects.iter().map(|object| format!("---\n{object}\n")).collect::<String>() + &self.others
    }

    /// The upgrade as the chart asks for it.
    pub fn job(&self, set: &str) -> Job {
        let mut spec = json!({
            "release": "platform", "namespace": "ops", "registry": true, "state": objects(&self.state()),
        });
        spec.as_object_mut().unwrap().extend(self.carried.as_object().unwrap().clone());
        let carrier = object("tenantgate/v1alpha1", "ClusterValues", "c", &format!("spec: {spec}"));
        Job::new().values(source("values.yaml", VALUES)).set(set).input(source("input.yaml", &carrier))
    }

    /// Lets the chart hand over the values that the release runs with, which must be the defaults.
    pub fn with_live_values(mut self) -> Self {
        self.carried["liveValues"] = objects(VALUES).remove(0);
        self
    }

    /// Renders and applies. What the output lacks is pruned, and a Certificate keeps its status.
    #[track_caller]
    pub fn upgrade(&mut self, set: &str) -> Rendered {
        let rendered = tenantgate::render(&self.job(set)).unwrap();
        let mut applied = objects(&rendered.manifests);
        for object in &mut applied {
            object["metadata"]["annotations"]["meta.helm.sh/release-name"] = "platform".into();
            object["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = "ops".into();
            if let Some(live) = self.objects.iter().find(|live| id(live) == id(object)) {
                object["status"] = live["status"].clone();
            }
        }
        self.objects = applied;
        rendered
    }

    /// The errors of an upgrade, which must all be `route-detached`. Empty if it is not refused.
    #[track_caller]
    pub fn detached(&self, set: &str) -> Vec<String> {
        let Err(error) = tenantgate::render(&self.job(set)) else { return Vec::new() };
        let Error::Refused(findings) = error else { panic!("{error}") };
        let errors: Vec<_> = findings.into_iter().filter(Finding::is_error).collect();
        assert_eq!(codes(&errors), ["route-detached"], "{errors:#?}");
        errors.into_iter().map(|finding| finding.message).collect()
    }

    /// Gives this status to each Certificate whose name is picked.
    pub fn set_status(&mut self, is_picked: impl Fn(&str) -> bool, status: Json) {
        for object in self.objects.iter_mut().filter(|object| object["kind"] == "Certificate") {
            if is_picked(object["metadata"]["name"].as_str().unwrap()) {
                object["status"] = status.clone();
            }
        }
    }

    pub fn issue(&mut self, is_picked: impl Fn(&str) -> bool) {
        self.set_status(
            is_picked,
            json!({ "conditions": [{ "type": "Ready", "status": "True" }], "revision": 1 }),
        );
    }

    pub fn gateway(&mut self) -> &mut Json {
        self.objects.iter_mut().find(|object| object["kind"] == "Gateway").unwrap()
    }
}
