//! The live sites that a render would take down, for good or for a while, or would expose.

use crate::decide::design::Awaited;
use crate::decide::serving::{Detachment, ServedName};
use crate::findings::Code;

#[derive(Default)]
pub struct Outages<'a> {
    pub lost: Vec<Loss<'a>>,
    /// Sorted by the Gateway that serves them now.
    pub unissued: Vec<Unissued<'a>>,
    /// The sites that a move off an edge leaves on plain HTTP, because their route is pinned to that port.
    pub left_in_plain_text: Vec<ServedName<'a>>,
    /// The sites that keep a listener and stop working all the same, each with the code of the finding that says why.
    pub broken: Vec<(ServedName<'a>, Code)>,
    pub detached: Vec<Detachment<'a>>,
    /// The policies that the second step of a waiting move would detach.
    pub detached_later: Vec<Detachment<'a>>,
    /// The sites that get a listener of another name, so that a policy which was not seen would be detached.
    pub renamed: Vec<ServedName<'a>>,
}

impl<'a> Outages<'a> {
    /// Every live site that the render takes down or exposes.
    pub fn sites(&self) -> impl Iterator<Item = &ServedName<'a>> {
        let down = self.lost.iter().map(|loss| &loss.site).chain(self.unissued.iter().map(|one| &one.now));
        let exposed = self.detached.iter().chain(&self.detached_later).map(|one| &one.before);
        down.chain(exposed).chain(self.broken.iter().map(|(site, _)| site))
    }
}

/// A site that is served now, and is not after the render.
pub struct Loss<'a> {
    pub site: ServedName<'a>,
    pub cause: Cause,
}

#[derive(PartialEq)]
pub enum Cause {
    /// The input changes the route itself.
    RouteChanges,
    GatewayGoes,
    /// The ListenerSet goes, or the Gateway stops admitting it.
    SetIsCutOff,
    /// Its listener goes from the Gateway to a set for its tenant, or back. The text is the parentRef for that.
    ParentChanges(String),
    /// The route is left with a plain listener, where it had a secure one.
    OnlyPlainHttp,
    /// The new certificate is not issued, and the live listener cannot stay until it is.
    CannotWait,
    /// The name no longer lies in a domain that the route's namespace has on this Gateway.
    DomainGoes,
    /// The route would be served if it named no port and no section.
    RouteIsPinned,
    /// The name would be served on this other port, and its clients know only the present one.
    PortChanges(u16),
    /// Its next listener has no certificate for it. The text says what that listener has.
    NotCovered(String),
    /// No listener that the route attaches to serves the name.
    NoListener,
}

/// A site that moves onto a certificate which is not issued.
pub struct Unissued<'a> {
    pub now: ServedName<'a>,
    pub next: ServedName<'a>,
    pub awaited: Awaited,
}
