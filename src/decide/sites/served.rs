//! Following a request to the route that answers it.
//!
//! On each port of a Gateway, the listener that matches the name most closely takes the request. It may
//! be the Gateway's own or a ListenerSet's. A route is served if it attaches to that listener, and the
//! listener's certificate is valid for the name.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::parents::{ServingGateway, ServingSet};
use crate::cluster::{Cluster, Object};
use crate::decide::attachment::{Parent, PortsInUse, precedence};
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, Protocol, Selector, labels};

/// Which Namespaces and Certificates count.
pub enum Moment<'a> {
    Now,
    /// With the gateway label of each Namespace that the render labels anew.
    AfterRender(HashMap<&'a str, Option<&'a str>>),
}

pub struct Served<'a> {
    cx: Context<'a>,
    moment: Moment<'a>,
    gateways: Vec<WholeGateway<'a>>,
    /// For each Gateway and admitted set: its place in `gateways`, and where its listeners are in there.
    parents: HashMap<ParentId<'a>, (usize, Range<usize>)>,
}

/// A Gateway with all the listeners that can serve on it, its sets' included.
struct WholeGateway<'a> {
    id: ParentId<'a>,
    is_edge: bool,
    listeners: Vec<(ParentId<'a>, Arc<Listener>)>,
    by_hostname: HashMap<Option<Hostname>, Vec<usize>>,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub route: &'a Object,
    /// None stands for every name, which only a listener without a hostname can serve.
    pub name: Option<Hostname>,
    pub gateway: ParentId<'a>,
    /// The Gateway itself, or the ListenerSet that has the listener.
    pub parent: ParentId<'a>,
    pub listener: Arc<Listener>,
    /// Whether clients reach it over TLS, be that ended here or at an edge.
    pub is_secure: bool,
    /// False if we cannot see into the listener's Secret, and a wildcard certificate would not cover the name.
    pub is_surely_covered: bool,
}

impl Site<'_> {
    /// Whether clients reach both at the same address and port.
    pub fn has_address_of(&self, other: &Site) -> bool {
        self.gateway == other.gateway && self.listener.port == other.listener.port
    }

    /// The namespace and name of the Secret with which its listener ends TLS.
    pub fn secret(&self) -> Option<(&str, &str)> {
        Some(self.listener.certificate.as_ref()?.secret(self.parent.namespace))
    }
}

impl<'a> Served<'a> {
    pub fn new(
        cx: Context<'a>,
        moment: Moment<'a>,
        gateways: Vec<ServingGateway<'a>>,
        mut sets: Vec<ServingSet<'a>>,
    ) -> Self {
        let mut served = Self { cx, moment, gateways: Vec::new(), parents: HashMap::new() };
        sets.sort_by_cached_key(|set| precedence(cx, set.id));
        let mut sets_by_gateway: HashMap<ParentId, Vec<&ServingSet>> = HashMap::new();
        for set in &sets {
            sets_by_gateway.entry(set.gateway()).or_default().push(set);
        }
        for ServingGateway { id, listeners, set_namespaces, is_edge } in gateways {
            let mut whole = WholeGateway { id, is_edge, listeners: Vec::new(), by_hostname: HashMap::new() };
            let mut admitted = vec![(id, listeners)];
            for set in sets_by_gateway.get(&id).into_iter().flatten() {
                if set_namespaces
                    .as_ref()
                    .is_some_and(|selector| served.selects(selector, id, set.id.namespace))
                {
                    admitted.push((set.id, set.listeners.clone()));
                }
            }
            let mut ports = PortsInUse::default();
            for (parent, listeners) in admitted {
                let (usable, _) = ports.admit(parent, listeners);
                served.parents.insert(parent, (served.gateways.len(), whole.add(parent, usable)));
            }
            served.gateways.push(whole);
        }
        served
    }

    /// Whether this Gateway exists, or this ListenerSet exists and is admitted.
    pub fn has(&self, parent: ParentId) -> bool {
        self.find(parent).is_some()
    }

    pub fn is_edge(&self, gateway: ParentId) -> bool {
        self.find(gateway).is_some_and(|(whole, _)| whole.is_edge)
    }

    /// The listeners of a Gateway or a ListenerSet that can serve.
    pub fn listeners_of<'s>(&'s self, parent: ParentId<'s>) -> impl Iterator<Item = &'s Listener> {
        let found = self.find(parent).and_then(|(whole, range)| whole.listeners.get(range));
        found.into_iter().flatten().map(|(_, listener)| &**listener)
    }

