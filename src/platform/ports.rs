//! The two ports that a class's Gateways listen on.

/// The ports of a class's listeners, which routes name in their parentRefs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ports {
    pub http: u16,
    pub https: u16,
}

impl Ports {
    pub const STANDARD: Self = Self { http: 80, https: 443 };
}
