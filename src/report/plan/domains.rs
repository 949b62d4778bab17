//! The names that a change of the registry hands from one tenant to an unrelated one.

use std::collections::HashMap;

use crate::findings::{Code, Draft, Scope};
use crate::pipeline::Sides;

/// That is allowed, since the longer domain owns its names. Whoever reviews the change should still see it.
pub fn handed_over(Sides { before, after }: Sides) -> Vec<Draft> {
    let mut holders = HashMap::new();
    for tenant in before.cx.cluster.tree.tenants().filter(|tenant| tenant.entry.is_some()) {
        holders.extend(tenant.domains().map(|domain| (domain.value.as_str(), &tenant.namespace)));
    }
    let (tree, mut drafts) = (&after.cx.cluster.tree, Vec::new());
    for tenant in tree.tenants().filter(|tenant| tenant.entry.is_some()) {
        for domain in tenant.domains().filter(|domain| !holders.contains_key(domain.value.as_str())) {
            let Some((around, &holder)) =
                domain.value.and_above().find_map(|name| holders.get_key_value(name))
            else {
                continue;
            };
            let keeps_its_domain = tree
                .get(holder)
                .is_some_and(|holder| holder.domains().any(|own| own.value.as_str() == *around));
            let is_related = after.cx.platform.is_publisher(holder) || tree.is_at_or_below(tenant, holder);
            if keeps_its_domain && !is_related {
                let (domain, at, namespace) = (&domain.value, domain.at, &tenant.namespace);
                let message = format!(
                    "{namespace} gets {domain}, so {holder}, which has {around}, loses the names within that"
                );
                let help = format!("if {holder} has not agreed to that, give {namespace} another domain");
                drafts.push(
                    Draft::new(Code::ApexConflict, at, message).help(help).stops(Scope::tenant(namespace)),
                );
            }
        }
    }
    drafts
}
