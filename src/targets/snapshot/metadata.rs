//! The labels, the annotations and the other metadata that a snapshot keeps.

use crate::kubernetes::ingress_annotations;
use serde_json::{Map, Value as Json};

use crate::cluster::metadata::{Annotations, Labels};
use crate::fields::Field;
use crate::kubernetes::{Kind, annotations, withheld};

const OF_HELM: &str = "meta.helm.sh/";

/// How the annotations that our rules read begin.
const READ: &[&str] = &[
    annotations::PREFIX,
    annotations::LOCAL_CONFIG,
    annotations::HELM_RESOURCE_POLICY,
    OF_HELM,
    "cert-manager.io/",
    "acme.cert-manager.io/",
    "kubernetes.io/tls-acme",
];

/// `init --from` reads every annotation of a Gateway. Those that begin like this hold the settings of load
/// balancers and of well-known tools, which take their credentials from elsewhere.
const SETTINGS: &[&str] = &[
    "argocd.argoproj.io/",
    "cloud.google.com/",
    "external-dns.alpha.kubernetes.io/",
    "external-dns.kubernetes.io/",
    "io.cilium/",
    "kube-vip.io/",
    "kustomize.toolkit.fluxcd.io/",
    "lbipam.cilium.io/",
    "load-balancer.hetzner.cloud/",
    "loadbalancer.openstack.org/",
    "metallb.io/",
    "metallb.universe.tf/",
    "networking.gke.io/",
    "networking.istio.io/",
    "oci.oraclecloud.com/",
    "reflector.v1.k8s.emberstack.com/",
    "service.beta.kubernetes.io/",
    "service.cilium.io/",
    "service.kubernetes.io/",
    "tailscale.com/",
];

pub fn of_object(kind: Kind, written: &Json) -> Map<String, Json> {
    let is_kept = |key: &str| match key {
        "name" | "namespace" => true,
        "ownerReferences" => kind != Kind::Service,
        // Of two that conflict, the older wins.
        "creationTimestamp" => matches!(kind, Kind::Gateway | Kind::ListenerSet) || kind.is_route(),
        // A condition says which generation it speaks of.
        "generation" => matches!(kind, Kind::Certificate | Kind::Issuer | Kind::ClusterIssuer),
        _ => false,
    };
    let (labels, annotations) = (&written["labels"], &written["annotations"]);
    let can_be_selected = kind.is_route()
        || matches!(
            kind,
            Kind::Namespace | Kind::Gateway | Kind::ListenerSet | Kind::Certificate | Kind::Ingress
        );
    let labels = match kind {
        Kind::Service => Map::new(),
        _ if can_be_selected => without_credentials(labels),
        _ => only(labels, |key| Labels::keys().contains(&key)),
    };
    let annotations = match kind {
        Kind::Service => Map::new(),
        Kind::Secret | Kind::HelmRelease | Kind::Issuer | Kind::ClusterIssuer => {
            only(annotations, tells_owner_or_allows)
        }
        Kind::Gateway => {
            // Left on, the hook annotation would make the other commands pass a live object by.
            let is_passed_on = |key: &str| key != annotations::LAST_APPLIED && key != annotations::HELM_HOOK;
            known_annotations(&only(annotations, is_passed_on).into())
        }
        Kind::Ingress => of_ingress(annotations),
        _ => only(annotations, is_read),
    };
    let mut metadata = only(written, is_kept);
    add_unless_empty(&mut metadata, "labels", labels);
    add_unless_empty(&mut metadata, "annotations", annotations);
    metadata
}

fn is_read(key: &str) -> bool {
    begins_like(key, READ) && !names_a_credential(key)
}

/// Of a controller's annotation, the key says what the Ingress does. A URL can have a password or a token in it.
fn of_ingress(all: &Json) -> Map<String, Json> {
    let has_harmless_value = |key: &str| {
        let may_hold_credentials = all[key].as_str().is_some_and(|value| value.contains(['@', '?']));
        is_read(key) || ingress_annotations::is_read(key) && !may_hold_credentials
    };
    let kept = only(all, |key| has_harmless_value(key) || ingress_annotations::purpose_of(key).is_some());
    withholding(&kept.into(), |key| !has_harmless_value(key))
}

pub fn of_policy(written: &Json) -> Map<String, Json> {
    let mut metadata = only(written, |key| key == "name" || key == "namespace");
    add_unless_empty(&mut metadata, "annotations", only(&written["annotations"], tells_owner_or_allows));
    metadata
}

fn tells_owner_or_allows(annotation: &str) -> bool {
    annotation == annotations::ALLOW || annotation.starts_with(OF_HELM)
}

/// Every annotation, with its value withheld unless that is known to be no secret.
pub fn known_annotations(all: &Json) -> Map<String, Json> {
    withholding(all, |key| names_a_credential(key) || !begins_like(key, READ) && !begins_like(key, SETTINGS))
}

/// For labels, since a selector can ask for any of them, and for a listener's TLS options.
pub fn without_credentials(all: &Json) -> Map<String, Json> {
    withholding(all, names_a_credential)
}

fn withholding(all: &Json, may_be_secret: impl Fn(&str) -> bool) -> Map<String, Json> {
    let mut all = all.as_object().cloned().unwrap_or_default();
    for (key, value) in &mut all {
        let is_a_switch = matches!(value.as_str(), Some("" | "true" | "false" | "enabled" | "disabled"));
        if !is_a_switch && may_be_secret(key) {
            *value = withheld::MARK.into();
        }
    }
    all
}

fn names_a_credential(key: &str) -> bool {
    const ENDINGS: [&str; 9] =
        ["auth", "authorization", "credential", "key", "pass", "passwd", "password", "secret", "token"];
    let name = key.to_ascii_lowercase();
    let singular = name.strip_suffix('s').unwrap_or(&name);
    ENDINGS.iter().any(|ending| name.ends_with(ending) || singular.ends_with(ending))
        && !Annotations::keys().contains(&key)
}

fn begins_like(key: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| key.starts_with(beginning))
}

fn add_unless_empty(metadata: &mut Map<String, Json>, key: &str, map: Map<String, Json>) {
    if !map.is_empty() {
        metadata.insert(key.into(), map.into());
    }
}

pub fn only(map: &Json, keep: impl Fn(&str) -> bool) -> Map<String, Json> {
    let kept = map.as_object().into_iter().flatten().filter(|(key, _)| keep(key));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}
