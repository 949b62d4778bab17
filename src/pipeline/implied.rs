//! The Tenants that a HelmRelease or the platform chart's values stand for, read without rendering a chart.

use std::collections::HashSet;

use serde_json::Value as Json;

use super::gaps::{Fingerprint, Gaps};
use crate::cluster::{Object, Origin};
use crate::kubernetes::{Kind, annotations, labels};
use crate::platform::ROOT_NAMESPACE;
use crate::text::join;
use crate::yaml::{Entry, Item, Loc, Node, Place, Value};

fn text(at: Loc, text: &str) -> Node {
    Node { at, value: Value::Text(text.into()) }
}

fn map<'k>(at: Loc, entries: impl IntoIterator<Item = (&'k str, Node)>) -> Node {
    let entries = entries.into_iter().filter(|(_, node)| !node.is_null());
    Node {
        at,
        value: Value::Map(
            entries.map(|(key, node)| Entry { key: key.into(), key_at: node.at, node }).collect(),
        ),
    }
}

fn tenant(metadata: Node, spec: Node, place: Place, origin: Origin) -> Object {
    let (head, at) = (Kind::Tenant.head(), metadata.at);
    let head = [("apiVersion", text(at.hidden(), head.api_version)), ("kind", text(at.hidden(), head.kind))];
    let node = map(at, head.into_iter().chain([("metadata", metadata), ("spec", spec)]));
    Object::read(
        Kind::Tenant,
        &Item { node: &node, place, root: &node, repeated_key: node.repeated_key() },
        origin,
        true,
    )
}

/// Cozystack keeps each Tenant as a HelmRelease with this label, named `tenant-` and its name.
pub fn is_tenant_release(release: &Node) -> bool {
    release.path("metadata.labels").get(labels::APPLICATION_KIND).as_str() == Some(Kind::Tenant.name())
}

fn of_release(release: &Object, gaps: &Gaps) -> Vec<Object> {
    let Some(whole) = release.content.whole() else { return Vec::new() };
    let (metadata, values) = (whole.get("metadata"), whole.path("spec.values"));
    if is_tenant_release(whole) {
        let name = text(release.at, release.name.strip_prefix("tenant-").unwrap_or(&release.name));
        let namespace = text(release.at.hidden(), &release.namespace);
        let metadata = map(
            whole.at,
            [("name", name), ("namespace", namespace), ("annotations", metadata.get("annotations").clone())],
        );
        return vec![tenant(metadata, values.clone(), release.place, release.origin)];
    }
    let chart = ["spec.chart.spec.chart", "spec.chartRef.name"]
        .into_iter()
        .find_map(|path| whole.path(path).as_str());
    let is_named_as_ours =
        chart.and_then(|chart| chart.trim_end_matches('/').rsplit('/').next()) == Some("platform");
    // A chart that was rendered has written its Tenants out, if it has any.
    let is_rendered = || gaps.built.contains(&Fingerprint::of_value(&whole.get("spec").to_json()));
    if is_named_as_ours && !is_rendered() && are_for_our_chart(values) {
        of_chart_values(values, release.origin)
    } else {
        Vec::new()
    }
}

/// Other vendors have charts named `platform` too, some with a list of `tenants`. Only the values tell them apart.
fn are_for_our_chart(values: &Node) -> bool {
    let schema: Json =
        serde_json::from_str(include_str!("../../charts/platform/values.schema.json")).unwrap_or_default();
    let fits = |map: &Node, schema: &Json| {
        map.entries().iter().all(|entry| schema["properties"].get(&*entry.key).is_some())
    };
    let tenants = values.get("tenants").items();
    if !tenants.iter().all(|tenant| fits(tenant, &schema["properties"]["tenants"]["items"])) {
        return false;
    }
    let has_own_section = ["tenantgate", "publishing"].iter().any(|key| values.entry(key).is_some());
    let names_gateways = |map: &Node| map.entry("gateway").or(map.entry("gatewayClass")).is_some();
    has_own_section || fits(values, &schema) && tenants.iter().chain([values]).any(names_gateways)
}

/// What `charts/platform` makes of its `tenants` list.
pub fn of_chart_values(values: &Node, origin: Origin) -> Vec<Object> {
    let one = |entry: &Node| {
        let joined = |key| {
            let list = Some(entry.get(key)).filter(|list| list.is_list());
            list.map(|list| text(list.blame(), &join(list.items().iter().filter_map(Node::scalar_text))))
                .unwrap_or_default()
        };
        let attach_by =
            Some(values.get("attachBy").clone()).filter(|by| by.as_str() == Some("name")).unwrap_or_default();
        let hostnames =
            if entry.get("hostnames").items().is_empty() { Node::default() } else { joined("hostnames") };
        let annotations = [
            (annotations::ATTACH_BY, attach_by),
            (annotations::HOSTNAMES, hostnames),
            (annotations::PASSTHROUGH, joined("tlsPassthroughServices")),
        ];
        let parent = entry
            .get("parent")
            .stated()
            .map_or_else(|| text(entry.at.hidden(), ROOT_NAMESPACE), |_| entry.get("parent").clone());
        let metadata = [
            ("name", entry.get("name").clone()),
            ("namespace", parent),
            ("annotations", map(entry.at, annotations)),
        ];
        let spec = ["host", "gateway", "gatewayClass", "ingress"].map(|key| (key, entry.get(key).clone()));
        let place = Place { file: entry.at.file, document: entry.at.start, item: 0 };
        tenant(map(entry.at, metadata), map(entry.at, spec), place, origin)
    };
    values.get("tenants").items().iter().filter(|entry| !entry.get("name").is_null()).map(one).collect()
}

/// Adds to `objects` the Tenants that its HelmReleases imply, and `listed`. One that is written out counts
/// instead.
pub fn add(objects: &mut Vec<Object>, listed: Vec<Object>, gaps: &Gaps) {
    let releases = objects.iter().filter(|object| object.kind == Kind::HelmRelease && !object.is_hook);
    let mut implied: Vec<Object> =
        releases.flat_map(|release| of_release(release, gaps)).chain(listed).collect();
    if !implied.is_empty() {
        let tenants = objects.iter().filter(|object| object.kind == Kind::Tenant);
        let written: HashSet<_> =
            tenants.map(|tenant| (&tenant.namespace, &tenant.name, tenant.origin)).collect();
        implied.retain(|tenant| !written.contains(&(&tenant.namespace, &tenant.name, tenant.origin)));
    }
    objects.extend(implied);
}

/// Adds the Certificates that cert-manager's ingress-shim makes for the input's Ingresses. It leaves one of the same name
/// alone that someone else has written, and of several Ingresses with one Secret only the first gets one.
pub fn add_shim_certificates(objects: &mut Vec<Object>) {
    let of_input = objects.iter().filter(|object| object.is_input() && !object.is_hook);
    let mut made = Vec::from_iter(of_input.flat_map(Object::shim_certificates));
    if made.is_empty() {
        return;
    }
    let id = |object: &Object| (object.namespace.clone(), object.name.clone());
    let is_in_the_way =
        |one: &&Object| one.kind == Kind::Certificate && (one.is_input() || one.owning_ingress().is_none());
    let taken: HashSet<_> = objects.iter().filter(is_in_the_way).map(id).collect();
    let mut seen = HashSet::new();
    made.retain(|one| !taken.contains(&id(one)) && seen.insert((id(one), one.origin)));
    objects.extend(made);
}
