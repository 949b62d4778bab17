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
    let key = |change: &ObjectChange| (change.namespace.clone(), change.name.clone());
    let is_certificate = |change: &ObjectChange| change.kind == Kind::Certificate.name();
    let certificates =
        |action| changes.iter().filter(move |one| is_certificate(one) && one.action == action).map(key);
    let created: HashSet<_> = certificates(Action::Create).collect();
    let handed_over: HashSet<_> = certificates(Action::Delete).filter(|key| created.contains(key)).collect();
    let is_handed_over = |change: &ObjectChange| {
        let can_pass = is_certificate(change) || change.kind == Kind::Secret.name();
        can_pass && !handed_over.is_empty() && handed_over.contains(&key(change))
    };
    changes.retain(|change| {
        !is_handed_over(change) || is_certificate(change) && change.action == Action::Create
    });
    for change in changes.iter_mut().filter(|change| is_handed_over(change)) {
        change.action = Action::Update;
        change.why += "; it passes between the Gateway and a ListenerSet, and keeps its Secret";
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
