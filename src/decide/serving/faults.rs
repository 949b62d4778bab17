//! What keeps a listener or a route from being served, although all that it refers to is there: it cannot work as
//! it is written, or its class's controller lacks something that it uses.

use super::attachment::Attachment;
use super::parent::HeldListener;
use super::references::has_wrong_type;
use super::routing::Routing;
use crate::cluster::references::{Need, Reference};
use crate::cluster::specs::{WrittenKind, WrittenListener};
use crate::findings::Code;
use crate::kubernetes::{Feature, Kind, Listener, ParentKind, Protocol, Support, Type};
use crate::text::is_one_slip_from;
use crate::yaml::{Loc, Located};

/// GKE takes a Gateway's certificates from the map that this annotation names.
const CERTIFICATE_MAP: &str = "networking.gke.io/certmap";

/// Istio's and kgateway's own protocol, which has no domain in front of it.
const MESH_PROTOCOL: &str = "HBONE";

pub struct Fault<'a> {
    pub cause: Cause<'a>,
    pub at: Loc,
    /// False if requests may well succeed all the same.
    pub is_certain: bool,
}

pub enum Cause<'a> {
    /// With the protocol that it is a slip for.
    UnknownProtocol(Located, Option<Protocol>),
    NoCertificate,
    UnfitKind(Located),
    BadSelector,
    NotASecret(Reference),
    Lacks(Lack),
    /// With the listener of the other protocol.
    Overlaps(HeldListener<'a>),
}

/// A feature that is used, and that the class does not have.
#[derive(Clone, Copy)]
pub struct Lack {
    pub feature: Feature,
    pub at: Loc,
    /// False if the class only fails to list it.
    pub is_certain: bool,
}

impl From<Lack> for Fault<'_> {
    fn from(lack: Lack) -> Self {
        Self { cause: Cause::Lacks(lack), at: lack.at, is_certain: lack.is_certain }
    }
}

impl Fault<'_> {
    pub fn code(&self) -> Code {
        match self.cause {
            Cause::UnknownProtocol(..) | Cause::NoCertificate | Cause::UnfitKind(_) | Cause::BadSelector => {
                Code::InvalidListener
            }
            Cause::NotASecret(_) => Code::SecretMissing,
            Cause::Lacks(_) => Code::NotSupported,
            Cause::Overlaps(_) => Code::PassthroughOverlapsWildcard,
        }
    }
}

