//! The one rule for every reference: its target is of a type that fits, exists, is granted, and has the port or the
//! section that is named.

use super::model::Serving;
use super::parent::Parent;
use super::presence::{Absence, Presence, Referrer};
use crate::cluster::references::{Id, Need, Reference};
use crate::cluster::{Object, Policy, Role};
use crate::findings::Code;
use crate::kubernetes::{Kind, ParentId, ParentKind, Protocol, Type};
use crate::text::Str;

pub enum Resolution {
    Found,
    /// The target may come from elsewhere.
    Unknown,
    Fails(Flaw),
}

#[derive(Clone)]
pub enum Flaw {
    WrongType,
    Missing(Absence),
    NotGranted,
    /// The policy can apply only within its own namespace.
    OutOfReach,
    LacksPort {
        port: u16,
        /// TCP or UDP.
        protocol: Protocol,
        has: Vec<u16>,
    },
    /// With the names of the listeners, the rules or the ports that it has.
    LacksSection(Vec<Str>),
}

impl Flaw {
    pub fn code(&self, from: Id, need: Need) -> Code {
        match need {
            _ if matches!(self, Self::NotGranted) => Code::RefNotPermitted,
            Need::Parent if from.of_type.as_kind() == Some(Kind::ListenerSet) => Code::ListenerSetNotAllowed,
            Need::Parent => Code::RouteNotAccepted,
            Need::Class => Code::ClassNotInstalled,
            Need::Backend | Need::Mirror | Need::Authorizer | Need::Filter | Need::PolicyBackend => {
                Code::BackendMissing
            }
            Need::Certificate | Need::ClientCa | Need::ClientCertificate | Need::PolicyData => {
                Code::SecretMissing
            }
            Need::Issuer => Code::IssuerMissing,
            Need::SolverParent => Code::CertificateNotIssuable,
            Need::PolicyTarget => Code::PolicyTargetMissing,
        }
    }

    pub fn is_a_guess(&self) -> bool {
        matches!(self, Self::Missing(absence) if absence.is_a_guess)
    }
}

impl<'a> From<&'a Policy> for Referrer<'a> {
    fn from(policy: &'a Policy) -> Self {
        Self { id: policy.as_id(), is_input: policy.is_input() }
    }
}

impl<'a> From<&Parent<'a>> for Referrer<'a> {
    fn from(parent: &Parent<'a>) -> Self {
        Self { id: parent.id.into(), is_input: parent.is_input() }
    }
}

/// A render reads none. A challenge's are left out, since its route and its Service come and go while a
/// snapshot is taken.
pub fn judged_references(route: &Object) -> &[Reference] {
    if route.route.written_parents + route.route.parents.len() == 0 || route.route.role == Role::Challenge {
        &[]
    } else {
        route.route.references()
    }
}

/// A type that we do not know may be some controller's own.
pub fn has_wrong_type(reference: &Reference) -> bool {
    let of_type = reference.of_type();
    if reference.need == Need::PolicyTarget {
        // Other objects have such a field too, as an autoscaler has for its Deployment.
        return of_type.meant().is_some_and(|meant| reference.need.is_met_by(meant));
    }
    !reference.need.is_met_by(of_type) && (of_type.is_familiar() || of_type.meant().is_some())
}

impl<'a> Serving<'a> {
    pub fn resolve(&'a self, from: Referrer, reference: &Reference) -> Resolution {
        let (need, target) = (reference.need, reference.target(from.id.namespace));
        if has_wrong_type(reference) {
            return Resolution::Fails(Flaw::WrongType);
        }
        let stays_at_home =
            [Type::SECURITY_POLICY.group, Type::BACKEND_TLS_POLICY.group].contains(&from.id.of_type.group);
        if need == Need::PolicyTarget
            && stays_at_home
            && !from.id.namespace.is_empty()
            && target.namespace != from.id.namespace
        {
            return Resolution::Fails(Flaw::OutOfReach);
        }
        if !is_followed(need, from, target) {
            return Resolution::Unknown;
        }
        let presence =
            if self.is_made(target) { Presence::Present(None) } else { self.world.find(from, need, target) };
        let flaw = match presence {
            Presence::Absent(absence) if !absence.is_a_guess => Flaw::Missing(absence),
            _ if need.takes_a_grant() && self.world.lacks_grant(from, target) => Flaw::NotGranted,
            Presence::Absent(absence) => Flaw::Missing(absence),
            Presence::Unknown => return Resolution::Unknown,
            Presence::Present(object) => match self.missing_part(from, reference, target, object) {
                Some(flaw) => flaw,
                None => return Resolution::Found,
            },
        };
        Resolution::Fails(flaw)
    }

