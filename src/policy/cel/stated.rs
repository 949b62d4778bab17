//! The stated listeners that a policy must admit, although it would deny them on any other Gateway:
//! those without a hostname, and those with another protocol on the HTTP or HTTPS port.

use std::collections::{BTreeMap, BTreeSet};

use super::literals::list;
use crate::kubernetes::{Hostname, Protocol};
use crate::platform::{Ports, StatedListener};
use crate::policy::ports::PortRule;
use crate::text::Str;

/// The listeners of the object, less those that the registry states for this very Gateway.
pub const UNSTATED_LISTENERS: &str = "\
variables.kind == 'ListenerSet' ? variables.spec.?listeners.orValue([]) : variables.kind != 'Gateway' ? []
: variables.spec.?listeners.orValue([]).filter(l, !((object.metadata.name + ' ' + string(l.name) + ' ' + string(l.port)
+ ' ' + string(l.protocol) + ' ' + string(l.?hostname.orValue(''))) in variables.statedListeners[?variables.tenant].orValue([])))
";

/// By the Gateway's namespace, each spelt as [`UNSTATED_LISTENERS`] spells it.
#[derive(Default)]
pub struct StatedListeners(BTreeMap<Str, BTreeSet<String>>);

impl StatedListeners {
    /// Adds the listener if a Gateway with these ports needs that.
    pub fn add(&mut self, namespace: &str, gateway: &str, listener: &StatedListener, ports: Ports) {
        let (port, hostname) = (listener.port_on(ports), listener.hostname.as_ref().map(|name| &name.value));
        let lacks_hostname = hostname.is_none() && listener.protocol != Protocol::Http;
        if lacks_hostname || PortRule::of_class(ports).kept_from(listener.protocol, port).is_some() {
            let protocol = listener.written.get("protocol").stated();
            let protocol = protocol.as_ref().map_or(listener.protocol.name(), |written| &written.value);
            let key = format!(
                "{gateway} {} {port} {protocol} {}",
                listener.name,
                hostname.map_or("", Hostname::as_str)
            );
            self.0.entry(namespace.into()).or_default().insert(key);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each namespace, with its listeners as a CEL list.
    pub fn iter(&self) -> impl Iterator<Item = (&str, String)> {
        self.0.iter().map(|(namespace, keys)| (namespace.as_str(), list(keys.iter().map(String::as_str))))
    }
}
