//! Which names a listener's certificate is valid for.

use std::fmt;

use super::holder::HeldListener;
use super::orders::{Order, Orders};
use crate::kubernetes::Hostname;
use crate::text::join_some;

pub struct Coverage<'a> {
    pub held: HeldListener<'a>,
    /// What writes the listener's Secrets. Empty unless that is known of every one of them.
    pub orders: Vec<Order<'a>>,
}

impl<'a> Coverage<'a> {
    pub fn of(orders: &Orders<'a>, held: HeldListener<'a>) -> Self {
        let mut known = Vec::new();
        for secret in held.secrets() {
            let writers = orders.writers_of(held, secret);
            if writers.iter().all(|order| order.names.is_empty()) {
                return Self { held, orders: Vec::new() };
            }
            known.extend(writers);
        }
        Self { held, orders: known }
    }

    /// None if nothing tells.
    pub fn covers(&self, name: &Hostname) -> Option<bool> {
        if self.orders.is_empty() {
            let design = self.held.holder.design().filter(|_| self.held.is_derived())?;
            return Some(design.is_covered(self.held.listener.certificate.as_ref()?, name));
        }
        Some(self.orders.iter().any(|order| order.covers(name)))
    }

    /// Whether it is known to be valid for no name at all that `hostname` matches.
    pub fn misses_all_of(&self, hostname: &Hostname) -> bool {
        self.covers(hostname) == Some(false) && !self.names().any(|listed| hostname.matches(listed))
    }

    fn names(&self) -> impl Iterator<Item = &Hostname> {
        self.orders.iter().flat_map(|order| order.names.iter())
    }
}

/// The end of a sentence that says why a name is not covered.
impl fmt::Display for Coverage<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.orders.first() {
            Some(order) => write!(f, "{order} is only for {}", join_some(self.names()))?,
            None => write!(f, "its certificate is taken to be a wildcard")?,
        }
        if self.orders.is_empty() || self.names().any(Hostname::is_wildcard) {
            write!(f, "; in a certificate, `*` covers only one label")?;
        }
        Ok(())
    }
}