impl<'a> Routing<'a> {
    pub fn faults_of_listener(&self, held: HeldListener<'a>) -> Vec<Fault<'a>> {
        let mut faults = held.written().map(|written| self.as_written(held, written)).unwrap_or_default();
        let mut uses = |feature, field: &str| {
            let at = || held.written().map_or(held.at(), |one| one.written.path(field).at.or(held.at()));
            faults.extend(self.lack_of(feature, at).map(Fault::from));
        };
        if let Some(feature) = held.listener.feature() {
            uses(feature, "protocol");
        }
        if held.parent.id.kind == ParentKind::ListenerSet {
            uses(Feature::ListenerSets, "name");
        }
        if held.written().is_some_and(|written| written.tls.secrets.len() > 1) {
            uses(Feature::SeveralCertificates, "tls.certificateRefs");
        }
        if let Some(rival) = self.overlapping(held) {
            faults.push(Fault { cause: Cause::Overlaps(rival), at: held.at(), is_certain: true });
        }
        faults
    }

    pub fn lacks_of_route(&self, attachment: &Attachment<'a>) -> Vec<Lack> {
        let (route, world) = (attachment.route(), &self.serving.world);
        let mut lacks = Vec::from_iter(
            route.route.features().iter().filter_map(|used| self.lack_of(used.value, || used.at)),
        );
        if let Some(at) = route.route.default_gateways_at().filter(|&at| attachment.reference_at() == at) {
            lacks.extend(self.lack_of(Feature::DefaultGateways, || at));
        }
        for backend in route.route.backends() {
            let target = backend.target(&route.namespace);
            let service = world
                .get(Kind::Service, target.namespace, target.name)
                .filter(|service| service.id() == target);
            if service.and_then(|service| service.body.service()).is_some_and(|spec| spec.is_external_name())
            {
                lacks.extend(self.lack_of(Feature::ExternalName, || backend.at));
            }
        }
        lacks
    }

    /// None if the class has the feature.
    pub fn lack_of(&self, feature: Feature, at: impl FnOnce() -> Loc) -> Option<Lack> {
        let support = self.serving.cx().support_for(self.entry.class()?, feature);
        (support != Support::Has).then(|| Lack { feature, at: at(), is_certain: support == Support::Lacks })
    }

    fn as_written(&self, held: HeldListener<'a>, written: &WrittenListener) -> Vec<Fault<'a>> {
        let (listener, mut faults) = (held.listener, Vec::new());
        let mut add = |cause, at, is_certain| faults.push(Fault { cause, at, is_certain });
        let protocol = written.protocol.get().unwrap_or_else(|| Located::new("", held.at()));
        if listener.protocol == Protocol::Other {
            let upper = protocol.value.to_ascii_uppercase();
            let find =
                |test: &dyn Fn(&str) -> bool| Protocol::KNOWN.into_iter().find(|known| test(known.name()));
            let meant =
                find(&|known| known == upper).or_else(|| find(&|known| is_one_slip_from(&upper, known)));
            if !upper.contains('/') && upper != MESH_PROTOCOL {
                add(Cause::UnknownProtocol(protocol.clone(), meant), protocol.at, meant.is_some());
            }
            return faults;
        }
        if listener.lacks_certificate() && !self.finds_certificates_elsewhere() {
            add(Cause::NoCertificate, protocol.at, true);
        }
        let kinds = &written.allowed.kinds;
        if let Some(unfit) =
            kinds.iter().find(|kind| !may_fit(kind, listener)).and_then(|unfit| unfit.kind.get())
        {
            let serves_the_rest = self.controller.serves_despite_unfit_kinds
                && kinds.iter().any(|kind| may_fit(kind, listener));
            add(Cause::UnfitKind(unfit.clone()), unfit.at, !serves_the_rest);
        }
        let namespaces = &written.allowed.namespaces;
        if let Some(from) = namespaces.from.get().filter(|from| from.value == "Selector")
            && namespaces.selector.as_ref().is_none_or(|selector| selector.parsed().is_none())
        {
            add(Cause::BadSelector, from.at, true);
        }
        let references = written.written.path("tls.certificateRefs").items().iter();
        if let Some(wrong) =
            references.filter_map(|one| Reference::read(Need::Certificate, one)).find(has_wrong_type)
        {
            let at = wrong.type_at();
            add(Cause::NotASecret(wrong), at, true);
        }
        faults
    }

    fn finds_certificates_elsewhere(&self) -> bool {
        let cx = self.serving.cx();
        self.controller.finds_certificates_itself
            || self.entry.class().is_some_and(|class| cx.platform.classes.is_edge(class))
            || self.entry.gateway().is_some_and(|gateway| gateway.annotation(cx, CERTIFICATE_MAP).is_some())
    }

    /// The listener for which the controller drops this one. Within one object it drops both, and otherwise the
    /// later one.
    fn overlapping(&self, held: HeldListener<'a>) -> Option<HeldListener<'a>> {
        let drops_it =
            |other: &HeldListener| other.slot.0 <= held.slot.0 && overlap(held.listener, other.listener);
        let rival = if held.listener.passes_tls_through() && !self.passthrough.is_empty() {
            self.entry.listeners().find(drops_it)
        } else {
            self.passthrough.iter().copied().find(drops_it)
        }?;
        // A move away from the wildcard keeps that listener for a while, and must not be refused for it.
        let stays = |one: HeldListener| {
            one.parent.design().is_none_or(|design| {
                design.final_listeners_of(one.parent.id).iter().any(|last| last.has_place_of(one.listener))
            })
        };
        (stays(held) && stays(rival)).then_some(rival)
    }
}

/// Whether one passes TLS through and the other is for HTTPS, on one port, and some name matches both.
fn overlap(one: &Listener, other: &Listener) -> bool {
    let is_pair = |first: &Listener, second: &Listener| {
        first.passes_tls_through() && second.protocol == Protocol::Https
    };
    one.port == other.port
        && (is_pair(one, other) || is_pair(other, one))
        && other.hostname.as_ref().is_none_or(|name| one.takes_some_for(name))
}

/// A kind that we do not know may be some controller's own.
fn may_fit(written: &WrittenKind, listener: &Listener) -> bool {
    let group = written.group.as_ref().map_or(Kind::Gateway.group(), |group| &group.value);
    let of_type = Type::new(group, written.kind.text().unwrap_or_default());
    of_type.as_kind().map_or(of_type.meant().is_none(), |kind| listener.carries(kind))
}
