//! Whether a name that a route serves now is the route's own.
//!
//! Only own names are protected. Otherwise a tenant could stop the platform's upgrades by making a route
//! for someone else's name. The new values alone cannot tell, since the change may be what takes the
//! domain from the tenant.

use super::served::{Served, Site};
use crate::cluster::Cluster;
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Kind, Selector};

pub fn is_its_own(cx: Context, now: &Served, site: &Site) -> bool {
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
    if was_admitted_on_purpose(now, site) {
        return true;
    }
    match labelled_apex(cx, namespace) {
        Some(apex) => name.is_within(&apex),
        None => !in_either(&|cluster| is_of_another_tenant(cluster, namespace, name)),
    }
}

fn is_of_another_inheritor(cluster: &Cluster, namespace: &str, name: &Hostname) -> bool {
    let closest = cluster.tree.closest_to(name);
    closest.is_some_and(|tenant| tenant.namespace != namespace && tenant.inherits_from().is_some())
}

/// For a name that the namespace may not publish. A namespace that is not bound to any domain, such as
/// that of a tenant which the change removes, takes nobody's name.
fn is_of_another_tenant(cluster: &Cluster, namespace: &str, name: &Hostname) -> bool {
    cluster.rights.anywhere().domains(namespace).is_some() && cluster.tree.closest_to(name).is_some()
}

/// Whether the operator chose who may use the live listener: everyone, which we never write, or only
/// the name's owners, as under isolation. Without isolation, all listeners admit the same namespaces.
fn was_admitted_on_purpose(now: &Served, site: &Site) -> bool {
    let admitted = &site.listener.namespaces;
    let mut with_hostname = now.listeners_of(site.gateway).filter(|listener| listener.hostname.is_some());
    let is_for_owners =
        site.listener.hostname.is_some() && with_hostname.any(|other| other.namespaces != *admitted);
    site.parent == site.gateway && (**admitted == Selector::default() || is_for_owners)
}

/// The apex that an inheriting tenant has now, by its Namespace's label. The label does not speak for a
/// registered tenant or a Gateway's owner, who can have further domains.
fn labelled_apex(cx: Context, namespace: &str) -> Option<Hostname> {
    if cx.platform.registry.get(namespace).is_some()
        || !cx.cluster.requests.in_namespace(namespace).is_empty()
    {
        return None;
    }
    let live = cx.cluster.inventory.live(Kind::Namespace, "", namespace)?;
    Hostname::parse(live.labels().namespace.host.text()?)
}