    /// The flaw, if there is one.
    pub fn flaw_of(&'a self, from: Referrer, reference: &Reference) -> Option<Flaw> {
        if let Resolution::Fails(flaw) = self.resolve(from, reference) { Some(flaw) } else { None }
    }

    /// Whether the render or a controller makes the object, although no manifest has it.
    fn is_made(&'a self, Id { of_type, namespace, name }: Id) -> bool {
        let cx = self.cx();
        match of_type.as_kind() {
            Some(Kind::Secret) => {
                self.world.is_copied(namespace, name)
                    || self.is_ordered(namespace, name)
                    || cx.other_kinds.makes_secret(namespace, name)
            }
            Some(Kind::Gateway) => cx.cluster.requests.get(ParentId::gateway(namespace, name)).is_some(),
            Some(Kind::ListenerSet) => cx.fits.set(ParentId::set(namespace, name)).is_some(),
            _ => false,
        }
    }

    fn missing_part(
        &self,
        from: Referrer,
        reference: &Reference,
        target: Id,
        object: Option<&Object>,
    ) -> Option<Flaw> {
        if let Some(section) = reference.section() {
            let has = self.sections_of(target, object)?;
            return (!has.contains(&section.value)).then_some(Flaw::LacksSection(has));
        }
        let is_for_udp = from.id.of_type.as_kind().is_some_and(|kind| Protocol::Udp.carries(kind));
        let (port, protocol) = (reference.port?, if is_for_udp { Protocol::Udp } else { Protocol::Tcp });
        let has = object?.body.service()?.ports_of(protocol)?;
        // Of several Services with one name and no namespace, any may be the one beside the route.
        let is_one_of_several =
            || self.cx().cluster.inventory.duplicates.iter().any(|(other, _)| other.id() == target);
        (!has.contains(&port) && !is_one_of_several()).then_some(Flaw::LacksPort { port, protocol, has })
    }

    /// None if they are not known.
    fn sections_of(&self, Id { of_type, namespace, name }: Id, object: Option<&Object>) -> Option<Vec<Str>> {
        if let Some(kind) = ParentKind::of(of_type.as_kind()?) {
            let parent = self.parent(ParentId { kind, namespace, name })?;
            let coming = parent.design().map_or(&[][..], |design| design.final_listeners_of(parent.id));
            let names = indexmap::IndexSet::<_>::from_iter(
                parent.listeners().iter().chain(coming).map(|one| one.name.clone()),
            );
            return Some(names.into_iter().collect());
        }
        let object = object?;
        let names = match object.body.service() {
            Some(service) => {
                service.ports.iter().filter_map(|port| port.name.text().map(Str::from)).collect()
            }
            None => object.route.rule_names().to_vec(),
        };
        // Older snapshots have none of these names.
        Some(names).filter(|names| object.is_input() && !self.is_from_a_snapshot(object) || !names.is_empty())
    }

    pub fn is_from_a_snapshot(&self, object: &Object) -> bool {
        self.cx().cluster.inventory.snapshots().any(|(opening, _)| opening.place.file == object.place.file)
    }

    /// What a Gateway needs besides its listeners' certificates. For one of ours, the values have its class.
    pub fn needs_of_gateway(&self, gateway: &Parent) -> Vec<Reference> {
        let (spec, needs): (_, &[Need]) = match (gateway.object(), gateway.design()) {
            (Some(object), _) => (
                object.content.whole().map(|whole| whole.get("spec")),
                &[Need::Class, Need::ClientCa, Need::ClientCertificate],
            ),
            (None, design) => (
                design.and_then(|design| Some(&design.request.stated?.spec)),
                &[Need::ClientCa, Need::ClientCertificate],
            ),
        };
        let read = |spec| {
            Reference::some_in(Kind::Gateway.as_type(), spec, |need| needs.contains(&need), &mut Vec::new())
        };
        spec.map(read).unwrap_or_default()
    }
}

fn is_followed(need: Need, from: Referrer, target: Id) -> bool {
    match need {
        // A route's Gateways have verdicts, and any other parent is a mesh's.
        Need::Parent => false,
        Need::PolicyTarget => need.is_met_by(target.of_type) && target.namespace == from.id.namespace,
        // kgateway takes a pattern for the routes that it hands a path on to.
        _ => target.of_type.as_kind() != Some(Kind::HttpRoute),
    }
}
