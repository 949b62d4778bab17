//! The kinds of object that are read.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::stream::Head;

macro_rules! kinds {
    ($($variant:ident $name:literal $api_version:literal;)*) => {
        /// Ordered as a tenant's objects are in the output.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($variant,)* }

        impl Kind {
            const ALL: &[Self] = &[$(Self::$variant),*];

            /// The type that we write. Any version of the group is read.
            pub fn head(self) -> Head<'static> {
                match self { $(Self::$variant => Head { api_version: $api_version, kind: $name },)* }
            }
        }
    };
}

kinds! {
    Namespace "Namespace" "v1";
    GatewayClass "GatewayClass" "gateway.networking.k8s.io/v1";
    ClusterIssuer "ClusterIssuer" "cert-manager.io/v1";
    Tenant "Tenant" "apps.cozystack.io/v1alpha1";
    TenantGateway "TenantGateway" "gateway.cozystack.io/v1alpha1";
    Gateway "Gateway" "gateway.networking.k8s.io/v1";
    Issuer "Issuer" "cert-manager.io/v1";
    Certificate "Certificate" "cert-manager.io/v1";
    HttpRoute "HTTPRoute" "gateway.networking.k8s.io/v1";
    TlsRoute "TLSRoute" "gateway.networking.k8s.io/v1";
    Secret "Secret" "v1";
    HelmRelease "HelmRelease" "helm.toolkit.fluxcd.io/v2";
    Package "Package" "cozystack.io/v1alpha1";
    ClusterValues "ClusterValues" "tenantgate/v1alpha1";
    Snapshot "Snapshot" "tenantgate/v1alpha1";
}

impl Kind {
    /// The kinds that a Gateway's request can own.
    pub const OWNABLE: [Self; 4] = [Self::Gateway, Self::Issuer, Self::Certificate, Self::HttpRoute];

    pub fn of(head: Head) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == head.kind && kind.group() == head.group())
    }

    /// The request that `head` would be but for its case. Passing it by would read as "no Gateway".
    pub fn miscased(head: Head) -> Option<Self> {
        let is_alike = |kind: &Self| {
            kind.name().eq_ignore_ascii_case(head.kind) && kind.group().eq_ignore_ascii_case(head.group())
        };
        [Self::Tenant, Self::TenantGateway].into_iter().find(is_alike).filter(|_| Self::of(head).is_none())
    }

    pub fn name(self) -> &'static str {
        self.head().kind
    }

    pub fn group(self) -> &'static str {
        self.head().group()
    }

    pub fn is_namespaced(self) -> bool {
        use Kind::*;
        !matches!(self, Namespace | GatewayClass | ClusterIssuer | Package | ClusterValues | Snapshot)
    }

    pub fn is_route(self) -> bool {
        matches!(self, Self::HttpRoute | Self::TlsRoute)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
