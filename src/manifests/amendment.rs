//! Single fields to set on objects that stay their author's: Namespaces, ClusterIssuers and Ingresses.

use crate::decide::Context;
use crate::kubernetes::annotations;
use crate::platform::IngressMode;
use serde_json::{Value as Json, json};

use super::references::Reference;
use crate::cluster::Object;
use crate::decide::{Decision, Relabel, names};
use crate::kubernetes::{Kind, ParentId, labels};
use crate::platform::{DerivedSolver, Platform};
use crate::yaml::Node;

/// Sets `key` in the map at `parent`, which exists. A null removes it.
#[derive(Clone, Debug, PartialEq)]
pub struct Amendment {
    /// A JSON pointer.
    pub parent: String,
    pub key: &'static str,
    pub value: Json,
}

/// What changes in an object that is otherwise its author's.
pub fn amendments(cx: Context, decision: &Decision, object: &Object) -> Vec<Amendment> {
    let Some(whole) = object.content.whole() else { return Vec::new() };
    match (object.kind, decision.relabelled.get(object.name.as_str())) {
        (Kind::Namespace, Some(relabel)) => namespace_labels(whole, relabel),
        (Kind::ClusterIssuer, _) if object.is_ours() => {
            solvers(whole, &|written| http01(written, cx.platform, decision, &object.name))
        }
        (Kind::Ingress, _) if cx.platform.origin.is_some() => {
            dns_annotations(whole, cx.conversions.mode_of(object))
        }
        _ => Vec::new(),
    }
}

pub fn amended(object: &Object, amendments: &[Amendment]) -> Json {
    let mut json = object.content.whole().map(Node::to_json).unwrap_or_default();
    for Amendment { parent, key, value } in amendments {
        if let Some(map) = json.pointer_mut(parent).and_then(Json::as_object_mut) {
            match value {
                Json::Null => map.shift_remove(*key),
                _ => map.insert((*key).into(), value.clone()),
            };
        }
    }
    json
}

/// Under `switch`, external-dns must publish the routes in the Ingress's place.
fn dns_annotations(ingress: &Node, mode: IngressMode) -> Vec<Amendment> {
    let (written, mut amendments) = (ingress.path("metadata.annotations"), Vec::new());
    let set = |key, value| Amendment { parent: "/metadata/annotations".into(), key, value };
    if mode == IngressMode::Switch && !written.is_map() {
        amendments.push(Amendment { parent: "/metadata".into(), key: "annotations", value: json!({}) });
    }
    for key in annotations::DNS_CONTROLLER {
        let is_hidden = written.get(key).as_str() == Some(annotations::HIDDEN_BY_US);
        match mode {
            IngressMode::Switch if !is_hidden => amendments.push(set(key, annotations::HIDDEN_BY_US.into())),
            IngressMode::Keep | IngressMode::Beside if is_hidden => amendments.push(set(key, Json::Null)),
            _ => {}
        }
    }
    amendments
}

fn namespace_labels(namespace: &Node, relabel: &Relabel) -> Vec<Amendment> {
    let mut amendments = Vec::new();
    if !namespace.path("metadata.labels").is_map() {
        amendments.push(Amendment { parent: "/metadata".into(), key: "labels", value: json!({}) });
    }
    let label = |key, value| Amendment { parent: "/metadata/labels".into(), key, value };
    amendments.push(label(labels::NAMESPACE_GATEWAY, json!(relabel.gateway)));
    amendments.extend(relabel.host.map(|host| label(labels::NAMESPACE_HOST, json!(host))));
    amendments
}

/// Derives each HTTP-01 solver of an ACME ClusterIssuer, or adds one if it has no solver at all.
fn solvers(issuer: &Node, derived: &dyn Fn(&Json) -> Json) -> Vec<Amendment> {
    let acme = issuer.path("spec.acme");
    if acme.is_map() && acme.get("solvers").items().is_empty() {
        let value = json!([{ "http01": derived(&Json::Null) }]);
        return vec![Amendment { parent: "/spec/acme".into(), key: "solvers", value }];
    }
    let amendment = |(index, solver): (usize, &Node)| {
        let written = solver.entry("http01")?.node.to_json();
        let value = derived(&written);
        (value != written).then(|| Amendment {
            parent: format!("/spec/acme/solvers/{index}"),
            key: "http01",
            value,
        })
    };
    acme.get("solvers").items().iter().enumerate().filter_map(amendment).collect()
}

/// Keeps what `written` says about the same mechanism, such as a pod template.
fn http01(written: &Json, platform: &Platform, decision: &Decision, issuer: &str) -> Json {
    let (publisher, classes) = (platform.publishing.namespace.as_str(), &platform.classes);
    let (mechanism, key, value) = match platform.derived_solver(issuer) {
        DerivedSolver::PublishingGateway => {
            // An edge Gateway has no `http` listener, so its challenges attach by hostname.
            let gateway = ParentId::gateway(publisher, &platform.conventions.gateway_name);
            let of_class = classes.settings(classes.default_name().unwrap_or_default());
            let pin = match decision.design(gateway) {
                _ if classes.is_default_at_edge() => (None, None),
                Some(design) => design.http_pin(),
                None if of_class.merges_gateways => (None, Some(of_class.ports.http)),
                None => (Some(names::HTTP_LISTENER), None),
            };
            let parent = Reference::to(Kind::Gateway, Some(publisher), gateway.name).pinned(pin);
            ("gatewayHTTPRoute", "parentRefs", json!([parent]))
        }
        DerivedSolver::GatewayOfEachCertificate => ("gatewayHTTPRoute", "parentRefs", json!([])),
        DerivedSolver::PublishingIngress => ("ingress", "ingressClassName", publisher.into()),
    };
    let mut settings = written[mechanism].as_object().cloned().unwrap_or_default();
    // cert-manager allows only one way to pick the Ingress.
    settings.retain(|name, _| name != "class" && name != "name");
    settings.insert(key.into(), value);
    json!({ mechanism: settings })
}
