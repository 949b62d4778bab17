//! Evaluating the input twice, and comparing.

use std::collections::{BTreeMap, HashSet};

use super::planned::{Action, ObjectChange, Plan, RouteChange, RouteState, TenantChange, TenantState};
use super::{changes, explain, notes};
use crate::evaluation::{Evaluation, Facts};
use crate::findings::{Code, Draft};
use crate::fleet::{Class, Fleet, Kind};
use crate::reading::Reading;
use crate::stream::Located;
use crate::text::{count, quote};
use crate::values::Key;
use crate::{Change, Error, Job, names};

/// The two sides of a plan.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub before: &'a Evaluation<'a>,
    pub after: &'a Evaluation<'a>,
}

pub fn plan(job: &Job, change: &Change) -> Result<Plan, Error> {
    let reading = Reading::for_plan(job, change)?;
    let (mut old, mut new) = (Facts::new(&reading)?, Facts::changed(&reading)?);
    let default = old.values.text(Key::ClassName).to_owned();
    unpin(&mut old.fleet, &default);
    unpin(&mut new.fleet, &default);
    for (namespace, class) in &change.moves {
        move_tenant(&mut new.fleet, namespace, class)?;
    }
    let (before, after) = (old.evaluate()?, new.evaluate()?);
    // Without values there is no "before", and an empty plan would read as "nothing changes".
    if before.drafts.iter().any(|draft| draft.code == Code::ValuesMissing) && after.cx.values.origin.is_some()
    {
        return Err(Error::Usage("plan needs the present values as well; pass them with -f".into()));
    }
    before.check_tenant().or_else(|_| after.check_tenant())?;
    let sides = Sides { before: &before, after: &after };
    let is_shown = |namespace: &str| job.tenant.as_ref().is_none_or(|tenant| tenant == namespace);
    let (mut changes, mut tenants, mut routes) = (changes::between(sides), tenants(sides), routes(sides));
    changes.retain(|change| is_shown(change.namespace.as_deref().unwrap_or(&change.name)));
    tenants.retain(|tenant| is_shown(&tenant.namespace));
    routes
        .retain(|route| is_shown(&route.namespace) || route.gateway.split('/').next().is_some_and(is_shown));
    Ok(Plan {
        version: super::VERSION,
        findings: after.finish(&introduced(sides)),
        notes: notes::advise(sides, &changes, &tenants),
        summary: summary(&changes, &tenants, &routes),
        changes,
        tenants,
        routes,
    })
}

/// Cozystack's chart always writes the class, so its being the default is no sign of a pin.
fn unpin(fleet: &mut Fleet, default: &str) {
    let written = fleet
        .requests
        .iter_mut()
        .filter(|request| request.lead.kind == Kind::TenantGateway && !request.lead.is_ours());
    for request in
        written.filter(|request| matches!(&request.class, Class::Pinned(class) if class.value == default))
    {
        request.class = Class::Default;
    }
}

fn move_tenant(fleet: &mut Fleet, namespace: &str, class: &str) -> Result<(), Error> {
    let heritage = fleet.tree.get(namespace).and_then(|tenant| tenant.owner.clone());
    let requests = fleet.requests.iter_mut().filter(|request| request.namespace == namespace);
    let request = requests.min_by_key(|request| request.name != names::TENANT_GATEWAY).ok_or_else(|| {
        let hint = heritage.map(|owner| format!("; it inherits that of {owner}")).unwrap_or_default();
        Error::Usage(format!("{} owns no Gateway to move{hint}", quote(namespace)))
    })?;
    request.class = match class.trim() {
        "" if class.is_empty() => Class::Default,
        "" => return Err(Error::Usage(format!("the class for {} is only white space", quote(namespace)))),
        class => Class::Pinned(Located::new(class, request.lead.at.hidden())),
    };
    Ok(())
}

