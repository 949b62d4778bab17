//! Where a result goes: the stream, a folder, a KRM host, Flux or Helm 4. Also what a snapshot holds. All pure.

#[cfg(feature = "cli")]
pub mod flux;
#[cfg(feature = "cli")]
pub mod folder;
#[cfg(feature = "cli")]
pub mod helm_plugin;
mod krm;
pub mod render;
#[cfg(feature = "cli")]
pub mod snapshot;
mod stream;
