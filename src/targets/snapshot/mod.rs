//! What a snapshot asks a cluster for, and what of the answer it keeps.

mod kept;
mod metadata;
mod other_kinds;

use std::collections::BTreeSet;

use serde_json::{Map, Value as Json, json};

use self::kept::Pruner;
pub use self::other_kinds::{CERT_MANAGER_LABELS, OtherKind, Others, POLICY_LABEL, other_kinds};
use crate::kubernetes::{Kind, ROUTE_KINDS, Time, annotations, labels, syntax};
use crate::manifests::head;
use crate::platform::Provider;
use crate::yaml::to_document;

pub struct Resource {
    pub kind: Kind,
    /// A `kubectl get` option that narrows the list.
    pub selector: Option<String>,
}

/// What is listed, in the order of the snapshot.
pub fn resources() -> Vec<Resource> {
    use Kind::*;
    let whole = [
        Service,
        Namespace,
        GatewayClass,
        ClusterIssuer,
        Tenant,
        TenantGateway,
        Gateway,
        ListenerSet,
        Issuer,
        Certificate,
    ];
    let whole =
        whole.into_iter().chain(ROUTE_KINDS.iter().map(|route| route.kind)).chain([Ingress, ReferenceGrant]);
    let narrowed = |kind, selector: &str| Resource { kind, selector: Some(selector.into()) };
    let narrowed = [
        narrowed(Secret, "--field-selector=type=kubernetes.io/tls"),
        narrowed(HelmRelease, "--selector=apps.cozystack.io/application.kind=Gateway"),
        narrowed(AdmissionPolicy, "--selector=cozystack.io/managed-by=tenantgate"),
    ];
    whole.map(|kind| Resource { kind, selector: None }).chain(narrowed).collect()
}

/// The names of the Secrets that matter and may be of another type than TLS. They are listed by name.
pub fn further_secret_names(listings: &[(Kind, Listing)], others: &Others) -> BTreeSet<String> {
    let referred =
        items_of(listings, Kind::Gateway).chain(&others.objects).flat_map(other_kinds::secrets_named_by);
    let referred = indexmap::IndexSet::<_>::from_iter(referred.filter(|name| syntax::is_name(name)));
    let of_listeners = unseen_listener_secrets(listings);
    credential_names(listings)
        .into_iter()
        .chain(of_listeners)
        .chain(referred.into_iter().take(MOST_NAMES))
        .collect()
}

/// Each name costs a request, and tenants can write Gateways and policies.
const MOST_NAMES: usize = 50;

fn items_of(listings: &[(Kind, Listing)], wanted: Kind) -> impl Iterator<Item = &Json> {
    let of_kind = listings.iter().filter(move |(kind, _)| *kind == wanted);
    of_kind.flat_map(|(_, listing)| if let Listing::Listed(items) = listing { &items[..] } else { &[] })
}

/// The Secrets of hand-written and stated listeners that are not among the TLS Secrets. Some controllers also take
/// a certificate from an Opaque Secret, which must then not be reported as missing.
fn unseen_listener_secrets(listings: &[(Kind, Listing)]) -> Vec<String> {
    let identity = |secret: &Json| ["namespace", "name"].map(|key| secret["metadata"][key].to_string());
    let seen: BTreeSet<_> = items_of(listings, Kind::Secret).map(identity).collect();
    let list = |list| Json::as_array(list).into_iter().flatten();
    let mut unseen = indexmap::IndexSet::new();
    for parent in items_of(listings, Kind::Gateway).chain(items_of(listings, Kind::ListenerSet)) {
        let has_stated = parent["metadata"]["annotations"][annotations::STATED_LISTENERS].is_string();
        if parent["metadata"]["labels"][labels::MANAGED_BY].is_string() && !has_stated {
            continue;
        }
        for secret in list(&parent["spec"]["listeners"]).flat_map(|one| list(&one["tls"]["certificateRefs"]))
        {
            let namespace = secret.get("namespace").unwrap_or(&parent["metadata"]["namespace"]);
            if !seen.contains(&[namespace.to_string(), secret["name"].to_string()]) {
                unseen.extend(secret["name"].as_str().filter(|name| syntax::is_name(name)));
            }
        }
    }
    unseen.into_iter().take(MOST_NAMES).map(str::to_owned).collect()
}

/// The Secrets that hold DNS credentials: the default ones, and those that the ClusterIssuers and our
/// Issuers refer to.
fn credential_names(listings: &[(Kind, Listing)]) -> BTreeSet<String> {
    let items = |kind| items_of(listings, kind);
    let is_managed = |issuer: &&Json| issuer["metadata"]["labels"][labels::MANAGED_BY].is_string();
    let issuers = items(Kind::ClusterIssuer).chain(items(Kind::Issuer).filter(is_managed));
    let solvers = issuers.filter_map(|issuer| issuer["spec"]["acme"]["solvers"].as_array()).flatten();
    let inside = |map| Json::as_object(map).into_iter().flat_map(Map::values);
    let references = solvers.flat_map(|solver| inside(&solver["dns01"])).flat_map(inside);
    let names = references
        .filter(|reference| reference["key"].is_string())
        .filter_map(|reference| reference["name"].as_str());
    // Each name costs a request, and tenants can write Issuers.
    let distinct: indexmap::IndexSet<&str> = names.filter(|name| syntax::is_name(name)).collect();
    Provider::default_secrets().into_iter().chain(distinct.into_iter().take(8)).map(str::to_owned).collect()
}

