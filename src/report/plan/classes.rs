//! The Gateways that a change gives another class.

use std::collections::BTreeSet;

use crate::decide::serving::{EntryPoint, ServedName};
use crate::findings::{Code, Draft};
use crate::pipeline::Sides;
use crate::text::join_some;

pub fn changed(sides: Sides) -> Vec<Draft> {
    sides.before.decision.after.entry_points().filter_map(|entry| outage(sides, entry)).collect()
}

/// None for a Gateway that serves nothing.
fn outage<'a>(Sides { before, after }: Sides<'a>, entry: &EntryPoint<'a>) -> Option<Draft> {
    let (id, gateway) = (entry.id, after.decision.after.parent(entry.id)?);
    let (old, new) = entry.class().zip(gateway.class()).filter(|(old, new)| old != new)?;
    let sites = before.decision.after.served_names(entry).into_iter().filter(ServedName::is_for_a_site);
    let names = BTreeSet::from_iter(sites.map(|site| site.shown()));
    names.first()?;
    let message = format!(
        "the Gateway {id} goes from the class {old} to {new}, so it gets a new proxy and, unless both classes share one, a new \
         address; there is an outage for {} until that proxy runs and DNS leads to it",
        join_some(names)
    );
    Some(gateway.about(Draft::new(Code::AddressChanges, gateway.at(), message)))
}
