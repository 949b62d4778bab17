//! What becomes of each live site.

use super::breakage::broken;
use super::issuance::awaited;
use crate::cluster::{Object, ParentRef};
use crate::decide::Context;
use crate::decide::decision::{Cause, Decision, Loss, Outages, Unissued};
use crate::decide::protected::LiveSites;
use crate::decide::serving::{ServedName, Serving};

pub fn outages<'a>(
    cx: Context<'a>,
    decision: &Decision<'a>,
    live: &LiveSites<'a>,
    after: &Serving<'a>,
) -> Outages<'a> {
    let comparison = Comparison { cx, decision, now: &live.now, after };
    let (mut outages, mut kept) = (Outages::default(), Vec::new());
    for site in live.all() {
        // A route that is removed, or that no longer asks for the name, is meant to lose it.
        let Some(route) =
            site.route_after_render(cx).filter(|route| route.route.asks_for_all_of(site.name.as_ref()))
        else {
            continue;
        };
        if let Some(next) = comparison.successor(site, route) {
            if (next.parent, &next.listener.name) != (site.parent, &site.listener.name) {
                outages.renamed.push(site.clone());
            }
            if next.secret() != site.secret()
                && (site.has_issued_certificate(cx) || live.now.is_edge(site.gateway))
                && let Some(awaited) = awaited(cx, decision, &next)
            {
                outages.unissued.push(Unissued { now: site.clone(), next, awaited });
            } else {
                kept.push((site, next));
            }
        } else if !comparison.only_needs_fitting(site, route) {
            outages.lost.push(Loss { site: site.clone(), cause: comparison.cause(site, route) });
        } else if comparison.is_served_in_plain_text(site, route) {
            outages.left_in_plain_text.push(ServedName { route, ..site.clone() });
        }
    }
    outages.broken = broken(cx, &live.now, after, kept);
    outages.detached = live.now.detachments(live.all(), after);
    outages
}

struct Comparison<'c, 'a> {
    cx: Context<'a>,
    decision: &'c Decision<'a>,
    now: &'c Serving<'a>,
    after: &'c Serving<'a>,
}

