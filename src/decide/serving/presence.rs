//! Whether the object that a reference names exists.
//!
//! Operators and other charts make Services, Secrets and issuers that no repository holds. So not having seen an
//! object proves nothing by itself. [`Evidence`] lists what does.

use super::world::World;
use crate::cluster::references::{Id, Need};
use crate::cluster::{Cluster, Object, Origin, OtherKinds, PolicyId, Seen};
use crate::decide::{Purpose, Reading};
use crate::kubernetes::{Kind, ParentId, Type, variables};
use crate::text::{Str, is_one_slip_from, shown_as};

/// In a namespace with more objects of one type than this, the rest are not looked at for a slip.
const MOST_COMPARED: usize = 200;

/// How the annotations begin by which a Secret asks to be copied to other namespaces.
const COPIERS: [&str; 3] =
    ["reflector.v1.k8s.emberstack.com/", "replicator.v1.mittwald.de/", "kubed.appscode.com/"];

/// The object that holds a reference.
#[derive(Clone, Copy)]
pub struct Referrer<'a> {
    pub id: Id<'a>,
    /// False if only the state has it.
    pub is_input: bool,
}

shown_as!(Referrer<'_>, |one| "{}", one.id);

impl<'a> From<&'a Object> for Referrer<'a> {
    fn from(object: &'a Object) -> Self {
        Self { id: object.id(), is_input: object.is_input() }
    }
}

pub enum Presence<'a> {
    /// With the object, if it is of a kind that the rules read.
    Present(Option<&'a Object>),
    Absent(Absence),
    Unknown,
}

#[derive(Clone)]
pub struct Absence {
    pub evidence: Evidence,
    /// What the reference was probably meant to name.
    pub meant: Option<Name>,
    /// It may well be wrong, so it is worth only a warning.
    pub is_a_guess: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Evidence {
    /// A snapshot listed its kind.
    Listed,
    /// The change under a plan removes it.
    Removed,
    /// The reference resolved before the change under a plan, and now names something else.
    Replaced,
    /// There is such an object under a name that is one edit away, or only in another namespace.
    Slip,
    /// It is of a type that only people write, and all of the input was read.
    Unwritten,
}

/// An [`Id`] that owns its texts.
#[derive(Clone, PartialEq)]
pub struct Name {
    group: Str,
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
}

impl Name {
    pub fn id(&self) -> Id<'_> {
        Id { of_type: Type::new(&self.group, &self.kind), namespace: &self.namespace, name: &self.name }
    }
}

impl From<Id<'_>> for Name {
    fn from(Id { of_type, namespace, name }: Id) -> Self {
        Self {
            group: of_type.group.into(),
            kind: of_type.kind.into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }
}

