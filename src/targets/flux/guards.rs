//! `test` operations on whatever a decision was made from, so that a stale
//! patch fails the release instead of applying old decisions.

use super::entry::{KUSTOMIZES_OWN, removal};
use crate::decide::is_passed_on;
use crate::kubernetes::ingress_annotations;
use serde_json::{Value as Json, json};

use super::entry::{ChartObject, Inexpressible, pointer, secret_refusal};
use crate::cluster::metadata::{
    NamespaceLabels, OwnershipLabels, RequestAnnotations, RouteAnnotations, SecretLabels,
};
use crate::cluster::specs::ClassChoice;
use crate::cluster::{Role, RouteSpec};
use crate::fields::{Field, Map};
use crate::kubernetes::{Kind, Protocol, annotations};
use crate::pipeline::Evaluation;
use crate::platform::{CarriedValues, OWN_KEY, TOP_LEVEL_KEYS, holds_only_read_keys};
use crate::yaml::Head;

/// Empty for an object that decides nothing and is not edited.
pub fn guards(
    evaluation: &Evaluation,
    object: &ChartObject,
    is_edited: bool,
) -> Result<Vec<Json>, Inexpressible> {
    let Evaluation { cx, decision, .. } = evaluation;
    let claims_hostnames = || {
        let mut gateways = object.parents().filter_map(|(parent, _)| decision.gateway(parent));
        gateways.any(|gateway| {
            gateway.request.is_rendered
                && gateway.design.as_deref().is_some_and(|design| design.has_listener_per_hostname())
        })
    };
    let is_in_tree = || cx.cluster.requests.renders_anything() && cx.cluster.tree.get(&object.name).is_some();
    let is_tenants =
        || cx.platform.origin.is_some() && cx.platform.conventions.is_tenant_namespace(&object.namespace);
    let of_spec = match object.kind {
        _ if object.is_request(cx.platform) => vec![test(object, &["spec"])],
        Kind::ClusterValues => of_carrier(object)?,
        Kind::Secret | Kind::Package if !is_edited => return carried_values(evaluation, object),
        Kind::Ingress if cx.conversions.of(object).is_some() => return Ok(of_ingress(object)),
        _ if cx.fits.of(object).is_some() => of_fitted_route(evaluation, object),
        kind if Protocol::Https.carries(kind) && !is_edited && claims_hostnames() => {
            in_spec::<RouteSpec>(object)
        }
        Kind::Gateway if !is_edited && is_tenants() => in_spec::<ClassChoice>(object),
        Kind::ClusterIssuer if object.is_ours() => {
            return Ok([of_metadata(object), of_solvers(object)].concat());
        }
        Kind::Namespace if is_in_tree() => Vec::new(),
        _ if is_edited => Vec::new(),
        _ => return Ok(Vec::new()),
    };
    Ok(deduplicated(of_spec.into_iter().chain(of_metadata(object))))
}

/// Its rules count only if they are what keeps it on `http`.
fn of_fitted_route(evaluation: &Evaluation, route: &ChartObject) -> Vec<Json> {
    let rules = (route.route.role != Role::Serves).then(|| test(route, &["spec", "rules"]));
    // These two are guarded only where they can matter, so that a stored entry of any other route stays current.
    let choices = &route.annotations().route_choices;
    let may_choose = choices.gateways.is_some() || evaluation.cx.platform.registry.has_stated;
    let keys = RouteAnnotations::keys().into_iter();
    let keys = keys.chain(may_choose.then_some(annotations::GATEWAY));
    let keys = keys.chain(choices.tls_secret.as_ref().map(|_| annotations::TLS_SECRET));
    let keys = keys.chain(choices.plain_http.as_ref().map(|_| annotations::PLAIN_HTTP));
    let annotations = keys.map(|key| annotation(route, key));
    in_spec::<RouteSpec>(route).into_iter().chain(rules).chain(annotations).collect()
}

/// An annotation that the chart adds later may be one for authentication, so the patch must fail for any new key.
/// A test can only compare a whole map. So the known keys are taken out of a copy, and nothing may be left.
fn of_ingress(ingress: &ChartObject) -> Vec<Json> {
    const COPY: &str = "/unknownAnnotations";
    let written = ingress.whole.path("metadata.annotations").entries().iter().map(|entry| entry.key.as_str());
    // The value of any other annotation decides nothing, and may be secret.
    let decides = |key: &&str| {
        ingress_annotations::is_read(key) || is_passed_on(key) || key.starts_with(annotations::PREFIX)
    };
    let mut operations = vec![test(ingress, &["spec"]), test(ingress, &["metadata", "namespace"])];
    operations.extend(written.clone().filter(decides).map(|key| annotation(ingress, key)));
    operations.push(json!({ "op": "copy", "from": "/metadata/annotations", "path": COPY }));
    let known =
        indexmap::IndexSet::<_>::from_iter(written.chain(KUSTOMIZES_OWN).chain([annotations::HELM_FILENAME]));
    operations.extend(known.into_iter().flat_map(|key| removal(COPY, key)));
    operations.extend([operation(COPY.into(), json!({})), json!({ "op": "remove", "path": COPY })]);
    operations
}

