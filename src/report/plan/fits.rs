//! What a change means for the releases that go through `fitRoutes`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value as Json, json};

use super::model::{Action, Note, ObjectChange};
use crate::cluster::{Object, ParentRef};
use crate::decide::references_by_route;
use crate::kubernetes::Kind;
use crate::manifests;
use crate::pipeline::{Evaluation, Sides};
use crate::text::{Str, join_some, shell_word};

/// The ListenerSets that come, go or change, with their Certificates and redirects.
pub fn objects(sides: Sides, is_listed: impl Fn(&str) -> bool) -> Vec<ObjectChange> {
    let brought = |side: &Evaluation| -> BTreeMap<(Str, Kind, Str), (Json, String)> {
        let sets = side.cx.fits.sets.iter().filter(|set| is_listed(&set.namespace));
        let mut objects = BTreeMap::new();
        for set in sets {
            for object in side
                .decision
                .design_at(set.gateway)
                .into_iter()
                .flat_map(|design| manifests::derive_set(side.cx.platform, design, set, |_, _| None))
            {
                let key = (set.namespace.clone(), object.kind, object.metadata.name.clone());
                objects.insert(key, (json!(object), format!("for {}", set.hostname)));
            }
        }
        objects
    };
    let (old, new) = (brought(sides.before), brought(sides.after));
    let change = |key: &(Str, Kind, Str)| {
        let (action, why) = match (old.get(key), new.get(key)) {
            (Some((_, why)), None) => (Action::Delete, why),
            (None, Some((_, why))) => (Action::Create, why),
            (was, is) => (Action::Update, &is.filter(|_| was != is)?.1),
        };
        Some(ObjectChange::new(action, key.1, &key.0, &key.2, why))
    };
    old.keys().chain(new.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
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
