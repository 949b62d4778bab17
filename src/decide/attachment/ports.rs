//! Which listeners can share a Gateway's ports.
//!
//! Two listeners of one port conflict if their protocols cannot be told apart there, or if they have the
//! same hostname. The Gateway's own listener wins, and then that of the oldest ListenerSet.

use std::collections::HashMap;

use crate::cluster::Object;
use crate::decide::context::Context;
use crate::kubernetes::{Hostname, Listener, ParentId, Transport};
use crate::text::Str;

/// Gateways come first, then the sets from the oldest on. A set that does not exist yet is the youngest.
pub fn precedence<'a>(cx: Context<'a>, id: ParentId<'a>) -> impl Ord + use<'a> {
    let created = cx.cluster.inventory.live(id.kind.kind(), id.namespace, id.name).and_then(Object::created);
    (id.kind, created.is_none(), created, id)
}

/// A listener that serves nothing, because another has its port or its name.
pub struct ListenerConflict {
    pub listener: Str,
    /// The reason that Gateway API gives in the listener's status.
    pub reason: &'static str,
    /// The listener that wins, as a message names it.
    pub rival: String,
}

/// A port number means one port for UDP, and another for everything else.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Port {
    number: u16,
    is_udp: bool,
}

/// The ports and hostnames that are in use on one Gateway, each with its listener as a message names it.
#[derive(Default)]
pub struct PortsInUse {
    transports: HashMap<Port, (Transport, String)>,
    hostnames: HashMap<(Port, Option<Hostname>), String>,
}

/// None for a protocol that only some controller knows.
fn port_of(listener: &Listener) -> Option<(Port, Transport)> {
    let transport = listener.protocol.transport()?;
    Some((Port { number: listener.port, is_udp: transport == Transport::Udp }, transport))
}

impl PortsInUse {
    pub fn by(parent: ParentId, listeners: &[Listener]) -> Self {
        let mut in_use = Self::default();
        listeners.iter().for_each(|listener| in_use.add(parent, listener));
        in_use
    }

    fn add(&mut self, parent: ParentId, listener: &Listener) {
        let Some((port, transport)) = port_of(listener) else { return };
        let holder = format!("{:.253} of the {} {parent}", listener.name.as_str(), parent.kind.kind());
        self.transports.entry(port).or_insert((transport, holder.clone()));
        self.hostnames.entry((port, listener.hostname.clone())).or_insert(holder);
    }

    fn conflict_of(&self, listener: &Listener) -> Option<ListenerConflict> {
        let (port, transport) = port_of(listener)?;
        let (reason, rival) = match self.transports.get(&port)? {
            (in_use, holder) if *in_use != transport => ("ProtocolConflict", holder),
            _ => ("HostnameConflict", self.hostnames.get(&(port, listener.hostname.clone()))?),
        };
        Some(ListenerConflict { listener: listener.name.clone(), reason, rival: rival.clone() })
    }

    /// Adds the listeners of the next parent. Returns those that can serve, and the conflicts of the others.
    pub fn admit(
        &mut self,
        parent: ParentId,
        listeners: Vec<Listener>,
    ) -> (Vec<Listener>, Vec<ListenerConflict>) {
        // Of two conflicting listeners in one object, neither serves. So each is compared with those before
        // it, and with those after it.
        let with_earlier = Self::conflicts_in_order(parent, listeners.iter());
        let with_later = Self::conflicts_in_order(parent, listeners.iter().rev()).into_iter().rev();
        let conflicts: Vec<_> = listeners
            .iter()
            .zip(with_earlier.into_iter().zip(with_later))
            .map(|(listener, (earlier, later))| self.conflict_of(listener).or(earlier).or(later))
            .collect();
        let (mut usable, mut lost) = (Vec::new(), Vec::new());
        for (listener, conflict) in listeners.into_iter().zip(conflicts) {
            match conflict {
                Some(conflict) => lost.push(conflict),
                None => {
                    self.add(parent, &listener);
                    usable.push(listener);
                }
            }
        }
        (usable, lost)
    }

    /// For each listener, its conflict with one that came before it.
    fn conflicts_in_order<'l>(
        parent: ParentId,
        listeners: impl Iterator<Item = &'l Listener>,
    ) -> Vec<Option<ListenerConflict>> {
        let (mut seen, mut conflicts) = (Self::default(), Vec::new());
        for listener in listeners {
            conflicts.push(seen.conflict_of(listener));
            seen.add(parent, listener);
        }
        conflicts
    }
}
