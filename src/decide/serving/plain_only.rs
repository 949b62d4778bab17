//! Names that are meant to be served over HTTPS, and that only a plain listener takes.

use super::attachment::Attachment;
use super::entry_point::EntryPoint;
use super::routing::Routing;
use crate::cluster::Role;
use crate::decide::Reading;
use crate::kubernetes::{Hostname, Protocol};

/// What shows that a name is meant for HTTPS.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Redirect,
    Certificate,
    /// It has a Certificate, and its Gateway has no HTTPS listener at all. TLS may well end in front of that one.
    CertificateOnly,
}

impl<'a> Routing<'a> {
    /// None if some listener takes the attachment's name over TLS, or if nothing says that one should.
    pub fn lacks_https(&self, attachment: &Attachment<'a>) -> Option<Sign> {
        let (route, on, cx) = (&attachment.route().route, attachment.on, self.serving.cx());
        // Where we derive the listeners, other findings say why a name gets none.
        let is_derived = on.parent.design().is_some_and(|design| design.request.derives());
        let name = attachment.name().filter(|_| on.listener.protocol == Protocol::Http && !is_derived)?;
        if route.role == Role::Challenge || has_secure_listener(self.entry, name) {
            return None;
        }
        let sign = if route.rules().iter().any(|rule| rule.only_switches_to_https()) {
            Sign::Redirect
        } else if name.is_wildcard() || !self.serving.is_certified(name) {
            return None;
        } else if self.entry.listeners().any(|held| held.listener.protocol == Protocol::Https) {
            Sign::Certificate
        } else {
            Sign::CertificateOnly
        };
        // A load balancer in front can end TLS, and send those requests to a second plain listener.
        let has_second_port = self
            .entry
            .listeners_for(Some(name))
            .iter()
            .any(|held| held.listener.reads_requests() && !held.is(on));
        let may_get_a_set = cx.reading != Reading::AllInput
            && self
                .entry
                .gateway()
                .and_then(|gateway| gateway.set_namespaces(cx))
                .is_some_and(|selector| selector.listed_names() != Some(&[]));
        let may_be_served_elsewhere = || {
            self.serving.world.ingresses_for(name).next().is_some()
                || self.serving.entry_points().any(|entry| has_secure_listener(entry, name))
        };
        (!has_second_port && !may_get_a_set && !may_be_served_elsewhere()).then_some(sign)
    }
}

/// For a wildcard, one for any of its names will do.
fn has_secure_listener(entry: &EntryPoint, name: &Hostname) -> bool {
    if name.is_wildcard() {
        return entry
            .listeners()
            .any(|held| entry.is_secure(held.listener) && held.listener.takes_some_for(name));
    }
    entry.listeners_for(Some(name)).iter().any(|held| entry.is_secure(held.listener))
}