impl<'a> World<'a> {
    /// For a Secret, ask first whether something writes it.
    pub fn find(&self, from: Referrer, need: Need, target: Id) -> Presence<'a> {
        let (cx, kind) = (self.cx, target.of_type.as_kind());
        let side = Side { cluster: cx.cluster, others: cx.other_kinds };
        let may_be_unrecognised = match kind {
            Some(kind) if let Some(object) = self.get(kind, target.namespace, target.name) => {
                return Presence::Present(Some(object));
            }
            Some(kind) => self.may_be_unrecognised(kind, target.namespace, target.name),
            None if side.has(target, Origin::Carried) => return Presence::Present(None),
            None => side.may_have_unrecognised(target),
        };
        if may_be_unrecognised {
            return Presence::Unknown;
        }
        self.absence(side, from, need, target).map_or(Presence::Unknown, Presence::Absent)
    }

    fn absence(&self, side: Side, from: Referrer, need: Need, target: Id) -> Option<Absence> {
        let cx = self.cx;
        let is_in_a_report = cx.purpose == Purpose::Report && !self.is_now();
        let earlier = cx.earlier.zip(cx.earlier_other_kinds).filter(|_| is_in_a_report);
        let earlier = earlier.map(|(cluster, others)| Side { cluster, others });
        let named_earlier = earlier.map(|earlier| earlier.targets_of(from.id, need));
        let is_new = named_earlier.as_ref().is_some_and(|named| named.iter().all(|one| one.id() != target));
        let proven = |evidence| Some(Absence { evidence, meant: side.lookalike(target), is_a_guess: false });

        if earlier.is_some_and(|earlier| earlier.has(target, Origin::Input)) {
            return proven(Evidence::Removed);
        }
        if self.has_listed(need, target, from.is_input) {
            return proven(Evidence::Listed);
        }
        if !is_in_a_report || !from.is_input {
            return None;
        }
        let (lookalike, has_read_all) = (side.lookalike(target), cx.reading == Reading::AllInput);
        // An unread part may make an object of a usual name in another namespace. It hardly makes a misspelt one.
        let is_plainly_meant = |meant: &Name| match meant.namespace == target.namespace {
            true => !is_another_word(target.name, &meant.name),
            false => {
                has_read_all
                    || is_one_slip_from(target.namespace, &meant.namespace)
                    || need == Need::Parent && target.namespace == from.id.namespace
            }
        };
        if let Some(earlier) = earlier.filter(|_| is_new) {
            let named_now = side.targets_of(from.id, need);
            let is_given_up = |old: &Name| !named_now.contains(old) && earlier.has(old.id(), Origin::Carried);
            if let Some(old) = named_earlier.into_iter().flatten().find(is_given_up) {
                // The change may move the reference to something that an unread part makes.
                let is_a_guess = !has_read_all && !lookalike.as_ref().is_some_and(is_plainly_meant);
                let meant = lookalike.or(side.has(old.id(), Origin::Carried).then_some(old));
                return Some(Absence { evidence: Evidence::Replaced, meant, is_a_guess });
            }
        }
        if self.could_not_list(target.of_type) {
            return None;
        }
        if target.of_type.is_extension() && has_read_all {
            return proven(Evidence::Unwritten);
        }
        let meant = lookalike?;
        let (is_elsewhere, is_in_use) =
            (meant.namespace != target.namespace, cx.cluster.is_used_by_a_route(meant.id()));
        // Many namespaces have a Service of the same name, and several tools copy Secrets and ConfigMaps.
        let may_be_a_copy = is_elsewhere
            && matches!(
                need,
                Need::Certificate | Need::ClientCa | Need::ClientCertificate | Need::PolicyData
            );
        if is_elsewhere && is_in_use || may_be_a_copy && side.asks_to_be_copied(meant.id()) {
            return None;
        }
        let is_suspect = (has_read_all || is_new) && is_plainly_meant(&meant);
        let is_worth_a_warning = !is_elsewhere && !is_in_use;
        let is_a_guess = !is_suspect || may_be_a_copy;
        (is_suspect || is_worth_a_warning).then_some(Absence {
            evidence: Evidence::Slip,
            meant: Some(meant),
            is_a_guess,
        })
    }

    fn has_listed(&self, need: Need, target: Id, is_named_by_input: bool) -> bool {
        let inventory = &self.cx.cluster.inventory;
        match target.of_type.as_kind() {
            // A snapshot lists the Secrets of the TLS type, and others only by their names.
            Some(Kind::Secret)
                if need != Need::Certificate && !inventory.has_all_secrets_named(target.name) =>
            {
                false
            }
            Some(kind) => self.is_listed(kind, is_named_by_input),
            None => !is_named_by_input && inventory.has_listed(target.of_type) == Some(true),
        }
    }

    fn could_not_list(&self, of_type: Type) -> bool {
        let inventory = &self.cx.cluster.inventory;
        of_type
            .as_kind()
            .map_or(inventory.has_listed(of_type) == Some(false), |kind| inventory.is_unreadable(kind))
    }
}

/// The objects of every type, on one side of a plan.
#[derive(Clone, Copy)]
struct Side<'a> {
    cluster: &'a Cluster<'a>,
    others: &'a OtherKinds<'a>,
}

impl<'a> Side<'a> {
    /// Whether the object, or what makes it, is there with this origin or a later one.
    fn has(self, id: Id, least: Origin) -> bool {
        let inventory = &self.cluster.inventory;
        let is_in = |seen: &Seen| {
            let mut origins = seen.get(&(id.namespace.into(), id.name.into())).into_iter().flatten();
            origins.any(|origin| (least..=inventory.highest()).contains(origin))
        };
        let Some(kind) = id.of_type.as_kind() else {
            return self.others.of_type(id.of_type).is_some_and(is_in);
        };
        let is_made = || match kind {
            Kind::Secret => {
                self.cluster.writers_of(id.namespace, id.name).any(|writer| writer.origin >= least)
                    || is_in(self.others.made_secrets())
            }
            Kind::Gateway => {
                least < Origin::Input
                    && self.cluster.requests.get(ParentId::gateway(id.namespace, id.name)).is_some()
            }
            _ => false,
        };
        inventory.get(kind, id.namespace, id.name).is_some_and(|object| object.origin >= least) || is_made()
    }

    /// For a type that no rule reads. One that states no namespace may be applied to any.
    fn may_have_unrecognised(self, id: Id) -> bool {
        let could_be_it = |(namespace, name): &(Str, Str)| {
            (namespace.is_empty() || variables::could_be(namespace, id.namespace))
                && variables::could_be(name, id.name)
        };
        // Traefik names what another provider has as `name@provider`.
        id.namespace.is_empty()
            || id.name.contains('@')
            || self
                .others
                .of_type(id.of_type)
                .is_some_and(|seen| seen.keys().take(MOST_COMPARED).any(could_be_it))
    }