impl Resource {
    pub fn secrets_named(name: &str) -> Self {
        Self {
            kind: Kind::Secret,
            selector: Some(format!("--field-selector=metadata.name={name},type!=kubernetes.io/tls")),
        }
    }
}

/// What came of asking for one kind.
pub enum Listing {
    Listed(Vec<Json>),
    NotServed,
    /// With the reason.
    Unreadable(String),
}

/// Why the snapshot must not be used, if a render from it would drop listeners.
pub fn fatal_gap(listings: &[(Kind, Listing)]) -> Option<String> {
    let knows_tenants = items_of(listings, Kind::Tenant).next().is_some();
    listings.iter().find_map(|(kind, listing)| match listing {
        Listing::Unreadable(reason)
            if kind.as_route().is_some_and(|route| route.is_in_cozystack)
                || *kind == Kind::Namespace && !knows_tenants =>
        {
            let kinds = in_plural(*kind);
            Some(format!("cannot list {kinds}, and a render without them would drop listeners: {reason}"))
        }
        _ => None,
    })
}

/// As in "GatewayClasses".
pub fn in_plural(kind: Kind) -> String {
    // The API server's plural is in lower case, and may change the name's last letter.
    let stem = kind.name().len() - 1;
    format!("{}{}", &kind.name()[..stem], &kind.plural()[stem..])
}

pub fn to_yaml(
    listings: Vec<(Kind, Listing)>,
    others: &Others,
    secret_names: &BTreeSet<String>,
    taken_at: Time,
) -> String {
    let count =
        |(_, listing): &(Kind, Listing)| if let Listing::Listed(items) = listing { items.len() } else { 0 };
    let mut left: usize = listings.iter().map(count).sum();
    let kinds = |test: fn(&Listing) -> bool| -> Vec<String> {
        listings.iter().filter(|(_, listing)| test(listing)).map(|(kind, _)| kind.to_string()).collect()
    };
    let unreadable = others.unreadable.iter().map(|(kind, _)| kind);
    let with_group = |one: &OtherKind| (!one.is_policy).then(|| one.as_type().to_string());
    let mut opening = head(Kind::Snapshot);
    opening["metadata"] = json!({ "name": "cluster" });
    opening["spec"] = json!({
        "objects": left,
        "services": items_of(&listings, Kind::Service).count(),
        "takenAt": taken_at.to_string(),
        "listed": Vec::from_iter(kinds(|listing| matches!(listing, Listing::Listed(_))).into_iter().chain(others.listed.iter().filter_map(with_group))),
        "notServed": kinds(|listing| matches!(listing, Listing::NotServed)),
        "unreadable": Vec::from_iter(kinds(|listing| matches!(listing, Listing::Unreadable(_))).into_iter().chain(unreadable.clone().filter_map(with_group))),
        "unreadablePolicies": BTreeSet::from_iter(unreadable.filter(|one| one.is_policy).map(|one| &one.kind)),
        "secretNames": secret_names,
    });
    if let Some(settings) = &others.cert_manager {
        opening["spec"]["certManager"] =
            json!({ "gateways": settings.serves_gateways, "listenerSets": settings.serves_listener_sets });
    }
    let mut text = String::new();
    to_document(&mut text, &opening);
    // The other kinds are not counted, so they come first: a cut among them also takes the counted objects.
    let mut references = Vec::from_iter(others.objects.iter().filter_map(other_kinds::pruned));
    references.sort_by_cached_key(|policy| (policy["kind"].to_string(), place(policy)));
    references.iter().for_each(|policy| to_document(&mut text, policy));
    let mut pruner = Pruner::default();
    for (kind, listing) in listings {
        let Listing::Listed(mut items) = listing else { continue };
        items.sort_by_cached_key(place);
        for mut object in items.iter().map(|item| pruner.pruned(kind, item)) {
            left -= 1;
            // The last object ends with its kind, so that it does not count unless it is whole.
            if let Some(last) = object.as_object_mut().filter(|_| left == 0) {
                last.shift_remove("kind");
                last.insert("kind".into(), json!(kind));
            }
            to_document(&mut text, &object);
        }
    }
    text
}

fn place(item: &Json) -> [Option<String>; 2] {
    ["namespace", "name"].map(|key| item["metadata"][key].as_str().map(str::to_owned))
}