    /// Whether the route names this Gateway, or one of its sets.
    pub fn is_named_by(&self, route: &Object, gateway: ParentId) -> bool {
        route.parents().any(|(parent, _)| self.find(parent).is_some_and(|(whole, _)| whole.id == gateway))
    }

    /// Every name that the route gets requests for, once for each Gateway and port.
    pub fn sites(&self, route: &'a Object) -> Vec<Site<'a>> {
        self.names_to_try(route).iter().flat_map(|name| self.sites_for(route, name.as_ref())).collect()
    }

    /// Where the route gets requests for `name`. On a Gateway where it has a secure listener, the plain ones do not count.
    pub fn sites_for(&self, route: &'a Object, name: Option<&Hostname>) -> Vec<Site<'a>> {
        let mut sites: Vec<Site> = Vec::new();
        if !name.map_or(route.route.takes_any_hostname(), |name| route.route.asks_for(name)) {
            return sites;
        }
        for (whole, _) in route.parents().filter_map(|(parent, _)| self.find(parent)) {
            if sites.iter().all(|site| site.gateway != whole.id) {
                let listeners = whole.listeners_for(name).into_iter();
                let found = listeners
                    .filter_map(|(parent, listener)| self.site(route, name, whole, *parent, listener));
                let found = Vec::from_iter(found);
                let is_secure = found.iter().any(|site| site.is_secure && site.is_surely_covered);
                sites.extend(found.into_iter().filter(|site| site.is_secure || !is_secure));
            }
        }
        sites
    }

    /// Whether the route would attach to this listener of `parent`.
    pub fn attaches(&self, route: &Object, parent: ParentId, listener: &Listener) -> bool {
        let gateway = self.find(parent).map_or(parent, |(whole, _)| whole.id);
        let admits =
            |listener: &Listener, namespace: &str| self.selects(&listener.namespaces, gateway, namespace);
        let parent = Parent { id: parent, listeners: std::slice::from_ref(listener), admits };
        parent.verdict(route).is_some_and(|verdict| verdict.reason.is_accepted())
    }

    /// Whether a selector of `gateway`, or of one of its sets, selects the namespace.
    pub fn selects(&self, selector: &Selector, gateway: ParentId, namespace: &str) -> bool {
        let inventory = &self.cx.cluster.inventory;
        let (known, relabelled) = match &self.moment {
            Moment::Now => (inventory.live(Kind::Namespace, "", namespace), None),
            Moment::AfterRender(relabelled) => (inventory.namespace(namespace), relabelled.get(namespace)),
        };
        selector.selects(|key| match (key, relabelled) {
            (labels::NAMESPACE_NAME, _) => Some(namespace),
            (labels::NAMESPACE_GATEWAY, Some(&label)) => label,
            // A Namespace that we have not seen is taken to have the gateway label that it should have.
            (labels::NAMESPACE_GATEWAY, None) if known.is_none() => {
                self.should_have_label(namespace, gateway).then_some(gateway.namespace)
            }
            _ => known.or(inventory.namespace(namespace))?.body.namespace()?.label(key),
        })
    }

    fn should_have_label(&self, namespace: &str, gateway: ParentId) -> bool {
        let is_member = |cluster: &Cluster| {
            let owner = cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_deref());
            let mut attached = cluster
                .requests
                .get(gateway)
                .into_iter()
                .flat_map(|request| request.attached_namespaces(self.cx.platform));
            owner == Some(gateway.namespace) || attached.any(|name| name == namespace)
        };
        let earlier = self.cx.earlier.filter(|_| matches!(self.moment, Moment::Now));
        namespace == gateway.namespace || is_member(self.cx.cluster) || earlier.is_some_and(is_member)
    }

    fn find<'s>(&'s self, parent: ParentId<'s>) -> Option<(&'s WholeGateway<'a>, Range<usize>)> {
        let parents: &HashMap<ParentId<'s>, (usize, Range<usize>)> = &self.parents;
        let (index, range) = parents.get(&parent)?;
        Some((self.gateways.get(*index)?, range.clone()))
    }

