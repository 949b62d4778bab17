//! The live sites that keep a listener, and that the render breaks in another way.

use std::cell::LazyCell;

use crate::decide::Context;
use crate::decide::serving::{Health, Routing, ServedName, Serving};
use crate::findings::Code;

/// `kept` pairs each live site with what it is after the render. Each result has the code of its fault.
pub fn broken<'a>(
    cx: Context,
    now: &Serving,
    after: &Serving,
    mut kept: Vec<(&ServedName<'a>, ServedName<'a>)>,
) -> Vec<(ServedName<'a>, Code)> {
    // What this run does not write is no doing of it.
    let writes_listener =
        |next: &ServedName| after.parent(next.parent).is_some_and(|parent| parent.object().is_none());
    kept.retain(|(_, next)| writes_listener(next) || cx.prints(next.route));
    kept.sort_by_key(|(site, next)| (site.gateway, next.gateway));

    let mut broken = Vec::new();
    for group in kept.chunk_by(|a, b| (a.0.gateway, a.1.gateway) == (b.0.gateway, b.1.gateway)) {
        let (first, first_next) = &group[0];
        let (Some(entry_now), Some(entry_after)) =
            (now.entry_point(first.gateway), after.entry_point(first_next.gateway))
        else {
            continue;
        };
        let (routing_now, routing_after) =
            (LazyCell::new(|| Routing::new(now, entry_now)), Routing::new(after, entry_after));
        for (site, next) in group {
            let Some(code) = fault(&routing_after, next) else { continue };
            let is_caused = match code {
                Code::RedirectLoop => cx.prints(next.route),
                // Any tenant can aim a Certificate at one of our Secrets, and must not stop the render that way.
                Code::CertificateConflict => false,
                _ => true,
            };
            if is_caused && fault(&routing_now, site).is_none() {
                broken.push((next.clone(), code));
            }
        }
    }
    broken
}

fn fault(routing: &Routing, served: &ServedName) -> Option<Code> {
    if let Health::Fails(code) = routing.site_of(served)?.health() { Some(code) } else { None }
}
