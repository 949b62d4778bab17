//! Which names a listener's certificate is valid for.

use std::borrow::Cow;
use std::fmt;

use super::attachment::Attachment;
use super::entry_point::EntryPoint;
use super::model::Serving;
use super::orders::Order;
use super::parent::HeldListener;
use crate::cluster::{Leaf, Object};
use crate::kubernetes::Hostname;
use crate::text::join_some;

pub struct Coverage<'a> {
    entry: &'a EntryPoint<'a>,
    pub held: HeldListener<'a>,
    /// What is known to write the listener's Secrets.
    pub orders: Vec<Order<'a>>,
    /// The Secrets that nothing is known to write, each with the certificate that it holds.
    pub contents: Vec<(&'a Object, &'a Leaf)>,
    /// Whether those two tell the names of every one of its Secrets.
    is_complete: bool,
}

impl<'a> Serving<'a> {
    pub fn coverage(&'a self, entry: &'a EntryPoint<'a>, held: HeldListener<'a>) -> Coverage<'a> {
        let (mut orders, mut contents, secrets) = (Vec::new(), Vec::new(), self.serving_secrets(entry, held));
        let mut is_complete = !secrets.is_empty();
        for secret in secrets {
            let writers = self.writers_of(held, secret);
            if writers.iter().all(|order| order.names.is_empty() && order.common_name.is_none()) {
                let content = self.certificate_in(secret);
                is_complete &= content.is_some();
                contents.extend(content);
            }
            orders.extend(writers);
        }
        Coverage { entry, held, orders, contents, is_complete }
    }

    /// The names that a route gets requests for on one listener. With a wildcard or with no hostnames, it also
    /// gets those that only the certificate spells out.
    pub(super) fn names_of(
        &'a self,
        entry: &'a EntryPoint<'a>,
        attachment: &Attachment<'a>,
    ) -> impl Iterator<Item = Option<Cow<'a, Hostname>>> + use<'a> {
        let (own, mut certified) = (attachment.name(), Vec::new());
        if own.is_none_or(Hostname::is_wildcard) {
            let coverage = self.coverage(entry, attachment.on);
            certified
                .extend(coverage.names().filter(|name| own.is_none_or(|own| own.matches(name))).cloned());
        }
        certified.into_iter().map(|name| Some(Cow::Owned(name))).chain([own.map(Cow::Borrowed)])
    }
}

impl Coverage<'_> {
    /// None if the listener has no certificate, or if nothing tells. If the operator's wildcard Secret was not
    /// seen, then on a derived listener it is taken to hold what is [likely](Self::is_likely).
    pub fn covers(&self, name: &Hostname) -> Option<bool> {
        let is_assumed = || self.held.has_our_certificate().then(|| self.is_likely(name));
        self.is_listed(name).or_else(is_assumed)
    }

    /// None unless Certificates or the Secrets themselves tell.
    pub fn is_listed(&self, name: &Hostname) -> Option<bool> {
        let is_covered = self.names().any(|listed| listed.covers(name));
        (is_covered || self.is_complete).then_some(is_covered)
    }

    /// Whether a certificate like that of `dns01` would cover the name. That has the listener's hostname, and the
    /// Gateway's domains. Where no design lists those, the wildcard listeners with the same Secret show them.
    pub fn is_likely(&self, name: &Hostname) -> bool {
        let (listener, wildcard) = (self.held.listener, name.wildcard());
        let shows_the_domain = |other: HeldListener| {
            other.listener.hostname.as_ref() == Some(&wildcard)
                && other.listener.certificate == listener.certificate
        };
        let design = self.held.parent.design().filter(|_| self.held.is_derived());
        listener.hostname.as_ref().is_none_or(|own| own.covers(name))
            || design.is_some_and(|design| {
                design.own_domains.lists(name.as_str()) || design.children.contains(name)
            })
            || self.entry.listener_for(listener.socket(), Some(&wildcard)).is_some_and(shows_the_domain)
    }

    /// The hostname of a stated or hand-written listener, if the certificate is valid for no name at all that
    /// it matches. We derive a listener for each domain, whether or not anyone uses it, so there only the routes count.
    pub fn missed_hostname(&self) -> Option<&Hostname> {
        let own = self.held.listener.hostname.as_ref().filter(|_| !self.held.is_derived())?;
        (self.covers(own) == Some(false) && !self.names().any(|listed| own.matches(listed))).then_some(own)
    }

    fn names(&self) -> impl Iterator<Item = &Hostname> {
        let ordered = self.orders.iter().flat_map(|order| order.names.iter());
        ordered.chain(self.contents.iter().flat_map(|(_, leaf)| &leaf.names))
    }
}

/// The end of a sentence that says why a name is not covered.
impl fmt::Display for Coverage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = join_some(self.names());
        match (self.contents.first(), self.orders.first()) {
            (Some((secret, _)), _) if names.is_empty() => {
                return write!(
                    f,
                    "the certificate in the {secret} lists no DNS name; clients ignore its common name"
                );
            }
            (Some((secret, _)), _) => write!(f, "the certificate in the {secret} is only for {names}")?,
            (None, Some(order)) if names.is_empty() => {
                return write!(f, "{order} lists no DNS name; clients ignore its common name");
            }
            (None, Some(order)) => write!(f, "{order} is only for {names}")?,
            (None, None) => write!(f, "its certificate is taken to be a wildcard")?,
        }
        if self.orders.first().is_some_and(|order| order.common_name.is_some()) {
            write!(f, "; clients ignore its common name")?;
        }
        if names.is_empty() || self.names().any(Hostname::is_wildcard) {
            write!(f, "; in a certificate, `*` covers only one label")?;
        }
        Ok(())
    }
}
