//! The policies that a change detaches from a site. This needs no state, since the earlier side tells what is served.

use crate::decide::detached_policies;
use crate::decide::serving::ServedName;
use crate::findings::Draft;
use crate::pipeline::Sides;

pub fn detached(Sides { before, after }: Sides) -> Vec<Draft> {
    if before.cx.other_kinds.policies().all.is_empty() {
        return Vec::new();
    }
    let earlier = &before.decision.after;
    let sites = earlier.entry_points().flat_map(|entry| earlier.served_names(entry));
    let sites = Vec::from_iter(sites.filter(ServedName::is_for_a_site));
    detached_policies(after.cx, &earlier.detachments(sites.iter(), &after.decision.after)).collect()
}
