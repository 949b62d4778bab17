//! The live objects, and what Helm and cert-manager do to them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};
use tenantgate::{Error, Finding, Job, Rendered};

use super::applications::object;
use super::serving::{Site, operators_names};
use super::values::{CLASSES, Mode, OPERATORS_SECRET, Values, https_port, lies_within};
use super::{items, namespace_of, text};
use crate::source;
use crate::support::build::tls_secret;
use crate::support::{id, objects};

const RELEASE_NAME: &str = "meta.helm.sh/release-name";

/// What the chart's ClusterValues ask for.
#[derive(Clone, Copy)]
pub struct Guards {
    pub denies_detaching: bool,
    pub waits: bool,
}

impl Guards {
    pub const ON: Self = Self { denies_detaching: true, waits: true };
    pub const OFF: Self = Self { denies_detaching: false, waits: false };
}

#[derive(Clone, Default)]
pub struct Cluster {
    /// By [`id`].
    pub objects: BTreeMap<String, Json>,
    /// The names of the certificate in each Secret, which no render gets to see. A Secret outlives
    /// its Certificate, so nothing is ever removed here.
    pub certified_names: BTreeMap<String, Vec<String>>,
    /// For each Gateway, the names that the operator's Secret was taken to hold before the last upgrade.
    /// An upgrade does not change that Secret, so it still holds them.
    pub former_names: BTreeMap<String, Vec<String>>,
    /// The values of the release's last upgrade.
    pub live_values: Option<Values>,
    /// The ids of the objects that the last upgrade wrote. Helm prunes by this list.
    pub release: BTreeSet<String>,
    /// An object that the last upgrade wrote although it was someone else's.
    overwritten: Option<String>,
}

impl Cluster {
    /// A cluster before the first install: the Namespaces, the classes, and the operator's wildcard Secret.
    pub fn prepared_for(values: &Values) -> Self {
        let mut cluster = Self::default();
        values.namespaces().into_iter().for_each(|namespace| cluster.create(namespace));
        for class in CLASSES {
            cluster.create(object("GatewayClass", "", class, json!({"controllerName": "example.org/any"})));
        }
        cluster.with_operators_secret(values)
    }

    pub fn with_operators_secret(&self, values: &Values) -> Self {
        let mut next = self.clone();
        next.create(objects(&tls_secret(values.operators_secret().trim_start_matches("Secret "))).remove(0));
        next
    }

    pub fn all<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a Json> {
        let of_kind = self.objects.iter().filter(move |(id, _)| id.split(' ').next() == Some(kind));
        of_kind.map(|(_, object)| object)
    }

    /// The routes of applications. Redirects of ours and cert-manager's challenges are no sites.
    pub fn routes(&self) -> impl Iterator<Item = &Json> {
        let is_site = |route: &&Json| {
            let labels = &route["metadata"]["labels"];
            labels["cozystack.io/managed-by"].is_null()
                && labels["acme.cert-manager.io/http01-solver"].is_null()
        };
        ["HTTPRoute", "GRPCRoute", "TLSRoute"].into_iter().flat_map(|kind| self.all(kind)).filter(is_site)
    }

    /// The hostnames of the listeners of all Gateways, or of all ListenerSets.
    pub fn hostnames(&self, kind: &str) -> BTreeSet<String> {
        let listeners = self.all(kind).flat_map(|parent| items(&parent["spec"]["listeners"]));
        listeners.filter_map(|listener| listener["hostname"].as_str()).map(str::to_owned).collect()
    }

    pub fn label<'a>(&'a self, namespace: &'a str, key: &str) -> &'a str {
        if key == "kubernetes.io/metadata.name" {
            return namespace;
        }
        let found = self.objects.get(&format!("Namespace /{namespace}"));
        found.map_or("", |object| text(&object["metadata"]["labels"][key]))
    }

    /// Whether the site lies in the domain that its Namespace is labelled with. A Tenant that was
    /// removed keeps its Namespace, and so its domain.
    pub fn has_label_for(&self, site: &Site) -> bool {
        lies_within(&site.name, self.label(&site.namespace, "namespace.cozystack.io/host"))
    }

