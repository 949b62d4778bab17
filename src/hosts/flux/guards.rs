//! `test` operations on whatever a decision was made from, so that a stale
//! patch fails the release instead of applying old decisions.

use serde_json::{Value as Json, json};

use super::{Fault, pointer, secret_refusal};
use crate::evaluation::{Evaluation, Facts};
use crate::fleet::{Kind, Object};
use crate::stream::Head;
use crate::values::holds_only_read_keys;
use crate::{marks, names};

/// Empty for an object that decides nothing and is not edited.
pub fn guards(
    facts: &Facts,
    evaluation: &Evaluation,
    object: &Object,
    is_edited: bool,
) -> Result<Vec<Json>, Fault> {
    let Evaluation { cx, decisions, .. } = evaluation;
    let claims = || {
        let mut gateways = object
            .route
            .parents
            .iter()
            .map(|parent| parent.gateway(object))
            .filter_map(|(namespace, name)| decisions.gateway(namespace, name));
        gateways.any(|gateway| {
            gateway.request.is_rendered
                && gateway.design.as_ref().is_some_and(|design| design.mode.is_http01())
        })
    };
    let is_in_tree = || cx.fleet.renders_anything() && cx.fleet.tree.get(&object.name).is_some();
    let fields: &[&str] = match object.kind {
        _ if object.is_request_form() => &["spec"],
        Kind::ClusterValues => carrier_fields(object)?,
        Kind::Secret | Kind::Package if !is_edited => return carried_values(facts, object),
        Kind::HttpRoute if !is_edited && claims() => &["spec.hostnames", "spec.parentRefs"],
        Kind::Gateway
            if !is_edited
                && cx.values.origin.is_some()
                && object.namespace.starts_with(names::TENANT_PREFIX) =>
        {
            &["spec.gatewayClassName"]
        }
        Kind::ClusterIssuer if object.is_ours() => {
            return Ok([of_metadata(object), of_solvers(object)].concat());
        }
        Kind::Namespace if is_in_tree() => &[],
        _ if is_edited => &[],
        _ => return Ok(Vec::new()),
    };
    let of_fields = fields.iter().map(|path| test(object, &path.split('.').collect::<Vec<_>>()));
    Ok(deduplicated(of_fields.chain(of_metadata(object))))
}

/// A chart's lookups are empty offline and filled under Flux, so an empty `state` is not held to that.
fn carrier_fields(carrier: &Object) -> Result<&'static [&'static str], Fault> {
    let state = carrier.spec("state").items();
    if state.iter().any(|item| {
        Head::of(item).kind == Kind::Secret.name()
            && ["data", "stringData"].iter().any(|key| !item.get(key).is_null())
    }) {
        return Err(secret_refusal(
            carrier,
            &format!("guarding the Secret in the state of {carrier}"),
            "leave its data out",
        ));
    }
    Ok(if state.is_empty() { &["spec.values", "spec.namespace"] } else { &["spec"] })
}

/// A Secret or Package is guarded only if the values come from it alone.
fn carried_values(facts: &Facts, object: &Object) -> Result<Vec<Json>, Fault> {
    let has_better_source = !facts.reading.operator_values.is_empty()
        || facts.carriers.iter().any(|(carrier, _)| carrier.kind == Kind::ClusterValues);
    let Some((_, layer)) =
        facts.carriers.iter().find(|(carrier, _)| !has_better_source && carrier.place == object.place)
    else {
        return Ok(Vec::new());
    };
    if object.kind == Kind::Package {
        return Ok(deduplicated(
            ["gateway", "publishing"]
                .into_iter()
                .map(|key| test(object, &["spec", "components", "platform", "values", key])),
        ));
    }
    if !holds_only_read_keys(layer) {
        return Err(secret_refusal(
            object,
            &format!("guarding {object}, which holds keys that we do not know,"),
            "pass the values with -f",
        ));
    }
    let field =
        if object.node.get("stringData").entry("values.yaml").is_some() { "stringData" } else { "data" };
    Ok(vec![test(object, &[field, "values.yaml"])])
}

/// Only the marks that are read: Helm and Flux change others from one render to the next.
fn of_metadata(object: &Object) -> Vec<Json> {
    let (labels, annotations): (&[&str], &[&str]) = match object.kind {
        Kind::ClusterValues | Kind::Snapshot => return Vec::new(),
        Kind::Namespace => {
            (&[marks::NAMESPACE_GATEWAY, marks::NAMESPACE_HOST, marks::NAMESPACE_INGRESS], &[])
        }
        Kind::Secret => (&[marks::REPLICA], &[]),
        Kind::Tenant => (&[], &marks::ANNOTATIONS),
        Kind::TenantGateway | Kind::Gateway => {
            (&[marks::MANAGED_BY, marks::TENANT_GATEWAY], &marks::ANNOTATIONS)
        }
        Kind::HttpRoute if !object.is_managed() => (&[], &[]),
        _ => (&[marks::MANAGED_BY, marks::TENANT_GATEWAY], &[]),
    };
    let namespace = object.kind.is_namespaced().then(|| test(object, &["metadata", "namespace"]));
    let labels = labels.iter().map(|key| test(object, &["metadata", "labels", key]));
    // kustomize adds annotations of its own before it patches, so that map always exists.
    let annotation = |key: &&str| {
        operation(pointer("/metadata/annotations", key), object.annotation(key).to_kustomize_json())
    };
    deduplicated(namespace.into_iter().chain(labels).chain(annotations.iter().map(annotation)))
}

/// DNS solvers stay out of the patch, since they may hold credentials.
fn of_solvers(issuer: &Object) -> Vec<Json> {
    let solvers = issuer.spec("acme").get("solvers").items();
    if solvers.is_empty() {
        return vec![test(issuer, &["spec", "acme", "solvers"])];
    }
    let one = |(index, solver): (usize, &crate::stream::Node)| {
        operation(format!("/spec/acme/solvers/{index}/http01"), solver.get("http01").to_kustomize_json())
    };
    solvers.iter().enumerate().map(one).collect()
}

/// A test against null passes for an absent key, but only if its parent exists.
fn test(object: &Object, path: &[&str]) -> Json {
    let (mut node, mut at) = (&object.node, String::new());
    for key in path {
        (node, at) = (node.get(key), pointer(&at, key));
        if node.is_null() {
            break;
        }
    }
    operation(at, node.to_kustomize_json())
}

fn operation(path: String, value: Json) -> Json {
    json!({ "op": "test", "path": path, "value": value })
}

fn deduplicated(operations: impl Iterator<Item = Json>) -> Vec<Json> {
    let mut operations: Vec<Json> = operations.collect();
    operations.dedup();
    operations
}
