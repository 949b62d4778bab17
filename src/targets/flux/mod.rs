//! The render as kustomize patches, since Flux's helm-controller runs no programs.
//!
//! A patch cannot add or remove an object. It can turn one into a `List`, which
//! helm-controller's second kustomize pass then unpacks.

mod entry;
mod guards;
mod release;

use self::entry::{KUSTOMIZES_OWN, removal};
use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};

pub use entry::Compiled;
pub use release::{Release, is_our_entry};

use self::entry::{ChartObject, Inexpressible, MARKER, pointer, secret_refusal};
use super::stream::{Edits, Insert};
use crate::cluster::Object;
use crate::findings::{Code, Draft, Error};
use crate::kubernetes::{Kind, annotations};
use crate::manifests::Amendment;
use crate::pipeline::{Evaluation, Job, Task, evaluate};
use crate::yaml::{Edit, Place, to_yaml};

pub fn compile(job: &Job) -> Result<Compiled, Error> {
    evaluate(job, Task::Flux, compile_evaluated)
}

fn compile_evaluated(evaluation: &Evaluation) -> Result<Compiled, Error> {
    if evaluation.documents.count == 0 {
        return Err(Error::Usage("the input is empty; pipe the output of `helm template` in".into()));
    }
    let warnings = evaluation.warnings()?;
    let patches = patches(evaluation).map_err(|error| Error::Refused(evaluation.finish([&*error])))?;
    let mut inputs = evaluation.cx.cluster.inventory.inputs();
    Ok(Compiled {
        entry: (!patches.is_empty()).then(|| json!({ "kustomize": { "patches": patches } })),
        warnings,
        reads_local_config: inputs.any(|object| object.kind == Kind::Tenant && object.is_consumed()),
    })
}

fn patches<'a>(evaluation: &'a Evaluation<'a>) -> Result<Vec<Json>, Inexpressible> {
    let edits = Edits::new(evaluation);
    if let Some(Insert::Set(gateway, _)) = edits.appended.first() {
        let message =
            format!("no object of the chart asks for {}, so no patch can add it", gateway.request.id());
        let help = "put the ClusterValues with `registry: true` into the chart, as charts/platform does";
        return Err(Draft::new(Code::InvalidValue, gateway.request.at(), message).help(help).into());
    }
    let objects: BTreeMap<Place, &Object> =
        of_the_chart(evaluation).map(|object| (object.place, object)).collect();
    let mut namesakes = Namesakes::default();
    for &object in objects.values() {
        *namesakes.in_all.entry((object.kind, &object.name)).or_default() += 1;
        *namesakes.in_namespace.entry((object.kind, written_namespace(object), &object.name)).or_default() +=
            1;
    }
    let mut patches = Vec::new();
    for (place, &object) in &objects {
        let edit = edits.by_place.get(place);
        let in_chart = ChartObject::new(object)?;
        let mut operations = guards::guards(evaluation, &in_chart, edit.is_some())?;
        if let Some(edit) = edit {
            operations.extend(changes(&edits, &in_chart, edit, patches.len())?);
        }
        if !operations.is_empty() {
            let target = target(object, &namesakes)?;
            patches.push(json!({ "target": target, "patch": patch_text(object, operations)? }));
        }
    }
    patches.extend(port_guards(evaluation));
    Ok(patches)
}

fn of_the_chart<'a>(evaluation: &'a Evaluation) -> impl Iterator<Item = &'a Object> {
    let inventory = &evaluation.cx.cluster.inventory;
    inventory
        .inputs()
        .filter(|object| !object.comes_from_an_ingress())
        .chain(inventory.outdated.iter().copied())
}

/// A route has the number of a port that its Ingress names, so the chart's Service must keep its ports.
fn port_guards(evaluation: &Evaluation) -> Vec<Json> {
    let mut patches = indexmap::IndexSet::new();
    for service in evaluation.cx.conversions.by_place.values().flat_map(|conversion| &conversion.services) {
        let name = service.path("metadata.name").as_str().unwrap_or_default();
        let test = json!([{ "op": "test", "path": "/spec/ports", "value": service.path("spec.ports").to_kustomize_json() }]);
        let mut target = json!({ "kind": Kind::Service, "name": literal(name), "version": "v1" });
        if let Some(namespace) = service.path("metadata.namespace").as_str() {
            target["namespace"] = literal(namespace).into();
        }
        patches.insert(json!({ "target": target, "patch": format!("{MARKER}\n{}", to_yaml(&test)) }));
    }
    patches.into_iter().collect()
}

