//! Where a listener's certificate comes from.

use std::sync::Arc;

use serde::Serialize;

use super::{Hostname, Kind};
use crate::text::Str;
use crate::yaml::{Loc, Located};

#[derive(Clone, Debug)]
pub enum CertificateSource {
    /// A Certificate that we write. cert-manager fills the Secret of the same name.
    Ordered(Arc<Certificate>),
    /// A Secret that someone else fills.
    Existing(Arc<ExistingSecret>),
}

#[derive(Debug)]
pub struct ExistingSecret {
    name: Str,
    namespace: Option<Str>,
}

impl CertificateSource {
    /// `namespace` is none if the Secret is in the listener's own.
    pub fn existing(name: &str, namespace: Option<&str>) -> Self {
        Self::Existing(ExistingSecret { name: name.into(), namespace: namespace.map(Str::from) }.into())
    }

    pub fn secret_name(&self) -> &str {
        match self {
            Self::Ordered(certificate) => &certificate.name,
            Self::Existing(secret) => &secret.name,
        }
    }

    /// None if the Secret is in the listener's own namespace.
    pub fn secret_namespace(&self) -> Option<&str> {
        match self {
            Self::Ordered(_) => None,
            Self::Existing(secret) => secret.namespace.as_deref(),
        }
    }

    /// The Secret's namespace and name, for a listener in `own_namespace`.
    pub fn secret<'a>(&'a self, own_namespace: &'a str) -> (&'a str, &'a str) {
        (self.secret_namespace().unwrap_or(own_namespace), self.secret_name())
    }

    pub fn ordered(&self) -> Option<&Certificate> {
        if let Self::Ordered(certificate) = self { Some(certificate) } else { None }
    }
}

/// A Gateway shows only which Secret a listener uses, so that is all that is compared.
impl PartialEq for CertificateSource {
    fn eq(&self, other: &Self) -> bool {
        self.secret_name() == other.secret_name() && self.secret_namespace() == other.secret_namespace()
    }
}

#[derive(Clone, Debug)]
pub struct Certificate {
    /// Also the name of its Secret.
    pub name: Str,
    pub dns_names: Vec<Hostname>,
    pub issuer: Arc<IssuerRef>,
    /// Whether it tells cert-manager to attach HTTP-01 challenges to the Gateway or ListenerSet that uses it.
    /// An issuer that all tenants share cannot know that by itself.
    pub directs_challenges: bool,
}

impl Certificate {
    /// The fields that we write in its spec, in their order.
    pub const FIELDS: [&str; 3] = ["secretName", "issuerRef", "dnsNames"];
}

/// An issuer, as a Certificate refers to it.
#[derive(Clone, Debug, Serialize)]
pub struct IssuerRef {
    pub group: Str,
    pub kind: Str,
    pub name: Str,
    /// Where the values name it.
    #[serde(skip)]
    pub at: Loc,
}

impl IssuerRef {
    /// With cert-manager's defaults filled in.
    pub fn written(group: Option<&str>, kind: Option<&str>, name: Located) -> Arc<Self> {
        let (group, kind) = (group.unwrap_or(Kind::Issuer.group()), kind.unwrap_or(Kind::Issuer.name()));
        Arc::new(Self { group: group.into(), kind: kind.into(), name: name.value, at: name.at })
    }

    /// External issuers follow cert-manager's naming, as in `AWSPCAClusterIssuer`.
    pub fn is_cluster_wide(&self) -> bool {
        self.kind.contains("Cluster")
    }

    /// `Kind name`, or `Kind namespace/name` for a Certificate in `namespace`.
    pub fn shown(&self, namespace: &str) -> String {
        let (kind, name) = (self.kind.as_str(), self.name.as_str());
        if self.is_cluster_wide() {
            format!("{kind:.63} {name:.253}")
        } else {
            format!("{kind:.63} {namespace:.253}/{name:.253}")
        }
    }
}
