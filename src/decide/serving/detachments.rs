//! The policies that apply to a site at one moment, and no longer do at a later one.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::model::Serving;
use super::presence::Presence;
use super::served_names::ServedName;
use crate::cluster::references::{Id, Need};
use crate::cluster::{Aim, Choice, Object};
use crate::kubernetes::{Hostname, Kind};

/// A name that goes on being served, without a policy that it had.
pub struct Detachment<'a> {
    pub aim: Aim<'a>,
    pub before: ServedName<'a>,
    pub after: ServedName<'a>,
}

impl<'a> Serving<'a> {
    /// `sites` are some of this moment's, and `later` is the later moment.
    pub fn detachments<'s>(
        &self,
        sites: impl Iterator<Item = &'s ServedName<'a>>,
        later: &Serving<'a>,
    ) -> Vec<Detachment<'a>>
    where
        'a: 's,
    {
        let mut found = Vec::new();
        if self.cx().other_kinds.policies().all.is_empty() {
            return found;
        }
        let newcomers = LazyCell::new(|| self.newcomers(later));
        for site in sites {
            let had = self.policies_for(site);
            if had.is_empty() {
                continue;
            }
            let mut heirs = self.same_route_later(site, later);
            if heirs.is_empty() {
                heirs = newcomers.get(&site.name).cloned().unwrap_or_default();
                heirs.retain(|heir| !site.is_a_port() || heir.has_address_of(site));
            }
            for heir in heirs {
                let has = later.policies_for(&heir);
                let lost = had.iter().filter(|aim| {
                    !is_still_there(aim, &had, &has) && !is_for_a_service_left_behind(aim, &heir, later)
                });
                found.extend(lost.map(|&aim| Detachment { aim, before: site.clone(), after: heir.clone() }));
            }
        }
        found
    }

    /// Where the site's own route serves the name later: at the same address, or else at any new one.
    fn same_route_later(&self, site: &ServedName<'a>, later: &Serving<'a>) -> Vec<ServedName<'a>> {
        let Some(route) = later.route_like(site.route) else { return Vec::new() };
        let mut next = later.where_served(route, site.name.as_ref());
        if next.iter().any(|one| one.has_address_of(site)) {
            next.retain(|one| one.has_address_of(site));
        } else {
            let earlier = self.where_served(site.route, site.name.as_ref());
            next.retain(|one| !earlier.iter().any(|old| old.has_address_of(one)));
        }
        next
    }

    /// For each name, the routes that serve it later and do not at this moment. A renamed route is one of them.
    fn newcomers(&self, later: &Serving<'a>) -> HashMap<Option<Hostname>, Vec<ServedName<'a>>> {
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        for next in
            later.entry_points().flat_map(|entry| later.served_names(entry)).filter(ServedName::is_for_a_site)
        {
            let earlier = self.route_like(next.route);
            if earlier.is_none_or(|route| self.where_served(route, next.name.as_ref()).is_empty()) {
                by_name.entry(next.name.clone()).or_default().push(next);
            }
        }
        by_name
    }

    /// This moment's form of the route. None if it does not exist now, or if Helm prunes it.
    pub fn route_like(&self, route: &Object) -> Option<&'a Object> {
        let own = self.world.get(route.kind, &route.namespace, &route.name)?;
        (self.world.is_now() || !self.cx().cluster.inventory.is_of_this_release(own)).then_some(own)
    }
}

/// A new policy of the same kind counts as the old one under another name.
fn is_still_there(aim: &Aim, had: &[Aim], has: &[Aim]) -> bool {
    let id = &aim.policy.id;
    let is_new = |other: &Aim| had.iter().all(|old| old.policy.id != other.policy.id);
    has.iter().any(|other| other.policy.id == *id || other.policy.id.kind == id.kind && is_new(other))
}

/// Whether the policy belongs to a Service that stays, and to which the route no longer sends.
fn is_for_a_service_left_behind(aim: &Aim, heir: &ServedName, later: &Serving) -> bool {
    let (Kind::Service, Choice::Named(service)) = (aim.target.kind, &aim.target.chosen) else { return false };
    let presence = later.world.find(
        aim.policy.into(),
        Need::PolicyTarget,
        Id::new(Kind::Service, &aim.policy.id.namespace, service),
    );
    !matches!(presence, Presence::Absent(_))
        && heir.route.route.backends().all(|backend| backend.name != *service)
}
