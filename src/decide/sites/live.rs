//! The sites that are served now, and that a render must not take down.

use std::collections::BTreeMap;

use super::own_names::is_its_own;
use super::parents::{ServingGateway, ServingSet};
use super::served::{Moment, Served, Site};
use crate::cluster::{Object, Readiness, Role};
use crate::decide::context::Context;
use crate::decide::ownership::is_owned;
use crate::kubernetes::{Kind, ParentId, ROUTE_KINDS};

pub struct LiveSites<'a> {
    pub served: Served<'a>,
    by_gateway: BTreeMap<ParentId<'a>, Vec<Site<'a>>>,
}

impl<'a> LiveSites<'a> {
    /// Empty unless the state holds Gateways.
    pub fn new(cx: Context<'a>) -> Self {
        let inventory = &cx.cluster.inventory;
        let gateways: Vec<_> =
            inventory.all_live(Kind::Gateway).map(|one| ServingGateway::of(cx, one)).collect();
        if gateways.is_empty() {
            return Self {
                served: Served::new(cx, Moment::Now, gateways, Vec::new()),
                by_gateway: BTreeMap::new(),
            };
        }
        let sets = inventory.all_live(Kind::ListenerSet).filter_map(ServingSet::of).collect();
        let served = Served::new(cx, Moment::Now, gateways, sets);

        let routes = ROUTE_KINDS.iter().flat_map(|route| inventory.all_live(route.kind));
        let mut routes: Vec<&Object> = routes.filter(|route| is_protected(cx, route)).collect();
        routes.sort_by_key(|route| (route.kind, &route.namespace, &route.name));
        let sites = cx.threads.map(&routes, |route| {
            let mut sites = served.sites(route);
            sites.retain(|site| {
                has_valid_certificate(cx, site)
                    && !is_still_awaited(cx, site)
                    && is_its_own(cx, &served, site)
            });
            sites
        });
        let mut by_gateway: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for site in sites.into_iter().flatten() {
            by_gateway.entry(site.gateway).or_default().push(site);
        }
        Self { served, by_gateway }
    }

    /// Sorted by Gateway, and then by route.
    pub fn all(&self) -> impl Iterator<Item = &Site<'a>> {
        self.by_gateway.values().flatten()
    }

    /// Those on the Gateway's own listeners, and those on its sets.
    pub fn on(&self, gateway: ParentId<'a>) -> &[Site<'a>] {
        self.by_gateway.get(&gateway).map_or(&[], Vec::as_slice)
    }
}

impl<'a> Site<'a> {
    /// The site's route as it is after the render. None if the render removes it.
    pub fn route_after_render(&self, cx: Context<'a>) -> Option<&'a Object> {
        let (inventory, live) = (&cx.cluster.inventory, self.route);
        inventory
            .get(live.kind, &live.namespace, &live.name)
            .filter(|route| !inventory.is_of_this_release(route))
    }

    /// Whether this live site has a certificate to lose.
    pub fn has_issued_certificate(&self, cx: Context) -> bool {
        let Some((namespace, secret)) = self.secret() else { return false };
        let inventory = &cx.cluster.inventory;
        let mut writers = cx.cluster.live_writers_of(namespace, secret).peekable();
        if writers.peek().is_none() {
            return !inventory.lacks(Kind::Secret, namespace, secret);
        }
        writers.any(|writer| match writer.readiness() {
            Readiness::Issued | Readiness::BeingReissued => true,
            Readiness::NeverIssued => false,
            Readiness::Unknown => inventory.live(Kind::Secret, namespace, secret).is_some(),
        })
    }
}

/// A challenge comes and goes with its order, and our own redirects are written afresh.
fn is_protected(cx: Context, route: &Object) -> bool {
    route.route.role != Role::Challenge && !is_owned(cx, route)
}

/// The operator's wildcard Secret is taken to hold the names of our listeners and no deeper ones.
/// Of a Secret on a hand-written or a stated listener nothing is known, so it may hold any name.
fn has_valid_certificate(cx: Context, site: &Site) -> bool {
    let parent = cx.cluster.inventory.live(site.parent.kind.kind(), site.parent.namespace, site.parent.name);
    let is_derived_by =
        |parent: &Object| parent.has_derived_listeners() && !parent.has_stated_listener(&site.listener.name);
    site.is_surely_covered || !parent.is_some_and(is_derived_by)
}

/// Whether the listener is one that a waiting move has added, and has no certificate yet. It serves nothing,
/// and must not stop the operator from going back to the old values.
fn is_still_awaited(cx: Context, site: &Site) -> bool {
    let inventory = &cx.cluster.inventory;
    let gateway = inventory.live(Kind::Gateway, site.gateway.namespace, site.gateway.name);
    let listed = gateway.and_then(|gateway| gateway.annotations().waiting_for.text());
    let (Some(listed), Some((namespace, secret))) = (listed, site.secret()) else { return false };
    if cx.cluster.live_writers_of(namespace, secret).next().is_some() {
        return !site.has_issued_certificate(cx);
    }
    let is_listed = listed.split(',').any(|awaited| awaited.rsplit('/').next() == Some(secret));
    is_listed && inventory.live(Kind::Secret, namespace, secret).is_none()
}
