//! What tenants' namespaces need besides their Gateway's own objects.

mod namespace_labels;
mod wildcard_copies;

pub use namespace_labels::{
    label_after_render, member_label_after_render, namespace_labels, wrongly_labelled,
};
pub use wildcard_copies::wildcard_copies;
