//! What becomes of one route on one parent.

use crate::cluster::{Object, ParentRef};
use crate::kubernetes::{Listener, ParentId};

/// The reason in a route's `Accepted` condition. A later one means that the route passed more of the tests.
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

pub struct Verdict<'a> {
    pub route: &'a Object,
    /// Of the route's parentRefs for this parent, the one that passed most of the tests.
    pub reference: &'a ParentRef,
    pub reason: Reason,
    /// The listeners that it attaches to, as ascending indexes into the parent's.
    pub listeners: Vec<usize>,
}

impl<'a> Verdict<'a> {
    /// The listeners that the route attaches to, given all those of its parent.
    pub fn attached<'l>(&self, of_parent: &'l [Listener]) -> impl Iterator<Item = &'l Listener> {
        self.listeners.iter().filter_map(|&index| of_parent.get(index))
    }

    pub fn parent(&self) -> ParentId<'a> {
        self.reference.id(&self.route.namespace)
    }
}
