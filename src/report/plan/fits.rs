//! What a change means for the releases that go through `fitRoutes`.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Action, Note, ObjectChange};
use crate::cluster::{Object, ParentRef};
use crate::decide::{BroughtSet, names, references_by_route};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::manifests;
use crate::pipeline::{Evaluation, Sides};
use crate::text::{join_some, shell_word};
use crate::yaml::to_yaml;

/// The ListenerSets that come, go or change, with their Certificates and redirects.
///
/// One set is compared at a time, so that the objects of thousands of sets are never in memory together.
pub fn objects(sides: Sides, is_listed: impl Fn(&str) -> bool) -> Vec<ObjectChange> {
    let sets = sides.before.cx.fits.sets.iter().chain(&sides.after.cx.fits.sets);
    let ids: BTreeSet<ParentId> = sets.filter(|set| is_listed(&set.namespace)).map(BroughtSet::id).collect();
    let changes = sides.after.cx.threads.map(&Vec::from_iter(ids), |&id| changes_of_set(sides, id));
    let mut changes = Vec::from_iter(changes.into_iter().flatten());
    changes.sort_by_cached_key(|change| {
        (change.namespace.clone(), Kind::named(change.kind), change.name.clone())
    });
    changes
}

fn changes_of_set(sides: Sides, id: ParentId) -> Vec<ObjectChange> {
    let (old, new) = (parts_of_set(sides.before, id), parts_of_set(sides.after, id));
    let change = |kind| {
        let (action, (hostname, _)) = match (old.get(&kind), new.get(&kind)) {
            (Some(was), None) => (Action::Delete, was),
            (None, Some(is)) => (Action::Create, is),
            (Some(was), Some(is)) if was != is => (Action::Update, is),
            _ => return None,
        };
        Some(ObjectChange::new(
            action,
            kind,
            id.namespace,
            &names::set_part(kind, id.name),
            format!("for {hostname}"),
        ))
    };
    Kind::OF_SET.into_iter().filter_map(change).collect()
}

/// A ListenerSet, its Certificate and its redirect, each with its hostname, as one side of the plan would write them.
fn parts_of_set<'a>(side: &'a Evaluation, id: ParentId) -> BTreeMap<Kind, (&'a Hostname, String)> {
    let Some(set) = side.cx.fits.set(id) else { return BTreeMap::new() };
    let Some(design) = side.decision.design_at(set.gateway) else { return BTreeMap::new() };
    let objects = manifests::derive_set(side.cx.platform, design, set, |_, _| None).into_iter();
    objects.map(|object| (object.kind, (&set.hostname, to_yaml(&object)))).collect()
}

/// Names the routes whose fitted parents differ, and the Helm releases that hold them.
pub fn refit(sides: Sides, is_shown: impl Fn(&str) -> bool) -> Option<Note> {
    let key = |route: &Object| (route.namespace.clone(), route.name.clone(), route.kind);
    let fitted = references_by_route(sides.after.cx).into_iter();
    let after = BTreeMap::from_iter(fitted.map(|(route, references)| (key(route), references)));
    let differs = |(route, was): &(&Object, Vec<ParentRef>)| match after.get(&key(route)) {
        // With none, the Gateway is refused and stays as it is.
        Some(is) => {
            !is.is_empty() && !was.iter().map(ParentRef::content).eq(is.iter().map(ParentRef::content))
        }
        None => {
            sides.after.cx.platform.fits_routes
                && sides.after.decision.refusals.of(&route.namespace).is_none()
                && sides.after.cx.cluster.inventory.get(route.kind, &route.namespace, &route.name).is_some()
        }
    };
    let routes = references_by_route(sides.before.cx).into_iter().filter(differs).map(|(route, _)| route);
    let routes: Vec<&Object> = routes.filter(|route| is_shown(&route.namespace)).collect();
    let command = |route: &&Object| {
        let live = sides.before.decision.now.world.get(route.kind, &route.namespace, &route.name);
        let live = live.unwrap_or(route).annotations();
        match live.release_name.text().zip(live.release_namespace.text()) {
            Some((release, namespace)) => format!(
                "helm upgrade --namespace {} --reuse-values --post-renderer tenantgate -- {} \
                 \"${{CHART:?}}\"",
                shell_word(namespace),
                shell_word(release)
            ),
            None => format!("# render {} again", route.to_string().escape_debug()),
        }
    };
    (!routes.is_empty()).then(|| Note {
        topic: "refit",
        text: format!(
            "These routes must be fitted again: {}. Right after the Gateway, upgrade each release with its \
             CHART and the new values:",
            join_some(&routes)
        ),
        commands: routes.iter().map(command).collect::<BTreeSet<_>>().into_iter().collect(),
    })
}
