//! Gateway API's own rules: which listeners can share a port, and which of them a route attaches to.

mod parent;
mod ports;
mod verdict;

pub use parent::Parent;
pub use ports::{ListenerConflict, PortsInUse, precedence};
pub use verdict::{Reason, Verdict};
