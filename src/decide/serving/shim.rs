//! The Certificates that cert-manager's gateway-shim makes for annotated Gateways and ListenerSets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::model::{Place, SecretId, Serving, ShimOrder};
use super::orders::Order;
use super::parent::{HeldListener, Parent, Slot};
use crate::kubernetes::{CertificateSource, Hostname, IssuerRef, Kind};
use crate::policy::shim;
use crate::text::Str;
use crate::yaml::{Loc, Located};

/// The shim refuses a `cluster-issuer` that has another annotation for the issuer beside it.
pub struct ShimRefusal {
    pub beside: &'static str,
    pub at: Loc,
    /// A ListenerSet has that annotation from its Gateway.
    pub is_inherited: bool,
}

/// The annotation that turns gateway-shim on for one of our Gateways, although its Secret has a writer already.
pub struct NeedlessShim<'a> {
    pub key: &'static str,
    pub value: Located,
    pub source: &'a CertificateSource,
}

impl<'a> Serving<'a> {
    /// Empty for the cluster as it runs now, whose state holds the shim's Certificates themselves.
    pub(super) fn shim_orders(&self) -> &BTreeMap<SecretId, ShimOrder> {
        self.indexes.shim_orders.get_or_init(|| {
            let mut orders = BTreeMap::new();
            // On our Gateways, the shim is meant only for the Secrets that stated listeners name.
            let may_ask = |parent: &Parent| {
                parent.design().map_or(parent.object().is_some(), |ours| {
                    !ours.stated.is_empty() && parent.id == parent.gateway
                })
            };
            for (place, parent) in
                self.placed_parents().filter(|(_, parent)| !self.world.is_now() && may_ask(parent))
            {
                self.add_shim_orders(place, parent, &mut orders);
            }
            orders
        })
    }

    fn add_shim_orders(&self, place: Place, parent: &Parent, orders: &mut BTreeMap<SecretId, ShimOrder>) {
        let (cx, namespace) = (self.cx(), parent.id.namespace);
        let Some(Ok(issuer)) = self.shim_issuer(parent) else { return };
        let further = parent.annotation(cx, shim::ALT_NAMES).map(|joined| joined.split()).unwrap_or_default();
        let further = Vec::from_iter(further.iter().filter_map(|name| Hostname::parse(&name.value)));
        let mut wanted: BTreeMap<Str, Vec<Hostname>> = BTreeMap::new();
        for held in self
            .shim_listeners(parent, place.1)
            .filter(|held| parent.design().is_none() || !held.has_our_certificate())
        {
            for secret in held.secrets() {
                wanted
                    .entry(secret.name.into())
                    .or_default()
                    .extend(held.listener.hostname.iter().chain(&further).cloned());
            }
        }
        // The shim names a Certificate after its Secret. It leaves one of that name alone that it did not make.
        for (secret, names) in wanted {
            let existing = self.world.get(Kind::Certificate, namespace, &secret);
            if existing.is_some_and(|existing| !existing.is_made_by_shim()) {
                continue;
            }
            let Some(first) = orders.get_mut(&(namespace.into(), secret.clone())) else {
                let (common_name, issuer) = (parent.annotation(cx, shim::COMMON_NAME), issuer.clone());
                orders.insert(
                    (namespace.into(), secret),
                    ShimOrder { parent: place, names, common_name, issuer, rival: None },
                );
                continue;
            };
            let is_issued_for_both = existing
                .and_then(Order::of_certificate)
                .is_some_and(|issued| first.names.iter().chain(&names).all(|name| issued.covers(name)));
            if BTreeSet::from_iter(&first.names) != BTreeSet::from_iter(&names) && !is_issued_for_both {
                first.rival = Some(place);
                first.names.extend(names);
            }
        }
    }

    /// The issuer that the annotations name. None if they do not turn the shim on.
    ///
    /// A ListenerSet that names no issuer has that of its Gateway. The Gateway's kind and group of issuer always
    /// outrank the set's.
    fn shim_issuer(&self, parent: &Parent) -> Option<Result<Arc<IssuerRef>, ShimRefusal>> {
        let gateway = self.parent(parent.gateway).filter(|gateway| gateway.id != parent.id);
        let stated = |on: &Parent, key| on.annotation(self.cx(), key);
        let asker = std::iter::once(parent).chain(gateway).find(|one| self.shim_annotation(one).is_some())?;
        let of_type = |key| gateway.and_then(|gateway| stated(gateway, key)).or_else(|| stated(parent, key));
        let (kind, group) = (of_type(shim::ISSUER_KIND), of_type(shim::ISSUER_GROUP));
        let text = |stated: &Option<Located>| stated.clone().map(|stated| stated.value);
        let (key, name) = self.shim_annotation(asker)?;
        if key == shim::ISSUER {
            return Some(Ok(IssuerRef::written(text(&group).as_deref(), text(&kind).as_deref(), name)));
        }
        let others = [
            (shim::ISSUER, stated(asker, shim::ISSUER)),
            (shim::ISSUER_KIND, kind),
            (shim::ISSUER_GROUP, group),
        ];
        Some(match others.into_iter().find_map(|(key, stated)| Some((key, stated?))) {
            Some((beside, stated)) => {
                let is_inherited =
                    gateway.is_some_and(|gateway| gateway.annotation(self.cx(), beside).is_some());
                Err(ShimRefusal { beside, at: stated.at, is_inherited })
            }
            None => Ok(IssuerRef::written(None, Some(Kind::ClusterIssuer.name()), name)),
        })
    }

    /// Why the shim makes no Certificate for a listener that asks it for one.
    pub(super) fn shim_refusal(&self, held: HeldListener) -> Option<ShimRefusal> {
        let refusal = self.shim_issuer(held.parent).filter(|_| !self.world.is_now())?.err()?;
        self.shim_listeners(held.parent, held.slot.0).any(|one| one.is(held)).then_some(refusal)
    }

    /// The annotation that turns gateway-shim on, with its value.
    fn shim_annotation(&self, parent: &Parent) -> Option<(&'static str, Located)> {
        [shim::CLUSTER_ISSUER, shim::ISSUER]
            .into_iter()
            .find_map(|key| Some((key, parent.annotation(self.cx(), key)?)))
    }

    /// The listeners whose Secrets the shim would fill. `index` is that of the parent in its entry point.
    fn shim_listeners<'p>(
        &self,
        parent: &'p Parent<'p>,
        index: usize,
    ) -> impl Iterator<Item = HeldListener<'p>> + use<'p> {
        let ignored = parent
            .annotation(self.cx(), shim::IGNORED_LISTENERS)
            .map(|joined| joined.split())
            .unwrap_or_default();
        let all = parent.listeners().iter().enumerate();
        all.map(move |(inner, listener)| HeldListener { parent, listener, slot: Slot(index, inner) }).filter(
            move |held| {
                held.listener.hostname.is_some()
                    && held.listener.certificate.is_some()
                    && held.secrets().iter().all(|secret| secret.namespace == parent.id.namespace)
                    && ignored.iter().all(|name| name.value != held.listener.name)
            },
        )
    }

    pub fn needless_shim(&self, gateway: &'a Parent<'a>) -> Option<NeedlessShim<'a>> {
        let (key, value) = gateway.design().and_then(|_| self.shim_annotation(gateway))?;
        let ours = self.shim_listeners(gateway, 0).filter(|held| held.has_our_certificate());
        let mut sources = ours.filter_map(|held| held.listener.certificate.as_ref());
        Some(NeedlessShim { key, value, source: sources.find(|source| source.secret_namespace().is_none())? })
    }
}
