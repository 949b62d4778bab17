//! Evaluating the input twice, and comparing.

mod classes;
mod conversions;
mod domains;
mod fits;
mod hand_overs;
mod hostnames;
mod ingresses;
pub mod model;
mod moves;
mod notes;
mod objects;
mod policies;
mod replicas;
mod summary;
mod take_overs;
mod unread;

use std::collections::{BTreeMap, HashSet};

use self::model::{Plan, RouteChange, RouteState, TenantChange, TenantState};
use self::unread::UnreadParts;
use super::explain::model::ParentRef;
use super::explain::rows::{self, RouteKey};
use crate::cluster::Object;
use crate::decide::serving::RouteOnParent;
use crate::findings::{Code, Draft, Error, Finding, Refusals, Severity};
use crate::pipeline::{Change, Evaluation, Job, Sides, compare, compare_jobs, coverage};

pub fn plan(job: &Job, change: &Change) -> Result<Plan, Error> {
    let mut plan = compare(job, change, |sides| between(sides, job))?;
    plan.notes.extend((!change.values.is_empty() || !change.inputs.is_empty()).then(notes::overlay));
    Ok(plan)
}

pub fn plan_between(before: &Job, after: &Job) -> Result<Plan, Error> {
    compare_jobs(before, after, |sides| between(sides, after))
}

fn between(sides: Sides, job: &Job) -> Plan {
    let is_shown = |namespace: &str| job.tenant.as_ref().is_none_or(|tenant| tenant == namespace);
    let others = || (tenants(sides), routes(sides), introduced(sides));
    let threads = sides.after.documents.threads;
    let (mut changes, ((mut tenants, mut routes, mut drafts), (mut hostnames, losses))) = threads.both(
        || objects::between(sides, job.tenant.as_deref()),
        || threads.both(others, || hostnames::between(sides, is_shown)),
    );
    drafts.extend(losses.into_iter().chain(policies::detached(sides)).chain(domains::handed_over(sides)));
    let of_ingresses = ingresses::between(sides, is_shown);
    drafts.extend(of_ingresses.drafts.into_iter().chain(classes::changed(sides)));
    hostnames.extend(of_ingresses.hostnames);
    hostnames.sort_by(|a, b| (a.works, &a.hostname).cmp(&(b.works, &b.hostname)));
    // Where a site loses the policy, the finding that names the site says more.
    let detached = HashSet::<_>::from_iter(
        drafts.iter().filter(|draft| draft.code == Code::PolicyDetached).map(|draft| draft.at),
    );
    drafts.retain(|draft| draft.code != Code::PolicyTargetMissing || !detached.contains(&draft.at));
    let unread = UnreadParts::of(sides);
    if sides.after.cx.strictness.denied.contains(&Code::Unread) {
        drafts.extend(coverage::denied_change(&unread.changed));
    }
    let mut findings = sides.after.finish(&drafts);
    // A change that fails is not applied, so the Secrets that it would leave over are still in use.
    if findings.iter().any(Finding::is_error) {
        findings.retain(|finding| finding.code != Code::LeftoverSecret);
        changes.iter_mut().for_each(|change| change.is_left_over = false);
    }
    let owner = |namespace: &str| sides.before.cx.cluster.tree.get(namespace)?.owner.as_deref();
    let is_affected = |namespace: &str| is_shown(namespace) || owner(namespace).is_some_and(is_shown);
    tenants.retain(|tenant| is_shown(&tenant.namespace));
    routes
        .retain(|route| is_shown(&route.namespace) || route.gateway.split('/').next().is_some_and(is_shown));
    let second_step = moves::second_step(sides.after, is_shown);

    let plan = Plan {
        version: super::VERSION,
        coverage: unread.coverage,
        notes: notes::advise(sides, &changes, &tenants)
            .into_iter()
            .chain(moves::notes(sides, is_shown))
            .chain(fits::refit(sides, is_affected))
            .chain(conversions::next_steps(sides, &of_ingresses.moved, is_shown))
            .chain(unread.by_cause.iter().map(notes::skipped))
            .collect(),
        summary: String::new(),
        findings,
        skipped: unread.all,
        unread_changes: unread.changed,
        unread: unread.by_cause,
        changes,
        second_step,
        tenants,
        routes,
        hostnames,
    };
    Plan { summary: summary::summary(&plan, unread.may_hide_more), ..plan }
}

/// Whether `draft` is about something that Cozystack's own charts write afresh under the new values.
fn is_mended_by_cozystack(sides: Sides, draft: &Draft) -> bool {
    let requests =
        draft.tenant().into_iter().flat_map(|tenant| sides.after.cx.cluster.requests.in_namespace(tenant));
    let is_in = |object: &Object| object.content.span().contains(draft.at);
    match draft.code {
        // One that refuses a render must refuse the plan too.
        _ if sides.after.cx.is_refusal(draft) => false,
        Code::CertModeOverridden | Code::FieldIgnored => requests
            .filter(|request| request.is_from_cozystack())
            .any(|request| request.forms.iter().copied().any(is_in)),
        Code::SolverPinMismatch => notes::repinned_issuers(sides).any(is_in),
        _ => false,
    }
}

