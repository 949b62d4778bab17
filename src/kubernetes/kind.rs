//! The kinds of object that are read.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::yaml::Head;

enum Scope {
    Namespaced,
    Cluster,
}

macro_rules! kinds {
    ($($variant:ident $name:literal $api_version:literal $scope:ident;)*) => {
        /// Ordered as a tenant's objects are in the output.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind { $($variant,)* }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The type that we write. Any version of the group is read.
            pub fn head(self) -> Head<'static> {
                match self { $(Self::$variant => Head { api_version: $api_version, kind: $name },)* }
            }

            pub fn is_namespaced(self) -> bool {
                match self { $(Self::$variant => matches!(Scope::$scope, Scope::Namespaced),)* }
            }
        }
    };
}

kinds! {
    Namespace "Namespace" "v1" Cluster;
    GatewayClass "GatewayClass" "gateway.networking.k8s.io/v1" Cluster;
    ClusterIssuer "ClusterIssuer" "cert-manager.io/v1" Cluster;
    Tenant "Tenant" "apps.cozystack.io/v1alpha1" Namespaced;
    TenantGateway "TenantGateway" "gateway.cozystack.io/v1alpha1" Namespaced;
    Gateway "Gateway" "gateway.networking.k8s.io/v1" Namespaced;
    ListenerSet "ListenerSet" "gateway.networking.k8s.io/v1" Namespaced;
    Issuer "Issuer" "cert-manager.io/v1" Namespaced;
    Certificate "Certificate" "cert-manager.io/v1" Namespaced;
    HttpRoute "HTTPRoute" "gateway.networking.k8s.io/v1" Namespaced;
    GrpcRoute "GRPCRoute" "gateway.networking.k8s.io/v1" Namespaced;
    TlsRoute "TLSRoute" "gateway.networking.k8s.io/v1" Namespaced;
    TcpRoute "TCPRoute" "gateway.networking.k8s.io/v1alpha2" Namespaced;
    UdpRoute "UDPRoute" "gateway.networking.k8s.io/v1alpha2" Namespaced;
    Ingress "Ingress" "networking.k8s.io/v1" Namespaced;
    ReferenceGrant "ReferenceGrant" "gateway.networking.k8s.io/v1beta1" Namespaced;
    Secret "Secret" "v1" Namespaced;
    Service "Service" "v1" Namespaced;
    HelmRelease "HelmRelease" "helm.toolkit.fluxcd.io/v2" Namespaced;
    AdmissionPolicy "ValidatingAdmissionPolicy" "admissionregistration.k8s.io/v1" Cluster;
    Package "Package" "cozystack.io/v1alpha1" Cluster;
    ClusterValues "ClusterValues" "tenantgate/v1alpha1" Cluster;
    Snapshot "Snapshot" "tenantgate/v1alpha1" Cluster;
}

impl Kind {
    /// The kind of our redirects, and of cert-manager's challenges.
    pub const REDIRECT: Self = Self::HttpRoute;
    /// The kinds that a Gateway's request can own.
    pub const OWNABLE: [Self; 6] = [
        Self::Gateway,
        Self::ListenerSet,
        Self::Issuer,
        Self::Certificate,
        Self::REDIRECT,
        Self::ReferenceGrant,
    ];

    /// The kinds that a release brings for one hostname.
    pub const OF_SET: [Self; 3] = [Self::ListenerSet, Self::Certificate, Self::REDIRECT];

    pub fn of(head: Head) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == head.kind && kind.group() == head.group())
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == name)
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

    /// As the API server's paths spell it.
    pub fn plural(self) -> String {
        let name = self.name().to_ascii_lowercase();
        if let Some(stem) = name.strip_suffix("cy") {
            return format!("{stem}cies");
        }
        format!("{name}{}", if name.ends_with('s') { "es" } else { "s" })
    }

    pub fn version(self) -> &'static str {
        self.head().api_version.rsplit('/').next().unwrap_or_default()
    }

    pub fn group(self) -> &'static str {
        self.head().group()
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
