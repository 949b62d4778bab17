//! Building with the user's `kustomize`.
//!
//! A kustomization may load any file of its source. The program can only be told to allow every file
//! of the machine, so it is run on a private copy of the files that were found to be needed.

mod build;
mod charts;
mod fields;
mod overlay;
mod stage;

pub use build::Build;
pub use charts::{ChartFiles, ListedChart};
pub use overlay::{Dialect, Overlay, Patches};
pub use stage::{Staged, Supplies};
