//! The sites that are served now, and that a render must not take down.

mod own_names;

use std::collections::BTreeMap;

use self::own_names::is_its_own;
use super::context::Context;
use super::names;
use super::ownership::is_owned;
use super::serving::{Parent, ServedName, Serving, World, is_granted_now};
use crate::cluster::{Object, Readiness, Role};
use crate::kubernetes::{Kind, ParentId};

pub struct LiveSites<'a> {
    pub now: Serving<'a>,
    by_gateway: BTreeMap<ParentId<'a>, Vec<ServedName<'a>>>,
}

impl<'a> LiveSites<'a> {
    /// Empty unless the state holds Gateways.
    pub fn new(cx: Context<'a>) -> Self {
        let inventory = &cx.cluster.inventory;
        let is_live =
            |id: ParentId| inventory.live(Kind::Gateway, id.namespace, id.name).is_some_and(Object::is_live);
        let parents = inventory.all_live(Kind::Gateway).chain(inventory.all_live(Kind::ListenerSet));
        let parents = parents.filter_map(Parent::written).filter(|parent| is_live(parent.gateway));
        let now = Serving::new(World::now(cx), parents.collect());
        let by_gateway = cx.threads.map(&Vec::from_iter(now.entry_points()), |entry| {
            let mut sites = now.served_names(entry);
            sites.retain(|site| is_protected(cx, &now, site));
            (entry.id, sites)
        });
        Self { by_gateway: by_gateway.into_iter().collect(), now }
    }

    /// Sorted by Gateway, and then by route.
    pub fn all(&self) -> impl Iterator<Item = &ServedName<'a>> {
        self.by_gateway.values().flatten()
    }

    /// Those on the Gateway's own listeners, and those on its sets.
    pub fn on(&self, gateway: ParentId<'a>) -> &[ServedName<'a>] {
        self.by_gateway.get(&gateway).map_or(&[], Vec::as_slice)
    }
}

impl<'a> ServedName<'a> {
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
        let is_grant_missing = inventory.is_complete(Kind::ReferenceGrant)
            || inventory.lacks(Kind::ReferenceGrant, namespace, &names::grant(self.gateway));
        if is_grant_missing && !is_granted_now(cx.cluster, self.parent, namespace, secret) {
            return false;
        }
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

fn is_protected(cx: Context, now: &Serving, site: &ServedName) -> bool {
    // A challenge comes and goes with its order, and our own redirects are written afresh.
    let is_passing = site.route.route.role == Role::Challenge || is_owned(cx, site.route);
    !is_passing && !site.is_taken_as_uncovered && !is_still_awaited(cx, site) && is_its_own(cx, now, site)
}

/// Whether the listener is one that a waiting move has added, and has no certificate yet. It serves nothing,
/// and must not stop the operator from going back to the old values.
fn is_still_awaited(cx: Context, site: &ServedName) -> bool {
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
