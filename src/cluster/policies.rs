//! Objects that change how a Gateway, a listener, a route or a Service is served, such as Envoy Gateway's
//! SecurityPolicy. A policy can be of any kind, and only what it points at is read.
//!
//! They are parsed when they are first needed. What cannot be parsed is passed by, since it cannot be applied.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::OnceLock;

use memchr::memmem;

use super::inventory::equal_range;
use super::metadata::Metadata;
use super::object::{Object, Origin};
use super::route::WrittenParentRef;
use super::specs::WrittenSelector;
use crate::fields::{Reader, SAME_MAP};
use crate::findings::Code;
use crate::kubernetes::{Kind, Selector};
use crate::text::{Str, shown_as};
use crate::yaml::{File, Head, Loc, Node, parse, split};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PolicyId {
    pub kind: Str,
    pub namespace: Str,
    pub name: Str,
}

shown_as!(PolicyId, |one| "{:.253} {:.253}/{:.253}", one.kind, one.namespace, one.name);

pub struct Policy {
    pub id: PolicyId,
    pub origin: Origin,
    /// The name and namespace of the Helm release that made it.
    pub release: Option<(Str, Str)>,
    /// What its `tenantgate/allow` lists.
    pub allowed: Vec<Code>,
    pub targets: Vec<Target>,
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
struct Index {
    /// Sorted by identity, and then with the form that outranks the others first.
    policies: Vec<Policy>,
    /// The index of a policy, and that of its target.
    by_target: HashMap<TargetKey, Vec<(usize, usize)>>,
}

#[derive(Default)]
pub struct Policies<'a> {
    pub(super) files: Vec<(File<'a>, Origin)>,
    /// The namespace of the objects that state none.
    pub(super) namespace: Str,
    index: OnceLock<Index>,
    /// By the file and the offset of their object. Routes are not kept whole, and only a selector needs their labels.
    labels: OnceLock<HashMap<(u32, u32), Node>>,
}

impl Policies<'_> {
    pub fn is_empty(&self) -> bool {
        self.index().policies.is_empty()
    }

    /// The targets that have this name or, for none, those that are selectors. They are of every form of each policy.
    pub fn aimed_at(
        &self,
        kind: Kind,
        namespace: &str,
        name: Option<&str>,
    ) -> impl Iterator<Item = Aim<'_>> + use<'_> {
        let Index { policies, by_target } = self.index();
        let places = by_target.get(&(kind, namespace.into(), name.map(Str::from))).into_iter().flatten();
        places.map(|&(policy, target)| Aim {
            policy: &policies[policy],
            target: &policies[policy].targets[target],
        })
    }

    /// Each form that this policy has, such as the input's and the live one. The one that outranks the others is first.
    pub fn forms_of(&self, id: &PolicyId) -> &[Policy] {
        equal_range(&self.index().policies, |policy| policy.id.cmp(id))
    }

    pub fn label_of(&self, object: &Object, key: &str) -> Option<&str> {
        let all = self.labels.get_or_init(|| {
            let mut all = HashMap::new();
            self.visit_objects_that_mention(&["labels"], &mut |object, _| {
                all.insert((object.at.file, object.at.start), object.path("metadata.labels").clone());
            });
            all
        });
        let span = object.content.span();
        all.get(&(span.file, span.start))?.get(key).as_str()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let mut index = Index::default();
            self.visit_objects_that_mention(&["targetRef", "targetSelectors"], &mut |object, origin| {
                index.policies.extend(Policy::read(object, origin, &self.namespace));
            });
            index.policies.sort_by_cached_key(|policy| (policy.id.clone(), Reverse(policy.origin)));
            for (number, policy) in index.policies.iter().enumerate() {
                for (inner, Target { kind, chosen, .. }) in policy.targets.iter().enumerate() {
                    let name = if let Choice::Named(name) = chosen { Some(name.clone()) } else { None };
                    index
                        .by_target
                        .entry((*kind, policy.id.namespace.clone(), name))
                        .or_default()
                        .push((number, inner));
                }
            }
            index
        })
    }

    fn visit_objects_that_mention(&self, words: &[&str], visit: &mut impl FnMut(&Node, Origin)) {
        let finders = Vec::from_iter(words.iter().map(memmem::Finder::new));
        let mentions = |text: &str| finders.iter().any(|finder| finder.find(text.as_bytes()).is_some());
        for &(file, origin) in self.files.iter().filter(|(file, _)| mentions(file.text)) {
            for range in split(file.text).filter(|range| mentions(&file.text[range.clone()])) {
                parse(file, range)
                    .iter()
                    .for_each(|document| visit_objects_in(&document.root, origin, visit));
            }
        }
    }
}

/// The object itself, or the items of a List, or the state that a carrier holds.
fn visit_objects_in(node: &Node, origin: Origin, visit: &mut impl FnMut(&Node, Origin)) {
    if Kind::of(Head::of(node)) == Some(Kind::ClusterValues) {
        let origin = if origin >= Origin::Input { Origin::Carried } else { origin };
        node.path("spec.state").items().iter().for_each(|item| visit(item, origin));
    } else if node.get("items").is_list() {
        node.get("items").items().iter().for_each(|item| visit_objects_in(item, origin, visit));
    } else {
        visit(node, origin);
    }
}

impl Policy {
    /// None unless it points at something that serves a site.
    fn read(object: &Node, origin: Origin, default_namespace: &str) -> Option<Self> {
        let spec = object.get("spec");
        let references =
            spec.get("targetRefs").items().iter().chain([spec.get("targetRef")]).filter(|one| one.is_map());
        let selectors = spec.get("targetSelectors").items();
        references.clone().chain(selectors).next()?;

        let metadata: Metadata = Reader::default().field(object, "metadata");
        let namespace = metadata.namespace.text().unwrap_or(default_namespace);
        let named = references.filter_map(|reference| Target::named(reference, namespace));
        let annotations = metadata.annotations.clone().unwrap_or_default();
        let release = annotations.release_name.text().zip(annotations.release_namespace.text());
        Some(Self {
            id: PolicyId {
                kind: Head::of(object).kind.into(),
                namespace: namespace.into(),
                name: metadata.name.text()?.into(),
            },
            origin,
            release: release.map(|(name, namespace)| (name.into(), namespace.into())),
            allowed: annotations.allowed_codes(object.path("metadata.annotations"), &mut Vec::new()),
            targets: named.chain(selectors.iter().filter_map(Target::selected)).collect(),
        })
    }

    pub fn is_input(&self) -> bool {
        self.origin >= Origin::Input
    }
}

impl Target {
    /// A target in another namespace is left out. Otherwise any tenant could tie a policy to a Gateway that others
    /// share, and so stop its moves.
    fn named(reference: &Node, own_namespace: &str) -> Option<Self> {
        let written: WrittenParentRef = Reader::default().field(reference, SAME_MAP);
        let name = written
            .name
            .as_ref()
            .filter(|_| written.namespace.text().is_none_or(|other| other == own_namespace))?;
        let at = written.section.get().map_or(name.at, |section| section.at);
        let (kind, chosen) = (written.known_kind()?, Choice::Named(name.value.clone()));
        Some(Self { kind, chosen, section: written.section.text().map(Str::from), at })
    }

    fn selected(selector: &Node) -> Option<Self> {
        let of_kind: WrittenParentRef = Reader::default().field(selector, SAME_MAP);
        let of_labels: WrittenSelector = Reader::default().field(selector, SAME_MAP);
        let chosen = Choice::Selected(of_labels.parsed()?);
        Some(Self { kind: of_kind.known_kind()?, chosen, section: None, at: of_kind.kind?.at })
    }
}
