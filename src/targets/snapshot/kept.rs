//! What a snapshot keeps of an object. Only the fields that are listed here keep their text, so a field that a
//! later version of a CRD adds cannot leak.

use crate::cluster::IngressSpec;
use indexmap::IndexSet;
use serde_json::{Map, Value as Json, json};

use super::metadata::{self, known_annotations, only, without_credentials};
use crate::cluster::specs::{
    ClassChoice, GatewayClassStatus, ServicePort, ServiceSpec, TenantGatewaySpec, TenantSpec,
};
use crate::cluster::{CERTIFICATE_KEY, Condition, Leaf, Status, acme_error};
use crate::fields::Field;
use crate::kubernetes::{Kind, labels, withheld};
use crate::manifests::head;
use crate::platform::Acme;

// Each table lists dotted paths in a spec. A list is no step of a path, and `*Ref` is any key that ends in `Ref`.

/// Of a Gateway or a ListenerSet.
const OF_PARENT: &[&str] = &[
    "addresses",
    "allowedListeners",
    "backendTLS",
    "defaultScope",
    "gatewayClassName",
    "infrastructure.annotations",
    "infrastructure.labels",
    "infrastructure.parametersRef",
    "listeners.allowedRoutes",
    "listeners.hostname",
    "listeners.name",
    "listeners.port",
    "listeners.protocol",
    "listeners.tls.certificateRefs",
    "listeners.tls.frontendValidation",
    "listeners.tls.mode",
    "listeners.tls.options",
    "parentRef",
    "tls.backend",
    "tls.frontend",
];

const OF_ROUTE: &[&str] = &[
    "hostnames",
    "parentRefs",
    "rules.backendRefs.filters.extensionRef",
    "rules.backendRefs.filters.type",
    "rules.backendRefs.group",
    "rules.backendRefs.kind",
    "rules.backendRefs.name",
    "rules.backendRefs.namespace",
    "rules.filters.*.backendRef",
    "rules.filters.extensionRef",
    "rules.filters.requestHeaderModifier.*.name",
    "rules.filters.requestRedirect",
    "rules.filters.type",
    "rules.filters.urlRewrite",
    "rules.matches",
    "rules.name",
    "useDefaultGateways",
];

/// A waiting move writes a live Certificate out again, so this is all that can be no secret.
const OF_CERTIFICATE: &[&str] = &[
    "additionalOutputFormats",
    "commonName",
    "dnsNames",
    "duration",
    "emailAddresses",
    "ipAddresses",
    "issuerRef",
    "keystores.*.alias",
    "keystores.*.passwordSecretRef",
    "keystores.*.profile",
    "literalSubject",
    "nameConstraints",
    "otherNames",
    "privateKey",
    "renewBefore",
    "renewal",
    "secretName",
    "secretTemplate.annotations",
    "secretTemplate.labels",
    "signatureAlgorithm",
    "subject",
    "uris",
    "usages",
];

const OF_ISSUER: &[&str] = &[
    "acme.externalAccountBinding.keySecretRef",
    "acme.privateKeySecretRef",
    "acme.profile",
    "acme.solvers.dns01.*.*Ref",
    "acme.solvers.http01.gatewayHTTPRoute.parentRefs",
    "acme.solvers.http01.ingress.class",
    "acme.solvers.http01.ingress.ingressClassName",
    "acme.solvers.selector",
    "ca.secretName",
];

/// What else the values put into an Issuer. Another issuer's server can have a token in its URL.
const OF_DERIVED_ISSUER: &[&str] = &["acme.email", "acme.server"];

/// What the values put under an Issuer's or a TenantGateway's `dns01`.
const OF_DNS01: &[&str] = &[
    "provider",
    "*.*Ref",
    "rfc2136.nameserver",
    "rfc2136.tsigAlgorithm",
    "rfc2136.tsigKeyName",
    "route53.accessKeyID",
    "route53.region",
];

type KeepHarmless = fn(&Json) -> Map<String, Json>;

/// The maps whose keys are of the user's choosing, each with what keeps its harmless entries.
const FREE_FORM: &[(&str, KeepHarmless)] = &[
    ("infrastructure.annotations", known_annotations),
    ("infrastructure.labels", without_credentials),
    ("listeners.tls.options", without_credentials),
    ("secretTemplate.annotations", known_annotations),
    ("secretTemplate.labels", without_credentials),
];

/// Prunes the objects of one snapshot.
#[derive(Default)]
pub struct Pruner {
    /// The values of the headers and the query parameters that routes match on. Each is replaced by its number
    /// here, which tells two routes apart. A hash would let a reader try out guesses.
    matched_values: IndexSet<String>,
}

impl Pruner {
    pub fn pruned(&mut self, kind: Kind, item: &Json) -> Json {
        let mut object = head(kind);
        if let Some(version) = item["apiVersion"].as_str() {
            object["apiVersion"] = version.into();
        }
        object["metadata"] = metadata::of_object(kind, &item["metadata"]).into();
        if kind == Kind::Secret {
            object["type"] = item["type"].clone();
        }
        object["spec"] = self.spec(kind, item);
        object["status"] = status(kind, item);
        only(&object, |key| !object[key].is_null() && (key != "status" || object[key] != json!({}))).into()
    }

