//! What the documents say, as a typed [`Cluster`]: its objects, the requests among them, and the tenant tree.

mod apexes;
mod author;
mod cert_manager;
mod domain_owners;
mod domain_rights;
mod ignored;
pub mod ingress;
mod ingress_spec;
mod inventory;
mod listeners;
pub mod metadata;
mod object;
pub mod orders;
mod other_kinds;
mod own_ports;
mod policies;
mod readiness;
pub mod references;
mod request;
mod requests;
mod route;
mod route_features;
pub mod rules;
mod shared_names;
mod sources;
pub mod specs;
pub mod tenant_sets;
mod tls_secret;
mod tree;
mod tree_builder;
mod validity;

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

pub use author::Author;
pub use domain_rights::DomainRights;
pub use ingress_spec::{IngressBackend, IngressSpec};
pub use inventory::{Inventory, equal_range};
pub use metadata::SetUse;
pub use object::{Content, Object, Origin};
pub use other_kinds::{OtherKinds, Seen};
pub use own_ports::OwnPort;
pub use policies::{Aim, Choice, Policies, Policy, PolicyId};
pub use readiness::{Condition, Holdup, Readiness, Status, acme_error};
pub use request::{AttachBy, Class, Request};
pub use requests::{Purpose, Requests, TenantWithoutGateway};
pub use route::{MOST_PARENTS, ParentRef, Role, Route, RouteSpec, WrittenParentRef};
pub use shared_names::SharedNames;
pub use specs::PolicyAction;
pub use tls_secret::{CERTIFICATE_KEY, Leaf};
pub use tree::{Tenant, Tree};
pub use validity::slip_in_type;

use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::platform::{Entry, Platform};
use crate::text::Str;

pub fn routes_by_parent<'o>(all: impl Iterator<Item = &'o Object>) -> HashMap<ParentId<'o>, Vec<&'o Object>> {
    let mut routes: HashMap<_, Vec<&Object>> = HashMap::new();
    for route in all {
        for (parent, _) in route.parents() {
            let of_parent = routes.entry(parent).or_default();
            if !of_parent.last().is_some_and(|last| std::ptr::eq(*last, route)) {
                of_parent.push(route);
            }
        }
    }
    routes
}

fn sets_by_gateway<'o>(inventory: &Inventory<'o>) -> HashMap<(ParentId<'o>, &'o str), Vec<&'o Object>> {
    let mut sets: HashMap<_, Vec<&Object>> = HashMap::new();
    for &set in inventory.of_kind(Kind::ListenerSet) {
        if let Some(gateway) = set.gateway_of_set() {
            sets.entry((gateway, set.namespace.as_str())).or_default().push(set);
        }
    }
    sets
}

fn certificates_by_secret<'o>(inventory: &Inventory<'o>) -> HashMap<(&'o str, &'o str), Vec<&'o Object>> {
    let mut writers: HashMap<_, Vec<&Object>> = HashMap::new();
    for certificate in inventory.now_or_after_render(Kind::Certificate) {
        if let Some(secret) = certificate.written_secret() {
            writers.entry((certificate.namespace.as_str(), secret)).or_default().push(certificate);
        }
    }
    writers
}

/// A grant's namespace, a namespace that it is for, and the name of an object that it lists, or none for all.
type GrantKey<'a> = (&'a str, &'a str, Option<&'a str>);

fn grants_by_reference<'o>(inventory: &Inventory<'o>) -> HashMap<GrantKey<'o>, Vec<&'o Object>> {
    /// Gateway API's limit on each of a grant's two lists.
    const MOST_ENTRIES: usize = 16;
    let mut grants: HashMap<_, Vec<&Object>> = HashMap::new();
    for grant in inventory.now_or_after_render(Kind::ReferenceGrant) {
        let Some(spec) = grant.body.grant() else { continue };
        for from in spec.from.iter().take(MOST_ENTRIES).filter_map(|from| from.namespace.text()) {
            for to in spec.to.iter().take(MOST_ENTRIES) {
                grants.entry((grant.namespace.as_str(), from, to.name.text())).or_default().push(grant);
            }
        }
    }
    grants
}

fn ingresses_by_host<'o>(inventory: &Inventory<'o>) -> HashMap<Hostname, Vec<&'o Object>> {
    let mut ingresses: HashMap<_, Vec<&Object>> = HashMap::new();
    for ingress in inventory.now_or_after_render(Kind::Ingress).filter(|one| one.is_ingress_of_a_site()) {
        for host in ingress.ingress_hosts() {
            ingresses.entry(host.name.value).or_default().push(ingress);
        }
    }
    ingresses
}