fn changes<'a>(
    edits: &Edits<'a>,
    object: &ChartObject,
    edit: &Edit<Insert<'a>>,
    number: usize,
) -> Result<Vec<Json>, Inexpressible> {
    if let Some(Insert::Replica { namespace, source, .. }) =
        edit.inserts.iter().find(|insert| matches!(insert, Insert::Replica { .. }))
    {
        return Err(secret_refusal(
            source,
            &format!("copying {source} to {namespace}"),
            "take the Secret out of the chart, and copy it by other means",
        ));
    }
    let mut operations = Vec::new();
    let mut inserted = Vec::new();
    // The indexes among `inserted` of what has the Ingress's labels.
    let mut labelled = Vec::new();
    for insert in &edit.inserts {
        if let Insert::Amended(_, amendments) = insert {
            // kustomize has added annotations of its own by now, and the guards have left that map in place.
            operations.extend(amendments.iter().filter(|one| one.key != "annotations").map(amend));
            continue;
        }
        let start = inserted.len();
        inserted.extend(edits.expand(insert).into_iter().map(|manifest| json!(manifest)));
        if matches!(insert, Insert::Converted(_)) {
            labelled.extend(start..inserted.len());
        }
    }
    if let Some(change) = &edit.change {
        let fitted = change.applied_to(object.whole.to_kustomize_json());
        operations.push(match object.whole.get("spec").is_map() {
            true => add(&pointer("/spec", change.key), fitted["spec"][change.key].clone()),
            false => add("/spec", fitted["spec"].clone()),
        });
    }
    let stays = edit.keeps || edit.inserts.iter().any(|insert| matches!(insert, Insert::Amended(..)));
    if stays && inserted.is_empty() {
        return Ok(operations);
    }
    // The name only keeps the Lists apart until they are unpacked.
    let metadata = json!({ "name": format!("tenantgate-{number}") });
    if edit.change.is_none() && labelled.is_empty() {
        let items =
            Vec::from_iter(stays.then(|| object.whole.to_kustomize_json()).into_iter().chain(inserted));
        let list = json!({ "apiVersion": "v1", "kind": "List", "metadata": metadata, "items": items });
        return Ok(vec![json!({ "op": "replace", "path": "", "value": list })]);
    }
    operations.extend(into_list(inserted, &labelled, stays));
    operations.extend([
        add("/apiVersion", json!("v1")),
        add("/kind", json!("List")),
        add("/metadata", metadata),
    ]);
    Ok(operations)
}

fn add(path: &str, value: Json) -> Json {
    json!({ "op": "add", "path": path, "value": value })
}

fn amend(Amendment { parent, key, value }: &Amendment) -> Json {
    match value {
        Json::Null => json!({ "op": "remove", "path": pointer(parent, key) }),
        _ => add(&pointer(parent, key), value.clone()),
    }
}

/// Gives the object `inserted` as its items, and makes itself the first of them if it `stays`. It moves there as the
/// chart renders it then, so a route's rules may change freely. The `labelled` items get its labels in the same way.
fn into_list(mut inserted: Vec<Json>, labelled: &[usize], stays: bool) -> Vec<Json> {
    let mut copies = Vec::new();
    for (index, item) in inserted.iter_mut().enumerate().filter(|(index, _)| labelled.contains(index)) {
        if item["metadata"].as_object_mut().and_then(|metadata| metadata.shift_remove("labels")).is_some() {
            let path = format!("/items/{}/metadata/labels", index + usize::from(stays));
            copies.push(json!({ "op": "copy", "from": "/metadata/labels", "path": path }));
        }
    }
    let mut operations = vec![add("/items", stays.then(|| json!({})).into_iter().chain(inserted).collect())];
    operations.extend(copies);
    if !stays {
        operations.push(json!({ "op": "remove", "path": "/spec" }));
        return operations;
    }
    let moved = |key| json!({ "op": "move", "from": pointer("", key), "path": pointer("/items/0", key) });
    operations.extend(["apiVersion", "kind", "metadata", "spec"].map(moved));
    // kustomize would not take its own annotations off an item.
    operations
        .extend(KUSTOMIZES_OWN.into_iter().flat_map(|key| removal("/items/0/metadata/annotations", key)));
    operations
}

/// How many objects of the input have each kind and name.
#[derive(Default)]
struct Namesakes<'a> {
    in_all: HashMap<(Kind, &'a str), usize>,
    in_namespace: HashMap<(Kind, &'a str, &'a str), usize>,
}

/// To kustomize, an object without a namespace is in `default`.
fn written_namespace(object: &Object) -> &str {
    object.namespace_at.map_or("default", |_| &object.namespace)
}

/// A target that matches nothing is silent, so it names the namespace only
/// where it must. A changed namespace then fails a guard instead.
fn target(object: &Object, namesakes: &Namesakes) -> Result<Json, Inexpressible> {
    let (kind, namespace, name) = (object.kind, written_namespace(object), object.name.as_str());
    if name.is_empty() || namesakes.in_namespace.get(&(kind, namespace, name)) > Some(&1) {
        let draft = Draft::new(
            Code::DuplicateObject,
            object.at,
            format!("no kustomize target can single out {object}"),
        );
        return Err(draft.help("give it a name or a namespace of its own").into());
    }
    let mut target = json!({ "kind": object.kind, "name": literal(&object.name) });
    match object.kind.group() {
        "" => target["version"] = "v1".into(),
        group => target["group"] = group.into(),
    }
    if namesakes.in_all.get(&(kind, name)) > Some(&1) {
        target["namespace"] = literal(namespace).into();
    }
    target["annotationSelector"] = format!("!{}", annotations::HELM_HOOK).into();
    Ok(target)
}

/// Targets are regular expressions.
fn literal(name: &str) -> String {
    name.chars().flat_map(|c| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

fn patch_text(object: &Object, operations: Vec<Json>) -> Result<String, Inexpressible> {
    let text = format!("{MARKER}\n{}", to_yaml(&operations));
    // "PRIVATE KEY", and the three ways that base64 can spell "PRIVATE KEY-----".
    if ["PRIVATE KEY", "UFJJVkFURSBLRVkt", "BSSVZBVEUgS0VZL", "QUklWQVRFIEtFWS"]
        .iter()
        .any(|sign| text.contains(sign))
    {
        return Err(secret_refusal(object, &format!("patching {object}"), "keep the key out of that object"));
    }
    Ok(text)
}
