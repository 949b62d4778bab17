//! Whether a route attaches, by Gateway API's rules: section and port, then
//! kinds and namespaces, then hostnames.

use super::{Context, Design, Gateway, Labels, Listener, Role};
use crate::fleet::{AttachBy, Kind, Object, ParentRef};
use crate::names;

/// A route's `Accepted` reason, ordered by how far it got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    NoMatchingParent,
    NotAllowedByListeners,
    NoMatchingListenerHostname,
    /// It attaches, and another namespace has the better claim to one of its names.
    HostnameConflict,
    Accepted,
}

impl Reason {
    pub fn is_accepted(self) -> bool {
        self >= Self::HostnameConflict
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::NoMatchingParent => "NoMatchingParent",
            Self::NotAllowedByListeners => "NotAllowedByListeners",
            Self::NoMatchingListenerHostname => "NoMatchingListenerHostname",
            Self::HostnameConflict => "HostnameConflict",
            Self::Accepted => "Accepted",
        }
    }
}

/// One route on one Gateway.
pub struct Verdict<'a> {
    pub route: &'a Object,
    /// The reference that got furthest.
    pub parent: &'a ParentRef,
    pub reason: Reason,
    /// Indexes into the design's listeners, ascending.
    pub listeners: Vec<usize>,
}

/// The routes that name a Gateway, less those that it owns itself.
fn routes<'a>(
    cx: Context<'a>,
    namespace: &'a str,
    name: &'a str,
    owned: &[&Object],
) -> impl Iterator<Item = &'a Object> {
    let is_owned =
        |route: &Object| route.is_managed() && owned.iter().any(|object| std::ptr::eq(*object, route));
    cx.fleet.routes_of(namespace, name).iter().copied().filter(move |route| !is_owned(route))
}

pub fn verdicts<'a>(cx: Context<'a>, gateway: &Gateway<'a>, labels: &Labels) -> Vec<Verdict<'a>> {
    let Some(design) = &gateway.design else { return Vec::new() };
    let id = (gateway.request.namespace.as_str(), gateway.request.name.as_str());
    let losers: std::collections::HashSet<_> =
        design.claims.conflicts.iter().map(|conflict| std::ptr::from_ref(conflict.loser)).collect();
    let verdict = |route: &'a Object| {
        let is_selected = match gateway.request.attach_by {
            AttachBy::Name => design.members.contains_key(&route.namespace),
            AttachBy::Label => labels.admits(&cx.fleet.inventory, design, &route.namespace),
        };
        let mut listeners = Vec::new();
        let parents = route.route.parents.iter().filter(|parent| parent.gateway(route) == id);
        let outcomes =
            parents.map(|parent| (attach(design, route, parent, is_selected, &mut listeners), parent));
        let (reason, parent) = outcomes.max_by_key(|(reason, _)| *reason)?;
        listeners.sort_unstable();
        listeners.dedup();
        let is_loser = reason.is_accepted() && losers.contains(&std::ptr::from_ref(route));
        Some(Verdict {
            route,
            parent,
            reason: if is_loser { Reason::HostnameConflict } else { reason },
            listeners,
        })
    };
    routes(cx, id.0, id.1, &gateway.owned).filter_map(verdict).collect()
}

/// For routes that name the Gateway of a Tenant that has none.
pub fn without_gateway<'a>(cx: Context<'a>, namespace: &'a str, owned: &[&Object]) -> Vec<Verdict<'a>> {
    let id = (namespace, names::TENANT_GATEWAY);
    let verdict = |route: &'a Object| {
        let parent = route.route.parents.iter().find(|parent| parent.gateway(route) == id)?;
        Some(Verdict { route, parent, reason: Reason::NoMatchingParent, listeners: Vec::new() })
    };
    // A Gateway of that name that someone else made is not ours to judge.
    let is_foreign =
        cx.fleet.inventory.get(Kind::Gateway, id.0, id.1).is_some_and(|gateway| !gateway.is_request_form());
    routes(cx, id.0, id.1, owned).filter(|_| !is_foreign).filter_map(verdict).collect()
}

fn attach(
    design: &Design,
    route: &Object,
    parent: &ParentRef,
    is_selected: bool,
    attached: &mut Vec<usize>,
) -> Reason {
    let is_tls = route.kind == Kind::TlsRoute;
    let mut furthest = Reason::NoMatchingParent;
    for (index, listener) in design.listeners.iter().enumerate() {
        let is_addressed = parent.section_name().is_none_or(|section| section == listener.name)
            && parent.port.is_none_or(|port| port == listener.port());
        let is_admitted = match listener.role {
            Role::Http => {
                route.namespace == design.request.namespace || route.namespace == Listener::ACME_NAMESPACE
            }
            _ => is_selected,
        };
        // Cilium's listeners list both kinds, but the protocol still decides which can attach.
        let reason = if !is_addressed || is_tls && design.mode.is_edge() {
            Reason::NoMatchingParent
        } else if !is_admitted || is_tls != (listener.role == Role::Passthrough) {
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

fn shares_a_hostname(listener: &Listener, route: &Object) -> bool {
    route.route.takes_any_hostname()
        || route
            .route
            .hostnames
            .iter()
            .any(|name| listener.hostname.as_ref().is_none_or(|own| own.intersects(&name.value)))
}
