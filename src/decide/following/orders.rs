//! Which certificates cert-manager is asked for, and which Secret each one goes into.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::holder::{HeldListener, Holder, SecretRef};
use crate::cluster::orders::shim_names;
use crate::cluster::{Object, equal_range};
use crate::decide::context::Context;
use crate::decide::decision::Decision;
use crate::decide::names;
use crate::decide::ownership::is_outdated_set_part;
use crate::findings::{Draft, Scope};
use crate::kubernetes::{
    Certificate, CertificateSource, Hostname, IssuerRef, Kind, Listener, ParentId, annotations, labels,
};
use crate::policy::shim;
use crate::text::Str;
use crate::yaml::{Loc, Located};

/// A Certificate that exists after the render, whoever writes it.
#[derive(Clone)]
pub struct Order<'a> {
    pub by: Orderer<'a>,
    pub namespace: &'a str,
    pub secret: &'a str,
    pub names: Cow<'a, [Hostname]>,
    /// None if cert-manager's own flags choose it.
    pub issuer: Option<Arc<IssuerRef>>,
}

#[derive(Clone, Copy)]
pub enum Orderer<'a> {
    /// This run derives the Certificate for that Gateway or ListenerSet.
    Us(Holder<'a>, &'a Certificate),
    Certificate(&'a Object),
    /// cert-manager's gateway-shim makes the Certificate for this Gateway or ListenerSet.
    Shim(Holder<'a>),
}

pub struct Orders<'a> {
    cx: Context<'a>,
    decision: &'a Decision<'a>,
    /// Those that this run does not derive, sorted by their Secret.
    others: Vec<Order<'a>>,
    /// For the namespace and name of each Secret, the positions of our Gateways that order it. Most runs never ask.
    our_gateways: OnceLock<HashMap<(Str, Str), Vec<usize>>>,
}

/// The annotation that turns gateway-shim on, with its value. `annotation` looks one up.
pub fn shim_annotation(annotation: impl Fn(&str) -> Option<Located>) -> Option<(&'static str, Located)> {
    let stated = |key| Some((key, annotation(key)?));
    let by_default_issuer = || stated(shim::DEFAULT_ISSUER).filter(|(_, switch)| switch.value == "true");
    stated(shim::CLUSTER_ISSUER).or_else(|| stated(shim::ISSUER)).or_else(by_default_issuer)
}

/// The listeners whose Secrets gateway-shim would fill, if those are in their own namespace.
pub fn shim_listeners(
    listeners: &[Listener],
    annotation: impl Fn(&str) -> Option<Located>,
) -> impl Iterator<Item = &Listener> {
    let ignored = annotation(shim::IGNORED_LISTENERS).map(|joined| joined.split()).unwrap_or_default();
    listeners.iter().filter(move |listener| {
        listener.hostname.is_some()
            && listener.certificate.is_some()
            && ignored.iter().all(|name| name.value != listener.name)
    })
}

fn by_secret<'a>(order: &Order<'a>) -> (&'a str, &'a str) {
    (order.namespace, order.secret)
}

impl<'a> Orders<'a> {
    pub(super) fn new(cx: Context<'a>, decision: &'a Decision<'a>) -> Self {
        let with_stated = decision.accepted().filter(|(_, design)| !design.stated.is_empty());
        let ours = with_stated.map(|(gateway, design)| Holder::Ours(design, &gateway.verdicts));
        let holders =
            ours.chain(decision.others.iter().filter(|parent| parent.object.is_some()).map(Holder::Other));
        let mut of_shim = Vec::from_iter(holders.flat_map(|holder| Order::of_shim(cx, decision, holder)));
        of_shim.sort_by_key(by_secret);
        // The shim names a Certificate after its Secret, so two Gateways that share the Secret get only one.
        of_shim.dedup_by(|later, first| {
            let is_same = by_secret(later) == by_secret(first);
            if is_same {
                first.names.to_mut().extend_from_slice(&later.names);
            }
            is_same
        });
        let is_remade_by_shim = |certificate: &Object| {
            let id = (certificate.namespace.as_str(), certificate.name.as_str());
            certificate.is_made_by_shim()
                && !equal_range(&of_shim, |order| by_secret(order).cmp(&id)).is_empty()
        };
        let certificates = cx.cluster.inventory.of_kind(Kind::Certificate).iter().copied();
        let lasting = certificates.filter(|one| !is_derived_afresh(cx, one) && !is_remade_by_shim(one));
        let mut others = Vec::from_iter(lasting.filter_map(Order::of_certificate));
        others.extend(of_shim);
        others.sort_by_key(by_secret);
        Self { cx, decision, others, our_gateways: OnceLock::new() }
    }

