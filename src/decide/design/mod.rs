//! What is decided for one Gateway. `gateway/` works it out, and every later step reads it.

mod class;
mod gateway;
mod mode;
mod placement;
mod tenant_sets;
mod waiting;
mod wanted;

pub use class::ResolvedClass;
pub use gateway::{Claims, Design, OutsideClaim, Stated, Unpublished, Wish};
pub use mode::{CertMode, Issuer, OwnIssuer, issuer_in_values};
pub use placement::{Placement, TenantSets};
pub use waiting::{Awaited, Waiting};
pub use wanted::Wanted;
