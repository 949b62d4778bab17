//! The reports as data. Each serialises to the JSON of `-o json`, whose fields are never renamed.

mod check;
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
pub use unread::Unread;

/// The version of the JSON forms.
const VERSION: u32 = 1;
