//! Served names that the render moves onto a certificate which is not issued, so that they are down until it is.

use std::collections::BTreeSet;

use super::retire::unless_meant;
use crate::decide::decision::{Decision, Unissued};
use crate::decide::{Context, Emit};
use crate::findings::{Code, Draft, Scope};
use crate::text::join_some;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let mut unissued = Vec::from_iter(decision.outages.unissued.iter().filter(|one| !one.now.is_retired(cx)));
    unissued.sort_by_key(|one| (one.now.gateway, one.next.gateway));
    let by_gateway =
        unissued.chunk_by(|a, b| a.now.gateway == b.now.gateway && a.next.gateway == b.next.gateway);
    drafts.extend(by_gateway.filter_map(|moves| outage(cx, moves)));
}

fn outage(cx: Context, moves: &[&Unissued]) -> Option<Draft> {
    let Unissued { now, next, .. } = moves.first()?;
    let names: BTreeSet<_> = moves.iter().map(|one| one.now.shown()).collect();
    let awaited: BTreeSet<_> = moves.iter().map(|one| &one.awaited).collect();
    let message = format!(
        "the live Gateway {} serves {}, and this render would leave that without a certificate; not ready yet: {}",
        now.gateway,
        join_some(names),
        join_some(awaited)
    );
    let request = cx.cluster.requests.get(next.gateway).filter(|request| cx.rewrites(request));
    let at = request.map_or(next.route.at, |request| request.at());
    let draft = Draft::new(Code::CertificateNotIssued, at, message);
    let draft = if now.gateway != next.gateway {
        draft.help("a move to another Gateway cannot wait, so the site is down until then")
    } else if now.secret().is_none() {
        draft.help("a move off an edge cannot wait; expect an outage until then")
    } else if cx.emit == Emit::TenantGateway {
        draft.help(
            "Cozystack's controller makes the listeners, and cannot wait, so the site is down until then",
        )
    } else if next.route.comes_from_an_ingress() && next.parent != next.gateway {
        draft.help("keep the Ingress in the mode switch until DNS leads to the Gateway and that Certificate is issued")
    } else if request.is_none() {
        draft.help(
            "this render does not write the Gateway, and so cannot wait; have the certificate issued first",
        )
    } else {
        draft
    };
    // The operator has chosen the outage by turning the waiting off, or by leaving an edge class.
    let is_chosen = !cx.waits || now.secret().is_none();
    let draft =
        if is_chosen { draft } else { unless_meant(draft, moves.iter().map(|one| one.now.name_to_retire())) };
    let draft = draft.harms_or_warns(!is_chosen);
    Some(match request {
        Some(request) => request.about(draft),
        None => next.route.apply_allow(draft.stops(Scope::tenant(&next.route.namespace))),
    })
}
