//! Which Gateways a route is fitted to, and which of its parentRefs stand for each.

use crate::cluster::tenant_sets::gateway_and_tenant;
use crate::kubernetes::Hostname;
use std::collections::HashMap;

use indexmap::IndexMap;

use crate::cluster::{Object, ParentRef, Request};
use crate::decide::{Context, names};
use crate::findings::{Code, Draft};
use crate::kubernetes::{ParentId, ParentKind, annotations};
use crate::text::{Str, join_some, quote};
use crate::yaml::Located;

/// Gateways are given by their positions among the requests.
#[derive(Default)]
pub struct Choice<'r> {
    /// Each Gateway that the route is fitted to, with the written parentRefs that its new ones replace.
    pub gateways: IndexMap<usize, Vec<&'r ParentRef>>,
    /// The parentRefs to the tenant's Gateways that the route's annotation does not choose.
    pub dropped: Vec<&'r ParentRef>,
}

pub struct Chooser<'a> {
    cx: Context<'a>,
    /// For each attached namespace, the first Gateway that attaches it.
    attaching: HashMap<Str, usize>,
}

impl<'a> Chooser<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        let mut attaching = HashMap::new();
        for (position, request) in cx.cluster.requests.all.iter().enumerate() {
            let main =
                if request.is_further { cx.cluster.requests.main_position(&request.namespace) } else { None };
            for namespace in request.attached_namespaces(cx.platform) {
                attaching.entry(namespace).or_insert(main.unwrap_or(position));
            }
        }
        Self { cx, attaching }
    }

    /// The main Gateway that the route's namespace owns, inherits or is attached to. For a route with another tenant's
    /// hostname, it is that tenant's.
    pub fn usual_gateway(&self, route: &Object) -> Option<usize> {
        self.gateways_of_shared_names(route)
            .first()
            .map(|(_, gateway)| *gateway)
            .or_else(|| self.own_gateway(route))
    }

    fn gateways_of_shared_names(&self, route: &Object) -> Vec<(Located<Hostname>, usize)> {
        let cluster = self.cx.cluster;
        let with_gateway = |name: Located<Hostname>| {
            cluster.shared.grant(&route.namespace, &name.value)?;
            let gateway = cluster.main_gateway_of(&cluster.shared.get(&name.value)?.owner)?;
            Some((name, cluster.requests.position(gateway.id())?))
        };
        if cluster.shared.is_empty() {
            Vec::new()
        } else {
            names_of(route).filter_map(with_gateway).collect()
        }
    }

    /// The error for a route whose hostnames are on several Gateways, since some of them are other tenants'.
    fn spans_gateways(&self, route: &Object) -> Option<Draft> {
        let shared = self.gateways_of_shared_names(route);
        let (name, gateway) = shared.first()?;
        let has_own_names = shared.len() < names_of(route).count();
        let differs = shared.iter().any(|(_, other)| other != gateway)
            || has_own_names && self.own_gateway(route) != Some(*gateway);
        let message =
            format!("{route} lists {}, which is on another Gateway than its other hostnames", name.value);
        differs.then(|| {
            Draft::new(Code::InvalidValue, name.at, message).help("give that hostname an object of its own")
        })
    }

    fn own_gateway(&self, route: &Object) -> Option<usize> {
        let requests = &self.cx.cluster.requests;
        let tenant = self.cx.cluster.tree.get(&route.namespace).filter(|tenant| !tenant.is_only_labelled);
        let of_tenant = tenant.and_then(|tenant| requests.main_position(tenant.owner.as_ref()?));
        of_tenant.or_else(|| self.attaching.get(&route.namespace).copied())
    }

    /// The choice is empty if the route names only parents that are not ours to replace.
    pub fn choose<'r>(&self, route: &'r Object) -> Result<Choice<'r>, Box<Draft>>
    where
        'a: 'r,
    {
        let Some(usual) = self.usual_gateway(route).and_then(|usual| self.cx.cluster.requests.all.get(usual))
        else {
            return Ok(Choice::default());
        };
        if let Some(error) = self.spans_gateways(route) {
            return Err(error.into());
        }
        let gateways = TenantsGateways::new(self.cx, route, usual);
        match &route.annotations().route_choices.gateways {
            Some(listed) => gateways.by_annotation(listed),
            None => gateways.by_references(),
        }
    }
}

