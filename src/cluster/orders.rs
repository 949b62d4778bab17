//! What an object asks an issuer to sign: a Certificate, or a Gateway or ListenerSet through
//! cert-manager's gateway-shim.

use serde_json::Value as Json;

use super::object::Object;
use super::specs::{CertificateSpec, IssuerSpec, WrittenIssuerRef};
use crate::kubernetes::{Kind, withheld};
use crate::platform::{Acme, Platform};
use crate::policy::{IssuerId, shim};
use crate::yaml::Located;

/// A common name can also be that of a person or a company.
fn looks_like_hostname(common_name: &Located) -> bool {
    common_name.value.contains('.') && !common_name.value.contains(' ')
}

impl CertificateSpec {
    pub fn names_an_issuer_of(&self, platform: &Platform) -> bool {
        let WrittenIssuerRef { name, kind, group } = &*self.issuer;
        let named = IssuerId::new(group.text(), kind.text(), name.text().unwrap_or_default());
        IssuerId::of_platform(platform).any(|issuer| issuer == named)
    }

    /// The names that it claims: the DNS names, and the common name if it looks like one. Some clients still
    /// accept a certificate by that.
    pub fn names(&self) -> impl Iterator<Item = Located> {
        self.dns_names.iter().cloned().chain(self.common_name.get().filter(looks_like_hostname))
    }
}

/// One of Let's Encrypt's servers, as an issuer uses it.
#[derive(Clone, Copy)]
pub struct LetsEncrypt {
    pub server: Acme,
    /// In one certificate.
    pub most_names: usize,
}

impl LetsEncrypt {
    pub fn new(server: Acme, profile: Option<&str>) -> Self {
        Self {
            server,
            most_names: if matches!(profile, Some("tlsserver" | "shortlived")) { 25 } else { 100 },
        }
    }
}

impl IssuerSpec {
    /// None for any other issuer.
    pub fn lets_encrypt(&self) -> Option<LetsEncrypt> {
        let acme = self.acme.as_ref()?;
        Some(LetsEncrypt::new(Acme::at(acme.server.text()?)?, acme.profile.text()))
    }
}

impl Object {
    /// The name of the Secret that this Certificate writes.
    pub fn written_secret(&self) -> Option<&str> {
        self.body.certificate()?.secret_name.text()
    }

    /// The spec with which a waiting move writes this live Certificate or Issuer out again. If a snapshot withholds
    /// a part of a Certificate's field, the field is taken from `certificateSpec`, where it came from.
    pub fn kept_spec(&self, platform: &Platform) -> Json {
        let mut spec = self.content.whole().map(|whole| whole.get("spec").to_json()).unwrap_or_default();
        for (key, value) in spec.as_object_mut().into_iter().flatten() {
            let stated = platform.certificates.spec.get(key);
            if self.kind == Kind::Certificate && withheld::is_in(value) && !stated.is_null() {
                *value = stated.to_json();
            }
        }
        spec
    }

    /// Whether gateway-shim made this Certificate.
    pub fn is_made_by_shim(&self) -> bool {
        self.owners_of_kind(Kind::Gateway).chain(self.owners_of_kind(Kind::ListenerSet)).next().is_some()
    }

    /// The names that this Gateway or ListenerSet asks the gateway-shim for besides its listeners' own.
    pub fn shim_names(&self) -> Vec<(&'static str, Located)> {
        match self.kind {
            Kind::Gateway | Kind::ListenerSet => shim_names(|key| self.annotation(key)),
            _ => Vec::new(),
        }
    }
}

/// The further names that annotations ask the gateway-shim for, each with the annotation that holds it.
pub fn shim_names(annotation: impl Fn(&str) -> Option<Located>) -> Vec<(&'static str, Located)> {
    let mut names = Vec::new();
    if let Some(joined) = annotation(shim::ALT_NAMES) {
        names.extend(joined.split().into_iter().map(|name| (shim::ALT_NAMES, name)));
    }
    if let Some(name) = annotation(shim::COMMON_NAME).filter(looks_like_hostname) {
        names.push((shim::COMMON_NAME, name));
    }
    names
}
