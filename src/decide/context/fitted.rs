//! The result of fitting: the input's routes with their new parents, and the ListenerSets that they bring.

use std::collections::HashMap;
use std::sync::Arc;

use crate::cluster::{Object, ParentRef, equal_range};
use crate::findings::Draft;
use crate::kubernetes::{Certificate, Hostname, Listener, ParentId};
use crate::text::Str;
use crate::yaml::{Loc, Place};

#[derive(Default)]
pub struct Fits {
    /// By the [position](Object::position) of the route.
    pub routes: HashMap<(Place, usize), Fit>,
    /// Sorted by namespace and name.
    pub sets: Vec<BroughtSet>,
    /// The indexes of the sets, sorted by Gateway, namespace and name.
    sets_by_gateway: Vec<usize>,
    pub drafts: Vec<Draft>,
}

pub struct Fit {
    /// The route with its new parents.
    pub route: Object,
    /// The positions of its Gateways among the requests.
    pub gateways: Vec<usize>,
    /// The indexes of the written parentRefs that go.
    pub replaced: Vec<usize>,
    /// The parentRefs that take their place. Empty if one of the route's Gateways is refused.
    pub references: Vec<ParentRef>,
}

/// The ListenerSet that a release brings for one hostname, with its Certificate and its redirect.
pub struct BroughtSet {
    pub namespace: Str,
    pub name: Str,
    /// The position of its Gateway among the requests.
    pub gateway: usize,
    pub hostname: Hostname,
    pub listeners: [Listener; 2],
    /// The Certificate that is ordered while the set still serves with an Ingress's Secret.
    pub awaited: Option<Arc<Certificate>>,
    pub has_redirect: bool,
    /// Whether external-dns must not publish its hostname yet.
    pub is_hidden_from_dns: bool,
    /// The position of the first route that needs this set. The set follows that route in the output.
    pub route: (Place, usize),
    /// Where that route lists the hostname.
    pub at: Loc,
}

impl BroughtSet {
    /// None if the route brings its own Secret, and while the Gateway's release still holds the Certificate of that name.
    pub fn certificate(&self) -> Option<&Certificate> {
        self.listeners
            .iter()
            .find_map(|listener| listener.certificate.as_ref()?.ordered())
            .or(self.awaited.as_deref())
    }

    pub fn id(&self) -> ParentId<'_> {
        ParentId::set(&self.namespace, &self.name)
    }
}

impl Fits {
    pub fn of(&self, route: &Object) -> Option<&Fit> {
        self.routes.get(&route.position()).filter(|_| route.is_input())
    }

    /// `sets` are sorted by namespace and name.
    pub fn bring(&mut self, sets: Vec<BroughtSet>) {
        self.sets_by_gateway = Vec::from_iter(0..sets.len());
        self.sets_by_gateway.sort_by_key(|&index| sets[index].gateway);
        self.sets = sets;
    }

    /// The sets of `namespace` for the Gateway at this position among the requests.
    pub fn sets_of(&self, gateway: usize, namespace: &str) -> impl Iterator<Item = &BroughtSet> {
        let order = |&index: &usize| {
            let set = &self.sets[index];
            (set.gateway, set.namespace.as_str()).cmp(&(gateway, namespace))
        };
        equal_range(&self.sets_by_gateway, order).iter().map(|&index| &self.sets[index])
    }

    pub fn set(&self, id: ParentId) -> Option<&BroughtSet> {
        self.sets.get(self.sets.binary_search_by(|set| set.id().cmp(&id)).ok()?)
    }
}
