//! Which routes fitting touches.

use crate::cluster::Object;
use crate::kubernetes::Protocol;

/// Whether this is an application's HTTPRoute or GRPCRoute that has not opted out of fitting.
pub fn may_be_fitted(object: &Object) -> bool {
    Protocol::Https.carries(object.kind)
        && !object.is_managed()
        && object.annotations().route.fit() != Some(false)
}
