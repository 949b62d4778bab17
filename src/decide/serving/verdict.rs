//! Whether a route attaches to a parent. Gateway API tests the section and the port first, then the
//! route's kind and namespace, and last its hostnames.

use smallvec::SmallVec;

use crate::cluster::{Object, ParentRef};
use crate::kubernetes::{Listener, ParentId};

/// The reason in a route's `Accepted` condition. A later one means that the route passed more of the tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    NoMatchingParent,
    NotAllowedByListeners,
    NoMatchingListenerHostname,
    Accepted,
}

impl Reason {
    pub fn name(self) -> &'static str {
        match self {
            Self::NoMatchingParent => "NoMatchingParent",
            Self::NotAllowedByListeners => "NotAllowedByListeners",
            Self::NoMatchingListenerHostname => "NoMatchingListenerHostname",
            Self::Accepted => "Accepted",
        }
    }
}

/// What a controller writes into a route's status for one of its parentRefs.
#[derive(Clone, Copy)]
pub struct Verdict<'a> {
    pub route: &'a Object,
    pub reference: &'a ParentRef,
    pub reason: Reason,
}

impl<'a> Verdict<'a> {
    pub fn is_accepted(&self) -> bool {
        self.reason == Reason::Accepted
    }

    pub fn parent(&self) -> ParentId<'a> {
        self.reference.id(&self.route.namespace)
    }
}

/// One route on one Gateway or ListenerSet that it names.
pub struct RouteOnParent<'a> {
    pub route: &'a Object,
    /// The verdicts of those of its parentRefs to this parent that lead to no listener.
    pub rejections: Box<[Verdict<'a>]>,
    /// The listeners that it attaches to, as ascending indexes into the parent's.
    pub listeners: SmallVec<[usize; 2]>,
}

impl<'a> RouteOnParent<'a> {
    /// `admits` tells whether a listener admits the route's namespace.
    pub fn new(
        route: &'a Object,
        parent: ParentId,
        listeners: &[Listener],
        admits: impl Fn(&Listener) -> bool,
    ) -> Self {
        let mut attached = SmallVec::new();
        let verdict = |reference| {
            let mut reason = Reason::NoMatchingParent;
            for (index, listener) in listeners.iter().enumerate() {
                let on_this_one = reason_on(listener, route, reference, &admits);
                attached.extend((on_this_one == Reason::Accepted).then_some(index));
                reason = reason.max(on_this_one);
            }
            Verdict { route, reference, reason }
        };
        let rejections = route.references_to(parent).map(verdict).filter(|one| !one.is_accepted()).collect();
        attached.sort_unstable();
        attached.dedup();
        Self { route, rejections, listeners: attached }
    }

    pub fn is_accepted(&self) -> bool {
        !self.listeners.is_empty()
    }

    /// That of the parentRef which passed most of the tests.
    pub fn reason(&self) -> Reason {
        let best_rejection = self.rejections.iter().map(|verdict| verdict.reason).max();
        if self.is_accepted() { Reason::Accepted } else { best_rejection.unwrap_or(Reason::NoMatchingParent) }
    }

    /// One for each of the route's parentRefs to `parent`, which is the one that it is on.
    pub fn verdicts(&self, parent: ParentId<'a>) -> impl Iterator<Item = Verdict<'a>> {
        self.route.references_to(parent).map(|reference| {
            let rejection = self.rejections.iter().find(|one| std::ptr::eq(one.reference, reference));
            rejection.copied().unwrap_or(Verdict { route: self.route, reference, reason: Reason::Accepted })
        })
    }
}

fn reason_on(
    listener: &Listener,
    route: &Object,
    reference: &ParentRef,
    admits: impl Fn(&Listener) -> bool,
) -> Reason {
    let mut hostnames = route.route.hostnames.iter();
    if !reference.addresses(listener) {
        Reason::NoMatchingParent
    } else if !listener.takes(route.kind) || !admits(listener) {
        Reason::NotAllowedByListeners
    } else if route.route.takes_any_hostname() || hostnames.any(|name| listener.takes_some_for(&name.value)) {
        Reason::Accepted
    } else {
        Reason::NoMatchingListenerHostname
    }
}
