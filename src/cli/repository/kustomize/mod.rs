//! Building with the user's `kustomize`.
//!
//! Flux lets a kustomization load any file of its source. The program can only be told to allow every file
//! of the machine, so it is run on a private copy of the files that were found to be needed.

mod build;
mod fields;
mod overlay;
mod stage;

pub use build::{Build, with_patches};
pub use overlay::{FIELDS, stage_for_flux};
pub use stage::{Staged, stage};
