//! The objects by identity, after the input has outranked the state.

use std::cmp::Reverse;

use super::{Kind, Object, Origin, run_of};

pub struct Inventory<'o> {
    /// One for each identity, sorted by kind, namespace and name.
    objects: Vec<&'o Object>,
    /// Objects of the input that repeat an identity, each with the one that counts.
    pub twins: Vec<(&'o Object, &'o Object)>,
    /// The Gateways of the state, outranked or not: what runs in the cluster now.
    live_gateways: Vec<&'o Object>,
}

fn identity(object: &Object) -> (Kind, &str, &str) {
    (object.kind, &object.namespace, &object.name)
}

impl<'o> Inventory<'o> {
    /// Leaves out objects from beyond `highest`.
    pub fn new(all: &'o [Object], highest: Origin) -> Self {
        let mut sorted: Vec<(usize, &Object)> =
            all.iter().enumerate().filter(|(_, object)| object.origin <= highest).collect();
        // Of two in the input the first counts and the second is reported; in the state the later one wins.
        sorted.sort_unstable_by_key(|&(index, object)| {
            (
                identity(object),
                Reverse(object.origin),
                if object.is_input() { index } else { usize::MAX - index },
            )
        });
        let mut inventory =
            Self { objects: Vec::with_capacity(sorted.len()), twins: Vec::new(), live_gateways: Vec::new() };
        for (_, object) in sorted {
            if object.kind == Kind::Gateway && !object.is_input() {
                inventory.live_gateways.push(object);
            }
            match inventory.objects.last() {
                Some(&first) if identity(first) == identity(object) && !object.name.is_empty() => {
                    if object.is_input() && object.origin == first.origin {
                        inventory.twins.push((object, first));
                    }
                }
                _ => inventory.objects.push(object),
            }
        }
        inventory
    }

    pub fn all(&self) -> &[&'o Object] {
        &self.objects
    }

    pub fn of_kind(&self, kind: Kind) -> &[&'o Object] {
        run_of(&self.objects, |object| object.kind.cmp(&kind))
    }

    pub fn in_namespace(&self, kind: Kind, namespace: &str) -> &[&'o Object] {
        run_of(&self.objects, |object| (object.kind, object.namespace.as_str()).cmp(&(kind, namespace)))
    }

    pub fn get(&self, kind: Kind, namespace: &str, name: &str) -> Option<&'o Object> {
        run_of(&self.objects, |object| identity(object).cmp(&(kind, namespace, name))).first().copied()
    }

    pub fn namespace(&self, name: &str) -> Option<&'o Object> {
        self.get(Kind::Namespace, "", name)
    }

    pub fn live_gateway(&self, namespace: &str, name: &str) -> Option<&'o Object> {
        run_of(&self.live_gateways, |object| identity(object).cmp(&(Kind::Gateway, namespace, name)))
            .first()
            .copied()
    }

    /// Every object of the input, twins included.
    pub fn inputs(&self) -> impl Iterator<Item = &'o Object> {
        self.objects
            .iter()
            .copied()
            .filter(|object| object.is_input())
            .chain(self.twins.iter().map(|(twin, _)| *twin))
    }

    /// Whether a snapshot lists `kind` under `spec.<field>`: `listed` or `unreadable`.
    fn snapshot_says(&self, field: &str, kind: Kind) -> bool {
        let lists = |snapshot: &&Object| {
            snapshot.spec(field).items().iter().any(|item| item.as_str() == Some(kind.name()))
        };
        self.of_kind(Kind::Snapshot).iter().any(lists)
    }

    /// Whether an object of `kind` that is not here is known not to exist.
    pub fn is_complete(&self, kind: Kind) -> bool {
        self.snapshot_says("listed", kind)
    }

    /// Whether a snapshot tried to list `kind` and could not.
    pub fn is_unreadable(&self, kind: Kind) -> bool {
        self.snapshot_says("unreadable", kind)
    }
}
