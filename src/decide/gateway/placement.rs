//! Whether the listeners of an inheriting tenant go on the Gateway, or into a ListenerSet for that tenant.
//!
//! A tenant's routes name one of the two, so a tenant that is served must stay where it is.

use std::collections::{BTreeMap, HashSet};

use crate::cluster::{Object, Tenant};
use crate::decide::design::{Design, Wish};
use crate::decide::{Context, Emit};
use crate::kubernetes::{Hostname, Kind, ParentId};

/// The new listeners of one tenant. They go to one place together, so that its routes need one parent.
pub struct Newcomer<'a> {
    pub tenant: &'a Tenant<'a>,
    pub set: ParentId<'a>,
    pub wishes: Vec<Wish<'a>>,
    pub claim: Claim,
    /// Whether the Gateway has some of these listeners now, or was not seen.
    pub may_be_on_gateway: bool,
}

/// What shows where a tenant belongs. Those that may go on the Gateway get its room in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    RoutesNameGateway,
    None,
    /// The values before this change lacked the tenant.
    JoinsNow,
    RoutesNameSet,
    HasSet,
    ValuesAskForSet,
}

/// Splits the wishes into those that only the Gateway itself can meet, and those of each tenant that could have a set.
pub fn sort_out<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    wishes: Vec<Wish<'a>>,
) -> (Vec<Wish<'a>>, Vec<Newcomer<'a>>) {
    if !design.settings.has_listener_sets || cx.emit == Emit::TenantGateway {
        return (wishes, Vec::new());
    }
    let request = design.request;
    let in_output = cx
        .cluster
        .inventory
        .earlier_output_in(Kind::Gateway, &request.namespace)
        .filter(|one| one.name == request.name);
    let on_gateway = hostnames_of(cx.cluster.earlier_gateways(request).chain(in_output));
    let earlier_sets =
        HashSet::from_iter(cx.cluster.earlier_tenant_sets(request).filter_map(Object::parent_id));

    let is_seen = cx.rewrites(request) || cx.cluster.earlier_gateways(request).next().is_some();
    let (mut fixed, mut by_tenant) = (Vec::new(), BTreeMap::new());
    for wish in wishes {
        let name = &wish.hostname.value;
        let tenant = design.inheritor_with(cx, name).map(|(tenant, _)| tenant);
        let with_set =
            tenant.and_then(|tenant| Some((tenant, cx.cluster.tenant_set(request, &tenant.namespace)?)));
        // Other tenants' releases must know the parent of a shared name without a state.
        let is_shared = design.has_listener_per_hostname() && design.shared.contains_key(name);
        let is_served = on_gateway.contains(design.first_listener_for(name).as_str());
        match with_set.filter(|(tenant, _)| !is_shared && (!is_served || asks_for_set(tenant))) {
            None => fixed.push(wish),
            Some((tenant, set)) => {
                let new = || Newcomer {
                    tenant,
                    set,
                    wishes: Vec::new(),
                    claim: claim_of(cx, design, tenant, set, &earlier_sets),
                    may_be_on_gateway: !is_seen,
                };
                let newcomer = by_tenant.entry(set).or_insert_with(new);
                newcomer.may_be_on_gateway |= is_served;
                newcomer.wishes.push(wish);
            }
        }
    }
    let mut newcomers = Vec::from_iter(by_tenant.into_values());
    newcomers.sort_by_key(|one| one.claim);
    (fixed, newcomers)
}

pub fn asks_for_set(tenant: &Tenant) -> bool {
    tenant.entry.is_some_and(|entry| entry.asks_for_set)
}

pub fn hostnames_of<'a>(parents: impl Iterator<Item = &'a Object>) -> HashSet<&'a str> {
    parents
        .flat_map(|parent| parent.body.listeners())
        .filter_map(|listener| listener.hostname.text())
        .collect()
}

fn claim_of(
    cx: Context,
    design: &Design,
    tenant: &Tenant,
    set: ParentId,
    earlier_sets: &HashSet<ParentId>,
) -> Claim {
    let inventory = &cx.cluster.inventory;
    let is_its_own = |name: &Hostname| {
        design.inheritor_with(cx, name).is_some_and(|(one, _)| one.namespace == tenant.namespace)
    };
    let routes = [Kind::HttpRoute, Kind::GrpcRoute]
        .into_iter()
        .flat_map(|kind| inventory.in_namespace(kind, &tenant.namespace));
    let routes = routes.filter(|route| route.route.hostnames.iter().any(|name| is_its_own(&name.value)));
    let names = |route: &Object, parent| route.references_to(parent).next().is_some();
    let any_names_only = |one, other| routes.clone().any(|route| names(route, one) && !names(route, other));
    if asks_for_set(tenant) {
        Claim::ValuesAskForSet
    } else if earlier_sets.contains(&set) {
        Claim::HasSet
    } else if any_names_only(design.request.id(), set) {
        Claim::RoutesNameGateway
    } else if any_names_only(set, design.request.id()) {
        Claim::RoutesNameSet
    } else if cx
        .earlier
        .is_some_and(|earlier| earlier.tree.get(&tenant.namespace).is_none_or(|was| !was.is_described()))
    {
        Claim::JoinsNow
    } else {
        Claim::None
    }
}
