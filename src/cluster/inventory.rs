//! The objects by identity, after the input has outranked the state.

use std::cmp::{Ordering, Reverse};
use std::collections::HashSet;
use std::ops::Range;

use super::object::{Object, Origin};
use super::specs::{ClusterValuesSpec, SnapshotSpec};
use crate::kubernetes::{Kind, ROUTE_KINDS, Time, Type};
use crate::platform::ROOT_NAMESPACE;
use crate::yaml::Located;

#[derive(Clone, Default)]
pub struct Inventory<'o> {
    /// Whether it has what a plan lays over the input.
    pub has_change: bool,
    /// One for each identity, sorted by kind, namespace and name.
    objects: Vec<&'o Object>,
    /// For each kind, where its objects are among those.
    kinds: [Range<usize>; Kind::ALL.len()],
    /// Objects of the input that repeat an identity, each with the one that counts.
    pub duplicates: Vec<(&'o Object, &'o Object)>,
    /// The objects of the state that others outrank, sorted the same way.
    outranked: Vec<&'o Object>,
    pub hooks: Vec<&'o Object>,
    /// What an earlier render made of an Ingress that is now converted afresh. It leaves the stream.
    pub outdated: Vec<&'o Object>,
    /// The name and namespace of each Helm release that a carrier of the input names.
    releases: HashSet<(&'o str, &'o str)>,
    /// The kind, namespace and name of each object that a carrier of the input says is missing.
    missing: HashSet<(Kind, &'o str, &'o str)>,
    /// The kinds that a carrier of the input has listed in full.
    listed_by_carriers: HashSet<Kind>,
    /// When a carrier of the input looked the cluster up.
    looked_up_at: Option<Time>,
}

fn identity(object: &Object) -> (Kind, &str, &str) {
    (object.kind, &object.namespace, &object.name)
}

/// Whether it may be another object than one with the same identity. Routes that state no namespace are often
/// applied to different ones.
fn may_be_another(object: &Object) -> bool {
    object.name.is_empty()
        || object.kind.is_route() && object.namespace.is_empty() && object.origin == Origin::Input
}

fn find<'o>(sorted: &[&'o Object], wanted: (Kind, &str, &str)) -> Option<&'o Object> {
    let first = sorted.partition_point(|object| identity(object) < wanted);
    sorted.get(first).copied().filter(|object| identity(object) == wanted)
}

/// The items of a sorted slice for which `order` says equal.
pub fn equal_range<T>(sorted: &[T], order: impl Fn(&T) -> Ordering) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| order(item).is_lt())..];
    // Most ranges are short, so the end is sought near the start first.
    let near = &rest[..rest.len().min(4)];
    let within = if near.last().is_some_and(|item| order(item).is_eq()) { rest } else { near };
    &within[..within.partition_point(|item| order(item).is_eq())]
}

impl<'o> Inventory<'o> {
    /// Leaves out objects from beyond `highest`.
    pub fn new(all: &'o [Object], highest: Origin) -> Self {
        let mut sorted: Vec<(usize, &Object)> =
            all.iter().enumerate().filter(|(_, object)| object.origin <= highest).collect();
        // Of two in the input the first counts and the second is reported; in the state the later one wins.
        let turn = |index, object: &Object| if object.is_input() { index } else { usize::MAX - index };
        sorted.sort_unstable_by_key(|&(index, one)| (identity(one), Reverse(one.origin), turn(index, one)));
        let mut inventory = Self {
            has_change: highest == Origin::Change,
            objects: Vec::with_capacity(sorted.len()),
            ..Self::default()
        };
        for (_, object) in sorted {
            if let Some(carrier) = object.body.cluster_values().filter(|_| object.is_input()) {
                inventory.add_carrier(carrier);
            }
            match inventory.objects.last() {
                _ if object.is_hook => inventory.hooks.push(object),
                _ if object.origin == Origin::EarlierOutput => inventory.outranked.push(object),
                Some(&first) if identity(first) == identity(object) && !may_be_another(object) => {
                    if !object.is_input() {
                        inventory.outranked.push(object);
                    } else if object.origin == first.origin {
                        inventory.duplicates.push((object, first));
                    }
                }
                _ => inventory.objects.push(object),
            }
        }
        inventory.index_kinds();
        inventory
    }

