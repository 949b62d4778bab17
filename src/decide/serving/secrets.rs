//! Whether a listener gets its certificate: whether its Secret is there, or something will write it.

use super::entry_point::EntryPoint;
use super::model::Serving;
use super::orders::{Order, Orderer};
use super::parent::{HeldListener, SecretRef};
use super::presence::{Absence, Evidence, Presence};
use super::shim::ShimRefusal;
use crate::cluster::references::Need;
use crate::cluster::{Leaf, Object};
use crate::decide::{Emit, Purpose};
use crate::kubernetes::Kind;

pub enum SecretState<'a> {
    /// It exists, or something writes it.
    Found,
    Missing(Absence),
    /// The annotations ask gateway-shim for it, in a way that the shim refuses.
    ShimRefuses(ShimRefusal),
    /// It is the operator's wildcard Secret or a copy of that, and a snapshot shows that it is missing.
    WildcardMissing,
    /// It is a copy of the wildcard Secret that this output does not hold, and that nothing is known to make.
    CopyNotMade,
    /// The change under a plan removes this Certificate, which wrote it.
    LosesWriter(&'a Object),
    Unknown,
}

impl<'a> Serving<'a> {
    pub fn secret_state(&'a self, held: HeldListener<'a>, secret: SecretRef) -> SecretState<'a> {
        let (world, cx, SecretRef { namespace, name, .. }) = (&self.world, self.cx(), secret);
        let is_wildcard = cx.platform.certificates.wildcard_name() == Some(name);
        if held.has_our_certificate() && (!is_wildcard || held.parent.design().is_none()) {
            return SecretState::Found;
        }
        if is_wildcard && held.parent.design().is_some() && cx.cluster.inventory.is_complete(Kind::Secret) {
            return if self.lacks_wildcard(namespace) {
                SecretState::WildcardMissing
            } else {
                SecretState::Found
            };
        }
        let is_ordered = || self.writers_of(held, secret).iter().any(|order| order.namespace == namespace);
        if world.get(Kind::Secret, namespace, name).is_some()
            || world.is_copied(namespace, name)
            || is_ordered()
        {
            return SecretState::Found;
        }
        let is_for_own_file =
            cx.purpose == Purpose::Tenants && cx.emit == Emit::Objects && held.parent.design().is_some();
        if is_for_own_file
            && self.original_of(secret).is_some()
            && !cx.other_kinds.makes_secret(namespace, name)
        {
            return SecretState::CopyNotMade;
        }
        let may_be_ordered =
            !self.written_orders("", name).is_empty() || cx.left_out.contains(&Kind::Certificate);
        if may_be_ordered || world.may_be_unrecognised(Kind::Secret, namespace, name) {
            return SecretState::Unknown;
        }
        let fault = match world.find(held.parent.into(), Need::Certificate, secret.id()) {
            _ if let Some(refusal) = self.shim_refusal(held) => Some(SecretState::ShimRefuses(refusal)),
            Presence::Absent(Absence { evidence: Evidence::Removed, .. })
                if let Some(writer) =
                    self.earlier_writer(secret).filter(|_| !world.is_listed(Kind::Secret, true)) =>
            {
                Some(SecretState::LosesWriter(writer))
            }
            // A copy of the wildcard Secret is meant to have the name of one in another namespace.
            Presence::Absent(Absence { is_a_guess: true, .. }) if is_wildcard => None,
            Presence::Absent(absence) => Some(SecretState::Missing(absence)),
            Presence::Present(_) | Presence::Unknown => None,
        };
        match fault {
            None => SecretState::Unknown,
            // This comes last, since it goes through all of the input again.
            Some(_) if cx.other_kinds.makes_secret(namespace, name) => SecretState::Found,
            Some(fault) => fault,
        }
    }

    /// Whether a snapshot shows that this namespace lacks the operator's wildcard Secret, and nothing puts it there.
    pub fn lacks_wildcard(&'a self, namespace: &str) -> bool {
        let cx = self.cx();
        let is_absent = |name| {
            self.world.get(Kind::Secret, namespace, name).is_none()
                && !self.world.is_copied(namespace, name)
                && self.written_orders(namespace, name).is_empty()
                && !cx.other_kinds.makes_secret(namespace, name)
        };
        cx.cluster.inventory.is_complete(Kind::Secret)
            && cx.platform.certificates.wildcard_name().is_some_and(is_absent)
    }

    /// The certificate that a listener finds in this Secret, with the Secret that it was read from. For a copy of the
    /// wildcard Secret that is the original, if the render writes the copy or nothing is known of the copy.
    pub fn certificate_in(&self, secret: SecretRef<'a>) -> Option<(&'a Object, &'a Leaf)> {
        let of_original = || self.read_certificate(self.original_of(secret)?);
        if self.world.is_copied(secret.namespace, secret.name) {
            return of_original();
        }
        self.read_certificate(secret).or_else(of_original)
    }

    /// The wildcard Secret, if `secret` is a copy of it and holds another certificate.
    pub(super) fn other_original(&self, secret: SecretRef<'a>, content: &Leaf) -> Option<&'a Object> {
        let (original, leaf) = self.read_certificate(self.original_of(secret)?)?;
        (leaf.fingerprint != content.fingerprint).then_some(original)
    }

    /// None unless `secret` has the place of a copy of the operator's wildcard Secret.
    fn original_of(&self, secret: SecretRef<'a>) -> Option<SecretRef<'a>> {
        let platform = self.cx().platform;
        let is_copy = platform.certificates.wildcard_name() == Some(secret.name)
            && !platform.is_publisher(secret.namespace);
        is_copy.then_some(SecretRef { namespace: &platform.publishing.namespace, ..secret })
    }

    /// If the input's Secret is encrypted or a placeholder, the live one tells what it holds.
    fn read_certificate(
        &self,
        SecretRef { namespace, name, .. }: SecretRef,
    ) -> Option<(&'a Object, &'a Leaf)> {
        let read = |secret: &'a Object| Some((secret, secret.body.secret()?.certificate.get()?));
        let live = || self.cx().cluster.inventory.live(Kind::Secret, namespace, name);
        self.world.get(Kind::Secret, namespace, name).and_then(read).or_else(|| live().and_then(read))
    }

    /// The Certificate that wrote the Secret before the change under a plan.
    fn earlier_writer(&self, secret: SecretRef) -> Option<&'a Object> {
        self.cx()
            .earlier?
            .writers_of(secret.namespace, secret.name)
            .find(|certificate| certificate.is_input())
    }

    /// Whether the listener needs a ReferenceGrant for this Secret, and is known to have none. For some Secrets we
    /// write the grant ourselves.
    pub fn lacks_grant_for(&self, held: HeldListener<'a>, secret: SecretRef<'a>) -> bool {
        let is_granted_by_us = || {
            let granted = held.parent.design().map(|design| design.secrets_elsewhere()).unwrap_or_default();
            granted.get(secret.namespace).is_some_and(|names| names.contains(secret.name))
        };
        !held.has_our_certificate()
            && self.world.lacks_grant(held.parent.into(), secret.id())
            && !is_granted_by_us()
    }

    /// The Secrets that the listener serves with. Some controllers leave out those that they cannot use, as long as
    /// one is left.
    pub fn serving_secrets(&'a self, entry: &EntryPoint, held: HeldListener<'a>) -> Vec<SecretRef<'a>> {
        let all = held.secrets();
        if all.len() < 2
            || !entry.class().is_some_and(|class| self.cx().controller(class).serves_with_some_certificates)
        {
            return all;
        }
        let is_usable = |&secret: &SecretRef<'a>| {
            let is_missing = matches!(self.secret_state(held, secret), SecretState::Missing(absence) if !absence.is_a_guess);
            !is_missing && !self.lacks_grant_for(held, secret)
        };
        Some(Vec::from_iter(all.iter().copied().filter(is_usable)))
            .filter(|usable| !usable.is_empty())
            .unwrap_or(all)
    }

    /// Another Certificate that writes the order's Secret. A hand-written one with the very name of ours is none,
    /// since it is a `foreign-object`.
    pub fn rival_of(&'a self, order: &Order) -> Option<Order<'a>> {
        let first = self.written_orders(order.namespace, order.secret).into_iter().next()?;
        let is_a_rival = match (order.by, first.by) {
            (Orderer::Us(..), Orderer::Shim(_)) => true,
            (Orderer::Us(..), _) => first.name() != order.name(),
            _ => first.name() != order.name() && !order.namespace.is_empty(),
        };
        if is_a_rival { Some(first) } else { self.rival_in_shim(order) }
    }
}