fn introduced(sides: Sides) -> Vec<Draft> {
    let known: HashSet<_> = sides.before.drafts.iter().map(|draft| (draft.cause(), &draft.tenant)).collect();
    let is_new = |draft: &&Draft| match draft.code {
        // The old mode is still written in the TenantGateway, which is what the change is about to mend.
        Code::CertModeOverridden => false,
        Code::ValuesMissing => true,
        _ => !known.contains(&(draft.cause(), &draft.tenant)),
    };
    let old_default = sides.before.cx.values.text(Key::ClassName);
    let advise =
        |draft: &Draft| match draft.tenant.as_ref().filter(|tenant| notes::is_stranded_pin(sides, tenant)) {
            Some(_) if draft.code == Code::ClassNotSelectable => {
                draft.clone().help(notes::safe_order(old_default))
            }
            _ => draft.clone(),
        };
    sides.after.drafts.iter().filter(is_new).map(advise).collect()
}

/// Pairs the rows of both sides by `key`.
fn paired<K: Ord, V: Default>(
    before: impl Iterator<Item = (K, V)>,
    after: impl Iterator<Item = (K, V)>,
) -> BTreeMap<K, (V, V)> {
    let mut pairs: BTreeMap<K, (V, V)> = before.map(|(key, state)| (key, (state, V::default()))).collect();
    for (key, state) in after {
        pairs.entry(key).or_default().1 = state;
    }
    pairs
}

fn tenants(sides: Sides) -> Vec<TenantChange> {
    let states = |side| {
        explain::tenants(side).into_iter().map(|row| {
            // A namespace's further Gateways are told apart by name; its main one may change hands.
            let further = row.gateway.filter(|id| {
                row.owner.as_ref() == Some(&row.namespace)
                    && id.rsplit('/').next() != Some(names::TENANT_GATEWAY)
            });
            (
                (row.namespace, further),
                TenantState {
                    gateway_class_name: row.gateway_class_name,
                    cert_mode: row.cert_mode,
                    refused: row.refused,
                },
            )
        })
    };
    // The heirs of a refused tenant go on as they were.
    let owner_is_refused = |namespace: &str| {
        let owner = sides.after.cx.fleet.tree.get(namespace).and_then(|tenant| tenant.owner.as_ref());
        owner.is_some_and(|owner| sides.after.decisions.refusals.of(owner).is_some())
    };
    let differing = paired(states(sides.before), states(sides.after)).into_iter().filter(
        |((namespace, _), (before, after))| {
            before != after && (after.refused.is_some() || !owner_is_refused(namespace))
        },
    );
    differing.map(|((namespace, _), (before, after))| TenantChange { namespace, before, after }).collect()
}

fn routes(sides: Sides) -> Vec<RouteChange> {
    let (before, after) = (explain::routes(sides.before), explain::routes(sides.after));
    let state = |route| {
        (explain::identity(route), RouteState { accepted: route.accepted, reason: Some(route.reason) })
    };
    let is_refused = |gateway: &str| {
        let namespace = gateway.split('/').next().unwrap_or_default();
        [sides.before, sides.after].iter().any(|side| side.decisions.refusals.of(namespace).is_some())
    };
    let flipped = paired(before.iter().map(state), after.iter().map(state)).into_iter();
    let change =
        |((namespace, name, kind, gateway), (before, after)): ((&str, &str, &'static str, &str), _)| {
            RouteChange {
                kind,
                namespace: namespace.into(),
                name: name.into(),
                gateway: gateway.into(),
                before,
                after,
            }
        };
    flipped
        .filter(|((.., gateway), (before, after))| before != after && !is_refused(gateway))
        .map(change)
        .collect()
}

fn summary(changes: &[ObjectChange], tenants: &[TenantChange], routes: &[RouteChange]) -> String {
    if changes.is_empty() && tenants.is_empty() && routes.is_empty() {
        return "No changes.".into();
    }
    let [create, update, delete, keep] = [Action::Create, Action::Update, Action::Delete, Action::Keep]
        .map(|action| changes.iter().filter(|change| change.action == action).count());
    let mut line = format!("Plan: {create} to create, {update} to update, {delete} to delete, {keep} kept");
    let failing = tenants.iter().filter(|tenant| tenant.starts_failing()).count();
    for (number, noun, verb) in [(failing, "tenant", "fail"), (routes.len(), "route", "flip")] {
        if number > 0 {
            line += &format!("; {} {verb}{}", count(number, noun), if number == 1 { "s" } else { "" });
        }
    }
    line + "."
}

impl TenantChange {
    pub(crate) fn starts_failing(&self) -> bool {
        self.before.refused.is_none() && self.after.refused.is_some()
    }
}