    /// Ours come first.
    pub fn iter(&self) -> impl Iterator<Item = Order<'a>> {
        let gateways =
            self.decision.accepted().map(|(gateway, design)| Holder::Ours(design, &gateway.verdicts));
        let holders = gateways.chain(self.decision.others.iter().map(Holder::Other));
        holders.flat_map(Order::derived_for).chain(self.others.iter().cloned())
    }

    /// Those for this Secret that this run does not derive.
    pub fn others_for(&self, namespace: &str, secret: &str) -> &[Order<'a>] {
        equal_range(&self.others, |order| by_secret(order).cmp(&(namespace, secret)))
    }

    /// Whatever writes one of a listener's Secrets. For a copy of the operator's wildcard Secret, that is
    /// whatever writes the original.
    pub fn writers_of(&self, held: HeldListener<'a>, secret: SecretRef) -> Vec<Order<'a>> {
        if let Some(derived) = held.listener.certificate.as_ref().and_then(CertificateSource::ordered) {
            return vec![Order::derived(held.holder, derived)];
        }
        let (platform, own) = (self.cx.platform, self.others_for(secret.namespace, secret.name));
        if !own.is_empty() {
            own.to_vec()
        } else if platform.certificates.wildcard_name() == Some(secret.name) {
            self.others_for(&platform.publishing.namespace, secret.name).to_vec()
        } else if held.holder.design().is_none() || !held.is_derived() {
            self.derived_for(secret).collect()
        } else {
            Vec::new()
        }
    }

    fn derived_for(&self, secret: SecretRef) -> impl Iterator<Item = Order<'a>> {
        let gateways = &self.decision.gateways;
        let orders_of = |position: usize| {
            let gateway = &gateways[position];
            gateway
                .design
                .iter()
                .flat_map(|design| Order::derived_for(Holder::Ours(design, &gateway.verdicts)))
        };
        let by_secret = self.our_gateways.get_or_init(|| {
            let mut by_secret: HashMap<_, Vec<usize>> = HashMap::new();
            for position in 0..gateways.len() {
                for order in orders_of(position) {
                    by_secret
                        .entry((order.namespace.into(), order.secret.into()))
                        .or_default()
                        .push(position);
                }
            }
            by_secret
        });
        let positions = by_secret.get(&(secret.namespace.into(), secret.name.into())).into_iter().flatten();
        positions.copied().flat_map(orders_of).filter(move |order| order.secret == secret.name)
    }
}

/// Whether the render writes this Certificate anew, or drops it.
fn is_derived_afresh(cx: Context, certificate: &Object) -> bool {
    if !certificate.is_set_part() {
        return certificate.is_managed() || cx.cluster.inventory.is_of_this_release(certificate);
    }
    let set = ParentId::set(&certificate.namespace, names::set_of_part(certificate.kind, &certificate.name));
    cx.fits.set(set).is_some() || is_outdated_set_part(cx, certificate)
}

impl<'a> Order<'a> {
    /// Empty unless this run derives the holder's listeners.
    pub fn derived_for(holder: Holder<'a>) -> impl Iterator<Item = Self> {
        let certificates = match holder.design() {
            Some(design) => design.certificates(),
            None => holder.listeners().iter().filter_map(|one| one.certificate.as_ref()?.ordered()).collect(),
        };
        certificates.into_iter().map(move |certificate| Self::derived(holder, certificate))
    }

    fn derived(holder: Holder<'a>, certificate: &'a Certificate) -> Self {
        Self {
            by: Orderer::Us(holder, certificate),
            namespace: holder.id().namespace,
            secret: &certificate.name,
            names: certificate.dns_names.as_slice().into(),
            issuer: Some(certificate.issuer.clone()),
        }
    }

    fn of_certificate(certificate: &'a Object) -> Option<Self> {
        let spec = certificate.body.certificate()?;
        let issuer = spec
            .issuer
            .name
            .get()
            .map(|name| issuer_ref(spec.issuer.group.text(), spec.issuer.kind.text(), name));
        Some(Self {
            by: Orderer::Certificate(certificate),
            namespace: &certificate.namespace,
            secret: spec.secret_name.text()?,
            names: spec.names().filter_map(|name| Hostname::parse(&name.value)).collect(),
            issuer,
        })
    }

