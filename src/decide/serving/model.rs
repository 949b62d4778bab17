//! The entry points of one moment, by their names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::conflicts;
use super::entry_point::{EntryPoint, precedence};
use super::parent::Parent;
use super::world::World;
use crate::cluster::routes_by_parent;
use crate::decide::Context;
use crate::kubernetes::{Hostname, IssuerRef, Kind, ParentId, ParentKind, ROUTE_KINDS};
use crate::text::Str;
use crate::yaml::Located;

pub struct Serving<'a> {
    pub world: World<'a>,
    /// Sorted by their Gateway.
    pub(super) entry_points: Vec<EntryPoint<'a>>,
    /// Where each ListenerSet is.
    sets: HashMap<ParentId<'a>, Place>,
    /// The Gateways that were refused after this was worked out. Nothing is said of them any more.
    refused: HashSet<ParentId<'a>>,
    pub(super) indexes: Indexes,
}

/// The index of an entry point, and that of a parent in it.
pub type Place = (usize, usize);

/// The namespace and name of a Secret.
pub type SecretId = (Str, Str);

/// Each is worked out when it is first needed, which in most runs is never.
#[derive(Default)]
pub struct Indexes {
    /// The parents for which this run orders each Secret.
    pub derived_orders: OnceLock<HashMap<SecretId, Vec<Place>>>,
    pub shim_orders: OnceLock<BTreeMap<SecretId, ShimOrder>>,
    /// The names that some Certificate lists.
    pub certified: OnceLock<HashSet<Hostname>>,
    pub users: OnceLock<Users>,
}

/// A Certificate that cert-manager's gateway-shim makes.
pub struct ShimOrder {
    pub parent: Place,
    pub names: Vec<Hostname>,
    pub common_name: Option<Located>,
    pub issuer: Arc<IssuerRef>,
    /// Another parent that wants this Certificate, for other names. Only one of the two gets it.
    pub rival: Option<Place>,
}

/// Which hostnames depend on each Secret and on each route.
#[derive(Default)]
pub struct Users {
    pub hostnames_of_secrets: HashMap<SecretId, BTreeSet<Str>>,
    /// The classes of the Gateways that use each Secret. An unknown class is an empty text.
    pub classes_of_secrets: HashMap<SecretId, BTreeSet<Str>>,
    pub hostnames_of_routes: HashMap<(Kind, Str, Str), Vec<Str>>,
    /// The names that a route for ACME challenges gets requests for. None stands for every name.
    pub challenged: HashSet<Option<Hostname>>,
}

impl<'a> Serving<'a> {
    /// `parents` are the Gateways and ListenerSets of that world, in any order.
    pub fn new(world: World<'a>, parents: Vec<Parent<'a>>) -> Self {
        let cluster = world.cx.cluster;
        let live_routes = (world.is_now() && !parents.is_empty()).then(|| {
            routes_by_parent(ROUTE_KINDS.iter().flat_map(|route| cluster.inventory.all_live(route.kind)))
        });
        let routes_of = |id| match &live_routes {
            Some(live) => live.get(&id).map_or(&[][..], Vec::as_slice),
            None => cluster.routes_of(id),
        };
        let mut by_gateway: BTreeMap<ParentId, Vec<Parent>> = BTreeMap::new();
        for parent in parents {
            by_gateway.entry(parent.gateway).or_insert_with(|| Vec::with_capacity(1)).push(parent);
        }
        let mut entry_points =
            Vec::from_iter(by_gateway.into_iter().map(|(id, parents)| EntryPoint::new(&world, id, parents)));
        settle_merged_gateways(&world, &mut entry_points);
        let mut parents = Vec::from_iter(entry_points.iter_mut().flat_map(|entry| &mut entry.parents));
        let attached = world.cx.threads.map(&parents, |parent| {
            let routes = routes_of(parent.id).iter().filter(|route| !parent.is_its_redirect(world.cx, route));
            routes.map(|route| world.attach(route, parent, parent.listeners())).collect()
        });
        parents.iter_mut().zip(attached).for_each(|(parent, routes)| parent.routes = routes);
        let (sets, refused, indexes) = Default::default();
        let mut serving = Self { world, entry_points, sets, refused, indexes };
        let sets = serving.placed_parents().filter(|(_, parent)| parent.id.kind == ParentKind::ListenerSet);
        serving.sets = sets.map(|(place, set)| (set.id, place)).collect();
        serving
    }

