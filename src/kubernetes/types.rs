//! The type of any object, also of one whose fields no rule reads, and the slips that people make in writing it.

use super::Kind;
use crate::text::{is_one_slip_from, near_miss, shown_as};
use crate::yaml::Head;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type<'a> {
    pub group: &'a str,
    pub kind: &'a str,
}

shown_as!(
    Type<'_>,
    |one| "{:.63}{}{:.253}",
    one.kind,
    if one.group.is_empty() { "" } else { "." },
    one.group
);

const ENVOY_GATEWAY: &str = "gateway.envoyproxy.io";

/// The groups that a slip puts an object into, and that no one adds kinds to.
const BUILT_IN_GROUPS: [&str; 5] = ["", "apps", "core", "networking.k8s.io", "v1"];

impl Type<'static> {
    pub const CONFIG_MAP: Self = Self::new("", "ConfigMap");
    pub const DEPLOYMENT: Self = Self::new("apps", "Deployment");
    pub const FLUX_KUSTOMIZATION: Self = Self::new("kustomize.toolkit.fluxcd.io", "Kustomization");
    pub const BACKEND_TLS_POLICY: Self = Self::new("gateway.networking.k8s.io", "BackendTLSPolicy");
    pub const ENVOY_PROXY: Self = Self::new(ENVOY_GATEWAY, "EnvoyProxy");
    pub const SECURITY_POLICY: Self = Self::new(ENVOY_GATEWAY, "SecurityPolicy");
    pub const CLIENT_TRAFFIC_POLICY: Self = Self::new(ENVOY_GATEWAY, "ClientTrafficPolicy");
    pub const BACKEND_TRAFFIC_POLICY: Self = Self::new(ENVOY_GATEWAY, "BackendTrafficPolicy");
    pub const EXTENSION_POLICY: Self = Self::new(ENVOY_GATEWAY, "EnvoyExtensionPolicy");

    /// The controllers' own filters and backends. People write these, and no operator makes them.
    pub const EXTENSIONS: [Self; 8] = [
        Self::new(ENVOY_GATEWAY, "Backend"),
        Self::new(ENVOY_GATEWAY, "HTTPRouteFilter"),
        Self::new("traefik.io", "Middleware"),
        Self::new("traefik.io", "TraefikService"),
        Self::new("gateway.nginx.org", "AuthenticationFilter"),
        Self::new("gateway.nginx.org", "SnippetsFilter"),
        Self::new("gateway.kgateway.dev", "Backend"),
        Self::new("gateway.kgateway.dev", "DirectResponse"),
    ];

    const FURTHER: [Self; 8] = [
        Self::CONFIG_MAP,
        Self::FLUX_KUSTOMIZATION,
        Self::BACKEND_TLS_POLICY,
        Self::ENVOY_PROXY,
        Self::SECURITY_POLICY,
        Self::CLIENT_TRAFFIC_POLICY,
        Self::BACKEND_TRAFFIC_POLICY,
        Self::EXTENSION_POLICY,
    ];

    fn all_known() -> impl Iterator<Item = Self> + Clone {
        Kind::ALL.iter().map(|kind| kind.as_type()).chain(Self::FURTHER).chain(Self::EXTENSIONS)
    }
}

impl<'a> Type<'a> {
    pub const fn new(group: &'a str, kind: &'a str) -> Self {
        Self { group, kind }
    }

    pub fn of(head: Head<'a>) -> Self {
        Self::new(head.group(), head.kind)
    }

    /// None unless the rules read objects of this type.
    pub fn as_kind(self) -> Option<Kind> {
        Kind::named(self.kind).filter(|kind| kind.group() == self.group)
    }

    pub fn is_extension(self) -> bool {
        Type::EXTENSIONS.contains(&self)
    }

    /// Whether we know what it is. Some controller may make sense of any other type.
    pub fn is_familiar(self) -> bool {
        BUILT_IN_GROUPS.contains(&self.group) || Type::all_known().any(|known| known == self)
    }

    /// The known type that this is a slip for: in the case or one letter of its kind, or in its group.
    pub fn meant(self) -> Option<Type<'static>> {
        let is_meant = |known: &Type| {
            if known.group == self.group {
                known.kind.eq_ignore_ascii_case(self.kind) || is_one_slip_from(self.kind, known.kind)
            } else {
                known.kind.eq_ignore_ascii_case(self.kind)
                    && (BUILT_IN_GROUPS.contains(&self.group)
                        || near_miss(self.group, [known.group]).is_some())
            }
        };
        Type::all_known().find(is_meant).filter(|_| Type::all_known().all(|known| known != self))
    }
}

impl Kind {
    pub fn as_type(self) -> Type<'static> {
        Type::of(self.head())
    }

    /// Every version that a release of its API has served. Empty for a kind whose versions we do not follow.
    pub fn versions(self) -> &'static [&'static str] {
        match self {
            Self::GatewayClass | Self::Gateway | Self::HttpRoute | Self::ReferenceGrant => {
                &["v1", "v1beta1", "v1alpha2"]
            }
            Self::GrpcRoute | Self::TcpRoute | Self::UdpRoute => &["v1", "v1alpha2"],
            Self::TlsRoute => &["v1", "v1alpha3", "v1alpha2"],
            Self::ListenerSet | Self::Certificate | Self::Issuer | Self::ClusterIssuer => &["v1"],
            Self::Namespace | Self::Secret | Self::Service => &["v1"],
            _ => &[],
        }
    }
}
