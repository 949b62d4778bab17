//! The class that a Gateway lands on.

use crate::text::Str;
use crate::yaml::Loc;

#[derive(Clone, Debug)]
pub struct ResolvedClass {
    pub name: Str,
    pub at: Loc,
    /// Whether the request names the class. If not, it follows the default.
    pub is_pinned: bool,
    /// Whether TLS ends in front of the Gateway.
    pub is_edge: bool,
}
