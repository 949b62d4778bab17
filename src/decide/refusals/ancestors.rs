//! When an inheriting tenant's error also stops the ancestor whose Gateway it uses.
//!
//! A refused tenant's sites must stay as they are. If rendering the ancestor's Gateway could take that
//! tenant's listeners away, the ancestor is held back too.

use std::collections::HashSet;

use crate::cluster::{Object, Tenant};
use crate::decide::{Context, Decision, Design};
use crate::findings::{Code, Draft};
use crate::kubernetes::Hostname;

/// For each such tenant, a copy of its first error that stops the ancestor. An error in the state stops no ancestor.
pub fn hold_back_ancestors(cx: Context, decision: &Decision, drafts: &[Draft]) -> Vec<Draft> {
    let is_error = |draft: &&Draft| {
        draft.scope.stops_render() && (cx.is_refusal(draft) || cx.is_refused_for_harm(draft))
    };
    let (mut copies, mut done) = (Vec::new(), HashSet::new());
    for error in drafts.iter().filter(is_error) {
        let Some(tenant) = error.tenant().and_then(|namespace| cx.cluster.tree.get(namespace)) else {
            continue;
        };
        let gateway = tenant.ancestor_owner.as_ref().and_then(|ancestor| decision.main_gateway(ancestor));
        let Some(design) = gateway.and_then(|gateway| gateway.design.as_deref()) else { continue };
        if !done.contains(&tenant.namespace) && may_lose_listeners(cx, design, tenant, error.code) {
            done.insert(&tenant.namespace);
            let mut copy = design.request.about(error.clone());
            copy.culprit.get_or_insert_with(|| tenant.namespace.clone());
            // The ancestor's own `tenantgate/allow` must not let the render through.
            copy.is_allowed_there = false;
            copies.push(copy);
        }
    }
    copies
}

fn may_lose_listeners(cx: Context, of_ancestor: &Design, tenant: &Tenant, error: Code) -> bool {
    let spec = tenant.source.and_then(|source| source.object()?.body.tenant());
    let surely_has_own_gateway = tenant.owns_gateway() && spec.is_none_or(|spec| spec.gateway);
    // After one of these errors, we cannot tell which names the tenant has on the ancestor's Gateway.
    let are_names_unknown = !surely_has_own_gateway
        && matches!(
            error,
            Code::InvalidName | Code::InvalidValue | Code::ApexMissing | Code::DuplicateObject
        );
    let earlier: Vec<&Object> = cx
        .cluster
        .earlier_gateways(of_ancestor.request)
        .chain(cx.cluster.earlier_tenant_sets(of_ancestor.request))
        .collect();
    if earlier.is_empty() {
        return are_names_unknown;
    }
    // A tenant that moves to a Gateway of its own takes the tenants below it along.
    let below =
        cx.cluster.requests.main(&tenant.namespace).into_iter().flat_map(|own| cx.cluster.inheritors_of(own));
    let domains: Vec<&Hostname> =
        below.chain([tenant]).flat_map(Tenant::domains).map(|domain| &domain.value).collect();
    let may_be_the_tenants = |name: &Hostname| {
        are_names_unknown || tenant.apex.is_none() || domains.iter().any(|domain| name.is_within(domain))
    };
    let stays =
        |name: &Hostname| of_ancestor.all_listeners().any(|kept| kept.hostname.as_ref() == Some(name));
    let listeners = earlier.iter().flat_map(|gateway| gateway.body.listeners());
    let mut served = listeners.filter_map(|listener| Hostname::parse(listener.hostname.text()?));
    served.any(|name| may_be_the_tenants(&name) && !stays(&name))
}
