//! The files that a unit is built from.

mod archive;
mod files;
mod places;

pub use archive::unpack;
pub use files::{Entry, Files, Folder, clamped, matcher};
pub use places::{Places, address};
