//! What a plan did not read, and which of it differs between the two sides.

use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::Object;
use crate::cluster::references::Reference;
use crate::decide::serving::{Resolution, judged_references};
use crate::kubernetes::Kind;
use crate::pipeline::coverage::are_parents_known;
use crate::pipeline::{Evaluation, Fingerprint, Sides, Skipped};
use crate::report::coverage::Coverage;
use crate::report::unread::Unread;

pub struct UnreadParts {
    pub coverage: Coverage,
    pub by_cause: Vec<Unread>,
    /// The names of the unread parts that the change adds, alters or removes, and of the changed routes that could
    /// not be judged.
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
        let (before, after) = (sides.before.skipped(), sides.after.skipped());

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
            coverage: Coverage::of(sides.after, &after),
            changed: [owned(&changed), changed_and_not_judged(sides)].concat(),
            all: owned(&[changed, same].concat()),
            may_hide_more: is_overlay
                || after.iter().any(|part| part.draws_on_more)
                || !after.is_empty()
                    && what_routes_attach_to(sides.before) != what_routes_attach_to(sides.after),
        }
    }
}

/// Each changed route that has a Gateway which was not read, or a new reference to something that was not.
fn changed_and_not_judged(sides: Sides) -> Vec<String> {
    let Sides { before, after } = sides;
    let is_shown =
        |route: &&Object| after.documents.job.tenant.as_ref().is_none_or(|tenant| *tenant == route.namespace);
    let why_not = |route: &Object| {
        let earlier = before.cx.cluster.inventory.get(route.kind, &route.namespace, &route.name);
        let text = route.text_in(&after.documents.files);
        if earlier.is_some_and(|earlier| earlier.text_in(&before.documents.files) == text) {
            return None;
        }
        if !are_parents_known(&after.decision, route) {
            return Some(format!("{route}, whose Gateway was not read"));
        }
        let is_new = |one: &&Reference| {
            let mut known = earlier.into_iter().flat_map(|earlier| earlier.route.references());
            !known.any(|old| {
                (old.target(&route.namespace), old.port) == (one.target(&route.namespace), one.port)
            })
        };
        let is_unknown =
            |one: &&Reference| matches!(after.decision.after.resolve(route.into(), one), Resolution::Unknown);
        let unknown = judged_references(route).iter().filter(is_new).find(is_unknown)?;
        Some(format!("{route}, whose {} was not read", unknown.target(&route.namespace)))
    };
    let routes = after.cx.cluster.inventory.routes().filter(|route| route.is_input() && !route.is_managed());
    let removed = before.cx.cluster.inventory.routes().filter(|route| {
        after.cx.cluster.inventory.get(route.kind, &route.namespace, &route.name).is_none()
            && !are_parents_known(&before.decision, route)
    });
    let removed = removed
        .filter(is_shown)
        .map(|route| format!("{route}, which is removed from a Gateway that was not read"));
    routes.filter(is_shown).filter_map(why_not).chain(removed).collect()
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