/// The facts, before any decision.
pub struct Cluster<'o> {
    pub inventory: Inventory<'o>,
    pub tree: Tree<'o>,
    pub requests: Requests<'o>,
    pub rights: DomainRights,
    pub shared: SharedNames<'o>,
    /// What is wrong with the requests and the tree.
    pub drafts: Vec<Draft>,
    routes: HashMap<ParentId<'o>, Vec<&'o Object>>,
    /// By their Gateway and their namespace.
    sets: HashMap<(ParentId<'o>, &'o str), Vec<&'o Object>>,
    grants: HashMap<GrantKey<'o>, Vec<&'o Object>>,
    ingresses: HashMap<Hostname, Vec<&'o Object>>,
    /// The Certificates that write to each Secret, by the Secret's namespace and name.
    writers: HashMap<(&'o str, &'o str), Vec<&'o Object>>,
    /// For each request, the name of the set for each tenant that inherits it.
    tenant_sets: OnceLock<Vec<HashMap<Str, Str>>>,
    /// For a kind and a name, the indexes of such objects in the inventory. This and the next are worked out only
    /// when a reference leads nowhere.
    by_name: OnceLock<HashMap<(Kind, Str), Vec<usize>>>,
    /// The kind, the namespace and the name of each.
    used_by_routes: OnceLock<HashSet<[Str; 3]>>,
}

impl<'o> Cluster<'o> {
    pub fn new(inventory: Inventory<'o>, platform: &'o Platform, purpose: Purpose) -> Self {
        let mut drafts = Vec::new();
        let mut requests = Requests::gather(&inventory, platform, purpose, &mut drafts);
        let tree = tree_builder::build(&inventory, &mut requests, platform, &mut drafts);
        let rights = DomainRights::new(platform, &tree, &requests);
        let (routes, writers) = (routes_by_parent(inventory.routes()), certificates_by_secret(&inventory));
        let (sets, grants) = (sets_by_gateway(&inventory), grants_by_reference(&inventory));
        let (tenant_sets, by_name, used_by_routes) = Default::default();
        let mut cluster = Self {
            ingresses: ingresses_by_host(&inventory),
            shared: SharedNames::new(platform, &tree, &rights, &mut drafts),
            inventory,
            tree,
            requests,
            rights,
            drafts,
            routes,
            sets,
            grants,
            writers,
            tenant_sets,
            by_name,
            used_by_routes,
        };
        let homeless =
            platform.registry.entries().filter_map(|entry| cluster.listeners_without_gateway(entry));
        cluster.drafts.extend(Vec::from_iter(homeless));
        cluster
    }

