//! The ReferenceGrant that lets one tenant's Gateways use the one wildcard Secret.

use serde_json::{Value as Json, json};

use super::references::Reference;
use crate::kubernetes::Kind;

pub fn grant_spec(tenant: &str, secrets: &[&str]) -> Json {
    let to: Vec<_> = secrets.iter().map(|&secret| Reference::to(Kind::Secret, None, secret)).collect();
    let from = Reference { namespace: Some(tenant), ..Reference::to_kind(Kind::Gateway) };
    json!({ "from": [from], "to": to })
}
