//! A tenant's copy of the wildcard Secret.

use serde_json::{Value as Json, json};

use super::metadata::{metadata, without_nulls};
use super::references::head;
use crate::cluster::Object;
use crate::cluster::specs::Secret;
use crate::fields::Field;
use crate::kubernetes::{Kind, labels};

/// The copy of `source` for `namespace`.
pub fn replica(source: &Object, namespace: &str, earlier: Option<&Object>) -> Json {
    let mut secret = head(Kind::Secret);
    let labels = vec![(labels::REPLICA, Some("true".into()))];
    secret["metadata"] = json!(metadata(namespace, source.name.clone(), labels, Vec::new(), earlier));
    let Some(whole) = source.content.whole() else { return secret };
    for field in Secret::keys().into_iter().filter(|field| !whole.get(field).is_null()) {
        secret[field] = without_nulls(whole.get(field).to_json());
    }
    secret
}
