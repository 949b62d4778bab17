//! The live sites that a render would take down, for good or for a while.

use crate::decide::design::Awaited;
use crate::decide::serving::ServedName;

#[derive(Default)]
pub struct Outages<'a> {
    pub lost: Vec<Loss<'a>>,
    /// Sorted by the Gateway that serves them now.
    pub unissued: Vec<Unissued<'a>>,
    /// The sites that a move off an edge leaves on plain HTTP, because their route is pinned to that port.
    pub left_in_plain_text: Vec<ServedName<'a>>,
}

/// A site that is served now, and is not after the render.
pub struct Loss<'a> {
    pub site: ServedName<'a>,
    pub cause: Cause,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The input changes the route itself.
    RouteChanges,
    GatewayGoes,
    /// The ListenerSet goes, or the Gateway stops admitting it.
    SetIsCutOff,
    /// The route is left with a plain listener, where it had a secure one.
    OnlyPlainHttp,
    /// The new certificate is not issued, and the live listener cannot stay until it is.
    CannotWait,
    /// The name no longer lies in a domain that the route's namespace has on this Gateway.
    DomainGoes,
    /// The route would be served if it named no port and no section.
    RouteIsPinned,
    /// No listener that the route attaches to serves the name.
    NoListener,
}

/// A site that moves onto a certificate which is not issued.
pub struct Unissued<'a> {
    pub now: ServedName<'a>,
    pub next: ServedName<'a>,
    pub awaited: Awaited,
}
