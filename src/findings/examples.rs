//! For some findings, a bad input and its repair. The tests run both sides of each.

use super::Code;

impl Code {
    /// A diff, from manifests that raise this finding to manifests that do not.
    pub(crate) fn example(self) -> Option<&'static str> {
        Some(match self {
            Self::BackendMissing => include_str!("examples/backend-missing.diff"),
            Self::CertificateConflict => include_str!("examples/certificate-conflict.diff"),
            Self::CertificateNotIssuable => include_str!("examples/certificate-not-issuable.diff"),
            Self::ConnectionReuse => include_str!("examples/connection-reuse.diff"),
            Self::HostnameNotCovered => include_str!("examples/hostname-not-covered.diff"),
            Self::HttpsMissing => include_str!("examples/https-missing.diff"),
            Self::InvalidListener => include_str!("examples/invalid-listener.diff"),
            Self::IssuerMissing => include_str!("examples/issuer-missing.diff"),
            Self::PlaintextRoute => include_str!("examples/plaintext-route.diff"),
            Self::PolicyTargetMissing => include_str!("examples/policy-target-missing.diff"),
            Self::RedirectLoop => include_str!("examples/redirect-loop.diff"),
            Self::RefNotPermitted => include_str!("examples/ref-not-permitted.diff"),
            Self::RouteShadowed => include_str!("examples/route-shadowed.diff"),
            Self::SecretMissing => include_str!("examples/secret-missing.diff"),
            _ => return None,
        })
    }
}
