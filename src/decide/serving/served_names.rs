//! The sites as one route sees them. A move compares these, since it protects each route and not only each name.

use crate::cluster::tenant_sets::gateway_and_tenant;
use std::collections::BTreeMap;

use super::attachment::Attachment;
use super::entry_point::EntryPoint;
use super::model::Serving;
use crate::cluster::{Object, Role};
use crate::kubernetes::{Hostname, Listener, ParentId, Protocol};

/// One name that one route gets requests for, at one site.
#[derive(Clone)]
pub struct ServedName<'a> {
    pub route: &'a Object,
    /// None stands for every name, and for every connection to a TCP or UDP port.
    pub name: Option<Hostname>,
    pub gateway: ParentId<'a>,
    /// The Gateway itself, or the ListenerSet that has the listener.
    pub parent: ParentId<'a>,
    pub listener: Listener,
    /// Whether clients reach it over TLS, be that ended here or at an edge.
    pub is_secure: bool,
    /// False if we cannot see into the listener's Secret, and a wildcard certificate would not cover the name.
    pub is_surely_covered: bool,
    /// The same, on a listener that we derive. Such a Secret is taken not to cover the name.
    pub is_taken_as_uncovered: bool,
}

impl ServedName<'_> {
    /// Whether clients reach both at the same address and port.
    pub fn has_address_of(&self, other: &ServedName) -> bool {
        self.gateway == other.gateway && self.listener.socket() == other.listener.socket()
    }

    /// Whether the listener is the Gateway's own or that of a set for an inheriting tenant, and so no application's.
    pub fn is_on_our_listener(&self) -> bool {
        self.parent == self.gateway
            || gateway_and_tenant(self.parent).is_some_and(|(gateway, _)| gateway == self.gateway)
    }

    /// False for an ACME challenge and for a redirect to HTTPS, which serve no content of their own.
    pub fn is_for_a_site(&self) -> bool {
        !matches!(self.route.route.role, Role::Challenge | Role::RedirectsToHttps)
    }

    /// Whether the site is a TCP or UDP port, and so has no name.
    pub fn is_a_port(&self) -> bool {
        !self.listener.protocol.has_hostnames()
    }

    /// The namespace and name of the Secret with which its listener ends TLS.
    pub fn secret(&self) -> Option<(&str, &str)> {
        Some(self.listener.certificate.as_ref()?.secret(self.parent.namespace))
    }

    /// The name or the port, for a message.
    pub fn shown(&self) -> String {
        match &self.name {
            Some(name) => name.to_string(),
            None if self.is_a_port() => self.listener.socket().to_string(),
            None => "every name".into(),
        }
    }
}

impl<'a> Serving<'a> {
    /// Every name that a route gets requests for at this entry point, once for each port, sorted by route.
    pub fn served_names(&self, entry: &EntryPoint<'a>) -> Vec<ServedName<'a>> {
        let mut asked = BTreeMap::new();
        for (index, parent) in entry.parents.iter().enumerate() {
            for of_route in &parent.routes {
                let route = of_route.route;
                let names =
                    Attachment::all_of(entry, index, of_route).flat_map(|one| self.names_of(entry, &one));
                for name in names.flat_map(|name| self.as_own_names(route, name.as_deref())) {
                    asked.insert((route.kind, &route.namespace, &route.name, name), route);
                }
            }
        }
        asked
            .into_iter()
            .flat_map(|((.., name), route)| self.served_at(entry, route, name.as_ref()))
            .collect()
    }

    /// Of "every name", only those in its own domains are a tenant's to lose. A wildcard can hold those domains too.
    fn as_own_names(&self, route: &Object, name: Option<&Hostname>) -> Vec<Option<Hostname>> {
        let domains = self.cx().cluster.rights.anywhere().domains(&route.namespace);
        let Some(domains) = domains.filter(|domains| route.kind.has_hostnames() && !domains.is_empty())
        else {
            return vec![name.cloned()];
        };
        let own = domains.outermost().flat_map(|one| [one.clone(), one.wildcard()]);
        match name {
            None => own.map(Some).collect(),
            Some(name) if name.is_wildcard() => {
                own.filter(|one| name.matches(one)).chain([name.clone()]).map(Some).collect()
            }
            Some(name) => vec![Some(name.clone())],
        }
    }

    /// Where `route` gets requests for `name`, whether or not it is one of this moment's routes.
    pub fn where_served(&self, route: &'a Object, name: Option<&Hostname>) -> Vec<ServedName<'a>> {
        if !route.route.asks_for_all_of(name) {
            return Vec::new();
        }
        let gateways = route.parents().filter_map(|(id, _)| Some(self.parent(id)?.gateway));
        let entry_points =
            indexmap::IndexSet::<_>::from_iter(gateways).into_iter().filter_map(|id| self.entry_point(id));
        entry_points.flat_map(|entry| self.served_at(entry, route, name)).collect()
    }

    /// Where the route has a secure listener for the name, the plain ones do not count.
    fn served_at(
        &self,
        entry: &EntryPoint<'a>,
        route: &'a Object,
        name: Option<&Hostname>,
    ) -> Vec<ServedName<'a>> {
        let mut found = Vec::new();
        for held in entry.listeners_for(name) {
            let is_for_the_name = name.is_none() || held.listener.protocol.has_hostnames();
            if !is_for_the_name
                || held.has_lost_a_conflict()
                || !self.world.attaches(route, held.parent, held.listener)
            {
                continue;
            }
            let (mut is_surely_covered, mut is_taken_as_uncovered) = (true, false);
            if let Some(name) = name.filter(|_| held.listener.certificate.is_some()) {
                let coverage = self.coverage(entry, held);
                match coverage.is_listed(name) {
                    Some(true) => {}
                    Some(false) => continue,
                    None => is_surely_covered = coverage.is_likely(name),
                }
                is_taken_as_uncovered = coverage.covers(name) == Some(false);
            }
            found.push(ServedName {
                route,
                name: name.cloned(),
                gateway: entry.id,
                parent: entry.parents[held.slot.0].id,
                listener: held.listener.clone(),
                is_secure: entry.is_secure(held.listener),
                is_surely_covered,
                is_taken_as_uncovered,
            });
        }
        if found.iter().any(|one| one.is_secure && one.is_surely_covered) {
            found.retain(|one| one.is_secure || one.listener.protocol != Protocol::Http);
        }
        found
    }
}
