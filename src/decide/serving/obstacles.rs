//! What keeps an issuer that exists from issuing an order.

use super::issuers::Signer;
use super::model::Serving;
use super::orders::{Order, Orderer};
use super::parent::Parent;
use super::presence::{Presence, Referrer};
use super::solvers::{NoSolver, Solver};
use crate::cluster::references::Need;
use crate::cluster::{Object, ParentRef, WrittenParentRef};
use crate::kubernetes::{Hostname, Kind, Listener, ParentId, ParentKind, Protocol, annotations, labels};
use crate::yaml::Located;

#[derive(Clone)]
pub enum Obstacle {
    NoSolver(NoSolver),
    /// The solver makes an HTTPRoute, and nothing says which Gateway that is for.
    NoGateway,
    /// The Certificate has this annotation for the challenge's parent, and lacks the other one.
    HalfNamedGateway(&'static str),
    /// None of the parents of the challenge's route takes it. This is the first of them.
    Unattached(Box<ParentRef>, Refusal),
    /// The solver answers through an Ingress, and the challenge's request goes to a Gateway.
    BypassedIngress,
    /// cert-manager runs without its support for this kind.
    SupportIsOff(ParentKind),
    /// An ACME order is made from the DNS names, and must hold the common name.
    CommonNameNotListed(Located),
    /// Let's Encrypt refuses a name beside a wildcard that covers it.
    BesideWildcard,
    /// With Let's Encrypt's limit.
    TooManyNames(usize),
}

/// Why a parent does not take a challenge's route.
#[derive(Clone, Copy, PartialEq)]
pub enum Refusal {
    ParentMissing {
        /// One of that name is in another namespace.
        is_elsewhere: bool,
    },
    NoPlainListener,
    NamespaceNotAdmitted,
}

impl<'a> Serving<'a> {
    /// With the name that it concerns, if it concerns only one.
    pub fn obstacle<'o>(
        &'a self,
        order: &'o Order<'a>,
        signer: Signer<'a>,
    ) -> Option<(Option<&'o Hostname>, Obstacle)> {
        if let Orderer::Shim(parent) = order.by
            && self.is_turned_off(parent.id.kind)
        {
            let kind =
                if self.is_turned_off(ParentKind::Gateway) { ParentKind::Gateway } else { parent.id.kind };
            return Some((None, Obstacle::SupportIsOff(kind)));
        }
        let of_name = |name| Some((Some(name), self.obstacle_for(order, signer, name)?));
        of_the_order(order, signer).or_else(|| order.names.iter().find_map(of_name))
    }

    fn is_turned_off(&self, kind: ParentKind) -> bool {
        self.cx().cert_manager().is_some_and(|settings| match kind {
            ParentKind::Gateway => !settings.serves_gateways,
            ParentKind::ListenerSet => !settings.serves_listener_sets,
        })
    }

    fn obstacle_for(&'a self, order: &Order<'a>, signer: Signer<'a>, name: &Hostname) -> Option<Obstacle> {
        match (signer.solver_for(self.cx(), order, name)?, signer) {
            (Err(why), _) => Some(Obstacle::NoSolver(why)),
            (Ok(Solver::Route(_)), _) if self.is_turned_off(ParentKind::Gateway) => {
                Some(Obstacle::SupportIsOff(ParentKind::Gateway))
            }
            (Ok(Solver::Route(Some(written))), Signer::Seen(issuer)) => {
                self.of_challenge(order, issuer, written, name)
            }
            (Ok(Solver::Ingress { class }), _) => {
                self.bypasses_ingress(order, name, class).then_some(Obstacle::BypassedIngress)
            }
            _ => None,
        }
    }

    /// The challenge's route has the parents that the solver names, and the one that the order names.
    fn of_challenge(
        &'a self,
        order: &Order<'a>,
        issuer: &Object,
        of_solver: &[WrittenParentRef],
        name: &Hostname,
    ) -> Option<Obstacle> {
        let of_order = match order.by {
            Orderer::Us(_, certificate) if certificate.directs_challenges => return None,
            Orderer::Us(..) => None,
            Orderer::Shim(parent) => Some(self.parent_named_by_shim(parent)),
            Orderer::Certificate(certificate) => match parent_named_by(certificate) {
                Ok(named) => named,
                Err(obstacle) => return obstacle,
            },
        };
        let mut parents: Vec<_> = of_solver.iter().cloned().map(ParentRef::new).collect::<Option<_>>()?;
        parents.extend(of_order);
        let refusals = parents.iter().map(|parent| self.refusal(order, issuer.into(), parent, name));
        let first = refusals.collect::<Option<Vec<_>>>()?.into_iter().zip(parents).next();
        Some(
            first.map_or(Obstacle::NoGateway, |(refusal, parent)| {
                Obstacle::Unattached(parent.into(), refusal)
            }),
        )
    }

    fn parent_named_by_shim(&self, parent: &Parent) -> ParentRef {
        let fallback = parent.annotation(self.cx(), annotations::SOLVER_PARENT_FALLBACK);
        let falls_back = fallback.is_some_and(|switch| switch.value.starts_with(['t', 'T', '1']));
        ParentRef::to(if falls_back { parent.gateway } else { parent.id }, None, None, parent.at())
    }