    fn spec(&mut self, kind: Kind, item: &Json) -> Json {
        let written = &item["spec"];
        let mut spec = match kind {
            Kind::Namespace | Kind::Secret => return Json::Null,
            Kind::Service => return read_with_list::<ServiceSpec, ServicePort>(written, "ports"),
            Kind::AdmissionPolicy => return json!({ "digest": crate::policy::cel::digest_of_spec(written) }),
            Kind::HelmRelease => return json!({ "values": read_by::<ClassChoice>(&written["values"]) }),
            _ => written.clone(),
        };
        let is_derived = item["metadata"]["labels"][labels::MANAGED_BY].is_string();
        let mut paths = kept_paths(kind, is_derived);
        paths.extend(written["acme"]["server"].as_str().and_then(Acme::at).map(|_| "acme.server".into()));
        withhold_all_but(&mut spec, &Vec::from_iter(paths.iter().map(String::as_str)));
        for (path, harmless) in FREE_FORM {
            for_each_at(&mut spec, path, &mut |map| *map = harmless(map).into());
        }
        for path in ["rules.matches.headers.value", "rules.matches.queryParams.value"] {
            for_each_at(&mut spec, path, &mut |value| {
                let (index, _) = self.matched_values.insert_full(value.to_string());
                *value = format!("{} {}", withheld::MARK, index + 1).into();
            });
        }
        spec
    }
}

fn kept_paths(kind: Kind, is_derived: bool) -> Vec<String> {
    let owned = |paths: &[&str]| Vec::from_iter(paths.iter().map(|path| path.to_string()));
    let dns01_under = |start: &str| Vec::from_iter(OF_DNS01.iter().map(|path| format!("{start}.{path}")));
    match kind {
        Kind::Gateway | Kind::ListenerSet => owned(OF_PARENT),
        Kind::Certificate => owned(OF_CERTIFICATE),
        Kind::Issuer if is_derived => {
            [owned(OF_ISSUER), owned(OF_DERIVED_ISSUER), dns01_under("acme.solvers.dns01")].concat()
        }
        Kind::Issuer | Kind::ClusterIssuer => owned(OF_ISSUER),
        Kind::GatewayClass => owned(&["controllerName", "parametersRef"]),
        Kind::Ingress => owned(&IngressSpec::keys()),
        Kind::ReferenceGrant => owned(&["from", "to"]),
        Kind::Tenant => owned(&TenantSpec::keys()),
        Kind::TenantGateway => {
            let mut read = owned(&TenantGatewaySpec::keys());
            read.retain(|key| key != "dns01");
            [read, dns01_under("dns01")].concat()
        }
        _ if kind.is_route() => owned(OF_ROUTE),
        _ => Vec::new(),
    }
}

/// Every key stays, so that a reader knows what is missing. So do numbers and booleans beside a kept field.
fn withhold_all_but(json: &mut Json, paths: &[&str]) {
    match json {
        _ if paths.contains(&"") => {}
        Json::Array(items) if items.is_empty() || !paths.is_empty() => {
            items.iter_mut().for_each(|item| withhold_all_but(item, paths));
        }
        Json::Object(fields) if fields.is_empty() || !paths.is_empty() => {
            for (key, value) in fields {
                withhold_all_but(
                    value,
                    &Vec::from_iter(paths.iter().filter_map(|path| rest_after(key, path))),
                );
            }
        }
        Json::Null | Json::Bool(_) | Json::Number(_) => {}
        _ => *json = withheld::MARK.into(),
    }
}

/// The rest of `path`, if its first step is to `key`.
fn rest_after<'p>(key: &str, path: &'p str) -> Option<&'p str> {
    let (step, rest) = path.split_once('.').unwrap_or((path, ""));
    step.strip_prefix('*').map_or(key == step, |ending| key.ends_with(ending)).then_some(rest)
}

pub(super) fn for_each_at(json: &mut Json, path: &str, change: &mut dyn FnMut(&mut Json)) {
    match json {
        _ if path.is_empty() => change(json),
        Json::Array(items) => items.iter_mut().for_each(|item| for_each_at(item, path, change)),
        Json::Object(fields) => {
            for (key, value) in fields {
                if let Some(rest) = rest_after(key, path) {
                    for_each_at(value, rest, change);
                }
            }
        }
        _ => {}
    }
}

fn status(kind: Kind, item: &Json) -> Json {
    match kind {
        Kind::GatewayClass => read_by::<GatewayClassStatus>(&item["status"]),
        Kind::Secret => {
            json!(item["data"][CERTIFICATE_KEY].as_str().and_then(Leaf::in_data).map(|leaf| leaf.recorded()))
        }
        Kind::Certificate | Kind::Issuer | Kind::ClusterIssuer => {
            let mut status = read_with_list::<Status, Condition>(&item["status"], "conditions");
            let conditions = status.get_mut("conditions").and_then(Json::as_array_mut).into_iter().flatten();
            for condition in conditions.filter_map(Json::as_object_mut) {
                let message = condition.shift_remove("message");
                let error = message.and_then(|message| acme_error(message.as_str()?));
                condition.extend(error.map(|error| ("message".into(), error.into())));
            }
            status
        }
        _ => Json::Null,
    }
}

/// The entries of `map` that `Fields` reads.
fn read_by<Fields: Field>(map: &Json) -> Json {
    only(map, |key| Fields::keys().contains(&key)).into()
}

/// The same, and of each item under `list`, the entries that `Item` reads.
fn read_with_list<Fields: Field, Item: Field>(map: &Json, list: &str) -> Json {
    let mut kept = read_by::<Fields>(map);
    for item in kept.get_mut(list).and_then(Json::as_array_mut).into_iter().flatten() {
        *item = read_by::<Item>(item);
    }
    kept
}
