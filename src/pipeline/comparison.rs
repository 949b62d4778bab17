//! Evaluating a job without a change and with it.

use super::documents::{Documents, Task};
use super::evaluation::{Evaluation, Values};
use super::job::{Change, Job};
use crate::cluster::{Class, Cluster, Inventory, Object, Origin, Request};
use crate::findings::{Code, Error};
use crate::kubernetes::Kind;
use crate::text::quote;
use crate::yaml::Located;

/// The two sides of a plan.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub before: &'a Evaluation<'a>,
    pub after: &'a Evaluation<'a>,
}

impl Sides<'_> {
    /// Whether a refusal keeps this namespace's Gateways as they are. What a removed tenant
    /// leaves behind may be refused, and its Gateway goes all the same.
    pub fn is_held(self, namespace: &str) -> bool {
        let Evaluation { cx, decision, .. } = self.after;
        let is_removed = cx.cluster.tree.get(namespace).is_none()
            && cx.cluster.requests.in_namespace(namespace).is_empty();
        decision.refusals.of(namespace).is_some() && !is_removed
    }
}

/// Evaluates `job` without `change` and with it, and lends both sides to `view`.
pub fn compare<T>(job: &Job, change: &Change, view: impl FnOnce(Sides) -> T) -> Result<T, Error> {
    let documents = Documents::read(job, Task::Plan(change))?;
    compare_documents(&documents, &documents, &change.moves, |sides| {
        // Without values there is no "before", and an empty plan would read as "nothing changes".
        let lacks_values = sides.before.decision.drafts.iter().any(|draft| draft.code == Code::ValuesMissing);
        if lacks_values && sides.after.cx.platform.origin.is_some() {
            return Err(Error::Usage("plan needs the present values as well; pass them with -f".into()));
        }
        Ok(view(sides))
    })?
}

/// The same for two whole jobs.
pub fn compare_jobs<T>(before: &Job, after: &Job, view: impl FnOnce(Sides) -> T) -> Result<T, Error> {
    let (mut old, mut new) = (Documents::read(before, Task::Report)?, Documents::read(after, Task::Report)?);
    old.match_unresolved(&new);
    new.match_unresolved(&old);
    compare_documents(&old, &new, &[], view)
}

/// The side before is `old` without any change that is laid over it, and the side after is all of `new`.
/// `moves` gives the namespaces of some tenants another class.
fn compare_documents<T>(
    old: &Documents,
    new: &Documents,
    moves: &[(String, String)],
    view: impl FnOnce(Sides) -> T,
) -> Result<T, Error> {
    let (threads, ends_process) = (new.threads, new.job.ends_process);
    let (old, new) = threads.both(|| Values::read(old, Origin::Input), || Values::read(new, Origin::Change));
    let ((old_values, old_inventory), (new_values, mut new_inventory)) = (old?, new?);
    new_inventory.prune(|live| is_removed_by_the_change(&old_inventory, live));
    let (mut old, new) =
        threads.both(|| old_values.cluster(old_inventory), || new_values.cluster(new_inventory));
    let was_rendered = |gateway: &Request| old.requests.get(gateway.id()).is_some_and(|old| old.is_rendered);
    let mut new = new_values.without_gateways(new, |_, gateway| was_rendered(gateway));
    if let Some(default) = old_values.platform.classes.default_name() {
        unpin(&mut old, default);
        unpin(&mut new, default);
    }
    for (namespace, class) in moves {
        move_tenant(&mut new, namespace, class)?;
    }
    let (old, new) = (old_values.fitted(old), new_values.fitted(new));
    let old_other_kinds = &old_values.documents.other_kinds;
    let (before, after) = threads.both(
        || old_values.decide(&old, None, None),
        || new_values.decide(&new, Some(&old), Some(old_other_kinds)),
    );
    let (before, after) = (before?, after?);
    before.check_tenant().or_else(|_| after.check_tenant())?;
    let result = view(Sides { before: &before, after: &after });
    if ends_process {
        std::mem::forget((before, after));
        std::mem::forget((old, new));
    }
    Ok(result)
}

/// For an object that only the state has after the change. Removing a tenant keeps its Namespace.
fn is_removed_by_the_change(before: &Inventory, live: &Object) -> bool {
    live.kind != Kind::Namespace
        && before.get(live.kind, &live.namespace, &live.name).is_some_and(Object::is_input)
}

/// Cozystack's chart always writes the class, so its being the default is no sign of a pin.
fn unpin(cluster: &mut Cluster, default: &str) {
    for request in &mut cluster.requests.all {
        let is_cozystacks =
            request.class_author().kind() == Some(Kind::TenantGateway) && request.is_from_cozystack();
        if is_cozystacks && matches!(&request.class, Class::Pinned(class) if class.value == default) {
            request.class = Class::Default;
        }
    }
}

fn move_tenant(cluster: &mut Cluster, namespace: &str, class: &str) -> Result<(), Error> {
    let position = cluster.requests.main_position(namespace);
    let request = position.and_then(|position| cluster.requests.all.get_mut(position)).ok_or_else(|| {
        let owner = cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_ref());
        let hint = owner.map(|owner| format!("; it inherits that of {owner}")).unwrap_or_default();
        Error::Usage(format!("{} owns no Gateway to move{hint}", quote(namespace)))
    })?;
    request.class = match class.trim() {
        "" if class.is_empty() => Class::Default,
        "" => return Err(Error::Usage(format!("the class for {} is only white space", quote(namespace)))),
        class => Class::Pinned(Located::new(class, request.at().hidden())),
    };
    Ok(())
}
