//! Whether the certificate in a listener's Secret is issued, is valid, and will be renewed in time.
//!
//! "Now" is when the snapshot was taken, so that the same files always give the same result. Without such
//! a time, no date is judged.

use std::collections::BTreeSet;
use std::time::Duration;

use super::issuers::Signer;
use super::model::Serving;
use super::orders::Order;
use super::parent::{HeldListener, SecretRef};
use crate::cluster::{Holdup, Leaf, Object};
use crate::findings::Code;
use crate::kubernetes::{Kind, Time, Validity, time_between};

/// How far the clock of the machine that took the snapshot may be behind an issuer's.
const CLOCK_SKEW: Duration = Duration::from_hours(1);

pub struct Concern<'a> {
    pub trouble: Trouble<'a>,
    /// The Certificate that renews it, or else its Secret.
    pub about: &'a Object,
    /// The input changes that Certificate's names or its issuer, or brings that issuer. So cert-manager will try anew.
    pub is_ordered_anew: bool,
    /// The Certificate or the Secret lists the code in `tenantgate/allow`.
    pub is_allowed_there: bool,
}

pub enum Trouble<'a> {
    HeldUp(Holdup),
    Expired(Time),
    NotYetValid(Time),
    /// It has less than a sixth of its life left, and no renewal is on schedule.
    ExpiresSoon(Time),
    /// It has more left, and nothing is known to renew it. An older snapshot does not tell when it ends.
    NotRenewed(Option<Time>),
    /// The Certificate that renews it belongs to an Ingress, and goes with that.
    GoesWithIngress,
    /// It is a copy of the wildcard Secret, and this original holds another certificate.
    StaleCopy(&'a Object),
}

impl Concern<'_> {
    pub fn code(&self) -> Code {
        if matches!(self.trouble, Trouble::HeldUp(_)) {
            Code::CertificateNotReady
        } else {
            Code::CertificateExpiring
        }
    }

    pub fn is_under_way(&self) -> bool {
        matches!(self.trouble, Trouble::HeldUp(Holdup::UnderWay))
    }

    /// Whether the certificate is good for a long time yet.
    pub fn leaves_it_valid(&self) -> bool {
        matches!(self.trouble, Trouble::NotRenewed(_) | Trouble::GoesWithIngress | Trouble::StaleCopy(_))
    }

    /// False if it may well pass by itself, or through something that we cannot see.
    pub fn is_certain(&self) -> bool {
        !self.leaves_it_valid() && !self.is_under_way() && !self.is_ordered_anew
    }
}

impl<'a> Serving<'a> {
    /// What is wrong with the certificate in one of a listener's Secrets.
    pub fn concerns(&'a self, held: HeldListener<'a>, secret: SecretRef<'a>) -> Vec<Concern<'a>> {
        let inventory = &self.cx().cluster.inventory;
        if inventory.of_kind(Kind::Certificate).is_empty() && inventory.of_kind(Kind::Secret).is_empty() {
            return Vec::new();
        }
        let orders = self.writers_of(held, secret);
        let order = orders.first();
        let mut concerns = self.concerns_of_secret(order, secret);
        let is_awaited =
            held.parent.design().and_then(|design| design.waiting.as_ref()).is_some_and(|waiting| {
                waiting.awaited.iter().any(|awaited| order.is_some_and(|order| order.name() == awaited.name))
            });
        // `move-waits` tells of that.
        concerns.retain(|concern| !concern.is_under_way() || !is_awaited);
        if order.is_none() && !held.has_our_certificate() {
            let lost = self.lost_renewal(secret);
            if lost.is_some() || concerns.is_empty() {
                concerns = Vec::from_iter(lost.or_else(|| self.undated_without_renewal(secret)));
            }
        }
        concerns
    }

    fn lost_renewal(&self, SecretRef { namespace, name, .. }: SecretRef<'a>) -> Option<Concern<'a>> {
        let goes = |writer: &&Object| {
            writer.owning_ingress().is_some_and(|owner| self.world.removes_ingress(namespace, owner))
        };
        let certificate = self.cx().cluster.all_writers_of(namespace, name).find(goes)?;
        Some(self.concern(Trouble::GoesWithIngress, certificate, None))
    }

    fn undated_without_renewal(
        &self,
        SecretRef { namespace, name, .. }: SecretRef<'a>,
    ) -> Option<Concern<'a>> {
        let inventory = &self.cx().cluster.inventory;
        let is_undated = inventory.taken_at().is_none() && inventory.is_complete(Kind::Certificate);
        let secret =
            self.world.get(Kind::Secret, namespace, name).filter(|secret| is_undated && secret.is_live())?;
        (!self.may_be_renewed(None, secret)).then(|| self.concern(Trouble::NotRenewed(None), secret, None))
    }

    /// The same for any Secret. `order` is what writes it.
    pub(super) fn concerns_of_secret(
        &'a self,
        order: Option<&Order<'a>>,
        secret: SecretRef<'a>,
    ) -> Vec<Concern<'a>> {
        let content = self.certificate_in(secret);
        let mut concerns = Vec::from_iter(order.and_then(|order| self.holdup_of(order)));
        // Another finding says why it is not ready.
        concerns
            .retain(|concern| !concern.is_under_way() || !order.is_some_and(|order| self.is_hopeless(order)));
        if let Some((copy, leaf)) = content
            && let Some(original) = self.other_original(secret, leaf)
            && order.is_none_or(|order| order.namespace != secret.namespace)
        {
            // Whatever renews the original has not reached this copy.
            let trouble = self.trouble_with(leaf.validity, false).unwrap_or(Trouble::StaleCopy(original));
            concerns.push(self.concern(trouble, copy, None));
        } else {
            concerns.extend(self.expiry_of(order, content));
        }
        concerns
    }

