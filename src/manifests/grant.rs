//! The ReferenceGrant that lets one tenant's Gateways use the one wildcard Secret.

use crate::decide::Design;
use serde_json::{Value as Json, json};

use super::references::Reference;
use crate::kubernetes::Kind;

pub fn grant_spec(design: &Design, secrets: &[&str]) -> Json {
    let to: Vec<_> = secrets.iter().map(|&secret| Reference::to(Kind::Secret, None, secret)).collect();
    let has_sets = !design.sets.is_empty() || !design.final_sets().is_empty();
    let kinds = std::iter::once(Kind::Gateway).chain(has_sets.then_some(Kind::ListenerSet));
    let from = kinds
        .map(|kind| Reference { namespace: Some(&design.request.namespace), ..Reference::to_kind(kind) });
    json!({ "from": Vec::from_iter(from), "to": to })
}
