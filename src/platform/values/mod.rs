//! The values as text: their sources, their merge into the `_cluster` channel, and its rules.

mod channel;
mod keys;
mod layer;
mod select;
mod set;
mod settings;

pub use keys::{Key, OWN_KEY, TOP_LEVEL_KEYS};
pub use layer::{CARRIER_SECRET, CarriedValues, Layer, Step};
pub use select::{Provided, holds_only_read_keys, select};
pub use set::{Assignment, Typing, assignments, parse_set};
pub use settings::{Settings, read_class};
