//! Splitting, recognising, parsing, locating and writing YAML. Knows nothing of gateways.

mod build;
mod emit;
mod items;
mod look;
mod node;
mod parse;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod quoting;
mod scalar;
mod source;
mod splice;
mod split;

pub use emit::{to_document, to_yaml};
pub use items::{Head, Item, Place, Reader, flatten};
pub use look::is_empty;
pub use node::{Entry, Node, Value};
pub use parse::{parse, parse_all};
pub use source::{File, INPUT_LIMIT, Loc, Located, Source};
pub use splice::{Edit, splice};
pub use split::split;
