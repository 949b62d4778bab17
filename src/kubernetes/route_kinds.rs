//! What sets one kind of route apart. No rule names a route kind; each asks this table.

use super::{Feature, Kind, Listener, Protocol};

#[derive(Debug)]
pub struct RouteKind {
    pub kind: Kind,
    /// The protocols of the listeners that it attaches to.
    protocols: &'static [Protocol],
    /// The most that any version of Gateway API allows. A kind with none takes every connection of its listener.
    pub most_hostnames: usize,
    /// Whether the listeners of Cozystack's controller admit it.
    pub is_in_cozystack: bool,
}

const WEB: &[Protocol] = &[Protocol::Http, Protocol::Https];

pub const ROUTE_KINDS: &[RouteKind] = &[
    RouteKind { kind: Kind::HttpRoute, protocols: WEB, most_hostnames: 16, is_in_cozystack: true },
    RouteKind { kind: Kind::GrpcRoute, protocols: WEB, most_hostnames: 16, is_in_cozystack: false },
    RouteKind {
        kind: Kind::TlsRoute,
        protocols: &[Protocol::Tls],
        most_hostnames: 1024,
        is_in_cozystack: true,
    },
    RouteKind {
        kind: Kind::TcpRoute,
        protocols: &[Protocol::Tcp],
        most_hostnames: 0,
        is_in_cozystack: false,
    },
    RouteKind {
        kind: Kind::UdpRoute,
        protocols: &[Protocol::Udp],
        most_hostnames: 0,
        is_in_cozystack: false,
    },
];

impl RouteKind {
    pub fn has_hostnames(&self) -> bool {
        self.most_hostnames > 0
    }
}

impl Kind {
    pub fn as_route(self) -> Option<&'static RouteKind> {
        ROUTE_KINDS.iter().find(|route| route.kind == self)
    }

    pub fn is_route(self) -> bool {
        self.as_route().is_some()
    }

    /// Whether it is a route that can list hostnames.
    pub fn has_hostnames(self) -> bool {
        self.as_route().is_some_and(RouteKind::has_hostnames)
    }
}

impl Protocol {
    pub fn carries(self, kind: Kind) -> bool {
        kind.as_route().is_some_and(|route| route.protocols.contains(&self))
    }
}

impl Listener {
    /// A listed kind still cannot attach unless the protocol carries it.
    pub fn takes(&self, kind: Kind) -> bool {
        self.carries(kind) && self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    /// A TLS listener that ends TLS carries what a TCP listener does, too.
    pub fn carries(&self, kind: Kind) -> bool {
        let leaves_plain_tcp = self.protocol == Protocol::Tls && self.certificate.is_some();
        self.protocol.carries(kind) || leaves_plain_tcp && Protocol::Tcp.carries(kind)
    }

    /// What a controller must have for a listener of this protocol. None for HTTP and HTTPS, which all have.
    pub fn feature(&self) -> Option<Feature> {
        match self.protocol {
            Protocol::Tls if self.passes_tls_through() => Some(Feature::Passthrough),
            Protocol::Tls => Some(Feature::TlsTermination),
            Protocol::Tcp => Some(Feature::Tcp),
            Protocol::Udp => Some(Feature::Udp),
            Protocol::Http | Protocol::Https | Protocol::Other => None,
        }
    }
}
