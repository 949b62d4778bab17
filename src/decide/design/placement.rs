//! Which of a Gateway's listeners are in ListenerSets for its tenants.

use std::collections::{BTreeMap, BTreeSet};

use crate::kubernetes::{Hostname, Listener, ParentId};

/// The listeners of each set. No set is empty.
pub type TenantSets<'a> = BTreeMap<ParentId<'a>, Vec<Listener>>;

/// Where the listeners of inheriting tenants go. Under `http01` each name is a hostname, and otherwise a domain.
#[derive(Clone, Default)]
pub struct Placement<'a> {
    /// Every other name is on the Gateway itself.
    pub on_sets: BTreeMap<Hostname, ParentId<'a>>,
    /// The domains that may well run elsewhere than they are placed, since nothing shows where they run or they are
    /// still moving. Each has its tenant's set.
    pub uncertain: BTreeMap<Hostname, ParentId<'a>>,
    /// The tenants that stay on their sets, although the values alone would never put them there.
    pub left_on_sets: BTreeSet<&'a str>,
}
