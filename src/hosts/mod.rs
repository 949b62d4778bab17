//! What other tools expect of us. Pure: the command line does their I/O.

pub mod flux;
pub mod helm_plugin;
pub mod krm;
pub mod output_dir;
pub mod snapshot;
