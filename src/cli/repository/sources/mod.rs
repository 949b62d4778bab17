//! Flux's sources, as files: this repository, the folders of `--source`, and generated artifacts.

mod archive;
mod files;
mod generator;
mod ignore;
mod resolver;

pub use archive::unpack;
pub use files::{Entry, Files, clamped};
pub use resolver::{BOOTSTRAP, Sources, describe};
