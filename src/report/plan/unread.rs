//! What a plan did not read, and which of it differs between the two sides.

use std::collections::{BTreeMap, BTreeSet};

use crate::kubernetes::Kind;
use crate::pipeline::{Evaluation, Fingerprint, Sides, Skipped};
use crate::report::unread::Unread;

pub struct UnreadParts {
    pub by_cause: Vec<Unread>,
    /// The names of the unread parts that the change adds, alters or removes.
    pub changed: Vec<String>,
    /// The names of all unread parts, the changed ones first.
    pub all: Vec<String>,
    /// The change may also reach the other unread parts, through files that they draw on, or through a
    /// Gateway that their routes attach to.
    pub may_hide_more: bool,
}

impl UnreadParts {
    pub fn of(sides: Sides) -> Self {
        let (old, new) = (sides.before.documents, sides.after.documents);
        let (before, after) = (old.skipped(), new.skipped());

        let (was, is) = (contents(&before), contents(&after));
        let names: BTreeSet<&str> = was.keys().chain(is.keys()).copied().collect();
        let (mut changed, same): (Vec<&str>, Vec<&str>) =
            names.into_iter().partition(|name| was.get(name) != is.get(name));
        for (name, setting) in &new.job.gaps.settings {
            let was_other = old.job.gaps.settings.get(name).is_some_and(|earlier| earlier != setting);
            changed.extend(was_other.then_some(name.as_str()));
        }
        let owned = |names: &[&str]| Vec::from_iter(names.iter().copied().map(str::to_owned));
        let is_overlay = std::ptr::eq(old, new);
        Self {
            by_cause: Unread::by_cause(
                after.iter().chain(before.iter().filter(|part| !is.contains_key(&*part.name))),
            ),
            changed: owned(&changed),
            all: owned(&[changed, same].concat()),
            may_hide_more: is_overlay
                || after.iter().any(|part| part.draws_on_more)
                || !after.is_empty()
                    && what_routes_attach_to(sides.before) != what_routes_attach_to(sides.after),
        }
    }
}

fn contents(skipped: &[Skipped]) -> BTreeMap<&str, BTreeSet<Fingerprint>> {
    let mut contents: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for part in skipped {
        contents.entry(&part.name).or_default().insert(part.content);
    }
    contents
}

fn what_routes_attach_to(side: &Evaluation) -> Fingerprint {
    let kinds = [Kind::Namespace, Kind::Gateway, Kind::ListenerSet];
    let objects = kinds.into_iter().flat_map(|kind| side.cx.cluster.inventory.of_kind(kind));
    let values = side.cx.platform.to_yaml();
    Fingerprint::of(objects.map(|object| object.text_in(&side.documents.files)).chain([values.as_str()]))
}
