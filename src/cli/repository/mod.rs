//! Reading a repository: its folders, as they are or as Flux would, now or at a git revision.

// Each module uses only those above it.

// Where the command line's paths lead, and the files in its folders.
pub mod tree;

pub mod git;

pub mod walk;

// Why a part cannot be expanded.
mod obstacle;

// One object of the expanded repository, and those of them that others refer to.
mod manifest;

mod catalog;

// Merging values.
mod values;

// Flux's `${variables}`.
mod envsubst;

mod variables;

// The hosts that `--pull` allows.
mod hosts;

// The files of a source.
mod sources;

// Building with the user's programs.
mod kustomize;

mod helm;

// Following Kustomizations and HelmReleases until nothing is left to build.
mod expansion;

pub use envsubst::with_given;
pub use expansion::{Expander, NamedFolders, Settings, Use};
pub use helm::Cache;
pub use hosts::Hosts;
