//! Reading a repository: its folders, as they are or as a GitOps tool would apply them, now or at a git revision.
//!
//! A reader, such as `flux` or `argo`, turns its tool's objects into units. All else is shared between the tools.

// Each module uses only those above it.

// Where the command line's paths lead, and the files in its folders.
pub mod tree;

pub mod git;

pub mod walk;

// The objects of the expanded repository, and why a part of it cannot be expanded.
mod reference;

mod obstacle;

mod secrets;

mod manifest;

mod masking;

mod placeholders;

mod catalog;

mod values;

mod envsubst;

mod hosts;

mod memory;

// Where a unit's files come from, and the two programs that build them.
mod sources;

mod kustomize;

mod helm;

mod settings;

mod unit;

mod builds;

mod go_templates;

mod reader;

// Following units until nothing is left to build.
mod expansion;

// The readers, and the one place that lists them.
mod argo;

mod flux;

mod expander;

pub use envsubst::with_given;
pub use expander::Expander;
pub use expansion::NamedFolders;
pub use helm::Cache;
pub use hosts::Hosts;
pub use settings::{Settings, Use};
