//! The Certificates that cert-manager's gateway-shim makes for annotated Gateways and ListenerSets.

use std::collections::BTreeMap;

use super::model::{SecretId, Serving, ShimOrder};
use super::parent::{HeldListener, Parent, Slot};
use crate::cluster::Object;
use crate::cluster::orders::shim_names;
use crate::kubernetes::{CertificateSource, Hostname, IssuerRef, Kind};
use crate::policy::shim;
use crate::yaml::Located;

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
                parent.design().map_or(parent.object().is_some(), |ours| !ours.stated.is_empty())
            };
            for (place, parent) in
                self.placed_parents().filter(|(_, parent)| !self.world.is_now() && may_ask(parent))
            {
                self.add_shim_orders(place, parent, &mut orders);
            }
            orders
        })
    }

    fn add_shim_orders(
        &self,
        place: (usize, usize),
        parent: &Parent,
        orders: &mut BTreeMap<SecretId, ShimOrder>,
    ) {
        let cx = self.cx();
        // A ListenerSet that names no issuer has that of its Gateway.
        let mut askers = std::iter::once(parent).chain(self.parent(parent.gateway));
        let Some((asker, (key, name))) = askers.find_map(|asker| Some((asker, self.shim_annotation(asker)?)))
        else {
            return;
        };
        let stated = |key| asker.annotation(cx, key).map(|text| text.value);
        let issuer = match key {
            shim::CLUSTER_ISSUER => Some(IssuerRef::written(None, Some(Kind::ClusterIssuer.name()), name)),
            shim::ISSUER => Some(IssuerRef::written(
                stated(shim::ISSUER_GROUP).as_deref(),
                stated(shim::ISSUER_KIND).as_deref(),
                name,
            )),
            _ => None,
        };
        let further = shim_names(|key| parent.annotation(cx, key));
        let further = Vec::from_iter(further.iter().filter_map(|(_, name)| Hostname::parse(&name.value)));
        for held in self
            .shim_listeners(parent, place.1)
            .filter(|held| parent.design().is_none() || !held.has_our_certificate())
        {
            for secret in held.secrets().into_iter().filter(|secret| secret.namespace == parent.id.namespace)
            {
                // The shim leaves a Certificate alone that has the name which it wants, and that it did not make.
                if self
                    .world
                    .get(Kind::Certificate, secret.namespace, secret.name)
                    .is_none_or(Object::is_made_by_shim)
                {
                    // It names a Certificate after its Secret, so two Gateways that share the Secret get only one.
                    let order = orders.entry((secret.namespace.into(), secret.name.into()));
                    let order = order.or_insert(ShimOrder {
                        parent: place,
                        names: Vec::new(),
                        issuer: issuer.clone(),
                    });
                    order.names.extend(held.listener.hostname.iter().chain(&further).cloned());
                }
            }
        }
    }

    /// The annotation that turns gateway-shim on, with its value.
    fn shim_annotation(&self, parent: &Parent) -> Option<(&'static str, Located)> {
        let stated = |key| Some((key, parent.annotation(self.cx(), key)?));
        let by_default_issuer = || stated(shim::DEFAULT_ISSUER).filter(|(_, switch)| switch.value == "true");
        stated(shim::CLUSTER_ISSUER).or_else(|| stated(shim::ISSUER)).or_else(by_default_issuer)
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
