//! Where clients connect: a Gateway together with its ListenerSets, and which listener takes each request.

use super::conflicts;
use super::parent::{Conflict, HeldListener, Parent, Slot};
use super::verdict::RouteOnParent;
use super::world::World;
use crate::cluster::{Object, equal_range};
use crate::kubernetes::{Hostname, Listener, ParentId, Socket};

pub struct EntryPoint<'a> {
    pub id: ParentId<'a>,
    /// The Gateway, unless only its ListenerSets were seen, and then those sets from the oldest on.
    pub parents: Vec<Parent<'a>>,
    /// Whether TLS ends in front of it, so that its plain listeners serve HTTPS to the world.
    pub is_edge: bool,
    /// The listeners of every known protocol, sorted by [`order`].
    slots: Box<[Slot]>,
}

/// A hostname as the lists are sorted by it: `a.example.org`, `.example.org` for a wildcard, or empty for any.
pub fn key(name: Option<&Hostname>) -> &str {
    name.map_or("*", Hostname::as_str).trim_start_matches('*')
}

/// The keys of the hostnames that match every request for `name`, the most specific first.
pub fn matching_keys(name: Option<&Hostname>) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(key(name)), |key| Some(key.get(1..)?.trim_start_matches(|c| c != '.')))
}

/// The listeners that can serve come first. No two of those have the same hostname and port.
fn order(held: HeldListener<'_>) -> (bool, &str, Socket) {
    (held.has_lost_a_conflict(), key(held.listener.hostname.as_ref()), held.listener.socket())
}

impl<'a> EntryPoint<'a> {
    /// `parents` all belong to the Gateway `id`. They have no routes yet.
    pub fn new(world: &World<'a>, id: ParentId<'a>, mut parents: Vec<Parent<'a>>) -> Self {
        let cx = world.cx;
        parents.sort_by_cached_key(|parent| precedence(world, parent.id));
        // If nothing is known of the Gateway, it is taken to admit its sets.
        if let [gateway, sets @ ..] = &mut parents[..]
            && gateway.id == id
            && !sets.is_empty()
        {
            let selector = gateway.set_namespaces(cx);
            for set in sets {
                set.is_admitted =
                    selector.as_ref().is_some_and(|one| world.selects(one, id, set.id.namespace));
            }
        }
        let mut entry = Self { id, parents, is_edge: false, slots: Box::default() };
        entry.lose(conflicts::among(entry.all_listeners()));
        let speaks_tls = entry.all_listeners().iter().any(|held| held.listener.speaks_tls());
        entry.is_edge = !speaks_tls && entry.gateway().is_some_and(|gateway| gateway.is_behind_an_edge(cx));
        entry
    }

    /// Takes these listeners out of those that can serve.
    pub(super) fn lose(&mut self, conflicts: impl IntoIterator<Item = (Slot, Conflict)>) {
        for (Slot(parent, _), conflict) in conflicts {
            self.parents[parent].conflicts.push(conflict);
        }
        self.parents.iter_mut().for_each(|parent| parent.conflicts.sort_by_key(|conflict| conflict.listener));
        let mut listeners = self.all_listeners();
        listeners.sort_by_key(|&held| order(held));
        self.slots = listeners.iter().map(|held| held.slot).collect();
    }

    /// Those of a protocol that we know, in the order of the parents.
    fn all_listeners(&self) -> Vec<HeldListener<'_>> {
        self.every_listener().filter(|held| held.listener.protocol.transport().is_some()).collect()
    }

    /// Whatever its protocol, and whether or not it can serve.
    pub fn every_listener(&self) -> impl Iterator<Item = HeldListener<'_>> {
        let of_parent = |(index, parent): (usize, &Parent)| {
            (0..parent.listeners().len()).map(move |one| Slot(index, one))
        };
        self.parents.iter().enumerate().flat_map(of_parent).map(|slot| self.held(slot))
    }

    pub(super) fn held(&self, slot: Slot) -> HeldListener<'_> {
        let parent = &self.parents[slot.0];
        HeldListener { parent, listener: &parent.listeners()[slot.1], slot }
    }

    /// None if only its ListenerSets were seen.
    pub fn gateway(&self) -> Option<&Parent<'a>> {
        self.parents.first().filter(|first| first.id == self.id)
    }

    pub fn class(&self) -> Option<&str> {
        self.gateway()?.class()
    }

    /// Those that can serve, sorted by hostname and port.
    pub fn listeners(&self) -> impl Iterator<Item = HeldListener<'_>> {
        self.slots.iter().map(|&slot| self.held(slot)).take_while(|held| !held.has_lost_a_conflict())
    }

    /// The listeners that serve nothing, each with why.
    pub fn conflicts(&self) -> impl Iterator<Item = (HeldListener<'_>, &Conflict)> {
        self.parents.iter().enumerate().flat_map(move |(index, parent)| {
            parent.conflicts.iter().map(move |conflict| (self.held(Slot(index, conflict.listener)), conflict))
        })
    }

    /// The listener that takes the requests for `name` on a port: the one that matches it most closely.
    pub fn listener_for(&self, socket: Socket, name: Option<&Hostname>) -> Option<HeldListener<'_>> {
        let find =
            |key| equal_range(&self.slots, |&slot| order(self.held(slot)).cmp(&(false, key, socket))).first();
        matching_keys(name).find_map(find).map(|&slot| self.held(slot))
    }

    /// The same for every port, in their order. On a port where no listener can serve the name, it is one
    /// that would if it had not lost a conflict.
    pub fn listeners_for(&self, name: Option<&Hostname>) -> Vec<HeldListener<'_>> {
        let mut found = Vec::new();
        let has_conflicts = self.slots.last().is_some_and(|&slot| self.held(slot).has_lost_a_conflict());
        for has_lost in std::iter::once(false).chain(has_conflicts.then_some(true)) {
            for key in matching_keys(name) {
                let with_key = equal_range(&self.slots, |&slot| {
                    let (own_has_lost, own_key, _) = order(self.held(slot));
                    (own_has_lost, own_key).cmp(&(has_lost, key))
                });
                found.extend(with_key.iter().map(|&slot| self.held(slot)));
            }
        }
        found.sort_by_key(|held| held.listener.socket());
        found.dedup_by_key(|held| held.listener.socket());
        found
    }

    /// Whether clients reach this listener over TLS, be that ended here or at an edge.
    pub fn is_secure(&self, listener: &Listener) -> bool {
        listener.speaks_tls() || self.is_edge && listener.protocol.has_hostnames()
    }
}

/// The Gateway comes first, then its sets from the oldest on. A set that does not exist yet is the youngest.
pub(super) fn precedence<'a>(world: &World<'a>, id: ParentId<'a>) -> impl Ord + use<'a> {
    let live = world.cx.cluster.inventory.live(id.kind.kind(), id.namespace, id.name);
    let created = live.and_then(Object::created);
    (id.kind, created.is_none(), created, id)
}

impl World<'_> {
    /// What becomes of `route` on `parent` with these listeners, whether or not it is one of this moment's routes.
    pub fn attach<'r>(
        &self,
        route: &'r Object,
        parent: &Parent,
        listeners: &[Listener],
    ) -> RouteOnParent<'r> {
        let admits = |one: &Listener| self.selects(&one.namespaces, parent.gateway, &route.namespace);
        RouteOnParent::new(route, parent.id, listeners, admits)
    }

    /// Whether `route` would attach to this listener, if `parent` had it.
    pub fn attaches(&self, route: &Object, parent: &Parent, listener: &Listener) -> bool {
        self.attach(route, parent, std::slice::from_ref(listener)).is_accepted()
    }
}