    fn site(
        &self,
        route: &'a Object,
        name: Option<&Hostname>,
        whole: &WholeGateway<'a>,
        parent: ParentId<'a>,
        listener: &Arc<Listener>,
    ) -> Option<Site<'a>> {
        if !self.attaches(route, parent, listener) {
            return None;
        }
        let mut is_surely_covered = true;
        if let Some(name) = name.filter(|_| listener.certificate.is_some()) {
            match self.certified_names(parent, listener) {
                Some(listed) if listed.iter().any(|listed| listed.covers(name)) => {}
                Some(_) => return None,
                None => is_surely_covered = whole.would_be_certified(listener, name),
            }
        }
        Some(Site {
            route,
            name: name.cloned(),
            gateway: whole.id,
            parent,
            listener: listener.clone(),
            is_secure: listener.speaks_tls() || whole.is_edge,
            is_surely_covered,
        })
    }

    /// The names of the listener's certificate. None if no known Certificate lists them.
    fn certified_names(&self, parent: ParentId, listener: &Listener) -> Option<Vec<Hostname>> {
        let source = listener.certificate.as_ref()?;
        if let Some(ordered) = source.ordered() {
            return Some(ordered.dns_names.clone());
        }
        let (cluster, (namespace, secret)) = (self.cx.cluster, source.secret(parent.namespace));
        let mut writers: Vec<&Object> = match self.moment {
            Moment::Now => cluster.live_writers_of(namespace, secret).collect(),
            Moment::AfterRender(_) => cluster.writers_of(namespace, secret).collect(),
        };
        // A tenant can point a Certificate of its own at our Secret. That must not change what we protect.
        if writers.iter().any(|writer| writer.name == secret && writer.is_managed()) {
            writers.retain(|writer| writer.name == secret);
        }
        let names: Vec<_> = writers.into_iter().flat_map(Object::dns_names).collect();
        (!names.is_empty()).then_some(names)
    }

    /// The names that the route lists. A route with a wildcard, or with no hostnames, also gets requests
    /// for names that only its listeners or their certificates spell out.
    fn names_to_try(&self, route: &Object) -> BTreeSet<Option<Hostname>> {
        let listed = route.route.hostnames.iter().map(|name| &name.value);
        let mut names: BTreeSet<_> = listed.clone().cloned().map(Some).collect();
        if !route.route.takes_any_hostname() && !listed.clone().any(Hostname::is_wildcard) {
            return names;
        }
        for (parent, _) in route.parents() {
            for listener in self.listeners_of(parent) {
                names.extend(self.certified_names(parent, listener).into_iter().flatten().map(Some));
                names.insert(listener.hostname.clone());
            }
        }
        // Of "every name", only those in its own domains are a tenant's to lose.
        let domains = self.cx.cluster.rights.anywhere().domains(&route.namespace);
        if let Some(domains) = domains.filter(|domains| !domains.is_empty())
            && names.remove(&None)
        {
            names.extend(
                domains.outermost().flat_map(|domain| [Some(domain.clone()), Some(domain.wildcard())]),
            );
        }
        names
    }
}

impl<'a> WholeGateway<'a> {
    /// Returns where the listeners are now.
    fn add(&mut self, parent: ParentId<'a>, listeners: Vec<Listener>) -> Range<usize> {
        let first = self.listeners.len();
        for listener in listeners {
            if listener.speaks_tls() || listener.protocol == Protocol::Http {
                self.by_hostname.entry(listener.hostname.clone()).or_default().push(self.listeners.len());
                self.listeners.push((parent, listener.into()));
            }
        }
        first..self.listeners.len()
    }

    /// For a Secret that we cannot see into. It is taken to hold the listener's hostname, and each domain
    /// that has a wildcard listener with the same Secret, as a Certificate of `dns01` would.
    fn would_be_certified(&self, listener: &Listener, name: &Hostname) -> bool {
        let shares_secret = |&index: &usize| {
            self.listeners.get(index).is_some_and(|(_, other)| other.certificate == listener.certificate)
        };
        listener.hostname.as_ref().is_none_or(|own| own.covers(name))
            || self
                .by_hostname
                .get(&Some(name.wildcard()))
                .is_some_and(|found| found.iter().any(shares_secret))
    }

    /// For each port, the listener that takes the requests for `name`.
    fn listeners_for(&self, name: Option<&Hostname>) -> Vec<&(ParentId<'a>, Arc<Listener>)> {
        let hostnames = name.into_iter().flat_map(Hostname::and_wildcards_above).map(Some).chain([None]);
        let mut closest: Vec<&(ParentId, Arc<Listener>)> = Vec::new();
        for &index in hostnames.filter_map(|hostname| self.by_hostname.get(&hostname)).flatten() {
            let is_port_free =
                |new: &&(ParentId, Arc<Listener>)| closest.iter().all(|(_, one)| one.port != new.1.port);
            closest.extend(self.listeners.get(index).filter(is_port_free));
        }
        closest
    }
}
