//! The values that `tenantgate init` prints: for a new platform, or for Gateways that exist already.

mod choices;
mod domains;
mod existing;
mod gateway_entry;
mod ingresses;
mod layout;
mod left_out;
mod lines;
mod starter;
mod values_file;

pub use choices::Choices;
pub use existing::describe;
pub use starter::starter;