    /// What the object refers to for this need.
    fn targets_of(self, id: Id, need: Need) -> Vec<Name> {
        let inventory = &self.cluster.inventory;
        let (mut targets, references) = match id.of_type.as_kind() {
            Some(kind) => {
                let Some(object) = inventory.get(kind, id.namespace, id.name) else { return Vec::new() };
                let parents = object.parents().filter(|_| need == Need::Parent);
                (Vec::from_iter(parents.map(|(parent, _)| Id::from(parent).into())), object.references())
            }
            None => {
                let id = PolicyId {
                    kind: id.of_type.kind.into(),
                    namespace: id.namespace.into(),
                    name: id.name.into(),
                };
                let form = self
                    .others
                    .policies()
                    .forms_of(&id)
                    .iter()
                    .find(|form| form.origin <= inventory.highest());
                (Vec::new(), form.map(|form| form.references.clone()).unwrap_or_default())
            }
        };
        targets.extend(
            references.iter().filter(|one| one.need == need).map(|one| Name::from(one.target(id.namespace))),
        );
        targets
    }

    /// An object beside the target whose name is one edit away, or else one with its very name elsewhere.
    fn lookalike(self, target: Id) -> Option<Name> {
        let beside = self.names_beside(target).into_iter().find(|name| is_one_slip_from(target.name, name));
        beside.map(|name| Id { name, ..target }.into()).or_else(|| self.namesake(target))
    }

    fn names_beside(self, Id { of_type, namespace, .. }: Id) -> Vec<&'a str> {
        let Cluster { inventory, requests, .. } = self.cluster;
        let of_kind = |kind| inventory.in_namespace(kind, namespace).iter().take(MOST_COMPARED);
        let among = |seen: &'a Seen| {
            let from_here = seen.range((Str::from(namespace), Str::default())..).map(|(place, _)| place);
            Vec::from_iter(
                from_here
                    .take_while(|(own, _)| own == namespace)
                    .take(MOST_COMPARED)
                    .map(|(_, name)| name.as_str()),
            )
        };
        let Some(kind) = of_type.as_kind() else {
            return self.others.of_type(of_type).map(among).unwrap_or_default();
        };
        let mut names = Vec::from_iter(of_kind(kind).map(|object| object.name.as_str()));
        if kind == Kind::Secret {
            names.extend(of_kind(Kind::Certificate).filter_map(|certificate| certificate.written_secret()));
            names.extend(among(self.others.made_secrets()));
        } else if kind == Kind::Gateway {
            names.extend(
                requests
                    .in_namespace(namespace)
                    .iter()
                    .take(MOST_COMPARED)
                    .map(|request| request.name.as_str()),
            );
        }
        names
    }

    /// An Issuer and a ClusterIssuer count as one another's namesakes.
    fn namesake(self, target: Id) -> Option<Name> {
        let Some(kind) = target.of_type.as_kind() else {
            let mut places = self.others.of_type(target.of_type)?.keys().take(MOST_COMPARED);
            let (namespace, _) =
                places.find(|(namespace, name)| name == target.name && namespace != target.namespace)?;
            return Some(Id { namespace, ..target }.into());
        };
        let is_issuer = matches!(kind, Kind::Issuer | Kind::ClusterIssuer);
        let kinds =
            if is_issuer { &[Kind::ClusterIssuer, Kind::Issuer] } else { std::slice::from_ref(&kind) };
        let of_kind = |&kind: &Kind| {
            let all = self.cluster.named(kind, target.name).take(2);
            all.map(move |object| Id::new(kind, &object.namespace, target.name))
        };
        kinds.iter().flat_map(of_kind).find(|other| *other != target).map(Name::from)
    }

    fn asks_to_be_copied(self, secret: Id) -> bool {
        let asks = |object: &Object| {
            let paths = ["metadata.annotations", "spec.secretTemplate.annotations"];
            let mut annotations = object
                .content
                .whole()
                .into_iter()
                .flat_map(|whole| paths.map(|path| whole.path(path).entries()))
                .flatten();
            annotations.any(|entry| COPIERS.iter().any(|prefix| entry.key.starts_with(prefix)))
        };
        self.cluster.named(Kind::Secret, secret.name).take(MOST_COMPARED).any(asks)
    }
}

/// Whether two names that are one edit apart differ in a letter of a short word, as `api` and `app` or `web-a` and
/// `web-b` do.
fn is_another_word(one: &str, other: &str) -> bool {
    let differing = one.split('-').zip(other.split('-')).find(|(one, other)| one != other);
    differing.is_some_and(|(one, other)| one.len() <= 3 && strsim::hamming(one, other) == Ok(1))
}
