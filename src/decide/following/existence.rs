//! When an object that was not seen counts as missing.
//!
//! Operators and other charts make Services, Secrets and issuers that no repository holds. So not having
//! seen one proves nothing, unless a snapshot listed its kind or a plan's change removes it.

use crate::cluster::Object;
use crate::decide::context::{Context, Reading};
use crate::kubernetes::Kind;

/// `is_named_by_input` is false if what refers to the object is only in the state.
pub fn is_missing(cx: Context, kind: Kind, namespace: &str, name: &str, is_named_by_input: bool) -> bool {
    let was_input = || {
        let earlier = cx.earlier.and_then(|earlier| earlier.inventory.get(kind, namespace, name));
        earlier.is_some_and(Object::is_input)
    };
    !may_be_seen(cx, kind, namespace, name) && (is_listed(cx, kind, is_named_by_input) || was_input())
}

/// Whether the object was seen. A manifest that states no namespace may be applied to any.
pub fn may_be_seen(cx: Context, kind: Kind, namespace: &str, name: &str) -> bool {
    let inventory = &cx.cluster.inventory;
    let is_namespace_unknown = kind.is_namespaced() && namespace.is_empty();
    is_namespace_unknown || inventory.get(kind, namespace, name).or(inventory.get(kind, "", name)).is_some()
}

/// Whether a snapshot tells which objects of this kind there are. What is new in the input may come together
/// with an object from a part that was not read.
pub fn is_listed(cx: Context, kind: Kind, is_named_by_input: bool) -> bool {
    cx.cluster.inventory.is_complete(kind) && !(is_named_by_input && cx.reading == Reading::WithGaps)
}

/// Whether the input was read in full, and no snapshot admits to a gap in this kind.
pub fn has_read_all(cx: Context, kind: Kind) -> bool {
    cx.reading == Reading::AllInput && !cx.cluster.inventory.is_unreadable(kind)
}
