//! From a [`Job`] to an [`Evaluation`]: reading its sources, and handing them to the core.

mod comparison;
pub mod coverage;
mod documents;
mod evaluation;
mod gaps;
mod implied;
mod job;
mod snapshots;
mod source;
mod unbuilt;
mod unresolved;

pub use comparison::{Sides, compare, compare_jobs};
pub use documents::Task;
pub use evaluation::{Evaluation, evaluate};
pub use gaps::{Cause, Fingerprint, Gaps, Skipped};
pub use job::{Change, Job};
pub use source::Source;
pub use unbuilt::{
    APPLICATION, APPLICATION_SET, FLUX_INSTANCE, FLUX_KUSTOMIZATION, HELM_RELEASE, RESOURCE_SET,
    is_read_as_it_is,
};
