//! What an object asks an issuer to sign: a Certificate, or a Gateway through cert-manager's gateway-shim.

use super::specs::{CertificateSpec, WrittenIssuerRef};
use crate::kubernetes::Kind;
use crate::platform::Platform;
use crate::yaml::Located;

impl CertificateSpec {
    pub fn names_an_issuer_of(&self, platform: &Platform) -> bool {
        let WrittenIssuerRef { name, kind, group } = &*self.issuer;
        let (kind, group) =
            (kind.text().unwrap_or(Kind::Issuer.name()), group.text().unwrap_or(Kind::Issuer.group()));
        platform
            .issuers()
            .any(|issuer| name.text() == Some(&issuer.name) && issuer.kind == kind && issuer.group == group)
    }

    /// The DNS names, and the common name if it looks like one.
    pub fn names(&self) -> impl Iterator<Item = Located> {
        let common =
            self.common_name.get().filter(|name| name.value.contains('.') && !name.value.contains(' '));
        self.dns_names.iter().cloned().chain(common)
    }
}
