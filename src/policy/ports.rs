//! Which protocols a tenant's listener may speak on the HTTP and HTTPS ports, which all tenants share.
//!
//! A port serves only listeners whose protocols can be told apart in the same way. So one listener
//! with another protocol can take the port from all the others.

use std::collections::BTreeMap;

use super::class::ClassRule;
use crate::kubernetes::Protocol;
use crate::platform::{Platform, Ports};

/// The protocols that each shared port is kept for. Any other port is free.
#[derive(Debug, Default)]
pub struct PortRule(BTreeMap<u16, Vec<Protocol>>);

impl PortRule {
    /// UDP has ports of its own, so it takes nothing from the others.
    pub const ALWAYS_ALLOWED: Protocol = Protocol::Udp;

    /// A class at an edge keeps its HTTPS port too, since its tenants' own listeners share that port.
    pub fn of_class(ports: Ports) -> Self {
        Self::of_classes([ports])
    }

    /// For a ListenerSet whose Gateway's class is unknown: the ports of every class that tenants may use.
    /// Where two classes use one port differently, a class that has ListenerSets decides.
    pub fn of_any_class(platform: &Platform) -> Self {
        let classes = ClassRule::new(platform).all();
        let settings = || classes.iter().map(|class| platform.classes.settings(&class.value));
        let with_sets = settings().filter(|class| class.has_listener_sets);
        let mut rule = Self::of_classes(settings().map(|class| class.ports));
        rule.0.extend(Self::of_classes(with_sets.map(|class| class.ports)).0);
        rule
    }

    fn of_classes(classes: impl IntoIterator<Item = Ports>) -> Self {
        let mut rule = Self::default();
        for Ports { http, https } in classes {
            for (port, protocol) in [(http, Protocol::Http), (https, Protocol::Https), (https, Protocol::Tls)]
            {
                let allowed = rule.0.entry(port).or_default();
                if !allowed.contains(&protocol) {
                    allowed.push(protocol);
                }
            }
        }
        rule
    }

    /// The protocols that `port` is kept for, if `protocol` cannot share it with them.
    pub fn kept_from(&self, protocol: Protocol, port: u16) -> Option<&[Protocol]> {
        let allowed = self.0.get(&port)?;
        if protocol == Self::ALWAYS_ALLOWED || allowed.contains(&protocol) {
            return None;
        }
        Some(allowed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u16, &[Protocol])> {
        self.0.iter().map(|(port, allowed)| (*port, allowed.as_slice()))
    }
}