    /// One for each listener and Secret. On our Gateways, only for the Secrets that stated listeners name.
    fn of_shim(cx: Context<'a>, decision: &'a Decision<'a>, holder: Holder<'a>) -> Vec<Self> {
        let (inventory, namespace) = (&cx.cluster.inventory, holder.id().namespace);
        let own = |key: &str| holder.annotation(cx, key);
        // A ListenerSet that names no issuer has that of its Gateway.
        let of_gateway = |key: &str| {
            let Holder::Other(set) = holder else { return None };
            let id = set.gateway();
            match decision.design(id) {
                Some(design) => Holder::Ours(design, &[]).annotation(cx, key),
                None => inventory.get(Kind::Gateway, id.namespace, id.name)?.annotation(key),
            }
        };
        let names_own_issuer = shim_annotation(own).is_some();
        let asker = |key: &str| if names_own_issuer { own(key) } else { of_gateway(key) };
        let Some((key, name)) = shim_annotation(asker) else { return Vec::new() };
        let stated = |key| asker(key).map(|text| text.value);
        let issuer = match key {
            shim::CLUSTER_ISSUER => Some(issuer_ref(None, Some(Kind::ClusterIssuer.name()), name)),
            shim::ISSUER => Some(issuer_ref(
                stated(shim::ISSUER_GROUP).as_deref(),
                stated(shim::ISSUER_KIND).as_deref(),
                name,
            )),
            _ => None,
        };
        let further =
            Vec::from_iter(shim_names(own).iter().filter_map(|(_, name)| Hostname::parse(&name.value)));
        // The shim leaves a Certificate alone that has the name which it wants, and that it did not make.
        let is_free = |secret: &SecretRef| {
            secret.namespace == namespace
                && inventory
                    .get(Kind::Certificate, secret.namespace, secret.name)
                    .is_none_or(Object::is_made_by_shim)
        };
        let mut orders = Vec::new();
        for listener in shim_listeners(holder.listeners(), own) {
            let held = HeldListener { holder, listener };
            if holder.design().is_some() && held.has_our_certificate() {
                continue;
            }
            orders.extend(held.secrets().into_iter().filter(is_free).map(|secret| Self {
                by: Orderer::Shim(holder),
                namespace: secret.namespace,
                secret: secret.name,
                names: listener.hostname.iter().chain(&further).cloned().collect(),
                issuer: issuer.clone(),
            }));
        }
        orders
    }

    /// The Certificate's name.
    pub fn name(&self) -> &'a str {
        if let Orderer::Certificate(certificate) = self.by { &certificate.name } else { self.secret }
    }

    pub fn at(&self) -> Loc {
        match self.by {
            Orderer::Us(holder, _) | Orderer::Shim(holder) => holder.at(),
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
            Orderer::Shim(holder) => holder.is_input(),
            Orderer::Certificate(object) => object.is_input(),
        }
    }

    /// Whether the Certificate has this label. The shim copies those of its Gateway.
    pub fn has_label(&self, cx: Context, key: &str, value: &str) -> bool {
        let labelled = match self.by {
            Orderer::Us(..) if key == labels::MANAGED_BY => return value == labels::US,
            Orderer::Us(holder, _) if key == labels::TENANT_GATEWAY => return value == holder.id().name,
            Orderer::Us(..) => cx.cluster.inventory.get(Kind::Certificate, self.namespace, self.name()),
            Orderer::Shim(holder) => return holder.label(key).is_some_and(|label| label == value),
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
            Orderer::Us(holder, _) | Orderer::Shim(holder) => holder.about(draft),
            Orderer::Certificate(object) => {
                object.apply_allow(draft).stops(Scope::tenant(self.namespace).if_in_output(false))
            }
        }
    }
}

/// With cert-manager's defaults filled in.
fn issuer_ref(group: Option<&str>, kind: Option<&str>, name: Located) -> Arc<IssuerRef> {
    Arc::new(IssuerRef {
        group: group.unwrap_or(Kind::Issuer.group()).into(),
        kind: kind.unwrap_or(Kind::Issuer.name()).into(),
        name: name.value,
        at: name.at,
    })
}

impl fmt::Display for Order<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the Certificate {:.253}/{:.253}", self.namespace, self.name())?;
        if let Orderer::Shim(parent) = self.by {
            write!(f, " (which gateway-shim makes for {parent})")?;
        }
        Ok(())
    }
}
