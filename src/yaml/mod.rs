//! Splitting, recognising, parsing, locating and writing YAML. Knows nothing of gateways.

pub mod block;
mod build;
mod compact;
mod head;
mod items;
mod list_edit;
mod long_list;
mod node;
mod parse;
mod peek;
mod position;
#[cfg(any(test, fuzzing))]
pub mod properties;
mod quoting;
mod scalar;
mod splice;
mod split;
mod write;

pub use compact::to_compact;
pub use head::Head;
pub use items::{Item, Place, Reader, flatten};
pub use list_edit::{ListEdit, edited};
pub use node::{Entry, Node, Value};
pub use parse::{parse, parse_all};
pub use peek::is_empty;
pub use position::{File, INPUT_LIMIT, Loc, Located, OVER_THE_LIMIT, Unreadable, line_of};
pub use splice::{Edit, splice};
pub use split::split;
pub use write::{to_document, to_documents, to_yaml};
