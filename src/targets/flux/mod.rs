//! The render as kustomize patches, since Flux's helm-controller runs no programs.
//!
//! A patch cannot add or remove an object. It can turn one into a `List`, which
//! helm-controller's second kustomize pass then unpacks.

mod entry;
mod guards;
mod release;

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value as Json, json};

pub use entry::Compiled;
pub use release::{Release, is_our_entry};

use self::entry::{ChartObject, Inexpressible, MARKER, pointer, secret_refusal};
use super::stream::{Edits, Insert};
use crate::cluster::Object;
use crate::findings::{Code, Draft, Error};
use crate::kubernetes::{Kind, annotations};
use crate::manifests::{Amendment, Manifest};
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
        evaluation.cx.cluster.inventory.inputs().map(|object| (object.place, object)).collect();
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
    Ok(patches)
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
    if let [Insert::Amended(_, amendments)] = &edit.inserts[..] {
        let operation = |Amendment { parent, key, value }: &Amendment| match value {
            Json::Null => json!({ "op": "remove", "path": pointer(parent, key) }),
            _ => json!({ "op": "add", "path": pointer(parent, key), "value": value }),
        };
        return Ok(amendments.iter().map(operation).collect());
    }
    let inserted = || edit.inserts.iter().flat_map(|insert| edits.expand(insert));
    // The name only keeps the Lists apart until they are unpacked.
    let metadata = json!({ "name": format!("tenantgate-{number}") });
    let add = |path: &str, value| json!({ "op": "add", "path": path, "value": value });
    if let Some(change) = &edit.change {
        let fitted = change.applied_to(object.whole.to_kustomize_json());
        let mut operations = vec![match object.whole.get("spec").is_map() {
            true => add(&pointer("/spec", change.key), fitted["spec"][change.key].clone()),
            false => add("/spec", fitted["spec"].clone()),
        }];
        if !edit.inserts.is_empty() {
            // The route moves into the List as the chart renders it then, so its rules may change freely.
            let items: Vec<_> = std::iter::once(Manifest::Other(json!({}))).chain(inserted()).collect();
            operations.push(add("/items", json!(items)));
            let moved =
                |key| json!({ "op": "move", "from": pointer("", key), "path": pointer("/items/0", key) });
            operations.extend(["apiVersion", "kind", "metadata", "spec"].map(moved));
            // kustomize notes these before it patches, and would not take them off an item.
            // They are added first, since a removal fails without them.
            for key in ["previousKinds", "previousNames", "previousNamespaces"] {
                let path =
                    pointer("/items/0/metadata/annotations", &format!("internal.config.kubernetes.io/{key}"));
                operations.extend([add(&path, json!("")), json!({ "op": "remove", "path": path })]);
            }
            operations.extend([
                add("/apiVersion", json!("v1")),
                add("/kind", json!("List")),
                add("/metadata", metadata),
            ]);
        }
        return Ok(operations);
    }
    let kept = edit.keeps.then(|| Manifest::Other(object.whole.to_kustomize_json()));
    let items: Vec<Manifest> = kept.into_iter().chain(inserted()).collect();
    let list = json!({ "apiVersion": "v1", "kind": "List", "metadata": metadata, "items": items });
    Ok(vec![json!({ "op": "replace", "path": "", "value": list })])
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
