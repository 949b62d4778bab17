//! Whether a name that a route serves now is the route's own.
//!
//! Only own names are protected. Otherwise a tenant could stop the platform's upgrades by making a route
//! for someone else's name. The new values alone cannot tell, since the change may be what takes the
//! domain from the tenant.

use crate::cluster::{Cluster, Tenant};
use crate::decide::serving::{Parent, ServedName, Serving};
use crate::decide::{Context, names};
use crate::kubernetes::{Hostname, Kind, Listener, Selector};

pub fn is_its_own(cx: Context, now: &Serving, site: &ServedName) -> bool {
    let Some(name) = &site.name else { return true };
    let namespace = site.route.namespace.as_str();
    let in_either = |test: &dyn Fn(&Cluster) -> bool| test(cx.cluster) || cx.earlier.is_some_and(test);

    // A catch-all route also attaches to the listeners of inheriting tenants. Those names stay theirs.
    if !site.route.route.lists(name)
        && in_either(&|cluster| is_of_another_inheritor(cluster, namespace, name))
    {
        return false;
    }
    if in_either(&|cluster| cluster.rights.anywhere().may_publish(namespace, name)) {
        return true;
    }
    // A set for a tenant admits only those that may serve its names.
    if in_either(&|cluster| cluster.shared.grant(namespace, name).is_some())
        || site.parent != site.gateway && site.is_on_our_listener()
    {
        return true;
    }
    if site.parent == site.gateway
        && (namespace == site.gateway.namespace || was_admitted_on_purpose(cx, now, site))
    {
        return true;
    }
    // Nobody asked for the isolation that would now cut the route off, so the operator must have a say.
    if site.parent == site.gateway && site.route.route.lists(name) && is_newly_isolated(cx, site) {
        return true;
    }
    // The Namespace's label still has the apex from before the change. A registered tenant can have further domains.
    match labelled_apex(cx, namespace) {
        Some(apex) if name.is_within(&apex) => return true,
        Some(_) if cx.platform.registry.get(namespace).is_none() => return false,
        _ => {}
    }
    // Nothing shows that the tenant has had the name. It is still protected, unless it is plainly another's.
    let may_have_had_it = cx.earlier.is_none() && site.route.route.lists(name);
    let is_anothers = |cluster: &Cluster| {
        // A name that a tenant has left behind can lie in the domain of a tenant of some other Gateway.
        let is_rival =
            |tenant: &Tenant| !may_have_had_it || tenant.owner.as_deref() == Some(site.gateway.namespace);
        has_domain(cluster, namespace) && cluster.tree.closest_to(name).is_some_and(is_rival)
    };
    if !in_either(&is_anothers) {
        return true;
    }
    // Without the earlier values, only the live listeners show that the tenant has had the domain.
    cx.earlier.is_none()
        && (lies_in_a_domain_that_goes(cx, now, site, name) || has_earned_its_listener(cx, now, site, name))
}

/// Whether the name has a listener of its own, that no other namespace can have earned, and lies in the domain of
/// the Gateway's owner. A tenant that gets a new `host` leaves its names behind in this way.
fn has_earned_its_listener(cx: Context, now: &Serving, site: &ServedName, name: &Hostname) -> bool {
    let is_owners =
        cx.cluster.tree.closest_to(name).is_some_and(|tenant| tenant.namespace == site.gateway.namespace);
    let mut routes = now.parent(site.gateway).into_iter().flat_map(|gateway| &gateway.routes);
    is_owners
        && names::is_host_listener(&site.listener.name, name)
        && site.route.route.lists(name)
        && !routes.any(|other| {
            other.route.namespace != site.route.namespace
                && other.route.route.lists(name)
                && !other.route.is_managed()
        })
}

/// An isolated listener would not have admitted the route. So its live listener is from before the default.
fn is_newly_isolated(cx: Context, site: &ServedName) -> bool {
    cx.platform.isolates_by_default(site.gateway.namespace) && site.listener.hostname.is_some()
}

fn is_of_another_inheritor(cluster: &Cluster, namespace: &str, name: &Hostname) -> bool {
    let closest = cluster.tree.closest_to(name);
    closest.is_some_and(|tenant| tenant.namespace != namespace && tenant.inherits_from().is_some())
}

/// False for an attached namespace, and for that of a tenant which the change removes. Those take nobody's name.
fn has_domain(cluster: &Cluster, namespace: &str) -> bool {
    cluster.tree.get(namespace).is_some_and(|tenant| tenant.apex.is_some())
}

/// Whether the name is on the listener of an inheriting tenant's domain, and no tenant has that domain any more.
fn lies_in_a_domain_that_goes(cx: Context, now: &Serving, site: &ServedName, name: &Hostname) -> bool {
    let listeners = now.parent(site.gateway).into_iter().flat_map(Parent::usable_listeners);
    let mut of_children = listeners.filter(|listener| names::is_child_listener(&listener.name));
    let closest = cx.cluster.tree.closest_to(name);
    let domains = || closest.into_iter().flat_map(Tenant::domains).map(|domain| domain.value.wildcard());
    of_children.any(|listener| {
        let wildcard = listener.hostname.as_ref().filter(|wildcard| wildcard.matches(name));
        wildcard.is_some_and(|wildcard| domains().all(|domain| domain != *wildcard))
    })
}

/// Whether the operator chose who may use the live listener: in a stated one, or by admitting everyone, or only
/// the name's owners, as under isolation. Without isolation, all derived listeners admit the same namespaces.
fn was_admitted_on_purpose(cx: Context, now: &Serving, site: &ServedName) -> bool {
    let gateway = cx.cluster.inventory.live(Kind::Gateway, site.gateway.namespace, site.gateway.name);
    let is_stated =
        |listener: &Listener| gateway.is_some_and(|gateway| gateway.has_stated_listener(&listener.name));
    let admitted = &site.listener.namespaces;
    let is_comparable =
        |other: &&Listener| other.hostname.is_some() && other.port == site.listener.port && !is_stated(other);
    let mut others =
        now.parent(site.gateway).into_iter().flat_map(Parent::usable_listeners).filter(is_comparable);
    let is_for_owners = site.listener.hostname.is_some() && others.any(|other| other.namespaces != *admitted);
    is_stated(&site.listener) || **admitted == Selector::default() || is_for_owners
}

fn labelled_apex(cx: Context, namespace: &str) -> Option<Hostname> {
    let live = cx.cluster.inventory.live(Kind::Namespace, "", namespace)?;
    Hostname::parse(live.labels().namespace.host.text()?)
}
