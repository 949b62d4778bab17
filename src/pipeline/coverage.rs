//! Which routes a report could judge.

use std::collections::BTreeMap;

use super::documents::Documents;
use super::gaps::Skipped;
use crate::cluster::Object;
use crate::cluster::references::Need;
use crate::decide::serving::Presence;
use crate::decide::{Context, Decision};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::{Kind, ParentId};
use crate::text::{count, join_some};
use crate::yaml::{File, Loc};

/// Each route is in one of these.
pub struct Counts {
    pub judged: usize,
    pub on_unread_gateway: usize,
    /// Left out for an unknown variable or an encrypted value, in the route or in what it depends on.
    pub withheld: usize,
    pub duplicates: usize,
    /// These are no routes, and are all judged.
    pub ingresses: usize,
}

impl Counts {
    pub(super) fn of(cx: Context, decision: &Decision, documents: &Documents) -> Self {
        let routes = || cx.cluster.inventory.routes().filter(|route| !route.is_managed());
        let judged = routes().filter(|route| are_parents_known(decision, route)).count();
        let duplicates = outranked(cx, &documents.files).filter(|object| object.kind.is_route()).count();
        Self {
            judged,
            on_unread_gateway: routes().count() - judged,
            withheld: documents.unresolved.routes,
            duplicates,
            ingresses: cx
                .cluster
                .inventory
                .of_kind(Kind::Ingress)
                .iter()
                .filter(|one| one.is_ingress_of_a_site())
                .count(),
        }
    }

    pub fn all(&self) -> usize {
        self.judged + self.on_unread_gateway + self.withheld + self.duplicates
    }
}

/// Whether each of its Gateways was read, or is known to be missing or refused.
pub fn are_parents_known(decision: &Decision, route: &Object) -> bool {
    let is_missing = |id: ParentId| matches!(decision.after.world.find(route.into(), Need::Parent, id.into()), Presence::Absent(absence) if !absence.is_a_guess);
    route.parents().all(|(id, _)| {
        decision.after.parent(id).is_some() || decision.gateway(id).is_some() || is_missing(id)
    })
}

/// The objects of the input that decide what is served, and that another one with their name takes the place of.
pub(super) fn outranked<'a>(cx: Context<'a>, files: &'a [File]) -> impl Iterator<Item = &'a Object> {
    let matters = |kind: Kind| {
        kind.is_route()
            || [Kind::Gateway, Kind::ListenerSet, Kind::Certificate, Kind::Ingress].contains(&kind)
    };
    let duplicates = cx.cluster.inventory.duplicates.iter().filter(move |(object, first)| {
        matters(object.kind) && object.text_in(files).trim() != first.text_in(files).trim()
    });
    duplicates.map(|(object, _)| *object)
}

/// The findings for `--deny unread`.
pub(super) fn denied(skipped: &[Skipped], counts: &Counts) -> Vec<Draft> {
    let mut by_cause: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    skipped.iter().for_each(|part| by_cause.entry(part.cause).or_default().push(&part.name));
    let of_causes = by_cause.into_iter().map(|(cause, names)| {
        draft(format!("not read ({}): {}", cause.reason(), join_some(names))).help(cause.remedy())
    });
    let of_routes = (counts.on_unread_gateway > 0).then(|| {
        draft(format!(
            "not judged (on a Gateway that was not read): {}",
            count(counts.on_unread_gateway, "route")
        ))
        .help("name the Gateway's manifest too, or pass a snapshot with --state")
    });
    of_causes.chain(of_routes).collect()
}

/// The further one for a plan, with the names of what is changed and not judged.
pub fn denied_change(changed: &[String]) -> Option<Draft> {
    let help = "review that change by hand, and run the plan without --deny unread";
    (!changed.is_empty())
        .then(|| draft(format!("changed, and not judged: {}", join_some(changed))).help(help))
}

fn draft(message: String) -> Draft {
    Draft::new(Code::Unread, Loc::NOWHERE, message).stops(Scope::ReportsOnly(None))
}