/// kustomize adds annotations of its own before it patches, so that map always exists.
fn annotation(object: &ChartObject, key: &str) -> Json {
    operation(
        pointer("/metadata/annotations", key),
        object.whole.path("metadata.annotations").get(key).to_kustomize_json(),
    )
}

/// A test for each field that `Fields` reads from the spec.
fn in_spec<Fields: Field>(object: &ChartObject) -> Vec<Json> {
    Fields::keys().into_iter().map(|key| test(object, &["spec", key])).collect()
}

/// A chart's lookups are empty offline and filled under Flux, so an empty `state` is not guarded.
fn of_carrier(carrier: &ChartObject) -> Result<Vec<Json>, Inexpressible> {
    let state = carrier.body.cluster_values().map_or(&[][..], |spec| &spec.state);
    let holds_key = |Map(item): &Map| {
        Head::of(item).kind == Kind::Secret.name()
            && ["data", "stringData"].iter().any(|key| !item.get(key).is_null())
    };
    if state.iter().any(holds_key) {
        let doing = format!("guarding the Secret in the state of {}", carrier.object);
        return Err(secret_refusal(carrier, &doing, "leave its data out"));
    }
    let mut tests =
        if state.is_empty() { in_spec::<CarriedValues>(carrier) } else { vec![test(carrier, &["spec"])] };
    let asks_for_policies = carrier.body.cluster_values().is_some_and(|spec| spec.policy.is_some());
    tests.extend(asks_for_policies.then(|| test(carrier, &["spec", "admissionPolicy"])));
    let takes_default = carrier.body.cluster_values().is_some_and(|spec| spec.takes_default_policy);
    tests.extend(takes_default.then(|| test(carrier, &["spec", "defaultAdmissionPolicy"])));
    Ok(tests)
}

/// A Secret or Package is guarded only if the values come from it alone.
fn carried_values(evaluation: &Evaluation, object: &ChartObject) -> Result<Vec<Json>, Inexpressible> {
    let has_better_source = evaluation.cx.platform.is_from_operator
        || evaluation.carriers.iter().any(|(carrier, _)| carrier.kind == Kind::ClusterValues);
    let Some((_, layer)) =
        evaluation.carriers.iter().find(|(carrier, _)| !has_better_source && carrier.place == object.place)
    else {
        return Ok(Vec::new());
    };
    if object.kind == Kind::Package {
        let has_own_values = !object.whole.path("spec.components.platform.values").get(OWN_KEY).is_null();
        let keys = TOP_LEVEL_KEYS.into_iter().chain(has_own_values.then_some(OWN_KEY));
        return Ok(deduplicated(
            keys.map(|key| test(object, &["spec", "components", "platform", "values", key])),
        ));
    }
    if !holds_only_read_keys(layer) {
        return Err(secret_refusal(
            object,
            &format!("guarding {}, which holds keys that tenantgate does not know,", object.object),
            "pass the values with -f",
        ));
    }
    let field =
        if object.whole.get("stringData").entry("values.yaml").is_some() { "stringData" } else { "data" };
    Ok(vec![test(object, &[field, "values.yaml"])])
}

/// Only the labels and annotations that are read: Helm and Flux change others from one render to the next.
fn of_metadata(object: &ChartObject) -> Vec<Json> {
    let labels = match object.kind {
        Kind::ClusterValues | Kind::Snapshot => return Vec::new(),
        Kind::Namespace => NamespaceLabels::keys(),
        Kind::Secret => SecretLabels::keys(),
        Kind::Tenant => Vec::new(),
        kind if kind.is_route() && !object.is_managed() => Vec::new(),
        _ => OwnershipLabels::keys(),
    };
    let can_request = matches!(object.kind, Kind::Tenant | Kind::TenantGateway | Kind::Gateway);
    let mut annotations = if can_request { RequestAnnotations::keys() } else { Vec::new() };
    let own_ports = object.annotations().passthrough_listeners.text();
    annotations.extend(own_ports.map(|_| annotations::PASSTHROUGH_LISTENERS));
    let namespace = object.kind.is_namespaced().then(|| test(object, &["metadata", "namespace"]));
    let labels = labels.iter().map(|key| test(object, &["metadata", "labels", key]));

    deduplicated(
        namespace.into_iter().chain(labels).chain(annotations.iter().map(|key| annotation(object, key))),
    )
}

/// DNS solvers stay out of the patch, since they may hold credentials.
fn of_solvers(issuer: &ChartObject) -> Vec<Json> {
    let solvers = issuer.whole.path("spec.acme.solvers").items();
    if solvers.is_empty() {
        return vec![test(issuer, &["spec", "acme", "solvers"])];
    }
    let one = |(index, solver): (usize, &crate::yaml::Node)| {
        operation(format!("/spec/acme/solvers/{index}/http01"), solver.get("http01").to_kustomize_json())
    };
    solvers.iter().enumerate().map(one).collect()
}

/// A test against null passes for an absent key, but only if its parent exists.
fn test(object: &ChartObject, path: &[&str]) -> Json {
    let (mut node, mut at) = (object.whole, String::new());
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
