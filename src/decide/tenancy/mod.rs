//! What tenants' namespaces need besides their Gateway's own objects.

mod namespace_labels;
mod wildcard_copies;

pub use namespace_labels::{namespace_labels, wrongly_labelled};
pub use wildcard_copies::wildcard_copies;
