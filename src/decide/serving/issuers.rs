//! Which issuer signs an order.

use super::model::Serving;
use super::orders::{Order, Orderer};
use super::world::Presence;
use crate::cluster::Object;
use crate::decide::{OwnIssuer, names};
use crate::kubernetes::{Kind, ParentId};

#[derive(Clone, Copy)]
pub enum Signer<'a> {
    /// The Issuer that we write beside a Gateway.
    Own(OwnIssuer<'a>),
    Seen(&'a Object),
    Missing {
        /// An issuer of that name, of the other kind or in another namespace.
        namesake: Option<&'a Object>,
    },
    /// It is an external issuer, or one that may come from elsewhere.
    Unknown,
}

impl<'a> Serving<'a> {
    pub fn signer_of(&self, order: &Order<'a>) -> Signer<'a> {
        self.find_signer(order).unwrap_or(Signer::Unknown)
    }

    fn find_signer(&self, order: &Order<'a>) -> Option<Signer<'a>> {
        let world = &self.world;
        match order.by {
            Orderer::Us(parent, certificate)
                if let Some(design) =
                    parent.design().filter(|design| design.is_own_issuer(&certificate.issuer)) =>
            {
                return design.own_issuer().map(Signer::Own);
            }
            // It only has to last until its move is finished.
            Orderer::Certificate(certificate) if world.is_kept(certificate) => return None,
            _ => {}
        }
        let named = order.issuer.as_ref().filter(|named| named.group == Kind::Issuer.group())?;
        let kind = [Kind::Issuer, Kind::ClusterIssuer].into_iter().find(|kind| kind.name() == named.kind)?;
        let namespace = if kind.is_namespaced() { order.namespace } else { "" };
        let gateway = names::gateway_of_issuer(&named.name).map(|name| ParentId::gateway(namespace, name));
        // Nothing is known of the Issuer of a refused Gateway.
        if let Some(gateway) = gateway.filter(|&id| self.cx().cluster.requests.get(id).is_some())
            && let Some(own) = self.parent(gateway)?.design().and_then(|design| design.own_issuer())
        {
            return Some(Signer::Own(own));
        }
        let presence = world.find(kind, namespace, &named.name, order.is_input());
        if let Presence::Present(issuer) = presence {
            // Helm prunes an issuer that its release had and no longer renders.
            let is_pruned = !world.is_now() && self.cx().cluster.inventory.is_of_this_release(issuer);
            return Some(if is_pruned { Signer::Missing { namesake: None } } else { Signer::Seen(issuer) });
        }
        let namesake = self.namesake(order.namespace, &named.name);
        let is_a_slip = namesake.is_some()
            && order.is_input()
            && world.has_read_all(kind)
            && !world.may_be_unrecognised(kind, namespace, &named.name);
        (is_a_slip || matches!(presence, Presence::Absent)).then_some(Signer::Missing { namesake })
    }

    /// The Issuer with this name in `namespace`, or else the ClusterIssuer, or else the first Issuer anywhere.
    fn namesake(&self, namespace: &str, name: &str) -> Option<&'a Object> {
        let elsewhere = || {
            let namespaces = self.indexes.issuer_namespaces.get_or_init(|| {
                let issuers = self.cx().cluster.inventory.of_kind(Kind::Issuer).iter().rev();
                issuers.map(|issuer| (issuer.name.clone(), issuer.namespace.clone())).collect()
            });
            self.world.get(Kind::Issuer, namespaces.get(name)?, name)
        };
        let beside = self.world.get(Kind::Issuer, namespace, name);
        beside.or_else(|| self.world.get(Kind::ClusterIssuer, "", name)).or_else(elsewhere)
    }
}
