//! How closely the output follows Cozystack's.
//!
//! This is the only setting that depends on whether the values have a `tenantgate:` section at all.
//! Each method below is one difference that it makes.

use crate::kubernetes::RouteKind;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// The values have no `tenantgate:` section. The listeners are those of Cozystack's controller.
    Cozystack,
    /// The values have that section, even if it is empty.
    Extended,
}

impl Dialect {
    /// Whether listeners admit this kind of route before any route of that kind is seen.
    pub fn expects(self, route: &RouteKind) -> bool {
        self == Self::Extended || route.is_in_cozystack
    }

    /// Whether an inheriting tenant's domain that lies outside the Gateway's own is served in full.
    /// Its bare name then gets a listener, and the routes of the Gateway's owner can earn listeners in it.
    pub fn serves_outside_domains_in_full(self) -> bool {
        self == Self::Extended
    }
}
