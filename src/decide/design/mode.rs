//! The certificate mode, which says where the certificates of a Gateway's derived listeners come from.

use super::class::ResolvedClass;
use crate::cluster::Request;
use crate::findings::Draft;
use crate::kubernetes::IssuerRef;
use crate::platform::{Acme, Platform, Provider, Sharing, Solver};

#[derive(Clone, Copy, Debug)]
pub enum CertMode<'a> {
    Edge,
    ExistingSecret {
        secret: &'a str,
        /// The namespace that holds the Secret and grants its use. None if the Gateway's own namespace has it.
        granted_by: Option<&'a str>,
    },
    Dns01(Issuer<'a>),
    Http01(Issuer<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum Issuer<'a> {
    Own(OwnIssuer<'a>),
    /// The `issuerRef` of the values.
    Named(&'a IssuerRef),
}

/// The ACME Issuer that we write beside a Gateway.
#[derive(Clone, Copy, Debug)]
pub struct OwnIssuer<'a> {
    pub acme: Acme,
    /// None if it solves by HTTP-01.
    pub provider: Option<&'a Provider>,
}

/// The `issuerRef` of this Gateway, or else of its class, or else of the platform.
pub fn issuer_in_values<'a>(
    platform: &'a Platform,
    class: &ResolvedClass,
    request: &Request<'a>,
) -> Option<&'a IssuerRef> {
    request.stated.and_then(|stated| stated.issuer.as_ref()).or_else(|| platform.issuer_of(&class.name))
}

impl<'a> CertMode<'a> {
    /// The namespace of the wildcard Secret, if the Gateway uses it there through our ReferenceGrant.
    pub fn granted_by(&self) -> Option<&'a str> {
        if let Self::ExistingSecret { granted_by, .. } = self { *granted_by } else { None }
    }

    pub const EXISTING_SECRET: &'static str = "existingSecret";

    /// The first match wins: an edge class, the operator's Secret, then the solver.
    /// A mistake in a value refuses the Gateway only if its mode reads that value.
    pub fn derive(
        platform: &'a Platform,
        class: &ResolvedClass,
        request: &Request<'a>,
    ) -> Result<Self, Vec<Draft>> {
        let certificates = &platform.certificates;
        if class.is_edge {
            return Ok(Self::Edge);
        }
        if let Some(secret) = &certificates.wildcard {
            if !secret.errors.is_empty() {
                return Err(secret.errors.clone());
            }
            let is_granted = platform.sharing(&request.namespace) == Sharing::Grant
                && !platform.is_publisher(&request.namespace);
            let granted_by = is_granted.then_some(platform.publishing.namespace.as_str());
            return Ok(Self::ExistingSecret { secret: &secret.name.value, granted_by });
        }
        let issuer = match issuer_in_values(platform, class, request) {
            Some(named) => Ok(Issuer::Named(named)),
            None => OwnIssuer::derive(platform).map(Issuer::Own),
        };
        match (&certificates.solver, issuer) {
            (Ok(Solver::Dns01), Ok(issuer)) => Ok(Self::Dns01(issuer)),
            (Ok(Solver::Http01), Ok(issuer)) => Ok(Self::Http01(issuer)),
            (solver, issuer) => {
                Err([solver.clone().err(), issuer.err()].into_iter().flatten().flatten().collect())
            }
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Edge => "edge",
            Self::ExistingSecret { .. } => Self::EXISTING_SECRET,
            Self::Dns01(_) => "dns01",
            Self::Http01(_) => "http01",
        }
    }

    /// None in the modes that order no certificates.
    pub fn issuer(self) -> Option<Issuer<'a>> {
        if let Self::Dns01(issuer) | Self::Http01(issuer) = self { Some(issuer) } else { None }
    }

    /// The operator's wildcard Secret, under `existingSecret`.
    pub fn secret(self) -> Option<&'a str> {
        if let Self::ExistingSecret { secret, .. } = self { Some(secret) } else { None }
    }
}

impl<'a> OwnIssuer<'a> {
    fn derive(platform: &'a Platform) -> Result<Self, Vec<Draft>> {
        let certificates = &platform.certificates;
        let provider = match certificates.solver {
            Ok(Solver::Dns01) => certificates.provider.as_ref().map(Some),
            _ => Ok(None),
        };
        match (provider, certificates.acme.as_ref()) {
            (Ok(provider), Ok(&acme)) => Ok(Self { acme, provider }),
            (provider, acme) => {
                Err([provider.err(), acme.err()].into_iter().flatten().flatten().cloned().collect())
            }
        }
    }
}
