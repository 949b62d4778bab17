//! The platform's values: their sources, their merge into the `_cluster` channel, and its rules.

mod channel;
mod keys;
mod layer;
mod resolve;
mod select;
mod set;

pub use keys::Key;
pub use layer::{CARRIER_SECRET, Layer};
pub use resolve::{Values, read_class};
pub use select::{Provided, holds_only_read_keys, select};
pub use set::parse_set;
