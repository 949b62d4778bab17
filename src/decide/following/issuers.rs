//! Which issuer signs an order.

use std::collections::HashMap;

use super::existence::{has_read_all, is_missing, may_be_seen};
use super::orders::{Order, Orderer};
use crate::cluster::Object;
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::design::OwnIssuer;
use crate::decide::names;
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

pub struct Issuers<'a> {
    cx: Context<'a>,
    decision: &'a Decision<'a>,
    /// For each name, the ClusterIssuer that has it, or else the first Issuer.
    by_name: HashMap<&'a str, &'a Object>,
}

impl<'a> Issuers<'a> {
    pub(super) fn new(cx: Context<'a>, decision: &'a Decision<'a>) -> Self {
        let inventory = &cx.cluster.inventory;
        let issuers = inventory.of_kind(Kind::ClusterIssuer).iter().chain(inventory.of_kind(Kind::Issuer));
        Self { cx, decision, by_name: issuers.rev().map(|&issuer| (issuer.name.as_str(), issuer)).collect() }
    }

    pub fn signer_of(&self, order: &Order<'a>) -> Signer<'a> {
        self.find(order).unwrap_or(Signer::Unknown)
    }

    fn find(&self, order: &Order<'a>) -> Option<Signer<'a>> {
        if let Orderer::Us(holder, certificate) = order.by
            && let Some(design) = holder.design().filter(|design| design.is_own_issuer(&certificate.issuer))
        {
            return design.own_issuer().map(Signer::Own);
        }
        let (cx, named) =
            (self.cx, order.issuer.as_ref().filter(|named| named.group == Kind::Issuer.group())?);
        let kind = [Kind::Issuer, Kind::ClusterIssuer].into_iter().find(|kind| kind.name() == named.kind)?;
        let namespace = if kind.is_namespaced() { order.namespace } else { "" };
        if let Some(name) = names::gateway_of_issuer(&named.name)
            && let Some(gateway) = self.decision.gateway(ParentId::gateway(namespace, name))
            && let Some(own) = gateway.design.as_ref()?.own_issuer()
        {
            return Some(Signer::Own(own));
        }
        if may_be_seen(cx, kind, namespace, &named.name) {
            return cx.cluster.inventory.get(kind, namespace, &named.name).map(Signer::Seen);
        }
        let beside = cx.cluster.inventory.get(Kind::Issuer, order.namespace, &named.name);
        let namesake = beside.or(self.by_name.get(named.name.as_str()).copied());
        let is_a_slip = namesake.is_some() && order.is_input() && has_read_all(cx, kind);
        (is_a_slip || is_missing(cx, kind, namespace, &named.name, order.is_input()))
            .then_some(Signer::Missing { namesake })
    }
}
