//! A cluster with one platform release, simulated on plain JSON objects.
//!
//! Nothing here asks tenantgate what is served, so the properties can hold it to a second opinion.

pub mod applications;
pub mod cluster;
pub mod deployment;
pub mod seeds;
pub mod serving;
pub mod upgrade;
pub mod values;

use serde_json::Value as Json;

/// The string, or the empty one for a field that is left out.
pub fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list, or none for a field that is left out.
pub fn items(value: &Json) -> &[Json] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn name_of(object: &Json) -> &str {
    text(&object["metadata"]["name"])
}

pub fn namespace_of(object: &Json) -> &str {
    text(&object["metadata"]["namespace"])
}

/// True once in `n` times.
pub fn one_in(random: &mut fastrand::Rng, n: u8) -> bool {
    random.u8(..n) == 0
}
