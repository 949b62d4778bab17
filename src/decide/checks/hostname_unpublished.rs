//! Names that get no listener: there is no room, HTTP-01 cannot prove them, their Tenant cannot be read, or
//! a hand-written Gateway has none for them.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::cluster::Author;
use crate::decide::design::{Design, Unpublished};
use crate::decide::gateway::OVER_QUOTA;
use crate::decide::serving::{Parent, RouteOnParent};
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Listener};
use crate::platform::Entry;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for design in decision.designs() {
        // A fitted route that is over its quota has been refused a ListenerSet, and so has its warning.
        let is_reported = |one: &Unpublished| {
            let is_fitted = one.claimant.route().is_some_and(|route| cx.fits.of(route).is_some());
            one.why == OVER_QUOTA && is_fitted && design.settings.has_listener_sets
        };
        let unreported = design.unpublished.iter().filter(|one| !is_reported(one));
        drafts.extend(unreported.map(|one| design.request.about(without_room(design, one))));
    }
    wildcards_under_http01(cx, decision, drafts);
    broken_tenants_in_state(cx, decision, drafts);
}

/// The tenants and the hostnames that the values state, and for which the output has no listener.
pub fn check_registry(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let parents = HashSet::<_>::from_iter(
        cx.platform.registry.entries().filter_map(|entry| Some(&entry.parent.as_ref()?.value)),
    );
    for entry in cx.platform.registry.entries() {
        let Some(tenant) = cx.cluster.tree.get(&entry.namespace).filter(|tenant| tenant.error.is_none())
        else {
            continue;
        };
        let names = entry.hostnames.as_deref().unwrap_or_default();
        if tenant.owner.is_none() && entry.gateways.is_empty() && entry.listeners.is_empty() {
            // A parent can be there only to give its children their domains, and the publishing tenant to hold the wildcard Secret.
            let needs_none = entry.declines_gateway
                || parents.contains(&entry.namespace)
                || cx.platform.is_publisher(&entry.namespace);
            drafts.extend((!needs_none || !names.is_empty()).then(|| without_gateway(cx, entry)));
        }
        let design =
            cx.cluster.main_gateway_of(&entry.namespace).and_then(|gateway| decision.design(gateway.id()));
        let Some(design) = design.filter(|design| design.request.derives()) else { continue };
        for name in names.iter().filter(|name| !has_listener(design, &name.value)) {
            let (why, help) = match name.value.is_wildcard() {
                true => (
                    "under http01 no certificate can be ordered for a wildcard",
                    "list each name, or move to the dns01 solver",
                ),
                false => (
                    "it lies outside the tenant's domains",
                    "correct it, or add its domain to the tenant's extraHosts",
                ),
            };
            let message = format!(
                "{entry} lists {}, which gets no listener on {}: {why}",
                name.value,
                design.request.id()
            );
            drafts.push(
                design
                    .request
                    .about(Draft::new(Code::HostnameUnpublished, name.at, message).help(help).harms_if(true)),
            );
        }
    }
}

fn has_listener(design: &Design, name: &Hostname) -> bool {
    let is_below_domain_on_set = || {
        let mut domains = name.and_above().filter_map(Hostname::parse);
        !design.has_listener_per_hostname()
            && domains.any(|domain| design.placement.on_sets.contains_key(&domain))
    };
    let serves =
        |listener: &Listener| (listener.speaks_tls() || design.class.is_edge) && listener.takes_all_for(name);
    design.claims.on_sets.contains(name)
        || design.placement.on_sets.contains_key(name)
        || design.final_listeners().iter().any(serves)
        || is_below_domain_on_set()
}

fn without_gateway(cx: Context, entry: &Entry) -> Draft {
    let message =
        format!("{entry} neither has a Gateway nor inherits one, so none of its names gets a listener");
    let help = "give the entry `gateway: true`, or a parent that has a Gateway; if it needs none, write `gateway: false`";
    let is_rendered = cx.cluster.requests.renders_registry
        || cx
            .cluster
            .requests
            .tenant_without_gateway(&entry.namespace)
            .is_some_and(|tenant| tenant.is_rendered);
    let draft = Draft::new(Code::HostnameUnpublished, entry.at, message).help(help).harms_if(true);
    draft.stops(Scope::tenant(&entry.namespace).if_in_output(is_rendered))
}