    /// The main Gateway that the tenant in `namespace` owns or inherits.
    pub fn main_gateway_of(&self, namespace: &str) -> Option<&Request<'o>> {
        let owner = self.tree.get(namespace)?.owner.as_ref()?;
        if self.requests.lacks_main(owner) { None } else { self.requests.main(owner) }
    }

    /// The error for an entry that states listeners, and has no Gateway to put them on.
    fn listeners_without_gateway(&self, entry: &Entry) -> Option<Draft> {
        let (listener, tenant) = (entry.listeners.first()?, self.tree.get(&entry.namespace)?);
        let (why, help) = match &tenant.owner {
            _ if tenant.error.is_some() => return None,
            None => (
                "its tenant neither owns nor inherits one".into(),
                "give the entry `gateway: true`, or a parent",
            ),
            Some(owner) if self.requests.lacks_main(owner) => (
                format!("{owner} has several, and none is named as tenantgate.gatewayName"),
                "state the listener under one of the gateways, or set tenantgate.gatewayName to one of their names",
            ),
            Some(_) => return None,
        };
        let draft = Draft::new(Code::InvalidValue, listener.at, format!("{listener} has no Gateway: {why}"));
        let scope = Scope::tenant(&entry.namespace).if_in_output(self.requests.renders_registry);
        Some(draft.help(help).stops(scope))
    }

    /// Adds the routes and the ReferenceGrants that Ingresses are converted into. `is_outdated` picks those
    /// of an earlier conversion that go.
    pub fn add_converted(
        &mut self,
        converted: impl Iterator<Item = &'o Object>,
        is_outdated: impl Fn(&Object) -> bool,
    ) {
        self.inventory.add_converted(converted, is_outdated);
        self.routes = routes_by_parent(self.inventory.routes());
        self.grants = grants_by_reference(&self.inventory);
    }

    /// The Ingresses that have this very host, now or after the render, in each of their forms.
    pub fn ingresses_for(&self, host: &Hostname) -> &[&'o Object] {
        self.ingresses.get(host).map_or(&[], Vec::as_slice)
    }

    /// Puts each route that `fitted` gives a replacement for in the place of the input's.
    pub fn replace_routes(&mut self, fitted: impl Fn(&Object) -> Option<&'o Object>) {
        self.inventory.replace(fitted);
        self.routes = routes_by_parent(self.inventory.routes());
    }

    /// Whether there is such a Gateway, and it is none that a request stands for.
    pub fn has_handwritten(&self, id: ParentId) -> bool {
        self.inventory
            .get(Kind::Gateway, id.namespace, id.name)
            .is_some_and(|gateway| !gateway.is_request_form() && self.requests.position(id).is_none())
    }

    /// The objects of this kind and name, in any namespace. For a Secret, also the Certificates that write one.
    pub fn named(&self, kind: Kind, name: &str) -> impl Iterator<Item = &'o Object> + use<'_, 'o> {
        let objects = self.inventory.all();
        let by_name = || {
            let mut all: HashMap<_, Vec<_>> = HashMap::new();
            for (index, object) in objects.iter().enumerate() {
                let (kind, name) = object
                    .written_secret()
                    .map_or((object.kind, &*object.name), |secret| (Kind::Secret, secret));
                all.entry((kind, name.into())).or_default().push(index);
            }
            all
        };
        let may_have_any = kind == Kind::Secret || !self.inventory.of_kind(kind).is_empty();
        let indexes = may_have_any.then(|| self.by_name.get_or_init(by_name).get(&(kind, name.into())));
        indexes.flatten().into_iter().flatten().map(|&index| objects[index])
    }

    /// Whether some route refers to it, other than as a parent.
    pub fn is_used_by_a_route(&self, id: references::Id) -> bool {
        let key = |id: references::Id| [id.of_type.kind, id.namespace, id.name].map(Str::from);
        let of_route = |route: &'o Object| {
            route.route.references().iter().map(move |one| key(one.target(&route.namespace)))
        };
        self.used_by_routes
            .get_or_init(|| self.inventory.routes().flat_map(of_route).collect())
            .contains(&key(id))
    }

    /// The tenants that use the Gateway of `request`. Only a namespace's main Gateway has any, and those
    /// that its entry lists.
    pub fn inheritors_of(&self, request: &Request) -> impl Iterator<Item = &Tenant<'o>> {
        let is_inherited = request.is_further || self.requests.is_main(request);
        self.tree.inheritors_of(&request.namespace).take_while(move |_| is_inherited)
    }

    /// Every parent that a route names, in no order.
    pub fn named_parents(&self) -> impl Iterator<Item = ParentId<'o>> {
        self.routes.keys().copied()
    }

    /// The Gateways that the one of `request` replaces: the input's, then the live one.
    pub fn earlier_gateways(&self, request: &Request<'o>) -> impl Iterator<Item = &'o Object> {
        let live = self.inventory.live(Kind::Gateway, &request.namespace, &request.name);
        request.form(Kind::Gateway).filter(|form| form.is_input()).into_iter().chain(live)
    }

    /// The names of their listeners for this very hostname.
    pub fn earlier_listeners(
        &self,
        request: &Request<'o>,
        hostname: &Hostname,
    ) -> impl Iterator<Item = &'o str> {
        let listeners = self.earlier_gateways(request).flat_map(|gateway| gateway.body.listeners());
        let for_it = listeners.filter(move |listener| listener.hostname.text() == Some(hostname.as_str()));
        for_it.filter_map(|listener| Some(listener.name.as_ref()?.value.as_str()))
    }

    /// The Certificates of the input or the state that write to this Secret. The input's outranks the live one.
    pub fn writers_of<'a>(&'a self, namespace: &'a str, secret: &'a str) -> impl Iterator<Item = &'o Object> {
        let counts = |writer: &&Object| {
            let best = self.inventory.get(Kind::Certificate, &writer.namespace, &writer.name);
            best.is_some_and(|best| std::ptr::eq(best, *writer))
        };
        self.all_writers_of(namespace, secret).filter(counts)
    }

    /// The Certificates that write to this Secret in the cluster now.
    pub fn live_writers_of<'a>(
        &'a self,
        namespace: &'a str,
        secret: &'a str,
    ) -> impl Iterator<Item = &'o Object> {
        self.all_writers_of(namespace, secret).filter(|writer| writer.is_live())
    }

    /// Those of both moments.
    pub fn all_writers_of<'a>(
        &'a self,
        namespace: &'a str,
        secret: &'a str,
    ) -> impl Iterator<Item = &'o Object> {
        let writers: &HashMap<(&'a str, &'a str), Vec<&'o Object>> = &self.writers;
        writers.get(&(namespace, secret)).into_iter().flatten().copied()
    }

    /// The ListenerSets of `namespace` that name `gateway`, sorted by name.
    pub fn sets_of<'a>(&'a self, gateway: ParentId<'a>, namespace: &'a str) -> &'a [&'o Object] {
        let sets: &HashMap<(ParentId<'a>, &'a str), _> = &self.sets;
        sets.get(&(gateway, namespace)).map_or(&[], Vec::as_slice)
    }

    /// The ReferenceGrants, now or after the render, that may let the namespace `from` refer to this object.
    /// One that states no namespace may be applied to any.
    pub fn grants_for<'a>(
        &'a self,
        from: &'a str,
        namespace: &'a str,
        name: &'a str,
    ) -> impl Iterator<Item = &'o Object> {
        let grants: &HashMap<GrantKey<'a>, Vec<&'o Object>> = &self.grants;
        let keys = [(namespace, Some(name)), (namespace, None), ("", Some(name)), ("", None)].into_iter();
        keys.filter_map(move |(namespace, name)| grants.get(&(namespace, from, name))).flatten().copied()
    }

    /// The routes that name `parent`, sorted by kind, namespace and name.
    pub fn routes_of<'a>(&'a self, parent: ParentId<'a>) -> &'a [&'o Object] {
        let routes: &HashMap<ParentId<'a>, _> = &self.routes;
        routes.get(&parent).map_or(&[], Vec::as_slice)
    }
}
