//! The sites of an Ingress, and whether they work. Their entry point is the Ingress's class.

use super::issuers::Signer;
use super::model::Serving;
use super::orders::Order;
use super::parent::SecretRef;
use super::references::Resolution;
use super::renewal::Concern;
use super::site::Health;
use crate::cluster::Object;
use crate::cluster::ingress::IngressHost;
use crate::cluster::references::{Need, Reference};
use crate::findings::Code;
use crate::kubernetes::Kind;

/// One host of one Ingress.
#[derive(Clone, Copy)]
pub struct IngressSite<'a> {
    pub serving: &'a Serving<'a>,
    pub ingress: &'a Object,
    pub host: &'a IngressHost<'a>,
}

/// Stands where a report has a Gateway. No namespace can have this name.
pub fn entry_point_of(ingress: &Object) -> String {
    format!("IngressClass/{}", ingress.ingress_class().unwrap_or("default"))
}

impl<'a> IngressSite<'a> {
    pub fn secret(self) -> Option<SecretRef<'a>> {
        let secret = self.host.secret.as_ref()?;
        Some(SecretRef {
            namespace: &self.ingress.namespace,
            name: &secret.value,
            at: secret.at,
            namespace_at: secret.at,
        })
    }

    /// What writes its Secret.
    pub fn order(self) -> Option<Order<'a>> {
        self.serving
            .writers_of_secret(self.secret()?)
            .into_iter()
            .min_by_key(|order| !order.covers(&self.host.name.value))
    }

    /// Those to its Services, and the one to its Secret.
    pub fn references(self) -> impl Iterator<Item = Reference> {
        let secret =
            self.host.secret.clone().map(|name| Reference::to(Need::Certificate, Kind::Secret, name));
        self.host.paths.iter().filter_map(|path| path.backend.as_reference()).chain(secret)
    }

    pub fn concerns(self) -> Vec<Concern<'a>> {
        self.secret()
            .map(|secret| self.serving.concerns_of_secret(self.order().as_ref(), secret))
            .unwrap_or_default()
    }

    /// None if it has no Secret, or if nothing tells. Of Secrets that list no hosts, the controller picks one that fits.
    pub fn is_covered(self) -> Option<bool> {
        let name = &self.host.name.value;
        let by_content = || Some(self.serving.certificate_in(self.secret()?)?.1.covers(name));
        let is_covered = self.order().map(|order| order.covers(name)).or_else(by_content)?;
        let has_choice = self.ingress.body.ingress()?.tls.iter().any(|entry| entry.hosts.is_empty());
        (is_covered || !has_choice).then_some(is_covered)
    }

    pub fn health(self) -> Health {
        let (serving, id) = (self.serving, self.ingress.id());
        let of_reference = |reference: Reference| match serving.resolve(self.ingress.into(), &reference) {
            Resolution::Found => Health::Works,
            Resolution::Fails(flaw) if !flaw.is_a_guess() => Health::Fails(flaw.code(id, reference.need)),
            Resolution::Fails(_) | Resolution::Unknown => Health::Unknown,
        };
        let of_order = self.order().map(|order| match serving.signer_of(&order) {
            Signer::Missing => Health::Fails(Code::IssuerMissing),
            signer if serving.obstacle(&order, signer).is_some() => {
                Health::Fails(Code::CertificateNotIssuable)
            }
            Signer::Unknown => Health::Unknown,
            Signer::Own(_) | Signer::Seen(_) => Health::Works,
        });
        let of_concerns =
            self.concerns().into_iter().filter(Concern::is_certain).map(|one| Health::Fails(one.code()));
        let of_coverage =
            (self.is_covered() == Some(false)).then_some(Health::Fails(Code::HostnameNotCovered));
        let unless_silenced = |health| match health {
            Health::Fails(code) if serving.cx().strictness.silences(code, self.ingress.allows(code)) => {
                Health::Unknown
            }
            other => other,
        };
        let parts = self.references().map(of_reference).chain(of_order).chain(of_concerns).chain(of_coverage);
        Health::of_all(parts.map(unless_silenced))
    }
}
