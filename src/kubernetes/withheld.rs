//! The mark that a snapshot puts in the place of a value which may be secret. Snapshots are stored, so it
//! never changes.

use serde_json::Value as Json;

pub const MARK: &str = "<withheld>";

/// The dotted path of the first value in `json` that is withheld.
pub fn first_in(json: &Json) -> Option<String> {
    let in_field = |(key, value): (&String, &Json)| {
        if value == MARK { Some(key.clone()) } else { Some(format!("{key}.{}", first_in(value)?)) }
    };
    match json {
        Json::Object(fields) => fields.iter().find_map(in_field),
        Json::Array(items) => items.iter().find_map(first_in),
        _ => None,
    }
}

pub fn is_in(json: &Json) -> bool {
    json == MARK || first_in(json).is_some()
}