    /// Like `kubectl create`, this leaves an object alone that exists already.
    pub fn create(&mut self, mut object: Json) {
        if object["kind"] == "ListenerSet" {
            let year = 2000 + self.all("ListenerSet").count();
            object["metadata"]["creationTimestamp"] = json!(format!("{year}-01-01T00:00:00Z"));
        }
        self.objects.entry(id(&object)).or_insert(object);
    }

    /// The chart finds its previous values in a Secret that is named after the Gateways.
    pub fn values_seen_by(&self, values: &Values) -> Option<&Values> {
        self.live_values.as_ref().filter(|live| live.gateway_name == values.gateway_name)
    }

    /// What the platform chart hands to the filter for an upgrade to `values`.
    pub fn chart_output(&self, values: &Values, guards: Guards) -> String {
        let mut spec = json!({
            "namespace": "gateways",
            "release": "platform",
            "registry": true,
            "warn": if guards.denies_detaching { Vec::new() } else { vec!["all"] },
            "waitForCertificates": guards.waits,
            "values": values.file(),
        });
        if let Some(live) = self.values_seen_by(values) {
            spec["liveValues"] = live.file();
        }
        if values.mode == Mode::ExistingSecret {
            let copies = values.listed().map(|tenant| format!("{}/{OPERATORS_SECRET}", tenant.namespace));
            let missing = copies.filter(|copy| !self.objects.contains_key(&format!("Secret {copy}")));
            spec["missingSecrets"] = missing.collect();
        }
        let state: String = self.objects.values().map(|object| format!("  - {object}\n")).collect();
        let fields: String =
            spec.as_object().unwrap().iter().map(|(key, value)| format!("  {key}: {value}\n")).collect();
        let requests: String = values.requests().iter().map(|object| format!("---\n{object}\n")).collect();
        format!(
            "apiVersion: tenantgate/v1alpha1\nkind: ClusterValues\nmetadata: {{name: tenantgate}}\n\
             spec:\n{fields}  state:\n{state}{requests}"
        )
    }

    /// A refusal holds only its errors.
    pub fn render(&self, values: &Values, guards: Guards) -> Result<Rendered, Error> {
        let job = Job::new().input(source("chart.yaml", &self.chart_output(values, guards)));
        let mut result = tenantgate::render(&job);
        if let Err(Error::Refused(findings)) = &mut result {
            findings.retain(Finding::is_error);
        }
        result
    }

    /// The cluster after `helm upgrade`.
    pub fn upgraded(&self, values: &Values, guards: Guards) -> Result<Self, Error> {
        Ok(self.with_release(values, &self.render(values, guards)?))
    }

    pub fn with_release(&self, values: &Values, rendered: &Rendered) -> Self {
        Self { live_values: Some(values.clone()), ..self.with_applied(objects(&rendered.manifests)) }
    }

    /// These objects take the place of the release's, and the rest of those are pruned.
    pub fn with_applied(&self, applied: Vec<Json>) -> Self {
        let mut next = self.without_release();
        next.former_names =
            self.all("Gateway").map(|gateway| (id(gateway), operators_names(gateway))).collect();
        for mut object in applied {
            annotate_as_the_releases(&mut object);
            next.release.insert(id(&object));
            if let Some(live) = self.objects.get(&id(&object)).filter(|live| live["status"].is_object()) {
                object["status"] = live["status"].clone();
                if object["spec"] != live["spec"] {
                    // cert-manager orders it again, and leaves the old certificate in the Secret.
                    object["status"]["conditions"][0]["status"] = json!("False");
                }
            }
            let replaced = next.objects.insert(id(&object), object);
            if let Some(replaced) =
                replaced.filter(|it| it["metadata"]["annotations"][RELEASE_NAME].is_null())
            {
                next.overwritten = Some(id(&replaced));
            }
        }
        next
    }

