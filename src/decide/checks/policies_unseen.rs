//! Sites that get another listener, while the snapshot does not show whether a policy names the old one.

use std::collections::BTreeMap;

use crate::decide::serving::ServedName;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let mut by_gateway = BTreeMap::<_, Vec<&ServedName>>::new();
    for site in decision.outages.renamed.iter().filter(|site| site.is_for_a_site() && !site.is_retired(cx)) {
        by_gateway.entry(site.gateway).or_default().push(site);
    }
    for (opening, snapshot) in cx.cluster.inventory.snapshots() {
        let unreadable = &snapshot.unreadable_policies;
        let gap = if !unreadable.is_empty() {
            format!("could not list the kinds {}", join_some(unreadable.iter().map(|kind| &kind.value)))
        } else if cx.cluster.inventory.taken_at().is_none() {
            "is of version 3 or earlier, and so lists no policies".into()
        } else {
            continue;
        };
        for (gateway, sites) in &by_gateway {
            let message = format!(
                "on the Gateway {gateway}, {} would get another listener, so a policy that names the old one would \
                 no longer apply; that cannot be checked, because the snapshot {gap}",
                join_some(indexmap::IndexSet::<_>::from_iter(sites.iter().map(|site| site.shown())))
            );
            let draft = Draft::new(Code::PoliciesUnseen, opening.at, message);
            drafts.push(draft.harms_or_warns(!unreadable.is_empty()).stops(Scope::tenant(gateway.namespace)));
        }
    }
}
