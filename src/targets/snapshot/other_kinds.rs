//! The kinds that a snapshot holds besides those which the rules read: policies, the controllers' own filters and
//! backends, and EnvoyProxies. Of these it keeps only the names and the references.

use crate::kubernetes::ingress_annotations::Protection;
use crate::kubernetes::withheld;
use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use super::kept::for_each_at;
use super::metadata::{self, only};
use crate::cluster::references::{Need, Reference, fields_of};
use crate::cluster::specs::CertManager;
use crate::kubernetes::Type;
use crate::yaml::Head;

/// Gateway API's label on the CRD of a policy.
pub const POLICY_LABEL: &str = "gateway.networking.k8s.io/policy";

/// It selects the Deployment of cert-manager's controller, as its chart and its manifests label that.
pub const CERT_MANAGER_LABELS: &str =
    "app.kubernetes.io/name=cert-manager,app.kubernetes.io/component=controller";

/// Every cluster serves it, and it has no target.
const NETWORK_POLICIES: &str = "networkpolicies.networking.k8s.io";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct OtherKind {
    pub kind: String,
    group: String,
    /// As `kubectl get` takes it: the plural and the group.
    pub resource: String,
    pub is_policy: bool,
}

impl OtherKind {
    pub fn as_type(&self) -> Type<'_> {
        Type::new(&self.group, &self.kind)
    }
}

#[derive(Default)]
pub struct Others {
    pub objects: Vec<Json>,
    pub listed: Vec<OtherKind>,
    /// Each with the reason.
    pub unreadable: Vec<(OtherKind, String)>,
    pub cert_manager: Option<CertManager>,
}

/// `table` is what `kubectl api-resources` prints of the namespaced kinds. `crds` lists those with [`POLICY_LABEL`].
pub fn other_kinds(table: &str, crds: &[Json]) -> BTreeSet<OtherKind> {
    let of_row = |row: &str| {
        // The second column holds the short names, and may be empty.
        let [plural, .., version, _, kind] = Vec::from_iter(row.split_whitespace())[..] else { return None };
        let (group, _) = version.split_once('/')?;
        let (resource, of_type) = (format!("{plural}.{group}"), Type::new(group, kind));
        let is_labelled = crds.iter().any(|crd| crd["metadata"]["name"] == resource);
        let is_policy = (kind.ends_with("Policy") || is_labelled) && resource != NETWORK_POLICIES;
        let is_wanted = is_policy || of_type.is_extension() || of_type == Type::ENVOY_PROXY;
        is_wanted.then(|| OtherKind { kind: kind.into(), group: group.into(), resource, is_policy })
    };
    table.lines().filter_map(of_row).collect()
}

fn type_of(object: &Json) -> Type<'_> {
    let text = |key: &str| object[key].as_str().unwrap_or_default();
    Type::of(Head { api_version: text("apiVersion"), kind: text("kind") })
}

/// Only its references, and the keys that tell how it protects a site, since the rest often holds credentials. None for a policy that has no target.
pub fn pruned(object: &Json) -> Option<Json> {
    let (of_type, written) = (type_of(object), &object["spec"]);
    let mut spec = Json::from(only(written, |key| key == "targetSelectors" || key == "mergeGateways"));
    fields_of(of_type).for_each(|(path, _)| copy_references(written, path, &mut spec));
    for field in only(written, |key| !Protection::given_by(key).is_empty()).keys() {
        if spec[field].is_null() {
            spec[field] = withheld::MARK.into();
        }
    }
    let has_target = ["targetRefs", "targetRef", "targetSelectors"].iter().any(|key| !spec[key].is_null());
    let metadata = metadata::of_policy(&object["metadata"]);
    (has_target || of_type.is_extension() || of_type == Type::ENVOY_PROXY)
        .then(|| json!({ "apiVersion": object["apiVersion"], "kind": object["kind"], "metadata": metadata, "spec": spec }))
}

/// Copies the references at a dotted path from `from` to the same place in `to`.
fn copy_references(from: &Json, path: &str, to: &mut Json) {
    match from {
        Json::Array(items) => {
            if to.is_null() {
                *to = vec![Json::Null; items.len()].into();
            }
            items
                .iter()
                .zip(to.as_array_mut().into_iter().flatten())
                .for_each(|(from, to)| copy_references(from, path, to));
        }
        Json::Object(_) if path.is_empty() => *to = only(from, |key| Reference::KEYS.contains(&key)).into(),
        Json::Object(fields) => {
            let (key, rest) = path.split_once('.').unwrap_or((path, ""));
            if let Some(inner) = fields.get(key) {
                copy_references(inner, rest, &mut to[key]);
            }
        }
        _ => {}
    }
}

/// The names of the Secrets that an object refers to for anything but a listener's certificate.
pub fn secrets_named_by(object: &Json) -> Vec<String> {
    let mut names = Vec::new();
    for (path, _) in fields_of(type_of(object))
        .filter(|(_, need)| matches!(need, Need::ClientCa | Need::ClientCertificate | Need::PolicyData))
    {
        for_each_at(&mut object["spec"].clone(), &format!("{path}.name"), &mut |name| {
            names.extend(name.as_str().map(str::to_owned));
        });
    }
    names
}
