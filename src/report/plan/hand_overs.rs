//! Certificates and Secrets that pass between a Gateway and a ListenerSet.
//!
//! In the Gateway's own namespace, both give a hostname's Certificate the same name. Each side's list of
//! changes knows nothing of the other's, so one would delete what the other creates or still uses.

use std::collections::HashSet;

use super::model::{Action, ObjectChange};
use crate::decide::{Secrets, secrets_in_use};
use crate::kubernetes::Kind;
use crate::pipeline::Evaluation;

pub fn merge(after: &Evaluation, mut changes: Vec<ObjectChange>) -> Vec<ObjectChange> {
    let is = |change: &ObjectChange, kind: Kind| change.kind == kind.name();
    let key = |change: &ObjectChange| (change.namespace.clone(), change.name.clone());
    let certificates = |action| {
        changes.iter().filter(move |change| is(change, Kind::Certificate) && change.action == action)
    };
    let created: HashSet<_> =
        certificates(Action::Create).map(|change| (&change.namespace, &change.name)).collect();
    let handed_over: HashSet<_> = certificates(Action::Delete)
        .filter(|change| created.contains(&(&change.namespace, &change.name)))
        .map(key)
        .collect();
    if !handed_over.is_empty() {
        changes.retain_mut(|change| {
            if !(is(change, Kind::Certificate) || is(change, Kind::Secret))
                || !handed_over.contains(&key(change))
            {
                return true;
            }
            let is_the_creation = is(change, Kind::Certificate) && change.action == Action::Create;
            change.action = Action::Update;
            change.why += "; it passes between the Gateway and a ListenerSet, and keeps its Secret";
            is_the_creation
        });
    }

    let mut used: Option<Secrets> = None;
    for change in changes.iter_mut().filter(|change| change.is_left_over) {
        let used = used.get_or_insert_with(|| secrets_in_use(after.cx, &after.decision));
        if used.contains(&(change.namespace.as_deref().unwrap_or_default(), change.name.as_str())) {
            (change.is_left_over, change.why) =
                (false, "a listener or another Certificate still uses it".into());
        }
    }
    changes
}
