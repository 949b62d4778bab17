//! The two ports that a class's Gateways listen on.

use crate::kubernetes::Protocol;

/// The ports of a class's listeners, which routes name in their parentRefs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ports {
    pub http: u16,
    pub https: u16,
}

impl Ports {
    pub const STANDARD: Self = Self { http: 80, https: 443 };

    /// The port of a stated listener that states none.
    pub fn default_for(self, protocol: Protocol) -> u16 {
        if protocol == Protocol::Http { self.http } else { self.https }
    }
}
