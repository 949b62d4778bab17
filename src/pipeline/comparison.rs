//! Evaluating a job without a change and with it.

use super::documents::{Documents, Task};
use super::evaluation::{Evaluation, Values};
use super::job::{Change, Job};
use crate::cluster::{Class, Cluster, Object, Origin};
use crate::findings::{Code, Error};
use crate::kubernetes::{Kind, ParentId};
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

/// Evaluates both sides, and lends them to `view`.
pub fn compare<T>(job: &Job, change: &Change, view: impl FnOnce(Sides) -> T) -> Result<T, Error> {
    let documents = Documents::read(job, Task::Plan(change))?;
    let read = |highest| Values::read(&documents, highest);
    let (old, new) = documents.threads.both(|| read(Origin::Input), || read(Origin::Change));
    let ((old_values, old_inventory), (new_values, new_inventory)) = (old?, new?);
    let (old, new) =
        documents.threads.both(|| old_values.cluster(old_inventory), || new_values.cluster(new_inventory));
    let mut new = new_values.without_gateways(new, |_, gateway| renders(&old, gateway.id()));
    let old_default = old_values.platform.classes.default_name();
    old_default.iter().for_each(|default| unpin(&mut new, default));
    for (namespace, class) in &change.moves {
        move_tenant(&mut new, namespace, class)?;
    }
    decide_both((&old_values, old), (&new_values, new), |sides| {
        // Without values there is no "before", and an empty plan would read as "nothing changes".
        let lacks_values = sides.before.decision.drafts.iter().any(|draft| draft.code == Code::ValuesMissing);
        if lacks_values && sides.after.cx.platform.origin.is_some() {
            return Err(Error::Usage("plan needs the present values as well; pass them with -f".into()));
        }
        Ok(view(sides))
    })
}

/// The same for two whole jobs. What only the first one's input has is taken out of the second one's state.
pub fn compare_jobs<T>(before: &Job, after: &Job, view: impl FnOnce(Sides) -> T) -> Result<T, Error> {
    let (mut old_documents, mut new_documents) =
        (Documents::read(before, Task::Report)?, Documents::read(after, Task::Report)?);
    old_documents.match_unresolved(&new_documents);
    new_documents.match_unresolved(&old_documents);
    let (old_values, old_inventory) = Values::read(&old_documents, Origin::Input)?;
    let (new_values, mut new_inventory) = Values::read(&new_documents, Origin::Input)?;
    let old = old_values.cluster(old_inventory);
    new_inventory.prune(|object| {
        let was_input =
            old.inventory.get(object.kind, &object.namespace, &object.name).is_some_and(Object::is_input);
        match object.kind {
            // Removing a tenant keeps its Namespace.
            Kind::Namespace => false,
            Kind::Gateway | Kind::TenantGateway
                if new_values.platform.registry.get(&object.namespace).is_none() =>
            {
                was_input || renders(&old, ParentId::gateway(&object.namespace, &object.name))
            }
            _ => was_input,
        }
    });
    let new = new_values.cluster(new_inventory);
    let mut new = new_values.without_gateways(new, |_, gateway| renders(&old, gateway.id()));
    old_values.platform.classes.default_name().iter().for_each(|default| unpin(&mut new, default));
    decide_both((&old_values, old), (&new_values, new), |sides| Ok(view(sides)))
}

fn renders(cluster: &Cluster, gateway: ParentId) -> bool {
    cluster.requests.get(gateway).is_some_and(|request| request.is_rendered)
}

fn decide_both<'a, T>(
    (old_values, mut old): (&'a Values<'a>, Cluster<'a>),
    (new_values, new): (&'a Values<'a>, Cluster<'a>),
    view: impl FnOnce(Sides) -> Result<T, Error>,
) -> Result<T, Error> {
    old_values.platform.classes.default_name().iter().for_each(|default| unpin(&mut old, default));
    let (old, new) = (old_values.fitted(old), new_values.fitted(new));
    let (before, after) = new_values
        .documents
        .threads
        .both(|| old_values.decide(&old, None), || new_values.decide(&new, Some(&old)));
    let (before, after) = (before?, after?);
    before.check_tenant().or_else(|_| after.check_tenant())?;
    let result = view(Sides { before: &before, after: &after });
    if new_values.documents.job.ends_process {
        std::mem::forget((before, after));
        std::mem::forget((old, new));
    }
    result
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
