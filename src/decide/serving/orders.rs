//! Which certificates cert-manager is asked for, and which Secret each one goes into.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use super::model::{SecretId, Serving, ShimOrder};
use super::parent::{HeldListener, Parent, SecretRef};
use crate::cluster::Object;
use crate::decide::{Context, names, ownership};
use crate::findings::{Draft, Scope};
use crate::kubernetes::{
    Certificate, CertificateSource, Hostname, IssuerRef, Kind, ParentId, annotations, labels,
};
use crate::yaml::{Loc, Located};

/// A Certificate that exists at that moment, whoever writes it.
#[derive(Clone)]
pub struct Order<'a> {
    pub by: Orderer<'a>,
    pub namespace: &'a str,
    pub secret: &'a str,
    pub names: Cow<'a, [Hostname]>,
    /// Clients ignore it, so it covers no name.
    pub common_name: Option<Located>,
    /// None if the Certificate names none.
    pub issuer: Option<Arc<IssuerRef>>,
}

#[derive(Clone, Copy)]
pub enum Orderer<'a> {
    /// This run derives the Certificate for that Gateway or ListenerSet.
    Us(&'a Parent<'a>, &'a Certificate),
    Certificate(&'a Object),
    /// cert-manager's gateway-shim makes the Certificate for this Gateway or ListenerSet.
    Shim(&'a Parent<'a>),
}

impl<'a> Serving<'a> {
    /// Those that this run derives come first.
    pub fn orders(&'a self) -> impl Iterator<Item = Order<'a>> {
        let certificates = self.cx().cluster.inventory.of_kind(Kind::Certificate).iter().copied();
        let written = certificates.filter(|one| self.lasts(one)).filter_map(Order::of_certificate);
        let of_shim = self.shim_orders().iter().map(|order| self.order_of_shim(order));
        self.parents().flat_map(Order::derived_for).chain(written).chain(of_shim)
    }

    /// Those for this Secret that this run does not derive.
    pub fn written_orders(&'a self, namespace: &str, secret: &str) -> Vec<Order<'a>> {
        let certificates = self.cx().cluster.all_writers_of(namespace, secret).filter(|one| self.lasts(one));
        let of_shim = self.shim_order(namespace, secret).map(|order| self.order_of_shim(order));
        certificates.filter_map(Order::of_certificate).chain(of_shim).collect()
    }

    /// Whatever writes one of a listener's Secrets. For a copy of the operator's wildcard Secret, that is
    /// whatever writes the original.
    pub fn writers_of(&'a self, held: HeldListener<'a>, secret: SecretRef) -> Vec<Order<'a>> {
        match held.listener.certificate.as_ref().and_then(CertificateSource::ordered) {
            Some(derived) => vec![Order::derived(held.parent, derived)],
            None => self.writers_of_secret(secret),
        }
    }

    /// The same for a Secret that no listener orders itself.
    pub fn writers_of_secret(&'a self, secret: SecretRef) -> Vec<Order<'a>> {
        let (platform, mut written) =
            (self.cx().platform, self.written_orders(secret.namespace, secret.name));
        if platform.certificates.wildcard_name() == Some(secret.name) {
            return if written.is_empty() {
                self.written_orders(&platform.publishing.namespace, secret.name)
            } else {
                written
            };
        }
        // A tenant can point a Certificate of its own at our Secret. That must not change what we protect.
        let is_ours = |order: &Order| matches!(order.by, Orderer::Certificate(one) if one.is_managed() && one.name == secret.name);
        if written.iter().any(is_ours) {
            written.retain(is_ours);
        }
        Some(self.derived_orders(secret.namespace, secret.name))
            .filter(|derived| !derived.is_empty())
            .unwrap_or(written)
    }

    fn derived_orders(&'a self, namespace: &str, secret: &str) -> Vec<Order<'a>> {
        let by_secret = self.indexes.derived_orders.get_or_init(|| {
            let mut by_secret: HashMap<_, Vec<_>> = HashMap::new();
            for (place, parent) in self.placed_parents() {
                for order in Order::derived_for(parent) {
                    by_secret.entry((order.namespace.into(), order.secret.into())).or_default().push(place);
                }
            }
            by_secret
        });
        let places = by_secret.get(&(namespace.into(), secret.into())).into_iter().flatten();
        places
            .flat_map(|&place| Order::derived_for(self.at(place)))
            .filter(|order| order.secret == secret)
            .collect()
    }

    fn shim_order(&self, namespace: &str, secret: &str) -> Option<(&SecretId, &ShimOrder)> {
        let all = self.shim_orders();
        if all.is_empty() { None } else { all.get_key_value(&(namespace.into(), secret.into())) }
    }

    fn order_of_shim(&'a self, ((namespace, secret), order): (&'a SecretId, &'a ShimOrder)) -> Order<'a> {
        let (names, common_name, issuer) =
            (order.names.as_slice().into(), order.common_name.clone(), Some(order.issuer.clone()));
        Order { by: Orderer::Shim(self.at(order.parent)), namespace, secret, names, common_name, issuer }
    }

    /// The same order as another parent wants it from gateway-shim.
    pub(super) fn rival_in_shim(&'a self, order: &Order) -> Option<Order<'a>> {
        let of_shim = self
            .shim_order(order.namespace, order.secret)
            .filter(|_| matches!(order.by, Orderer::Shim(_)))?;
        Some(Order { by: Orderer::Shim(self.at(of_shim.1.rival?)), ..self.order_of_shim(of_shim) })
    }

    /// Whether some Certificate writes this Secret.
    pub(super) fn is_ordered(&'a self, namespace: &str, name: &str) -> bool {
        !self.written_orders(namespace, name).is_empty() || !self.derived_orders(namespace, name).is_empty()
    }

    /// Whether some Certificate lists this very name.
    pub(super) fn is_certified(&'a self, name: &Hostname) -> bool {
        self.indexes
            .certified
            .get_or_init(|| self.orders().flat_map(|order| order.names.into_owned()).collect())
            .contains(name)
    }

    /// Whether this Certificate is there at this moment as it is written. A render writes others anew, or drops them.
    fn lasts(&self, certificate: &Object) -> bool {
        let (cx, Object { namespace, name, .. }) = (self.cx(), certificate);
        if !self.world.has(certificate) {
            return false;
        }
        if self.world.is_now() || self.world.is_kept(certificate) {
            return true;
        }
        if certificate.owning_ingress().is_some_and(|owner| self.world.removes_ingress(namespace, owner)) {
            return false;
        }
        if certificate.is_set_part() {
            let set = ParentId::set(namespace, names::set_of_part(certificate.kind, name));
            return cx.fits.set(set).is_none() && !ownership::is_outdated_set_part(cx, certificate);
        }
        let is_remade_by_shim = certificate.is_made_by_shim() && self.shim_order(namespace, name).is_some();
        let stays_with_its_gateway = || {
            let gateway = ownership::owner(cx, certificate).and_then(|id| self.parent(id));
            gateway.is_some_and(|gateway| gateway.object().is_some_and(Object::is_managed))
        };
        !is_remade_by_shim
            && !cx.cluster.inventory.is_of_this_release(certificate)
            && (!certificate.is_managed() || stays_with_its_gateway())
    }
}

impl<'a> Order<'a> {
    /// Empty unless this run derives the parent's listeners.
    fn derived_for(parent: &'a Parent<'a>) -> impl Iterator<Item = Self> {
        parent.certificates().into_iter().map(move |certificate| Self::derived(parent, certificate))
    }

    fn derived(parent: &'a Parent<'a>, certificate: &'a Certificate) -> Self {
        Self {
            by: Orderer::Us(parent, certificate),
            namespace: parent.id.namespace,
            secret: &certificate.name,
            names: certificate.dns_names.as_slice().into(),
            common_name: None,
            issuer: Some(certificate.issuer.clone()),
        }
    }

    pub(super) fn of_certificate(certificate: &'a Object) -> Option<Self> {
        let spec = certificate.body.certificate()?;
        let (group, kind) = (spec.issuer.group.text(), spec.issuer.kind.text());
        let issuer = spec.issuer.name.get().map(|name| IssuerRef::written(group, kind, name));
        Some(Self {
            by: Orderer::Certificate(certificate),
            namespace: &certificate.namespace,
            secret: spec.secret_name.text()?,
            names: spec.dns_names.iter().filter_map(|name| Hostname::parse(&name.value)).collect(),
            common_name: spec
                .common_name
                .get()
                .filter(|common| common.value.parse::<std::net::IpAddr>().is_err()),
            issuer,
        })
    }

    /// The Certificate's name.
    pub fn name(&self) -> &'a str {
        if let Orderer::Certificate(certificate) = self.by { &certificate.name } else { self.secret }
    }

    pub fn at(&self) -> Loc {
        match self.by {
            Orderer::Us(parent, _) | Orderer::Shim(parent) => parent.at(),
            Orderer::Certificate(object) => object.at,
        }
    }

    pub fn covers(&self, name: &Hostname) -> bool {
        self.names.iter().any(|listed| listed.covers(name))
    }

    /// False if only the state has it.
    pub fn is_input(&self) -> bool {
        match self.by {
            Orderer::Us(..) => true,
            Orderer::Shim(parent) => parent.is_input(),
            Orderer::Certificate(object) => object.is_input(),
        }
    }

    /// Whether the Certificate has this label. The shim copies those of its Gateway.
    pub fn has_label(&self, cx: Context, key: &str, value: &str) -> bool {
        let labelled = match self.by {
            Orderer::Us(..) if key == labels::MANAGED_BY => return value == labels::US,
            Orderer::Us(parent, _) if key == labels::TENANT_GATEWAY => return value == parent.gateway.name,
            Orderer::Us(..) => cx.cluster.inventory.get(Kind::Certificate, self.namespace, self.name()),
            Orderer::Shim(parent) => return parent.label(key).is_some_and(|label| label == value),
            Orderer::Certificate(object) => Some(object),
        };
        labelled.and_then(|object| object.label(key)).is_some_and(|label| label.value == value)
    }

    /// Whether it tells cert-manager which Gateway or ListenerSet answers its HTTP-01 challenges.
    pub fn directs_challenges(&self) -> bool {
        match self.by {
            Orderer::Us(_, certificate) => certificate.directs_challenges,
            Orderer::Certificate(object) => object.annotation(annotations::SOLVER_PARENT_NAME).is_some(),
            Orderer::Shim(_) => true,
        }
    }

    /// `draft`, as a finding about this order. A render answers for it only if it writes the Certificate.
    pub fn about(&self, draft: Draft) -> Draft {
        match self.by {
            Orderer::Us(parent, _) | Orderer::Shim(parent) => parent.about(draft),
            Orderer::Certificate(object) => {
                object.apply_allow(draft).stops(Scope::tenant(self.namespace).if_in_output(false))
            }
        }
    }
}

impl fmt::Display for Order<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Certificate {:.253}/{:.253}", self.namespace, self.name())?;
        if let Orderer::Shim(parent) = self.by {
            write!(f, " (which gateway-shim makes for {parent})")?;
        } else if let Orderer::Certificate(certificate) = self.by
            && let Some(ingress) = certificate.owning_ingress()
        {
            write!(f, " (which ingress-shim makes for the Ingress {ingress:.253})")?;
        }
        Ok(())
    }
}
