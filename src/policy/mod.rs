//! Who may use which class, name, port and issuer. The rules are plain data, which is judged here and
//! printed as CEL.

pub mod cel;
mod class;
mod hostname;
mod issuer;
mod owners;
mod ports;
pub mod shim;

pub use class::{ClassRule, ClassViolation};
pub use hostname::{Domains, HostnameRule};
pub use issuer::IssuerId;
pub use owners::{OwnedDomain, Owners, Sharers};
pub use ports::PortRule;