impl<'a> Comparison<'_, 'a> {
    /// Where `route` serves the site's name after the render.
    fn successor(&self, site: &ServedName<'a>, route: &'a Object) -> Option<ServedName<'a>> {
        let mut candidates = self.after.where_served(route, site.name.as_ref());
        if let Some(same) = candidates.iter().find(|next| next.has_address_of(site) && is_as_good(next, site))
        {
            return Some(same.clone());
        }
        // Another Gateway or port counts only if the route is moving there. A route that stays on both a
        // public and an internal Gateway needs both.
        let leads_there =
            |(id, _)| self.after.parent(id).is_some_and(|parent| parent.gateway == site.gateway);
        let is_pointed_elsewhere = self.would_stay_as_it_is_live(site);
        let has_left = is_pointed_elsewhere || !route.parents().any(leads_there);
        let already = self.now.where_served(site.route, site.name.as_ref());
        let is_new =
            |next: &ServedName| !already.iter().any(|one| one.has_address_of(next) && is_as_good(one, site));
        // A TCP or UDP route that is pointed at another port is like a route that lists another hostname.
        let gives_up_its_port = site.is_a_port() && is_pointed_elsewhere;
        candidates.retain(|next| is_pointed_elsewhere || !self.only_changes_its_port(next, site));
        candidates.retain(|next| gives_up_its_port || is_as_good(next, site) && (has_left || is_new(next)));
        candidates.into_iter().max_by_key(|next| next.gateway == site.gateway)
    }

    /// Each class has ports of its own, so a Gateway that changes its class is meant to change them.
    fn only_changes_its_port(&self, next: &ServedName, site: &ServedName) -> bool {
        next.gateway == site.gateway
            && next.is_secure == site.is_secure
            && !self.now.changes_class(self.after, site.gateway)
    }

    /// Whether the site would still be served if the input did not change its route.
    fn would_stay_as_it_is_live(&self, site: &ServedName<'a>) -> bool {
        let sites = self.after.where_served(site.route, site.name.as_ref());
        sites.iter().any(|next| next.has_address_of(site) && is_as_good(next, site))
    }

    fn is_served_in_plain_text(&self, site: &ServedName, route: &'a Object) -> bool {
        let sites = self.after.where_served(route, site.name.as_ref());
        sites.iter().any(|next| next.gateway == site.gateway && !next.is_secure && !next.is_a_port())
    }

    /// Whether the Gateway moves onto or off an edge, and only the route's pinned port or section is in
    /// the way. Such a route can only be fitted again after the move, so the move must not be refused.
    fn only_needs_fitting(&self, site: &ServedName<'a>, route: &Object) -> bool {
        self.now.is_edge(site.gateway) != self.after.is_edge(site.gateway)
            && self.is_only_pinned_wrongly(site, route)
    }

    /// Whether the route would keep the name if it named no port and no section of the Gateway.
    fn is_only_pinned_wrongly(&self, site: &ServedName<'a>, route: &Object) -> bool {
        let gateway = site.gateway;
        let is_pinned = route.references_to(gateway).any(|one| one.port.is_some() || one.section.is_some());
        if !is_pinned || !self.after.has(gateway) {
            return false;
        }
        let unpinned = route.with_parents(&[], &[ParentRef::to(gateway, None, None, route.at)]);
        let after: &Serving = self.after;
        if after
            .where_served(&unpinned, site.name.as_ref())
            .iter()
            .any(|next| next.gateway == gateway && is_as_good(next, site))
        {
            return true;
        }
        // Under `http01` the name gets its listener only once the route is fitted.
        let (Some(design), Some(name)) = (self.decision.design(gateway), &site.name) else { return false };
        design.has_listener_per_hostname()
            && route.route.lists(name)
            && design.can_earn_listener(name)
            && design.members.may_publish(&route.namespace, name)
    }

    fn loses_its_domain(&self, site: &ServedName) -> bool {
        let (Some(design), Some(name)) = (self.decision.design(site.gateway), &site.name) else {
            return false;
        };
        !design.may_serve(&site.route.namespace, name)
    }

    /// What the listener that would take the name has in place of a certificate for it.
    fn lacking_certificate(&self, site: &ServedName<'a>, route: &Object) -> Option<String> {
        let (after, name): (&Serving, _) = (self.after, site.name.as_ref()?);
        let entry = after.entry_point(site.gateway)?;
        let held = entry
            .listener_for(site.listener.socket(), Some(name))
            .filter(|held| after.world.attaches(route, held.parent, held.listener))?;
        if held.listener.lacks_certificate() {
            return Some(format!("{held} would take the requests, and names no certificate"));
        }
        let coverage = after.coverage(entry, held);
        held.listener.certificate.as_ref().map(|_| format!("{held} would take the requests, and {coverage}"))
    }

    fn other_port(&self, site: &ServedName<'a>, route: &'a Object) -> Option<u16> {
        let (now, next) = (
            self.now.where_served(site.route, site.name.as_ref()),
            self.after.where_served(route, site.name.as_ref()),
        );
        let is_new = |next: &&ServedName| !now.iter().any(|one| one.has_address_of(next));
        let moved = next
            .iter()
            .filter(is_new)
            .find(|next| is_as_good(next, site) && self.only_changes_its_port(next, site));
        moved.map(|next| next.listener.port)
    }

    fn cause(&self, site: &ServedName<'a>, route: &'a Object) -> Cause {
        if !self.after.has(site.gateway) {
            Cause::GatewayGoes
        } else if self.cx.fits.of(route).is_none() && self.would_stay_as_it_is_live(site) {
            Cause::RouteChanges
        } else if let Some(right) = self.after.right_parent(route, site.parent) {
            Cause::ParentChanges(right.as_parent_ref())
        } else if !(self.after.has(site.parent) || site.is_on_our_listener() && self.loses_its_domain(site)) {
            Cause::SetIsCutOff
        } else if self.loses_its_domain(site) {
            Cause::DomainGoes
        } else if let Some(port) = self.other_port(site, route) {
            Cause::PortChanges(port)
        } else if self.is_only_pinned_wrongly(site, route) {
            Cause::RouteIsPinned
        } else if let Some(why) = self.lacking_certificate(site, route) {
            Cause::NotCovered(why)
        } else if self.is_served_in_plain_text(site, route) {
            Cause::OnlyPlainHttp
        } else {
            Cause::NoListener
        }
    }
}

/// Whether the clients of `site` would be content with `next`. Those of a TCP or UDP port know only that port.
fn is_as_good(next: &ServedName, site: &ServedName) -> bool {
    if site.is_a_port() {
        return next.listener.socket() == site.listener.socket();
    }
    let loses_certificate = site.secret().is_some() && next.listener.lacks_certificate();
    !loses_certificate
        && (next.is_secure || !site.is_secure)
        && (next.is_surely_covered || next.secret() == site.secret())
}
