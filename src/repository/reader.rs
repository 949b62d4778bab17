//! What the expansion asks of each GitOps tool.

use super::builds::Builds;
use super::catalog::Catalog;
use super::manifest::{Manifest, Position};
use super::unit::Unit;
use crate::yaml::Head;

/// Knows the objects of one GitOps tool, on one side of a plan.
pub trait Reader {
    /// Whether its units refer to objects of this kind, which the catalog must then hold.
    fn looks_up(&self, head: Head) -> bool;

    /// Whether the tool runs in one cluster and deploys to others.
    fn spans_clusters(&self) -> bool;

    /// The units that `object` asks for, if it is this tool's. `catalog` has what the last round found.
    fn units(
        &mut self,
        object: &Manifest,
        position: &Position,
        catalog: &Catalog,
        builds: &mut Builds,
    ) -> Vec<Unit>;
}