    /// Whether the order's issuer is missing, or cannot prove one of its names.
    fn is_hopeless(&'a self, order: &Order<'a>) -> bool {
        let signer = self.signer_of(order);
        matches!(signer, Signer::Missing) || self.obstacle(order, signer).is_some()
    }

    /// Why cert-manager has not issued or renewed this order.
    pub fn holdup_of(&self, order: &Order<'a>) -> Option<Concern<'a>> {
        let certificate = self.with_status(Kind::Certificate, order.namespace, order.name())?;
        let issuer =
            order.issuer.as_ref().filter(|named| named.group == Kind::Issuer.group()).and_then(|named| {
                let kind = Kind::named(&named.kind)?;
                self.with_status(kind, if kind.is_namespaced() { order.namespace } else { "" }, &named.name)
            });
        let holdup = certificate.holdup(issuer, self.cx().cluster.inventory.taken_at())?;
        Some(self.concern(Trouble::HeldUp(holdup), certificate, Some(order)))
    }

    fn expiry_of(
        &self,
        order: Option<&Order<'a>>,
        content: Option<(&'a Object, &Leaf)>,
    ) -> Option<Concern<'a>> {
        let now = self.cx().cluster.inventory.taken_at()?;
        let certificate =
            order.and_then(|order| self.with_status(Kind::Certificate, order.namespace, order.name()));
        let status = certificate.and_then(Object::status);
        let validity = content.map(|(_, leaf)| leaf.validity).or_else(|| status.as_ref()?.validity())?;
        let about = certificate.or(content.map(|(secret, _)| secret))?;
        let is_on_schedule = status.is_some_and(|status| status.is_on_schedule(now));
        let trouble = match self.trouble_with(validity, is_on_schedule) {
            // A certificate of the input may be newer than the snapshot.
            Some(Trouble::NotYetValid(_)) if content.is_some_and(|(secret, _)| !secret.is_live()) => {
                return None;
            }
            Some(trouble) => trouble,
            None if self.may_be_renewed(order, about) => return None,
            None => Trouble::NotRenewed(Some(validity.not_after)),
        };
        Some(self.concern(trouble, about, order))
    }

    fn trouble_with(&self, validity: Validity, is_on_schedule: bool) -> Option<Trouble<'a>> {
        let now = self.cx().cluster.inventory.taken_at()?;
        if validity.not_after < now {
            Some(Trouble::Expired(validity.not_after))
        } else if time_between(now, validity.not_before) > CLOCK_SKEW {
            Some(Trouble::NotYetValid(validity.not_before))
        } else if validity.is_nearly_over(now) && !is_on_schedule {
            Some(Trouble::ExpiresSoon(validity.not_after))
        } else {
            None
        }
    }

    /// `about` is the Secret if there is no order.
    fn may_be_renewed(&self, order: Option<&Order>, about: &Object) -> bool {
        let cx = self.cx();
        if let Some(order) = order {
            return !self
                .world
                .get(Kind::Certificate, order.namespace, order.name())
                .is_some_and(Object::forbids_renewal);
        }
        cx.cluster.inventory.is_unreadable(Kind::Certificate)
            || cx.left_out.contains(&Kind::Certificate)
            || about.owners().any(|owner| owner.kind.text() != Some(Kind::Certificate.name()))
            || cx.other_kinds.makes_secret(&about.namespace, &about.name)
    }

    fn concern(&self, trouble: Trouble<'a>, about: &'a Object, order: Option<&Order<'a>>) -> Concern<'a> {
        let is_ordered_anew = order.is_some_and(|order| self.differs_from(order, about));
        let mut concern = Concern { trouble, about, is_ordered_anew, is_allowed_there: false };
        let written = self.world.get(about.kind, &about.namespace, &about.name);
        concern.is_allowed_there = written.into_iter().chain([about]).any(|one| one.allows(concern.code()));
        concern
    }

    /// Whether the order asks for something else than `running` does. That is a Secret if the order is new.
    fn differs_from(&self, order: &Order<'a>, running: &Object) -> bool {
        if running.is_live() && self.has_new_issuer(order) {
            return true;
        }
        let Some(running) = Order::of_certificate(running) else { return order.is_input() };
        let issuer =
            |order: &Order| order.issuer.as_ref().map(|named| (named.kind.clone(), named.name.clone()));
        BTreeSet::from_iter(order.names.iter()) != BTreeSet::from_iter(running.names.iter())
            || order.issuer.is_some() && issuer(order) != issuer(&running)
    }

    /// Whether the order's issuer is in the input, and not yet in the cluster.
    fn has_new_issuer(&self, order: &Order<'a>) -> bool {
        let Signer::Seen(issuer) = self.signer_of(order) else { return false };
        self.cx().cluster.inventory.lacks(issuer.kind, &issuer.namespace, &issuer.name)
    }

    /// The form of an object that has a status: the live one, or the input's if a snapshot is the input.
    fn with_status(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'a Object> {
        let forms =
            [self.cx().cluster.inventory.live(kind, namespace, name), self.world.get(kind, namespace, name)];
        forms
            .into_iter()
            .flatten()
            .find(|form| form.content.whole().is_some_and(|whole| whole.get("status").is_map()))
    }
}