    fn add_carrier(&mut self, spec: &'o ClusterValuesSpec) {
        self.releases.extend(spec.release.text().zip(spec.carried.namespace.text()));
        self.looked_up_at = self.looked_up_at.max(spec.taken_at);
        self.listed_by_carriers.extend(spec.listed.iter().filter_map(|kind| Kind::named(&kind.value)));
        for (kind, ids) in
            [(Kind::Secret, &spec.missing_secrets), (Kind::ReferenceGrant, &spec.missing_grants)]
        {
            let ids = ids.iter().filter_map(|id| id.value.split_once('/'));
            self.missing.extend(ids.map(|(namespace, name)| (kind, namespace, name)));
        }
    }

    fn index_kinds(&mut self) {
        let before = |kind: usize| self.objects.partition_point(|object| (object.kind as usize) < kind);
        self.kinds = std::array::from_fn(|kind| before(kind)..before(kind + 1));
    }

    /// Takes the state's objects that `is_pruned` picks for gone. They are still known as live.
    pub fn prune(&mut self, is_pruned: impl Fn(&Object) -> bool) {
        self.outranked.extend(self.objects.extract_if(.., |object| !object.is_input() && is_pruned(object)));
        self.outranked.sort_by_key(|object| (identity(object), Reverse(object.origin)));
        self.index_kinds();
    }

    /// An object of the input that has the identity of a converted one, and is not outdated, makes that a duplicate.
    pub(super) fn add_converted(
        &mut self,
        converted: impl Iterator<Item = &'o Object>,
        is_outdated: impl Fn(&Object) -> bool,
    ) {
        self.outdated.extend(self.objects.extract_if(.., |object| object.is_input() && is_outdated(object)));
        self.prune(is_outdated);
        let mut all = std::mem::take(&mut self.objects);
        all.extend(converted);
        all.sort_by_key(|object| (identity(object), Reverse(object.origin)));
        for object in all {
            match self.objects.last() {
                Some(&first) if identity(first) == identity(object) && !may_be_another(object) => {
                    match object.is_input() {
                        true => self.duplicates.push((object, first)),
                        false => self.outranked.push(object),
                    }
                }
                _ => self.objects.push(object),
            }
        }
        self.prune(|_| false);
    }

    /// A replacement must have the identity of the object that it stands for.
    pub(super) fn replace(&mut self, replacement: impl Fn(&Object) -> Option<&'o Object>) {
        let repeated = self.duplicates.iter_mut().flat_map(|(duplicate, first)| [duplicate, first]);
        for object in self.objects.iter_mut().chain(repeated) {
            *object = replacement(object).unwrap_or(object);
        }
    }

    pub fn all(&self) -> &[&'o Object] {
        &self.objects
    }

    pub fn of_kind(&self, kind: Kind) -> &[&'o Object] {
        &self.objects[self.kinds[kind as usize].clone()]
    }

