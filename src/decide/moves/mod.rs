//! Comparing what is served now with what is served after the render, and making a move wait.
//!
//! A **move** gives a served name another certificate. It takes two renders if that certificate is not
//! issued yet: the first orders it and keeps the live listener, and the second changes over.

mod breakage;
mod comparison;
mod first_step;
mod issuance;

use super::after_render::after_this_render;
use super::context::Context;
use super::decision::{Cause, Decision, Loss};
use super::protected::LiveSites;
use crate::findings::Draft;

/// Fills in the decision's outages. With waiting on, it first changes the designs to avoid those that it can.
pub fn protect_live_sites<'a>(
    cx: Context<'a>,
    live: &LiveSites<'a>,
    decision: &mut Decision<'a>,
    errors: &mut Vec<Draft>,
) {
    if live.all().next().is_none() {
        return;
    }
    let after = after_this_render(cx, decision);
    let mut outages = comparison::outages(cx, decision, live, &after);
    if cx.waits && !outages.unissued.is_empty() {
        first_step::keep_live_listeners(cx, decision, &after, &outages.unissued, errors);

        // A site must get through both steps, so the first one is compared too.
        let of_first_step = comparison::outages(cx, decision, live, &after_this_render(cx, decision));
        let (unkept, elsewhere): (Vec<_>, _) =
            of_first_step.unissued.into_iter().partition(|one| first_step::should_wait(cx, decision, one));
        outages.unissued = elsewhere;
        outages.broken = of_first_step.broken;
        outages.detached_later = std::mem::replace(&mut outages.detached, of_first_step.detached);
        outages.lost.extend(of_first_step.lost);
        outages.lost.extend(unkept.into_iter().map(|one| Loss { site: one.now, cause: Cause::CannotWait }));
    }
    decision.outages = outages;
}
