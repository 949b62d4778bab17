//! Which existing ListenerSets outlast this render.
//!
//! A set that a route brings has two further parts: its Certificate and its redirect.

use crate::cluster::Object;
use crate::decide::{Context, names};
use crate::kubernetes::ParentId;

/// Whether an earlier render put this set, Certificate or redirect into the input, and it now leaves
/// the stream. Either the set is written afresh, or no route of the input names it any more.
pub fn is_outdated_set_part(cx: Context, object: &Object) -> bool {
    if !object.is_input() || !object.is_set_part() {
        return false;
    }
    let set = ParentId::set(&object.namespace, names::set_of_part(object.kind, &object.name));
    let is_still_named =
        cx.cluster.routes_of(set).iter().any(|route| route.is_input() && !route.is_set_part());
    cx.fits.set(set).is_some()
        || !is_still_named && (cx.platform.fits_routes || !cx.conversions.by_place.is_empty())
}

/// Whether an existing ListenerSet is still there after the render, as it is. Helm replaces or prunes
/// those of this release's earlier revision.
pub fn outlasts_render(cx: Context, set: &Object) -> bool {
    !cx.cluster.inventory.is_of_this_release(set)
        && !is_outdated_set_part(cx, set)
        && cx.fits.set(ParentId::set(&set.namespace, &set.name)).is_none()
}