/// For a route or an Ingress.
fn names_of(object: &Object) -> impl Iterator<Item = Located<Hostname>> {
    object.route.hostnames.iter().cloned().chain(object.ingress_hosts().into_iter().map(|host| host.name))
}

/// The Gateways that one route may use.
struct TenantsGateways<'a, 'r> {
    cx: Context<'a>,
    route: &'r Object,
    usual: &'a Request<'a>,
    /// The namespaces that hold them, the closest first.
    namespaces: Vec<&'r str>,
}

impl<'a: 'r, 'r> TenantsGateways<'a, 'r> {
    fn new(cx: Context<'a>, route: &'r Object, usual: &'a Request<'a>) -> Self {
        let tree = &cx.cluster.tree;
        let above = tree.get(&route.namespace).into_iter().flat_map(|tenant| tree.up_to_owner(tenant));
        let between = above.filter(|tenant| tenant.has_only_further_gateways());
        let between = between.map(|tenant| tenant.namespace.as_str());
        let mut namespaces = vec![route.namespace.as_str()];
        namespaces.extend(between.chain([usual.namespace.as_str()]));
        namespaces.dedup();
        Self { cx, route, usual, namespaces }
    }

    fn insists(&self) -> bool {
        self.route.annotations().route.fit() == Some(true)
    }

    fn by_annotation(&self, listed: &Located) -> Result<Choice<'r>, Box<Draft>> {
        let mut choice = Choice::default();
        for name in listed.split() {
            choice.gateways.entry(self.named(&name.value).ok_or_else(|| self.unknown(&name))?).or_default();
        }
        if choice.gateways.is_empty() {
            return Err(self.unknown(listed));
        }
        for reference in &self.route.route.parents {
            let meant = self.meant_by(reference);
            match meant.and_then(|meant| choice.gateways.get_mut(&meant)) {
                Some(replaced) => replaced.push(reference),
                None if meant.is_some() || self.is_anothers(reference) => choice.dropped.push(reference),
                None => {}
            }
        }
        Ok(choice)
    }

    fn by_references(&self) -> Result<Choice<'r>, Box<Draft>> {
        let (requests, mut choice) = (&self.cx.cluster.requests, Choice::default());
        let is_fitted_when_named = |position: &usize| {
            requests.all.get(*position).is_some_and(|one| one.stated.is_some() || one.id() == self.usual.id())
        };
        let parents = &self.route.route.parents;
        for reference in parents {
            if let Some(meant) = self.meant_by(reference).filter(is_fitted_when_named) {
                choice.gateways.entry(meant).or_default().push(reference);
            }
        }
        // A route that insists on being fitted, and names only a Gateway that a request adds, is fitted to that one.
        if choice.gateways.is_empty() && self.insists() {
            let to_gateways = || parents.iter().filter(|one| one.id("").kind == ParentKind::Gateway);
            if let Some(first) = to_gateways().find_map(|reference| self.meant_by(reference)) {
                choice
                    .gateways
                    .insert(first, parents.iter().filter(|one| self.meant_by(one) == Some(first)).collect());
            }
        }
        let of_others = Vec::from_iter(parents.iter().filter(|reference| self.is_anothers(reference)));
        if choice.gateways.is_empty() && (self.route.route.written_parents == 0 || !of_others.is_empty()) {
            choice.gateways.extend(self.main()?.map(|main| (main, Vec::new())));
        }
        if let Some((_, replaced)) = choice.gateways.first_mut() {
            replaced.extend(of_others);
            replaced.sort_by_key(|reference| reference.index);
        }
        Ok(choice)
    }

    fn main(&self) -> Result<Option<usize>, Box<Draft>> {
        let requests = &self.cx.cluster.requests;
        if !requests.lacks_main(&self.usual.namespace) {
            return Ok(requests.position(self.usual.id()));
        }
        let message = format!(
            "{} names none of the Gateways of {}, and none of those is the main one, which is named as tenantgate.gatewayName",
            self.route, self.usual.namespace
        );
        let help = format!("annotate the route {} with one of {}", annotations::GATEWAY, self.all_names());
        Err(Draft::new(Code::InvalidValue, self.route.at, message).help(help).into())
    }

    fn named(&self, name: &str) -> Option<usize> {
        let requests = &self.cx.cluster.requests;
        self.namespaces.iter().find_map(|namespace| requests.position(ParentId::gateway(namespace, name)))
    }

    /// The one of these Gateways that a written parentRef stands for.
    fn meant_by(&self, reference: &ParentRef) -> Option<usize> {
        let (cluster, named) = (self.cx.cluster, reference.id(&self.route.namespace));
        let is_in_routes_namespace = named.namespace == self.route.namespace;
        match named.kind {
            ParentKind::ListenerSet if let Some((gateway, _)) = gateway_and_tenant(named) => {
                cluster.requests.position(gateway).filter(|_| self.namespaces.contains(&named.namespace))
            }
            ParentKind::ListenerSet if is_in_routes_namespace => self.gateway_of_set(named.name),
            ParentKind::Gateway
                if self.namespaces.contains(&named.namespace) && cluster.requests.get(named).is_some() =>
            {
                cluster.requests.position(named)
            }
            // The chart left out the Gateway's namespace, unless the route's own has a Gateway of that name.
            ParentKind::Gateway if is_in_routes_namespace && !cluster.has_handwritten(named) => {
                self.named(named.name)
            }
            _ => None,
        }
    }

    /// For a set that an earlier render fitted the route to. The name `a-b-c-0123abcd` fits both the Gateways
    /// `a` and `a-b`, so the route's hostnames tell which.
    fn gateway_of_set(&self, set: &str) -> Option<usize> {
        let prefixes = || set.match_indices('-').map(|(end, _)| &set[..end]);
        let is_for_a_hostname = |gateway: &&str| {
            self.route.route.hostnames.iter().any(|name| names::listener_set(gateway, &name.value) == set)
        };
        let candidates =
            || prefixes().filter(|gateway| names::is_set_of(gateway, set) && self.named(gateway).is_some());
        self.named(candidates().find(is_for_a_hostname).or_else(|| candidates().next())?)
    }

    /// Whether the route insists on being fitted, and so loses this reference to a Gateway that is not its tenant's.
    fn is_anothers(&self, reference: &ParentRef) -> bool {
        let (cluster, named) = (self.cx.cluster, reference.id(&self.route.namespace));
        let is_near = named.namespace == self.route.namespace || named.namespace == self.usual.namespace;
        let is_hand_written = || {
            cluster.has_handwritten(named)
                || cluster.has_handwritten(ParentId::gateway(&self.usual.namespace, named.name))
        };
        self.insists()
            && named.kind == ParentKind::Gateway
            && self.meant_by(reference).is_none()
            && !(is_near && is_hand_written())
    }

    fn all_names(&self) -> String {
        let requests =
            self.namespaces.iter().flat_map(|namespace| self.cx.cluster.requests.in_namespace(namespace));
        join_some(requests.map(|request| &request.name))
    }

    /// A route that asks for an internal Gateway must never end up on the public one.
    fn unknown(&self, name: &Located) -> Box<Draft> {
        let message = format!(
            "{} asks for the Gateway {}, which its tenant does not have",
            self.route,
            quote(&name.value)
        );
        let help = format!("set {} to one of {}", annotations::GATEWAY, self.all_names());
        Draft::new(Code::InvalidValue, name.at, message).help(help).into()
    }
}
