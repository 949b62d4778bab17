//! What a change means for the releases that go through `fitRoutes`.

use std::collections::{BTreeMap, BTreeSet};

use super::model::{Action, Note, ObjectChange};
use crate::cluster::{Object, ParentRef};
use crate::decide::{BroughtSet, references_by_route};
use crate::kubernetes::{Hostname, Kind, ParentId};
use crate::manifests;
use crate::pipeline::{Evaluation, Sides};
use crate::text::{Str, join_some, shell_word};
use crate::yaml::to_yaml;

/// The ListenerSets that come, go or change, with their Certificates and redirects.
///
/// One set is compared at a time, so that the objects of thousands of sets are never in memory together.
pub fn objects(sides: Sides, is_listed: impl Fn(&str) -> bool) -> Vec<ObjectChange> {
    let sets = sides.before.cx.fits.sets.iter().chain(&sides.after.cx.fits.sets);
    let ids: BTreeSet<ParentId> = sets.filter(|set| is_listed(&set.namespace)).map(BroughtSet::id).collect();
    let changes = sides.after.cx.threads.map(&Vec::from_iter(ids), |&id| changes_of_set(sides, id));
    let mut changes = Vec::from_iter(changes.into_iter().flatten());
    changes.sort_by(|(a_kind, a), (b_kind, b)| {
        (&a.namespace, a_kind, &a.name).cmp(&(&b.namespace, b_kind, &b.name))
    });
    changes.into_iter().map(|(_, change)| change).collect()
}

fn changes_of_set(sides: Sides, id: ParentId) -> Vec<(Kind, ObjectChange)> {
    let (old, new) = (parts_of_set(sides.before, id), parts_of_set(sides.after, id));
    let mut changes = Vec::new();
    for kind in Kind::OF_SET {
        let (action, part) = match (old.get(&kind), new.get(&kind)) {
            (Some(was), None) => (Action::Delete, was),
            (None, Some(is)) => (Action::Create, is),
            (Some(was), Some(is)) if was.text != is.text => (Action::Update, is),
            _ => continue,
        };
        let why = format!("for {}", part.hostname);
        changes.push((kind, ObjectChange::new(action, kind, id.namespace, &part.name, why)));
    }
    changes
}

/// A ListenerSet, its Certificate or its redirect, as one side of the plan would write it.
struct Part<'a> {
    name: Str,
    hostname: &'a Hostname,
    text: String,
}

fn parts_of_set<'a>(side: &'a Evaluation, id: ParentId) -> BTreeMap<Kind, Part<'a>> {
    let Some(set) = side.cx.fits.set(id) else { return BTreeMap::new() };
    let Some(design) = side.decision.design_at(set.gateway) else { return BTreeMap::new() };
    let mut parts = BTreeMap::new();
    for object in manifests::derive_set(side.cx.platform, design, set, |_, _| None) {
        let part =
            Part { name: object.metadata.name.clone(), hostname: &set.hostname, text: to_yaml(&object) };
        parts.insert(object.kind, part);
    }
    parts
}

/// Names the routes whose fitted parents differ, and the Helm releases that hold them.
pub fn refit(sides: Sides, is_shown: impl Fn(&str) -> bool) -> Option<Note> {
    let key = |route: &Object| (route.namespace.clone(), route.name.clone(), route.kind);
    let after: BTreeMap<_, _> = references_by_route(sides.after.cx)
        .into_iter()
        .map(|(route, references)| (key(route), references))
        .collect();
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
        let live = sides
            .before
            .cx
            .cluster
            .inventory
            .live(route.kind, &route.namespace, &route.name)
            .unwrap_or(route)
            .annotations();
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
