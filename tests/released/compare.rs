//! Comparisons that allow what a later release may change. The real-tool tests use this file too.

use serde_json::{Value as Json, json};

/// Whether `new` has every field of `old` with the same value, and every item of its lists.
/// A field that is written for people must still be there, in any wording.
pub fn still_holds(old: &Json, new: &Json) -> bool {
    match (old, new) {
        (Json::Object(fields), Json::Object(new)) => fields.iter().all(|(key, value)| {
            let Some(new) = new.get(key) else { return false };
            if is_for_people(old, key) { has_text_like(value, new) } else { still_holds(value, new) }
        }),
        (Json::Array(old), Json::Array(new)) => {
            old.iter().all(|old| new.iter().any(|new| still_holds(old, new)))
        }
        _ => old == new,
    }
}

fn is_for_people(object: &Json, key: &str) -> bool {
    match key {
        "message" | "help" | "text" | "summary" | "why" | "class" | "mode" => object[key].is_string(),
        "skipped" => true,
        // A rule's reason is a sentence. Any other reason is an identifier, such as `Accepted`.
        "reason" => object["help"].is_string(),
        _ => false,
    }
}

/// Whether `new` is still some text where `old` is a string, or a list of texts where `old` is a list.
fn has_text_like(old: &Json, new: &Json) -> bool {
    let is_text = |value: &Json| value.as_str().is_some_and(|text| !text.is_empty());
    if old.is_array() {
        new.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(is_text))
    } else {
        is_text(new)
    }
}

/// Whether the object is a ValidatingAdmissionPolicy or a binding of one.
pub fn is_admission(object: &Json) -> bool {
    object["kind"] == "ValidatingAdmissionPolicy" || object["kind"] == "ValidatingAdmissionPolicyBinding"
}

/// Asserts that each policy and binding of `old` is in `new`, with its name, its labels, its actions
/// and the kinds that it matches. The expressions are free to change.
#[track_caller]
pub fn assert_same_policies(old: &[Json], new: &[Json]) {
    let outlines =
        |all: &[Json]| -> Json { all.iter().filter(|one| is_admission(one)).map(outline).collect() };
    let (old, new) = (outlines(old), outlines(new));
    assert!(still_holds(&old, &new), "the policies were:\n{old:#}\nand are now:\n{new:#}");
}

fn outline(object: &Json) -> Json {
    let spec = &object["spec"];
    let items = |list: &Json| list.as_array().cloned().unwrap_or_default();
    // One entry for each kind and operation, so that it does not matter how the rules group them.
    let mut matched = Vec::new();
    for rule in items(&spec["matchConstraints"]["resourceRules"]) {
        for group in items(&rule["apiGroups"]) {
            for resource in items(&rule["resources"]) {
                let entry =
                    |operation| json!({ "group": group, "resource": resource, "operation": operation });
                matched.extend(items(&rule["operations"]).into_iter().map(entry));
            }
        }
    }
    json!({
        "kind": object["kind"],
        "name": object["metadata"]["name"],
        "labels": object["metadata"]["labels"],
        "matched": matched,
        "policyName": spec["policyName"],
        // As one string, since a further action would change what the binding does.
        "actions": spec["validationActions"].to_string(),
    })
}