    /// None if the parent may take the route.
    fn refusal(
        &'a self,
        order: &Order<'a>,
        issuer: Referrer,
        reference: &ParentRef,
        name: &Hostname,
    ) -> Option<Refusal> {
        let (world, id) = (&self.world, reference.id(order.namespace));
        let Some(parent) = self.parent(id) else {
            let is_elsewhere = self.cx().cluster.named(id.kind.kind(), id.name).next().is_some();
            return self
                .is_missing_for_challenges(order, issuer, id)
                .then_some(Refusal::ParentMissing { is_elsewhere });
        };
        let addressed =
            Vec::from_iter(parent.listeners().iter().filter(|listener| reference.addresses(listener)));
        // `solver-pin-mismatch` tells of that.
        if addressed.is_empty() && parent.design().is_some() {
            return None;
        }
        // A redirect can lead the challenge to HTTPS, where the certificate that is there already will do.
        let is_reached = |listener: &Listener| {
            listener.protocol == Protocol::Http || self.has_a_certificate_already(order)
        };
        let mut fitting = addressed
            .into_iter()
            .filter(|listener| {
                listener.takes(Kind::REDIRECT) && listener.takes_all_for(name) && is_reached(listener)
            })
            .peekable();
        if fitting.peek().is_none() {
            return Some(Refusal::NoPlainListener);
        }
        let has_unknown_labels =
            order.namespace.is_empty() || world.get(Kind::Namespace, "", order.namespace).is_none();
        let may_admit = |listener: &Listener| {
            world.selects(&listener.namespaces, parent.gateway, order.namespace)
                || has_unknown_labels && listener.namespaces.keys().any(|key| key != labels::NAMESPACE_NAME)
        };
        (!fitting.any(may_admit)).then_some(Refusal::NamespaceNotAdmitted)
    }

    fn is_missing_for_challenges(&'a self, order: &Order<'a>, issuer: Referrer, id: ParentId) -> bool {
        let (cx, world) = (self.cx(), &self.world);
        if cx.cluster.requests.get(id).is_some() {
            return false;
        }
        // The challenge's request goes to the Gateway that serves the name, and the input has that one.
        let is_served_here =
            || self.users().classes_of_secret(order.namespace, order.secret).next().is_some();
        match world.find(issuer, Need::SolverParent, id.into()) {
            Presence::Present(_) => false,
            Presence::Absent(absence) => !absence.is_a_guess,
            Presence::Unknown => {
                let kind = id.kind.kind();
                issuer.is_input
                    && world.has_read_all(kind)
                    && !world.may_be_unrecognised(kind, id.namespace, id.name)
                    && is_served_here()
            }
        }
    }

    fn has_a_certificate_already(&self, order: &Order) -> bool {
        let has_temporary = matches!(order.by, Orderer::Certificate(one) if one.annotation(annotations::TEMPORARY_CERTIFICATE).is_some());
        has_temporary || self.world.get(Kind::Secret, order.namespace, order.secret).is_some()
    }

    /// Whether the challenge's request goes to a Gateway, and never reaches an Ingress of this class.
    fn bypasses_ingress(&'a self, order: &Order, name: &Hostname, class: Option<&str>) -> bool {
        let shares_proxy = |gateway_class: &str| {
            let controller = self.cx().controller(gateway_class);
            let is_its_ingress = class.is_none_or(|class| class.contains(controller.name));
            gateway_class.is_empty() || controller.serves_ingresses && is_its_ingress
        };
        let mut classes = self.users().classes_of_secret(order.namespace, order.secret).peekable();
        // While a name still has an Ingress, DNS may lead there.
        classes.peek().is_some()
            && !classes.any(shares_proxy)
            && self.world.ingresses_for(name).next().is_none()
            && !matches!(order.by, Orderer::Certificate(one) if one.owning_ingress().is_some())
            && !self.users().hands_on_challenges(name)
    }
}

/// The parent that a Certificate's annotations name. Fails with none for one of a kind that we do not know.
fn parent_named_by(certificate: &Object) -> Result<Option<ParentRef>, Option<Obstacle>> {
    let keys = [
        annotations::SOLVER_PARENT_NAME,
        annotations::SOLVER_PARENT_KIND,
        annotations::SOLVER_PARENT_NAMESPACE,
    ];
    match keys.map(|key| certificate.annotation(key)) {
        [None, None, _] => Ok(None),
        [Some(_), None, _] => Err(Some(Obstacle::HalfNamedGateway(keys[0]))),
        [None, Some(_), _] => Err(Some(Obstacle::HalfNamedGateway(keys[1]))),
        [Some(name), Some(kind), namespace] => {
            let kind = Kind::named(&kind.value).and_then(ParentKind::of).ok_or(None)?;
            let namespace = namespace.as_ref().map_or(&certificate.namespace, |stated| &stated.value);
            Ok(Some(ParentRef::to(ParentId { kind, namespace, name: &name.value }, None, None, name.at)))
        }
    }
}

/// What an ACME issuer refuses before it looks for a solver. The Certificates that we write are held to the same
/// limits when their Gateway is designed.
fn of_the_order<'o>(order: &'o Order, signer: Signer) -> Option<(Option<&'o Hostname>, Obstacle)> {
    let (Signer::Seen(issuer), Orderer::Certificate(_) | Orderer::Shim(_)) = (signer, order.by) else {
        return None;
    };
    let spec = issuer.body.any_issuer().filter(|spec| spec.acme.is_some())?;
    let is_listed =
        |common: &Located| order.names.iter().any(|name| name.as_str().eq_ignore_ascii_case(&common.value));
    if let Some(common) = order.common_name.clone().filter(|common| !is_listed(common)) {
        return Some((None, Obstacle::CommonNameNotListed(common)));
    }
    let limit = spec.lets_encrypt()?.most_names;
    let distinct = std::collections::BTreeSet::from_iter(order.names.iter());
    if distinct.len() > limit {
        return Some((None, Obstacle::TooManyNames(limit)));
    }
    let is_covered = |name: &&Hostname| {
        !name.is_wildcard() && distinct.iter().any(|other| other.is_wildcard() && other.covers(name))
    };
    order.names.iter().find(is_covered).map(|name| (Some(name), Obstacle::BesideWildcard))
}
