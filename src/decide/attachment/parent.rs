//! Whether a route attaches to a parent. Gateway API tests the section and the port first, then the
//! route's kind and namespace, and last its hostnames.

use super::verdict::{Reason, Verdict};
use crate::cluster::{Object, ParentRef};
use crate::kubernetes::{Listener, ParentId};

/// A Gateway or a ListenerSet, with what decides whether a route attaches to it.
pub struct Parent<'a, Admits> {
    pub id: ParentId<'a>,
    pub listeners: &'a [Listener],
    /// Whether a listener admits routes from a namespace.
    pub admits: Admits,
}

impl<Admits: Fn(&Listener, &str) -> bool> Parent<'_, Admits> {
    /// None if the route does not name this parent.
    pub fn verdict<'r>(&self, route: &'r Object) -> Option<Verdict<'r>> {
        let mut listeners = Vec::new();
        let outcomes = route
            .references_to(self.id)
            .map(|reference| (self.attach(route, reference, &mut listeners), reference));
        let (reason, reference) = outcomes.max_by_key(|(reason, _)| *reason)?;
        listeners.sort_unstable();
        listeners.dedup();
        Some(Verdict { route, reference, reason, listeners })
    }

    /// Adds to `attached` the listeners that one parentRef reaches. Returns the best reason among all listeners.
    fn attach(&self, route: &Object, reference: &ParentRef, attached: &mut Vec<usize>) -> Reason {
        let mut furthest = Reason::NoMatchingParent;
        for (index, listener) in self.listeners.iter().enumerate() {
            let is_addressed = reference.section_name().is_none_or(|section| section == listener.name)
                && reference.port.is_none_or(|port| port == listener.port);
            let reason = if !is_addressed {
                Reason::NoMatchingParent
            } else if !listener.takes(route.kind) || !(self.admits)(listener, &route.namespace) {
                Reason::NotAllowedByListeners
            } else if !shares_a_hostname(listener, route) {
                Reason::NoMatchingListenerHostname
            } else {
                attached.push(index);
                Reason::Accepted
            };
            furthest = furthest.max(reason);
        }
        furthest
    }
}

fn shares_a_hostname(listener: &Listener, route: &Object) -> bool {
    let mut hostnames = route.route.hostnames.iter();
    route.route.takes_any_hostname()
        || hostnames.any(|name| listener.hostname.as_ref().is_none_or(|own| own.intersects(&name.value)))
}