fn introduced(sides: Sides) -> Vec<Draft> {
    let known: HashSet<_> =
        sides.before.decision.drafts.iter().map(|draft| (draft.cause(), draft.tenant())).collect();
    let is_new = |draft: &&Draft| match draft.code {
        Code::ValuesMissing => true,
        // A plan must not pass while a part that has to be read is not.
        code if code.is_of_expansion()
            && sides.after.cx.strictness.severity(draft) == Some(Severity::Error) =>
        {
            true
        }
        // The harm may lie between the cluster and the values of both sides. The change cannot be rendered either way.
        _ if sides.after.cx.is_refused_for_harm(draft) => true,
        // Any change makes the live Gateway and the live policy stale.
        Code::GatewayStale | Code::PolicyStale => false,
        _ if is_mended_by_cozystack(sides, draft) => false,
        _ => !known.contains(&(draft.cause(), draft.tenant())),
    };
    let old_default = sides.before.cx.platform.classes.default_name().unwrap_or_default();
    let advise = |draft: &Draft| match draft.tenant().filter(|tenant| notes::is_stranded_pin(sides, tenant)) {
        Some(_) if draft.code == Code::ClassNotSelectable => {
            draft.clone().help(notes::safe_order(old_default))
        }
        _ => draft.clone(),
    };
    sides.after.decision.drafts.iter().filter(is_new).map(advise).collect()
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

fn tenants<'a>(sides: Sides<'a>) -> Vec<TenantChange> {
    let states = |side: &'a Evaluation<'a>| {
        let harms =
            Refusals::new(side.decision.drafts.iter().filter(|draft| side.cx.is_refused_for_harm(draft)));
        let mut landings = rows::landings(side);
        landings.retain(|(tenant, gateway)| {
            let own = gateway.filter(|gateway| gateway.request.namespace == tenant.namespace);
            !own.is_some_and(|gateway| take_overs::only_changes_hands(sides, gateway))
        });
        landings.into_iter().map(move |(tenant, gateway)| {
            // A namespace's further Gateways are told apart by name; its main one may change hands.
            let further = gateway
                .map(|gateway| gateway.request.id())
                .filter(|id| id.namespace == tenant.namespace && id.name != side.cx.gateway_name());
            let state = TenantState {
                gateway_class_name: gateway
                    .and_then(|gateway| Some(gateway.class.as_ref()?.name.to_string())),
                cert_mode: gateway.and_then(|gateway| Some(gateway.design.as_deref()?.mode.name())),
                refused: side.decision.refusals.of(&tenant.namespace).or(harms.of(&tenant.namespace)),
            };
            ((tenant.namespace.as_str(), further), state)
        })
    };
    // The inheritors of a refused tenant go on as they were.
    let owner_is_refused = |namespace: &str| {
        let owner = sides.after.cx.cluster.tree.get(namespace).and_then(|tenant| tenant.owner.as_ref());
        owner.is_some_and(|owner| sides.after.decision.refusals.of(owner).is_some())
    };
    let mut changes = Vec::new();
    for ((namespace, _), (before, after)) in paired(states(sides.before), states(sides.after)) {
        if before != after && (after.refused.is_some() || !owner_is_refused(namespace)) {
            changes.push(TenantChange { namespace: namespace.into(), before, after });
        }
    }
    changes
}

fn routes<'a>(sides: Sides<'a>) -> Vec<RouteChange> {
    let is_refused =
        |namespace| sides.before.decision.refusals.of(namespace).is_some() || sides.is_held(namespace);
    let parents = |side: &'a Evaluation<'a>| {
        // A refusal holds back only what a render writes.
        let shown = side
            .decision
            .after
            .parents()
            .filter(|parent| parent.object().is_some() || !is_refused(parent.id.namespace));
        shown.map(|parent| (parent.id, &parent.routes[..]))
    };
    let by_name =
        |one: &'a RouteOnParent<'a>| ((one.route.kind, &one.route.namespace, &one.route.name), Some(one));
    let mut changes = BTreeMap::new();
    for (parent, (before, after)) in paired(parents(sides.before), parents(sides.after)) {
        for (was, is) in paired(before.iter().map(by_name), after.iter().map(by_name)).into_values() {
            let differs =
                route_state(was) != route_state(is) || failing_parent_refs(was) != failing_parent_refs(is);
            if let Some(one) = is.or(was).filter(|_| differs) {
                let verdicts = is.into_iter().flat_map(|route| route.verdicts(parent));
                changes.insert(
                    RouteKey::of(one.route, parent),
                    (was, is, verdicts.map(rows::parent_ref).collect()),
                );
            }
        }
    }
    let change = |(key, (was, is, parent_refs)): (RouteKey, _)| RouteChange {
        kind: key.kind,
        namespace: key.namespace.into(),
        name: key.name.into(),
        gateway: key.parent.into(),
        parent_kind: key.parent_kind,
        before: route_state(was),
        after: route_state(is),
        parent_refs,
    };
    changes.into_iter().map(change).collect()
}

fn route_state(route: Option<&RouteOnParent>) -> RouteState {
    RouteState {
        accepted: route.is_some_and(RouteOnParent::is_accepted),
        reason: route.map(|one| one.reason().name()),
    }
}

/// None for a route that is rejected as a whole. It stays so, whatever becomes of its single parentRefs.
fn failing_parent_refs(route: Option<&RouteOnParent>) -> Vec<ParentRef> {
    let accepted = route.filter(|route| route.is_accepted());
    accepted.iter().flat_map(|route| &route.rejections).copied().map(rows::parent_ref).collect()
}
