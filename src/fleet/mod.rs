//! What the input says: its objects, the requests among them, and the tenant tree.

mod inventory;
mod kind;
mod object;
mod request;
mod route;
mod shape;
mod tree;

use std::collections::HashMap;

pub use inventory::Inventory;
pub use kind::Kind;
pub use object::{Object, Origin};
pub use request::{AttachBy, Class, Request, Withdrawal};
pub use route::{ParentRef, Route};
pub use tree::{Tenant, Tree, namespace_of};

use crate::findings::Draft;
use crate::values::Values;

/// The facts, before any decision.
pub struct Fleet<'o> {
    pub inventory: Inventory<'o>,
    pub tree: Tree<'o>,
    /// Sorted by namespace and name.
    pub requests: Vec<Request<'o>>,
    pub withdrawals: Vec<Withdrawal<'o>>,
    /// The routes that name each Gateway, by its namespace and name.
    routes: HashMap<(&'o str, &'o str), Vec<&'o Object>>,
}

impl<'o> Fleet<'o> {
    pub fn new(
        inventory: Inventory<'o>,
        values: &Values,
        release: Option<&str>,
        drafts: &mut Vec<Draft>,
    ) -> Self {
        let (mut requests, withdrawals) = request::gather(&inventory, drafts);
        let tree = Tree::grow(&inventory, &mut requests, values, release, drafts);
        let mut routes: HashMap<_, Vec<&Object>> = HashMap::new();
        for &object in inventory.of_kind(Kind::HttpRoute).iter().chain(inventory.of_kind(Kind::TlsRoute)) {
            for parent in &object.route.parents {
                let of_gateway = routes.entry(parent.gateway(object)).or_default();
                if !of_gateway.last().is_some_and(|last| std::ptr::eq(*last, object)) {
                    of_gateway.push(object);
                }
            }
        }
        Self { inventory, tree, requests, withdrawals, routes }
    }

    /// HTTPRoutes, then TLSRoutes, each sorted by namespace and name.
    pub fn routes_of<'a>(&'a self, namespace: &'a str, gateway: &'a str) -> &'a [&'o Object] {
        let routes: &HashMap<(&'a str, &'a str), _> = &self.routes;
        routes.get(&(namespace, gateway)).map_or(&[], Vec::as_slice)
    }

    pub fn requests_in(&self, namespace: &str) -> &[Request<'o>] {
        run_of(&self.requests, |request| request.namespace.as_str().cmp(namespace))
    }

    pub fn withdrawal(&self, namespace: &str) -> Option<&Withdrawal<'o>> {
        run_of(&self.withdrawals, |withdrawal| withdrawal.namespace.as_str().cmp(namespace)).first()
    }

    /// Whether the input speaks for any tenant, if only to say that it has no Gateway.
    pub fn has_tenant_in_input(&self) -> bool {
        self.renders_anything() || self.withdrawals.iter().any(|withdrawal| withdrawal.tenant.is_input())
    }

    /// Whether the input itself asks for a Gateway.
    pub fn renders_anything(&self) -> bool {
        self.requests.iter().any(|request| request.is_rendered)
    }
}

/// The items of a sorted slice for which `order` says equal.
pub fn run_of<T>(sorted: &[T], order: impl Fn(&T) -> std::cmp::Ordering) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| order(item).is_lt())..];
    &rest[..rest.partition_point(|item| order(item).is_eq())]
}
