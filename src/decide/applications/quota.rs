//! Which hostnames get a ListenerSet when a tenant has a `maxHostnames`.
//!
//! The limit counts a tenant's hostnames on sets and on the Gateway together. The names that are published
//! already keep their place. New names take what is left in alphabetical order, whatever the input's order.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::may_be_fitted::{is_served_by_set, is_to_be_fitted};
use crate::cluster::{Object, Role};
use crate::decide::gateway::hostnames_of_sets;
use crate::decide::{Context, Design};
use crate::kubernetes::{Hostname, Kind, Protocol, ROUTE_KINDS};
use crate::text::Str;

pub struct Quotas<'a> {
    cx: Context<'a>,
    /// For each namespace with a limit, the names within it.
    within: HashMap<Str, HashSet<Hostname>>,
}

impl<'a> Quotas<'a> {
    pub fn new(cx: Context<'a>) -> Self {
        Self { cx, within: HashMap::new() }
    }

    pub fn allows(&mut self, design: &Design, namespace: &Str, name: &Hostname) -> bool {
        let cx = self.cx;
        let Some(quota) = cx.platform.registry.get(namespace).and_then(|entry| entry.most_hostnames) else {
            return true;
        };
        self.within
            .entry(namespace.clone())
            .or_insert_with(|| names_within(cx, design, namespace, quota))
            .contains(name)
    }
}

fn names_within(cx: Context, design: &Design, namespace: &str, quota: usize) -> HashSet<Hostname> {
    let inventory = &cx.cluster.inventory;
    let routes = ROUTE_KINDS
        .iter()
        .filter(|route| Protocol::Https.carries(route.kind))
        .flat_map(|route| inventory.in_namespace(route.kind, namespace));
    let asks = |route: &Object| {
        !route.is_managed() && !matches!(route.route.role, Role::Challenge | Role::RedirectsToHttps)
    };
    let (mut asked_by_any, mut asked_by_input) = (BTreeSet::new(), BTreeSet::new());
    for route in routes.filter(|route| asks(route)) {
        for name in route.route.hostnames.iter().map(|name| &name.value) {
            if is_served_by_set(design, route, name) {
                asked_by_any.insert(name);
                asked_by_input
                    .extend((route.is_input() && is_to_be_fitted(cx.platform, route)).then_some(name));
            }
        }
    }

    // Other releases' sets stay whatever this render does.
    let mut within = hostnames_of_sets(cx, design, namespace);
    let sets = inventory.in_namespace(Kind::ListenerSet, namespace).iter().copied();
    let listeners =
        cx.cluster.earlier_gateways(design.request).chain(sets).flat_map(|parent| parent.body.listeners());
    let published: HashSet<&str> = listeners.filter_map(|listener| listener.hostname.text()).collect();
    let already = asked_by_any.into_iter().filter(|name| published.contains(name.as_str()));
    for name in already.chain(asked_by_input) {
        if within.len() < quota {
            within.insert(name.clone());
        }
    }
    within
}