    pub fn cx(&self) -> Context<'a> {
        self.world.cx
    }

    /// A refused Gateway stays as it is in the cluster, so what was worked out for it no longer holds.
    pub fn refuse(&mut self, gateway: ParentId<'a>) {
        self.refused.insert(gateway);
    }

    pub fn entry_points(&self) -> impl Iterator<Item = &EntryPoint<'a>> {
        let exists = |entry: &&EntryPoint| !entry.parents.iter().all(Parent::is_missing);
        self.entry_points.iter().filter(|entry| !self.refused.contains(&entry.id)).filter(exists)
    }

    pub fn entry_point(&self, gateway: ParentId) -> Option<&EntryPoint<'a>> {
        let index = self.entry_points.binary_search_by(|entry| entry.id.cmp(&gateway)).ok()?;
        self.entry_points.get(index).filter(|entry| !self.refused.contains(&entry.id))
    }

    /// Every Gateway and ListenerSet, and those that routes name in vain.
    pub fn parents(&self) -> impl Iterator<Item = &Parent<'a>> {
        self.placed_parents().map(|(_, parent)| parent)
    }

    pub(super) fn placed_parents(&self) -> impl Iterator<Item = (Place, &Parent<'a>)> {
        let entry_points =
            self.entry_points.iter().enumerate().filter(|(_, entry)| !self.refused.contains(&entry.id));
        entry_points.flat_map(|(index, entry)| {
            entry.parents.iter().enumerate().map(move |(inner, parent)| ((index, inner), parent))
        })
    }

    pub(super) fn at(&self, (entry_point, parent): Place) -> &Parent<'a> {
        &self.entry_points[entry_point].parents[parent]
    }

    pub fn is_edge(&self, gateway: ParentId) -> bool {
        self.entry_point(gateway).is_some_and(|entry| entry.is_edge)
    }

    /// Whether the Gateway has another class at the later moment.
    pub fn changes_class(&self, later: &Serving, gateway: ParentId) -> bool {
        self.entry_point(gateway)
            .zip(later.entry_point(gateway))
            .is_some_and(|(own, next)| own.class() != next.class())
    }

    pub fn has(&self, id: ParentId) -> bool {
        self.parent(id).is_some()
    }

    /// None unless this Gateway exists, or this ListenerSet exists and is admitted.
    pub fn parent(&self, id: ParentId) -> Option<&Parent<'a>> {
        let sets: &HashMap<ParentId, Place> = &self.sets;
        let parent = match id.kind {
            ParentKind::Gateway => self.entry_point(id)?.gateway()?,
            ParentKind::ListenerSet => self.at(*sets.get(&id)?),
        };
        (parent.is_admitted && !parent.is_missing() && !self.refused.contains(&parent.gateway))
            .then_some(parent)
    }
}

/// Where one proxy serves all Gateways of a class, their listeners can conflict with each other's.
fn settle_merged_gateways<'a>(world: &World<'a>, entry_points: &mut [EntryPoint<'a>]) {
    let mut by_class: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (index, entry) in entry_points.iter().enumerate() {
        entry.class().into_iter().for_each(|class| by_class.entry(class).or_default().push(index));
    }
    let mut lost: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (_, mut merged) in
        by_class.into_iter().filter(|(class, all)| all.len() > 1 && world.cx.merges_gateways(class))
    {
        merged.sort_by_cached_key(|&index| precedence(world, entry_points[index].id));
        let listeners =
            merged.iter().flat_map(|&index| entry_points[index].listeners().map(move |held| (index, held)));
        for (index, slot, conflict) in conflicts::between_gateways(listeners.collect()) {
            lost.entry(index).or_default().push((slot, conflict));
        }
    }
    lost.into_iter().for_each(|(index, conflicts)| entry_points[index].lose(conflicts));
}
