//! What the commands and the reading of repositories both ask of the machine.

pub mod cleanup;
pub mod files;
pub mod program;
pub mod progress;
