//! Which issuer signs an order.

use super::model::Serving;
use super::orders::{Order, Orderer};
use super::presence::{Absence, Evidence, Presence};
use super::references::Flaw;
use crate::cluster::Object;
use crate::cluster::references::{Id, Need};
use crate::decide::{OwnIssuer, names};
use crate::kubernetes::{Kind, ParentId, Type};

#[derive(Clone, Copy)]
pub enum Signer<'a> {
    /// The Issuer that we write beside a Gateway.
    Own(OwnIssuer<'a>),
    Seen(&'a Object),
    Missing,
    /// It is an external issuer, or one that may come from elsewhere.
    Unknown,
}

impl<'a> Serving<'a> {
    pub fn signer_of(&self, order: &Order<'a>) -> Signer<'a> {
        match self.find_signer(order) {
            Some(Ok(signer)) => signer,
            Some(Err(flaw)) if !flaw.is_a_guess() => Signer::Missing,
            _ => Signer::Unknown,
        }
    }

    /// Why the order's issuer cannot be found.
    pub fn flaw_of_issuer(&self, order: &Order<'a>) -> Option<Flaw> {
        self.find_signer(order)?.err()
    }

    fn find_signer(&self, order: &Order<'a>) -> Option<Result<Signer<'a>, Flaw>> {
        let world = &self.world;
        match order.by {
            Orderer::Us(parent, certificate)
                if let Some(design) =
                    parent.design().filter(|design| design.is_own_issuer(&certificate.issuer)) =>
            {
                return design.own_issuer().map(Signer::Own).map(Ok);
            }
            // It only has to last until its move is finished.
            Orderer::Certificate(certificate) if world.is_kept(certificate) => return None,
            _ => {}
        }
        let named = order.issuer.as_ref()?;
        let of_type = Type::new(&named.group, &named.kind);
        let Some(kind) = of_type.as_kind().filter(|_| Need::Issuer.is_met_by(of_type)) else {
            let is_wrong = named.group == Kind::Issuer.group() || of_type.meant().is_some();
            return is_wrong.then_some(Err(Flaw::WrongType));
        };
        let namespace = if kind.is_namespaced() { order.namespace } else { "" };
        let gateway = names::gateway_of_issuer(&named.name).map(|name| ParentId::gateway(namespace, name));
        // Nothing is known of the Issuer of a refused Gateway.
        if let Some(gateway) = gateway.filter(|&id| self.cx().cluster.requests.get(id).is_some())
            && let Some(own) = self.parent(gateway)?.design().and_then(|design| design.own_issuer())
        {
            return Some(Ok(Signer::Own(own)));
        }
        let from = match order.by {
            Orderer::Us(parent, _) | Orderer::Shim(parent) => parent.into(),
            Orderer::Certificate(certificate) => certificate.into(),
        };
        match world.find(from, Need::Issuer, Id::new(kind, namespace, &named.name)) {
            // Helm prunes an issuer that its release had and no longer renders.
            Presence::Present(Some(issuer))
                if !world.is_now() && self.cx().cluster.inventory.is_of_this_release(issuer) =>
            {
                Some(Err(Flaw::Missing(Absence {
                    evidence: Evidence::Removed,
                    meant: None,
                    is_a_guess: false,
                })))
            }
            Presence::Present(issuer) => issuer.map(Signer::Seen).map(Ok),
            Presence::Absent(absence) => Some(Err(Flaw::Missing(absence))),
            Presence::Unknown => None,
        }
    }
}