    /// Sorted by kind, namespace and name.
    pub fn routes(&self) -> impl Iterator<Item = &'o Object> {
        ROUTE_KINDS.iter().flat_map(|route| self.of_kind(route.kind)).copied()
    }

    pub fn in_namespace(&self, kind: Kind, namespace: &str) -> &[&'o Object] {
        equal_range(self.of_kind(kind), |object| object.namespace.as_str().cmp(namespace))
    }

    /// Those of a namespace whose name starts with `prefix`.
    pub fn with_prefix(&self, kind: Kind, namespace: &str, prefix: &str) -> &[&'o Object] {
        let order = |name: &str| if name.starts_with(prefix) { Ordering::Equal } else { name.cmp(prefix) };
        equal_range(self.in_namespace(kind, namespace), |object| order(&object.name))
    }

    /// The Tenants that have a namespace. Where several stand for one namespace, the first counts: the
    /// input's, then the root's, then one without a hyphen, which Cozystack forbids in a name.
    pub fn tenants(&self) -> Vec<&'o Object> {
        let mut tenants = self.of_kind(Kind::Tenant).to_vec();
        tenants.retain(|tenant| !tenant.namespace.is_empty());
        tenants.sort_by_key(|tenant| {
            (!tenant.is_input(), tenant.namespace != ROOT_NAMESPACE, tenant.name.contains('-'))
        });
        tenants
    }

    /// The ClusterValues that can ask for something: the input's and the operator's.
    pub fn carriers(&self) -> impl Iterator<Item = &'o Object> {
        let repeated = self.duplicates.iter().map(|(duplicate, _)| *duplicate);
        let all = self.of_kind(Kind::ClusterValues).iter().copied().chain(repeated);
        all.filter(|object| object.kind == Kind::ClusterValues && object.origin != Origin::Carried)
    }

    /// The ClusterValues that asks for every registered tenant's Gateway, if one does.
    pub fn asker_for_registry(&self) -> Option<&'o Object> {
        self.carriers()
            .find(|carrier| carrier.body.cluster_values().is_some_and(|spec| spec.asks_for_registry))
    }

    /// Whether `object` is in the state as part of an earlier revision of the release that is being rendered.
    pub fn is_of_this_release(&self, object: &Object) -> bool {
        let annotations = object.annotations();
        let release = annotations.release_name.text().zip(annotations.release_namespace.text());
        !object.is_input() && release.is_some_and(|release| self.is_this_release(release))
    }

    /// `release` is a Helm release's name and namespace.
    pub fn is_this_release(&self, release: (&str, &str)) -> bool {
        self.releases.contains(&release)
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'o Object> {
        find(self.of_kind(kind), (kind, namespace, name))
    }

    pub fn namespace(&self, name: &str) -> Option<&'o Object> {
        self.get(Kind::Namespace, "", name)
    }

    /// What runs in the cluster now: the state's object, even if the input outranks it.
    pub fn live(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'o Object> {
        let best = self.get(kind, namespace, name).filter(|object| !object.is_input());
        best.or_else(|| find(&self.outranked, (kind, namespace, name)))
    }

    /// Every object of this kind that runs in the cluster now, in no order.
    pub fn all_live(&self, kind: Kind) -> impl Iterator<Item = &'o Object> {
        self.of_kind(kind).iter().copied().filter(|object| object.is_live()).chain(self.outranked_live(kind))
    }

    /// Every object of this kind that is there at either moment, in each of its forms.
    pub fn now_or_after_render(&self, kind: Kind) -> impl Iterator<Item = &'o Object> {
        self.of_kind(kind).iter().copied().chain(self.outranked_live(kind))
    }

    /// Those that run in the cluster now, and that the input outranks or a change removes.
    fn outranked_live(&self, kind: Kind) -> impl Iterator<Item = &'o Object> {
        let is_the_live_one = move |object: &&Object| {
            let live = self.live(kind, &object.namespace, &object.name);
            object.is_live() && live.is_some_and(|live| std::ptr::eq(live, *object))
        };
        equal_range(&self.outranked, |object| object.kind.cmp(&kind)).iter().copied().filter(is_the_live_one)
    }

    /// The Gateways and the ListenerSets that an earlier run wrote where this one writes.
    pub fn earlier_output(&self) -> impl Iterator<Item = &'o Object> {
        let of_kind = |kind| equal_range(&self.outranked, move |object| object.kind.cmp(&kind));
        let all = [Kind::Gateway, Kind::ListenerSet].into_iter().flat_map(of_kind).copied();
        all.filter(|object| object.origin == Origin::EarlierOutput)
    }

    pub fn earlier_output_in(&self, kind: Kind, namespace: &str) -> impl Iterator<Item = &'o Object> {
        let all = equal_range(&self.outranked, |object| {
            (object.kind, object.namespace.as_str()).cmp(&(kind, namespace))
        });
        all.iter().copied().filter(|object| object.origin == Origin::EarlierOutput)
    }

    /// One of those Gateways.
    pub fn in_earlier_output(&self, namespace: &str, name: &str) -> Option<&'o Object> {
        let forms =
            equal_range(&self.outranked, |object| identity(object).cmp(&(Kind::Gateway, namespace, name)));
        forms.iter().copied().find(|gateway| gateway.origin == Origin::EarlierOutput)
    }

    /// The objects of the operator's own `--state`, outranked or not.
    pub fn operators(&self, kind: Kind) -> Vec<&'o Object> {
        let outranked = equal_range(&self.outranked, |object| object.kind.cmp(&kind));
        // The one that counts comes last.
        let all = outranked.iter().rev().chain(self.of_kind(kind)).copied();
        all.filter(|object| object.origin == Origin::State).collect()
    }

    /// Every object of the input, duplicates included.
    pub fn inputs(&self) -> impl Iterator<Item = &'o Object> {
        let firsts = self.objects.iter().copied().filter(|object| object.is_input());
        firsts.chain(self.duplicates.iter().map(|(duplicate, _)| *duplicate))
    }

    /// When the state was taken. Every judgement about time uses this, and never the clock.
    pub fn taken_at(&self) -> Option<Time> {
        self.snapshots().filter_map(|(_, snapshot)| snapshot.taken_at).chain(self.looked_up_at).max()
    }

    /// The first document of each snapshot.
    pub fn snapshots(&self) -> impl Iterator<Item = (&'o Object, &'o SnapshotSpec)> {
        self.of_kind(Kind::Snapshot).iter().filter_map(|object| Some((*object, object.body.snapshot()?)))
    }

    fn snapshot_says(&self, list: fn(&SnapshotSpec) -> &[Located], name: &str) -> bool {
        self.snapshots().flat_map(|(_, snapshot)| list(snapshot)).any(|listed| listed.value == name)
    }

    /// Whether a Secret of this name, of whatever type, is known not to exist unless it is here.
    pub fn has_all_secrets_named(&self, name: &str) -> bool {
        self.snapshot_says(|snapshot| &snapshot.secret_names, name)
    }

    /// Whether this object is known not to exist in the cluster. Of Secrets, that is known only for TLS ones.
    pub fn lacks(&self, kind: Kind, namespace: &str, name: &str) -> bool {
        self.live(kind, namespace, name).is_none()
            && (self.is_complete(kind) || self.missing.contains(&(kind, namespace, name)))
    }

    /// Whether an object of `kind` that is not here is known not to exist.
    pub fn is_complete(&self, kind: Kind) -> bool {
        self.listed_by_carriers.contains(&kind)
            || self.snapshot_says(|snapshot| &snapshot.listed, kind.name())
    }

    /// Whether the state is a snapshot that tells nothing of `kind`, although the cluster may have such objects.
    pub fn omits(&self, kind: Kind) -> bool {
        !self.of_kind(Kind::Snapshot).is_empty()
            && !self.is_complete(kind)
            && !self.snapshot_says(|snapshot| &snapshot.not_served, kind.name())
    }

    /// Whether a snapshot tried to list `kind` and could not.
    pub fn is_unreadable(&self, kind: Kind) -> bool {
        self.snapshot_says(|snapshot| &snapshot.unreadable, kind.name())
    }

    /// For a controller's own filters and backends: whether a snapshot listed them. None if none tried to.
    pub fn has_listed(&self, extension: Type) -> Option<bool> {
        let name = extension.to_string();
        let is_listed = self.snapshot_says(|snapshot| &snapshot.listed, &name);
        (is_listed || self.snapshot_says(|snapshot| &snapshot.unreadable, &name)).then_some(is_listed)
    }

    /// The latest origin of the objects that it has.
    pub fn highest(&self) -> Origin {
        if self.has_change { Origin::Change } else { Origin::Input }
    }
}