/// A route with another hostname besides its wildcard is accepted, so nothing else says that the wildcard is not served.
fn wildcards_under_http01(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let (mut unserved, mut served) = (IndexMap::new(), HashSet::new());
    for parent in decision.after.parents() {
        let (gateway, design) = (parent.gateway, decision.design(parent.gateway));
        let Some(design) = design.filter(|design| design.has_listener_per_hostname()) else { continue };
        for of_route @ RouteOnParent { route, .. } in &parent.routes {
            let over_https = || parent.attached(of_route).filter(|listener| listener.certificate.is_some());
            let wildcards = route.route.hostnames.iter().filter(|name| name.value.is_wildcard());
            for name in wildcards.filter(|_| over_https().next().is_some()) {
                let key = (gateway, std::ptr::from_ref(*route), &name.value);
                if over_https().any(|listener| listener.takes_all_for(&name.value)) {
                    served.insert(key);
                }
                unserved.insert(key, (design, route, name));
            }
        }
    }
    unserved.retain(|key, _| !served.contains(key));
    for (design, route, name) in unserved.into_values() {
        let message = format!(
            "{route} asks for {}, which gets no listener on {}: under http01 no certificate can be ordered for a wildcard",
            name.value,
            design.request.id()
        );
        let help = "list each name that the route should serve, or move to the dns01 solver";
        drafts.push(design.about_route(
            cx,
            route,
            Draft::new(Code::HostnameUnpublished, name.at, message).help(help),
        ));
    }
}

/// A render does not report the errors of a Tenant in the state. It must still say that this Tenant's names may go.
fn broken_tenants_in_state(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    for tenant in cx.cluster.tree.tenants() {
        let Some(source) = tenant.source.and_then(Author::object).filter(|source| !source.is_input()) else {
            continue;
        };
        let Some(owner) = tenant.ancestor_owner.as_ref().and_then(|owner| decision.main_gateway(owner))
        else {
            continue;
        };
        let problem = match (&tenant.error, tenant.hostname()) {
            _ if source.is_unreadable() => format!("{source} cannot be read, so it gets no listeners"),
            (Some(_), _) if tenant.owns_gateway() => continue,
            (Some(error), Some(apex)) => {
                format!("{}, so only names under {apex} get listeners", error.message)
            }
            (Some(error), None) => format!("{}, so it gets no listeners", error.message),
            (None, _) => continue,
        };
        let message = format!("{problem} on {}", owner.request.id());
        let draft =
            Draft::new(Code::HostnameUnpublished, source.at, message).help(format!("correct {source}"));
        drafts.push(owner.request.about(source.apply_allow(draft.culprit(&tenant.namespace))));
    }
}

fn without_room(design: &Design, Unpublished { hostname, claimant, why }: &Unpublished) -> Draft {
    let message = format!(
        "{claimant} asks for {}, which gets no listener on {}: {why}",
        hostname.value,
        design.request.id()
    );
    claimant.apply_allow(Draft::new(Code::HostnameUnpublished, hostname.at, message))
}

/// A route on hand-written Gateways, or on those with `derive: false`, is accepted if a listener matches one of its hostnames. Nothing else
/// says that its other hostnames are not served.
pub fn check_on_other_parents(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let mut by_route: IndexMap<_, Vec<(&Parent, &RouteOnParent)>> = IndexMap::new();
    let derives =
        |parent: &Parent| parent.design().map_or(parent.is_derived(), |design| design.request.derives());
    for parent in decision.after.parents().filter(|parent| !derives(parent)) {
        for one in parent.routes.iter().filter(|one| one.is_accepted() && one.route.route.hostnames.len() > 1)
        {
            by_route.entry(std::ptr::from_ref(one.route)).or_default().push((parent, one));
        }
    }
    for accepted in by_route.values() {
        let Some(&(first, RouteOnParent { route, .. })) = accepted.first() else { continue };
        // Any further parent may be the one that serves the name.
        let has_no_other_parent = route.route.written_parents == route.route.parents.len()
            && route.parents().all(|(id, _)| accepted.iter().any(|(parent, _)| parent.id == id));
        let has_listener = |name: &Hostname| {
            accepted
                .iter()
                .flat_map(|(parent, one)| parent.attached(one))
                .any(|listener| listener.takes_some_for(name))
        };
        for name in
            route.route.hostnames.iter().filter(|name| has_no_other_parent && !has_listener(&name.value))
        {
            let message = format!("{route} lists {}, and attaches to no listener for that name", name.value);
            let help = format!(
                "give {first} a listener for the name and let the route attach to it, or take the name out of the route"
            );
            let draft = Draft::new(Code::HostnameUnpublished, name.at, message)
                .help(help)
                .breaks([name.value.as_str()]);
            drafts.push(first.about_route(cx, route, draft));
        }
    }
}