    /// The cluster after `helm uninstall`, which keeps the Namespaces.
    pub fn without_release(&self) -> Self {
        let mut next = Self {
            objects: self.objects.clone(),
            certified_names: self.certified_names.clone(),
            ..Self::default()
        };
        next.objects.retain(|id, object| !self.release.contains(id) || object["kind"] == "Namespace");
        next
    }

    /// Something in the release that Helm or the API server would refuse, that a controller could
    /// not serve, or that cert-manager could not renew.
    pub fn defect(&self) -> Option<String> {
        if let Some(object) = &self.overwritten {
            return Some(format!("Helm refuses to take over {object}"));
        }
        for gateway in self.all("Gateway") {
            let listeners = items(&gateway["spec"]["listeners"]);
            let names: BTreeSet<_> = listeners.iter().map(|it| text(&it["name"])).collect();
            let places: BTreeSet<_> =
                listeners.iter().map(|it| (it["port"].as_u64(), text(&it["hostname"]))).collect();
            if listeners.len() > 64 || names.len() < listeners.len() || places.len() < listeners.len() {
                return Some(format!("{} has too many listeners, or two that clash", id(gateway)));
            }
            let port = https_port(text(&gateway["spec"]["gatewayClassName"]));
            if listeners.iter().any(|it| it["protocol"] != "HTTP" && it["port"] != port) {
                return Some(format!("{} listens on a port that its class does not have", id(gateway)));
            }
        }
        for certificate in self.all("Certificate").filter(|it| self.release.contains(&id(it))) {
            let reference = &certificate["spec"]["issuerRef"];
            let issuer = format!("Issuer {}/{}", namespace_of(certificate), text(&reference["name"]));
            if reference["kind"] == "Issuer" && !self.objects.contains_key(&issuer) {
                return Some(format!("{} lacks its {issuer}", id(certificate)));
            }
        }
        None
    }

    /// cert-manager issues the Certificates that are not ready, if `is_answered` says so for each.
    pub fn issue(&mut self, mut is_answered: impl FnMut() -> bool) {
        for certificate in self.objects.values_mut().filter(|object| object["kind"] == "Certificate") {
            if certificate["status"]["conditions"][0]["status"] == "True" || !is_answered() {
                continue;
            }
            let revision = certificate["status"]["revision"].as_u64().unwrap_or_default() + 1;
            certificate["status"] =
                json!({"conditions": [{"type": "Ready", "status": "True"}], "revision": revision});
            self.certified_names.insert(secret_of(certificate), dns_names(certificate));
        }
    }

    pub fn with_all_issued(&self) -> Self {
        let mut next = self.clone();
        next.issue(|| true);
        next
    }

    /// The cluster as if no listener lacked its Secret.
    pub fn with_every_secret(&self, values: &Values) -> Self {
        let mut next = self.with_all_issued().as_its_certificates_say();
        for tenant in &values.tenants {
            next.create(objects(&tls_secret(&format!("{}/{OPERATORS_SECRET}", tenant.namespace))).remove(0));
        }
        next
    }

    /// The cluster as a render must take it to be, since no render can look into a Secret: a
    /// Certificate that was ever issued serves the names that it lists now, and any other serves none.
    pub fn as_its_certificates_say(&self) -> Self {
        let mut next = Self { former_names: BTreeMap::new(), ..self.clone() };
        for certificate in self.all("Certificate") {
            let was_issued = certificate["status"]["revision"].is_number();
            let names = if was_issued { dns_names(certificate) } else { Vec::new() };
            next.certified_names.insert(secret_of(certificate), names);
        }
        next
    }
}

pub fn annotate_as_the_releases(object: &mut Json) {
    object["metadata"]["annotations"][RELEASE_NAME] = json!("platform");
    object["metadata"]["annotations"]["meta.helm.sh/release-namespace"] = json!("gateways");
}

fn secret_of(certificate: &Json) -> String {
    format!("Secret {}/{}", namespace_of(certificate), text(&certificate["spec"]["secretName"]))
}

fn dns_names(certificate: &Json) -> Vec<String> {
    items(&certificate["spec"]["dnsNames"]).iter().map(|name| text(name).to_owned()).collect()
}
