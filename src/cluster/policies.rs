//! Objects that change how a Gateway, a listener, a route or a Service is served, such as Envoy Gateway's
//! SecurityPolicy. A policy can be of any kind, and only its references are read.

use crate::kubernetes::ingress_annotations::Protection;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::inventory::equal_range;
use super::metadata::Metadata;
use super::object::Origin;
use super::references::{Id, Need, Reference};
use super::route::WrittenParentRef;
use super::sources::Sources;
use super::specs::WrittenSelector;
use crate::fields::{Reader, SAME_MAP};
use crate::findings::Code;
use crate::kubernetes::{Kind, Selector, Type};
use crate::text::{Str, shown_as};
use crate::yaml::{Head, Loc, Node};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PolicyId {
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
}

shown_as!(PolicyId, |one| "{:.253} {:.253}/{:.253}", one.kind, one.namespace, one.name);

pub struct Policy {
    pub id: PolicyId,
    group: Str,
    pub origin: Origin,
    /// The name and namespace of the Helm release that made it.
    pub release: Option<(Str, Str)>,
    /// What its `tenantgate/allow` lists.
    pub allowed: Vec<Code>,
    pub targets: Vec<Target>,
    pub protections: Vec<Protection>,
    /// Those to its targets too.
    pub references: Vec<Reference>,
}

/// One entry of `targetRefs` or of `targetSelectors`. It is in the policy's own namespace.
pub struct Target {
    pub kind: Kind,
    pub chosen: Choice,
    pub section: Option<Str>,
    pub at: Loc,
}

pub enum Choice {
    Named(Str),
    Selected(Selector),
}

/// A policy, with the one of its targets that is at hand.
#[derive(Clone, Copy)]
pub struct Aim<'a> {
    pub policy: &'a Policy,
    pub target: &'a Target,
}

/// The kind, namespace and name of a target. A selector has no name.
type TargetKey = (Kind, Str, Option<Str>);

#[derive(Default)]
pub struct Policies {
    /// Sorted by identity, and then with the form that outranks the others first.
    pub all: Vec<Policy>,
    /// The index of a policy, and that of its target.
    by_target: HashMap<TargetKey, Vec<(usize, usize)>>,
}

impl Policies {
    pub(super) fn read(sources: &Sources) -> Self {
        let mut this = Self::default();
        sources.visit(&["targetRef", "targetSelectors"], &mut |object, origin| {
            this.all.extend(Policy::read(object, origin, &sources.namespace));
        });
        this.all.sort_by_cached_key(|policy| (policy.id.clone(), Reverse(policy.origin)));
        for (number, policy) in this.all.iter().enumerate() {
            for (inner, Target { kind, chosen, .. }) in policy.targets.iter().enumerate() {
                let name = if let Choice::Named(name) = chosen { Some(name.clone()) } else { None };
                this.by_target
                    .entry((*kind, policy.id.namespace.clone(), name))
                    .or_default()
                    .push((number, inner));
            }
        }
        this
    }

    /// The targets that have this name or, for none, those that are selectors. They are of every form of each policy.
    pub fn aimed_at(
        &self,
        kind: Kind,
        namespace: &str,
        name: Option<&str>,
    ) -> impl Iterator<Item = Aim<'_>> + use<'_> {
        let places = self.by_target.get(&(kind, namespace.into(), name.map(Str::from))).into_iter().flatten();
        places.map(|&(policy, target)| Aim {
            policy: &self.all[policy],
            target: &self.all[policy].targets[target],
        })
    }

    /// Each form that this policy has, such as the input's and the live one. The one that outranks the others is first.
    pub fn forms_of(&self, id: &PolicyId) -> &[Policy] {
        equal_range(&self.all, |policy| policy.id.cmp(id))
    }
}

impl Policy {
    /// None unless it has a target of some kind.
    fn read(object: &Node, origin: Origin, default_namespace: &str) -> Option<Self> {
        let (of_type, spec) = (Type::of(Head::of(object)), object.get("spec"));
        let (references, selectors) = (Reference::all_in(of_type, spec), spec.get("targetSelectors").items());
        if selectors.is_empty() && references.iter().all(|one| one.need != Need::PolicyTarget) {
            return None;
        }
        let metadata: Metadata = Reader::default().field(object, "metadata");
        let namespace = metadata.namespace.text().unwrap_or(default_namespace);
        let named = references.iter().filter_map(|reference| Target::named(reference, namespace));
        let annotations = metadata.annotations.clone().unwrap_or_default();
        let release = annotations.release_name.text().zip(annotations.release_namespace.text());
        Some(Self {
            id: PolicyId {
                kind: of_type.kind.into(),
                namespace: namespace.into(),
                name: metadata.name.text()?.into(),
            },
            group: of_type.group.into(),
            origin,
            release: release.map(|(name, namespace)| (name.into(), namespace.into())),
            allowed: annotations.allowed_codes(object.path("metadata.annotations"), &mut Vec::new()),
            protections: spec
                .entries()
                .iter()
                .map(|field| field.key.as_str())
                .chain([of_type.kind])
                .flat_map(Protection::given_by)
                .copied()
                .collect(),
            targets: named.chain(selectors.iter().filter_map(Target::selected)).collect(),
            references,
        })
    }

    pub fn as_id(&self) -> Id<'_> {
        Id {
            of_type: Type::new(&self.group, &self.id.kind),
            namespace: &self.id.namespace,
            name: &self.id.name,
        }
    }

    pub fn is_input(&self) -> bool {
        self.origin >= Origin::Input
    }
}

impl Target {
    /// A target in another namespace is left out. Otherwise any tenant could tie a policy to a Gateway that others
    /// share, and so stop its moves.
    fn named(reference: &Reference, own_namespace: &str) -> Option<Self> {
        let target = reference.target(own_namespace);
        let is_a_target = reference.need == Need::PolicyTarget && target.namespace == own_namespace;
        Some(Self {
            kind: target.of_type.as_kind().filter(|_| is_a_target)?,
            chosen: Choice::Named(reference.name.clone()),
            section: reference.section().map(|section| section.value.clone()),
            at: reference.section().map_or(reference.at, |section| section.at),
        })
    }

    fn selected(selector: &Node) -> Option<Self> {
        let of_kind: WrittenParentRef = Reader::default().field(selector, SAME_MAP);
        let of_labels: WrittenSelector = Reader::default().field(selector, SAME_MAP);
        let chosen = Choice::Selected(of_labels.parsed()?);
        Some(Self { kind: of_kind.known_kind()?, chosen, section: None, at: of_kind.kind?.at })
    }
}
