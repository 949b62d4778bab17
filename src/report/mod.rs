//! The reports as data. Each serialises to the JSON of `-o json`, whose fields are never renamed.

mod check;
mod coverage;
pub mod explain;
#[cfg(feature = "cli")]
pub mod formats;
#[cfg(feature = "cli")]
pub mod mask;
#[cfg(feature = "cli")]
pub mod masked;
pub mod plan;
mod unread;

pub use check::{Check, check};
pub use coverage::Coverage;
pub use unread::Unread;

/// The version of the JSON forms.
pub(crate) const VERSION: u32 = 1;
