//! Listeners, and the parents that they belong to.

use std::sync::Arc;

use serde_json::{Map, Value as Json};

use super::{CertificateSource, Hostname, Kind, Selector};
use crate::text::{Str, shown_as};

/// What can have listeners.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ParentKind {
    Gateway,
    ListenerSet,
}

impl ParentKind {
    pub fn of(kind: Kind) -> Option<Self> {
        [Self::Gateway, Self::ListenerSet].into_iter().find(|parent| parent.kind() == kind)
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Gateway => Kind::Gateway,
            Self::ListenerSet => Kind::ListenerSet,
        }
    }
}

/// A Gateway or a ListenerSet, as a route names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ParentId<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
    pub kind: ParentKind,
}

impl<'a> ParentId<'a> {
    pub fn gateway(namespace: &'a str, name: &'a str) -> Self {
        Self { namespace, name, kind: ParentKind::Gateway }
    }

    pub fn set(namespace: &'a str, name: &'a str) -> Self {
        Self { namespace, name, kind: ParentKind::ListenerSet }
    }
}

shown_as!(ParentId<'_>, |id| "{:.253}/{:.253}", id.namespace, id.name);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Http,
    Https,
    /// TLS that is passed through to the backend.
    Tls,
    Tcp,
    Udp,
    /// One that only some controller knows.
    Other,
}

/// What tells connections on one port apart. Listeners can share a port only if they agree on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transport {
    HostHeader,
    ServerName,
    Tcp,
    Udp,
}

impl Protocol {
    pub const KNOWN: [Self; 5] = [Self::Http, Self::Https, Self::Tls, Self::Tcp, Self::Udp];

    pub fn named(name: &str) -> Self {
        Self::KNOWN.into_iter().find(|protocol| protocol.name() == name).unwrap_or(Self::Other)
    }

    pub fn transport(self) -> Option<Transport> {
        Some(match self {
            Self::Http => Transport::HostHeader,
            Self::Https | Self::Tls => Transport::ServerName,
            Self::Tcp => Transport::Tcp,
            Self::Udp => Transport::Udp,
            Self::Other => return None,
        })
    }

    /// Whether listeners of it can share a port, each with its own hostname.
    pub fn has_hostnames(self) -> bool {
        matches!(self.transport(), Some(Transport::HostHeader | Transport::ServerName))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Http => "HTTP",
            Self::Https => "HTTPS",
            Self::Tls => "TLS",
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
            Self::Other => "other",
        }
    }
}

/// A port number means one port for UDP, and another for everything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Socket {
    pub port: u16,
    pub is_udp: bool,
}

impl Socket {
    pub fn tcp(port: u16) -> Self {
        Self { port, is_udp: false }
    }
}

shown_as!(Socket, |socket| "{} port {}", if socket.is_udp { "UDP" } else { "TCP" }, socket.port);

/// Why two listeners of one port cannot both serve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clash {
    /// Their protocols cannot be told apart there.
    Protocol,
    Hostname,
}

impl Clash {
    /// The reason that Gateway API gives in the listener's status.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Protocol => "ProtocolConflict",
            Self::Hostname => "HostnameConflict",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Listener {
    pub name: Str,
    pub port: u16,
    pub protocol: Protocol,
    /// None matches every name.
    pub hostname: Option<Hostname>,
    /// None unless TLS ends at this listener, with a certificate that it names.
    pub certificate: Option<CertificateSource>,
    /// The namespaces whose routes it admits.
    pub namespaces: Arc<Selector>,
    /// The route kinds that it lists; none stands for all that its protocol carries.
    pub kinds: Option<Arc<[Kind]>>,
    /// None if there are none, as on every derived listener.
    pub other_fields: Option<Arc<OtherFields>>,
}

/// What a written listener says beyond the other fields of [`Listener`]. It is written out again as it was
/// read, and outranks what those fields would give.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct OtherFields {
    /// Such as a protocol that only some controller knows.
    pub of_listener: Map<String, Json>,
    /// Such as `options`, or `certificateRefs` that are more than one Secret.
    pub of_tls: Map<String, Json>,
    /// Such as `from: All`, or `kinds` that list a controller's own.
    pub of_allowed_routes: Map<String, Json>,
}

impl OtherFields {
    pub const CERTIFICATE_REFS: &str = "certificateRefs";

    /// None if there are none.
    pub fn if_any(self) -> Option<Arc<Self>> {
        (self != Self::default()).then(|| self.into())
    }
}

impl Listener {
    /// The name of the Secret with which it ends TLS.
    pub fn secret(&self) -> Option<&str> {
        self.certificate.as_ref().map(CertificateSource::secret_name)
    }

    /// Whether it should end TLS, and names neither a certificate nor options by which its controller finds one.
    pub fn lacks_certificate(&self) -> bool {
        let has_other_source =
            self.other_fields.as_ref().is_some_and(|fields| fields.of_tls.keys().any(|key| key != "mode"));
        self.protocol == Protocol::Https && self.certificate.is_none() && !has_other_source
    }

    /// A copy of its other fields, to change.
    pub fn copy_of_other_fields(&self) -> OtherFields {
        self.other_fields.as_deref().cloned().unwrap_or_default()
    }

    /// Whether both have the same port and hostname, so that only one of them can serve.
    pub fn has_place_of(&self, other: &Self) -> bool {
        self.socket() == other.socket() && self.hostname == other.hostname
    }

    pub fn socket(&self) -> Socket {
        Socket { port: self.port, is_udp: self.protocol == Protocol::Udp }
    }

    /// None if both can be on one Gateway. A protocol that only some controller knows clashes only with itself.
    pub fn clash(&self, other: &Self) -> Option<Clash> {
        if self.socket() != other.socket() || self.own_protocol() != other.own_protocol() {
            None
        } else if self.protocol.transport() != other.protocol.transport() {
            Some(Clash::Protocol)
        } else {
            (self.hostname == other.hostname).then_some(Clash::Hostname)
        }
    }

    fn own_protocol(&self) -> Option<&Json> {
        self.other_fields.as_ref()?.of_listener.get("protocol")
    }

    /// Whether it looks into each request. Otherwise it hands whole connections to one route.
    pub fn reads_requests(&self) -> bool {
        matches!(self.protocol, Protocol::Http | Protocol::Https)
    }

    /// Whether it hands TLS connections on to the backend, unopened.
    pub fn passes_tls_through(&self) -> bool {
        let ends_tls_by_options =
            self.other_fields.as_ref().is_some_and(|fields| fields.of_tls.contains_key("mode"));
        self.protocol == Protocol::Tls && self.certificate.is_none() && !ends_tls_by_options
    }

    /// Whether its requests arrive over TLS.
    pub fn speaks_tls(&self) -> bool {
        matches!(self.protocol, Protocol::Https | Protocol::Tls)
    }

    /// Whether it matches every request that `name` does.
    pub fn takes_all_for(&self, name: &Hostname) -> bool {
        self.hostname.as_ref().is_none_or(|own| own.matches(name))
    }

    /// Whether it matches any request that `name` does.
    pub fn takes_some_for(&self, name: &Hostname) -> bool {
        self.hostname.as_ref().is_none_or(|own| own.intersects(name))
    }

    /// An exact name beats any wildcard, and a longer wildcard a shorter one.
    pub fn specificity(&self) -> (bool, usize) {
        self.hostname.as_ref().map_or((false, 0), |name| (!name.is_wildcard(), name.as_str().len()))
    }
}
