//! A slip in the input loses nothing in silence, and `plan` predicts what it does.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use serde_json::Value as Json;
use tenantgate::planned::Action;
use tenantgate::{Change, Code};

use super::{by_tenant, pick, published};
use crate::properties::Platform;
use crate::support::{id, objects};
use crate::{job, source};

/// The class and mode of each Gateway.
fn landing(stream: &str) -> Vec<(String, Json)> {
    let gateways = objects(stream).into_iter().filter(|object| object["kind"] == "Gateway");
    gateways
        .map(|gateway| (id(&gateway), gateway["metadata"]["annotations"]["tenantgate/cert-mode"].clone()))
        .collect()
}

/// Removes or damages one document, as a slip would.
fn slip(random: &mut Rng, documents: &mut Vec<String>) {
    let edits = [
        ("gateway: false", "gateway: 'false'"),
        ("gateway: false", "gateway: true"),
        ("gateway: false, gatewayClass: ''", "gateway: true, gatewayClass: typo"),
        ("spec: {gateway", "spec: {host: not_a.host, gateway"),
        ("spec: {gateway", "spec: {host: moved.example, gateway"),
        ("spec: {gateway", "spec: {ingress: true, gateway"),
        ("[{name: cozystack", "[{name: cozystak"),
        ("hostnames: [", "hostnames: [x.example, X"),
        ("kind: HTTPRoute", "kind: HttpRoute"),
    ];
    let index = random.usize(..documents.len());
    match edits.get(random.usize(..edits.len() + 2)) {
        Some((old, new)) => documents[index] = documents[index].replace(old, new),
        None => drop(documents.remove(index)),
    }
}

#[test]
fn no_listener_or_certificate_is_lost_in_silence() {
    let (mut random, mut losses) = (Rng::with_seed(11), 0);
    for _ in 0..250 {
        let mut platform = Platform::random(&mut random);
        let before = by_tenant(&job(&platform.documents.concat()).set(&platform.set), &platform);
        (0..4).for_each(|_| slip(&mut random, &mut platform.documents));
        for (namespace, old) in before.iter().filter(|(_, old)| !old.is_empty()) {
            let next = job(&platform.documents.concat())
                .set(&platform.set)
                .state(source("live", old))
                .tenant(namespace);
            // A refusal changes nothing, and the input itself names the Gateways and their classes.
            let Ok(new) = tenantgate::render(&next) else { continue };
            let lost: Vec<_> = published(old).difference(&published(&new.manifests)).cloned().collect();
            if landing(old) == landing(&new.manifests) && !lost.is_empty() {
                losses += 1;
                assert!(new.warnings.iter().any(|warning| warning.code == Code::ListenerDropped), "{lost:?}");
            }
        }
    }
    assert!(losses > 20, "only {losses} losses");
}

#[test]
fn plan_predicts_render() {
    let (mut random, mut changed, mut refused) = (Rng::with_seed(13), 0, 0);
    for _ in 0..200 {
        let platform = Platform::random(&mut random);
        let (mut edited, set) = (platform.documents.clone(), Platform::random(&mut random).set);
        (0..2).for_each(|_| slip(&mut random, &mut edited));
        // An overlay cannot remove an object, or change its kind.
        edited.retain(|text| !platform.documents.contains(text) && !text.contains("HttpRoute"));
        let head = |text: &String| text.split("spec:").next().map(str::to_owned);
        let is_edited = |text: &&String| edited.iter().any(|new| head(new) == head(text));
        let next: String =
            platform.documents.iter().filter(|text| !is_edited(text)).chain(&edited).cloned().collect();
        let denied = *pick(
            &mut random,
            &[Code::UnknownKey, Code::UnknownKey, Code::NoHostnames, Code::PlaintextRoute],
        );
        let before = job(&platform.documents.concat()).set(&platform.set).deny(denied);
        let after = job(&next).set(&platform.set).set(&set).deny(denied);
        let plan = tenantgate::plan(&before, &Change::new().set(&set).input(source("to", &edited.concat())))
            .unwrap();

        let (old, new) = (by_tenant(&before, &platform), by_tenant(&after, &platform));
        let starts_failing = |namespace: &&String| !new.contains_key(*namespace);
        let predicted =
            plan.tenants.iter().filter(|row| row.before.refused.is_none() && row.after.refused.is_some());
        let predicted: BTreeSet<&String> =
            predicted.map(|row| &row.namespace).filter(|name| old.contains_key(*name)).collect();
        assert_eq!(predicted, old.keys().filter(starts_failing).collect(), "{next}\n{set}");
        assert!(predicted.is_empty() || plan.findings.iter().any(|finding| finding.is_error()));
        refused += predicted.len();

        for (namespace, old) in old.iter().filter(|(namespace, _)| new.contains_key(*namespace)) {
            let actual = actual_changes(old, &new[namespace]);
            assert_eq!(planned_changes(&plan, namespace), actual, "{next}\n{set}");
            changed += actual.len();
        }
    }
    assert!(changed > 300 && refused > 30, "only {changed} changes and {refused} refusals");
}

/// What becomes of each object between two renders, by its id.
pub fn actual_changes(old: &str, new: &str) -> BTreeMap<String, Action> {
    let [old, new] = [old, new]
        .map(|stream| BTreeMap::from_iter(objects(stream).into_iter().map(|object| (id(&object), object))));
    let action = |id: &String| match (old.get(id), new.get(id)) {
        (None, _) => Some((id.clone(), Action::Create)),
        (_, None) => Some((id.clone(), Action::Delete)),
        (old, new) => (old != new).then(|| (id.clone(), Action::Update)),
    };
    old.keys().chain(new.keys()).filter_map(action).collect()
}

/// The same, as a plan lists it for one namespace.
pub fn planned_changes(plan: &tenantgate::Plan, namespace: &str) -> BTreeMap<String, Action> {
    let mut changes = BTreeMap::new();
    for change in plan.changes.iter().filter(|change| change.kind != "Secret") {
        let place = change.namespace.as_deref().unwrap_or_default();
        // A tenant's grant stands in the publishing namespace, and is named after the tenant.
        let is_grant = change.kind == "ReferenceGrant";
        let is_its_own =
            if is_grant { change.name.ends_with(&format!("-{namespace}")) } else { place == namespace };
        if is_its_own {
            changes.insert(format!("{} {place}/{}", change.kind, change.name), change.action);
        }
    }
    changes
}
